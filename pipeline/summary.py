"""A summary that can be saved and displayed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mvsum.model.progress import Progress
from mvsum.query.contents import Contents


@dataclass(frozen=True, repr=False)
class Summary(Contents):
    """What `Analysis.summarize` returns. No video is read until it is saved or displayed."""

    def save(
        self,
        out: str | os.PathLike[str],
        exports: str | Sequence[str] = (),
        progress: bool | Progress | None = None,
        *,
        full_paths: bool = False,
        blur: bool = False,
    ) -> "Summary":
        """Write the summary into the folder `out`, in place of any that mvsum wrote there before.

        `exports` may name "otio". The folder names sources relative to the input, unless `full_paths`.
        `blur` obscures all but the selected subjects. Returns the summary as saved: its notes say what is
        degraded, its paths stay full, and if blurred it stays so when displayed or saved again.
        """
        from mvsum.render.save import save

        wanted = replace(self, document=replace(self.document, blurred=blur or self.blurred))
        return replace(self, document=save(wanted, out, exports, progress, full_paths))

    def __repr__(self) -> str:
        return f"<Summary: {self.describe()}>"

    def _repr_html_(self) -> str:
        from mvsum.render.page import notebook_view

        return notebook_view(self)
