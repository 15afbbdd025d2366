"""The new method, and the new measure."""

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin


class Stacked(TransformerMixin, BaseEstimator):
    """The features, beside ridge predictions of the labels that count `weight` times as much."""

    def __init__(self, weight=1.0):
        self.weight = weight

    def fit(self, X, Y):
        X = X - X.mean(axis=0)
        self.coefficients_ = np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ Y)
        return self

    def transform(self, X):
        return np.hstack([X, self.weight * X @ self.coefficients_])


def brier(Y, scores, predicted):
    return np.mean((scores - Y) ** 2)
