"""What a GPU or a TPU needs of a step, as far as a CPU can tell."""

import functools

import keras
import numpy as np
import pytest
import samples
import tensorflow as tf
from tensorflow.python.framework import kernels, op_def_registry

import keras_hyperbolic as kh
from keras_hyperbolic.distribute import strategies


def has_gpu_kernel(op, attributes):
    return any(
        kernel.device_type in ("GPU", "DEFAULT")
        and all(
            attributes[limit.name].type in limit.allowed_values.list.type
            for limit in kernel.constraint
        )
        for kernel in kernels.get_registered_kernels_for_op(op).kernel
    )


def refused_by_a_gpu(function):
    """The ops of a traced function that have no GPU kernel for their dtypes."""
    graph = function.graph.as_graph_def()
    nodes = [*graph.node, *(node for f in graph.library.function for node in f.node_def)]
    refused = set()
    for node in nodes:
        attributes = {a.name: a.default_value for a in op_def_registry.get(node.op).attr}
        attributes |= dict(node.attr)
        if not has_gpu_kernel(node.op, attributes):
            dtypes = (tf.as_dtype(x.type).name for _, x in sorted(attributes.items()) if x.type)
            refused.add((node.op, *dtypes))
    return refused


@functools.cache
def traced(name):
    recipe = samples.recipe(name)
    model, batch = recipe.build(), next(iter(recipe.dataset()))
    model.optimizer.build(model.trainable_variables)
    return model, tf.function(model.train_step, jit_compile=True, autograph=False), batch


@pytest.mark.parametrize("name", samples.RECIPES)
def test_every_op_of_a_step_has_a_gpu_kernel(name):
    model, step, batch = traced(name)
    assert "int32" not in {v.dtype for v in (*model.variables, *model.optimizer.variables)}
    assert refused_by_a_gpu(step.get_concrete_function(batch)) == set()


def test_the_registry_refuses_an_int32_table():
    table = tf.Variable([1, 2])
    function = tf.function(lambda: tf.gather(table, [0])).get_concrete_function()
    assert refused_by_a_gpu(function) == {("ResourceGather", "int32", "int32")}


@pytest.mark.parametrize("name", samples.RECIPES)
def test_a_step_has_static_shapes_sparse_gradients_and_nothing_for_the_host(name):
    _, step, batch = traced(name)
    program = step.experimental_get_compiler_ir(batch)(stage="hlo")
    assert "scatter" in program
    assert not [word for word in ("<=", "custom-call", "outfeed", "is_host") if word in program]


def to_tf32(x, bits=11):
    """Rounds float32 to the bits that a GPU's matrix product may keep, or with 8 a TPU's."""
    unit = np.uint32(1 << (24 - bits))
    return ((np.asarray(x).view(np.uint32) + unit // 2) & ~(unit - 1)).view(np.float32)


@pytest.mark.parametrize("bits", [11, 8])
def test_all_pairs_are_right_where_products_keep_few_bits(bits, monkeypatch):
    rng, einsum = np.random.default_rng(0), keras.ops.einsum
    x = kh.geometry.sphere.normalize(1 + 1e-3 * rng.normal(size=(50, 16))).astype("float32")
    expected = kh.geometry.sphere.pairwise_distance(x.astype(float), x.astype(float))
    monkeypatch.setattr(
        keras.ops, "einsum", lambda spec, *xs: einsum(spec, *(to_tf32(x, bits) for x in xs))
    )
    errors = []
    for assumed in (24, bits):
        monkeypatch.setattr("keras_hyperbolic._keras.backend.product_bits", lambda n=assumed: n)
        found = kh.geometry.sphere.pairwise_distance(tf.constant(x), tf.constant(x))
        errors.append(np.abs(found - expected).max())
    assert errors[1] < 1e-6 < 1e-3 < errors[0]


@pytest.mark.parametrize("radius", [1, 4, 5, 7])
def test_near_distances_are_right_under_tf32(radius, monkeypatch):
    rng, einsum = np.random.default_rng(0), keras.ops.einsum
    a = kh.geometry.sphere.normalize(rng.normal(size=(50, 16)))
    b = kh.geometry.sphere.normalize(a + rng.normal(size=a.shape) * 0.5 / np.sinh(radius))
    r = np.full(50, float(radius))
    expected = np.arccosh(np.cosh(radius) ** 2 - np.sinh(radius) ** 2 * a @ b.T)
    u, v = ((tf.constant(x, "float32"), tf.constant(r, "float32")) for x in (a, b))
    monkeypatch.setattr("keras_hyperbolic._keras.backend.product_bits", lambda: 11)
    monkeypatch.setattr(keras.ops, "einsum", lambda spec, *xs: einsum(spec, *map(to_tf32, xs)))
    found = kh.geometry.poincare.pairwise_polar_distance(u, v, exact=False)
    np.testing.assert_allclose(
        found, expected, atol=0.003 if radius < 7 else 0.3
    )  # Float32 cancels too.
    rounded = np.cosh(radius) ** 2 - np.sinh(radius) ** 2 * to_tf32(u[0]) @ to_tf32(v[0]).T
    assert radius < 4 or np.abs(np.arccosh(np.maximum(rounded, 1)) - expected).max() > 0.02


def test_train_names_its_device_and_a_gpu_that_it_cannot_see(tmp_path, monkeypatch):
    monkeypatch.setattr(strategies, "NVIDIA_DEVICES", tmp_path)
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda _: [])
    assert strategies.describe_device(None) == "Training on the CPU"
    (tmp_path / "nvidia0").touch()
    assert "[gpu]" in strategies.describe_device(None)
