"""What only model files of format 2 still hold."""

from typing import ClassVar

from sklearn.base import BaseEstimator

from labelmetric._utils.arrays import Floats, Matrix, dense
from labelmetric.classifiers.recommended._calibration import blend
from labelmetric.classifiers.recommended._svm_solver import stored_margins


class WideRegression(BaseEstimator):
    """A text model's linear SVMs, with a kernel regression on any other columns. It only predicts."""

    gamma_ = 0.0
    array_axes: ClassVar = {"weights_": "terms labels"}

    def __init__(self, n_landmarks: int = 2000, normalize: bool = True) -> None:
        self.n_landmarks = n_landmarks
        self.normalize = normalize

    def predict(self, X: Matrix) -> Floats:
        evidence = [stored_margins(self.view_.transform(X[:, self.used_]), self.weights_)]
        if self.kernel_:
            evidence.append(self.kernel_.predict(dense(X[:, self.full_])))
        return blend(evidence, self.blend_)
