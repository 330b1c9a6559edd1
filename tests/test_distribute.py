"""Several replicas end where one device does."""

import jobs
import numpy as np
import pytest
import samples
import tensorflow as tf
from processes import TESTS, isolated, python

import keras_hyperbolic as kh

JOBS, CLUSTER = TESTS / "jobs.py", TESTS / "processes.py"


@pytest.fixture(scope="module")
def one_device():
    return jobs.every_model(tf.distribute.get_strategy())


@pytest.fixture(scope="module")
def two_workers(tmp_path_factory):
    isolated(CLUSTER, JOBS, "compare", folder := tmp_path_factory.mktemp("two"), "multi-worker")
    return folder


def assert_alike(path, expected):
    with np.load(path) as found:
        assert found.keys() == expected.keys()
        for name, values in expected.items():
            np.testing.assert_allclose(found[name], values, rtol=1e-4, atol=1e-4, err_msg=name)


def test_two_replicas(one_device, tmp_path):
    python(JOBS, "compare", tmp_path, "mirrored")
    assert_alike(tmp_path / "worker-0.npz", one_device)
    assert kh.load(tmp_path / "run-0").model.step == 4


def test_two_workers(one_device, two_workers):
    for worker in (0, 1):
        assert_alike(two_workers / f"worker-{worker}.npz", one_device)


def test_only_the_chief_writes(two_workers):
    assert kh.load(two_workers / "run-0").model.step == 4
    assert not (two_workers / "run-1").exists()


def test_keras_still_needs_the_multi_worker_mixin(two_workers):
    assert (two_workers / "stock-failed").exists()


def test_the_private_names_that_the_workarounds_use_are_still_there():
    import keras

    assert hasattr(keras.Model, "_maybe_symbolic_build") and hasattr(keras.Model, "_make_function")
    with tf.distribute.MirroredStrategy(["CPU:0"]).scope():
        assert hasattr(tf.Variable(0.0), "_get")


def test_a_killed_worker_costs_only_the_steps_since_the_checkpoint(tmp_path):
    job = CLUSTER, JOBS, "lose_a_worker", tmp_path / "run", "multi-worker"
    assert isolated(*job, check=False).returncode
    assert 170 <= int(isolated(*job).stdout.split()[0]) <= 172
    resumed, alone = kh.load(tmp_path / "run"), samples.train("hierarchy", min_steps=100)
    assert resumed.model.step == 300
    np.testing.assert_allclose(resumed.history["loss"][2], alone.history["loss"][2], atol=0.01)


@pytest.mark.parametrize("name", samples.RECIPES)
def test_a_step_has_static_shapes_sparse_gradients_and_nothing_for_the_host(name):
    recipe = samples.recipe(name)
    model, batch = recipe.build(), next(iter(recipe.dataset()))
    model.optimizer.build(model.trainable_variables)
    step = tf.function(model.train_step, jit_compile=True)
    program = step.experimental_get_compiler_ir(batch)(stage="hlo")
    assert "scatter" in program
    assert not [word for word in ("<=", "custom-call", "outfeed", "is_host") if word in program]


def test_a_cluster_that_is_not_described_is_an_error(monkeypatch):
    monkeypatch.delenv("TF_CONFIG", raising=False)
    with pytest.raises(ValueError, match="TF_CONFIG"):
        samples.train("hierarchy", strategy="multi-worker")
