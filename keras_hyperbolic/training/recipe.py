"""What a model provides, so that it can be trained, tuned and loaded."""

import abc
import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.data.sampler import Sampler
from keras_hyperbolic.data.workers import ALONE, Workers
from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.runs.data import RunData
from keras_hyperbolic.runs.run import Run
from keras_hyperbolic.training.settings import Settings

if TYPE_CHECKING:
    import keras
    import tensorflow as tf


S = TypeVar("S", bound=Settings)
R = TypeVar("R", bound=Run[Any])
SearchSpace = Mapping[str, object]
"""For some settings, a `(low, high)` range or a list of values."""


class Recipe(abc.ABC, Generic[S, R]):
    """A model's entry in the registry: all that the command line, the tuner and `load` need.

    It reads an input when it is made, and then builds models and datasets over it. Its docstring
    is the command line's help.
    """

    settings_type: type[S]
    run_type: type[R]
    """Its `kind` is the model's name."""
    objective: ClassVar[tuple[str, str]] = ("loss", "min")
    """The name of the held-out score, and whether its `"max"` or `"min"` is best."""
    tuning_defaults: ClassVar[Config] = {}
    """Settings that a search needs, to have something to score on."""
    merge_steps: ClassVar[int] = 1
    """After how many steps several workers merge by default. At 1, their steps are synchronous."""
    settings: S
    folder: Path | None = None
    """Where the run will be saved, and where unfinished work may be kept until then."""
    workers: Workers = ALONE
    """The workers that hold the input between them, if this recipe has only a part of it."""

    @abc.abstractmethod
    def __init__(self, source: Any, settings: S) -> None: ...

    @classmethod
    def for_worker(cls, source: Any, settings: S, workers: Workers) -> Self:
        """The recipe of one of several `workers` that take local steps. It may hold less input."""
        return cls(source, settings)

    def own_weights(self, model: "keras.Model") -> "list[keras.Variable]":
        """The tables that have a row for each item of this worker's part of the input."""
        return []

    @abc.abstractmethod
    def build(self) -> "keras.Model":
        """The compiled model."""

    def sampler(self) -> Sampler:
        """What draws the batches. A recipe without one overrides `dataset`."""
        raise NotImplementedError

    def dataset(self) -> "tf.data.Dataset":
        """What the model's `fit` takes."""
        return self.sampler().dataset()

    @abc.abstractmethod
    def fingerprint(self) -> Config:
        """Facts about the input, by which a resumed run tells that it is the same."""

    @abc.abstractmethod
    def collect(self, model: "keras.Model") -> RunData:
        """The data of the run that a trained model makes."""

    def identity(self) -> Config:
        """What a run to resume must have in common with this one."""
        settings = self.settings.as_config()
        facts = self.fingerprint()
        if self.workers is not ALONE:
            parts = self.workers.gather(facts)
            facts = {"workers": len(parts)} | {name: [x[name] for x in parts] for name in facts}
        return {"model": self.run_type.kind, **settings, **facts}

    @property
    def radius_cap(self) -> float:
        """The radius in the unit ball past which training moves no point."""
        return poincare.MAX_RADIUS

    def summary(self, data: Any) -> str:
        """What training ends by telling about the `data` that `collect` has returned."""
        return ""

    def search_space(self) -> SearchSpace:
        """What the tuner may vary."""
        return {}

    def scorer(self, validation: PathLike | None) -> Callable[["keras.Model"], float]:
        """A function from a model to its `objective`, on data that training does not see."""
        raise ValueError(f"The {self.run_type.kind} model has no held-out score to tune by.")


def digest(*parts: object) -> str:
    """A short hash of arrays and of anything with a stable `repr`."""
    state = hashlib.sha256()
    for part in parts:
        state.update(
            np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode()
        )
    return state.hexdigest()[:16]
