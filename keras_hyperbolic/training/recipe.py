"""The one path from input to saved run, which each model's recipe fills in."""

import abc
import contextlib
import dataclasses
import hashlib
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np

from keras_hyperbolic import _checks, _outputs, distribute
from keras_hyperbolic._typing import Config
from keras_hyperbolic.data.sampler import Sampler
from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.runs import folder as run_folder
from keras_hyperbolic.runs import registry, storage
from keras_hyperbolic.runs.data import RunData
from keras_hyperbolic.runs.run import Run
from keras_hyperbolic.training import resuming
from keras_hyperbolic.training.settings import Settings

if TYPE_CHECKING:
    import keras
    import tensorflow as tf


log = logging.getLogger(__name__)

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
    settings: S

    @abc.abstractmethod
    def __init__(self, source: Any, settings: S) -> None: ...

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
        return {"model": self.run_type.kind, **settings, **self.fingerprint()}

    @property
    def radius_cap(self) -> float:
        """The radius in the unit ball past which training moves no point."""
        return poincare.MAX_RADIUS

    def search_space(self) -> SearchSpace:
        """What the tuner may vary."""
        return {}

    def scorer(self, validation: PathLike | None) -> Callable[["keras.Model"], float]:
        """A function from a model to its `objective`, on data that training does not see."""
        raise ValueError(f"The {self.run_type.kind} model has no held-out score to tune by.")

    @classmethod
    def train(
        cls,
        source: Any,
        output: PathLike | None = None,
        *,
        overwrite: bool = False,
        resume: bool = False,
        strategy: "str | tf.distribute.Strategy | None" = None,
        callbacks: "Sequence[keras.callbacks.Callback]" = (),
        verbose: bool = True,
        checkpoint_seconds: float = 60,
        sync_every: int | None = None,
        **values: Any,
    ) -> R:
        folder = None if output is None else Path(output)
        if not resume:  # A mistake is told before TensorFlow's slow import.
            cls.settings_type.make(**values)
        _checks.number("checkpoint_seconds", checkpoint_seconds, ends="[)")
        if sync_every is not None:
            _checks.integer("sync_every", sync_every)
        with _claimed(folder, strategy, overwrite, resume) as strategy:
            from keras_hyperbolic.distribute import strategies
            from keras_hyperbolic.training import checkpoint, fitting

            if folder is not None and resume and (saved := resuming.saved_identity(folder)):
                resuming.check_same(saved, {"model": cls.run_type.kind}, folder)
                values = resuming.completed(values, saved, cls.settings_type, folder)
            settings = cls.settings_type.make(**values)
            sync = distribute.SyncEvery(strategy, sync_every) if sync_every else None
            recipe = cls(source, settings)
            identity = recipe.identity() | settings.as_config()  # As given, not as read.
            identity["preset"] = values.get("preset")
            if folder is not None and resume and resuming.is_complete(folder):
                finished = registry.open_run(folder)
                resuming.check_same(finished._data.identity, identity, folder)
                log.info("%s has finished already", folder)
                return finished
            log.info("%s", strategies.describe_device(strategy))
            chief = strategies.is_chief(strategy)
            checkpoints = checkpoint.Checkpoints(folder, identity, checkpoint_seconds, write=chief)
            model = fitting.fit(
                recipe, strategy, checkpoints, resume, callbacks, verbose and chief, sync
            )
            data = dataclasses.replace(
                recipe.collect(strategies.local_copy(model)),
                history=checkpoints.history,
                identity=identity,
                sources=_outputs.marks([source, *settings.as_config().values()]),
            )
            _warn_of_cap(data, recipe.radius_cap)
            if folder is not None and chief:
                storage.write(data, cls.run_type.kind, folder)
            return cls.run_type(data)


@contextlib.contextmanager
def _claimed(
    folder: Path | None,
    strategy: "str | tf.distribute.Strategy | None",
    overwrite: bool,
    resume: bool,
) -> "Iterator[tf.distribute.Strategy | None]":
    """Locks and checks the output, and yields the strategy. Only a cluster's chief writes."""
    alone = strategy in (None, "default", "mirrored", "tpu")
    with contextlib.ExitStack() as held:
        if folder is not None and alone:  # That much is known before TensorFlow's slow import.
            held.enter_context(run_folder.locked(folder))
        _check_output(folder, overwrite, resume)

        from keras_hyperbolic.distribute import strategies

        started = strategies.start(strategy)  # A cluster must start before any other op.
        if folder is not None and not alone and strategies.is_chief(started):
            held.enter_context(run_folder.locked(folder))
            _check_output(folder, overwrite, resume)
        yield started


def _check_output(folder: Path | None, overwrite: bool, resume: bool) -> None:
    if folder is None:
        if resume:
            raise _checks.invalid("output", "the folder of the run to resume", folder)
        return
    run_folder.check_output(folder, overwrite or resume)
    if (folder / run_folder.CHECKPOINT).exists() and not (resume or overwrite):
        raise FileExistsError(
            f"{folder} holds an unfinished run. Go on with --resume, or anew with --overwrite."
        )


def _warn_of_cap(run: RunData, cap: float) -> None:
    for name, table in run.tables.items():
        if table.unit_ball is not None:
            radii = poincare.radius(table.unit_ball)
            if capped := np.count_nonzero(radii > cap - 0.1):
                warnings.warn(
                    f"{capped:,} of the {len(table):,} {name} have reached the radius cap of "
                    f"{cap:.3g}, where their radii no longer tell them apart. Lower the learning "
                    "rate, or raise --dim.",
                    stacklevel=4,
                )


def digest(*parts: object) -> str:
    """A short hash of arrays and of anything with a stable `repr`."""
    state = hashlib.sha256()
    for part in parts:
        state.update(
            np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode()
        )
    return state.hexdigest()[:16]
