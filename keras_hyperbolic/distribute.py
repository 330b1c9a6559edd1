"""Training a model of your own on several machines."""

from keras_hyperbolic.training.replicas import MultiWorkerMixin
from keras_hyperbolic.training.strategies import get_strategy as get_strategy

__all__ = ["MultiWorkerMixin"]
