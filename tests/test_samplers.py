"""The pipelines over text, and what all pipelines share."""

import collections
import itertools

import numpy as np
import pytest
import samples

import keras_hyperbolic as kh
from keras_hyperbolic.models.words.settings import WordSettings


def corpus(texts):
    return kh.data.Corpus.from_texts(texts, min_count=1)


def stacked(dataset, epochs=1):
    stacks = list(dataset.sampler.stacks(0, epochs * len(dataset)))
    return {name: np.concatenate([s[name] for s in stacks]) for name in stacks[0]}


@pytest.mark.parametrize("name", samples.RECIPES)
def test_a_batch_depends_on_the_seed_and_the_step_alone(name):
    def batches(seed, first, count):
        recipe = samples.recipe(name, seed=seed)
        elements = recipe.dataset().sampler.dataset(lambda: first, count).as_numpy_iterator()
        return [str(element) for element in elements]

    with np.printoptions(threshold=10**6):
        whole = batches(0, 190, 20)
        assert batches(0, 197, 13) == whole[7:]
        assert batches(1, 190, 1) != whole[:1] and len(set(whole)) == 20


@pytest.mark.parametrize("max_pairs", [7, 1 << 20])
def test_cooccurrences_match_brute_force(max_pairs, monkeypatch):
    monkeypatch.setattr("keras_hyperbolic.data.corpus.CHUNK", 17)
    rng = np.random.default_rng(0)
    texts = [list(rng.choice([*"bcefgh", "the"], length)) for length in (50, 0, 1, 2, 90)]
    expected = collections.Counter()
    for text in texts:
        kept = [word for word in text if word != "the"]
        for i, j in itertools.combinations(range(len(kept)), 2):
            if j - i <= 3 and kept[i] != kept[j]:
                expected[frozenset((kept[i], kept[j]))] += 1
    graph = kh.data.Cooccurrences(corpus(map(" ".join, texts)), 3, max_pairs=max_pairs)
    words = graph.vocabulary.words
    assert {frozenset((words[a], words[b])): n for a, b, n in graph.pairs[:].tolist()} == expected
    assert len(graph.pairs) == len(expected)


def test_a_corpus_shorter_than_the_window_trains():
    assert kh.train_words(["red fox"], min_count=1, dim=2, verbose=False).vectors.keys == (
        "fox",
        "red",
    )


def test_stop_words_are_ours_the_users_or_none(write):
    text = corpus(["of the and"])
    with pytest.raises(ValueError, match="only stop words"):
        kh.data.Cooccurrences(text)
    assert len(kh.data.Cooccurrences(text, stop_words=None).pairs) == 3
    assert kh.data.Cooccurrences(text, stop_words=write("The\n")).vocabulary.words == ("and", "of")


def test_pairs_are_drawn_by_their_count_to_a_power():
    graph = kh.data.Cooccurrences(corpus(["ant bee"] * 81 + ["cow doe"]))
    x = stacked(kh.data.word_dataset(graph, count_power=0.25))
    assert np.mean(x["anchors"] < 2) == pytest.approx(0.75, abs=0.01)
    assert (x["anchors"] // 2 == x["positives"] // 2).all()


@pytest.mark.parametrize("length", [3, 12, 700])
def test_jose_blocks_hold_each_token_in_its_own_document(length):
    texts = corpus(" ".join(f"d{d}w{i}" for i in range(length)) for d in range(3000 // length))
    x = stacked(kh.data.jose_dataset(texts, subsample=0))
    owners = np.array([int(word[1:].split("w")[0]) for word in texts.vocabulary.words])
    documents = np.repeat(x["documents"], 32 // x["documents"].shape[-1], axis=-1)
    real = x["windows"] > 0
    np.testing.assert_array_equal(owners[x["words"]][real], documents[real])
    assert len(np.unique(x["words"][real])) > 0.97 * len(owners)
    assert set(x["windows"][real].tolist()) == set(range(1, 11))


def test_jose_subsamples_and_draws_negatives_as_word2vec_does():
    texts = corpus(["a " * 16 + "b"] * 500)
    x = stacked(kh.data.jose_dataset(texts, subsample=0.06), epochs=5)
    assert np.mean(x["negatives"]) == pytest.approx(1 / (1 + 16**0.75), abs=0.01)
    ratio = 0.06 / (16 / 17)
    expected = 1 / (1 + 16 * (np.sqrt(ratio) + ratio))
    assert np.mean(x["words"][x["windows"] > 0]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("span_share", [0, 0.5])
def test_triples_are_adjacent_and_never_cross_a_document(span_share):
    words = [[f"w{d}x{i:02}" for i in range(24)] for d in range(3)]
    texts = ["\n".join(" ".join(text[i : i + 4]) for i in range(0, 24, 4)) for text in words]
    sentences = kh.data.Sentences.read(texts, layout="lines")
    x, starts = stacked(kh.data.sentence_dataset(sentences, span_share=span_share)), set()
    for middle, sides in zip(
        x["sentences"].reshape(-1, 64), x["neighbors"].reshape(-1, 2, 16), strict=True
    ):
        ids = np.r_[sides[0], middle, sides[1]]
        ids = ids[ids > 0] - 1
        assert (np.diff(ids) == 1).all() and ids[0] // 24 == ids[-1] // 24
        starts.add((middle[0] - 1) % 4)
    assert starts == ({0, 1, 2, 3} if span_share else {0})


def test_sampled_words_come_as_often_as_their_correction_says():
    sentences = kh.data.Sentences.read(samples.stories())
    x = stacked(kh.data.sentence_dataset(sentences, batch_size=1, negatives=8), epochs=4)
    ids, chances = x["negatives"][:, 0], np.exp(x["log_inclusion"][:, 0])
    assert all(len(set(row)) == 8 for row in ids)
    np.testing.assert_allclose(np.bincount(ids.ravel())[ids] / len(ids), chances, atol=0.05)


def test_held_out_documents_are_whole_and_apart():
    train, held = kh.data.Sentences.read(samples.stories()).split(0.25)
    assert len(set(held.documents)) == 3 and not set(held.documents) & set(train.documents)
    assert len(train) + len(held) == 360


def test_the_papers_negatives_leave_out_a_word_and_its_neighbours():
    ring = [f"w{i} w{(i + 1) % 9}" for i in range(9)]
    graph = kh.data.Cooccurrences(corpus(ring))
    dataset = kh.data.word_dataset(graph, exclude_neighbors=True)
    inputs, _ = next(dataset.as_numpy_iterator())
    places = np.array([int(word[1]) for word in graph.vocabulary.words])
    gaps = (places[inputs["anchors"]][..., None] - places[inputs["negatives"]][:, None]) % 9
    near = np.isin(gaps, [0, 1, 8])
    np.testing.assert_array_equal(inputs["excluded"], near)
    distances = np.asarray(kh.models.build_word_model(graph, 3, start="random")(inputs))
    np.testing.assert_array_equal(distances > 1000, np.pad(near, [(0, 0), (0, 0), (1, 0)]))
    assert WordSettings.make("paper").exclude_neighbors
