"""JoSE's documents at any length: their topics, and search."""

import csv

import numpy as np
import pytest
import samples
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.metrics import silhouette_score

import keras_hyperbolic as kh
from keras_hyperbolic.topics import clusters as topics


def tickets(count=2000, length=4):
    """Line `i` has words of topic `i % 4` alone, and two lines seldom share one."""
    words = np.random.default_rng(0).integers(300, size=(count, length))
    return [" ".join(f"t{i % 4}w{word}" for word in row) for i, row in enumerate(words)]


@pytest.fixture(scope="module")
def run():
    return kh.train_jose([*tickets(), "zzz"], verbose=False)


def agreement(run):
    return nmi(np.arange(2000) % 4, run.cluster(4).labels[:2000])


def test_short_texts_find_their_topics_with_the_defaults(run):
    assert agreement(run) > 0.99
    assert agreement(kh.train_jose(tickets(), epochs=0)) < 0.9


def test_a_short_texts_stored_vector_is_its_embedding(run):
    stored = run.tables["documents"].vectors[:2000]
    np.testing.assert_allclose(stored, run.embed(tickets()).vectors, atol=1e-9)


def test_the_papers_preset_stores_the_vectors_as_trained():
    run = kh.train_jose(tickets(), preset="paper", epochs=0, min_count=1)
    stored = run.tables["documents"].vectors
    np.testing.assert_allclose(stored, run.model.documents.embeddings, atol=1e-6)


def test_the_number_of_clusters_is_found_and_each_is_named_by_its_own_words(run):
    clusters = run.cluster()
    assert len(clusters.words) == 4 and clusters.labels[-1] == -1
    for topic in range(4):
        assert {word[:2] for word in clusters.words[clusters.labels[topic]]} == {f"t{topic}"}


def test_the_silhouette_is_scikit_learns():
    rng = np.random.default_rng(0)
    points = kh.geometry.sphere.normalize(rng.normal(size=(50, 4)))
    labels = np.r_[rng.integers(3, size=49), 7]
    expected = silhouette_score(points, labels, metric="cosine")
    assert topics._silhouette(points, labels) == pytest.approx(expected)


def test_no_cluster_is_empty_or_unnamed_where_texts_repeat(tmp_path, caplog):
    run = kh.train_jose(["red fox"] * 20 + ["blue sea"] * 9 + ["old oak"] * 5, epochs=0)
    clusters = run.cluster(6, tmp_path / "clusters.csv")
    assert np.bincount(clusters.labels).tolist() == [20, 9, 5]
    assert len(clusters.words) == 3 and "more than 3 clusters" in caplog.text
    with (tmp_path / "clusters.csv").open() as file:
        assert all(row["cluster"] and row["words"] for row in csv.DictReader(file))


def test_search_ranks_documents_by_their_cosine_with_the_text(run):
    documents, query = run.tables["documents"], run.embed("T2W7, t2w9!").vectors[0]
    keys, cosines = zip(*run.search("T2W7, t2w9!", 10), strict=True)
    np.testing.assert_allclose(cosines, np.sort(documents.vectors @ query)[::-1][:10], atol=1e-7)
    assert {documents.keys.index(key) % 4 for key in keys} == {2}


def test_search_says_when_it_knows_no_word_but_goes_on_in_a_list(run):
    with pytest.raises(ValueError, match="No word of 'yeti' has a vector"):
        run.search("yeti")
    assert [len(found) for found in run.search(["yeti", "t0w1", ""], 3)] == [0, 3, 0]
    assert (run.search(["yeti"]), run.search([])) == ([[]], [])


def test_stop_words_get_no_vector_and_do_not_count_in_a_text(write):
    texts = [f"the {text} of mine" for text in tickets(900)]
    run = kh.train_jose(texts, epochs=0, stop_words="english", min_count=1)
    assert "the" not in run.vectors and run.search("the t0w1") == run.search("t0w1")
    own = kh.train_jose(texts, epochs=0, stop_words=write("Mine\n"))
    assert "the" in own.vectors and "mine" not in own.vectors
    with pytest.raises(ValueError, match="only stop words"):
        kh.train_jose(["of the"] * 5, stop_words="english")


def test_the_commands_search_cluster_and_plot_a_saved_run(cli, folders, tmp_path):
    run = folders("jose")
    lines = cli("search", run, "a sail and an anchor", "-k", 3)[1].splitlines()
    assert [line[:4] for line in lines] == ["sea/"] * 3
    assert len(cli("cluster", run, "-o", tmp_path / "c.csv")[1].splitlines()) == len(samples.TOPICS)
    assert cli("plot", run, "-k", 3, "-o", tmp_path / "map.svg")[0] == 0
    picture = (tmp_path / "map.svg").read_text()
    assert all(" ".join(words[:3]) in picture for words in kh.load(run).cluster(3).words)
