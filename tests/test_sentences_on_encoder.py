"""`train sentences --encoder`, on a tiny random BERT."""

import shutil

import keras
import numpy as np
import pytest
import serve
import tensorflow as tf
import tiny

import keras_hyperbolic as kh
from keras_hyperbolic.text.encoders.pretrained import Pretrained

TOPICS = [tiny.OTHERS[at : at + 6] for at in (0, 6, 12)]
SETTINGS = {"dim": 6, "word_dim": 8, "holdout": 0.25, "negatives": 12, "batch_size": 16}
TEXTS = ["Oak hen.", "cow " * 300, "", "🚲", " ".join(TOPICS[0])]


def stories():
    rng = np.random.default_rng(0)
    sentences = ([rng.choice(x, rng.integers(3, 7)) for _ in range(30)] for x in TOPICS * 4)
    return ["\n".join(map(" ".join, story)) for story in sentences]


def train(encoder, output=None, **options):
    options = SETTINGS | {"epochs": 4, "layout": "lines", "verbose": False} | options
    return kh.train_sentences(stories(), output, encoder=encoder, **options)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny.encoder(tmp_path_factory.mktemp("encoder") / "bert")


@pytest.fixture(scope="module")
def run(encoder, tmp_path_factory):
    """A run whose encoder's folder is gone."""
    folder = tmp_path_factory.mktemp("sentences")
    train(shutil.copytree(encoder, folder / "bert"), folder / "run")
    shutil.rmtree(folder / "bert")
    return kh.load(folder / "run")


def test_a_sentence_tells_of_its_neighbours(run, write):
    scores = run.evaluate("perplexity")
    assert scores["perplexity"] < 0.8 * scores["unigram"]
    assert scores["perplexity"] < 0.95 * scores["with_shuffled_sentences"]
    paths = [write(story, f"{i}.txt") for i, story in enumerate(stories()[:2])]
    assert run.evaluate("next-sentence", *paths)["accuracy"] > 0.9
    assert run.evaluate("perplexity", *paths)["perplexity"] < 0.8 * scores["unigram"]


def test_words_that_training_never_saw_are_read_here_and_in_the_export(run, tmp_path):
    table = run.embed(TEXTS)
    assert table.known.tolist() == [True, True, False, False, True]
    key = run.vectors.keys[0]
    np.testing.assert_allclose(run.embed(key).vectors[0], run.vectors[key], atol=1e-5)
    assert len(run.embed([])) == 0
    run.export(tmp_path / "export", "saved-model")
    assert not serve.unserved(tmp_path / "export/1")
    served = tf.saved_model.load(tmp_path / "export/1").signatures["serving_default"]
    found = served(text=tf.constant(TEXTS * 4))
    np.testing.assert_allclose(found["embedding"][15:], table.vectors, atol=1e-5)
    assert found["known"].numpy().tolist() == table.known.tolist() * 4


def test_resuming_encodes_no_sentence_again(run, encoder, tmp_path, monkeypatch):
    def stop(epoch, _):
        if epoch == 2:
            raise KeyboardInterrupt

    def batches(self, texts):
        encoded.extend(texts)
        return real(self, texts)

    encoded, real = [], Pretrained.batches
    monkeypatch.setattr(Pretrained, "batches", batches)
    callbacks = [keras.callbacks.LambdaCallback(on_epoch_begin=stop)]
    with pytest.raises(KeyboardInterrupt):
        train(encoder, tmp_path / "run", callbacks=callbacks, checkpoint_seconds=0)
    resumed = train(encoder, tmp_path / "run", resume=True)
    assert len(encoded) == len(set(encoded)) > 300
    np.testing.assert_allclose(resumed.vectors.vectors, run.vectors.vectors, atol=1e-4)


def test_the_flat_twin_keeps_the_encoders_distances(encoder):
    run = train(encoder, geometry="euclidean", dim=64, epochs=0)
    a, b = kh.layers.TextEncoder(encoder)(["oak", "red hen"]).numpy()
    found = np.subtract(*run.embed(["oak", "red hen"]).vectors)
    assert np.linalg.norm(found) == pytest.approx(np.linalg.norm(a - b), rel=1e-4)
    with pytest.raises(ValueError, match="at most the encoder's width, 64"):
        train(encoder, dim=65)
