"""Maps: what they keep, new items, serving and pictures."""

import json

import numpy as np
import pytest
import samples
import spaces
import tensorflow as tf
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

import keras_hyperbolic as kh
from keras_hyperbolic.manifolds import Product
from keras_hyperbolic.models.map.sampler import held_out

QUICK = {"epochs": 3, "steps": 64, "verbose": False}
EDGES = samples.branches()
KEYS, _ends = np.unique([edge[:2] for edge in EDGES], return_inverse=True)
_links = sparse.csr_array(([edge[2] for edge in EDGES], _ends.reshape(-1, 2).T), (121, 121))
TRUE = csgraph.shortest_path(_links, directed=False)


def distortion(run, keys=KEYS, true=TRUE):
    a, b = np.nonzero(true > 0)
    return np.abs(run.distance(keys[a], keys[b]) / true[a, b] - 1).mean()


def blobs(count, seed):
    """Six clusters on axes of their own, which no plane through them can keep apart."""
    labels = np.arange(count) % 6
    return 6 * np.eye(8)[labels] + np.random.default_rng(seed).normal(size=(count, 8)), labels


def as_csv(vectors, labels, order=range(8)):
    rows = (
        ",".join(map(str, [*x[[*order]], f"type {y}"]))
        for x, y in zip(vectors, labels, strict=True)
    )
    return "\n".join([",".join([*(f"gene{i}" for i in order), "kind"]), *rows])


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cells")
    (folder / "cells.csv").write_text(as_csv(*blobs(180, 0)))
    kh.train_map(folder / "cells.csv", folder / "run", **QUICK)
    return folder / "run"


def test_the_ball_keeps_a_trees_distances_better_than_its_start_and_than_flat_space(runs):
    run, untrained = runs("map"), samples.train("map", epochs=0)
    scores = run.evaluate("distortion")
    assert scores["distortion"] == pytest.approx(distortion(run), rel=1e-4)
    assert distortion(run) < 0.7 * min(distortion(untrained), scores["flat"]["distortion"])
    assert scores["held_out_distortion"] < 0.7 * scores["flat"]["held_out_distortion"]
    nearest = [[key for key, _ in run.neighbors(key)] for key in KEYS]
    kept = np.take_along_axis(TRUE, KEYS.searchsorted(nearest), 1) <= np.sort(TRUE)[:, 10:11] + 1e-6
    assert scores["neighbors_kept"] == pytest.approx(kept.mean(), abs=0.002)
    ((key, distance),) = run.neighbors("r01", 1)
    assert distance == pytest.approx(run.distance("r01", key))


def test_a_tree_starts_untangled_in_the_disk(write):
    def text(depth):
        return f"({text(depth - 1)}:1,{text(depth - 1)}:2)" if depth else ""

    points = kh.train_map(write(text(6) + ";"), epochs=0, verbose=False).vectors.vectors
    assert (np.diff(np.unwrap(np.arctan2(points[:, 1], points[:, 0]))) > 0).all()


def test_a_sphere_starts_at_the_globe():
    places = np.random.default_rng(0).normal(size=(200, 3))
    places /= np.linalg.norm(places, axis=1, keepdims=True)
    kilometres = 6371 * np.arccos(np.clip(places @ places.T, -1, 1))
    run = kh.train_map(kilometres, dim=3, geometry="sphere", epochs=0, verbose=False)
    assert distortion(run, np.array(run.vectors.keys), kilometres * (kilometres > 1)) < 0.01
    assert run.scale == pytest.approx(6371, rel=0.01)


def test_held_out_pairs_have_no_weight_unless_they_are_near():
    batches = next(samples.recipe("map").sampler().stacks(0, 8))
    held = held_out(batches["anchors"][..., None], batches["others"][..., None, :], 121, 0.1)
    weights = batches["weights"][..., -held.shape[-1] :]
    assert (
        0.08 < held.mean() < 0.12 and not weights[held].any() and (weights[~held] > 0).mean() > 0.98
    )
    rows = np.arange(121)
    assert (
        held_out(rows[:, None], rows, 121, 0.1) == held_out(rows, rows[:, None], 121, 0.1)
    ).all()


def test_the_commands_print_and_repeat_the_scores_of_a_matrix_with_gaps(cli, write, tmp_path):
    points = 1000 * np.random.default_rng(0).random((30, 2))
    true, keys = cdist(points, points), np.array([f"town {i}" for i in range(30)])
    given = np.where(np.add.outer(range(30), range(30)) % 7 == 3, "", true.astype(str))
    path = write("\n".join(map(",".join, [["", *keys], *np.c_[keys, given]])), "towns.csv")
    flags = "--geometry", "euclidean", "--epochs", 3, "--steps", 64
    status, _, notes = cli("train", "map", path, "-o", tmp_path / "run", *flags)
    assert status == 0 and distortion(kh.load(tmp_path / "run"), keys, true) < 0.01
    stored, again = (
        json.loads(cli("evaluate", tmp_path / "run", "distortion", *more, "--json")[1])
        for more in ([], [path])
    )
    assert stored == again and f"distortion: {stored['distortion']:.4f} (flat space: " in notes


@pytest.mark.parametrize(
    ("space", "dim"), [(Product([("lorentz", 3), ("sphere", 3)]), 2), (spaces.BareTorus(), 4)]
)
def test_other_spaces(space, dim, tmp_path):
    options = {"geometry": space, "dim": dim}
    untrained = samples.train("map", epochs=0, **options)
    samples.train("map", tmp_path, **options)
    run = kh.load(tmp_path)
    assert distortion(run) < 0.8 * distortion(untrained)
    new = run.embed({"twin": dict(zip(KEYS, TRUE[40] + 0.01, strict=True))})
    assert run.distance(new["twin"], KEYS[40]) < 0.1 * TRUE.mean()


def test_new_items_are_placed_by_their_distances(runs, write):
    run = runs("map")
    before, rows = run.vectors.vectors.copy(), [5, 60, 120]
    lengths = TRUE[rows] + 0.1  # Each hangs from a known node.
    lines = [
        ["", *KEYS[::-1]],
        *([f"new{r}", *map(str, x[::-1])] for r, x in zip(rows, lengths, strict=True)),
    ]
    new = run.embed(write("\n".join(map(",".join, lines)), "new.csv"))
    found = np.array([run.distance(point, list(KEYS)) for point in new.vectors])
    assert np.abs(found / lengths - 1).mean() < 1.5 * distortion(run)
    edges = write("".join(f"{key},new5,{x}\n" for key, x in zip(KEYS, lengths[0], strict=True)))
    np.testing.assert_allclose(run.embed(edges).vectors, new.vectors[:1], atol=1e-6)
    np.testing.assert_array_equal(run.vectors.vectors, before)
    with pytest.raises(KeyError, match="Unknown key 'nowhere'"):
        run.embed({"new": {"nowhere": 1}})


def test_a_map_of_vectors_keeps_neighbours_and_the_order_of_rows(cells, tmp_path):
    run, (vectors, labels) = kh.load(cells), blobs(180, 0)
    untrained = kh.train_map(vectors, **QUICK | {"epochs": 0})
    kept = [x.evaluate("distortion")["neighbors_kept"] for x in (untrained, run)]
    assert kept[1] > max(0.55, kept[0] + 0.15)
    with np.load(run.export(tmp_path / "map.npz", "npz")) as file:
        exported = kh.vectors.Vectors(file["keys"].tolist(), file["vectors"])
    assert exported.keys == tuple(str(row) for row in range(1, 181))
    nearest = [int(found[0][0]) - 1 for found in exported.most_similar(exported.keys, 1)]
    assert (labels[nearest] == labels).mean() > 0.97


def test_new_vectors_join_their_clusters_whatever_their_batch_or_order_of_columns(cells, write):
    run, (vectors, labels) = kh.load(cells), blobs(30, 1)
    new = run.embed(vectors).vectors
    nearest = [int(found[0][0]) - 1 for found in run.vectors.most_similar(new, 1)]
    assert (np.array(nearest) % 6 == labels).mean() > 0.95
    np.testing.assert_allclose(run.embed(vectors[7]).vectors, new[7:8], atol=1e-5)
    turned = write(as_csv(vectors, labels, range(8)[::-1]), "new.csv")
    np.testing.assert_allclose(run.embed(turned).vectors, new, atol=1e-5)
    with pytest.raises(ValueError, match="vectors of 8 numbers"):
        run.embed(vectors[:, :5])


def test_the_saved_model_and_the_layer_answer_as_the_run_does(runs, tmp_path):
    run = runs("map")
    served = tf.saved_model.load(run.export(tmp_path / "served")).signatures
    found = served["distance"](a=tf.constant(["r00"]), b=tf.constant(["r2"]))["distance"]
    assert found.numpy() == pytest.approx([run.distance("r00", "r2")])
    found = served["neighbors"](text=tf.constant(["r00"]), k=tf.constant(2))["distances"]
    assert found.numpy()[0] == pytest.approx([value for _, value in run.neighbors("r00", 2)])
    expected = run.embed(["r00", "unknown"])
    assert expected.known.tolist() == [True, False]
    np.testing.assert_allclose(
        run.as_layer("ball")(["r00", "unknown"]), expected.vectors, atol=1e-5
    )


def test_a_figure_is_coloured_by_a_column_or_by_a_file(cli, cells, write, tmp_path):
    def legend(*flags):
        status, _, notes = cli("plot", cells, "-o", tmp_path / "map.svg", *flags)
        return notes if status else (tmp_path / "map.svg").read_text()

    assert ">type 5<" in legend() and ">type 5<" in legend("--labels", "Kind")
    assert legend("--labels", "gene0").count(" to ") == 8
    path = write("donor;cell\n" + "".join(f"$d{i % 2};{i}\n" for i in range(200, 50, -1)), "d.csv")
    assert ">$d1<" in legend("--labels", path)
    path = write(
        "cell,donor,day\n" + "".join(f"{i},d1,day {i % 2}\n" for i in range(1, 99)), "m.csv"
    )
    assert "--columns: donor, day" in legend("--labels", path)
    assert ">day 1<" in legend("--labels", path, "--columns", "day")
    assert "no column of the map's input. It has 'kind'" in legend("--labels", "tissue")
