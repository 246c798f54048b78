"""What a situation's summary should hold, and how one falls short of it."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

import mvsum
from mvsum.evaluation.boxes import Labelled
from mvsum.evaluation.subjects import score_subjects
from mvsum.evaluation.summaries import Shown

SITUATIONS = {}


def situation(function):
    SITUATIONS[function.__name__] = function
    return function


@dataclass(frozen=True)
class Situation:
    input: Path
    events: list[list[Labelled]]
    """The subjects of each. Their boxes are placed by file name and time in the file."""
    settings: dict = field(default_factory=dict)
    blind_from: float | None = None
    """The camera sees nothing of use from here on. That must be reported, and may be one more event."""
    overlapping: bool = False
    """A keyframe may have other views."""

    def summarize(self, store, client=None):
        analysis = mvsum.analyze(self.input, store, client=client, settings=self.settings, progress=False)
        return analysis.summarize()

    def faults(self, document):
        """What is wrong with this summary.json: nothing, if each event has one keyframe that outlines it."""
        keyframes = [keyframe for keyframe in document["keyframes"] if keyframe["is_event"]]
        shown = [_in_file(keyframe) for keyframe in keyframes]
        told = [*document["notes"], *(problem["message"] for problem in document["problems"])]
        if self.blind_from is None:
            faults = [f"reported: {line}" for line in told] if keyframes else []
        else:
            faults = [] if told else [f"nothing reports the blindness from {self.blind_from:.1f} s"]
            if late := [one for one in shown if one.time > self.blind_from - 0.5]:
                shown.remove(late[0])
        subjects = {subject.name: subject for event in self.events for subject in event}
        report = score_subjects(shown, list(subjects.values()))
        faults += [f"missed {name} ({_period(subjects[name])})" for name in report.missed]
        faults += [
            f"wrong or repeated outline at {shown[rank - 1].time:.1f} s of {shown[rank - 1].camera}"
            for rank in report.surplus
        ]
        groups = defaultdict(set)
        for name, rank in report.ranks.items():
            groups[rank].add(name)
        right = [{subject.name for subject in event} & set(report.ranks) for event in self.events]
        faults += [f"wrongly grouped: {sorted(group)}" for group in groups.values() if group not in right]
        if not self.overlapping:
            faults += [f"rank {one['rank']} has other views" for one in keyframes if one["other_views"]]
        return faults


def _in_file(keyframe):
    file = Path(keyframe["file"])
    time = 0.0 if file.suffix == ".JPG" else keyframe["file_time"]
    return msgspec.convert(keyframe | {"camera": file.name, "time": time}, Shown)


def _period(subject):
    first, last = subject.boxes[0], subject.boxes[-1]
    return f"{first.time:.1f}-{last.time:.1f} s of {first.camera}"
