"""What `place` and `--examples` read, and what is refused. None of it needs keras-hub."""

import numpy as np
import pandas as pd
import pytest

import keras_hyperbolic as kh
from keras_hyperbolic.placement import asking, queries, trials
from keras_hyperbolic.placement.classes import Tree
from keras_hyperbolic.placement.evidence import Members
from keras_hyperbolic.placement.examples import read_examples
from keras_hyperbolic.placement.texts import Examples, Text, node_texts

TREE = "id,parent,name,synonyms\n01,,food,\n011,01,fruit,produce\n012,01,nuts,\n0111,011,pome,\n"


@pytest.fixture
def tree(write):
    return kh.data.Hierarchy.from_file(write(TREE, "tree.csv"))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "figs, dried\n\nkiwi\n", [("1", "figs, dried", ""), ("3", "kiwi", "")]),
        ("a.csv", 'Text\nfigs, dried\n"a, b"\n', [("2", "figs, dried", ""), ("3", "a, b", "")]),
        (
            "a.csv",
            "New terms\n\nID;Term;Definition\n007;fig;sweet\n;;\n",
            [("007", "fig", "sweet")],
        ),
        ("a.txt", "name\tdescription\nfig\tsweet\n", [("2", "fig", "sweet")]),
        ("a.csv", "id,description\nx,sweet\n", [("x", "sweet", "")]),
    ],
)
def test_texts_to_place(write, name, content, expected):
    assert [(q.id, *q.text) for q in queries.from_files(write(content, name))] == expected


def test_columns_that_cannot_be_told_apart_are_asked_for(write):
    path = write("what,where\nfig,shop\n", "a.csv")
    with pytest.raises(ValueError, match="--columns TEXT,ID,DESCRIPTION"):
        list(queries.from_files(path))
    (query,) = queries.from_files(path, columns="what,where")
    assert query == ("shop", ("fig", ""), {"what": "fig", "where": "shop"}, False)


def test_a_data_frame_with_missing_cells():
    frame = pd.DataFrame({"Text": ["fig", None], "description": [np.nan, "sweet"]})
    assert queries.read_whole(frame) == [Text("fig"), Text("sweet")]


@pytest.mark.parametrize(
    "content",
    [
        "text,code\npear,0111\npecan,012\n",
        "pear\t0111\npecan\t012\n",
        "Group;Item\npome;pear\nnuts;pecan\n",
        "id,text,sector\n011,pear,0111\n01,pecan,012\n012,pecan,012\n",
        "Labelled stock\n\nText,Label\npear,0111\nunsorted,\npecan,012\n",
    ],
)
def test_examples(write, tree, content):
    examples = read_examples(write(content, "examples.csv"), tree)
    assert examples == Examples((Text("pear"), Text("pecan")), ("0111", "012"))


def test_each_example_of_an_unknown_node_is_told_with_its_line(write, tree):
    with pytest.raises(ValueError, match=r"line 3: Unknown key 'nutz'.*'nuts'.*\n +line 4"):
        read_examples(write("text,key\npear,pome\npecan,nutz\nfig,9\n", "examples.csv"), tree)


def test_a_held_out_node_takes_its_subtree_with_it(tree):
    members = Members.of_parents(Tree(tree))
    trial, bare = trials.of_parents(Tree(tree), members, np.array([tree.index("fruit")]))
    assert [tree.keys[node] for node in np.sort(trial.hidden)] == ["011", "0111"] and bare.bare


PLACED = "id,rank,key,name,path,probability,text"


@pytest.mark.parametrize("columns", [None, "text,key"])
@pytest.mark.parametrize("header", [PLACED, PLACED.replace("rank", "x").replace("path", "y")])
def test_the_keys_in_a_table_from_place_are_no_labels(write, tree, header, columns):
    source = write(f"{header}\n1,1,012,fruit,food > fruit,0.6,pecan\n", "a.csv")
    with pytest.raises(ValueError, match="add a column `label`"):
        read_examples(source, tree, columns)


@pytest.mark.parametrize(("title", "columns"), [("label", None), ("right", "text,right")])
def test_corrections_made_in_one_are_kept_by_a_column_of_their_own(write, tree, title, columns):
    rows = "1,1,011,fruit,food > fruit,0.6,pecan,012\n1,2,01,food,food,0.3,pecan,\n"
    examples = read_examples(write(f"{PLACED},{title}\n{rows}", "a.csv"), tree, columns)
    assert examples.by_text() == {Text("pecan"): ["012"]}


def test_synonyms_describe_a_node(tree):
    assert node_texts(tree)[tree.index("011")] == Text("fruit", "produce")


def test_a_large_input_is_placed_in_chunks_as_it_is_read(runs, write, tmp_path, monkeypatch):
    monkeypatch.setattr(asking, "_CHUNK", 2)
    texts = ["apple juice", "saw", "wool coat", "bread", "hammer"]
    runs("named").place_to_file(write("\n".join(texts)), path := tmp_path / "out.csv", 1)
    rows = [line.split(",") for line in path.read_text().splitlines()[1:]]
    assert [row[0] for row in rows] == list("12345") and [row[-1] for row in rows] == texts
    assert [row[2] for row in rows] == [first.key for (first,) in runs("named").place(texts, 1)]


def test_a_run_with_no_encoder_says_how_to_get_one(cli, folders, write, tmp_path):
    status, _, notes = cli("place", folders("hierarchy"), write("fig"), "-o", tmp_path / "a.csv")
    assert status == 1
    assert "--encoder hf://" in notes


@pytest.mark.parametrize(
    ("content", "columns", "expected"),
    [
        ("name,brand,description\nfig,Acme,dried\n", None, Text("fig", "Acme; dried")),
        ("name,aisle,note\nfig,Sweets,dried\n", "name+note+aisle", Text("fig", "dried; Sweets")),
        ("name,category\nfig,Sweets\n", "name", Text("fig")),
    ],
)
def test_a_records_other_text_columns_describe_it(write, content, columns, expected):
    assert queries.read_whole(write(content, "a.csv"), columns=columns) == [expected]


def test_a_column_that_gives_an_examples_class_away_is_no_part_of_its_text(write, tree):
    source = write("text,category,brand,code\nfig,fruit,Acme,0111\n", "a.csv")
    assert read_examples(source, tree).texts == (Text("fig", "Acme"),)


@pytest.mark.parametrize("options", [{"fine_tune": True, "encoder": "text"}, {"examples": "a.csv"}])
def test_examples_and_fine_tuning_need_an_encoder(tree, options):
    with pytest.raises(ValueError, match="one such as hf://"):
        kh.train_hierarchy(tree, **options)
