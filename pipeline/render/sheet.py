"""The contact sheet: the keyframes in one picture, in time order."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image, ImageOps

from mvsum.query.clock import SharedClock
from mvsum.render.lettering import brief_names_in, label
from mvsum.render.pictures import thumbnail_of

if TYPE_CHECKING:
    from mvsum.query.contents import Contents

MOST_TILES = 120
_TILE_WIDTH, _GAP, _CAPTION, _HEADING = 384, 12, 26, 44
_PAPER, _MAT, _INK = (18, 20, 24), (0, 0, 0), (240, 242, 245)


def write_sheet(summary: "Contents", folder: Path, name: str) -> None:
    """Lays out the thumbnails that `folder` already holds."""
    scope = summary.scope
    tiles = sorted(
        zip(summary.keyframes[:MOST_TILES], (pick.best for pick in summary.picks), strict=False),
        key=lambda tile: tile[1].time + scope.to_shared(tile[1].camera),
    )
    shapes = sorted(scope.camera(f.camera).height / scope.camera(f.camera).width for _, f in tiles)
    size = _TILE_WIDTH, round(_TILE_WIDTH * min(max(shapes[len(shapes) // 2], 0.25), 1.8))
    columns = min(math.ceil(math.sqrt(len(tiles))), 8)
    step_x, step_y = size[0] + _GAP, size[1] + _CAPTION + _GAP
    rows = math.ceil(len(tiles) / columns)
    sheet = Image.new("RGB", (columns * step_x + _GAP, _HEADING + rows * step_y), _PAPER)
    part = f" (the first {MOST_TILES} pictures)" if len(summary.keyframes) > MOST_TILES else ""
    sheet.paste(_INK, (_GAP - 9, 8), label(summary.document.headline() + part, 0, "", 18, sheet.width - _GAP))
    numbers = {camera: number for number, camera in enumerate(scope.windows, 1)}
    briefs, clock = brief_names_in(scope), SharedClock(scope)
    for index, (keyframe, frame) in enumerate(tiles):
        x, y = _GAP + index % columns * step_x, _HEADING + index // columns * step_y
        with Image.open(folder / thumbnail_of(keyframe.image)) as picture:
            sheet.paste(ImageOps.pad(picture, size, Image.Resampling.BILINEAR, _MAT), (x, y))
        detail = f"{clock.text(frame.camera, frame.time)}  {Path(keyframe.image).name}"
        caption = label(keyframe.camera, numbers[frame.camera], detail, 14, size[0], briefs[frame.camera])
        sheet.paste(_INK, (x - 7, y + size[1] + 3), caption)
    sheet.save(folder / name, quality=88)
