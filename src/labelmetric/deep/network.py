"""The trunk that BiRDNN and AttCNN share (BiR, §5.2–5.3), and BiRDNN's loss."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from labelmetric.neighbors.batch import nearest_in_batch

CONVOLUTION_STD = 0.02  # the paper says "normal", and gives no deviation


def trunk(
    image_size: int, channels: Sequence[int], n_hidden: int, n_outputs: int, dropout: float
) -> nn.Sequential:
    """Blocks of 3 × 3 convolution, batch normalisation, ReLU and pooling, then dense, dropout and dense."""
    side = image_size // 2 ** len(channels)
    if side < 1:
        raise ValueError(f"Images of {image_size} pixels are too small for {len(channels)} poolings.")
    layers: list[nn.Module] = []
    for before, after in pairwise([3, *channels]):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU(), nn.MaxPool2d(2)]
    layers += [nn.Flatten(), nn.Linear(channels[-1] * side**2, n_hidden), nn.ReLU()]
    layers += [nn.Dropout(dropout), nn.Linear(n_hidden, n_outputs)]
    return nn.Sequential(*layers).apply(initialise)


def initialise(layer: nn.Module) -> None:
    if isinstance(layer, nn.Conv2d):
        nn.init.normal_(layer.weight, std=CONVOLUTION_STD)
    elif isinstance(layer, nn.Linear):
        nn.init.xavier_uniform_(layer.weight)
    if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
        nn.init.zeros_(layer.bias)


def embedding_loss(F: Tensor, G: Tensor, Y: Tensor, n_neighbors: int, margin_weight: float) -> Tensor:
    """Eqs. 10 and 11, as in `labelmetric.learners._bir_network.embedding_loss`."""
    rows = torch.as_tensor(nearest_in_batch(F.detach().cpu().numpy(), n_neighbors), device=F.device)
    margins = (Y[:, None] - Y[rows]).square().sum(dim=2)
    shortfall = (margins - (F[:, None] - F[rows]).square().sum(dim=2)).relu()
    return (F - G).square().sum(dim=1).mean() + margin_weight * shortfall.sum() / max(rows.numel(), 1)
