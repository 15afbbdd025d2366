"""Ridge regression without an intercept, for sparse features and sparse targets."""

import numpy as np
from scipy import linalg

from labelmetric._utils.arrays import Floats, Matrix, dense


def ridge_coefficients(X: Matrix, Y: Matrix, penalty: float) -> Floats:
    """P = (XᵀX + λI)⁻¹XᵀY, through the smaller of the two Gram matrices."""
    tall = X.shape[0] >= X.shape[1]
    gram = dense(X.T @ X if tall else X @ X.T)
    gram[np.diag_indices_from(gram)] += penalty
    right = dense(X.T @ Y if tall else Y)
    try:
        solution = linalg.cho_solve(linalg.cho_factor(gram), right)
    except linalg.LinAlgError:  # huge, collinear features drown the penalty in rounding
        solution = linalg.lstsq(gram, right)[0]
    return np.ascontiguousarray(solution if tall else X.T @ solution)
