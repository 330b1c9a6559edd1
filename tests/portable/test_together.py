"""The pieces in one model: stock `fit` under XLA and mixed precision, saving and export."""

import keras
import numpy as np
import pytest
import shop
from tensors import XLA, numpy, policy, reloaded, tensorflow_only

import keras_hyperbolic as kh

X, Y = shop.baskets()


@pytest.fixture(scope="module")
def trained():
    with policy("mixed_float16"):
        model = shop.model(jit_compile=XLA)
    return model, model.fit(X, Y, batch_size=16, epochs=20, shuffle=False, verbose=0).history


def test_it_learns_with_its_curvature(trained):
    model, history = trained
    assert history["aisle_recall_at_1"][0] < 0.8 < history["aisle_recall_at_1"][-1]
    for name in ("pairs_loss", "cones_loss"):
        assert history[name][-1] < 0.8 * history[name][0]
    assert abs(np.log(model.get_layer("table").manifold.curvature)) > 0.1
    ids = numpy(model(X)["ids"])
    assert not (ids[:, :, None] == X["basket"][:, None]).any()
    assert np.mean((ids[:, 0] - 1) % shop.AISLES == Y["aisle"]) > 0.7  # By chance, a third.


def test_a_saved_model_shares_its_curvature_and_its_table_again(trained, tmp_path):
    with policy("mixed_float16"):  # Else Keras does not put the loss scale back in the optimizer.
        model, copy = trained[0], reloaded(trained[0], tmp_path)
    table, losses = copy.get_layer("table"), copy.loss
    holders = [*copy.layers, losses["pairs"], losses["cones"], table.embeddings.constraint]
    assert {x.manifold for x in holders if hasattr(x, "manifold")} == {table.manifold}
    assert copy.get_layer("search").candidates is table
    assert table.manifold.curvature == model.get_layer("table").manifold.curvature
    assert_equal = np.testing.assert_array_equal
    keras.tree.map_structure(assert_equal, numpy(copy(X)), numpy(model(X)))
    keras.tree.map_structure(
        assert_equal, *(numpy(list(m.optimizer.variables)) for m in (copy, model))
    )


@tensorflow_only
def test_it_exports(trained, tmp_path):
    import tensorflow as tf

    trained[0].export(tmp_path, verbose=False)
    served = tf.saved_model.load(tmp_path)
    found = served.serve(X)
    for name, expected in trained[0](X).items():
        np.testing.assert_allclose(found[name], expected, atol=1e-4)


def test_a_learned_curvature_stays_within_a_factor_of_100():
    ball = kh.manifolds.PoincareBall(2.0, learnable=True)
    weights, optimizer = (
        kh.layers.PoincareDistance(manifold=ball).weights,
        keras.optimizers.SGD(1.0),
    )
    for gradient, bound in [(1e3, 0.02), (-1e3, 200)]:
        optimizer.apply([keras.ops.array(gradient)], weights)
        assert ball.curvature == pytest.approx(bound)
