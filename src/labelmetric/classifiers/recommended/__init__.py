"""The recommended model and its parts."""

from labelmetric.classifiers.recommended.model import KernelNeighbors as KernelNeighbors
from labelmetric.classifiers.recommended.model import recommended as recommended
