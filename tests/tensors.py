"""Helpers that work under every back end."""

import contextlib

import keras
import numpy as np
import pytest

TENSORFLOW = keras.backend.backend() == "tensorflow"
XLA = keras.backend.backend() != "torch"
"""For `jit_compile`, which under PyTorch would need a C++ compiler."""
tensorflow_only = pytest.mark.skipif(
    not TENSORFLOW, reason="It needs sparse gradients or an export"
)
float64_only = pytest.mark.skipif(not TENSORFLOW, reason="Keras on JAX computes in float32")


def numpy(x):
    return keras.tree.map_structure(lambda t: np.array(keras.ops.convert_to_numpy(t)), x)


def gradients(function, x):
    """The function's value, and the gradient of its sum."""
    x = keras.ops.convert_to_tensor(x)
    if keras.backend.backend() == "torch":
        value = function(x := x.detach().requires_grad_())
        value.sum().backward()
        return numpy(value), numpy(x.grad)
    if not TENSORFLOW:
        import jax

        return numpy(function(x)), numpy(jax.grad(lambda x: function(x).sum())(x))
    import tensorflow as tf

    with tf.GradientTape() as tape:
        tape.watch(x)
        value = function(x)
    return numpy(value), numpy(tape.gradient(value, x))


def row_gradient(ids, rows, size, sparse):
    """The gradient of a table whose rows `ids` were each used once."""
    if sparse:
        import tensorflow as tf

        return tf.IndexedSlices(
            tf.constant(rows), tf.constant(ids), tf.constant([size, rows.shape[1]])
        )
    dense = np.zeros((size, rows.shape[1]), rows.dtype)
    np.add.at(dense, ids, rows)
    return keras.ops.convert_to_tensor(dense)


@contextlib.contextmanager
def policy(name):
    keras.config.set_dtype_policy(name)
    try:
        yield
    finally:
        keras.config.set_dtype_policy("float32")


def reloaded(model, folder):
    model.save(folder / "model.keras")
    return keras.saving.load_model(folder / "model.keras")
