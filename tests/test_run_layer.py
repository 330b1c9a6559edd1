"""A run as a layer of strings."""

import shutil

import keras
import numpy as np
import pytest
import samples
import tensorflow as tf

import keras_hyperbolic as kh

TEXTS = ["r01", "Ship", "Hand Saw", "wool hammer", "the cow and the goat", "zzz", ""]


@pytest.mark.parametrize("name", samples.RECIPES)
def test_the_layer_gives_what_embed_gives(name, runs):
    expected = runs(name).embed(TEXTS)
    assert expected.known.any() and not expected.known.all()
    found = runs(name).as_layer()(TEXTS)
    if name == "hierarchy":  # Its points are too deep for float32 ball coordinates.
        found = np.array(found[0]) * np.tanh(np.array(found[1]) / 2)[:, None]
    np.testing.assert_allclose(found, expected.vectors, atol=1e-5)


def test_a_model_with_it_trains_saves_and_exports_without_the_runs_folder(folders, tmp_path):
    layer = kh.load(shutil.copytree(folders("named"), tmp_path / "run")).as_layer("polar")
    shutil.rmtree(tmp_path / "run")
    text = keras.Input((), dtype="string")
    model = keras.Model(text, kh.layers.PoincareClassifier(3, coordinates="polar")(layer(text)))
    names, aisles = tf.constant([item for item, _ in samples.shop()[:12]]), np.arange(12) // 4
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.1), loss)
    losses = model.fit(names, aisles, epochs=15, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2 and len(model.trainable_weights) == 2

    copy = model
    for _ in range(2):  # A loaded model saves again.
        copy.save(tmp_path / "model.keras")
        copy = keras.saving.load_model(tmp_path / "model.keras")
    copy.export(tmp_path / "export", verbose=False)
    texts = tf.constant(TEXTS)
    served = tf.saved_model.load(tmp_path / "export")
    np.testing.assert_allclose(served.serve(texts), model(texts), atol=1e-5)
