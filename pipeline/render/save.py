"""Writes every output of a summary."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mvsum.model.errors import MvsumError
from mvsum.model.progress import Progress, finish, reporter
from mvsum.model.wording import counted
from mvsum.outputs.document import Document, Keyframe
from mvsum.query.paths import relative_paths
from mvsum.render import folder
from mvsum.render.exports import check_exports, write_csv, write_otio
from mvsum.render.page import write_page
from mvsum.render.pictures import write_pictures
from mvsum.render.sheet import write_sheet
from mvsum.render.sources import Sources

if TYPE_CHECKING:
    from mvsum.query.contents import Contents


def save(
    summary: "Contents",
    out: str | os.PathLike[str],
    exports: str | Sequence[str],
    progress: bool | Progress | None,
    full_paths: bool = False,
) -> Document:
    """Returns summary.json as written, but with full paths."""
    exports = check_exports(exports)
    folder.check_writable(out, exports, skim=summary.skim is not None, blur=summary.blurred)
    report = reporter(progress)
    try:
        with folder.replacing(out) as staged:
            summary = _write_media(summary, staged, report)
            if "otio" in exports:
                write_otio(summary, staged / folder.OTIO_FILE)
            written = summary if full_paths else _with_relative_paths(summary)
            write_csv(written.keyframes, staged / folder.CSV_FILE)
            write_page(written, staged / folder.PAGE_FILE)
            (staged / folder.SUMMARY_FILE).write_text(json.dumps(written.to_json(), indent=2) + "\n")
    except OSError as error:
        if error.errno is None:
            raise
        raise MvsumError(f"{out}: the summary was not saved: {error.strerror}") from error
    finally:
        finish(report)
    return summary.document


def _with_relative_paths(summary: "Contents") -> "Contents":
    return replace(summary, document=relative_paths(summary.scope).document(summary.document))


def _blur_notes(summary: "Contents") -> list[str]:
    if not summary.blurred:
        return []
    if summary.scope.result.tracks is None:
        return ["All of every picture is blurred, since this analysis followed no subjects."]
    empty = sum(not keyframe.subjects for keyframe in summary.keyframes)
    return [f"Blurred all over, for want of a subject: {counted(empty, 'keyframe')}."] if empty else []


def _write_media(summary: "Contents", staged: Path, progress: Progress) -> "Contents":
    """Writes pictures and video. Returns the summary with what turned out to be degraded."""
    sources = Sources.of(summary)
    small = write_pictures(sources, summary.picks, summary.keyframes, staged, progress)
    degraded = [counted(len(small), "picture")] if small else []
    if summary.keyframes:
        write_sheet(summary, staged, folder.SHEET_FILE)
    if summary.skim:
        from mvsum.render.skim import write_skim

        if seconds := write_skim(sources, summary.cuts, summary.skim, staged, progress):
            degraded.append(f"{seconds:.1f} s of video in the skim")

    def marked(keyframe: Keyframe) -> Keyframe:
        others = tuple(replace(view, degraded=view.image in small) for view in keyframe.other_views)
        return replace(keyframe, degraded=keyframe.image in small, other_views=others)

    notes = (*summary.length_notes, *_blur_notes(summary), *sources.notes(" and ".join(degraded)))
    keyframes = tuple(map(marked, summary.keyframes))
    return replace(summary, document=replace(summary.document, keyframes=keyframes, notes=notes))
