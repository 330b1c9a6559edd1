"""JoSE's documents at any length: their topics, and search."""

import csv
from pathlib import Path

import numpy as np
import pytest
import samples
import tensorflow as tf
from sklearn.metrics import normalized_mutual_info_score as nmi

import keras_hyperbolic as kh
from keras_hyperbolic.topics import kmeans, steering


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


def test_copies_of_one_text_do_not_decide_the_number_of_topics():
    rng = np.random.default_rng(0)
    points = np.eye(30)[np.arange(600) % 12] + rng.normal(0, 0.17, (600, 30))
    points = kh.geometry.sphere.normalize(points)
    near_copies = kh.geometry.sphere.normalize(np.eye(30)[20] + rng.normal(0, 0.01, (300, 30)))
    alone = kmeans.natural_k(points, 0)
    assert alone >= 10
    for copies in (near_copies, np.tile(near_copies[0], (3000, 1))):
        assert abs(kmeans.natural_k(np.vstack([points, copies]), 0) - alone) <= 2
    mixed = np.vstack([points, copies])
    centres = kmeans.with_copies(mixed, kmeans.centres(mixed, 12, 0))
    labels = (mixed @ centres.T).argmax(axis=1)
    assert len(centres) == 13 and np.sum(labels == 12) == 3000


def test_new_texts_go_into_the_topics_that_were_found(run):
    topics = run.cluster()
    assigned = topics.assign([f"t{i}w5 t{i}w200" for i in range(4)] + ["yeti"])
    assert assigned.tolist() == [*topics.labels[:4], -1]


def test_every_text_goes_to_a_seed_however_far_it_is(run):
    topics = run.cluster(seeds={"cats": "t2w1 t2w2", "dogs": "t0w3"})
    assert topics.names == ["cats", "dogs"] and set(topics.labels[:2000]) == {0, 1}
    assert (topics.labels[2:2000:4] == 0).all() and (topics.labels[:2000:4] == 1).all()


def test_seeds_name_their_topics_and_the_rest_form_those_that_k_asks_for(run):
    seeds = {"cats": "t2w1 t2w2", "dogs": ["t0w3"]}
    topics = run.cluster(4, seeds=seeds)
    assert topics.names == ["cats", "dogs", "2", "3"]
    assert (topics.labels[2:2000:4] == 0).all() and (topics.labels[:2000:4] == 1).all()
    assert nmi(np.arange(2000) % 4, topics.labels[:2000]) > 0.99
    assert topics.assign(["t0w9", "t1w9"]).tolist() == [1, topics.labels[1]]
    assert [len(run.cluster(k, seeds=seeds).names) for k in (2, 3)] == [2, 3]
    with pytest.raises(ValueError, match="at least the 2 seeds"):
        run.cluster(1, seeds=seeds)
    with pytest.raises(ValueError, match="No word of 'yeti', the seed of 'myths'"):
        run.cluster(seeds=seeds | {"myths": "yeti"})


def test_a_small_topics_seed_does_not_drift_into_a_large_one():
    rng, axes = np.random.default_rng(0), np.eye(40)
    halves = axes[0] + 0.9 * axes[2:4][np.arange(1900) % 2]  # One subject, with two sides.
    points = np.vstack([halves, np.tile(axes[1] + 0.4 * axes[2], (100, 1))])
    points = kh.geometry.sphere.normalize(points + rng.normal(0, 0.1, points.shape))
    seeds = kh.geometry.sphere.normalize(np.array([axes[0], axes[1] + 1.1 * axes[2]]))
    labels = steering.steer(points, seeds, 0, 0).labels(points)
    assert np.mean(labels == (np.arange(2000) >= 1900)) > 0.9


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("Topic;Words\nb;t1w1, t1w2\na;t0w1\n", ["b", "a"]),
        ("topic,word\nb,t1w1\nb,t1w2\na,t0w1\n", ["b", "a"]),
        ("t1w1\nt0w1\n", ["t1w1", "t0w1"]),
        ("all > t1w1\nall > t0w1\nall > yeti\n", ["all > t0w1", "all > t1w1"]),
        ("id,parent,name,includes\n1,,all,\n3,1,x,t0w1\n2,1,t1w1,\n", ["2", "3"]),
    ],
)
def test_seeds_come_from_a_table_or_a_taxonomy(run, write, content, names):
    topics = run.cluster(4, seeds=write(content))
    assert topics.names[:2] == names and len(set(topics.names)) == len(topics.names) > 2
    assert sorted(topics.labels[:2]) == [0, 1] and set(topics.names) < set(topics.hierarchy.keys)


def test_the_tree_puts_similar_topics_under_one_that_has_their_words():
    rng = np.random.default_rng(0)
    texts = [
        " ".join(f"{stem}w{word}" for stem in ("abc"[i % 3], f"t{i % 6}") for word in row)
        for i, row in enumerate(rng.integers(30, size=(900, 3)))
    ]
    topics = kh.train_jose(texts, epochs=0).cluster(6)
    tree = topics.hierarchy
    parents = dict(tree._keyed(tree.links))
    above = [parents[topics.names[label]] for label in topics.labels[:6]]
    assert above[:3] == above[3:] and len(set(above)) == 3
    for i, key in enumerate(above[:3]):
        stems = {word.partition("w")[0] for word in tree.names[key][0].split()}
        assert stems <= {"abc"[i], f"t{i}", f"t{i + 3}"}


def test_a_document_is_told_by_its_own_words(run):
    words = tickets()[7].split()
    assert sorted(run.telling_words("8")) == sorted(set(words)) and not run.telling_words("2001")


@pytest.mark.parametrize(
    "subjects",
    [
        ["足球 比赛 球员 教练 进球", "银行 股票 市场 投资 利率", "医院 病人 治疗 药物 手术"],
        ["試合 選手 監督 ゴール 優勝", "銀行 株式 市場 投資 ドル", "病院 患者 治療 くすり 手術"],
        ["สนาม ประตู นักเตะ แข่งขัน", "ธนาคาร หุ้น ตลาด ลงทุน", "แพทย์ ผู้ป่วย รักษา ผ่าตัด"],
        ["🍕 🍔 🌮 🍟", "⚽ 🏀 🎾 🏆", "🐶 🐱 👍🏽 🇯🇵"],
    ],
    ids=["Chinese", "Japanese", "Thai", "emoji"],
)
def test_scripts_without_spaces_need_no_flag_in_training_or_in_serving(subjects):
    rng, subjects = np.random.default_rng(0), [subject.split() for subject in subjects]
    texts = ["".join(rng.choice(subjects[i % 3], 5)) for i in range(300)]
    run = kh.train_jose(texts, epochs=0, dim=16)
    topics = run.cluster(3)
    assert nmi(np.arange(300) % 3, topics.labels) > 0.95 and topics.labels.min() == 0
    for i, words in enumerate(subjects):
        assert int(run.search(words[0], 1)[0][0]) % 3 == (i + 1) % 3
        named = topics.words[topics.labels[i]]
        assert any(word in " ".join(named) for word in words)
        assert words[0] in "🍕⚽🐶" or min(map(len, named)) > 1
    served = run._signatures().embed(tf.constant(texts[:9]))["embedding"]
    np.testing.assert_allclose(served, run.embed(texts[:9]).vectors, atol=1e-5)


def test_a_stored_run_keeps_its_tokenizer_and_is_told_by_the_nearest_words():
    run = kh.load(Path(__file__).parent / "stored/format-2/jose")
    assert run._data.read(["文件🍕 a"]).tokens(slice(None)) == ["文", "件", "a"]
    assert set(run.telling_words(run.tables["documents"].keys[0])) <= set(run.vocabulary.words)


def test_the_command_takes_seeds_assigns_new_texts_and_writes_a_tree(cli, folders, write, tmp_path):
    seeds, output = write("topic,words\nSailing,sail anchor\n", "seeds.csv"), tmp_path / "c.csv"
    new = write("ticket_id,body\nT1,the sail and the anchor\nT2,zzz\n", "new.csv")
    flags = ("-k", 3, "--seeds", seeds, "--assign", new, "--tree", tmp_path / "tree.csv")
    status, printed, _ = cli("cluster", folders("jose"), "-o", output, *flags)
    assert status == 0 and printed.startswith("Sailing\t")
    with output.open() as file:
        rows = [(x["document"], x["cluster"], x["document_words"]) for x in csv.DictReader(file)]
    assert rows[1] == ("T2", "", "") and rows[0][:2] == ("T1", "Sailing")
    assert set(rows[0][2].split()) == {"sail", "anchor"}
    tree = kh.data.Hierarchy.from_file(tmp_path / "tree.csv")
    assert tree.depths[tree.index("Sailing")] == 1 and len(tree.links) == len(samples.TOPICS)
    for given in (seeds, new):
        assert "is an input" in cli("cluster", folders("jose"), "-o", given, *flags)[2]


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
    assert lines[0].split("\t")[2].split() == kh.load(run).telling_words(lines[0].split("\t")[0])
    assert len(cli("cluster", run, "-o", tmp_path / "c.csv")[1].splitlines()) == len(samples.TOPICS)
    assert cli("plot", run, "-k", 3, "-o", tmp_path / "map.svg")[0] == 0
    picture = (tmp_path / "map.svg").read_text()
    assert all(" ".join(words[:3]) in picture for words in kh.load(run).cluster(3).words)
