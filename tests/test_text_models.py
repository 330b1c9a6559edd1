"""The word, JoSE and sentence models learn small corpora, and answer for new text."""

import csv
import io
import zipfile

import keras
import numpy as np
import pytest
import samples
import tensorflow as tf

import keras_hyperbolic as kh

SEA = set(samples.TOPICS["sea"]) - {"ship"}


def nearest_to_ship(run):
    """As many words as share its topic. "thing" is in every topic, so it may rank anywhere."""
    words = [word for word, _ in run.neighbors("Ship", len(SEA) + 1) if word != "thing"]
    return set(words[: len(SEA)])


@pytest.mark.parametrize("kind", ["words", "jose"])
def test_a_words_neighbours_share_its_topic(runs, kind):
    assert nearest_to_ship(runs(kind)) == SEA


@pytest.mark.parametrize("settings", [{}, {"geometry": "euclidean"}, {"preset": "paper"}])
def test_training_and_not_only_the_start_finds_the_topics(settings):
    run = samples.train("words", start="random", epochs=8, batch_size=64, min_steps=300, **settings)
    assert nearest_to_ship(run) == SEA
    assert run.vectors.by_radius()[0][0] == "thing"


@pytest.mark.parametrize("kind", ["words", "jose"])
def test_the_spectral_start_alone_finds_the_topics(kind):
    assert nearest_to_ship(samples.train(kind, start="spectral", dim=2, epochs=0)) == SEA
    assert nearest_to_ship(samples.train(kind, start="random", dim=2, epochs=0)) != SEA


def test_a_jose_word_lies_midway_between_its_centre_and_its_context(runs):
    word, u, v = (runs("jose").tables[name]["ship"] for name in ("words", "centres", "contexts"))
    half_angle = np.arccos(u @ v) / 2
    assert half_angle > 1e-3
    np.testing.assert_allclose(np.arccos([word @ u, word @ v]), half_angle, rtol=1e-3)


def test_the_start_puts_the_word_of_every_topic_nearest_the_origin():
    assert samples.train("words", epochs=0).vectors.by_radius()[0][0] == "thing"


def test_an_unknown_word_gets_near_spellings(runs):
    with pytest.raises(KeyError, match="Did you mean 'harbour'"):
        runs("words").neighbors("harbor")


def test_clusters_are_the_topics_and_keep_the_users_ids(runs, tmp_path):
    clusters = runs("jose").cluster(3, tmp_path / "clusters.csv")
    with (tmp_path / "clusters.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["document"] for row in rows] == list(samples.posts())
    pairs = {(row["document"].split("/")[0], int(row["cluster"])) for row in rows}
    assert len(pairs) == 3
    for topic, cluster in pairs:
        assert set(clusters.words[cluster][:5]) < set(samples.TOPICS[topic])
    assert runs("jose").evaluate("classification")["macro_f1"] == 1


def test_a_documents_id_finds_documents(runs):
    assert [key[:4] for key, _ in runs("jose").neighbors("sea/3", 10)] == ["sea/"] * 10


def test_unseen_documents_land_by_their_topic_whatever_the_batch(runs):
    run, texts = runs("jose"), samples.posts(2, seed=9) | {"empty": "", "odd": "zzz qqq"}
    table = run.embed(texts)
    assert table.known.tolist() == [True] * 6 + [False] * 2 and not table.vectors[6:].any()
    for key in table.keys[:6]:
        ((nearest, _),) = run.tables["documents"].most_similar(table[key], 1)
        assert nearest.split("/")[0] == key.split("/")[0]
        np.testing.assert_allclose(run.embed([texts[key]]).vectors[0], table[key], atol=1e-6)


def test_long_documents_that_differ_only_in_their_tails():
    rng = np.random.default_rng(0)
    head, sea, farm = (
        " ".join(rng.choice(samples.TOPICS[topic], size))
        for topic, size in (("music", 16_000), ("sea", 4000), ("farm", 4000))
    )
    texts = {"sea": f"{head} {sea}", "farm": f"{head} {farm}", "none": "", "lone": "ship"}
    run = kh.train_jose(samples.posts() | texts, **samples.RECIPES["jose"][2], verbose=False)
    assert [key in run.tables["documents"] for key in texts] == [True, True, False, True]
    for table in (run.tables["documents"], run.embed(texts)):
        assert (table["sea"] - table["farm"]) @ (run.vectors["ship"] - run.vectors["cow"]) > 0.1


def test_jose_starts_from_existing_vectors(write):
    path = write("2 3\nship 0 3 4\nyeti 1 0 0\n")
    run = samples.train("jose", dim=3, epochs=0, initial_vectors=path)
    np.testing.assert_allclose(run.vectors["ship"], [0, 0.6, 0.8], atol=1e-6)
    with pytest.raises(ValueError, match="initial_vectors"):
        samples.train("jose", initial_vectors=path)


def test_the_sentence_model_beats_its_baselines(runs):
    scores = runs("sentences").evaluate("perplexity")
    assert scores["perplexity"] < 0.8 * scores["unigram"]
    assert scores["perplexity"] < scores["with_shuffled_sentences"]


def test_a_sentences_vector_depends_on_neither_padding_nor_batch(runs):
    texts = ["", "ship", "zzz qqq", "Ship sail zzz.", "cow " * 3000 + "ship", "cow " * 3001]
    run = runs("sentences")
    table = run.embed(texts)
    assert table.known.tolist() == [False, True, False, True, True, True]
    assert np.abs(table.vectors[4] - table.vectors[5]).max() > 1e-3
    for text, vector in zip(texts[:4], table.vectors, strict=False):
        np.testing.assert_allclose(run.embed([text]).vectors[0], vector, atol=1e-5)


def test_nearest_sentences_a_chain_and_a_parse(runs):
    run = runs("sentences")
    ((nearest, _),) = run.neighbors("Wave tide mast ship.", 1)
    assert nearest.split()[0] in samples.TOPICS["sea"]
    radii = [r for _, r in run.neighbors(run.vectors.by_radius()[0][0], 4, relation="chain")]
    assert len(radii) == 4 and radii == sorted(radii)
    radius = run.vectors.radius(run.embed(["ship sail"]).vectors[0])
    assert run.parse("(S (N ship) (V sail))").splitlines()[0] == f"{radius:.2f} S: ship sail"


def test_the_sentence_tasks_run_from_files(runs, write):
    run = runs("sentences")
    sea, farm = (samples.stories(1, 40, seed=5)[i].replace(". ", ".\n") for i in (0, 1))
    paths = write(sea, "sea.txt"), write(farm, "farm.txt")
    assert run.evaluate("classification", *paths)["accuracy"] > 0.9
    assert run.evaluate("next-sentence", *paths)["accuracy"] > 0.9
    assert run.evaluate("perplexity", *paths)["words"] > 500
    tree = write("(S (N ship) (VP (V sail) (N wave)))", "a.mrg")
    assert run.evaluate("tree-height", tree)["a.mrg"]["all"]["phrases"] == 5
    a, b = sea.splitlines(), farm.splitlines()
    rows = [f"{a[i]}\t{a[i - 1]}\tsame\n{a[i]}\t{b[i]}\tother\n" for i in range(40)]
    head = "premise\thypothesis\tlabel\n"
    train, test = write(head + "".join(rows[:30]), "a"), write(head + "".join(rows[30:]), "b")
    assert run.evaluate("nli", train, test)["accuracy"] > 0.9


def test_whitening_evens_out_the_sentences_axes_and_leaves_radii_and_perplexity(folders):
    run = kh.load(folders("sentences"))
    sentences = kh.data.Sentences.read(samples.stories())
    ids = [sentences.ids(row) for row in range(len(sentences))]

    def state():
        directions, radii = kh.geometry.poincare.to_polar(run.model.points(ids))
        variances = np.linalg.eigvalsh(directions.T @ directions / len(ids))
        return variances.max(), radii, run.evaluate("perplexity")["perplexity"]

    whitened = state()
    run.model.encoder.steps[-1].reset()
    plain = state()
    assert whitened[0] < 0.8 * plain[0] and whitened[2] == plain[2]
    np.testing.assert_allclose(whitened[1], plain[1], atol=1e-6)


@pytest.mark.parametrize("every", [1000, 12])
def test_a_table_with_a_sentence_in_each_row_is_refused(write, every):
    rows = [f"{i},The ship {i} sails.{' It sinks.' * (i % every == 1)}\n" for i in range(100)]
    with pytest.raises(ValueError, match=r"Only \d+ of the \d+ sentences have a neighbour"):
        kh.train_sentences(write("id,text\n" + "".join(rows), "rows.csv"))


@pytest.mark.parametrize(("kind", "table"), [("sentences", "sentences"), ("jose", "documents")])
def test_a_saved_layer_holds_no_training_text(runs, tmp_path, kind, table):
    run, text = runs(kind), keras.Input((), dtype="string")
    keras.Model(text, run.as_layer()(text)).save(tmp_path / "model.keras")
    with zipfile.ZipFile(tmp_path / "model.keras") as archive:
        files = {name.rpartition("/")[2]: archive.read(name) for name in archive.namelist()}
    assert not any(key.encode() in b"".join(files.values()) for key in run.tables[table].keys)
    arrays = np.load(io.BytesIO(files["tables.npz"]))
    assert not [name for name in arrays if name.startswith(("held_out", "telling"))]
    found = keras.saving.load_model(tmp_path / "model.keras")(tf.constant(["ship sail"]))
    np.testing.assert_allclose(found, run.embed(["ship sail"]).vectors, atol=1e-5)
    assert len(run.tables[table]) > 10


def test_a_saved_layer_holds_no_labelled_record(tmp_path, write):
    tree = [("cod", "fish"), ("eel", "fish"), ("oak", "tree"), ("ash", "tree")]
    rows = (f"secret {i} {name},{name}\n" for name, _ in tree for i in range(3))
    examples = write("text,label\n" + "".join(rows), "labelled.csv")
    run = kh.train_hierarchy(tree, encoder="text", examples=examples, epochs=1, verbose=False)
    text = keras.Input((), dtype="string")
    keras.Model(text, run.as_layer()(text)).save(tmp_path / "model.keras")
    with zipfile.ZipFile(tmp_path / "model.keras") as archive:
        assert not any(b"secret" in archive.read(name) for name in archive.namelist())
    found = keras.saving.load_model(tmp_path / "model.keras")(tf.constant(["big cod"]))
    np.testing.assert_allclose(found, run.embed(["big cod"]).vectors, atol=1e-5)
    assert run.place(["secret 1 eel"], k=1)[0][0].key == "eel"
