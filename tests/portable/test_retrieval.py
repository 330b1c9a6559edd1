"""The metrics of a ranking, and the search layer."""

import keras
import numpy as np
import pytest
from tensors import numpy

import keras_hyperbolic as kh

RNG = np.random.default_rng(0)
SCORES = RNG.integers(6, size=(40, 9)).astype("float32")  # With many ties.
RELEVANT = RNG.uniform(size=SCORES.shape) < 0.2


def ranks(scores, relevant):
    """The places of the relevant candidates, from 1, where they lose each tie."""
    return 1 + np.flatnonzero(relevant[np.lexsort((relevant, -scores))])


@pytest.mark.parametrize("targets", ["index", "multi-hot"])
@pytest.mark.parametrize(
    ("metric", "figure"),
    [
        (kh.metrics.RecallAtK(3), lambda places: np.mean(places <= 3)),
        (kh.metrics.RecallAtK(20), lambda places: 1),
        (kh.metrics.MeanReciprocalRank(), lambda places: 1 / places[0]),
    ],
)
def test_metrics_are_those_of_a_sorted_list(metric, figure, targets):
    y = RELEVANT.argmax(1) if targets == "index" else RELEVANT.astype("float32")
    relevant = np.eye(9, dtype=bool)[y] if targets == "index" else RELEVANT
    asked, weights = relevant.any(1), np.arange(40.0)
    figures = [figure(ranks(*query)) for query in zip(SCORES[asked], relevant[asked], strict=True)]
    for sign in (1, -1):
        metric = type(metric).from_config(metric.get_config() | {"from_distances": sign < 0})
        for rows in (slice(25), slice(25, None)):
            metric.update_state(y[rows], sign * SCORES[rows], weights[rows])
        assert float(metric.result()) == pytest.approx(np.average(figures, weights=weights[asked]))


@pytest.mark.parametrize(("weights", "share"), [(None, 1 / 3), ([1.0, 2.0], 1 / 2)])
def test_metrics_leave_out_masked_steps(weights, share):
    tree = kh.data.Hierarchy.from_pairs([("dog", "pet"), ("cat", "pet"), ("oak", "tree")])
    scores = keras.layers.Embedding(4, 3, mask_zero=True, weights=[np.eye(4, 3, -1)])
    ids, labels = np.array([[1, 2, 0], [1, 0, 0]]), np.array([[0, 1, 2], [1, 2, 2]])
    weights = weights and np.array(weights)  # The one mistake, for a sibling, is in the second row.
    assert float(kh.metrics.RecallAtK(1)(labels, scores(ids), weights)) == pytest.approx(1 - share)
    for y in (labels, np.where(ids, labels, -1)):
        distance = kh.metrics.TreeDistance(tree, ["cat", "dog", "oak"])(y, scores(ids), weights)
        assert float(distance) == pytest.approx(2 * share)


def test_a_model_of_nans_retrieves_nothing():
    assert float(kh.metrics.RecallAtK(3)(np.zeros(40), SCORES * np.nan)) == 0


@pytest.mark.parametrize("geometry", ["poincare", "sphere", "euclidean"])
def test_the_layer_finds_what_the_table_finds(geometry):
    manifold = kh.manifolds.base.get_manifold(geometry)
    points, queries = (manifold.project(RNG.uniform(-0.5, 0.5, (n, 3))) for n in (30, 4))
    table = kh.vectors.Vectors([*map(str, range(30))], points, geometry, known=np.arange(30) > 4)
    best = [[key for key, _ in found] for found in table.most_similar(queries, 8)]
    left_out = [keys[:n] for n, keys in enumerate(best)]
    expected = np.array(table.most_similar(queries, 5, "distance", exclude=left_out), float)
    assert expected[:, 0, 0].tolist() == [float(keys[n]) for n, keys in enumerate(best)]
    exclude = np.array([[*map(int, keys), -1, -1, -1][:3] for keys in left_out])
    ids, scores = numpy(kh.layers.NearestNeighbors(table, 5)(queries, exclude=exclude))
    np.testing.assert_array_equal(ids, expected[..., 0])
    np.testing.assert_allclose(-scores, expected[..., 1], rtol=1e-4)


def test_padding_and_excluded_rows_never_fill_a_short_answer():
    table = kh.layers.PoincareEmbedding(3, 2, mask_zero=True)
    search = kh.layers.NearestNeighbors(table, 4)
    ids, scores = numpy(search(np.zeros((1, 1, 2)), exclude=np.array([[[1, 7]]])))
    assert ids.tolist() == [[[2, -1, -1, -1]]] and np.isneginf(scores[..., 1:]).all()


def test_most_similar_leaves_out_the_same_keys_for_all_queries():
    table = kh.vectors.Vectors("abcd", [[0], [1], [3], [7]], "euclidean")
    assert table.most_similar("a", 1, exclude="b") == [("c", 3)]
    assert table.most_similar(["a", "d"], 1, exclude={"b", "c"}) == [[("d", 7)], [("a", 7)]]
    with pytest.raises(ValueError, match="2 lists"):
        table.most_similar(["a", "d"], exclude=[["b"]])
