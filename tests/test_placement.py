"""Placing texts with a pretrained encoder, for which a tiny random BERT stands in."""

import csv
import logging
import shutil

import numpy as np
import pytest
import serve
import tensorflow as tf
import tiny
from tiny import ANSWERS, COLOURS, NEW, THINGS, taxonomy

import keras_hyperbolic as kh
from keras_hyperbolic.placement import known
from keras_hyperbolic.placement.features import Features
from keras_hyperbolic.placement.texts import Text
from keras_hyperbolic.placement.training import Trainer
from keras_hyperbolic.text.encoders import loading


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A run as training returns it, and its folder. The encoder's own folder is gone."""
    root = tmp_path_factory.mktemp("placement")
    tiny.encoder(root / "encoder")
    (root / "tree.csv").write_text(taxonomy())
    options = {"encoder": root / "encoder", "epochs": 0, "head_dim": 8, "verbose": False}
    run = kh.train_hierarchy(root / "tree.csv", root / "run", **options)
    shutil.rmtree(root / "encoder")
    return run, root / "run"


@pytest.fixture
def run(trained):
    return trained[0]


def test_new_names_go_under_their_parents_with_confidence(run):
    best = [answers[0] for answers in run.place(NEW)]
    assert [answer.key for answer in best] == ANSWERS
    assert min(answer.probability for answer in best) > 0.6
    assert best[0][:3] == ("g1", "trees", "life > trees")


@pytest.mark.filterwarnings("ignore:.*knows few")
def test_gibberish_and_outsiders_are_less_likely_to_belong_than_any_new_name(run):
    def belonging(texts):
        return [sum(answer.probability for answer in found) for found in run.place(texts, 1000)]

    assert max(belonging(["qwxz jjjq", "navy plum"])) < min(belonging(NEW)) - 0.05


def test_every_node_may_be_a_parent_unless_kept_to_inner_ones(run):
    answers = run.place("teal oak", k=1000)
    probabilities = [answer.probability for answer in answers]
    assert len(answers) == len(run.hierarchy)
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) <= 1 + 1e-5
    assert {answer.key for answer in run.place("teal oak", k=1000, inner=True)} == {"all", *THINGS}


def test_a_description_is_read_and_an_empty_text_has_no_answer(run):
    bare, described, record, empty = run.place(
        ["teal oak", ("teal oak", "a cod"), {"Text": "teal oak", "Description": "a cod"}, " "]
    )
    assert described[0].probability != pytest.approx(bare[0].probability, abs=1e-4)
    assert record[0].probability == pytest.approx(described[0].probability)
    assert (empty, run.place([])) == ([], [])


def test_the_command_writes_what_python_gives_from_the_saved_run_alone(
    trained, cli, write, tmp_path
):
    run, folder = trained
    kh.load(folder).save(tmp_path / "copy")  # Its files are copied, and never opened.
    source = write("ID;Text;Description\n007;teal cow;\nb;;\nc;lime hen;a hen\n", "new.csv")
    status, _, notes = cli("place", tmp_path / "copy", source, "-o", tmp_path / "out.csv", "-k", 2)
    assert status == 0
    assert "1 of the rows have no text" in notes
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header == ["id", "rank", "key", "name", "path", "probability", "text", "description"]
    assert rows[0][:5] == ["007", "1", "g5", "'=beasts", "life > =beasts"]
    assert [row[:2] for row in rows[1:]] == [["007", "2"], ["c", "1"], ["c", "2"]]
    expected = [a.probability for answers in run.place(source, 2) for a in answers]
    assert [float(row[5]) for row in rows] == pytest.approx(expected, rel=1e-3)
    assert kh.load(folder).hierarchy.descriptions["g1-1"] == "a oak"


def test_the_saved_model_places_raw_strings_as_python_does(run, tmp_path):
    served = tf.saved_model.load(str(folder := run.export(tmp_path / "model"))).signatures
    assert not serve.unserved(folder)
    texts = [*NEW * 3, " TEAL_Oak ", "café", ""]  # More than one block.
    pairs = [("teal oak", "a cod"), ("", "lime hen")]
    names, descriptions = map(tf.constant, zip(*pairs, strict=True))
    described = served["place_described"](
        text=names, description=descriptions, inner=tf.constant(True), k=tf.constant([3, 3])
    )
    plain = served["place"](text=tf.constant(texts), k=tf.constant(3))
    for found, expected in (
        (plain, run.place(texts, 3)),
        (described, run.place(pairs, 3, inner=True)),
    ):
        for row, answers in enumerate(expected):
            filled = answers or [("", "", "", 0.0)] * 3
            assert found["known"][row] == bool(answers)
            assert found["paths"][row, 0].numpy().decode() == filled[0][2]
            np.testing.assert_allclose(found["probabilities"][row], [a[3] for a in filled], 1e-3)
    leaves = {"depth": tf.constant(-1), "precision": tf.constant(0.9), "k": tf.constant(1)}
    coded = served["classify"](text=names, description=descriptions, **leaves)
    expected = [answers[0].probability for answers in run.place(pairs, leaves=True)]
    np.testing.assert_allclose(coded["probabilities"][:, 0], expected, 1e-3)
    assert not coded["accepted"].numpy().any()
    embedded, points = served["serving_default"](text=tf.constant(texts)), run.embed(texts)
    np.testing.assert_allclose(embedded["embedding"], points.vectors, atol=1e-5)
    assert embedded["known"].numpy().tolist() == points.known.tolist()
    none = served["place"](text=tf.constant([], tf.string), k=tf.constant(3))
    assert none["keys"].shape[0] == 0


def test_an_update_encodes_only_new_texts(run, caplog):
    added = [("kif", "all"), *((f"{colour} zup", "kif") for colour in COLOURS)]
    gone = [key for key in run.hierarchy.keys if key.startswith("g6")]
    with caplog.at_level(logging.INFO, "keras_hyperbolic"):
        new = run.update(run.hierarchy.with_links(added).without(gone))
    assert f"Encoding {len(added)} texts" in caplog.text
    placed = new.place(["teal zup", "teal cod"], 1000)
    assert [answers[0].key for answers in placed] == ["kif", "g2"]
    assert "g6" not in {answer.key for answer in placed[0]}


def test_accents_are_stripped_and_a_text_is_read_to_the_models_length(run):
    plain, accented = run.place(["cafe hen", "Café hén"], 1, leaves=True)
    assert accented[0].key[:2] == plain[0].key[:2] == "g3"
    encoder = run._data.placer.features.encoder
    short, long = (encoder.encode([": " * n + "oak", ": " * n + "cod"]) for n in (70, 98))
    assert not np.allclose(*short, atol=1e-3) and np.allclose(*long, atol=1e-6)
    with pytest.warns(UserWarning, match="1 of 2 texts are longer than the encoder reads"):
        run.place([": " * 97 + "oak", ": " * 98 + "oak"])


def test_a_row_says_that_its_text_was_cut(run, tmp_path):
    with pytest.warns(UserWarning, match="were cut"):
        run.place_to_file(["teal oak", ": " * 98 + "oak"], path := tmp_path / "a.csv", 1)
    assert [row["note"] for row in csv.DictReader(path.open())] == ["", "text was cut"]


def test_a_cased_encoder_reads_capitals_as_it_reads_lower_case(tmp_path):
    (tiny.encoder(tmp_path / "e") / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    encoder = loading.pretrained(str(tmp_path / "e"))
    assert not np.allclose(*encoder.encode(["teal oak", "TEAL OAK"]), atol=0.01)
    texts = [Text("teal oak", "a cod"), Text("TEAL OAK", "A COD"), Text("TealOak", "A cod")]
    assert len(np.unique(Features(encoder).of(texts), axis=0)) == 1


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: [lines[0], lines[1].replace(",g1,", ",g2,"), *lines[2:]],
        lambda lines: [lines[0], *lines[2:]],
        lambda lines: [lines[0], *lines[:0:-1]],
        lambda lines: [f"{line},x" for line in lines],
    ],
)
def test_an_edited_table_of_placements_is_never_replaced(run, tmp_path, edit):
    for texts in (["=lime cod"], NEW):
        run.place_to_file(texts, path := tmp_path / "placed.csv", 2)
    path.write_text(edited := "\n".join(edit(path.read_text().splitlines())))
    with pytest.raises(FileExistsError, match="just as `place` wrote it"):
        run.place_to_file(NEW, path)
    assert path.read_text() == edited


def test_a_stopped_command_goes_on_or_is_cleared_away_by_the_next(run, tmp_path, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    for name in ("a.csv", "b.csv"):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("keras_hyperbolic.placement.answers.write", stop)
            run.place_to_file(NEW, tmp_path / name)
        assert len(list(tmp_path.rglob("features"))) == 1
    monkeypatch.setattr(run._data.placer.features.encoder, "_encode", stop)
    run.place_to_file(NEW, tmp_path / "b.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["b.csv"]


def test_a_loaded_run_reads_none_of_its_own_texts_again(trained, monkeypatch):
    monkeypatch.setattr(known, "grams_of", None)
    monkeypatch.setattr(Trainer, "fit", None)
    run, encoded = kh.load(trained[1]), []
    encoder = run._data.placer.features.encoder
    encode = encoder._encode
    monkeypatch.setattr(encoder, "_encode", lambda texts: encode(encoded.extend(texts) or texts))
    assert run.place("teal oak") and run.place("lime cod", leaves=True)
    assert encoded == ["teal oak", "lime cod"]


def test_an_unread_text_is_counted_and_has_next_to_no_probability(run):
    with pytest.warns(UserWarning, match="2 of 3 texts the encoder knows few"):
        found = run.place(["🚲", "จักรยาน", "teal oak"], 1)
    assert [answers[0].probability < 1e-3 for answers in found] == [True, True, False]


def test_with_no_labels_records_get_leaves_or_a_depth_but_no_precision(trained, cli, write):
    run, folder = trained
    assert run.place(f"teal {run.hierarchy.names['g4-2'][0]}", leaves=True)[0].key == "g4-2"
    assert [answers[0].key for answers in run.place(NEW, depth=2)] == ANSWERS
    source = write("teal oak\n")
    line = (
        "place",
        folder,
        source,
        "-o",
        source.with_name("out.csv"),
        "--leaves",
        "--precision",
        0.9,
    )
    status, _, notes = cli(*line)
    assert status == 1 and "no labels to tell a precision by" in notes


def test_an_interrupted_training_keeps_its_features(write, tmp_path):
    encoded = []

    def encode(texts):
        if len(encoded) == 1 + 1:
            encoded.append(0)
            raise KeyboardInterrupt
        encoded.append(len(texts))
        return [[len(text), 1] for text in texts]

    source = write(
        "text,key\n" + "".join(f"thing {i},{'ab'[i % 2]}\n" for i in range(300)), "a.csv"
    )
    options = {"encoder": encode, "examples": source, "epochs": 0, "verbose": False}
    with pytest.raises(KeyboardInterrupt):
        kh.train_hierarchy([("a", "all"), ("b", "all")], tmp_path / "run", **options)
    kh.train_hierarchy([("a", "all"), ("b", "all")], tmp_path / "run", **options)
    assert encoded[:5] == [2, 256, 0, 2, 303 - 256]
    assert sorted(path.name for path in (tmp_path / "run").iterdir()) == ["content-1", "run.json"]


def test_an_encoder_that_does_not_load_is_told_before_training(cli, write, tmp_path):
    tree = write(taxonomy(), "tree.csv")
    status, _, notes = cli("train", "hierarchy", tree, "-o", tmp_path / "r", "--encoder", "txet")
    assert status == 1
    assert "Cannot load the encoder 'txet'" in notes
    assert "epoch" not in notes
