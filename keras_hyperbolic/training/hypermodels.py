"""A keras-tuner `HyperModel` for each recipe."""

import contextlib
import copy
import dataclasses
import logging
import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import keras
import keras_tuner
import tensorflow as tf

from keras_hyperbolic._utils.typing import Config, Scores
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.runs.registry import get_recipe
from keras_hyperbolic.training.recipe import Recipe

log = logging.getLogger(__name__)


class HeldOutScore(keras.callbacks.Callback):
    """A callback that scores the model after each epoch, for later callbacks to monitor.

    Args:
        name: The score's name in the logs, such as `"val_map"`.
        score: A function from the model to a number.
    """

    def __init__(self, name: str, score: Callable[[keras.Model], float]) -> None:
        super().__init__()
        self.name, self.score = name, score

    def on_epoch_end(self, epoch: int, logs: Scores | None = None) -> None:
        if logs is not None:
            diverged = not math.isfinite(logs.get("loss", 0))
            logs[self.name] = math.nan if diverged else self.score(self.model)


class RecipeHyperModel(keras_tuner.HyperModel):
    """A `keras_tuner.HyperModel` over the settings of one of the built-in models.

    It reads its input once, so the tuner's `search` needs no data.

    Args:
        source: The input, in any form that the model's `train_*` function takes.
        validation: For words, a file of rated word pairs. For JoSE, a file of labels, unless the
            documents are in folders by class.
        **settings: Settings to fix, which are then left out of the search.

    Attributes:
        objective: The `keras_tuner.Objective` to give the tuner.
    """

    kind: ClassVar[str]

    def __init__(self, source: Any, validation: PathLike | None = None, **settings: Any) -> None:
        super().__init__()
        recipe = get_recipe(self.kind)
        self.fixed = {
            **recipe.settings_type.presets.get(settings.get("preset", ""), {}),
            **settings,
        }
        self.recipe = recipe(
            source, recipe.settings_type.make(**{**recipe.tuning_defaults, **settings})
        )
        self.objective = keras_tuner.Objective(*recipe.objective)
        self._score = self.recipe.scorer(validation)

    def settings(self, hp: keras_tuner.HyperParameters) -> Config:
        """Returns the settings of the trial `hp`, as the `train_*` function takes them."""
        space = self.recipe.search_space()
        return {
            name: _draw(hp, name, values)
            for name, values in space.items()
            if name not in self.fixed
        } | self.fixed

    def callback(self) -> HeldOutScore:
        """Returns a callback that logs the objective while a model from `build` is fitted."""
        return HeldOutScore(self.objective.name, self._score)

    def dataset(self, hp: keras_tuner.HyperParameters) -> tf.data.Dataset:
        """Returns the dataset that the model of the trial `hp` is fitted on."""
        return self._trial(hp).dataset()

    def build(self, hp: keras_tuner.HyperParameters) -> keras.Model:
        """Returns the compiled model for the trial `hp`."""
        with _ending_the_search():
            model = self._trial(hp).build()
        # Hyperband loads a promoted trial's weights next, and only a built optimizer gets its own.
        model.optimizer.build(model.trainable_variables)
        return model

    def fit(
        self, hp: keras_tuner.HyperParameters, model: keras.Model, *args: Any, **kwargs: Any
    ) -> Scores:
        """Trains the trial's model, with any arguments of `keras.Model.fit`.

        Returns:
            A dict with the objective after the last epoch, since that is the model that training
            keeps. The objective is NaN if the loss was not finite.
        """
        kwargs.setdefault("epochs", self.recipe.settings.epochs)
        kwargs["callbacks"] = [self.callback(), *kwargs.get("callbacks", ())]
        with _ending_the_search():
            history = model.fit(self.dataset(hp), *args, **kwargs).history
        score = history[self.objective.name][-1]
        log.info("%s: %s %.4f", self.settings(hp), self.objective.name, score)
        return {self.objective.name: score}

    def _trial(self, hp: keras_tuner.HyperParameters) -> Recipe[Any, Any]:
        trial = copy.copy(self.recipe)
        drawn = {name: value for name, value in self.settings(hp).items() if name not in self.fixed}
        trial.settings = dataclasses.replace(trial.settings, **drawn)
        return trial


@contextlib.contextmanager
def _ending_the_search() -> Iterator[None]:
    """A mistake in the input would fail every trial, each with a traceback from the tuner."""
    try:
        yield
    except (ValueError, OSError, MemoryError) as error:
        raise keras_tuner.errors.FatalValueError(str(error)) from error


def _draw(hp: keras_tuner.HyperParameters, name: str, values: Any) -> Any:
    if isinstance(values, list):
        return hp.Choice(name, values)
    low, high = values
    return float(hp.Float(name, low, high, sampling="log" if 0 < 4 * low < high else "linear"))


def hypermodel_of(kind: str) -> type[RecipeHyperModel]:
    """The class for one of the registry's models, made now if it has none."""
    own = (model for model in RecipeHyperModel.__subclasses__() if model.kind == kind)
    return next(own, None) or type("HyperModel", (RecipeHyperModel,), {"kind": kind})
