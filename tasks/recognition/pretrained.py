"""The built-in detector and describer: pretrained models, run by transformers."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

INSTALL = 'recognition needs more packages: pip install "mvsum[recognize]"'
LEAST_SCORE = 0.3
_GPU_BYTES = 2 << 30
"""A process takes a GPU if this much of it is free. The others of a large machine work on their cores."""
_BFLOAT16 = ("detr", "dinov2")
"""The architectures that were measured in it. RT-DETR's can give NaN."""
_FILES = ["*.json", "*.safetensors"]
_DESCRIBED = 112, 224
_DEPTH = 2 / 3
"""The share of a describer's layers that is run. The later ones tell what a thing is, not which one."""


@dataclass(frozen=True)
class Model:
    name: str
    """On Hugging Face, or the absolute path of a folder."""
    revision: str | None = None
    """The commit, so that all workers run the same weights. A folder has none."""

    def folder(self, download: bool = True) -> Path:
        """The network is used only if the model is not on this machine yet."""
        if Path(self.name).is_absolute():
            return Path(self.name)
        from huggingface_hub import snapshot_download

        options: dict[str, Any] = {"revision": self.revision, "allow_patterns": _FILES}
        try:
            folder = Path(snapshot_download(self.name, local_files_only=True, **options))
            if (folder / "config.json").exists() and any(folder.glob("*.safetensors")):
                return folder
        except OSError:
            pass
        if not download:
            raise FileNotFoundError(self.name)
        return Path(snapshot_download(self.name, **options))


@dataclass(frozen=True)
class Detector:
    """Any object detector of transformers."""

    model: Model

    def __call__(self, picture: np.ndarray) -> list[tuple[list[float], str, float]]:
        network, processor = _load(self.model, "AutoModelForObjectDetection")
        # DETR takes any size, and would enlarge a crop to 800 pixels at twelve times the cost.
        pixels = _prepared(network, processor, picture, do_resize=not processor.size.get("shortest_edge"))
        output = network(pixel_values=pixels)
        if output.logits.isnan().any():  # which would pass for an empty picture
            raise ValueError("its scores are not numbers")
        output.logits, output.pred_boxes = output.logits.float(), output.pred_boxes.float()
        [found] = processor.post_process_object_detection(output, LEAST_SCORE, [picture.shape[:2]])
        labels = [network.config.id2label[label] for label in found["labels"].tolist()]
        return list(zip(found["boxes"].tolist(), labels, found["scores"].tolist(), strict=True))


@dataclass(frozen=True)
class Describer:
    """A vision transformer such as DINOv2."""

    model: Model

    def __call__(self, crop: np.ndarray) -> np.ndarray:
        """The mean of the patches in each of four bands, top to bottom, along the middle of the crop."""
        network, processor = _load(self.model, "AutoModel")
        crop = cv2.resize(
            crop, _DESCRIBED, interpolation=cv2.INTER_AREA if len(crop) > 224 else cv2.INTER_CUBIC
        )
        pixels = _prepared(network, processor, crop, do_resize=False, do_center_crop=False)
        tokens = network(pixel_values=pixels, interpolate_pos_encoding=True).last_hidden_state[0]
        across, down = (side // network.config.patch_size for side in _DESCRIBED)
        patches = tokens[-across * down :].float().cpu().numpy().reshape(down, across, -1)
        middle = patches[:, across // 4 : across - across // 4]
        return np.concatenate([band.mean(axis=(0, 1)) for band in np.array_split(middle, 4)])


@lru_cache(maxsize=2)
def _load(model: Model, loader: str) -> tuple[Any, Any]:
    """Once a process. Weights come from safetensors only, and no code of the model's is run."""
    try:
        import torch
        import transformers
    except ImportError:
        raise ImportError(INSTALL) from None

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options = {"local_files_only": True, "trust_remote_code": False}
    folder = model.folder()
    config = transformers.AutoConfig.from_pretrained(folder, **options)
    if loader == "AutoModel":
        config.num_hidden_layers = math.ceil(config.num_hidden_layers * _DEPTH)
    network = getattr(transformers, loader).from_pretrained(
        folder, config=config, use_safetensors=True, **options
    )
    network.requires_grad_(False)
    processor = transformers.AutoImageProcessor.from_pretrained(folder, **options)
    if torch.cuda.is_available() and torch.cuda.mem_get_info()[0] > _GPU_BYTES:
        return network.to("cuda", torch.float32), processor
    # Where the processor has instructions for it, bfloat16 takes well under half the time.
    is_native = hasattr(torch.cpu, "get_capabilities") and torch.cpu.get_capabilities().get("avx512_bf16")
    network = network.to(torch.bfloat16 if is_native and config.model_type in _BFLOAT16 else torch.float32)
    return network.to(memory_format=torch.channels_last), processor


def _prepared(network: Any, processor: Any, picture: np.ndarray, **steps: bool) -> Any:
    inputs = processor(picture, return_tensors="pt", input_data_format="channels_last", **steps)
    return inputs["pixel_values"].to(network.device, network.dtype)
