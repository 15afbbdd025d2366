"""The recommended model: neighbours in the space of a regression onto the labels."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import logit

from labelmetric._utils import validation
from labelmetric._utils.arrays import (
    Booleans,
    Floats,
    Integers,
    Matrix,
    MatrixLike,
    TextMatrix,
    dense,
    largest,
    row_blocks,
    unit_rows,
    with_storage,
)
from labelmetric._utils.cost import Cost, Shape
from labelmetric._utils.seeds import Seed
from labelmetric._utils.threads import in_parallel, reproducible
from labelmetric.classifiers._decision import NEVER, decide, label_thresholds, learn_rule
from labelmetric.classifiers.base import LabelClassifier
from labelmetric.classifiers.recommended._calibration import (
    bent,
    blend,
    calibration_rows,
    fit_blend,
    fit_slopes,
    label_prior,
    share_logit,
    soft_logit,
)
from labelmetric.classifiers.recommended._committee import MEMBERS, Committee, ProbabilitiesOfRows
from labelmetric.classifiers.recommended._vote import LARGEST_POINT, LeftOutVote, weighted_vote
from labelmetric.datasets.grouping import training_groups
from labelmetric.migrations.estimators import ADDED_ATTRIBUTES
from labelmetric.neighbors.search import Index

MEASURES = ("micro_f1", "macro_f1", "hamming_loss")
LEADING_LABELS = 32  # that place a row; the others are 0, which keeps the embedding sparse
THRESHOLD_ROWS = 50_000  # from which the labels' own thresholds are learned
THREAD_ROWS = 512  # in one block of a thread's work


class LeftOut(NamedTuple):
    """The probabilities of training rows, as if each were a new row."""

    scores_of: Callable[[Integers], Floats]  # any training rows; all at once may be too large
    sample: Integers  # the rows that calibrated the model
    sample_scores: Floats


class KernelNeighbors(LabelClassifier):
    """A learned distance and a neighbour vote that tune themselves. docs/recommended.md describes the parts.

    Parameters other than `optimize`, `n_landmarks` and `random_state` exist to measure what each part adds.

    Parameters
    ----------
    n_neighbors : int
        How many training rows vote; 0 leaves the regression's own output.
    optimize : {"micro_f1", "macro_f1", "hamming_loss"}
        The measure that the thresholds serve.
    n_landmarks : int
        The rows up to which the kernel regression is exact, and the size of its approximation beyond.
    normalize : bool
        Choose a scaling of the features for the kernel and the SVMs; else they take them as they are.
    left_out_share : float
        Where a training row lies, from its fitted value (0) to its left-out value (1).
    with_regression : bool
        Blend the regression's output into the vote.
    without : {"kernel", "forest", "machines"}, optional
        Leave this member out of the regression, unless no other applies. The machines are the linear SVMs.
    threshold : float, optional
        The probability from which a label is predicted; by default it is learned.
    random_state : int, optional
        Seeds the landmarks, the trees, the folds and the rows that calibrate.

    Attributes
    ----------
    regression_ : estimator
        The fitted regression, with its scaler `view_`, its kernel's `gamma_` and its `penalty_`.
    threshold_ : float or ndarray of shape (n_labels,)
        The probability from which a label is predicted. For macro-F1 each label has its own.
    at_least_one_ : bool
        Whether a row always gets its top label.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> KernelNeighbors(n_neighbors=10).fit(X, Y).predict_proba(X[:5]).shape
    (5, 3)
    """

    threshold_: float | Floats
    most_terms = 200_000
    needs_scaling = False
    array_axes: ClassVar = {"labels_": "rows labels", "embedding_": "rows labels"}
    n_leading_: int | None
    slopes_: Floats | None

    def __init__(
        self,
        n_neighbors: int = 100,
        *,
        optimize: str = "micro_f1",
        n_landmarks: int = 2000,
        normalize: bool = True,
        left_out_share: float = 0.5,
        with_regression: bool = True,
        without: str | None = None,
        threshold: float | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.optimize = optimize
        self.n_landmarks = n_landmarks
        self.normalize = normalize
        self.left_out_share = left_out_share
        self.with_regression = with_regression
        self.without = without
        self.threshold = threshold
        self.random_state = random_state

    def __setstate__(self, state: dict[str, object]) -> None:
        super().__setstate__(ADDED_ATTRIBUTES["KernelNeighbors"] | state)

    def fit(self, X: MatrixLike, y: MatrixLike, groups: ArrayLike | None = None) -> Self:
        """Learn the distance, the probabilities and the thresholds.

        The rows of one of the `groups` are left out together. By default, duplicates are.
        """
        self.fit_left_out(X, y, groups)
        return self

    def fit_left_out(self, X: MatrixLike, y: MatrixLike, groups: ArrayLike | None = None) -> LeftOut:
        """Fit, and return the training rows' scores as if each were a new row."""
        self._check_parameters()
        terms = X.terms if isinstance(X, TextMatrix) else None
        X = validation.training_features(self, X)
        self.labels_ = Y = self._fit_labels(X, y)
        n_rows, n_labels = Y.shape
        groups, rng = training_groups(X, groups), validation.generator(self.random_state)
        self.regression_ = Committee(self.n_landmarks, self.normalize, self.without)
        self.n_neighbors_ = min(self.n_neighbors, n_rows - 1)
        self.n_leading_ = LEADING_LABELS if n_labels > LEADING_LABELS else None

        with reproducible():
            regress = self.regression_.fit_rows(X, Y, groups, rng, terms)
            self._fit_embedding(regress)
            vote = LeftOutVote(self._index, self.embedding_, Y, groups)

            def left_out_evidence(rows: Integers) -> list[Floats]:
                # A training row's left-out value behaves as a new row's prediction does.
                return self._evidence(regress(rows, 1), partial(vote.of, rows))

            def left_out_scores(rows: Integers) -> Floats:
                return np.vstack(self._by_block(lambda block: self._blended(left_out_evidence(block)), rows))

            sample = calibration_rows(Y, rng)
            by_block = self._by_block(left_out_evidence, sample)
            evidence = [np.vstack(blocks) for blocks in zip(*by_block, strict=True)]
            self._calibrate(evidence, dense(Y[sample]) > 0, rng)
            if self.threshold is None and self.optimize == "macro_f1":  # rare labels need more rows
                rows = np.sort(rng.permutation(n_rows)[:THRESHOLD_ROWS])
                scores = map(left_out_scores, self._blocks(rows))
                self.threshold_ = label_thresholds(scores, is_seen=Y.sum(axis=0) > 0)
        scores_of = reproducible()(left_out_scores)  # the caller runs it outside the block above
        return LeftOut(scores_of, sample, self._blended(evidence))

    def _check_parameters(self) -> None:
        validation.require_counts(self, "n_landmarks")
        validation.require_between(self, "n_neighbors", 0, np.inf)
        validation.require_between(self, "left_out_share", 0, 1)
        validation.require_choice(self, "optimize", *MEASURES)
        if self.without is not None:
            validation.require_choice(self, "without", *MEMBERS)

    def _fit_embedding(self, regress: ProbabilitiesOfRows) -> None:
        def points_of(rows: Integers) -> Matrix:
            return self._points(regress(rows, self.left_out_share))

        points = self._by_block(points_of, np.arange(self.labels_.shape[0]))
        self.embedding_ = sparse.vstack(points, format="csr") if self.n_leading_ else np.vstack(points)
        self._index = Index(self.embedding_, LARGEST_POINT)

    def _calibrate(self, evidence: list[Floats], truth: Booleans, rng: np.random.Generator) -> None:
        """Fit the blend and its spline, and the one threshold that all labels share."""
        self.blend_ = fit_blend(evidence, truth, rng)
        blended = blend(evidence, self.blend_)
        self.slopes_ = fit_slopes(blended, truth)
        self.threshold_ = 0.5 if self.threshold is None else self.threshold
        self.at_least_one_ = False
        if self.threshold is None and self.optimize == "micro_f1":
            self.threshold_, self.at_least_one_ = learn_rule(blended, truth)
            if self.threshold_ != NEVER:
                self.threshold_ = bent(np.array([self.threshold_]), self.slopes_).item()

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Each label's calibrated probability, as rows × labels."""
        return np.vstack([self._probabilities(scores) for scores in self._scores(X)])

    def predict(self, X: MatrixLike) -> np.ndarray:
        """The labels that `decide` picks, as rows × labels of 0 and 1."""
        return np.concatenate([self._predictions(scores, self.decide(scores)) for scores in self._scores(X)])

    def predict_top(self, X: MatrixLike, k: int = 5) -> tuple[Floats, Integers]:
        """The k highest probabilities of each row, and their columns. It holds no rows × labels array."""
        if k < 1:
            raise ValueError(f"k must be at least 1, not {k}.")
        values, columns = [], []
        for scores in map(self._probabilities, self._scores(X)):
            columns.append(largest(scores, k))
            values.append(np.take_along_axis(scores, columns[-1], 1))
        return np.vstack(values), np.vstack(columns)

    def decide(self, scores: Floats) -> Booleans:
        """Which labels these probabilities predict, under `threshold_` and `at_least_one_`."""
        return decide(scores, self.threshold_, self.at_least_one_)

    def embed(self, X: MatrixLike) -> Floats:
        """Points of length 1, whose Euclidean distance is the learned one."""
        return np.vstack([dense(self._points(regressed)) for regressed in self._regressed(X)])

    def kneighbors(self, X: MatrixLike) -> tuple[Floats, Integers]:
        """Distances to, and indices of, the training rows that vote on each row of X."""
        found = (self._index.search(self._points(one), self.n_neighbors_) for one in self._regressed(X))
        rows, distances = zip(*found, strict=True)
        return np.vstack(distances), np.vstack(rows)

    def _blocks(self, rows: Matrix) -> Iterator[Matrix]:
        """Of features or of row numbers, so that a block's rows × labels is small."""
        return (rows[block] for block in row_blocks(rows.shape[0], self.labels_.shape[1]))

    def _by_block(self, work: Callable[[Integers], Any], rows: Integers) -> list[Any]:
        """In blocks that are small enough to keep several threads busy."""
        blocks = row_blocks(len(rows), self.labels_.shape[1], THREAD_ROWS)
        return list(in_parallel(work, [rows[block] for block in blocks], "Neighbours"))

    def _regressed(self, X: MatrixLike) -> Iterator[Floats]:
        """The regression's probabilities, a block of rows at a time."""
        features = validation.query_features(self, X)
        return map(self.regression_.predict, self._blocks(features))

    def _scores(self, X: MatrixLike) -> Iterator[Floats]:
        return (self._blended(self._evidence(regressed, self._vote)) for regressed in self._regressed(X))

    def _blended(self, evidence: list[Floats]) -> Floats:
        blended = blend(evidence, self.blend_)
        return blended if self.slopes_ is None else bent(blended, self.slopes_)

    def _points(self, regressed: Floats) -> Matrix:
        """The regression's probabilities as rows of length 1. Of many labels only the leading ones count."""
        regressed = np.ascontiguousarray(regressed, np.float64)
        if not self.n_leading_:
            return unit_rows(regressed)
        columns = np.sort(largest(regressed, self.n_leading_), axis=1).astype(np.int32)
        starts = np.arange(len(columns) + 1, dtype=np.int32) * self.n_leading_
        values = unit_rows(np.take_along_axis(regressed, columns, 1))
        return sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=regressed.shape)

    @cached_property
    def _index(self) -> Index:
        """A model file does not hold it."""
        return Index(with_storage(self.embedding_, sparse.issparse(self.embedding_)), LARGEST_POINT)

    def _vote(self, points: Matrix, k: int) -> Floats:
        return weighted_vote(self._index.search(points, k), self.labels_)

    def _evidence(self, regressed: Floats, vote: Callable[[Matrix, int], Floats]) -> list[Floats]:
        """Rows × labels arrays that the blend weighs."""
        regressed, prior = regressed.astype(np.float64), label_prior(self.labels_)
        evidence = [np.broadcast_to(logit(prior), regressed.shape)]
        if self.with_regression or not self.n_neighbors:
            evidence += [regressed, soft_logit(regressed, prior)]
        if self.n_neighbors:
            evidence.append(share_logit(vote(self._points(regressed), self.n_neighbors_), prior))
        return evidence

    def estimate_cost(self, shape: Shape) -> Cost:
        """The seconds and megabytes of a fit, roughly, for planning a study."""
        rows, landmarks = shape.rows, min(shape.rows, self.n_landmarks)
        kernel = 2e-10 * landmarks**3
        if rows > landmarks:
            kernel += 3e-7 * rows * (landmarks + 2 * shape.labels)
        forest = 1e-4 * min(rows, 30_000) * np.sqrt(min(shape.features, 400))
        megabytes = 1e-6 * (40 * landmarks**2 + 4 * landmarks * min(rows, 33_000) + 3000 * rows) + 150
        return Cost(kernel + forest + 2e-6 * rows * shape.labels, megabytes)


def recommended(optimize: str = "micro_f1") -> KernelNeighbors:
    """The best neighbour-based model that we know, unfitted. It needs no settings.

    Parameters
    ----------
    optimize : {"micro_f1", "macro_f1", "hamming_loss"}
        The measure that its thresholds serve. Under "macro_f1" rare labels weigh as much as common ones.

    Returns
    -------
    KernelNeighbors
        With its other parameters at their defaults.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(60, 8, n_classes=3, random_state=0)
    >>> recommended().fit(X, Y).predict(X[:5]).shape
    (5, 3)
    """
    return KernelNeighbors(optimize=optimize)
