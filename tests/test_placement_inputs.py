"""What `place` and `--examples` read, and what is refused. None of it needs keras-hub."""

import numpy as np
import pandas as pd
import pytest

import keras_hyperbolic as kh
from keras_hyperbolic.placement import answers, queries
from keras_hyperbolic.placement.candidates import Candidates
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
    assert list(queries.from_files(path, columns="what,where")) == [("shop", ("fig", ""), False)]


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


def test_an_example_of_an_unknown_node_is_told_with_its_line(write, tree):
    with pytest.raises(ValueError, match=r"line 3: Unknown key 'nutz'.*'nuts'"):
        read_examples(write("text,key\npear,pome\npecan,nutz\n", "examples.csv"), tree)


def test_classes_are_the_labelled_nodes_and_the_leaves_under_none(tree):
    assert Candidates(tree, Examples((Text("pear"),), ("011",))).keys == ["011", "012"]


def test_a_held_out_node_takes_its_subtree_with_it(tree):
    hidden = Candidates(tree).hidden_with(np.array([tree.index("fruit")]))[0]
    assert [tree.keys[node] for node in np.flatnonzero(hidden)] == ["011", "0111"]


def test_synonyms_describe_a_node(tree):
    assert node_texts(tree)[tree.index("011")] == Text("fruit", "produce")


def test_a_large_input_is_placed_in_chunks_as_it_is_read(tmp_path):
    stream, sizes = (queries.Query(str(i), Text("fig")) for i in range(2500)), []

    def place(texts):
        sizes.append(len(texts))
        return answers.Answers([[answers.Placement("k", "n", "p", 0.5)] for _ in texts], 0, 0)

    assert answers.write_placements(tmp_path / "out.csv", stream, place)["placed"] == 2500
    assert sizes == [1024, 1024, 452]
    assert (tmp_path / "out.csv").read_text().splitlines()[-1] == "2499,1,k,n,p,0.5,fig"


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
