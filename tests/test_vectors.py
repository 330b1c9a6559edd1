"""Queries by name, exchange with other tools, and pictures."""

import itertools
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.poincare import PoincareKeyedVectors

import keras_hyperbolic as kh
from keras_hyperbolic.geometry import poincare, sphere
from keras_hyperbolic.plots import figures, layout

Vectors = kh.vectors.Vectors
ODD_KEYS = ["a b", "tab\there", "two\nlines", "$x^$", "<b>[red]&", "100%20", "é"]


def deep_table(keys):
    rng = np.random.default_rng(0)
    directions = sphere.normalize(rng.normal(size=(len(keys), 3)))
    return Vectors(keys, poincare.to_ball((directions, rng.uniform(0, 25, len(keys)))))


@pytest.mark.parametrize("metric", ["distance", "cosine"])
def test_neighbours_are_those_of_a_full_sort(metric):
    table = deep_table([str(i) for i in range(3000)])
    for key, found in zip("012", table.most_similar(list("012"), 10, metric), strict=True):
        if metric == "cosine":
            costs = -sphere.normalize(table.vectors) @ sphere.normalize(table[key])
        else:
            costs = poincare.distance(table[key], table.vectors)
        order = [row for row in np.argsort(costs) if str(row) != key][:10]
        assert [int(near) for near, _ in found] == order
        np.testing.assert_allclose([value for _, value in found], np.abs(costs[order]), rtol=1e-4)


def test_queries_take_keys_vectors_and_batches():
    table = Vectors(["o", "x", "y"], [[0, 0], [0.5, 0], [0, 0.8]])
    assert table.norm("y") == 0.8 and table.radius("x") == pytest.approx(np.log(3))
    np.testing.assert_allclose(table.distance("o", ["x", "y"]), np.log([3, 9]))
    assert table.most_similar(np.array([0.4, 0]), 1)[0][0] == "x"
    assert table.most_similar([]) == [] and "z" not in table


def test_parents_and_children_of_a_trained_tree(runs):
    trained = runs("hierarchy").vectors
    nodes = Vectors(trained.keys, trained.vectors)  # Without its links.
    found = nodes.parents(nodes.keys[1:], 1)
    assert (
        np.mean([p == key[:-1] for key, ((p, _),) in zip(nodes.keys[1:], found, strict=True)]) > 0.9
    )
    assert {key for key, _ in nodes.children("r1", 3)} == {"r10", "r11", "r12"}


def test_parents_and_children_of_a_deep_tree():
    """The points are trained ones, of a spine `s0` to `s59` with five leaves on each node."""
    with np.load(Path(__file__).parent / "stored/caterpillar.npz") as file:
        keys, points, links = file["keys"], file["points"], file["links"]
    children, parents = keys[links].T
    bare, linked = (Vectors(keys.tolist(), points, links=given) for given in ((), links))
    for table, share in [(bare, 0.85), (linked, 1)]:
        found = table.parents(children, 1)
        assert np.mean([p in dict(f) for p, f in zip(parents, found, strict=True)]) >= share
        assert sum(key in children[parents == "s20"] for key, _ in table.children("s20", 6)) >= 5


def test_a_run_gives_the_parents_that_it_was_told():
    run = kh.load(Path(__file__).parent / "stored/format-1/hierarchy")
    child, parent = run.hierarchy.links[-1]
    run.vectors.vectors[parent] = 0.999 * sphere.normalize(-run.vectors.vectors[child])
    assert run.parents(run.vectors.keys[child], 1)[0][0] == run.vectors.keys[parent]


def test_word2vec_text_keeps_odd_keys_and_deep_points_and_gensim_loads_it(tmp_path):
    table, path = deep_table(ODD_KEYS), tmp_path / "vectors.txt"
    kh.vectors.save_word2vec(table, path)
    theirs = KeyedVectors.load_word2vec_format(path, datatype=np.float64)
    np.testing.assert_array_equal(theirs.vectors, table.vectors)
    assert theirs.index_to_key[:2] == ["a%20b", "tab%09here"]
    ours = kh.vectors.load_word2vec(path, "poincare")
    assert ours.keys == table.keys
    np.testing.assert_array_equal(ours.vectors, table.vectors)


def test_word2vec_binary_refuses_points_that_it_cannot_hold(tmp_path):
    with pytest.raises(ValueError, match="too deep"):
        kh.vectors.save_word2vec(deep_table(ODD_KEYS), tmp_path / "vectors.bin", binary=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("binary", [False, True])
def test_gensims_poincare_vectors_load(binary, tmp_path):
    theirs = PoincareKeyedVectors(2, 0)
    theirs.add_vectors(["é", "b"], np.array([[0.1, 0.2], [-0.7, 0.5]]))
    theirs.save_word2vec_format(tmp_path / "vectors", binary=binary)
    ours = kh.vectors.load_word2vec(tmp_path / "vectors", "poincare")
    assert ours.distance("é", "b") == pytest.approx(theirs.distance("é", "b"), rel=1e-6)


def test_the_jose_programs_output_loads(write):
    table = kh.vectors.load_word2vec(write("2 2\n</s> 0.600000 0.800000 \n0 0 1 \n"), "sphere")
    assert table.similarity("</s>", "0") == pytest.approx(0.8)


def test_a_short_vector_file_is_an_error(write):
    with pytest.raises(ValueError, match="expected 3 vectors, but found 1"):
        kh.vectors.load_word2vec(write("3 2\na 1 2\n"))
    with pytest.raises(ValueError, match="line 3"):
        kh.vectors.load_word2vec(write("2 2\na 1 2\nb 1\n"))


def test_hyperboloid_products_rank_by_distance(runs, tmp_path):
    run = runs("hierarchy")
    with np.load(run.export(tmp_path / "h.npz", "npz", coordinates="hyperboloid")) as file:
        rows = file["vectors"]
    query = rows[1] * np.r_[-1, np.ones(5)]
    distances = run.vectors.distance(run.vectors.keys[1], run.vectors.keys)
    np.testing.assert_allclose(rows @ query, -np.cosh(distances), rtol=1e-6)


def test_tensorboard_reads_the_projector_files(tmp_path):
    from tensorboard.plugins.projector import projector_plugin

    table = deep_table(ODD_KEYS)
    kh.vectors.save_projector(table, tmp_path)
    rows = projector_plugin._read_tensor_tsv_file(str(tmp_path / "vectors.tsv"))
    np.testing.assert_allclose(rows, table.vectors, atol=1e-6)
    lines = (tmp_path / "metadata.tsv").read_text("utf-8").splitlines()
    assert [line.count("\t") for line in lines] == [1] * (1 + len(ODD_KEYS))


def test_the_projection_keeps_radii_and_edges_are_geodesics():
    x = np.random.default_rng(0).uniform(-0.4, 0.4, (20, 5))
    flat = layout.flatten(x, np.ones(20))
    np.testing.assert_allclose(poincare.radius(flat), poincare.radius(x))
    paths = layout.geodesics(flat[:10], flat[10:])
    lengths = poincare.distance(paths[:, 1:], paths[:, :-1]).sum(axis=1)
    np.testing.assert_allclose(lengths, poincare.distance(flat[:10], flat[10:]))


def test_labels_do_not_overlap_and_stay_plain_text(tmp_path):
    table = deep_table(ODD_KEYS + [f"a long label {i}" for i in range(100)])
    figure = figures.disk(table, -np.arange(107.0) + 200)
    boxes = [label.get_window_extent() for label in figure.axes[0].texts]
    assert len(boxes) > 20 and not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    figures.save(figure, tmp_path / "disk.svg")
    shown = set(ElementTree.parse(tmp_path / "disk.svg").getroot().itertext())
    assert {"$x^$", "<b>[red]&", "two\\nlines"} < shown


@pytest.mark.parametrize("kind", ["hierarchy", "words", "jose", "sentences"])
def test_each_picture_of_each_run_is_drawn(runs, kind, tmp_path):
    from matplotlib.image import imread

    for picture in runs(kind).pictures:
        runs(kind).plot(tmp_path / "picture.png", picture)
        assert imread(tmp_path / "picture.png").std() > 0.02


def test_bad_links_and_a_chain_from_several_keys_are_named():
    keys, points = ["a", "b"], [[0.1, 0.0], [0.0, 0.5]]
    with pytest.raises(ValueError, match="row numbers under 2"):
        kh.vectors.Vectors(keys, points, links=[(1, 2)])
    with pytest.raises(ValueError, match="one key or one vector"):
        kh.vectors.Vectors(keys, points).chain(keys)
