"""Which of a folder's pictures form image sequences."""

import re
from collections import defaultdict
from collections.abc import Sequence

from mvsum.inputs.kinds import stem_of
from mvsum.inputs.layouts import ANY_STAMP
from mvsum.inputs.listing import Entry


def sequences_in(pictures: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Runs of two or more numbered pictures, by what their names share. The order is kept.

    `left_001.png` and `right_001.png` are in two sequences, and so are `001_cam1.png` and `001_cam2.png`.
    """
    families: dict[tuple[str, ...], list[tuple[list[str], Entry]]] = defaultdict(list)
    for picture in pictures:
        stem = ANY_STAMP.sub(lambda stamp: re.sub(r"\D", "", stamp[0]), stem_of(picture.name))
        parts = re.split(r"([0-9]+)", stem)
        if len(parts) > 1:
            families[tuple(parts[::2])].append((parts, picture))
    runs: dict[str, list[Entry]] = defaultdict(list)
    for family in families.values():
        columns = range(1, len(family[0][0]), 2)
        variety = {column: len({parts[column] for parts, _ in family}) for column in columns}
        counter = max(columns, key=lambda column: (variety[column], len(family[0][0][column]), column))
        # Other numbers tell cameras apart only where the counter repeats.
        counting = {counter} if variety[counter] < len(family) else {c for c in columns if variety[c] > 1}
        for parts, picture in family:
            shared = "".join(part for column, part in enumerate(parts) if column not in counting)
            runs[shared.strip("-_. ")].append(picture)
    return {shared: run for shared, run in runs.items() if len(run) > 1}
