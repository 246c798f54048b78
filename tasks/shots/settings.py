"""Settings of the tensor shot detector, and the published ones."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta


@dataclass(frozen=True, slots=True)
class ShotSettings:
    """The paper's symbols are in brackets. Its counts of frames are given in seconds."""

    window_seconds: Annotated[
        float, Meta(gt=0, le=10, description="Footage that a new model is built from (W); 3 frames at least.")
    ] = 13 / 30
    persist_seconds: Annotated[
        float, Meta(ge=0, le=10, description="How long frames must fail the drift test to start a shot (G).")
    ] = 0.2
    forgetting: Annotated[
        float, Meta(ge=0, le=1, description="Share of the model kept from one frame to the next (α).")
    ] = 0.97
    rank_share: Annotated[
        float, Meta(gt=0, le=1, description="Highest rank of a mode, as a share of its size (R).")
    ] = 0.25
    deviations: Annotated[
        float, Meta(ge=0, description="Standard deviations of recent drift that still fit the model (a).")
    ] = 2.0
    margin_levels: Annotated[
        float, Meta(ge=0, description="Further drift that still fits the model, in grey levels (b).")
    ] = 4.0
    extended: Annotated[
        bool,
        Meta(description="Tell cuts from motion and flashes, and find short shots, fades and dissolves."),
    ] = True
    min_mismatch: Annotated[
        float,
        Meta(gt=0, le=1, description="Share of texture that must be new at a boundary. Lower finds more."),
    ] = 0.2
    longest_transition_seconds: Annotated[
        float, Meta(gt=0, le=10, description="Longest stretch examined as one fade, dissolve or wipe.")
    ] = 2.0


# The settings behind the paper's table 2, where W = 13 and G = 9 at 30 frames a second.
PAPER = ShotSettings(persist_seconds=9 / 30, rank_share=0.1, margin_levels=1.0, extended=False)
