"""Classifier chains and their ensembles (Read, Pfahringer, Holmes and Frank, Machine Learning 2011)."""

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from labelmetric._utils import validation
from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, label_columns
from labelmetric._utils.seeds import Seed
from labelmetric.classifiers.rivals._base import ClassModel, Rival


class ClassifierChain(Rival):
    """Each label's classifier also sees the labels before it, in a random order of the labels.

    It is trained on their true values, and predicts from their predicted ones.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        The base estimator; by default a logistic regression.
    C : float, optional
        Replaces the base estimator's `C`, if it has one.
    votes : bool
        Score a label by its prediction, 0 or 1, as Meka does, and not by its probability.
    threshold : float, optional
        The score from which a label is predicted; by default any above 0.5.
    random_state : int, optional
        Seeds the order and the base estimators.

    Examples
    --------
    >>> X, Y = [[0, 0], [0, 1], [1, 0], [5, 5], [5, 6], [6, 5]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> ClassifierChain(C=10, random_state=0).fit(X, Y).predict([[0, 0], [6, 6]]).tolist()
    [[1, 0], [0, 1]]
    """

    decision_params = ()  # its threshold changes what the later links see
    passed_from_: float | None = None  # the probability from which a link passes its label on; else above 0.5

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        C: float | None = None,
        votes: bool = False,
        threshold: float | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.C = C
        self.votes = votes
        self.threshold = threshold
        self.random_state = random_state

    def _fit(self, X: Matrix, Y: Labels, rng: np.random.Generator) -> None:
        self.passed_from_ = None if self.votes else self.threshold
        self.orders_ = rng.permutation(Y.shape[1])[None]
        self.chains_ = [self._chain(X, Y, self.orders_[0], rng)]

    def _chain(
        self, X: Matrix, Y: Labels, order: Integers, rng: np.random.Generator, counts: Integers | None = None
    ) -> list[ClassModel]:
        columns, widths = label_columns(Y)[order], X.shape[1] + np.arange(len(order))
        return self._class_models(_beside(X, columns.T), list(columns), rng, counts, widths.tolist())

    def _scores(self, X: Matrix) -> Floats:
        total = np.zeros((X.shape[0], self.orders_.shape[1]))
        for order, links in zip(self.orders_, self.chains_, strict=True):
            known = X
            for label, link in zip(order, links, strict=True):
                probability = link.probabilities(known)[:, 1]
                predicted = (
                    probability > 0.5 if self.passed_from_ is None else probability >= self.passed_from_
                )
                total[:, label] += predicted if self.votes else probability
                known = _beside(known, predicted[:, None])
        return total / len(self.chains_)


class ECC(ClassifierChain):
    """The mean of several chains, each with its own order and its own bootstrap sample.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        The base estimator; by default a logistic regression.
    n_chains : int
        The size of the ensemble.
    C : float, optional
        Replaces the base estimator's `C`, if it has one.
    votes : bool
        Score a label by its prediction, 0 or 1, as Meka does, and not by its probability.
    threshold : float, optional
        The score from which a label is predicted; by default any above 0.5.
    random_state : int, optional
        Seeds the orders, the samples and the base estimators.

    Examples
    --------
    >>> X, Y = [[0, 0], [0, 1], [1, 0], [5, 5], [5, 6], [6, 5]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> ECC(C=10, random_state=0).fit(X, Y).predict([[0, 0], [6, 6]]).tolist()
    [[1, 0], [0, 1]]
    """

    models_per_label = 10

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        n_chains: int = 10,
        C: float | None = None,
        votes: bool = False,
        threshold: float | None = None,
        random_state: Seed = None,
    ) -> None:
        super().__init__(estimator, C=C, votes=votes, threshold=threshold, random_state=random_state)
        self.n_chains = n_chains

    def _fit(self, X: Matrix, Y: Labels, rng: np.random.Generator) -> None:
        validation.require_counts(self, "n_chains")
        n_rows, n_labels = Y.shape
        self.orders_ = np.array([rng.permutation(n_labels) for _ in range(self.n_chains)])
        self.chains_ = []
        for order in self.orders_:
            rows, counts = np.unique(rng.integers(n_rows, size=n_rows), return_counts=True)
            self.chains_.append(self._chain(X[rows], Y[rows], order, rng, counts))


def _beside(X: Matrix, columns: np.ndarray) -> Matrix:
    values = columns.astype(np.float64)
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(values)], format="csr")
    return np.hstack([X, values])
