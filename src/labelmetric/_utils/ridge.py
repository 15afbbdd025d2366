"""Ridge regression without an intercept, for sparse features and sparse targets."""

import numpy as np
from scipy import linalg

from labelmetric._utils.arrays import Floats, Matrix, dense
from labelmetric._utils.products import transposed_times


def ridge_coefficients(X: Matrix, Y: Matrix, penalty: float) -> Floats:
    """P = (XᵀX + λI)⁻¹XᵀY, through the smaller of the two Gram matrices."""
    tall = X.shape[0] >= X.shape[1]
    gram = transposed_times(X, X) if tall else transposed_times(X.T, X.T)
    gram[np.diag_indices_from(gram)] += penalty
    right = transposed_times(X, Y) if tall else dense(Y)
    try:
        solution = linalg.cho_solve(linalg.cho_factor(gram.T), right, check_finite=False)
    except linalg.LinAlgError:  # huge, collinear features drown the penalty in rounding
        solution = linalg.lstsq(gram, right)[0]
    return np.ascontiguousarray(solution if tall else transposed_times(X, solution))
