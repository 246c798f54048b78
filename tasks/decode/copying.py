"""Copies spans of video files into one, packet for packet, with their sound."""

import contextlib
import io
import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.audio.stream import AudioStream

from mvsum.tasks.decode import bitstream
from mvsum.tasks.decode.clock import MIN_STEP_SECONDS
from mvsum.tasks.decode.container import Container
from mvsum.tasks.decode.packets import Picture, Sound
from mvsum.tasks.decode.reader import Reader
from mvsum.tasks.decode.source import DecodeError, Span

_TICK = Fraction(1, 90_000)
_SUFFIXES = {"mp4": ".mp4", "mov": ".mov", "matroska": ".mkv", "nut": ".nut"}
"""From the most widely played to the one that holds any codec."""
_MP4_VIDEO = ("h264", "hevc", "av1", "mpeg4")
_MP4_SOUND = ("aac", "mp3", "ac3", "eac3")
_INTERLEAVING_SECONDS = 3.0
"""How far from its picture a packet of sound may lie."""


class Copy:
    """A video file, named `stem` with the suffix that its codecs allow, to which spans are appended."""

    def __init__(self, stem: Path, template: Container) -> None:
        self._layout = _layout(template)
        self._extradata = template.codec.extradata
        self._repeats_parameters = False
        format = _format_for(template)
        self.path = stem.with_name(stem.name + _SUFFIXES[format])
        self.seconds = 0.0
        self.copied: Span | None = None
        """The file times of what the last `append` copied, even if it then failed."""
        self._output = av.open(f"file:{self.path}", "w", format, {"fflags": "+bitexact"})
        self._video = self._output.add_stream_from_template(template.stream, opaque=True)
        self._video.time_base = _TICK
        if aspect := template.stream.sample_aspect_ratio:
            self._video.codec_context.sample_aspect_ratio = aspect
        if template.codec_name == "hevc" and format in ("mp4", "mov") and _prefix(template):
            self._video.codec_context.codec_tag = "hvc1"  # Apple's players take no other
        self._sound = [self._output.add_stream_from_template(each, opaque=True) for each in _sound(template)]
        self._sound_ends = [0.0] * len(self._sound)
        self._delay: int | None = None

    def close(self) -> None:
        self._output.close()

    def takes(self, container: Container) -> bool:
        """Whether that file's packets can follow in the same streams."""
        return _layout(container) == self._layout

    def append(self, reader: Reader, span: Span) -> None:
        """Copy from the keyframe before `span` to its end. The reader must be new, and `is_copied`."""
        tracks = {stream.index: track for track, stream in enumerate(_sound(reader.container))}
        parameters = self._parameters_for(reader.container)
        self.copied, shift = None, 0.0
        waiting: list[tuple[float, Sound]] = []
        clocks: dict[int, float] = {}
        for read, pictures, end in _batches(reader, span):
            if pictures:
                start = self.copied[0] if self.copied else min(picture.time for picture in pictures)
                shift = shift if self.copied else self.seconds - start
                self.copied, self.seconds = (start, end), end + shift
                self._write_pictures(pictures, shift, parameters)
            waiting += [each for each in _timed_sound(read, clocks) if each[1].stream in tracks]
            first, last = self.copied or (math.inf, end - _INTERLEAVING_SECONDS)
            for time, sound in waiting:
                if first - sound.seconds / 2 <= time < last:
                    self._write_sound(tracks[sound.stream], time + shift, sound)
            waiting = [each for each in waiting if each[0] >= last]

    def _parameters_for(self, container: Container) -> bytes:
        """A file's header holds one set of them, so once they have changed, each keyframe carries its own."""
        extradata, prefix = container.codec.extradata, _prefix(container)
        self._repeats_parameters |= extradata != self._extradata
        if not (self._repeats_parameters and prefix and extradata):
            return b""
        units = bitstream.parameter_sets(container.codec_name, extradata)
        return b"".join(len(unit).to_bytes(prefix) + unit for unit in units)

    def _write_pictures(self, pictures: list[Picture], shift: float, parameters: bytes) -> None:
        fields = [(picture, place) for picture in pictures for place in range(len(picture.packets))]
        shown = [
            round((picture.time + shift + place * max(picture.seconds / 2, MIN_STEP_SECONDS)) / _TICK)
            for picture, place in fields
        ]
        ordered = sorted(shown)
        ends = dict(zip(ordered, [*ordered[1:], round(self.seconds / _TICK)], strict=True))
        if self._delay is None:
            self._delay = max(due - own for due, own in zip(ordered, shown, strict=True))
        # Decoding times rise, and none is after its picture's display.
        decoded = [min(due - self._delay, own) for due, own in zip(ordered, shown, strict=True)]
        for index in reversed(range(len(decoded) - 1)):
            decoded[index] = min(decoded[index], decoded[index + 1] - 1)
        for (picture, place), pts, dts in zip(fields, shown, decoded, strict=True):
            is_key = picture.is_marked_key and not place
            packet = av.Packet(parameters * is_key + bytes(picture.packets[place]))
            packet.stream, packet.time_base, packet.is_keyframe = self._video, _TICK, is_key
            packet.pts, packet.dts, packet.duration = pts, dts, ends[pts] - pts
            self._output.mux(packet)

    def _write_sound(self, track: int, time: float, sound: Sound) -> None:
        """Sound that overlaps what is there already, as at a join of files, is moved up or left out."""
        end, stream, seconds = self._sound_ends[track], self._sound[track], sound.seconds
        if time < end - seconds / 2:
            return
        tick = Fraction(1, stream.codec_context.sample_rate)
        time = max(time, end)
        packet = av.Packet(sound.data)
        packet.stream, packet.time_base, packet.is_keyframe = stream, tick, True
        packet.pts = packet.dts = round(time / tick)
        packet.duration = round(seconds / tick)
        self._output.mux(packet)
        self._sound_ends[track] = time + max(seconds, 0.001)


def _batches(reader: Reader, span: Span) -> Iterator[tuple[list[Picture], list[Picture], float]]:
    """Group by group: the pictures that are new, those of them to copy, and when these end.

    Groups just outside the span come too, with nothing to copy, for the sound that lies among them.
    """
    start, end = span
    reader.skip_to(start - _INTERLEAVING_SECONDS)
    last_read = last_copied = -1
    opening: list[Picture] = []
    for group in reader.groups():
        if group.start >= end + _INTERLEAVING_SECONDS:
            return
        read = [each for each in group.pictures if each.serial > last_read]
        last_read = group.pictures[-1].serial
        # A group that is read in parts can be decoded only from its first part.
        opening = opening if group.resumes else []
        wanted = [each for each in group.shown if each.time < end]
        if last_copied < 0 and group.end <= start:
            opening += [each for each in read if not each.time < group.start] if group.continues else []
            wanted = []
        pictures = _closed(group.pictures, wanted, group.start) if wanted else []
        pictures = [
            each for each in dict.fromkeys(opening + pictures) if wanted and each.serial > last_copied
        ]
        if not pictures:
            yield read, [], group.end
            continue
        opening, last_copied, latest = [], pictures[-1].serial, max(each.time for each in pictures)
        following = min((each.time for each in group.pictures if each.time > latest), default=math.inf)
        step = group.end - group.shown[-1].time
        yield read, pictures, min(following, group.end) if latest < group.end else latest + step


def _closed(pictures: list[Picture], wanted: list[Picture], start: float) -> list[Picture]:
    """What it takes to decode `wanted`, and all that is displayed among those, up to any damage."""
    reference = wanted[0]
    for picture in pictures:
        if picture.is_hidden and picture.pts is not None and reference.pts is not None:
            picture.time = reference.time + picture.pts - reference.pts
    last = max(each.serial for each in wanted)
    latest = max(each.time for each in pictures if each.serial <= last and not math.isnan(each.time))
    kept = []
    for picture in pictures:
        if picture.fault or (picture.serial > last and not picture.time < latest):
            break
        if picture.time >= start or (picture.is_hidden and not math.isnan(picture.time)):
            kept.append(picture)
    return kept


def _timed_sound(pictures: list[Picture], clocks: dict[int, float]) -> Iterator[tuple[float, Sound]]:
    """File times for sound, by the picture beside it. Where their stamps disagree, it follows on."""
    for picture in pictures:
        for sound in picture.sound:
            lead = math.inf if sound.pts is None or picture.pts is None else sound.pts - picture.pts
            is_in_step = abs(lead) < _INTERLEAVING_SECONDS and not math.isnan(picture.time)
            time = picture.time + lead if is_in_step else clocks.get(sound.stream, picture.time)
            if not math.isnan(time):
                clocks[sound.stream] = time + sound.seconds
                yield time, sound


def _sound(container: Container) -> list[AudioStream]:
    """A transport stream may list a track that it never uses, whose rate is then unknown."""
    streams = container.input.streams.audio
    return [each for each in streams if each.codec_context is not None and each.codec_context.sample_rate]


def _prefix(container: Container) -> int:
    name = container.codec_name
    return bitstream.length_bytes(name, container.codec.extradata) if name in ("h264", "hevc") else 0


def _layout(container: Container) -> tuple[object, ...]:
    codec, sound = container.codec, [each.codec_context for each in _sound(container)]
    header = _prefix(container) if container.codec_name in ("h264", "hevc") else codec.extradata
    tracks = [(each.name, each.sample_rate, each.channels, each.extradata) for each in sound]
    return container.codec_name, codec.width, codec.height, header, tracks


def _format_for(container: Container) -> str:
    sound = {each.codec_context.codec.canonical_name for each in _sound(container)}.difference(_MP4_SOUND)
    formats = ["matroska", "nut"]
    if all(name.startswith("pcm_") for name in sound):
        is_usual = container.codec_name in _MP4_VIDEO
        formats.insert(0 if is_usual else 1, "mp4" if is_usual and not sound else "mov")
    for format in formats:
        with contextlib.suppress(av.FFmpegError, ValueError), av.open(io.BytesIO(), "w", format) as trial:
            for stream in (container.stream, *_sound(container)):
                trial.add_stream_from_template(stream, opaque=True)
            trial.start_encoding()
            return format
    raise DecodeError("no container holds its codecs")
