"""The contents of summary.json. Its JSON Schema is generated from these classes."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from mvsum.model.cameras import Problem
from mvsum.model.wording import counted

Layout = Literal["single", "mosaic", "synopsis"]
Box = tuple[float, float, float, float]
_Time = Annotated[float, Meta(description="Seconds from the camera's first frame, on its own clock.")]
_End = Annotated[float, Meta(description="On the same clock as start, and not included.")]
_FileTime = Annotated[float, Meta(description="Seconds from the file's first frame.")]
_File = Annotated[str, Meta(description="The source video, or the picture of an image sequence.")]
_WallTime = Annotated[str | None, Meta(description="ISO 8601. Null if the camera has no wall clock.")]
_Seconds = Annotated[float, Meta(ge=0)]
_Id = Annotated[str, Meta(description="The same for every length and selection.")]
_Rank = Annotated[int, Meta(ge=1)]


@dataclass(frozen=True)
class CameraReport:
    """A selected camera, within the selected period."""

    name: str
    seconds: Annotated[_Seconds, Meta(description="Time covered by readable footage.")]
    expected_seconds: Annotated[_Seconds, Meta(description="The same, had all footage been readable.")]
    shift_seconds: Annotated[float, Meta(description="Added to the camera's times, lines cameras up.")]
    offset_seconds: Annotated[float, Meta(description="A further shift, estimated from the footage.")]
    width: int
    height: int


@dataclass(frozen=True)
class Subject:
    """One person, animal or vehicle of an event, as it stands in one frame."""

    id: _Id
    box: Annotated[Box, Meta(description="Left, top, right and bottom, as fractions of the picture.")]
    kind: Annotated[str | None, Meta(description="Such as person. Null without a recognizer.")] = None
    score: Annotated[float | None, Meta(description="From 0 to 1: how sure the analysis is of it.")] = None
    colour: Annotated[str | None, Meta(description="Its main colour. Null in black and white.")] = None
    label: Annotated[str | None, Meta(description="The recognizer's finer name, such as bicycle.")] = None


@dataclass(frozen=True)
class View:
    """One frame of one camera. From start to end, that camera sees what the frame shows."""

    camera: str
    time: _Time
    start: _Time
    end: _End
    file: _File
    file_time: _FileTime
    wall_time: _WallTime
    box: Annotated[Box | None, Meta(description="The subject: left, top, right, bottom, as fractions.")]
    subjects: Annotated[tuple[Subject, ...], Meta(description="The event's own, and no bystanders.")]
    image: Annotated[str, Meta(description="The picture, relative to the folder of summary.json.")]
    degraded: Annotated[bool, Meta(description="The picture is the store's small copy of the frame.")]


@dataclass(frozen=True)
class Keyframe(View):
    """One item of the summary, from the selected camera that shows it best."""

    id: _Id
    rank: _Rank
    is_event: Annotated[bool, Meta(description="False for further frames that make up the length.")]
    other_views: Annotated[tuple[View, ...], Meta(description="One for each other camera that saw it.")]


@dataclass(frozen=True)
class Excerpt:
    """An unbroken stretch of one source in the skim."""

    camera: str
    start: _Time
    end: _End
    file: _File
    file_time: _FileTime
    wall_time: _WallTime
    skim_time: Annotated[float, Meta(description="Seconds into the skim at which it begins.")]
    rank: Annotated[_Rank | None, Meta(description="In a synopsis, the event that is cut out of it.")] = None


@dataclass(frozen=True)
class Chapter:
    """One event in the skim, or several of one camera that run together or, in a synopsis, play at once."""

    title: str
    skim_time: _Seconds
    seconds: _Seconds
    ranks: Annotated[tuple[_Rank, ...], Meta(description="The keyframes that it shows.")]
    excerpts: tuple[Excerpt, ...]
    beside: Annotated[tuple[Excerpt, ...], Meta(description="Other views, in the mosaic layout.")]


@dataclass(frozen=True)
class Skim:
    """The video summary."""

    video: str
    layout: Layout
    requested_seconds: _Seconds
    seconds: _Seconds
    chapters: tuple[Chapter, ...]

    @property
    def noun(self) -> str:
        return "synopsis" if self.layout == "synopsis" else "skim"


@dataclass(frozen=True)
class Document:
    """A summary made by mvsum."""

    version: Literal[1]
    timezone: Annotated[str, Meta(description="The IANA zone of the wall times.")]
    cameras: tuple[CameraReport, ...]
    event_count: Annotated[int, Meta(ge=0, description="The selection's events, however few are shown.")]
    keyframes: Annotated[tuple[Keyframe, ...], Meta(description="In rank order.")]
    skim: Skim | None
    problems: tuple[Problem, ...]
    notes: Annotated[tuple[str, ...], Meta(description="Why a length was not met, or what is degraded.")]
    skipped: Annotated[tuple[Problem, ...], Meta(description="Left out on purpose, such as copies.")]
    blurred: Annotated[bool, Meta(description="Pictures and video show only the selected subjects.")] = False

    def headline(self) -> str:
        """Such as "5 of 20 events on 4 cameras"."""
        shown = sum(keyframe.is_event for keyframe in self.keyframes)
        part = f"{shown:,} of " if shown < self.event_count else ""
        events = part + counted(self.event_count, "event") if self.event_count else "No events"
        return f"{events} on {counted(len(self.cameras), 'camera')}"


def schema() -> dict[str, Any]:
    """The JSON Schema that is shipped as summary.schema.json."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Document)}


if __name__ == "__main__":
    print(json.dumps(schema(), indent=2))
