"""The names that an analysis's files have in what is passed on."""

from mvsum.model.scope import Scope, file_at
from mvsum.outputs.paths import RelativePaths, input_folders


def relative_paths(scope: Scope) -> RelativePaths:
    """The input is judged from all cameras, so that a file has one name in every selection."""
    result = scope.result
    files = (
        (camera.name, [*(file_at(c, 0.0) for c in result.footage(n).clips), *(g.file for g in camera.lost)])
        for n, camera in enumerate(result.overview.cameras)
    )
    return RelativePaths(input_folders(files))
