"""Keeping a run up to date with its taxonomy."""

from pathlib import Path

import numpy as np
import pytest
import samples

import keras_hyperbolic as kh
from keras_hyperbolic.models.hierarchy.changes import Revision

Hierarchy = kh.data.Hierarchy
ADDED = [("leaf", "r01"), ("branch", "r2"), ("twig", "branch"), ("sprout", "r222")]
REVISED = [
    *((child, parent) for child, parent in samples.tree() if child not in ("r10", "r000")),
    ("r10", "r0"),
    *ADDED,
]


def still(old, new):
    """The keys whose vectors are bit-identical."""
    shared = set(old.vectors) & set(new.vectors)
    return {key for key in shared if (old.vectors[key] == new.vectors[key]).all()}


@pytest.fixture(scope="module")
def revised(runs):
    return runs("hierarchy").update(REVISED)


def test_only_what_changed_and_its_descendants_move(runs, revised):
    assert revised.changes == (("branch", "leaf", "sprout", "twig"), ("r10",), ("r000",), ())
    old = runs("hierarchy")
    assert set(old.vectors) - still(old, revised) == {"r000", "r10", "r100", "r101", "r102"}


def test_the_points_alone_give_the_new_parents(revised):
    bare = kh.vectors.Vectors(revised.vectors.keys, revised.vectors.vectors)
    for child, parent in [*ADDED, ("r10", "r0"), ("r101", "r10")]:
        assert bare.parents(child, 1)[0][0] == parent
    assert revised.evaluate("reconstruction")["map"] > 0.97


def test_a_new_leaf_lies_among_its_siblings(revised):
    siblings = revised.vectors.radius(["r010", "r011", "r012"])
    assert siblings.min() <= revised.vectors.radius("leaf") <= siblings.max()


def test_the_command_reports_and_saves_a_run_that_trains_on(cli, folders, write, tmp_path):
    pairs = [pair for pair in samples.tree() if pair[0] != "r000"]
    source = write("".join(f"{parent};{child}\n" for child, parent in pairs), "now.csv")
    line = "update", folders("hierarchy"), source, "--columns", "2,1", "-o", tmp_path / "new"
    status, out, notes = cli(*line)
    assert (status, out) == (0, "removed\tr000\n") and "0 added, 0 moved, 1 removed" in notes
    new = kh.load(tmp_path / "new")
    assert new.changes.removed == ("r000",) and new.model.step == 0
    np.testing.assert_allclose(new.model.points(39), new.vectors.vectors, atol=1e-6)
    assert "--overwrite" in cli(*line)[2]


def test_a_text_encoder_learns_the_new_names_and_keeps_the_old(runs):
    old, toys = runs("named"), [("Toys", "Shop"), ("Jigsaw Puzzle", "Toys"), ("Rag Doll", "Toys")]
    new = old.update([*samples.shop(), *toys])
    assert still(old, new) == set(old.vectors)
    found = new.parents(["wooden puzzle", "Paper Doll", "Grape Juice", "silk socks"], 1)
    assert [best for ((best, _),) in found] == ["Toys", "Toys", "Food", "Clothes"]


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "riemannian-sgd"},
        {"geometry": "euclidean", "holdout": 0.3, "optimizer": "adam"},
        {"geometry": "sphere", "undirected": True},
    ],
)
def test_every_kind_of_run_is_updated(settings):
    old = samples.train("hierarchy", epochs=0, **settings)
    new = old.update([*samples.tree(), ("leaf", "r01")])
    assert new.changes == (("leaf",), (), (), ()) and still(old, new) == set(old.vectors)
    assert type(new.model.optimizer) is type(old.model.optimizer)
    assert len(new._data.held_out) == len(old._data.held_out)
    np.testing.assert_allclose(new.model.points(41), new.vectors.vectors, atol=1e-6)


def test_a_released_run_with_nothing_to_do_stays_as_it_is():
    old = kh.load(Path(__file__).parent / "stored/format-1/named")
    new = old.update(old.hierarchy)
    assert not any(new.changes) and still(old, new) == set(old.vectors)
    np.testing.assert_array_equal(*(run.embed("Grape Juice").vectors for run in (old, new)))


@pytest.mark.parametrize(
    ("pairs", "moved", "displaced"),
    [
        ("ba ca db ed", "", ""),
        ("ba ca db ed da", "", ""),  # Others imply the new link.
        ("ba ca db ed dc", "d", "de"),
        ("ba ca eb", "e", "e"),
        ("ca ed", "d", "de"),  # Its parent is gone.
        ("ba ca db ed az", "a", "abcdez"),
    ],
)
def test_what_counts_as_moved(pairs, moved, displaced):
    old, new = (Hierarchy.from_pairs(map(tuple, x.split())) for x in ("ba ca db ed", pairs))
    revision = Revision(old, new)
    assert "".join(revision.changes().moved) == moved
    assert "".join(np.array(new.keys)[revision.displaced()]) == displaced


@pytest.mark.filterwarnings("ignore:.*read as two nodes")
def test_a_mistyped_parent_is_refused_until_it_is_meant(runs):
    pairs = [("Axe", "Tols"), ("tools", "food")]
    with pytest.raises(ValueError, match=r"'Tols' was no node.*Did you mean 'Tools'.*--force"):
        runs("named").add_nodes(pairs, steps=1)
    new = runs("named").add_nodes(pairs, steps=1, force=True)
    assert new.changes.added == ("Axe", "Tols", "tools")
    assert new.parents("tools", 1)[0][0] == "Food"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (samples.shop(), "none of the run's nodes"),
        (Hierarchy.from_pairs(samples.tree(), undirected=True), "a directed hierarchy"),
    ],
)
def test_another_taxonomy_is_refused(runs, source, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        runs("hierarchy").update(source, tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_node_added_above_old_ones_becomes_their_ancestor(runs):
    new = runs("hierarchy").add_nodes([("mid", "r0"), ("r000", "mid"), ("r001", "mid")], steps=200)
    assert still(runs("hierarchy"), new) == set(runs("hierarchy").vectors)
    assert "mid" in dict(new.neighbors("r000", 5))


PATHS = """Pets
Pets > Dogs
Pets > Dogs > Leads
Pets > Dogs > Other
Pets > Cats
Pets > Cats > Litter
Pets > Cats > Other
Home
Home > Lamps
Home > Rugs
"""


@pytest.mark.parametrize(
    ("before", "after", "count", "moved"),
    [
        ("Pets", "Animal Supplies", 7, ()),
        ("Pets > Dogs", "Pets > Canines", 3, ()),
        ("Pets > Dogs", "Home > Dogs", 3, ("Home > Dogs",)),
        ("Pets > Dogs", "Home > Canines", 3, ("Home > Canines",)),
        ("Home > Rugs", "Pets > Cats > Rugs", 1, ("Pets > Cats > Rugs",)),
        ("Home > Rugs", "Home > Rugs & Mats", 1, ()),
        ("Home > Rugs", "Home > RUG", 1, ()),
        # Nothing tells these from one class that has gone and another that has come.
        ("Home > Rugs", "Home > Mugs", 0, ()),
        ("Pets > Dogs > Other", "Home > Other", 0, ()),
    ],
)
def test_a_renamed_or_moved_path_is_followed(write, before, after, count, moved):
    old, new = (Hierarchy.from_file(write(x)) for x in (PATHS, PATHS.replace(before, after)))
    changes = Revision(old, new).changes()
    assert len(changes.renamed) == count and changes.moved == moved
    assert all(key.replace(before, after) == now for key, now in changes.renamed)
    assert len(changes.added) == len(changes.removed) == (count == 0)


def test_the_command_reports_renames_and_keeps_their_vectors(cli, write, tmp_path):
    old = kh.train_hierarchy(write(PATHS), tmp_path / "old", epochs=0)
    now = write(PATHS.replace("Home", "House").replace("Litter", "Sand"), "now.txt")
    pair = "Pets > Cats > Litter", "Pets > Cats > Sand"
    status, out, _ = cli(
        "update", tmp_path / "old", now, "-o", tmp_path / "new", "--renamed", *pair
    )
    assert status == 0 and out.splitlines()[0] == "renamed\tHome\tHouse"
    new = kh.load(tmp_path / "new")
    before, after = map(list, zip(*new.changes.renamed, strict=True))
    assert len(before) == 4 and pair in new.changes.renamed
    np.testing.assert_array_equal(old.vectors[before], new.vectors[after])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PATHS[: PATHS.index("Pets > Cats")], "lacks 6 of the run's 10 nodes"),
        (PATHS + "Pest > Cats > Toys\n", "Did you mean 'Pets'"),
        (PATHS + "Pets > Catz > Toys\n", "Did you mean 'Pets > Cats'"),
    ],
)
def test_a_cut_or_mistyped_file_replaces_no_run_unless_that_is_meant(
    cli, write, tmp_path, text, message
):
    kh.train_hierarchy(write(PATHS), folder := tmp_path / "run", epochs=0)
    line = "update", folder, write(text, "now.txt"), "-o", folder, "--overwrite"
    status, _, notes = cli(*line)
    assert status == 1 and message in notes and len(kh.load(folder).hierarchy) == 10
    assert cli(*line, "--force")[0] == 0 and len(kh.load(folder).hierarchy) != 10
