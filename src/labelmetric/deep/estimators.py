"""BiRDNN and AttCNN. A row of X is a square RGB image, flattened, with values from 0 to 255."""

import logging
import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor, nn

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Integers, MatrixLike, dense
from labelmetric._utils.cost import Cost, Shape
from labelmetric._utils.files import atomic
from labelmetric._utils.seeds import Seed
from labelmetric.datasets.grouping import held_out_and_train, training_groups
from labelmetric.deep.device import choose_device
from labelmetric.deep.network import embedding_loss, initialise, trunk
from labelmetric.learners.bir import neighbor_error

log = logging.getLogger(__name__)


@dataclass
class _TrainingState:
    """How far a training has come. A checkpoint holds these fields by name."""

    epoch: int = 0
    best_epoch: int = 0
    best_error: float = math.inf
    best: dict[str, Tensor] = field(default_factory=dict)  # the network's state in that epoch


class _ImageModel(BaseEstimator):
    """The parameters and the training that both models share."""

    resumes_from = "checkpoint"  # the parameter in which a study names that file

    def __init__(
        self,
        channels: Sequence[int] = (192, 256, 512, 1024),
        *,
        n_hidden: int = 512,
        dropout: float = 0.5,
        learning_rate: float = 1e-3,
        batch_size: int = 64,
        max_epochs: int = 200,
        validation_fraction: float = 0.1,
        patience: int = 30,
        n_components: int | None = None,
        margin_weight: float = 2.0,
        n_neighbors: int = 10,
        device: str = "auto",
        checkpoint: str | None = None,
        random_state: Seed = None,
    ) -> None:
        self.channels = channels
        self.n_hidden = n_hidden
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.n_components = n_components
        self.margin_weight = margin_weight
        self.n_neighbors = n_neighbors
        self.device = device
        self.checkpoint = checkpoint
        self.random_state = random_state

    def _modules(self, image_size: int, n_labels: int) -> dict[str, nn.Module]:
        raise NotImplementedError

    def _loss(self, outputs: Tensor, Y: Tensor) -> Tensor:
        raise NotImplementedError

    def _error(self, images: Tensor, Y: Floats, train: Integers, held_out: Integers) -> float:
        raise NotImplementedError

    def fit(self, X: MatrixLike, y: MatrixLike, groups: ArrayLike | None = None) -> Self:
        """Train by Adam, and keep the epoch of least held-out error."""
        validation.require_counts(self, "n_hidden", "batch_size", "max_epochs", "patience")
        if self.n_components is not None:
            validation.require_counts(self, "n_components")
        validation.require_between(self, "validation_fraction", 0, 0.5)
        images = self._images(X, reset=True)
        Y = dense(validation.training_labels(X, y)[0]).astype(np.float32)
        rng = validation.generator(self.random_state)
        groups = training_groups(np.asarray(X).reshape(len(Y), -1), groups)
        held_out, train = held_out_and_train(groups, int(self.validation_fraction * len(Y)), rng)
        seed = int(rng.integers(2**31))
        torch.manual_seed(seed)
        self.device_, self.classes_ = choose_device(self.device), np.arange(Y.shape[1])
        self.network_ = nn.ModuleDict(self._modules(images.shape[-1], Y.shape[1])).to(self.device_)
        optimizer = torch.optim.Adam(self.network_.parameters(), self.learning_rate)
        scaler = torch.amp.GradScaler(enabled=self.device_.type == "cuda")
        parts: dict[str, Any] = {"network": self.network_, "optimizer": optimizer, "scaler": scaler}
        progress = self._resume(parts)

        while progress.epoch < self.max_epochs and progress.epoch - progress.best_epoch < self.patience:
            progress.epoch += 1
            epoch = progress.epoch
            torch.manual_seed(seed + epoch)  # so that a resumed run repeats an unbroken one
            order = np.random.default_rng([seed, epoch]).permutation(train)
            loss = self._run_epoch(images, torch.as_tensor(Y), order, optimizer, scaler)
            # Without held-out rows, each epoch counts as better than the one before.
            error = self._error(images, Y, train, held_out) if len(held_out) else -float(epoch)
            log.info("%s epoch %d: loss %.4g, held-out error %.4g", type(self).__name__, epoch, loss, error)
            if error < progress.best_error:
                progress.best_epoch, progress.best_error = epoch, error
                progress.best = deepcopy(self.network_.state_dict())
            self._save_checkpoint(parts, progress)
        self.network_.load_state_dict(progress.best)
        self.n_iter_, self.best_epoch_ = progress.epoch, progress.best_epoch
        return self

    def _save_checkpoint(self, parts: dict[str, Any], progress: _TrainingState) -> None:
        if not self.checkpoint:
            return
        states = {name: part.state_dict() for name, part in parts.items()}
        with atomic(Path(self.checkpoint)) as scratch, scratch.open("wb") as stream:
            torch.save({"format_version": 1, "progress": vars(progress), **states}, stream)

    def _resume(self, parts: dict[str, Any]) -> _TrainingState:
        """Load the checkpoint into the parts, if there is one."""
        if not self.checkpoint or not Path(self.checkpoint).exists():
            return _TrainingState()
        saved = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        for name, part in parts.items():
            if saved[name]:  # a scaler that was off has no state
                part.load_state_dict(saved[name])
        progress = _TrainingState(**saved["progress"])
        log.info("resuming after epoch %d", progress.epoch)
        return progress

    def _run_epoch(self, images: Tensor, Y: Tensor, order: Integers, optimizer: Any, scaler: Any) -> float:
        self.network_.train()
        losses = []
        for batch in np.array_split(order, math.ceil(len(order) / self.batch_size)):
            loss = self._loss(self._forward(images[batch]), Y[batch].to(self.device_))
            optimizer.zero_grad()
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            losses.append(loss.item())
        if not np.isfinite(losses).any():
            raise ValueError(f"{type(self).__name__}'s loss diverged; lower learning_rate.")
        return float(np.mean(losses))

    def _forward(self, images: Tensor) -> Tensor:
        with torch.autocast("cuda", enabled=self.device_.type == "cuda"):
            return self.network_["trunk"](images.to(self.device_).float() / 127.5 - 1).float()

    def _outputs(self, images: Tensor) -> Floats:
        self.network_.eval()
        with torch.no_grad():
            outputs = torch.cat([self._forward(batch) for batch in images.split(self.batch_size)])
        return outputs.cpu().double().numpy()

    def _images(self, X: MatrixLike, reset: bool = False) -> Tensor:
        if not reset:
            check_is_fitted(self)
        X = validate_data(self, X, reset=reset, ensure_min_samples=2 if reset else 1)
        side = math.isqrt(X.shape[1] // 3)
        if 3 * side**2 != X.shape[1]:
            raise ValueError(f"A row must be a square RGB image, but has {X.shape[1]} values.")
        return torch.tensor(X).reshape(-1, side, side, 3).permute(0, 3, 1, 2)

    def estimate_cost(self, shape: Shape) -> Cost:
        """The seconds and megabytes of a fit, roughly, for planning a study."""
        products = 0.0
        for block, (inputs, outputs) in enumerate(pairwise([3, *self.channels])):
            pixels = shape.features / 3 / 4**block  # each pooling leaves a quarter
            products += 9 * pixels * inputs * outputs
        # The memory is PyTorch's, a few copies of the pixels, and one batch's activations.
        megabytes = 700 + 1e-6 * shape.features * (5 * shape.rows + 100_000)
        return Cost(shape.rows * self.max_epochs * (1.5e-10 * products + 5e-4), megabytes)


class BiRDNN(TransformerMixin, _ImageModel):
    """BiR with a convolutional network F on the images (§3.2 of its paper).

    A row of X is a square RGB image, flattened, with values from 0 to 255. It needs the `deep` extra.

    Parameters
    ----------
    channels : sequence of int
        The width of each convolutional block.
    n_hidden : int
        The width of the dense layer, which the paper does not give.
    dropout : float
        The share of that layer that training drops.
    learning_rate : float
        The step size of Adam.
    batch_size : int
        The images in a step.
    max_epochs : int
        The most passes over all images.
    validation_fraction : float
        The share of images held out to choose the epoch. With 0, training takes `max_epochs`.
    patience : int
        Training stops after so many epochs without a better held-out error.
    n_components : int, optional
        The dimensions of the embedding. By default there is one for each label, as in AttCNN: in many more,
        the noise of dropout alone fills the margins.
    margin_weight : float
        The weight of Eq. 11 against Eq. 10.
    n_neighbors : int
        The neighbours in the batch that Eq. 11 looks at, and that vote in early stopping.
    device : str
        A PyTorch device. "auto" takes a GPU if there is one. CUDA runs in mixed precision.
    checkpoint : str, optional
        A file that is written after each epoch, and resumed from if it exists.
    random_state : int, optional
        Seeds the weights, the batches, dropout and the held-out images.

    Attributes
    ----------
    network_ : torch.nn.ModuleDict
        The network, with the weights of the best epoch.
    n_iter_ : int
        The epochs run.
    best_epoch_ : int
        The epoch that was kept.
    """

    def transform(self, X: MatrixLike) -> Floats:
        """The embedding F of each image."""
        return self._outputs(self._images(X))

    def _modules(self, image_size: int, n_labels: int) -> dict[str, nn.Module]:
        n_components = self.n_components or n_labels
        return {
            "trunk": trunk(image_size, self.channels, self.n_hidden, n_components, self.dropout),
            "labels": nn.Linear(n_labels, n_components).apply(initialise),
        }

    def _loss(self, outputs: Tensor, Y: Tensor) -> Tensor:
        return embedding_loss(outputs, self.network_["labels"](Y), Y, self.n_neighbors, self.margin_weight)

    def _error(self, images: Tensor, Y: Floats, train: Integers, held_out: Integers) -> float:
        F = self._outputs(images)
        return neighbor_error(F[train], Y[train], F[held_out], Y[held_out], self.n_neighbors)


class AttCNN(ClassifierMixin, _ImageModel):
    """BiRDNN's network with one sigmoid output a label, trained by cross-entropy (§5.3 of BiR's paper).

    A row of X is a square RGB image, flattened, with values from 0 to 255. It needs the `deep` extra.

    Parameters
    ----------
    channels : sequence of int
        The width of each convolutional block.
    n_hidden : int
        The width of the dense layer, which the paper does not give.
    dropout : float
        The share of that layer that training drops.
    learning_rate : float
        The step size of Adam.
    batch_size : int
        The images in a step.
    max_epochs : int
        The most passes over all images.
    validation_fraction : float
        The share of images held out to choose the epoch. With 0, training takes `max_epochs`.
    patience : int
        Training stops after so many epochs without a better held-out error.
    n_components : int, optional
        Ignored, like the next two, so that both models take the same parameters.
    margin_weight : float
        Ignored.
    n_neighbors : int
        Ignored.
    device : str
        A PyTorch device. "auto" takes a GPU if there is one. CUDA runs in mixed precision.
    checkpoint : str, optional
        A file that is written after each epoch, and resumed from if it exists.
    random_state : int, optional
        Seeds the weights, the batches, dropout and the held-out images.

    Attributes
    ----------
    network_ : torch.nn.ModuleDict
        The network, with the weights of the best epoch.
    n_iter_ : int
        The epochs run.
    best_epoch_ : int
        The epoch that was kept.
    """

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Each label's probability, as rows × labels."""
        return self._probabilities(self._images(X))

    def predict(self, X: MatrixLike) -> Integers:
        """The labels with a probability from one half on, as rows × labels of 0 and 1."""
        return (self.predict_proba(X) >= 0.5).astype(np.int64)

    def _probabilities(self, images: Tensor) -> Floats:
        return torch.as_tensor(self._outputs(images)).sigmoid().numpy()

    def _modules(self, image_size: int, n_labels: int) -> dict[str, nn.Module]:
        return {"trunk": trunk(image_size, self.channels, self.n_hidden, n_labels, self.dropout)}

    def _loss(self, outputs: Tensor, Y: Tensor) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(outputs, Y)

    def _error(self, images: Tensor, Y: Floats, train: Integers, held_out: Integers) -> float:
        return float(np.mean((self._probabilities(images[held_out]) - Y[held_out]) ** 2))
