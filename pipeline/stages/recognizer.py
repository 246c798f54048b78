"""What `recognize`, `model`, `detector` and `describe` ask for: two functions, ready for the workers."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mvsum.cluster.functions import Shipped, ship
from mvsum.model.errors import MvsumError, UsageError, one_line
from mvsum.model.progress import Progress
from mvsum.tasks.recognition.pretrained import INSTALL, Describer, Detector, Model

DETECTOR = "facebook/detr-resnet-50"
DESCRIBER = "facebook/dinov2-small"
Models = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None
Function = Callable[[Any], Any] | None


@dataclass(frozen=True)
class Recognizer:
    detector: Shipped | None
    describer: Shipped | None

    @property
    def key(self) -> tuple[str | None, ...]:
        return tuple(function.key if function else None for function in (self.detector, self.describer))


def build_recognizer(
    recognize: bool,
    models: Models,
    detector: Function,
    describe: Function,
    is_embedded: bool,
    report: Progress,
) -> Recognizer | None:
    """With `recognize`, pretrained models stand in for the functions that are not given."""
    names = [models] if isinstance(models, str | os.PathLike) else list(models or ())
    if names and not recognize:
        raise UsageError("--model needs --recognize")
    own = {
        role: ship(function, f"the function given as {role}=")
        for role, function in (("detector", detector), ("describe", describe))
        if function is not None
    }
    if recognize:
        # A standing cluster's client only has to name the models.
        if not all(map(find_spec, ("huggingface_hub", *("torch", "transformers") * is_embedded))):
            raise MvsumError(INSTALL)
        for model in (_pinned(os.fspath(name), report) for name in names):
            role = _role(model)
            if role in own:
                raise UsageError(f"--model {model.name} and {own[role].name} do the same job; give one")
            own[role] = _shipped(model, role)
        for role, name in (("detector", DETECTOR), ("describe", DESCRIBER)):
            own[role] = own.get(role) or _shipped(_pinned(name, report), role)
    return Recognizer(own.get("detector"), own.get("describe")) if own else None


def _shipped(model: Model, role: str) -> Shipped:
    return ship((Detector if role == "detector" else Describer)(model), f"the model {model.name}")


def _pinned(name: str, report: Progress) -> Model:
    path = Path(name).expanduser()
    if name and path.is_dir():
        return Model(str(path.resolve()))
    if not name or path.exists() or path.is_absolute() or name.startswith("."):
        raise UsageError(f"--model {name}: no such folder; give the one that holds the model's config.json")
    try:
        return Model(name, Model(name).folder(download=False).name)
    except (OSError, ValueError):
        report.note(f"Fetching the model {name} from Hugging Face")
    try:
        return Model(name, Model(name).folder().name)
    except Exception as error:
        cause = one_line(error).partition(". ")[0]
        raise MvsumError(
            f"{name} is no folder, and cannot be fetched from Hugging Face ({cause});"
            " check the name and the connection, or give a copy of the model as --model FOLDER"
        ) from error


def _role(model: Model) -> str:
    folder = model.folder()
    try:
        config = json.loads((folder / "config.json").read_bytes())
        is_detector = any(name.endswith("ForObjectDetection") for name in config.get("architectures") or ())
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise UsageError(f"--model {model.name} is no model of transformers ({one_line(error)})") from error
    if not any(folder.glob("*.safetensors")):
        raise UsageError(
            f"--model {model.name} has no weights in safetensors, the one form that runs no code"
        )
    if not is_detector and "patch_size" not in config:
        raise UsageError(f"--model {model.name} is neither an object detector nor a vision transformer")
    return "detector" if is_detector else "describe"
