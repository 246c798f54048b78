"""What a summary holds: its keyframes and its skim, with no pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import msgspec

from mvsum.model.cameras import Problem
from mvsum.model.scope import Scope
from mvsum.model.wording import counted
from mvsum.outputs.document import CameraReport, Document, Keyframe, Skim
from mvsum.query.cuts import Cut
from mvsum.query.picks import Pick, count_events, keyframe


@dataclass(frozen=True, repr=False)
class Contents:
    document: Document
    scope: Scope
    picks: tuple[Pick, ...]
    """Where the store holds each of `keyframes`."""
    cuts: tuple[Cut, ...]
    """Where the sources hold each chapter of `skim`."""
    length_notes: tuple[str, ...]
    """The notes that hold however often it is saved."""

    @classmethod
    def of(
        cls,
        scope: Scope,
        picks: Sequence[Pick],
        notes: Sequence[str],
        cuts: Sequence[Cut] = (),
        skim: Skim | None = None,
    ) -> Self:
        document = Document(
            version=1,
            timezone=scope.timezone,
            cameras=tuple(map(scope.report, scope.windows)),
            event_count=count_events(scope),
            keyframes=tuple(keyframe(scope, pick, rank) for rank, pick in enumerate(picks, 1)),
            skim=skim,
            problems=scope.problems(),
            notes=(*notes, *scope.notes()),
            skipped=scope.skipped(),
        )
        return cls(document, scope, tuple(picks), tuple(cuts), document.notes)

    @property
    def keyframes(self) -> tuple[Keyframe, ...]:
        """In rank order."""
        return self.document.keyframes

    @property
    def event_count(self) -> int:
        """The selection's events, however few are shown."""
        return self.document.event_count

    @property
    def cameras(self) -> tuple[CameraReport, ...]:
        return self.document.cameras

    @property
    def skim(self) -> Skim | None:
        return self.document.skim

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Selected footage that could not be read."""
        return self.document.problems

    @property
    def skipped(self) -> tuple[Problem, ...]:
        """Files that may be footage and were left out on purpose, such as copies."""
        return self.document.skipped

    @property
    def notes(self) -> tuple[str, ...]:
        """Lines to show the user: why a length was not met, and what is degraded."""
        return self.document.notes

    @property
    def blurred(self) -> bool:
        return self.document.blurred

    def to_json(self) -> dict[str, Any]:
        """The contents of summary.json, with full paths."""
        return msgspec.to_builtins(self.document)

    def describe(self) -> str:
        """One line that says what the summary holds."""
        skim = f" and a {self.skim.seconds:.1f} s {self.skim.noun}" if self.skim else ""
        return f"{counted(len(self.keyframes), 'keyframe')}{skim} from {counted(len(self.cameras), 'camera')}"
