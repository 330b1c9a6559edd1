"""The one path from input to saved run, which each model's recipe fills in."""

import abc
import dataclasses
import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from keras_hyperbolic import _checks
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.runs import folder as run_folder
from keras_hyperbolic.runs.run import load
from keras_hyperbolic.training.settings import Settings


class Recipe(abc.ABC):
    """Reads an input when it is made, and then builds models and datasets over it."""

    kind: ClassVar[str]
    settings_type: ClassVar[type[Settings]]
    objective: ClassVar[tuple[str, str]]
    """The name of the held-out score, and whether its `"max"` or `"min"` is best."""
    search_space: ClassVar[Mapping[str, tuple[float, float] | list[Any]]]
    """For some settings, the range or the list of values to search."""
    tuning_defaults: ClassVar[Mapping[str, Any]] = {}
    """Settings that a search needs, to have something to score on."""
    settings: Any

    @abc.abstractmethod
    def __init__(self, source: Any, settings: Any) -> None: ...

    @abc.abstractmethod
    def build(self) -> Any:
        """The compiled model."""

    @abc.abstractmethod
    def dataset(self) -> Any:
        """What the model's `fit` takes."""

    @abc.abstractmethod
    def fingerprint(self) -> dict[str, Any]:
        """Facts about the input, by which a resumed run tells that it is the same."""

    @abc.abstractmethod
    def collect(self, model: Any, history: Mapping[str, list[float]]) -> Any:
        """The run that a trained model makes."""

    @abc.abstractmethod
    def scorer(self, validation: Any) -> Callable[[Any], float]:
        """A function from a model to its `objective`, on data that training does not see."""

    @classmethod
    def train(
        cls,
        source: Any,
        output: PathLike | None = None,
        *,
        overwrite: bool = False,
        resume: bool = False,
        strategy: Any = None,
        callbacks: Sequence[Any] = (),
        verbose: bool = True,
        checkpoint_seconds: float = 60,
        **values: Any,
    ) -> Any:
        settings = cls.settings_type.make(**values)
        _checks.number("checkpoint_seconds", checkpoint_seconds, ends="[)")
        folder = None if output is None else Path(output)
        _check_output(folder, overwrite, resume)

        from keras_hyperbolic import distribute
        from keras_hyperbolic.training import checkpoint, fitting

        strategy = distribute.get_strategy(strategy)  # A cluster must start before any other op.
        recipe = cls(source, settings)
        identity = {"model": cls.kind, **dataclasses.asdict(settings), **recipe.fingerprint()}
        if folder is not None and resume and checkpoint.is_complete(folder, identity):
            return load(folder)
        chief = distribute.is_chief(strategy)
        keeper = checkpoint.Checkpoints(folder, identity, checkpoint_seconds, write=chief)
        model = fitting.fit(recipe, strategy, keeper, resume, callbacks, verbose and chief)
        run = recipe.collect(distribute.local_copy(model), keeper.history)
        run._data["identity"] = identity
        if folder is not None and chief:
            if run_folder.is_finished(folder):  # Another process may have got there first.
                run_folder.check_output(folder, overwrite or resume)
            run._write(folder)  # Files that came during training, such as logs, are no obstacle.
        return run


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


def digest(*parts: Any) -> str:
    """A short hash of arrays and of anything with a stable `repr`."""
    state = hashlib.sha256()
    for part in parts:
        state.update(
            np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode()
        )
    return state.hexdigest()[:16]
