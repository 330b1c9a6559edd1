"""Each export, in a fresh process and by both loaders, answers as Python does."""

import json

import keras
import numpy as np
import pytest
import serve
import tensorflow as tf
import tensorflow_text
from processes import TESTS, python

import keras_hyperbolic as kh
from keras_hyperbolic.serving import table
from keras_hyperbolic.text import lookup
from keras_hyperbolic.text.tokenizer import tokenize

TEXTS = {
    "hierarchy": ["r01", "r2", "", "nöde", " R1 "],
    "named": ["Hand Saw", "Cre\u0300me Bread", "", "ццц", "Crème juice"],
    "words": ["ship", "fjörd", "", "ццц", "FJO\u0308RD", "ship cow"],
    "jose": ["ship", "fjörd", "", "ццц", "The FJÖRD, a wave and a tide; ship sail mast cow."],
    "sentences": ["ship", "fjörd", "", "ццц", "The FJÖRD, a wave and a tide; ship sail mast cow."],
}
USERS_INPUT = [[1, 2], [8, 0]]


def requests(name):
    texts = TEXTS[name]
    asked = {
        "one": ("serving_default", {"text": texts[:1]}),
        "empty": ("serving_default", {"text": [""]}),
        "many": ("serving_default", {"text": texts * 40}),
        "distance": ("distance", {"a": texts[:2], "b": texts[1:3]}),
    }
    more = {
        "jose": ["words", "search"],
        "hierarchy": ["parents"],
        "named": ["parents"],
    }
    k = {"k": [3] * len(texts)}  # One for each text, as a batching server needs.
    for signature in ["neighbors"] * (name != "sentences") + more.get(name, []):
        asked[signature] = signature, {"text": texts} | ({} if signature == "words" else k)
    return asked


@pytest.fixture(scope="module")
def users_model():
    ids = keras.Input((2,), dtype="int32", name="ids")
    a = kh.layers.PoincareEmbedding(9, 3)(ids)
    b = kh.layers.PoincareReparam(3)(
        kh.layers.SphereNormalize()(kh.layers.SphereEmbedding(9, 4)(ids))
    )
    return keras.Model(ids, kh.layers.PoincareDistance()([a, b]))


@pytest.fixture(scope="module")
def served(runs, users_model, tmp_path_factory):
    root = tmp_path_factory.mktemp("exports")
    jobs = {n: (str(runs(n).export(root / n)), list(requests(n).values())) for n in TEXTS}
    users_model.export(root / "user", verbose=False)
    jobs["user"] = str(root / "user"), [("serving_default", {"ids": USERS_INPUT})]
    (root / "requests.json").write_text(json.dumps(jobs))
    return json.loads(python(TESTS / "serve.py", root / "requests.json").stdout)


def answers(served, name, request):
    return dict(zip(requests(name), served[name]["answers"], strict=True))[request]


@pytest.mark.parametrize("batch", ["one", "empty", "many"])
@pytest.mark.parametrize("name", TEXTS)
def test_the_default_signature(served, runs, name, batch):
    expected = runs(name).embed(requests(name)[batch][1]["text"])
    assert expected.known[:4].tolist() == {"one": [1], "empty": [0], "many": [1, 1, 0, 0]}[batch]
    for answer in answers(served, name, batch):
        assert answer["known"] == expected.known.tolist()
        np.testing.assert_allclose(answer["embedding"], expected.vectors, atol=1e-5)
        if name != "jose":
            np.testing.assert_allclose(answer["radius"], expected.radius(expected.vectors), 1e-4)


@pytest.mark.parametrize("name", TEXTS)
def test_distance(served, runs, name):
    a, b = TEXTS[name][:2]
    table = runs(name).vectors if name == "jose" else runs(name).embed({a: a, b: b})
    for answer in answers(served, name, "distance"):
        assert answer["known"] == [True, False]
        assert answer["distance"][0] == pytest.approx(table.distance(a, b), rel=1e-4)


@pytest.mark.parametrize("name", ["hierarchy", "named", "words", "jose"])
def test_neighbors(served, runs, name):
    keys, values = zip(*runs(name).neighbors(TEXTS[name][1], 3), strict=True)
    for answer in answers(served, name, "neighbors"):
        assert answer["keys"][1:3] == [list(keys), [""] * 3] and not answer["known"][2]
        np.testing.assert_allclose((answer.get("distances") or answer["similarities"])[1], values)


@pytest.mark.filterwarnings("ignore:2 of the queries")
@pytest.mark.parametrize("name", ["hierarchy", "named"])
def test_parents_of_nodes_and_of_new_names(served, runs, name):
    expected = [dict(ranked) for ranked in runs(name).parents(TEXTS[name], 3)]
    for answer in answers(served, name, "parents"):
        assert answer["known"] == [True, True, False, False, True]
        assert answer["names"] == answer["keys"]
        for keys, distances, ranked in zip(
            answer["keys"], answer["distances"], expected, strict=True
        ):
            assert list(filter(None, keys)) == list(ranked)
            np.testing.assert_allclose(distances[: len(ranked)], list(ranked.values()), 1e-4)


def test_joses_words_and_documents(served, runs):
    for answer in answers(served, "jose", "words"):
        np.testing.assert_array_equal(answer["embedding"][1], runs("jose").vectors["fjörd"])
    for answer in answers(served, "jose", "search"):
        assert [key.split("/")[0] for key in answer["keys"][4]] == ["sea"] * 3
    keys, cosines = zip(*runs("jose").search(TEXTS["jose"][4], 3), strict=True)
    for answer in answers(served, "jose", "search"):
        assert answer["keys"][4] == list(keys)
        np.testing.assert_allclose(answer["similarities"][4], cosines, 1e-6)


def test_a_users_model_exports_plainly(served, users_model):
    for answer in served["user"]["answers"][0]:
        np.testing.assert_allclose(answer["output_0"], users_model(np.array(USERS_INPUT)), 1e-5)


@pytest.mark.parametrize("name", [*TEXTS, "user"])
def test_every_op_is_one_that_tf_serving_runs(served, name):
    assert not served[name]["unserved"]


def test_an_op_that_a_server_lacks_is_found(tmp_path):
    module = tf.Module()
    module.fold = tf.function(tensorflow_text.case_fold_utf8, [table.TEXT])
    tf.saved_model.save(module, tmp_path)
    assert serve.unserved(tmp_path) == ["CaseFoldUTF8"]


@pytest.mark.parametrize("name", TEXTS)
def test_no_optimizer_state(served, name):
    assert not [variable for variable in served[name]["variables"] if "optimizer" in variable]


def test_each_export_is_the_next_version(runs, tmp_path):
    assert [runs("hierarchy").export(tmp_path).name for _ in range(2)] == ["1", "2"]


def test_k_may_be_one_a_row_and_huge_requests_meet_their_limits(runs, monkeypatch):
    monkeypatch.setattr(table, "_BLOCK", 1)  # A block a query.
    monkeypatch.setattr(table, "MAX_K", 3)
    served = table.Table(runs("hierarchy").vectors)
    too_long = "r1" + " " * lookup.MAX_BYTES
    found = served.neighbors(tf.constant(["r01", "r2", too_long]), tf.constant([1, 10**9, 2]))
    keys = [[key.decode() for key in row] for row in found["keys"].numpy()]
    nearest = [[key for key, _ in runs("hierarchy").neighbors(x, 3)] for x in ("r01", "r2")]
    assert keys == [[nearest[0][0], "", ""], nearest[1], [""] * 3]


@pytest.mark.parametrize("name", TEXTS)
def test_every_input_may_have_a_batch_axis(served, name):
    assert not served[name]["scalar_inputs"]


def test_the_served_tokenizer_is_that_of_training():
    rng = np.random.default_rng(0)
    texts = ["", "Straße İǅ ﬁn ＡＢ ①", "A\u030a\u0323 ΣΟΦΟΣ", "한\u1100\u1161"]
    texts += ["".join(map(chr, rng.integers(1, 0x3400, 20))) for _ in range(500)]
    found = lookup.Tokenizer("punctuation")(tf.constant(texts))
    assert found.to_list() == tokenize(texts, "punctuation").to_list()
