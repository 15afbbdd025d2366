"""Features from a frozen, pretrained image model."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel
from transformers.utils import cached_file

from labelmetric._utils import hub
from labelmetric._utils.arrays import Floats
from labelmetric.deep.device import choose_device

log = logging.getLogger(__name__)

BATCH = 32


def load_backbone(name: str, offline: bool = False) -> tuple[Any, dict[str, Any]]:
    """The network, and the settings of its input."""
    offline = offline or hub.is_offline()
    with hub.loading(f"backbone {name}", offline):
        model = AutoModel.from_pretrained(name, local_files_only=offline, use_safetensors=True)
        settings = cached_file(name, "preprocessor_config.json", local_files_only=offline)
        return model, json.loads(Path(str(settings)).read_bytes())


def backbone_features(pixels: Any, name: str, offline: bool) -> Floats:
    """Rows of length 1 for images × height × width × RGB bytes. `name` is a hub model or a folder."""
    model, settings = load_backbone(name, offline)
    device = choose_device()
    model.to(device).eval()
    mean, deviation = (torch.tensor(settings[key], device=device) for key in ("image_mean", "image_std"))
    # A plain ViT must be told to adapt to another image size; DINOv2 and ResNets do so anyway.
    options = {"interpolate_pos_encoding": True} if model.config.model_type == "vit" else {}
    features = []
    with torch.no_grad():
        for start in range(0, len(pixels), BATCH):
            log.info("image %d of %d", start, len(pixels))
            batch = (torch.as_tensor(pixels[start : start + BATCH], device=device) / 255 - mean) / deviation
            states = model(pixel_values=batch.permute(0, 3, 1, 2), **options).last_hidden_state
            features.append(torch.nn.functional.normalize(_pooled(states)).cpu().numpy())
    return np.vstack(features).astype(np.float64)


def _pooled(states: torch.Tensor) -> torch.Tensor:
    """A transformer gives its class token and its mean patch; a convolutional net, its mean position."""
    if states.ndim == 3:
        return torch.cat([states[:, 0], states[:, 1:].mean(dim=1)], dim=1)
    return states.mean(dim=(2, 3))
