"""The places where a network file speaks of a camera by name: overlaps and named regions."""

from collections.abc import Sequence
from dataclasses import replace

from mvsum.inputs.network_file import Plan, at_key
from mvsum.inputs.walk import Findings
from mvsum.model.cameras import Area, Camera
from mvsum.model.errors import UsageError
from mvsum.model.names import choose_cameras, without_overlap


class References:
    """Checked against all the cameras found, before any is left out. Raises UsageError."""

    def __init__(self, plan: Plan, names: Sequence[str], findings: Findings) -> None:
        self._names = list(dict.fromkeys([*names, *plan.cameras]))
        self._findings = findings
        self._stated = {name for name, camera in plan.cameras.items() if camera.overlaps is not None}
        self._pairs: set[frozenset[str]] = set()
        for name, camera in plan.cameras.items():
            with at_key(plan.file, "cameras", name, "overlaps"):
                for other in (
                    without_overlap(n) for text in camera.overlaps or () for n in self._meant(text)
                ):
                    if other == name:
                        raise UsageError("a camera cannot overlap itself")
                    if other in plan.cameras and plan.cameras[other].overlaps == ():
                        raise UsageError(f"{other!r} states that it overlaps none")
                    self._pairs.add(frozenset({name, other}))
        self.regions: dict[str, tuple[Area, ...]] = {}
        for name, areas in plan.regions.items():
            with at_key(plan.file, "regions", name):
                self.regions[name] = tuple(
                    Area(area.polygon, camera)
                    for area in areas
                    for camera in ([None] if area.camera is None else self._meant(area.camera))
                )

    def with_overlaps(self, cameras: Sequence[Camera]) -> tuple[Camera, ...]:
        def partners(name: str) -> tuple[str, ...]:
            pairs = {each.name: frozenset(map(without_overlap, (name, each.name))) for each in cameras}
            return tuple(
                other
                for other, pair in pairs.items()
                if other != name and (pair in self._pairs or len(pair) == 1)
            )

        return tuple(
            replace(camera, overlaps=partners(camera.name))
            if without_overlap(camera.name) in self._stated
            else camera
            for camera in cameras
        )

    def _meant(self, text: str) -> list[str]:
        try:
            return [self._names[index] for index in choose_cameras([text], self._names)]
        except UsageError as error:
            if not self._findings.pruned_folders:
                raise
            self._findings.notes.append(f"{error} (it may only have no footage in this period)")
            return [text]
