"""A kernel regression, a forest and linear machines, joined into one probability for each label."""

from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.base import BaseEstimator

from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, TermColumns, dense
from labelmetric.classifiers.recommended._calibration import blend, calibration_rows, fit_blend, label_prior
from labelmetric.classifiers.recommended._forest import LabelForest
from labelmetric.classifiers.recommended._kernel_ridge import LabelRegression
from labelmetric.classifiers.recommended._linear_svms import NEARLY_ALL, LabelMachines
from labelmetric.classifiers.recommended._member import Member
from labelmetric.features._views import View

MEMBERS = ("kernel", "machines", "forest")
MOST_OWN_CELLS = 100_000_000
WIDE = 2000  # sparse features beyond which neither landmarks nor trees can span them


class Committee(BaseEstimator):
    """The features decide who sits on it. Its `view_`, `gamma_` and `penalty_` are its first member's."""

    array_axes: ClassVar = {"prior_": "labels"}

    def __init__(self, n_landmarks: int = 2000, normalize: bool = True, without: str | None = None) -> None:
        self.n_landmarks = n_landmarks
        self.normalize = normalize
        self.without = without

    def fit_rows(
        self, X: Matrix, Y: Labels, rng: np.random.Generator, terms: TermColumns | None = None
    ) -> Callable[[Integers, float], Floats]:
        """Fit, and return a function of some training rows and of how far, from 0 to 1, each is left out."""
        is_wide = _has_terms(X) and X.shape[1] > WIDE
        self.prior_, self.full_ = label_prior(Y), _own_columns(X, terms) if is_wide else None
        self.members_ = self._members(X)
        # Each member has its own stream, so that it is the same whoever sits beside it.
        streams = dict(zip((LabelRegression, LabelMachines, LabelForest), rng.spawn(3), strict=True))
        outputs = [
            one.fit_rows(X, Y, streams[LabelMachines], terms.pieces if terms else None)
            if isinstance(one, LabelMachines)
            else one.fit_rows(self._columns(one, X), Y, streams[type(one)])
            for one in self.members_
        ]

        def evidence(rows: Integers, share: float) -> list[Floats]:
            pairs = (output(rows) for output in outputs)
            return self._evidence([fitted + share * (left_out - fitted) for fitted, left_out in pairs])

        sample = calibration_rows(Y, rng)
        self.blend_ = fit_blend(evidence(sample, 1), dense(Y[sample]) > 0, rng)
        return lambda rows, share: blend(evidence(rows, share), self.blend_)

    def predict(self, X: Matrix) -> Floats:
        return blend(
            self._evidence([one.predict(self._columns(one, X)) for one in self.members_]), self.blend_
        )

    @property
    def view_(self) -> View:
        return self.members_[0].view_

    @property
    def gamma_(self) -> float:
        return self.members_[0].gamma_

    @property
    def penalty_(self) -> float:
        return self.members_[0].penalty_

    def _members(self, X: Matrix) -> list[Member]:
        members: dict[str, Member] = {}
        if self.full_ is not None:  # terms come weighted already, so they are also tried as they are
            members["machines"] = LabelMachines(["raw", "root-idf"] if self.normalize else ["raw"], True)
        if self.full_ is None or len(self.full_):
            members |= {"kernel": LabelRegression(self.n_landmarks, self.normalize), "forest": LabelForest()}
        if self.full_ is None and _has_terms(X):
            members["machines"] = LabelMachines(["root", "root-idf"] if self.normalize else ["raw"])
        return [one for name, one in members.items() if name != self.without or len(members) == 1]

    def _columns(self, member: Member, X: Matrix) -> Matrix:
        return X if self.full_ is None or isinstance(member, LabelMachines) else dense(X[:, self.full_])

    def _evidence(self, outputs: Sequence[Floats]) -> list[Floats]:
        """The product with the prior lets a member count differently for rare labels and for common ones."""
        base = logit(self.prior_)
        odds = [
            one.log_odds(values.astype(np.float64), self.prior_)
            for one, values in zip(self.members_, outputs, strict=True)
        ]
        return [np.broadcast_to(base, odds[0].shape), *odds, *(one * (base / 10) for one in odds)]


def _has_terms(X: Matrix) -> bool:
    return sparse.issparse(X) and X.nnz > 0


def _own_columns(X: Matrix, terms: TermColumns | None) -> Integers:
    """The table's own, as against its terms. Where nobody says, those that nearly every row has."""
    n_filled = np.bincount(X.indices, minlength=X.shape[1])
    if terms is None:
        return np.flatnonzero(n_filled >= NEARLY_ALL * X.shape[0])
    own = np.setdiff1d(np.flatnonzero(n_filled), [*terms.words, *terms.pieces])
    # They are held as a dense array, so of very many only the commonest are taken.
    return np.sort(own[np.argsort(-n_filled[own], kind="stable")[: max(MOST_OWN_CELLS // X.shape[0], 1)]])
