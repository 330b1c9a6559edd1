"""Placing texts with a pretrained encoder, for which a tiny random BERT stands in."""

import csv
import shutil

import numpy as np
import pytest
import tensorflow as tf

import keras_hyperbolic as kh
from keras_hyperbolic.placement.candidates import Candidates
from keras_hyperbolic.placement.fine_tuning import fine_tune
from keras_hyperbolic.placement.text_encoder import TextEncoder
from keras_hyperbolic.placement.texts import Examples, Text
from keras_hyperbolic.placement.training import train_placer

keras_hub = pytest.importorskip("keras_hub", reason="needs the `pretrained` extra")

# A name is some word and a thing. Only the taxonomy tells that the thing decides the parent, and
# no group's name says what it holds.
THINGS = {"g1": "oak", "g2": "cod", "g3": "hen", "g4": "ant", "g5": "cow", "g6": "rye"}
GROUPS = {"g1": "trees", "g2": "fish", "g3": "birds", "g4": "bugs", "g5": "=beasts", "g6": "crops"}
COLOURS = ["red", "blue", "grey", "pink", "tan", "gold", "jade", "navy", "plum"]
OTHERS = [a + b + c for a in "bdfklmpvz" for b in "aeiou" for c in "bdfkmpvz"]
NEW = [f"{colour} {thing}" for thing in THINGS.values() for colour in ("teal", "lime")]
ANSWERS = [key for key in THINGS for _ in range(2)]


def taxonomy():
    rows = [("id", "parent", "name", "description"), ("all", "", "life", "")]
    rows += [(key, "all", name, "") for key, name in GROUPS.items()]
    words = iter(OTHERS[::5])
    for key, thing in THINGS.items():
        for i in range(9):
            rows.append((f"{key}-{i}", key, f"{next(words)} {thing}", f"a {thing}" * (i % 2)))
    return "".join(",".join(row) + "\n" for row in rows)


def tiny_embedder():
    import keras

    keras.utils.set_random_seed(0)
    words = [*THINGS.values(), *GROUPS.values(), *COLOURS, *OTHERS, "teal", "lime", "life", "a"]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ":", "=", "beasts", *words]
    tokenizer = keras_hub.models.BertTokenizer(vocabulary, lowercase=True)
    preprocessor = keras_hub.models.BertTextEmbedderPreprocessor(tokenizer, 16)
    backbone = keras_hub.models.BertBackbone(len(vocabulary), 1, 1, 64, 8, 0.0, 16)
    for layer in (backbone.position_embedding, backbone.segment_embedding):
        layer.set_weights([0 * weights for weights in layer.get_weights()])  # Only words count.
    return keras_hub.models.BertTextEmbedder(backbone, preprocessor)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A run as training returns it, and its folder. The encoder's own folder is gone."""
    root = tmp_path_factory.mktemp("placement")
    tiny_embedder().save_to_preset(root / "encoder")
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


def test_gibberish_and_outsiders_are_less_likely_to_belong_than_any_new_name(run):
    def belonging(texts):
        return [sum(answer.probability for answer in found) for found in run.place(texts, 1000)]

    assert max(belonging(["qwxz jjjq", "navy plum", "!!!"])) < min(belonging(NEW)) - 0.05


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
    assert header == ["id", "rank", "key", "name", "path", "probability"]
    assert rows[0][:5] == ["007", "1", "g5", "'=beasts", "life > =beasts"]
    assert [row[:2] for row in rows[1:]] == [["007", "2"], ["c", "1"], ["c", "2"]]
    expected = [a.probability for answers in run.place(source, 2) for a in answers]
    assert [float(row[5]) for row in rows] == pytest.approx(expected, rel=1e-3)
    assert kh.load(folder).hierarchy.descriptions["g1-1"] == "a oak"


def test_the_saved_model_places_raw_strings_as_python_does(run, tmp_path):
    served = tf.saved_model.load(str(run.export(tmp_path / "model"))).signatures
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
    none = served["place"](text=tf.constant([], tf.string), k=tf.constant(3))
    assert none["keys"].shape[0] == 0


def test_an_update_encodes_only_new_texts_and_keeps_the_rows(run, monkeypatch):
    old, encoded = run._data.placer, []
    encode = old.encoder.encode
    monkeypatch.setattr(old.encoder, "encode", lambda texts: encoded.extend(texts) or encode(texts))
    added = [("kif", "all"), *((f"{colour} zup", "kif") for colour in COLOURS)]
    gone = [key for key in run.hierarchy.keys if key.startswith("g6")]
    new = run.update(run.hierarchy.with_links(added).without(gone))._data.placer
    assert set(encoded) == {child for child, _ in added}
    rows = (dict(zip(p.head.keys, p.head.rows.numpy().tolist(), strict=True)) for p in (old, new))
    assert next(rows)["g2"] == next(rows)["g2"] != [0] * 9
    placed = new.place([Text("teal zup"), Text("teal cod")], 1000)
    assert [answers[0].key for answers in placed] == ["kif", "g2"]
    assert "g6" not in {answer.key for answer in placed[0]}


def test_examples_make_it_answer_with_classes(run):
    hierarchy = kh.data.Hierarchy.from_pairs([(key, "all") for key in (*THINGS, "unused")])
    records = ((Text(f"{c} {thing}"), key) for key, thing in THINGS.items() for c in COLOURS)
    candidates = Candidates(hierarchy, Examples.of(records))
    placer = train_placer(candidates, run._data.placer.encoder, kh.manifolds.Sphere(), 8)
    placed = placer.place([Text(name) for name in NEW], 100)
    assert [answers[0].key for answers in placed] == ANSWERS
    assert {answer.key for answer in placed[0]} == {*THINGS, "unused"}
    with pytest.raises(ValueError, match="all leaves"):
        placer.place([Text("teal oak")], 1, inner=True)


def test_fine_tuning_pulls_texts_to_their_nodes():
    encoder = TextEncoder(tiny_embedder())
    texts = [f"{colour} {thing}" for thing in THINGS.values() for colour in COLOURS]
    nodes = [name for name in GROUPS.values() for _ in COLOURS]
    fine_tune(encoder, texts * 10, nodes * 10, seed=0, rate=0.01)
    nearest = (encoder.encode(NEW) @ encoder.encode(list(GROUPS.values())).T).argmax(axis=1)
    assert [list(GROUPS)[row] for row in nearest] == ANSWERS


def test_an_encoder_that_does_not_load_is_told_before_training(cli, write, tmp_path):
    tree = write(taxonomy(), "tree.csv")
    status, _, notes = cli("train", "hierarchy", tree, "-o", tmp_path / "r", "--encoder", "txet")
    assert status == 1
    assert "Cannot load the encoder 'txet'" in notes
    assert "epoch" not in notes
