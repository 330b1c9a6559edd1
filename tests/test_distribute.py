"""Several replicas end where one device does."""

import functools

import jobs
import keras
import numpy as np
import pytest
import samples
import tensorflow as tf
from processes import TESTS, isolated, python

import keras_hyperbolic as kh

JOBS, CLUSTER = TESTS / "jobs.py", TESTS / "processes.py"


ON_WORKERS = ("hierarchy", "jose", "user")
ON_DEVICES = [
    *(f"mirrored:{name}" for name in ("words", "sentences", "shop", "network")),
    *(f"central:{name}" for name in samples.KINDS),
    "one-device:hierarchy",  # It takes the central strategy's path, with one replica.
]


@functools.cache
def on_one_device(name):
    return jobs.trained(name, tf.distribute.get_strategy())


@pytest.fixture(scope="module")
def two_workers(tmp_path_factory):
    """What one cluster leaves behind, whose last job loses a worker."""
    folder = tmp_path_factory.mktemp("two")
    done = isolated(CLUSTER, JOBS, "two_workers", folder, *ON_WORKERS, check=False)
    assert done.returncode and (folder / "killed/checkpoint.npz").exists(), done.stderr[-4000:]
    return folder


def assert_alike(path, names):
    expected = {key: x for name in names for key, x in on_one_device(name).items()}
    with np.load(path) as found:
        assert found.keys() == expected.keys()
        for name, values in expected.items():
            # The words' product cancels, and some processors round it otherwise for half a batch.
            atol = 1e-3 if name.startswith("words") else 1e-4
            np.testing.assert_allclose(found[name], values, rtol=1e-4, atol=atol, err_msg=name)


@pytest.fixture(scope="module")
def two_devices(tmp_path_factory):
    python(JOBS, "two_devices", folder := tmp_path_factory.mktemp("devices"), *ON_DEVICES)
    return folder


@pytest.mark.parametrize("job", ON_DEVICES)
def test_a_strategy_on_logical_devices(job, two_devices):
    """The strategies that mirror no variables stand in for a TPU's, which takes the same path."""
    assert_alike(two_devices / job / "worker-0.npz", [job.split(":")[1]])


def test_one_replica_trains_a_recipe_as_no_strategy_does(runs):
    run = samples.train("hierarchy", strategy=tf.distribute.MirroredStrategy(["CPU:0"]))
    np.testing.assert_allclose(run.vectors.vectors, runs("hierarchy").vectors.vectors, atol=1e-4)


def test_one_replica_fits_and_validates_as_no_strategy_does(tmp_path):
    jobs.save_trained(tmp_path, tf.distribute.MirroredStrategy(["CPU:0"]), ["jose"])
    assert_alike(tmp_path / "worker-0.npz", ["jose"])


def test_two_workers(two_workers):
    for worker in (0, 1):
        assert_alike(two_workers / f"worker-{worker}.npz", ON_WORKERS)


def as_sent(change):
    return change.astype(tf.bfloat16.as_numpy_dtype).astype(np.float32)


def test_a_merge_combines_each_rows_changes_as_stated(two_workers):
    ends = []
    for worker in (0, 1):
        model, dataset = jobs.users_model(keras.Model)
        start = model.get_weights()
        model.fit(dataset.shard(2, worker), shuffle=False, verbose=0)
        ends.append(model.get_weights())
    for i, (base, a, b) in enumerate(zip(start, *ends, strict=True)):
        a, b = a - base, b - base
        summed = as_sent(as_sent(a) + as_sent(b))
        squares, total = (np.sum(x, -1, keepdims=True) for x in (a * a + b * b, summed**2))
        expected = base + summed * np.minimum(1, squares / (total + 1e-30))
        if i == 0:
            expected /= np.linalg.norm(expected, axis=1, keepdims=True)
        for worker in (0, 1):
            found = np.load(two_workers / f"merged-{worker}.npz")[f"arr_{i}"]
            np.testing.assert_allclose(found, expected, atol=1e-5)


def test_local_steps_learn_and_only_the_chief_writes(two_workers):
    run = kh.load(two_workers / "run-0")
    assert run.model.step == 300 and run.evaluate("reconstruction")["map"] > 0.9
    assert not (two_workers / "run-1").exists()


def test_each_worker_holds_its_own_documents_and_the_chief_writes_all(two_workers):
    posts, run = samples.posts(), kh.load(two_workers / "jose-0")
    assert np.load(two_workers / "own-1.npy").tolist() == list(posts)[1::2]
    documents, corpus = run.tables["documents"], kh.data.Corpus.from_texts(posts)
    assert documents.keys == tuple(posts) and run.vocabulary.words == corpus.vocabulary.words
    np.testing.assert_array_equal(run.vocabulary.counts, corpus.vocabulary.counts)
    # One process composes the same vectors from the stored model.
    alone = samples.recipe("jose").collect(run.model).tables["documents"]
    np.testing.assert_allclose(documents.vectors, alone.vectors, atol=1e-6)
    topics = np.array([key.split("/")[0] for key in posts])
    trained = run.model.documents.embeddings.numpy()
    nearest = np.argsort(-trained @ trained.T)[:, 1]
    assert (topics[nearest] == topics).mean() > 0.9 and run.model.step == 300


def test_workers_with_their_own_documents_resume_exactly(two_workers):
    resumed, whole = (kh.load(two_workers / name).model for name in ("stopped", "jose-0"))
    np.testing.assert_equal(resumed.get_weights(), whole.get_weights())


def test_a_killed_worker_costs_only_the_steps_since_the_last_merge(two_workers):
    assert isolated(CLUSTER, JOBS, "lose_a_worker", two_workers).stdout.split()[0] == "176"
    resumed, whole = (kh.load(two_workers / name).vectors.vectors for name in ("killed", "run-0"))
    np.testing.assert_array_equal(resumed, whole)


def test_local_steps_need_workers():
    with pytest.raises(ValueError, match="multi-worker"):
        samples.train("hierarchy", sync_every=4)


def test_keras_still_needs_the_multi_worker_mixin(two_workers):
    assert (two_workers / "stock-failed").exists()


def test_the_private_names_that_the_workarounds_use_are_still_there():
    assert hasattr(keras.Model, "_maybe_symbolic_build") and hasattr(keras.Model, "_make_function")
    with tf.distribute.MirroredStrategy(["CPU:0"]).scope():
        assert hasattr(tf.Variable(0.0), "_get")


def test_a_cluster_that_is_not_described_is_an_error(monkeypatch):
    monkeypatch.delenv("TF_CONFIG", raising=False)
    with pytest.raises(ValueError, match="TF_CONFIG"):
        samples.train("hierarchy", strategy="multi-worker")
