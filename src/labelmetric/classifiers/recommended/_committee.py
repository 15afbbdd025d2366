"""A kernel regression, a forest and linear SVMs, stacked into one probability for each label."""

from collections.abc import Callable, Sequence
from typing import ClassVar, TypeAlias

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.base import BaseEstimator

from labelmetric._utils.arrays import Floats, Integers, Labels, Matrix, TermColumns, dense
from labelmetric.classifiers.recommended._calibration import blend, calibration_rows, fit_blend, label_prior
from labelmetric.classifiers.recommended._forest import LabelForest
from labelmetric.classifiers.recommended._kernel_ridge import LabelRegression
from labelmetric.classifiers.recommended._linear_svms import LinearSVMs
from labelmetric.classifiers.recommended._member import Member
from labelmetric.features._scaling import NEARLY_ALL, Scaler

MEMBERS = ("kernel", "machines", "forest")  # as `without` names them; the machines are the linear SVMs
MOST_DENSE_CELLS = 100_000_000
WIDE = 2000  # sparse features beyond which neither landmarks nor trees can span them

# Training rows' probabilities, given how far each row is left out: from its fitted value (0) to wholly (1).
ProbabilitiesOfRows: TypeAlias = Callable[[Integers, float], Floats]


class Committee(BaseEstimator):
    """A stacked ensemble: a logistic regression joins the members that suit the features.

    On wide sparse features the kernel and the forest get only the columns in `full_`, which are no terms.
    Else `full_` is None. `view_`, `gamma_` and `penalty_` are those of the first member.
    """

    array_axes: ClassVar = {"prior_": "labels"}

    def __init__(self, n_landmarks: int = 2000, normalize: bool = True, without: str | None = None) -> None:
        self.n_landmarks = n_landmarks
        self.normalize = normalize
        self.without = without

    def fit_rows(
        self,
        X: Matrix,
        Y: Labels,
        groups: Integers,
        rng: np.random.Generator,
        terms: TermColumns | None = None,
    ) -> ProbabilitiesOfRows:
        """Fit, and return a function from training rows to their probabilities."""
        is_wide = _has_terms(X) and X.shape[1] > WIDE
        self.prior_ = label_prior(Y)
        self.full_ = _columns_beside_terms(X, terms) if is_wide else None
        members = self._suitable_members(X)
        self.members_ = list(members.values())

        # Each member has its own stream, so that it is the same whichever others there are.
        streams = dict(zip(MEMBERS, rng.spawn(len(MEMBERS)), strict=True))
        outputs = []
        for name, member in members.items():
            if isinstance(member, LinearSVMs):
                output = member.fit_rows(
                    X, Y, groups, streams[name], optional=terms.pieces if terms else None
                )
            else:
                output = member.fit_rows(self._features_for(member, X), Y, groups, streams[name])
            outputs.append(output)

        def evidence(rows: Integers, share: float) -> list[Floats]:
            pairs = (output(rows) for output in outputs)
            return self._evidence([fitted + share * (left_out - fitted) for fitted, left_out in pairs])

        sample = calibration_rows(Y, rng)
        self.blend_ = fit_blend(evidence(sample, 1), dense(Y[sample]) > 0, rng)
        return lambda rows, share: blend(evidence(rows, share), self.blend_)

    def predict(self, X: Matrix) -> Floats:
        outputs = [member.predict(self._features_for(member, X)) for member in self.members_]
        return blend(self._evidence(outputs), self.blend_)

    @property
    def view_(self) -> Scaler:
        return self.members_[0].view_

    @property
    def gamma_(self) -> float:
        return self.members_[0].gamma_

    @property
    def penalty_(self) -> float:
        return self.members_[0].penalty_

    def _suitable_members(self, X: Matrix) -> dict[str, Member]:
        kernel_and_forest: dict[str, Member] = {
            "kernel": LabelRegression(self.n_landmarks, self.normalize),
            "forest": LabelForest(),
        }
        members: dict[str, Member]
        if self.full_ is not None:
            # So many terms come weighted already, so they are also tried as they are.
            scalings = ["raw", "root-idf"] if self.normalize else ["raw"]
            members = {"machines": LinearSVMs(scalings, may_reweight=True)}
            if len(self.full_):
                members |= kernel_and_forest
        elif _has_terms(X):
            scalings = ["root", "root-idf"] if self.normalize else ["raw"]
            members = {**kernel_and_forest, "machines": LinearSVMs(scalings)}
        else:
            members = kernel_and_forest
        if self.without in members and len(members) > 1:
            del members[self.without]
        return members

    def _features_for(self, member: Member, X: Matrix) -> Matrix:
        return X if self.full_ is None or isinstance(member, LinearSVMs) else dense(X[:, self.full_])

    def _evidence(self, outputs: Sequence[Floats]) -> list[Floats]:
        """The log odds of the prior and of each member, and their products.

        The products let a member count differently for rare labels and for common ones.
        """
        of_prior = logit(self.prior_)
        of_members = [
            member.log_odds(output.astype(np.float64), self.prior_)
            for member, output in zip(self.members_, outputs, strict=True)
        ]
        products = [log_odds * (of_prior / 10) for log_odds in of_members]
        return [np.broadcast_to(of_prior, of_members[0].shape), *of_members, *products]


def _has_terms(X: Matrix) -> bool:
    return sparse.issparse(X) and X.nnz > 0


def _columns_beside_terms(X: Matrix, terms: TermColumns | None) -> Integers:
    """Those that are no word or piece of one. If the terms are unknown, those that nearly every row has."""
    n_filled = np.bincount(X.indices, minlength=X.shape[1])
    if terms is None:
        return np.flatnonzero(n_filled >= NEARLY_ALL * X.shape[0])
    columns = np.setdiff1d(np.flatnonzero(n_filled), [*terms.words, *terms.pieces])
    # They are held as a dense array, so of very many only the commonest are taken.
    most_columns = max(MOST_DENSE_CELLS // X.shape[0], 1)
    commonest_first = columns[np.argsort(-n_filled[columns], kind="stable")]
    return np.sort(commonest_first[:most_columns])
