"""A model from outside the package: numbers, each as far from the next as they differ."""

import dataclasses

import keras
import numpy as np
import tensorflow as tf

import keras_hyperbolic as kh
from keras_hyperbolic.runs.data import RunData, StoredModel, Task
from keras_hyperbolic.runs.run import Run
from keras_hyperbolic.training import settings
from keras_hyperbolic.training.recipe import Recipe, digest


@dataclasses.dataclass(frozen=True, kw_only=True)
class RulerSettings(settings.Settings):
    epochs: int = settings.count(2, "passes", minimum=0)


def error(run):
    found = run.vectors.distance(run.vectors.keys[:-1], run.vectors.keys[1:])
    return {"error": float(np.abs(found - np.diff(np.array(run.vectors.keys, float))).max())}


class RulerRun(Run):
    kind = "ruler"
    _tasks = (Task("error", error),)


class RulerRecipe(Recipe):
    """numbers along a line"""

    settings_type, run_type = RulerSettings, RulerRun

    def __init__(self, source, settings):
        self.numbers, self.settings = np.loadtxt(source[0]), settings

    def build(self):
        ids = keras.Input((2,), dtype="int32")
        points = kh.layers.PoincareEmbedding(len(self.numbers), 2, seed=0, name="table")(ids)
        model = keras.Model(ids, kh.layers.PoincareDistance()([points[:, 0], points[:, 1]]))
        model.compile(kh.optimizers.LazyAdam(kh.optimizers.FitDecay(0.1)), "mse")
        return model

    def dataset(self):
        rows = np.arange(len(self.numbers))
        batch = np.c_[rows[:-1], rows[1:]], np.diff(self.numbers)
        return tf.data.Dataset.from_tensors(batch).repeat(100)

    def fingerprint(self):
        return {"the input's hash": digest(self.numbers)}

    def collect(self, model):
        points = model.get_layer("table")(np.arange(len(self.numbers)))
        table = kh.vectors.Vectors([f"{x:g}" for x in self.numbers], points)
        return RunData(
            settings=self.settings.as_config(), tables={"numbers": table}, model=StoredModel(model)
        )
