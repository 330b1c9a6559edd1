"""Coding records: with no labels, with some, and with corrections."""

import csv
import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import serve
import tensorflow as tf
import tiny
from scipy import sparse

import keras_hyperbolic as kh
from keras_hyperbolic.placement import ridge
from keras_hyperbolic.placement.classes import Tree
from keras_hyperbolic.placement.examples import records_in
from keras_hyperbolic.placement.precision import Case, HeldOut, Records

# The things of classes 1.1 to 1.3 are known from examples alone, and those of 2.x from their items.
CLASSES = """code,title,includes
1,life,
1.1,trees,
1.2,fish,
1.2.1,bab,
1.2.2,bad,
1.3,birds,
2,crops,
2.1,bugs,"* ant
* cow"
2.2,grey,* rye
"""
LABELS = {"oak": "1.1", "cod": "1.2", "hen": "1.3"}
EXAMPLES = [(f"{word} {thing}", key) for thing, key in LABELS.items() for word in tiny.OTHERS[9:39]]


def table(*rows):
    return "".join(",".join(row) + "\n" for row in rows)


def firsts(run, texts, **options):
    return [answers[0].key for answers in run.place(texts, 1, **options)]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("coding")
    (root / "classes.csv").write_text(CLASSES)
    (root / "examples.csv").write_text(table(("text", "code"), *EXAMPLES))
    options = {"encoder": tiny.encoder(root / "encoder"), "examples": root / "examples.csv"}
    kh.train_hierarchy(root / "classes.csv", root / "run", **options, epochs=0, verbose=False)
    return root / "run"


@pytest.fixture(scope="module")
def run(trained):
    return kh.load(trained)


def test_examples_teach_their_classes_and_the_other_classes_keep_their_items(run):
    texts = [f"teal {thing}" for thing in (*LABELS, "ant", "rye")]
    assert firsts(run, texts) == [*LABELS.values(), "2.1", "2.2"]
    assert {answer.key for answer in run.place("teal oak", 99)} == {*LABELS.values(), "2.1", "2.2"}
    assert run.place("teal oak")[0].probability > 0.7


def test_classes_add_up_above_the_labels_and_are_shared_out_below(run):
    usual, top, leaves = (
        {answer.key: answer.probability for answer in run.place("bad cod teal", 99, **options)}
        for options in ({}, {"depth": 1}, {"leaves": True})
    )
    assert top["1"] == pytest.approx(usual["1.1"] + usual["1.2"] + usual["1.3"], 1e-4)
    assert leaves["1.2.1"] + leaves["1.2.2"] == pytest.approx(usual["1.2"], 1e-4)
    assert max(leaves, key=leaves.get) == "1.2.2" and "1.2" not in leaves
    with pytest.raises(ValueError, match="`depth`"):
        run.place("cod", depth=4)


def test_the_loop_of_placing_correcting_and_updating(trained, cli, write, tmp_path):
    rows = [(EXAMPLES[0][0], ""), ("=lime cod", ""), ("navy plum", "a"), ("jade", "")]
    records, placed = write(table(("name", "category"), *rows), "new.csv"), tmp_path / "placed.csv"
    assert cli("place", trained, records, "-o", placed, "--precision", 0.9, "-k", 2)[0] == 0
    header, *found = csv.reader(placed.read_text().splitlines())
    assert header[5:] == ["probability", "text", "description", "accepted"]
    assert [row[-1] for row in found] == ["true", *["false"] * 7]
    assert found[4][6:8] == ["navy plum", "a"] and found[2][6] == "'=lime cod"
    sheet = tmp_path / "sheet.xlsx"
    assert cli("review", trained, records, "-o", sheet)[0] == 0
    book = openpyxl.load_workbook(sheet)
    (labels,) = (column for column in book.active.columns if column[0].value == "label")
    for cell, label in zip(labels[2:], ("2.1", "1.2.1", "birds"), strict=True):
        cell.value = label
    book.save(sheet)
    status, _, notes = cli("update", trained, "--examples", sheet, "-o", tmp_path / "new")
    assert status == 0 and "Encoding 4 texts" in notes and "Took in 3" in notes
    new = kh.load(tmp_path / "new")
    assert firsts(new, [*rows, "teal hen"]) == ["1.1", "2.1", "1.2.1", "1.3", "1.3"]
    assert new.place(rows[1][0])[0].probability > 0.99
    np.testing.assert_array_equal(new.vectors.vectors, kh.load(trained).vectors.vectors)
    assert not list(tmp_path.glob(".partial*"))


def test_a_correction_replaces_a_label_and_reaches_texts_like_it(run, write):
    fixes = [(EXAMPLES[0][0], "1.3"), *((f"{word} plum", "2.2") for word in tiny.OTHERS[50:58])]
    texts = [fixes[0][0], "lime plum", "lime oak"]
    new = run.update(examples=write(table(("text", "code"), *fixes), "fixes.csv"))
    assert firsts(new, texts) == ["1.3", "2.2", "1.1"]
    assert len(new._data.placer.examples) == len(EXAMPLES) + 8
    assert firsts(run, texts[:1]) == ["1.1"]


def test_examples_follow_a_renamed_class_and_are_not_dropped_unasked(run, write):
    moved = write(CLASSES.replace("1.1,trees", "2.3,trees"), "moved.csv")
    assert firsts(run.update(moved), ["teal oak"]) == ["2.3"]
    other = write(CLASSES.replace("1.1,trees", "1.4,tan"), "other.csv")
    with pytest.raises(
        ValueError, match=r"30 examples would be dropped.*--renamed 1.1 1.4.*--force"
    ):
        run.update(other)


def test_evaluate(trained, cli, write):
    rows = [
        ("teal oak", "1.1"),
        ("lime oak", "1.1|1.3"),
        ("teal cod", "1.2.1"),
        ("teal hen", "1.1"),
    ]
    labelled = write(table(("text", "code"), *rows, ("lime hen", "2.1")), "labelled.csv")
    found = json.loads(cli("evaluate", trained, "placement", labelled, "--depth", 2, "--json")[1])
    assert (found["accuracy"], found["top_5"], found["tree_error"]) == (0.6, 1, (2 + 4) / 5)
    assert found["accuracy_by_level"] == {"1": 0.8, "2": 0.6}
    assert found["confusions"] == {"1.1 trees -> 1.3 birds": 1, "2.1 bugs -> 1.3 birds": 1}


def test_a_few_classes_that_the_taxonomy_lacks_count_as_wrong(run, write):
    rows = [(f"{word} oak", "1.1") for word in tiny.OTHERS[50:74]]
    with pytest.warns(UserWarning, match="1 rows have a class that the taxonomy lacks.*'9.9'"):
        found = run.evaluate("placement", write(table(("text", "code"), *rows, ("hen", "9.9"))))
    assert found["accuracy"] == found["accuracy_by_level"]["1"] == 24 / 25


def test_the_saved_model_codes_and_accepts_as_python_does(run, tmp_path):
    folder = run.export(tmp_path / "model")
    classify = tf.saved_model.load(str(folder)).signatures["classify"]
    pairs = [("teal cod", "bad"), ("jade", ""), (EXAMPLES[0][0], ""), ("🚲", ""), ("", "")] * 4
    depths = [{}, {"depth": 1}, {"depth": 2}, {"leaves": True}]
    text, description = map(tf.constant, zip(*pairs, strict=True))
    found = classify(
        text=text,
        description=description,
        depth=tf.repeat([0, 1, 2, -1], 5),
        precision=tf.constant([0.9] * 20),
        k=tf.constant([2] * 20),
    )
    with pytest.warns(UserWarning, match="1 of 5 texts the encoder knows few"):
        expected = [answers for options in depths for answers in run.place(pairs[:5], 2, **options)]
    thresholds = np.repeat([*(run.threshold(**options) for options in depths[:3]), np.inf], 5)
    for row, answers in enumerate(expected):
        keys, _, _, probabilities = zip(*answers or [("", "", "", 0)] * 2, strict=True)
        assert [key.decode() for key in found["keys"][row].numpy()] == list(keys)
        np.testing.assert_allclose(found["probabilities"][row], probabilities, 2e-3)
        assert found["accepted"][row] == (probabilities[0] >= thresholds[row])
    assert found["known"].numpy().tolist() == [True, True, True, False, False] * 4
    assert found["accepted"].numpy().any() and not serve.unserved(folder)


def test_a_function_serves_as_the_encoder_of_a_file_with_levels(write, tmp_path, capsys):
    def encode(texts):
        seeds = ([zlib.crc32(word.encode()) for word in text.split()] for text in texts)
        return [sum(np.random.default_rng(s).normal(size=32) for s in some) for some in seeds]

    rows = [(text, "life", tiny.GROUPS[f"g{key[-1]}"]) for text, key in EXAMPLES]
    source = write(table(("text", "level 1", "level 2"), *rows), "labelled.csv")
    run = kh.train_hierarchy(source, tmp_path / "run", encoder=encode, epochs=0)
    assert (
        "Held-out accuracy: 100.0% of 90 examples; 100.0% can be accepted"
        in capsys.readouterr().err
    )
    with pytest.raises(ValueError, match="only in Python"):
        run.export(tmp_path / "model")
    loaded = kh.load(tmp_path / "run")
    with pytest.raises(ValueError, match="use_encoder"):
        loaded.place("teal cod")
    with pytest.raises(ValueError, match="other features"):
        loaded.use_encoder(lambda texts: -np.array(encode(texts)))
    loaded.use_encoder(encode)
    assert loaded.place("teal cod")[0].path == "life > fish"


@pytest.mark.filterwarnings("ignore:.*(knows few|were cut)")
def test_a_stored_run_takes_corrections_and_keeps_its_encoders_settings(write, tmp_path):
    old = kh.load(shutil.copytree(Path(__file__).parent / "stored/format-2/coding", tmp_path / "r"))
    old.update(examples=write("text,key\nlime cod,g6\n", "a.csv"), output=tmp_path / "new")
    new = kh.load(tmp_path / "new")
    assert firsts(new, ["lime cod", "Café hen"]) == ["g6", "g3"]
    encoders = [each._data.placer.features.encoder for each in (old, new)]
    np.testing.assert_array_equal(
        *(each.encode(["café", "oak " * 70 + "hen"]) for each in encoders)
    )


def test_a_taxonomy_with_a_column_for_each_level_is_no_file_of_records(write):
    source = write("name,tier 1,tier 2\nPets,Pets,\nDogs,Pets,Dogs\nCats,Pets,Cats\n", "tiers.csv")
    assert not records_in(source, kh.data.Hierarchy.from_file(source), None, None, None)


def test_the_threshold_holds_on_new_records():
    rng, reached = np.random.default_rng(0), []
    for _ in range(200):
        probabilities, zeros = rng.beta(3, 1, 500), np.zeros(500, int)
        right = rng.random(500) < probabilities
        threshold = HeldOut(probabilities, right, zeros, zeros).threshold(0.9)
        reached.append(0.75 * (1 - threshold**4) / (1 - threshold**3) if threshold < 1 else 1)
    assert np.mean(np.array(reached) >= 0.88) > 0.95 and np.median(reached) < 0.93


@pytest.mark.parametrize("share", [0, 0.5])
def test_the_threshold_holds_where_the_records_are_of_classes_with_no_labels(share):
    rng = np.random.default_rng(0)

    def answered(size, share):
        """Records of such classes are further from the labels, and wrong although fairly sure."""
        strange = rng.random(size) < share
        probabilities = np.where(strange, rng.beta(3, 2, size), rng.beta(4, 1, size))
        right = (rng.random(size) < probabilities) & ~strange
        return probabilities, right, rng.normal(0.5 - 0.2 * strange, 0.1), Case.UNLABELLED * strange

    held_out = HeldOut(*answered(2000, 0.2))
    probabilities, right, nearness, _ = answered(9000, share)
    blind, seeing = (
        probabilities >= held_out.threshold(0.9, x)
        for x in (None, Records(probabilities, nearness))
    )
    assert right[seeing].mean() > 0.88 if seeing.any() else share
    with_examples = Records(*(np.append(x, np.ones(9000)) for x in (probabilities, nearness)))
    assert np.array_equal(probabilities >= held_out.threshold(0.9, with_examples), seeing)
    assert right[blind].mean() < 0.8 if share else seeing.mean() > blind.mean() - 0.03


def test_near_copies_of_the_labels_do_not_pass_for_accuracy(write):
    """These labels are random, so only a copy can give a held-out one away."""
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(tiny.OTHERS, 4)) for _ in range(60)]
    forms = (str, str.upper, "{} please".format, "{} #2".format)
    rows = [(form(text), "abc"[i % 3]) for i, text in enumerate(texts) for form in forms]
    options = {"examples": write(table(("text", "key"), *rows), "a.csv"), "verbose": False}
    run = kh.train_hierarchy([(x, "all") for x in "abc"], encoder="text", epochs=0, **options)
    assert "of 60 examples; 0.0% can be accepted" in str(run._data.placer.held_out())
    new = [" ".join(rng.choice(tiny.OTHERS, 4)) for _ in range(50)]
    assert np.mean([first.probability for (first,) in run.place(new, 1)]) < 0.6
    assert firsts(run, [f"{text} thanks" for text in texts[:3]]) == list("abc")
    with pytest.warns(UserWarning, match="No unlabelled record is accepted"):
        assert run.threshold(0.9, texts=new) == np.inf
        run.place_to_file([*texts[:3], *new], placed := write("", "placed.csv"), k=1, precision=0.9)
    with placed.open(encoding="utf-8-sig", newline="") as file:
        assert [row["accepted"] for row in csv.DictReader(file)] == ["true"] * 3 + ["false"] * 50


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("1.1 1.2", "1.1 1.2 1.3 2.1 2.2"),
        ("2.1", "1.1 1.2.1 1.2.2 1.3 2.1 2.2"),
        ("1.2.1 2", "1.1 1.2.1 1.2.2 1.3 2"),
    ],
)
def test_the_classes_that_labels_stand_for(write, labels, classes):
    tree = Tree(kh.data.Hierarchy.from_file(write(CLASSES, "classes.csv")))
    mask = tree.classes(tree.nodes(labels.split()))
    assert " ".join(np.array(tree.hierarchy.keys)[mask]) == classes


def test_the_ridge_solves_its_equations_whole_held_out_corrected_and_in_shards(monkeypatch):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(64, 5)).astype(np.float32)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    targets = np.eye(2, dtype=np.float32)[(points[:60, 0] > 0) * 1]
    similar = np.exp(3 * (points @ points.T - 1))
    given = (lambda rows, columns: similar[np.ix_(rows, columns)]), sparse.csr_array(targets)

    def solved(size):
        return np.linalg.solve(similar[:size, :size] + 0.1 * np.eye(size), targets[:size])

    trials = [(np.arange(3), np.arange(50, 60)), (np.array([3]), np.zeros(0, int))]
    whole, predictions = ridge.fit(*given, rng, trials)
    np.testing.assert_allclose(whole, solved(60), atol=1e-3)
    np.testing.assert_allclose(predictions[:3], similar[60:63, :50] @ solved(50), atol=1e-4)
    np.testing.assert_allclose(predictions[3], similar[63, :60] @ whole, atol=1e-4)
    part = np.float32(np.pad(solved(50), [(0, 10), (0, 0)]))
    ridge.correct(*given, part, np.arange(50, 60))
    np.testing.assert_allclose(part, whole, atol=1e-3)
    monkeypatch.setattr(ridge, "_SHARD", 30)
    assert np.abs(similar[:60, :60] @ ridge.fit(*given, rng)[0] - targets).mean() < 0.25
