"""Summarize many cameras' footage: every subject once, from its best camera.

analysis = mvsum.analyze("recordings", store="recordings.zarr")
analysis.summarize(keyframes=20).save("out")
"""

import sys
from collections.abc import Callable
from functools import cache
from types import ModuleType

__version__ = "0.2.0"


class _Package(ModuleType):
    """Every import of a stage runs this file, so each name in __init__.pyi is loaded on first use."""

    def __getattr__(self, name: str) -> object:
        return self.__dir__() if name == "__all__" else _loader()[0](name)

    def __dir__(self) -> list[str]:
        return _loader()[1]()

    def __setattr__(self, name: str, value: object) -> None:
        """Importing the module `mvsum.prune` would hide the function of that name."""
        if name == "prune" and isinstance(value, ModuleType):
            value = value.prune
            value.prune = value  # as `import mvsum.prune` promises
        super().__setattr__(name, value)


@cache
def _loader() -> tuple[Callable[[str], object], Callable[[], list[str]], list[str]]:
    import lazy_loader

    return lazy_loader.attach_stub(__name__, __file__)


sys.modules[__name__].__class__ = _Package
