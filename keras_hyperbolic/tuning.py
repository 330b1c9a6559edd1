"""Searches for settings with keras-tuner."""

from keras_hyperbolic.training.hypermodels import (
    HeldOutScore,
    HierarchyHyperModel,
    JoseHyperModel,
    SentenceHyperModel,
    WordHyperModel,
)
from keras_hyperbolic.training.search import tune

__all__ = [
    "HeldOutScore",
    "HierarchyHyperModel",
    "JoseHyperModel",
    "SentenceHyperModel",
    "WordHyperModel",
    "tune",
]
