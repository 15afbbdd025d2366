import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin


class Relevance(TransformerMixin, BaseEstimator):
    """Weighs each feature by its strongest correlation with a label."""

    def __init__(self, power=1.0):
        self.power = power

    def fit(self, X, Y):
        X, Y = X - X.mean(axis=0), Y - Y.mean(axis=0)
        norms = np.outer(np.linalg.norm(X, axis=0), np.linalg.norm(Y, axis=0))
        correlations = X.T @ Y / np.maximum(norms, 1e-12)
        self.weights_ = np.abs(correlations).max(axis=1) ** self.power
        return self

    def transform(self, X):
        return X * self.weights_
