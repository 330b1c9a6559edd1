"""A keras-tuner `HyperModel` for each recipe."""

import copy
import dataclasses
import logging
from collections.abc import Callable
from typing import Any, ClassVar

import keras
import keras_tuner
import tensorflow as tf

from keras_hyperbolic._typing import Config, Scores
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.runs.registry import get_recipe
from keras_hyperbolic.training.recipe import Recipe

log = logging.getLogger(__name__)


class HeldOutScore(keras.callbacks.Callback):
    """Adds `score(model)` to each epoch's logs, for the callbacks after it to monitor."""

    def __init__(self, name: str, score: Callable[[keras.Model], float]) -> None:
        super().__init__()
        self.name, self.score = name, score

    def on_epoch_end(self, epoch: int, logs: Scores | None = None) -> None:
        if logs is not None:
            logs[self.name] = self.score(self.model)


class RecipeHyperModel(keras_tuner.HyperModel):
    """Searches a recipe's settings. The input is read once, and `search` needs no data.

    Args:
        source: The input, as the recipe's `train_` function takes it.
        validation: Rated word pairs for words; for JoSE, labels, unless folders give them.
        **settings: Settings to fix, which are left out of the search.

    Attributes:
        objective: What to give the tuner.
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
        """A trial's settings, as the recipe's `train_` function takes them."""
        space = self.recipe.search_space()
        return {
            name: _draw(hp, name, values)
            for name, values in space.items()
            if name not in self.fixed
        } | self.fixed

    def callback(self) -> HeldOutScore:
        """Logs the objective during any `fit` of a model from `build`."""
        return HeldOutScore(self.objective.name, self._score)

    def dataset(self, hp: keras_tuner.HyperParameters) -> tf.data.Dataset:
        """What a trial's model is fitted on."""
        return self._trial(hp).dataset()

    def build(self, hp: keras_tuner.HyperParameters) -> keras.Model:
        model = self._trial(hp).build()
        # Hyperband loads a promoted trial's weights next, and only a built optimizer gets its own.
        model.optimizer.build(model.trainable_variables)
        return model

    def fit(
        self, hp: keras_tuner.HyperParameters, model: keras.Model, *args: Any, **kwargs: Any
    ) -> keras.callbacks.History:
        kwargs.setdefault("epochs", self.recipe.settings.epochs)
        kwargs["callbacks"] = [self.callback(), *kwargs.get("callbacks", ())]
        history = model.fit(self.dataset(hp), *args, **kwargs)
        log.info(
            "%s: %s %.4f",
            self.settings(hp),
            self.objective.name,
            history.history[self.objective.name][-1],
        )
        return history

    def _trial(self, hp: keras_tuner.HyperParameters) -> Recipe[Any, Any]:
        trial = copy.copy(self.recipe)
        drawn = {name: value for name, value in self.settings(hp).items() if name not in self.fixed}
        trial.settings = dataclasses.replace(trial.settings, **drawn)
        return trial


def _draw(hp: keras_tuner.HyperParameters, name: str, values: Any) -> Any:
    if isinstance(values, list):
        return hp.Choice(name, values)
    low, high = values
    return float(hp.Float(name, low, high, sampling="log" if 0 < 4 * low < high else "linear"))


def hypermodel_of(kind: str) -> type[RecipeHyperModel]:
    """The class for one of the registry's models, made now if it has none."""
    own = (model for model in RecipeHyperModel.__subclasses__() if model.kind == kind)
    return next(own, None) or type("HyperModel", (RecipeHyperModel,), {"kind": kind})
