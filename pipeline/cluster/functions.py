"""Users' functions, packed for workers and named by all that their results depend on.

Code of the user's own travels whole, since a worker may lack it or hold an older version. Installed
libraries travel by name, and count by their version.
"""

import dis
import functools
import hashlib
import importlib.util
import io
import os
import pickle
import site
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from importlib.metadata import packages_distributions, version
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from mvsum.model.errors import UsageError, one_line

MOST_BYTES = 64 << 20
"""A function goes with every task."""
_CACHED = type(functools.cache(id))
_LOAD_LATE = "load a model inside it, under functools.cache"
_packing = threading.Lock()


@dataclass(frozen=True)
class Shipped:
    name: str
    """For messages."""
    key: str
    payload: bytes = field(repr=False, compare=False)

    @functools.lru_cache(maxsize=4)  # noqa: B019
    def load(self) -> Callable[..., Any]:
        """Once a process, so that what the function caches lasts from task to task."""
        return pickle.loads(self.payload)


def ship(function: Callable[..., Any], name: str) -> Shipped:
    if not callable(function):
        raise UsageError(f"{name} must be a function, not {function!r:.60}")
    fingerprint, payload = _Fingerprint(), io.BytesIO()
    try:
        with _packing, ExitStack() as stack:
            fingerprint.dump(function)
            for module in fingerprint.modules - cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(sys.modules[module])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[module])
            _Packer(payload).dump(function)
    except Exception as error:
        raise UsageError(f"{name} cannot be sent to workers ({one_line(error)}); {_LOAD_LATE}") from error
    if payload.tell() > MOST_BYTES:
        raise UsageError(f"{name} holds more than {MOST_BYTES >> 20} MiB of data; {_LOAD_LATE}")
    return Shipped(name, fingerprint.hash.hexdigest(), payload.getvalue())


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, _CACHED) and _is_own(obj.__module__):  # it would go by name
            return _cached, (obj.__wrapped__, obj.cache_parameters())
        return super().reducer_override(obj)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Callable[..., Any]:
    return functools.lru_cache(**parameters)(function)


class _Fingerprint(cloudpickle.Pickler):
    """Hashes an object as pickle walks it, the same way in every process and wherever its code stands."""

    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self.modules: set[str] = set()
        """The user's own that were met."""
        self._met: dict[int, tuple[int, Any]] = {}
        super().__init__(self)

    def write(self, data: bytes) -> None:
        self.hash.update(data)

    def persistent_id(self, obj: Any) -> Any:
        """What stands for the object, or None if pickle's own account of it will do."""
        if type(obj) is str or isinstance(obj, Path):
            return repr((obj, _stamps(obj))).encode(errors="backslashreplace")
        if isinstance(obj, set | frozenset):
            return [sorted(obj, key=repr)]
        if isinstance(obj, CodeType):
            imported = [
                _imported(step.argval) for step in dis.get_instructions(obj) if step.opname == "IMPORT_NAME"
            ]
            names = repr((obj.co_names, obj.co_varnames)).encode()  # as bytes, or `out` would name a folder
            return [obj.co_code, obj.co_exceptiontable, obj.co_consts, names, imported]
        if not isinstance(obj, FunctionType | ModuleType | type | _CACHED):
            is_tensor = isinstance(obj, getattr(sys.modules.get("torch"), "Tensor", ()))
            return [obj.detach().cpu().double().numpy()] if is_tensor else None  # pickle gives its address
        if id(obj) in self._met:
            return self._met[id(obj)][0]
        self._met[id(obj)] = len(self._met), obj
        module = obj.__name__ if isinstance(obj, ModuleType) else obj.__module__
        name = getattr(obj, "__qualname__", "")
        if not _is_own(module):
            # What a library's decorator made holds the user's function.
            held = _held(obj) if isinstance(obj, FunctionType) and "<locals>" in name else []
            return [f"{module} {name} {_version(module)}".encode(), held]
        if module in sys.modules:
            self.modules.add(module)
        if isinstance(obj, FunctionType):
            used = {
                word.encode(): obj.__globals__[word]
                for word in _names(obj.__code__)
                if word in obj.__globals__
            }
            return [obj.__code__, used, _held(obj)]
        if isinstance(obj, _CACHED):
            return [obj.__wrapped__]
        members = {word.encode(): value for word, value in vars(obj).items() if _counts(word, value)}
        return [members, getattr(obj, "__bases__", ())]


def _held(function: FunctionType) -> list[Any]:
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return [cells, function.__defaults__, function.__kwdefaults__, vars(function)]


def _counts(name: str, value: Any) -> bool:
    """Whether a member of a class or module is more than Python's bookkeeping."""
    return isinstance(value, FunctionType) or not (name.startswith("__") or name == "_abc_impl")


def _names(code: CodeType) -> Iterator[str]:
    yield from (
        step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    )
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _stamps(name: str | Path) -> list[tuple[int, int]]:
    """The size and time of the file that a string names, or of a folder's files: weights, perhaps."""
    with suppress(OSError, ValueError):
        path = Path(os.path.expanduser(name))
        if any(map(str.isalnum, str(name))):
            files = sorted(path.iterdir()) if path.is_dir() else [path]
            return [(own.stat().st_size, own.stat().st_mtime_ns) for own in files if own.is_file()]
    return []


def _imported(module: str) -> bytes:
    """What stands for a module that a function imports as it runs."""
    top = module.partition(".")[0]
    if not top or not (origin := _origin(top)) or not _is_own(top):
        return _version(top).encode()
    files = sorted(origin.parent.rglob("*.py")) if origin.stem == "__init__" else [origin]
    return b"".join(file.read_bytes() for file in files)


def _origin(module: str) -> Path | None:
    with suppress(ImportError, ValueError):
        if (spec := importlib.util.find_spec(module)) and spec.has_location and spec.origin:
            return Path(spec.origin)
    return None


def _is_own(module: str | None) -> bool:
    """Whether a module is the user's own source, and no installed library."""
    if module is None or module == "__main__":
        return True
    top = module.partition(".")[0]
    if top == "mvsum" or top in sys.stdlib_module_names:
        return False
    if not (file := getattr(sys.modules.get(module), "__file__", None) or _origin(top)):
        return module not in sys.modules
    installed = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return str(file).endswith(".py") and not any(map(Path(file).is_relative_to, installed))


@functools.cache
def _version(module: str) -> str:
    top = module.partition(".")[0]
    return "" if top in sys.stdlib_module_names else " ".join(map(version, _distributions().get(top, ())))


_distributions = functools.cache(packages_distributions)
