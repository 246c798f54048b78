"""Every setting, composed from the stages that declare them, and the presets."""

import dataclasses
import difflib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, get_args, get_type_hints

import msgspec

from mvsum.model.errors import UsageError
from mvsum.tasks.association.offsets import OffsetSettings
from mvsum.tasks.decode.sampling import DecodeSettings
from mvsum.tasks.detection.detect import DetectionSettings
from mvsum.tasks.ranking.order import RankingSettings
from mvsum.tasks.shots.detect import PAPER, ShotSettings
from mvsum.tasks.solvers.embedding import EmbeddingSettings
from mvsum.tasks.solvers.selection import SelectionSettings


@dataclass(frozen=True)
class Settings:
    decode: DecodeSettings = dataclasses.field(default_factory=DecodeSettings)
    shots: ShotSettings = dataclasses.field(default_factory=ShotSettings)
    activity: DetectionSettings = dataclasses.field(default_factory=DetectionSettings)
    offsets: OffsetSettings = dataclasses.field(default_factory=OffsetSettings)
    embedding: EmbeddingSettings = dataclasses.field(default_factory=EmbeddingSettings)
    selection: SelectionSettings = dataclasses.field(default_factory=SelectionSettings)
    ranking: RankingSettings = dataclasses.field(default_factory=RankingSettings)


METHODS = {
    "default": Settings(),
    "paper": Settings(
        shots=PAPER, offsets=OffsetSettings(max_seconds=0), ranking=RankingSettings(candidates="frames")
    ),
}


@dataclass(frozen=True)
class Declaration:
    name: str
    annotation: Any
    value: Any

    @property
    def description(self) -> str:
        return str(get_args(self.annotation)[1].description)


def declarations(settings: Settings) -> Iterator[Declaration]:
    """Each setting by its dotted name, with its value in `settings`."""
    for stage in dataclasses.fields(settings):
        group = getattr(settings, stage.name)
        hints = get_type_hints(type(group), include_extras=True)
        for field in dataclasses.fields(group):
            yield Declaration(f"{stage.name}.{field.name}", hints[field.name], getattr(group, field.name))


def build(method: str = "default", overrides: Mapping[str, Any] | None = None) -> Settings:
    """The preset `method` with `overrides`, which are typed values or text, by dotted name."""
    if method not in METHODS:
        raise UsageError(f"there is no method {method!r}; choose {' or '.join(METHODS)}")
    settings = METHODS[method]
    known = {declaration.name: declaration for declaration in declarations(settings)}
    for name, given in (overrides or {}).items():
        if name not in known:
            [nearest] = difflib.get_close_matches(str(name), known, n=1, cutoff=0)
            raise UsageError(f"there is no setting {name!r}; the nearest is {nearest}")
        stage, field = name.split(".")
        group = dataclasses.replace(getattr(settings, stage), **{field: _convert(known[name], given)})
        settings = dataclasses.replace(settings, **{stage: group})
    return settings


def _convert(declaration: Declaration, given: Any) -> Any:
    try:
        plain = given.item() if hasattr(given, "item") else given
        if isinstance(plain, str) and isinstance(declaration.value, float):
            plain = float(plain)  # msgspec reads numbers as JSON does, and people type ".5"
        value = msgspec.convert(plain, declaration.annotation, strict=False)
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError("expected a finite number")
    except (msgspec.ValidationError, ValueError) as error:
        choices = get_args(get_args(declaration.annotation)[0])
        cause = f"choose one of {', '.join(choices)}" if choices else str(error).replace("`", "")
        raise UsageError(f"{declaration.name} cannot be {given!r}: {cause}") from None
    return value


def _shown(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def table() -> str:
    """The table of docs/settings.md."""
    rows = ["| Setting | Default | `paper` | Meaning |", "|---|---|---|---|"]
    for default, paper in zip(*map(declarations, METHODS.values()), strict=True):
        differs = paper.value if paper.value != default.value else ""
        rows.append(
            f"| `{default.name}` | {_shown(default.value)} | {_shown(differs)} | {default.description} |"
        )
    return "\n".join(rows)
