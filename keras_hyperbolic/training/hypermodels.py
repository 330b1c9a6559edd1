"""A keras-tuner `HyperModel` for each recipe."""

import copy
import dataclasses
import logging
from collections.abc import Callable
from typing import Any, ClassVar

import keras
import keras_tuner

from keras_hyperbolic.training.registry import RECIPES

log = logging.getLogger(__name__)


class HeldOutScore(keras.callbacks.Callback):
    """Adds `score(model)` to each epoch's logs, for the callbacks after it to monitor."""

    def __init__(self, name: str, score: Callable[[Any], float]) -> None:
        super().__init__()
        self.name, self.score = name, score

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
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

    def __init__(self, source: Any, validation: Any = None, **settings: Any) -> None:
        super().__init__()
        recipe = RECIPES[self.kind]
        self.fixed = {
            **recipe.settings_type.presets.get(settings.get("preset", ""), {}),
            **settings,
        }
        self.recipe = recipe(
            source, recipe.settings_type.make(**{**recipe.tuning_defaults, **settings})
        )
        self.objective = keras_tuner.Objective(*recipe.objective)
        self._score = self.recipe.scorer(validation)

    def settings(self, hp: keras_tuner.HyperParameters) -> dict[str, Any]:
        """A trial's settings, as the recipe's `train_` function takes them."""
        space = self.recipe.search_space
        return {
            name: _draw(hp, name, values)
            for name, values in space.items()
            if name not in self.fixed
        } | self.fixed

    def callback(self) -> HeldOutScore:
        """Logs the objective during any `fit` of a model from `build`."""
        return HeldOutScore(self.objective.name, self._score)

    def dataset(self, hp: keras_tuner.HyperParameters) -> Any:
        return self._trial(hp).dataset()

    def build(self, hp: keras_tuner.HyperParameters) -> Any:
        return self._trial(hp).build()

    def fit(self, hp: keras_tuner.HyperParameters, model: Any, *args: Any, **kwargs: Any) -> Any:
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

    def _trial(self, hp: keras_tuner.HyperParameters) -> Any:
        trial = copy.copy(self.recipe)
        drawn = {name: value for name, value in self.settings(hp).items() if name not in self.fixed}
        trial.settings = dataclasses.replace(trial.settings, **drawn)
        return trial


def _draw(hp: keras_tuner.HyperParameters, name: str, values: Any) -> Any:
    if isinstance(values, list):
        return hp.Choice(name, values)
    low, high = values
    return float(hp.Float(name, low, high, sampling="log" if 0 < 4 * low < high else "linear"))


class HierarchyHyperModel(RecipeHyperModel):
    """Maximizes `val_map`, the MAP of held-out edges."""

    kind = "hierarchy"


class WordHyperModel(RecipeHyperModel):
    """Maximizes `val_spearman`, the correlation with the word pairs in `validation`."""

    kind = "words"


class SentenceHyperModel(RecipeHyperModel):
    """Minimizes `val_perplexity`, on held-out documents."""

    kind = "sentences"


class JoseHyperModel(RecipeHyperModel):
    """Maximizes `val_nmi`, the agreement of clusters with labels that training never sees."""

    kind = "jose"
