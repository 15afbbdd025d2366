"""MMOC: max-margin output coding, by enumerating all label sets."""

from itertools import product
from typing import ClassVar, Self

import numpy as np
from scipy import linalg, special
from sklearn.linear_model import LogisticRegression

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Matrix, MatrixLike, dense
from labelmetric._utils.cost import Cost, Shape
from labelmetric._utils.ridge import ridge_coefficients
from labelmetric.classifiers.base import LabelClassifier
from labelmetric.classifiers.plst import with_constant

MOST_LABELS = 12


def all_label_sets(n_labels: int) -> Floats:
    return np.array(list(product((0.0, 1.0), repeat=n_labels)))


def margin_objective(Q: Floats, regressed: Floats, Y: Floats, C: float) -> tuple[float, Floats]:
    """½ tr Q + (C/n) Σ max over all y of (‖y_i − y‖₁ + d(ŷ_i, y_i) − d(ŷ_i, y)), and a subgradient."""
    sets = all_label_sets(Y.shape[1])
    # Terms without y do not move the maximum.
    gain = (1 - 2 * Y + 2 * regressed @ Q) @ sets.T - np.sum(sets @ Q * sets, axis=1)
    rivals = sets[gain.argmax(axis=1)]
    own, rival = regressed - Y, regressed - rivals
    direction = np.eye(len(Q)) / 2 + C / len(Y) * (own.T @ own - rival.T @ rival)
    return float(np.vdot(Q, direction) + C / len(Y) * np.abs(Y - rivals).sum()), direction


def _fit_metric(regressed: Floats, Y: Floats, C: float, n_steps: int) -> Floats:
    """Projected subgradient descent with steps 1/√t, keeping the best point."""
    best = Q = np.eye(Y.shape[1])
    best_value = np.inf
    for step in range(1, n_steps + 1):
        value, direction = margin_objective(Q, regressed, Y, C)
        if value < best_value:
            best, best_value = Q, value
        values, vectors = linalg.eigh(Q - direction / (np.linalg.norm(direction) * np.sqrt(step)))
        Q = vectors * np.maximum(values, 0) @ vectors.T
    return best


class MMOC(LabelClassifier):
    """Maximum margin output coding (Zhang and Schneider, ICML 2012), for at most 12 labels.

    It replaces the authors' cutting planes by subgradient steps, and could not be checked against their
    paper: see docs/methods.md.

    Parameters
    ----------
    C : float
        The cost of margin violations.
    ridge : float
        The penalty of the regressions onto the labels and the codes.
    logistic_C : float
        The inverse penalty of each label's logistic regression.
    n_steps : int
        The number of subgradient steps.

    Examples
    --------
    >>> X, Y = [[0, 0], [0, 1], [1, 0], [5, 5], [5, 6], [6, 5]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> MMOC().fit(X, Y).predict([[1, 1], [6, 6]]).tolist()
    [[1, 0], [0, 1]]
    """

    array_axes: ClassVar = {"coef_": "terms labels", "logit_coef_": "terms labels", "codes_": "labels codes"}

    def __init__(
        self, C: float = 1e6, *, ridge: float = 1.0, logistic_C: float = 1.0, n_steps: int = 400
    ) -> None:
        self.C = C
        self.ridge = ridge
        self.logistic_C = logistic_C
        self.n_steps = n_steps

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        validation.require_positive(self, "C", "ridge", "logistic_C")
        validation.require_counts(self, "n_steps")
        X = validation.training_features(self, X)
        Y = dense(self._fit_labels(X, y))
        if Y.shape[1] > MOST_LABELS:
            raise ValueError(
                f"MMOC tries every label set, so it takes {MOST_LABELS} labels at most, not {Y.shape[1]}."
            )
        self.coef_ = ridge_coefficients(with_constant(X), Y, self.ridge)
        regressed = with_constant(X) @ self.coef_
        values, vectors = linalg.eigh(_fit_metric(regressed, Y, self.C, self.n_steps))
        codes = vectors[:, values > 1e-9]
        # Ridge is linear in its target, so a code's regression is the code of the labels' regression.
        deviations = np.sqrt(np.mean(((regressed - Y) @ codes) ** 2, axis=0))
        self.codes_ = codes / np.maximum(deviations, 1e-6)
        self.logit_coef_ = np.column_stack([self._fit_logit(X, column) for column in Y.T])
        return self

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Each label's marginal under the decoding distribution."""
        of_sets = special.softmax(-self._energies(X), axis=1)
        return self._probabilities(of_sets @ all_label_sets(len(self.classes_)))

    def predict(self, X: MatrixLike) -> np.ndarray:
        """The label set of lowest energy."""
        best = self._energies(X).argmin(axis=1)
        return self._predictions(self.predict_proba(X), all_label_sets(len(self.classes_))[best] > 0)

    def _fit_logit(self, X: Matrix, label: Floats) -> Floats:
        """The intercept, then the weights. A constant label gets its smoothed share."""
        if label.min() == label.max():
            return np.append(special.logit((label.sum() + 1) / (len(label) + 2)), np.zeros(X.shape[1]))
        # Weighing every row is the same as giving C, which scikit-learn 1.10 has renamed.
        model = LogisticRegression(max_iter=1000).fit(X, label, np.full(len(label), self.logistic_C))
        return np.append(model.intercept_, model.coef_)

    def _energies(self, X: MatrixLike) -> Floats:
        """Σ_j (v_jᵀy − m_j(x))²/(2σ_j²) − Σ_l log p_l(y_l | x) for every y, up to a constant per row."""
        X = with_constant(validation.query_features(self, X))
        sets = all_label_sets(len(self.classes_))
        coded = sets @ self.codes_
        return (
            np.sum(coded**2, axis=1) / 2
            - X @ self.coef_ @ self.codes_ @ coded.T
            - X @ self.logit_coef_ @ sets.T
        )

    def estimate_cost(self, shape: Shape) -> Cost:
        """The seconds of a fit, roughly, for planning a study."""
        return Cost(1e-5 * shape.rows * 2 ** min(shape.labels, MOST_LABELS))
