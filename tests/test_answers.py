"""Names beside ids, forgiving lookups, and batches that survive an unknown name."""

import sys
from pathlib import Path

import numpy as np
import pytest

import keras_hyperbolic as kh
from keras_hyperbolic.vectors import Vectors

TAXONOMY = """id,parent,name
1,,Goods
2,1,Straße Signs
3,1,=Tools
4,3,Hammer
5,3,Saw
"""


@pytest.fixture
def table():
    names = {"n1": ["big_cat", "Panther"], "n2": ["Straße"], "n3": ["Bank"], "n4": ["Bank"]}
    keys = ["n1", "n2", "n3", "n4", "US", "us"]
    return Vectors(keys, np.linspace(0, 0.9, 12).reshape(6, 2) / 2, names=names)


@pytest.fixture(scope="module")
def goods(tmp_path_factory):
    root = tmp_path_factory.mktemp("goods")
    (root / "goods.csv").write_text(TAXONOMY, "utf-8")
    kh.train_hierarchy(root / "goods.csv", root / "run", epochs=0, verbose=False)
    return root / "run"


@pytest.mark.parametrize(
    ("asked", "key"),
    [("N1", "n1"), ("panther", "n1"), ("Big Cat", "n1"), ("STRASSE", "n2"), ("us", "us")],
)
def test_a_row_is_found_by_any_name_in_any_case(table, asked, key):
    assert table.keys[table.key_index[asked]] == key


@pytest.mark.parametrize(
    ("asked", "message"),
    [("bank", "ambiguous.*'n3' or 'n4'"), ("Us", "'US' or 'us'"), ("PANTER", "mean 'Panther'")],
)
def test_a_doubtful_name_is_never_guessed(table, asked, message):
    with pytest.raises(KeyError, match=message):
        table.most_similar(asked)


@pytest.mark.parametrize("method", ["most_similar", "parents", "children"])
def test_an_unknown_name_costs_a_batch_only_its_own_answer(table, method):
    ask = getattr(table, method)
    with pytest.warns(UserWarning, match="2 of the queries.*Did you mean 'Panther'"):
        assert ask(["n2", "panter", "bank", "n3"]) == [ask("n2"), [], [], ask("n3")]


def test_nor_does_a_name_that_the_encoder_cannot_read(runs):
    run = runs("named")
    with pytest.warns(UserWarning, match="ццц"):
        found = run.parents(["ццц", "hand saw", "Grape Juice"], 1)
    assert [[key for key, _ in ranked] for ranked in found] == [[], ["Tools"], ["Food"]]
    with pytest.raises(ValueError, match="nothing in common"):
        run.parents("ццц")


@pytest.mark.parametrize(
    ("name", "text"),
    [("hierarchy", "r01"), ("named", "Grape Juice"), ("words", "ship"), ("jose", "ship sail")],
)
def test_one_string_is_embedded_as_one_text(runs, name, text):
    one = runs(name).embed(text)
    assert one.known.tolist() == [True]
    np.testing.assert_array_equal(one.vectors, runs(name).embed([text]).vectors)


def test_long_output_adds_names_and_marks_the_true_edges(cli, goods, monkeypatch):
    def rows(*flags):
        return [line.split("\t") for line in cli("neighbors", goods, *flags)[1].splitlines()]

    short = rows("hammer", "--relation", "parents", "-k", 2)
    long = rows("hammer", "--relation", "parents", "-k", 2, "--long")
    assert [row[:2] for row in long] == short
    assert long[0][2:] == ["=Tools", "edge"] and len(long[1]) == 3
    children = rows("1", "--relation", "children", "--long")
    assert [row[0] for row in children if row[3:]] in (["2", "3"], ["3", "2"]) and len(children) > 2
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert rows("hammer", "--relation", "parents", "-k", 2) == long


def test_exports_have_the_names(goods, tmp_path):
    run, names = kh.load(goods), ["Goods", "Straße Signs", "=Tools", "Hammer", "Saw"]
    with np.load(run.export(tmp_path / "v.npz", "npz")) as file:
        assert file["names"].tolist() == names
    lines = (run.export(tmp_path / "p", "projector") / "metadata.tsv").read_text("utf-8")
    rows = [line.split("\t") for line in lines.splitlines()]
    assert rows[0] == ["key", "radius", "name"] and rows[3][::2] == ["3", "'=Tools"]
    kh.vectors.save_npz(run.embed(["4", "yeti"]), tmp_path / "e.npz")
    with np.load(tmp_path / "e.npz") as file:
        assert file["names"].tolist() == ["Hammer", "yeti"]


@pytest.mark.parametrize("linked", [False, True])
def test_served_parents_are_pythons_in_a_deep_graph(linked):
    import tensorflow as tf

    from keras_hyperbolic.models.hierarchy.serving import Nodes

    with np.load(Path(__file__).parent / "stored/caterpillar.npz") as file:
        keys, points, links = file["keys"].tolist(), file["points"], file["links"]
    links = np.vstack([links, [[9, 200], [9, 100]]]) if linked else ()
    nodes = Vectors(keys, points, names={key: [f"Straße {key}"] for key in keys}, links=links)
    ks = 1 + np.arange(len(keys), dtype=np.int32) % 7 * 3
    parents = tf.function(Nodes(nodes).parents, autograph=False)
    served = parents(tf.constant([f"STRASSE_{key}" for key in keys]), tf.constant(ks))
    served = {name: x.numpy() for name, x in served.items()}
    for row, (k, ranked) in enumerate(zip(ks, nodes.parents(keys, ks.max()), strict=True)):
        assert [key.decode() for key in served["keys"][row] if key] == list(dict(ranked[:k]))
        distances = list(dict(ranked[:k]).values())
        np.testing.assert_allclose(served["distances"][row, : len(distances)], distances, 1e-4)
    assert served["names"][9, 0] == "Straße ".encode() + served["keys"][9, 0]
