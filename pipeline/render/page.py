"""index.html, and a summary's display in a notebook. Both are given selected footage only."""

import base64
import functools
import hashlib
import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
from PIL import Image

from mvsum.model.scope import Scope, tidy
from mvsum.model.spans import Span, union
from mvsum.query.clock import SharedClock
from mvsum.query.cuts import Appearance
from mvsum.query.likeness import event_looks
from mvsum.query.picks import rows_within
from mvsum.query.tubes import Tube
from mvsum.render import folder
from mvsum.render.canvas import picture_size, skim_tiles
from mvsum.render.lettering import brief_names_in
from mvsum.render.pictures import each_picture, glimpses, shrunk
from mvsum.render.sources import Sources

if TYPE_CHECKING:
    from mvsum.query.contents import Contents

_WEB = Path(__file__).with_name("web")
_SCRIPTS = (
    "data",
    "state",
    "elements",
    "filters",
    "cards",
    "timeline",
    "charts",
    "player",
    "viewer",
    "synopsis",
    "main",
)
_BINS = 4000
"""The timeline's resolution at most."""
_TUBE_SECONDS = 0.4
_MOST_POINTS = 4000
_NOTEBOOK_KEYFRAMES, _NOTEBOOK_SIZE = 24, (400, 300)


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_WEB),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def _lane(scope: Scope, camera: int, span: Span, bins: int) -> dict[str, Any]:
    """One camera on the shared timeline: its footage, its peak activity by bin and its shot boundaries."""
    samples, within = scope.result.footage(camera).samples, scope.sample_range(camera)
    selected = slice(within.start, within.stop)
    shift, bin_seconds = scope.to_shared(camera), (span[1] - span[0]) / bins
    times = samples.time[selected] + shift
    in_bin = np.clip(((times - span[0]) / bin_seconds).astype(int), 0, bins - 1)
    activity = np.nan_to_num(samples.activity[selected]).astype(float)
    peaks = np.zeros(bins)
    np.maximum.at(peaks, in_bin, activity)
    boundaries = np.flatnonzero(np.diff(samples.shot[selected])) + 1
    boundaries = boundaries[np.unique(in_bin[boundaries], return_index=True)[1]]
    covered = union(scope.covered(camera), bridge_seconds=bin_seconds / 4)
    return {
        "covered": (np.reshape(covered, (-1, 2)) + shift).round(3).tolist(),
        # The root keeps a distant walker visible beside someone close to the lens.
        "activity": np.rint(255 * np.sqrt(peaks)).astype(int).tolist(),
        "shots": times[boundaries].round(3).tolist(),
    }


def _points(scope: Scope) -> list[list[float]]:
    """Candidates in the embedding, as x, y and the camera's place among those selected."""
    ranking = scope.result.ranking
    rows = np.flatnonzero(rows_within(scope)[0] & np.isfinite(ranking.position).all(axis=1))
    rows = rows[:: max(math.ceil(len(rows) / _MOST_POINTS), 1)]
    lanes = np.searchsorted(list(scope.windows), ranking.camera[rows]).tolist()
    return [[*_place(xy), lane] for xy, lane in zip(ranking.position[rows].tolist(), lanes, strict=True)]


def _place(position: Any) -> list[float]:
    return [float(f"{value:.4g}") for value in position or ()]


def _looks(summary: "Contents") -> list[list[float]]:
    """A descriptor for each keyframe, or an empty one. "More like this" sorts by Euclidean distance."""
    if summary.scope.result.tracks is None:
        return [_place(pick.best.position) if pick.is_event else [] for pick in summary.picks]
    return event_looks(summary.scope.result, [pick.id for pick in summary.picks])


def _playback(summary: "Contents") -> dict[str, Any]:
    """Where the skim shows each rank, and each picture of an image sequence."""
    parts = {rank: part for cut in summary.cuts for rank, part in zip(cut.ranks, cut.parts, strict=True)}
    pictures = [
        (tidy(placed.skim_time + part.start - placed.piece.start), file.rpartition("/")[2])
        for cut in summary.cuts
        for placed in cut.main
        if placed.piece.clip.source.images
        for file, _, part in placed.piece.by_file()
    ]
    return {"parts": parts, "pictures": pictures, "tubes": dict(_tubes(summary))}


def _tubes(summary: "Contents") -> Iterator[tuple[int, list[list[list[float]]]]]:
    """By rank in a synopsis and then by subject: times in the video, each with its box there."""
    if not (cuts := [cut for cut in summary.cuts if cut.cast]):
        return
    tile = skim_tiles(summary.scope, summary.cuts)[0]

    def path(one: Appearance, tube: Tube, share: np.ndarray) -> list[list[float]]:
        ahead = one.placed[0].piece.start - one.placed[0].skim_time
        start, end = np.clip([tube.starts[0] - ahead, tube.ends[-1] - ahead], *one.skim_span)
        times = np.linspace(start, end, math.ceil((end - start) / _TUBE_SECONDS) + 1)
        boxes = 0.5 + (tube.at(times + ahead, math.inf) - 0.5) * share
        return np.column_stack([times, boxes]).round(3).tolist()

    for cut in cuts:
        share = np.tile(np.divide(picture_size(summary.scope, cut, tile), tile.size), 2)
        yield from ((one.rank, [path(one, tube, share) for tube in one.own]) for one in cut.cast)


def _data(summary: "Contents") -> dict[str, Any]:
    scope, clock = summary.scope, SharedClock(summary.scope)
    ends = [t + scope.to_shared(c) for c in scope.windows for span in scope.covered(c) for t in span]
    start = min(ends, default=0.0)
    span = start, max([*ends, start + 1e-3])
    # A bin narrower than the spacing of samples would draw steady activity as stripes.
    most_samples = max(len(scope.sample_range(camera)) for camera in scope.windows)
    bins = min(max(int(min(span[1] - span[0], most_samples)), 1), _BINS)
    lanes = [
        {
            **_lane(scope, camera, span, bins),
            "brief": brief,
            "hasWallClock": scope.camera(camera).origin is not None,
            "correction": clock.correction_seconds(camera),
        }
        for camera, brief in brief_names_in(scope).items()
    ]
    return {
        "summary": summary.to_json(),
        "span": span,
        "wallZero": clock.wall_zero,
        "lanes": lanes,
        "glimpses": [
            {"camera": scope.camera(frame.camera).name, "time": frame.time, "image": image, "subjects": []}
            for frame, image in ([] if summary.keyframes else glimpses(scope))
        ],
        "points": _points(scope),
        "places": [_place(pick.best.position) for pick in summary.picks],
        "looks": _looks(summary),
        "order": "rank" if scope.result.is_by_likeness else "time",
        **_playback(summary),
    }


def write_page(summary: "Contents", path: Path) -> None:
    """One file with its style, script and data inside, since a page opened from disk can fetch nothing."""
    sources = ((_WEB / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    script = '"use strict";\n' + "\n".join(sources)
    files = {"JSON": folder.SUMMARY_FILE, "CSV": folder.CSV_FILE}
    optional = {"Contact sheet": folder.SHEET_FILE, "OpenTimelineIO": folder.OTIO_FILE}
    files |= {title: name for title, name in optional.items() if path.with_name(name).exists()}
    template = _templates().get_template("index.html")
    page = template.render(
        summary=summary,
        title=summary.document.headline(),
        period=summary.scope.period(),
        files=files,
        data=_data(summary),
        style=(_WEB / "page.css").read_text(encoding="utf-8"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path.write_text(page, encoding="utf-8")


def notebook_view(summary: "Contents") -> str:
    """The first keyframes as HTML that holds its pictures and needs no script."""

    def embed(picture: Image.Image, _: str) -> str:
        jpeg = io.BytesIO()
        shrunk(picture, _NOTEBOOK_SIZE).save(jpeg, "JPEG", quality=80)
        return base64.b64encode(jpeg.getvalue()).decode()

    shown = list(zip(summary.keyframes[:_NOTEBOOK_KEYFRAMES], summary.picks, strict=False))
    sources = Sources.of(summary)
    wanted = [(pick.best, keyframe.image) for keyframe, pick in shown]
    pictures = {name: jpeg for name, jpeg, _ in each_picture(sources, wanted, embed)}
    clock = SharedClock(summary.scope)
    cards = [(k, clock.text(pick.best.camera, k.time), pictures[k.image]) for k, pick in shown]
    notes = [*summary.length_notes, *sources.notes("some pictures")]
    return _templates().get_template("notebook.html").render(summary=summary, cards=cards, notes=notes)
