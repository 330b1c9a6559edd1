"""The metrics, against brute force and cases worked by hand."""

import numpy as np
import pytest
import samples

import keras_hyperbolic as kh
from keras_hyperbolic.data import trees
from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.models.hierarchy.initializers import from_edges

TREE = kh.data.Hierarchy.from_pairs([*samples.tree(3, 3), ("r000", "r1")])


def brute_force(distances, scored, known):
    ranks, precisions = [], []
    for node in np.unique(scored[:, 0]):
        rivals = np.delete(distances[node], [node, *known[known[:, 0] == node, 1]])
        wanted = sorted(distances[node, scored[scored[:, 0] == node, 1]])
        ahead = [np.sum(rivals <= distance) for distance in wanted]
        ranks += [1 + count for count in ahead]
        precisions.append(np.mean([i / (i + count) for i, count in enumerate(ahead, 1)]))
    return np.mean(ranks), np.mean(precisions)


def layouts():
    rng = np.random.default_rng(0)
    shallow = rng.uniform(-0.5, 0.5, (len(TREE), 3))
    huddled = sphere.normalize(1 + 1e-7 * shallow) * np.tanh(rng.uniform(8, 12, (len(TREE), 1)))
    rows = from_edges(TREE, 3, kh.manifolds.PoincareBall(), rng)
    nested = sphere.normalize(rows[:, :3]) / (1 + np.exp(-rows[:, 3:]))
    return {
        "nested": nested,
        "shallow": shallow,
        "deep and huddled": huddled,
        "tied": shallow[np.arange(40) % 5],
    }


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
@pytest.mark.parametrize("layout", layouts())
def test_ranking_matches_brute_force(layout, geometry, monkeypatch):
    monkeypatch.setattr("keras_hyperbolic.vectors.search._BLOCK", 1)
    monkeypatch.setattr("keras_hyperbolic.vectors.search._GROUP", 4)
    x = layouts()[layout]
    if geometry == "poincare":
        distances = poincare.pairwise_polar_distance(poincare.to_polar(x), poincare.to_polar(x))
    else:
        distances = np.linalg.norm(x[:, None] - x, axis=-1)
    scores = kh.evaluation.reconstruction(x, TREE, geometry)
    expected = brute_force(distances, TREE.edges, TREE.edges)
    assert (scores["mean_rank"], scores["map"]) == pytest.approx(expected)
    rest, held = TREE.split(0.5)
    scores = kh.evaluation.link_prediction(x, rest, held, geometry)
    expected = brute_force(distances, held, TREE.edges)
    assert (scores["mean_rank"], scores["map"]) == pytest.approx(expected)


def test_ties_count_against_the_vectors_and_nan_is_an_error():
    star = kh.data.Hierarchy.from_pairs([(i, "hub") for i in range(4)])
    assert kh.evaluation.reconstruction(np.zeros((5, 2)), star)["mean_rank"] == 4
    with pytest.raises(ValueError, match="finite"):
        kh.evaluation.reconstruction(np.full((5, 2), np.nan), star)


def rated(*rows):
    return kh.data.WordPairs([row[:2] for row in rows], np.array([row[2] for row in rows]))


WORDS = kh.vectors.Vectors(
    ["animal", "dog", "pug", "car"], [[0.2, 0], [0.5, 0.1], [0.8, 0.3], [-0.1, 0.6]]
)


def test_correlations_come_with_their_coverage():
    pairs = rated(("Dog", "pug", 9), ("dog", "car", 1), ("pug", "animal", 6), ("dog", "yeti", 3))
    scores = kh.evaluation.word_similarity(WORDS, pairs)
    assert scores == {"spearman": pytest.approx(1), "covered": 3, "pairs": 4}
    assert kh.evaluation.word_similarity(WORDS, rated(("a", "b", 1)))["spearman"] is None


@pytest.mark.parametrize("score", ["paper", "detour", "radius-cosine"])
def test_entailment_has_a_direction(score):
    pairs = rated(("pug", "dog", 9), ("dog", "pug", 1))
    assert kh.evaluation.entailment(WORDS, pairs, score)["spearman"] == pytest.approx(1)


def test_the_papers_is_a_score():
    x, y = WORDS["pug"], WORDS["animal"]
    distance = np.arccosh(1 + 2 * np.sum((x - y) ** 2) / (1 - x @ x) / (1 - y @ y))
    expected = -(1 + 1000 * (np.linalg.norm(y) - np.linalg.norm(x))) * distance
    assert WORDS.is_a("pug", "animal") == pytest.approx(expected)


def test_the_frequency_baselines():
    counts, pairs = {"animal": 90, "dog": 30, "car": 20, "pug": 2}, [("pug", "dog"), ("dog", "pug")]
    baseline = kh.evaluation.frequency_ratio(counts, kh.data.WordPairs(pairs, np.array([9, 1])))
    assert baseline["spearman"] == pytest.approx(1)
    assert kh.evaluation.radius_frequency(WORDS, counts)["spearman"] == pytest.approx(1)


def test_a_word_stands_for_its_closest_sense():
    names = {"car": ["jaguar"], "pug": ["jaguar"]}
    nodes = kh.vectors.Vectors(WORDS.keys, WORDS.vectors, names=names)
    pairs = rated(("jaguar", "dog", 9), ("car", "dog", 1))
    assert kh.evaluation.sense_entailment(nodes, pairs, "detour")["spearman"] == pytest.approx(1)


def test_clustering_and_classification_with_one_stray_document():
    labels = np.repeat(["a", "b"], 10)
    x = np.repeat(np.eye(2), 10, axis=0) + np.random.default_rng(0).normal(0, 0.01, (20, 2))
    x[0] = x[-1]
    joint = np.array([[9, 1], [0, 10]]) / 20
    ratios = (joint / np.outer(joint.sum(1), joint.sum(0)))[joint > 0]
    for scores in kh.evaluation.clustering(x, labels, seeds=2).values():
        assert scores["purity"] == {"mean": 0.95, "std": 0}
        assert scores["mi"]["mean"] == pytest.approx(joint[joint > 0] @ np.log(ratios))
    scores = kh.evaluation.classification(x, labels, np.arange(20) % 2 == 0)
    assert scores["micro_f1"] == pytest.approx(0.9)
    assert scores["macro_f1"] == pytest.approx((8 / 9 + 10 / 11) / 2)


def test_spherical_kmeans_ignores_length():
    x = np.array([[100, 1], [0.1, 0], [0, 0.1], [1, 100]])
    labels, centres = kh.evaluation.spherical_kmeans(x, 2)
    assert labels[0] == labels[1] != labels[2] == labels[3]
    np.testing.assert_allclose(np.linalg.norm(centres, axis=1), 1, rtol=1e-6)


def test_tree_heights_without_traces():
    text = "( (S (NP-SBJ (-NONE- *)) (VP (VB Go) (NP (DT the) (NN way))) (. .)) )"
    phrases = trees.parse([text], "tree")
    assert [(p.text, p.height) for p in phrases if p.length > 1] == [
        ("Go the way .", 3),
        ("Go the way", 2),
        ("the way", 1),
    ]
    scores = kh.evaluation.tree_height(np.array([-p.height for p in phrases]), phrases)
    assert scores["all"] == {
        "spearman": pytest.approx(-1),
        "length_baseline": pytest.approx(1),
        "phrases": 7,
    }


def test_the_sentence_classifiers_find_a_pattern_and_not_noise():
    rng = np.random.default_rng(0)
    u, v = rng.uniform(-0.6, 0.6, (2, 1500, 2))
    rings = np.linalg.norm(u, axis=1) > 0.48
    assert kh.evaluation.kernel_classification(u, rings)["accuracy"] > 0.95
    assert kh.evaluation.kernel_classification(v, rings)["accuracy"] < 0.6
    alike = np.where(u[:, 0] * v[:, 0] > 0, "yes", "no")
    train, test = ((u[part], v[part], alike[part]) for part in (slice(1200), slice(1200, None)))
    assert kh.evaluation.pair_classification(train, test)["accuracy"] > 0.8


def test_next_sentence_compares_with_other_documents_alone():
    documents = np.repeat(np.arange(3), 4)
    scores = kh.evaluation.next_sentence(lambda rows: np.eye(3)[documents[rows]], documents)
    assert scores == {"accuracy": 1, "sentences": 9}
