"""Models that a release saved give its answers, and go on training."""

import json
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from packaging.version import Version

import keras_hyperbolic  # noqa: F401 (Registers the classes.)

STORED = sorted((Path(__file__).parent / "stored").glob("models-*/*.keras"))


def tensors(values):
    if isinstance(values, dict):
        return {name: tf.constant(x) for name, x in values.items()}
    return tf.constant(values)


@pytest.mark.filterwarnings("error:Skipping variable loading")
@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_gives_its_answers(path):
    written = json.loads(zipfile.ZipFile(path).read("metadata.json"))["keras_version"]
    if Version(written) > Version(keras.__version__) and "as_layer" not in path.stem:
        pytest.skip(f"An older Keras cannot read the layers and losses of Keras {written}")
    model, then = keras.saving.load_model(path), json.loads(path.with_suffix(".json").read_text())
    x = tensors(then["x"])
    answers = (keras.tree.flatten(a) for a in (model(x), tensors(then["answers"])))
    for found, expected in zip(*answers, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)
    if "y" in then:
        y, steps = tensors(then["y"]), int(model.optimizer.iterations)
        scores = model.evaluate(x, y, batch_size=64, return_dict=True, verbose=0)
        if "pairs_loss" in scores:  # 0.2.0 took a query's other items for negatives.
            assert scores.pop("pairs_loss") < then["scores"].pop("pairs_loss")
            del scores["loss"], then["scores"]["loss"]
        assert scores == pytest.approx(then["scores"], rel=1e-3)
        assert np.isfinite(model.train_on_batch(x, y)).all()
        assert int(model.optimizer.iterations) == steps + 1 > 1
