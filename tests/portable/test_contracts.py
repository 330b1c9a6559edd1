"""Every layer, held to what Keras's own layers do."""

import json

import keras
import numpy as np
import pytest
from tensors import numpy, policy, reloaded

import keras_hyperbolic as kh
from keras_hyperbolic._keras.backend import keras_mask

L, M = kh.layers, kh.manifolds
TREE = kh.data.Hierarchy.from_pairs([("dog", "pet"), ("cat", "pet"), ("oak", "tree")])
TITLES = np.random.default_rng(0).normal(size=(5, 6))
FIRST = np.float32([1, 0])
IDS = np.array([[1, 2, 0], [3, 0, 0]], "int32")

# What follows a masked table of 6 coordinates. Each holds its manifold, if it takes one.
AFTER_A_TABLE = {
    "ManifoldEmbedding": lambda m, table: lambda x: x,
    "PoincareEmbedding": lambda m, table: lambda x: x,
    "SphereEmbedding": lambda m, table: lambda x: x,
    "ManifoldProjection": lambda m, table: L.ManifoldProjection(6, manifold=m),
    "PoincareReparam": lambda m, table: L.PoincareReparam(6, manifold=m, kernel_regularizer="l2"),
    "SphereNormalize": lambda m, table: L.SphereNormalize(),
    "ManifoldDistance": lambda m, table: to_the_first(L.ManifoldDistance(manifold=m)),
    "PoincareDistance": lambda m, table: to_the_first(L.PoincareDistance(manifold=m)),
    "PoincareDense": lambda m, table: L.PoincareDense(6, "tanh", manifold=m),
    "PoincarePooling": lambda m, table: L.PoincarePooling(manifold=m),
    "PoincareClassifier": lambda m, table: L.PoincareClassifier(200, manifold=m),
    "PoincareMLR": lambda m, table: L.PoincareMLR(3, "softmax", manifold=m),
    "SphereClassifier": lambda m, table: L.SphereClassifier(3),
    "HierarchyClassifier": lambda m, table: L.HierarchyClassifier(
        TREE, units=6, titles=TITLES, manifold=m
    ),
    "TreeDecoder": lambda m, table: (
        lambda x: L.TreeDecoder(TREE, ["cat", "dog", "oak"])(keras.layers.Dense(3, "softmax")(x))
    ),
    "NearestNeighbors": lambda m, table: L.NearestNeighbors(table, 2),
    "ExpMap": lambda m, table: L.ExpMap(manifold=m),
    "LogMap": lambda m, table: L.LogMap(manifold=m),
    "InTangentSpace": lambda m, table: L.InTangentSpace(
        keras.layers.Dense(6, dtype="float32"), manifold=m
    ),
    "ManifoldAdd": lambda m, table: to_the_first(L.ManifoldAdd(manifold=m)),
    "ManifoldBatchNormalization": lambda m, table: L.ManifoldBatchNormalization(manifold=m),
    "ManifoldAttention": lambda m, table: L.ManifoldAttention(2, 3, manifold=m),
    "GraphConvolution": lambda m, table: (
        lambda x: L.GraphConvolution(6, manifold=m)([x, edges_of(x)])
    ),
    "ManifoldSampling": lambda m, table: lambda x: L.ManifoldSampling(manifold=m)([x, x[..., :1]]),
}
every_layer = pytest.mark.parametrize("name", AFTER_A_TABLE)


def to_the_first(distance):
    return lambda x: distance([x, L.PoincareReparam(6, manifold=distance.manifold)(x)])


def edges_of(x):
    """From each of three nodes to the first."""
    return keras.ops.cast(
        keras.ops.cumsum(keras.ops.ones_like(x[..., :2]), 1) * FIRST - FIRST, "int32"
    )


def make(name, manifold=None, **options):
    manifold = manifold or M.PoincareBall(0.5, learnable=True)
    if name == "SphereEmbedding":
        table = L.SphereEmbedding(9, 6, mask_zero=True)
    else:
        kind = L.PoincareEmbedding if name == "PoincareEmbedding" else L.ManifoldEmbedding
        table = kind(9, 6, mask_zero=True, manifold=manifold, **options)
    ids = keras.Input((3,), dtype="int32")
    return keras.Model(ids, AFTER_A_TABLE[name](manifold, table)(table(ids)))


def assert_same(a, b, **tolerance):
    for found, expected in zip(*(keras.tree.flatten(numpy(x)) for x in (a, b)), strict=True):
        np.testing.assert_allclose(found, expected, **tolerance)


def test_every_layer_is_here():
    assert set(AFTER_A_TABLE) == set(L.__all__) - {"TextEncoder"}  # It needs TensorFlow.


@every_layer
def test_shapes_are_as_declared_also_for_an_empty_batch(name):
    model = make(name)
    for ids in (IDS, IDS[:0]):
        pairs = zip(keras.tree.flatten(model(ids)), model.outputs, strict=True)
        for found, declared in pairs:
            assert tuple(found.shape) == (len(ids), *declared.shape[1:])
            assert keras.backend.standardize_dtype(found.dtype) == declared.dtype


@every_layer
def test_a_mask_is_passed_on_or_used(name):
    model = make(name)
    if name == "PoincarePooling":
        table, pooling = model.layers[1:]
        assert_same(model(IDS)[1], pooling(table(IDS[1:, :1]))[0], atol=1e-6)
    else:
        for output in keras.tree.flatten(model(IDS)):
            np.testing.assert_array_equal(numpy(keras_mask(output)), IDS > 0)


@every_layer
def test_copies_have_the_same_weights_of_their_own(name, tmp_path):
    model = make(name)
    model.set_weights([w + 0.01 * (w.ndim != 2) for w in model.get_weights()])
    assert_same(reloaded(model, tmp_path)(IDS), model(IDS))
    copies = [
        keras.models.clone_model(model),
        keras.Model.from_config(model.get_config()),
        keras.models.model_from_json(model.to_json()),
    ]
    for copy in [*copies, keras.models.clone_model(copies[0])]:
        copy.set_weights(model.get_weights())
        assert_same(copy(IDS), model(IDS))
    weights = [id(w) for each in [model, *copies] for w in each.weights]
    assert len(set(weights)) == len(weights)
    for layer in model.layers[1:]:
        config = json.loads(json.dumps(layer.get_config()))
        again = json.loads(json.dumps(type(layer).from_config(config).get_config()))
        for each in (config, again):  # A layer that is made from a config alone is not built.
            each.get("candidates", {}).pop("build_config", None)
        assert again == config


@every_layer
def test_mixed_precision_changes_nothing(name):
    model = make(name)
    with policy("mixed_bfloat16"):
        mixed = make(name)
    mixed.set_weights(model.get_weights())
    if name != "TreeDecoder":  # Its `Dense` does compute in bfloat16.
        assert_same(mixed(IDS), model(IDS))
    assert [x.dtype for x in mixed.outputs] == [x.dtype for x in model.outputs]


@pytest.mark.parametrize("space", ["lorentz", "product"])
@pytest.mark.parametrize("name", [name for name in AFTER_A_TABLE if "Sphere" not in name])
def test_it_serves_any_manifold(name, space, tmp_path):
    lorentz = M.Lorentz(2.0, learnable=True)
    manifold = lorentz if space == "lorentz" else M.Product([(lorentz, 3), (M.Sphere(), 3)])
    model = make(name, manifold)
    found = keras.tree.flatten(numpy(model(IDS)))[-1]
    assert np.isfinite(found).all()
    if found.shape[-1] == 6 and name != "LogMap":
        np.testing.assert_allclose(manifold.project(found), found, atol=1e-5)
    assert_same(reloaded(model, tmp_path)(IDS), model(IDS))
    keras.models.clone_model(model).set_weights(model.get_weights())


def test_a_clone_keeps_its_titles():
    copy = keras.models.clone_model(make("HierarchyClassifier")).layers[-1]
    assert sorted(numpy(copy.titles)[:, 0]) == pytest.approx(sorted(TITLES[:, 0]))


@pytest.mark.parametrize("kind", [L.PoincareReparam, L.PoincareDense, L.PoincareMLR])
def test_kernels_take_initializers_and_regularizers(kind):
    options = {"kernel_initializer": "ones", "bias_initializer": "ones"}
    layer = kind(3, **options, kernel_regularizer=keras.regularizers.L2(1), bias_regularizer="l1")
    layer = kind.from_config(layer.get_config())
    layer(np.full((1, 2), 0.1, "float32"))
    assert numpy(sum(layer.losses)) == pytest.approx(6 + 0.01 * layer.weights[-1].shape[0])
