"""The encoders.

files/encoders holds three random models that sentence-transformers 6.3 wrote, and the features that
it computed with them. As transformers 5 saves it, the XLM-R has no SentencePiece model.
"""

import hashlib
import json
import shutil
import sys
import types
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tiny

import keras_hyperbolic as kh
from keras_hyperbolic.placement.features import Features
from keras_hyperbolic.placement.fine_tuning import fine_tune
from keras_hyperbolic.placement.texts import Text
from keras_hyperbolic.runs.legacy import encoder as legacy
from keras_hyperbolic.text.encoders import loading
from keras_hyperbolic.text.encoders.pretrained import Pretrained
from keras_hyperbolic.text.encoders.simple import Custom

EXPECTED = json.loads((tiny.ENCODERS / "features.json").read_text())
STORED = Path(__file__).parent / "stored/format-2/placing/content-1/encoder.keras"


@pytest.mark.parametrize("name", ["bert", "mpnet", "xlm-roberta"])
def test_the_features_are_those_of_sentence_transformers_also_after_saving(name, tmp_path):
    loading.pretrained(str(tiny.ENCODERS / name)).save(tmp_path / "encoder.npz")
    encoder = Pretrained.of_arrays(dict(np.load(tmp_path / "encoder.npz")))
    np.testing.assert_allclose(encoder.encode(EXPECTED["texts"]), EXPECTED[name], atol=1e-4)


def test_texts_that_are_unread_or_cut_are_told_from_the_rest():
    texts = ["Café", "🚲", "น้ำ 500 !", "tea 🚲", "500", "tea " * 36, "tea " * 37]
    coverage = loading.pretrained(str(tiny.ENCODERS / "bert")).covers(texts)
    assert np.flatnonzero(coverage.unread).tolist() == [1, 2, 4]
    assert np.flatnonzero(coverage.cut).tolist() == [6]  # The prompt and the frame take four.


def features(source, texts=("tea",)):
    return loading.pretrained(str(source)).encode(texts)


def test_a_prompt_is_the_configs_or_the_users_whatever_the_folders_name(tmp_path):
    folder = shutil.copytree(tiny.ENCODERS / "mpnet", tmp_path / "e5-small-v2")
    plain, prompted = features(tiny.ENCODERS / "mpnet", ["tea", "query: tea"])
    np.testing.assert_allclose(features(folder), [plain], atol=1e-6)
    np.testing.assert_allclose(features(f"{folder}?prompt=query: "), [prompted], atol=1e-6)
    bert = tiny.ENCODERS / "bert"  # Its config has a prompt.
    np.testing.assert_allclose(
        features(f"{bert}?prompt=", ["query: tea"]), features(bert), atol=1e-6
    )


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Puts a tiny model into the cache of a hub's client that is offline."""
    constants = pytest.importorskip("huggingface_hub.constants")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    def put(name, model, revision="main"):
        folder = tmp_path / f"models--{name.replace('/', '--')}"
        commit = hashlib.sha1(revision.encode()).hexdigest()
        snapshot = shutil.copytree(tiny.ENCODERS / model, folder / "snapshots" / commit)
        (folder / "refs").mkdir(exist_ok=True)
        (folder / "refs" / revision).write_text(commit)
        return snapshot

    return put


def test_a_revision_is_followed_and_the_hubs_e5_gets_the_prompt_that_its_files_lack(cached):
    cached("intfloat/e5-small-v2", "bert")
    cached("intfloat/e5-small-v2", "mpnet", "older")
    expected = features(tiny.ENCODERS / "mpnet", ["query: tea"])
    np.testing.assert_allclose(features("hf://intfloat/e5-small-v2@older"), expected, atol=1e-6)


@pytest.mark.parametrize("file", ["modules.json", "1_Pooling/config.json", "tokenizer_config.json"])
def test_a_cache_that_lacks_a_file_is_refused(cached, file):
    (cached("some/model", "bert") / file).unlink()
    with pytest.raises(ValueError, match=f"the cache lacks {file}"):
        features("hf://some/model")


def test_a_folder_that_has_lost_its_modules_is_refused(tmp_path):
    folder = shutil.copytree(tiny.ENCODERS / "bert", tmp_path / "model")
    (folder / "modules.json").unlink()
    with pytest.raises(ValueError, match=r"it has no modules\.json"):
        features(folder)


def test_a_mirrors_plain_404_tells_that_the_model_has_no_such_file(cached, monkeypatch):
    import huggingface_hub as hub

    snapshot = cached("some/model", "mpnet")
    (snapshot / "config_sentence_transformers.json").unlink()

    def download(name, file, revision):
        if (snapshot / file).exists():
            return str(snapshot / file)
        answer = OSError("404")
        answer.response = types.SimpleNamespace(status_code=404)
        raise hub.errors.LocalEntryNotFoundError("Check your connection") from answer

    monkeypatch.setattr(hub, "hf_hub_download", download)
    np.testing.assert_allclose(features("hf://some/model"), features(tiny.ENCODERS / "mpnet"))


def test_the_hubs_whole_reason_is_told(monkeypatch):
    hub = pytest.importorskip("huggingface_hub")

    def gated(*_, **__):
        raise OSError("401 Client Error.\n\nAccess to model some/model is restricted.")

    monkeypatch.setattr(hub, "hf_hub_download", gated)
    with pytest.raises(ValueError, match=r"401 Client Error\. Access to .* is restricted"):
        features("hf://some/model")


@pytest.mark.parametrize(
    ("file", "before", "after", "told"),
    [
        ("config.json", '"bert"', '"modernbert"', "architecture is 'modernbert'"),
        ("config.json", '"gelu"', '"silu"', "activation is 'silu'"),
        ("modules.json", "pooling.Pooling", "Dense", "module is 'Dense'"),
        ("1_Pooling/config.json", '"cls"', '"lasttoken"', "pooling is 'lasttoken'"),
        ("tokenizer.json", '"BertNormalizer"', '"NFKC"', "normalizer is 'NFKC'"),
        ("tokenizer.json", '"BertPreTokenizer"', '"Whitespace"', "pre_tokenizer is 'Whitespace'"),
        ("tokenizer.json", '"content": "[MASK]"', '"content": "e-bike"', "added_tokens.*'e-bike'"),
        ("tokenizer_config.json", "BertTok", "BertJapaneseTok", "_class is 'BertJapanese'"),
    ],
)
def test_a_model_that_is_not_reproduced_is_refused_by_name(tmp_path, file, before, after, told):
    folder = shutil.copytree(tiny.ENCODERS / "bert", tmp_path / "model")
    (folder / "model.safetensors").unlink()  # The weights are asked for last.
    (folder / file).write_text((folder / file).read_text().replace(before, after))
    with pytest.raises(ValueError, match=f"Cannot load the encoder .*model.*{told}"):
        loading.pretrained(str(folder))


def test_a_taxonomy_that_the_encoder_cannot_read_is_refused_with_one_that_can():
    pairs = [("จักรยาน", "กีฬา"), ("ลูกบอล", "กีฬา"), ("ข้าว", "อาหาร")]
    with pytest.raises(ValueError, match=r"cannot read 100%.*--encoder hf://.*multilingual"):
        kh.train_hierarchy(pairs, encoder=tiny.ENCODERS / "bert")


def test_a_missing_extra_is_told_with_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "safetensors.numpy", None)
    with pytest.raises(ImportError, match=r"pip install .*\[pretrained\]"):
        loading.pretrained(str(tiny.ENCODERS / "bert"))


def test_a_stored_encoder_opens_with_no_room_to_unpack_in(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    features = legacy.read(STORED).encode(["café", "cafe", "🚲"])
    np.testing.assert_allclose(features[0], features[2], atol=1e-6)  # As it was trained.


def test_a_keras_hub_preset_strips_accents_as_bert_does(tmp_path):
    hub = pytest.importorskip("keras_hub", reason="needs keras-hub", exc_type=ImportError)
    import keras

    with zipfile.ZipFile(STORED) as archive:
        assert hub.models.BertTextEmbedder.__name__ in archive.read("config.json").decode()
    embedder = keras.saving.load_model(STORED, compile=False)
    embedder.save_to_preset(tmp_path / "preset")
    found = loading.pretrained(str(tmp_path / "preset")).encode(["téal oak"])
    np.testing.assert_allclose(found, embedder(embedder.preprocessor(["teal oak"])), atol=1e-5)


def test_features_survive_an_interruption_and_a_torn_record(tmp_path):
    texts, calls = [f"text {i}" for i in range(600)], []

    def function(batch, scale=1):
        calls.append(len(batch))
        if calls == [2, 256, 256, 88]:
            raise KeyboardInterrupt
        return [[len(text), scale * sum(map(ord, text))] for text in batch]

    def encode(function):
        features = Features(Custom(function))
        features.journal_in(tmp_path / "journal")
        return features.of(list(map(Text, texts)))

    with pytest.raises(KeyboardInterrupt):
        encode(function)
    (tmp_path / "journal").write_bytes((tmp_path / "journal").read_bytes()[:-3])
    found = encode(function)
    assert calls[4:] == [2, 89] and b"text" not in (tmp_path / "journal").read_bytes()
    np.testing.assert_array_equal(found, Custom(function).encode(texts))
    assert (encode(lambda batch: function(batch, -1))[:, 1] < 0).all()  # Another encoder's differ.


@pytest.mark.parametrize(
    ("result", "message"), [([1, 2], "Received the shape"), ([[np.nan], [1]], "NaN")]
)
def test_a_function_that_gives_no_features_is_refused(result, message):
    with pytest.raises(ValueError, match=message):
        Custom(lambda texts: result)


def test_fine_tuning_pulls_texts_to_their_nodes(tmp_path):
    encoder = loading.pretrained(str(tiny.encoder(tmp_path / "encoder")))

    def right():
        cosines = encoder.encode(tiny.NEW) @ encoder.encode(list(tiny.GROUPS.values())).T
        return np.mean(np.array(list(tiny.GROUPS))[cosines.argmax(axis=1)] == tiny.ANSWERS)

    assert right() < 0.5
    texts = [f"{colour} {thing}" for thing in tiny.THINGS.values() for colour in tiny.COLOURS]
    nodes = [name for name in tiny.GROUPS.values() for _ in tiny.COLOURS]
    fine_tune(encoder, texts * 20, nodes * 20, seed=0, rate=0.01)
    assert right() == 1
