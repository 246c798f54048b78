"""What a generated camera network holds."""

from dataclasses import dataclass
from typing import Literal, get_args

Layout = Literal["overlapping", "unrelated", "gate-to-door", "crowd"]
Nuisance = Literal[
    "insects", "web", "headlights", "clouds", "sun", "water", "cloth", "balloon", "drops", "door", "shake"
]
DEFAULT_EVENTS = 4


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """The options of `make_network`. The same options always give the same footage."""

    cameras: int = 3
    seconds: float = 60
    seed: int = 0
    names: tuple[str, ...] | None = None
    """One for each camera. By default cam0, cam1, ..."""

    layout: Layout = "overlapping"
    """overlapping: cameras form groups, and 1-3 of a group see each event. unrelated: one camera sees it.
    gate-to-door: a person passes one camera and, a steady delay later, the next, as separate events.
    crowd: overlapping cameras line one promenade, on which people pass and hide each other."""
    events: int | None = None
    """Four, unless this or `active_share` is given."""
    active_share: float | None = None
    """Add events until cameras show one for this share of the time. At 1 walkers overlap without a break."""
    together_share: float = 0.25
    """The chance that an event starts along with another, in other cameras."""
    slow_share: float = 0.15
    standing_share: float = 0.15
    """The chance that a walker stands still for 10-40 s, where the footage is long enough."""
    companions: int = 0
    """This many of the events are two people who walk together."""
    unusual: int = 0
    """In a crowd, this many people stand out: they run, loiter, turn back, are small or dress brightly."""
    at_start: bool = False
    """Someone is already standing in view in the first frame."""
    max_offset_seconds: float = 0
    """Each recording starts up to this much earlier than the last to start."""

    noise: float = 1.5
    """Standard deviation of the sensor noise, in grey levels. It doubles under infrared."""
    drift: bool = False
    """Daylight changes slowly in strength and colour."""
    exposure_steps: int = 0
    """For each camera, as are the next two."""
    light_switches: int = 0
    infrared_switches: int = 0
    infrared: bool = False
    """The cameras begin in infrared."""
    clock: bool = False
    foliage: bool = False
    rain: bool = False
    nuisances: tuple[Nuisance, ...] = ()
    """Things that move and are no event, dealt to the cameras in turn. `drops` are rain on the lens."""

    size: tuple[int, int] = (320, 180)
    """Width and height, both even."""
    rate: int = 10
    """Frames a second."""
    gop_seconds: float = 2
    b_frames: int = 0
    codec: Literal["h264", "hevc"] = "h264"
    bit_rate: int | None = None
    """Constant bits a second. By default quality is constant."""
    preset: str = "ultrafast"

    def __post_init__(self) -> None:
        if self.layout not in get_args(Layout):
            raise ValueError(f"layout must be one of {', '.join(get_args(Layout))}, not {self.layout!r}")
        if self.events is not None and self.active_share is not None:
            raise ValueError("give events or active_share, not both")
        if self.layout == "crowd" and (self.active_share is not None or self.at_start):
            raise ValueError("a crowd takes a number of events, and neither active_share nor at_start")
        if self.unusual and self.layout != "crowd":
            raise ValueError("only a crowd has unusual people")
        if self.companions and self.layout == "gate-to-door":
            raise ValueError("gate-to-door has no companions")
        if not set(self.nuisances) <= set(get_args(Nuisance)):
            raise ValueError(
                f"nuisances must be among {', '.join(get_args(Nuisance))}, not {self.nuisances!r}"
            )
        if self.names is not None and len(set(self.names)) != self.cameras:
            raise ValueError(f"names must hold {self.cameras} different names")
        if self.size[0] % 2 or self.size[1] % 2:
            raise ValueError(f"width and height must be even, not {self.size}")

    @property
    def camera_names(self) -> tuple[str, ...]:
        return self.names or tuple(f"cam{number}" for number in range(self.cameras))

    @property
    def aspect(self) -> float:
        return self.size[0] / self.size[1]
