"""`kh.layers.TextEncoder` in a model of one's own."""

import json
import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
import tiny

import keras_hyperbolic as kh

EXPECTED = json.loads((tiny.ENCODERS / "features.json").read_text())
TEXTS = tf.constant(EXPECTED["texts"])


def model_of(source, *layers, **options):
    encoder = kh.layers.TextEncoder(source, **options)
    return keras.Sequential([keras.Input((), dtype="string"), encoder, *layers])


def test_it_takes_strings_in_any_shape_and_nothing_else():
    layer = kh.layers.TextEncoder(tiny.ENCODERS / "mpnet")
    pairs = np.array(EXPECTED["texts"][:4]).reshape(2, 2)
    np.testing.assert_allclose(layer(pairs)[1], EXPECTED["mpnet"][2:4], atol=1e-4)
    np.testing.assert_array_equal(layer(["tea"], training=True), layer([b"tea\xff"]))
    assert layer(TEXTS[:0]).shape == (0, layer.width) and not layer.trainable_weights
    with pytest.raises(ValueError, match="Expected strings"):
        layer(keras.Input((3,)))


@pytest.mark.parametrize("name", ["bert", "xlm-roberta"])
def test_a_saved_model_needs_no_source(name, tmp_path):
    model = model_of(shutil.copytree(tiny.ENCODERS / name, tmp_path / "source"))
    keras.models.clone_model(model).save(tmp_path / "model.keras")
    shutil.rmtree(tmp_path / "source")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    clone = keras.models.clone_model(loaded)
    with pytest.raises(ValueError, match="Cannot load the encoder"):
        clone(TEXTS)
    clone.set_weights(loaded.get_weights())
    clone.export(tmp_path / "export", verbose=False)
    served = tf.saved_model.load(tmp_path / "export")
    for found in (model(TEXTS), loaded(TEXTS), served.serve(TEXTS)):
        np.testing.assert_allclose(found, EXPECTED[name], atol=1e-4)


def test_fit_tunes_it_only_if_it_is_trainable_and_the_tuning_is_saved(tmp_path):
    head = keras.layers.Dense(2, kernel_initializer="identity", trainable=False)
    model = model_of(tiny.ENCODERS / "bert", head)
    assert not model.trainable_weights
    model.layers[0].trainable = True
    model = keras.models.clone_model(model)  # Its weights are read inside the traced step.
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.03), loss)
    texts, labels = tf.constant(["tea", "bike", "camera", "cafe"]), np.array([0, 1, 0, 1])
    losses = model.fit(texts, labels, epochs=40, verbose=0).history["loss"]
    assert losses[-1] < 0.6 * losses[0]
    model.save(tmp_path / "model.keras")
    found = keras.saving.load_model(tmp_path / "model.keras")(texts)
    np.testing.assert_allclose(found, model(texts), atol=1e-6)
    assert np.argmax(found, axis=1).tolist() == labels.tolist()
