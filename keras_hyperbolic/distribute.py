"""Training a model of your own on several machines."""

from typing import TYPE_CHECKING

from keras_hyperbolic import _backend
from keras_hyperbolic.training.replicas import MultiWorkerMixin
from keras_hyperbolic.training.strategies import get_strategy as get_strategy

__all__ = ["MultiWorkerMixin"]

if TYPE_CHECKING or _backend.TENSORFLOW:
    from keras_hyperbolic.training.local_steps import SyncEvery

    __all__ += ["SyncEvery"]
