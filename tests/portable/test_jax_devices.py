"""Four logical CPUs stand in for the devices that `keras.distribution` spreads a model over."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import keras
import numpy as np
import pytest
import samples

import keras_hyperbolic as kh

pytestmark = pytest.mark.skipif(keras.backend.backend() != "jax", reason="it needs JAX")
JOBS = [
    f"{way}:{kind}" for way in ("data", "rows") for kind in ("hierarchy", "words", "jose", "own")
]
JOBS += ["data:sentences"]


def distribution(way):
    if way == "data":
        return keras.distribution.DataParallel()
    mesh = keras.distribution.DeviceMesh((1, 4), ("batch", "model"), None)
    layouts = keras.distribution.LayoutMap(mesh)
    layouts[".*/embeddings"] = ("model", None)
    return keras.distribution.ModelParallel(layout_map=layouts, batch_dim_name="batch")


def text(kind):
    """21 documents of 25 words, made without the tokenizer, which needs TensorFlow."""
    ids, types = np.random.default_rng(0).integers(25, size=21 * 40), [f"w{i}" for i in range(25)]
    keys, offsets, counts = list(map(str, range(21))), np.arange(22) * 40, np.bincount(ids)
    store = SimpleNamespace(keys=keys, offsets=offsets, types=types, counts=counts, ids=ids)
    vocabulary = kh.data.Vocabulary.from_counts(types, counts, 1, None)
    corpus = kh.data.Corpus(store, vocabulary, "punctuation" if kind == "sentences" else "words")
    starts = np.arange(0, len(ids), 5)
    sentences = kh.data.Sentences(corpus, starts, np.full(len(starts), 5), starts // 40)
    return sentences if kind == "sentences" else corpus


def trained(kind):
    """A model after two short epochs. No table of a built-in one has a multiple of four rows."""
    if kind == "own":
        ids = keras.Input((2,), dtype="int32")
        points = kh.layers.PoincareEmbedding(12, 3, seed=0)(ids)
        model = keras.Model(ids, kh.layers.PoincareDistance()([points[:, 0], points[:, 1]]))
        model.compile(kh.optimizers.RiemannianAdam(0.05, epsilon=1e-4), "mse")
        pairs = np.random.default_rng(0).integers(12, size=(16, 2))
        model.fit(pairs, np.ones(16), batch_size=8, epochs=2, shuffle=False, verbose=0)
        return model
    recipe = samples.recipe(kind, samples.tree(2, 3) if kind == "hierarchy" else text(kind))
    model = recipe.build()
    model.optimizer.epsilon = 1e-4  # Adam would take a full step along a gradient of rounding.
    model.fit(recipe.dataset(), epochs=2, steps_per_epoch=3, verbose=0)
    assert model.step == 6
    return model


@functools.cache
def on_one_device(kind):
    keras.distribution.set_distribution(None)
    return trained(kind).get_weights()


def compare(job):
    way, kind = job.split(":")
    expected = on_one_device(kind)
    keras.distribution.set_distribution(distribution(way))
    model = trained(kind)
    pairs = zip(expected, model.get_weights(), strict=True)
    tables = [v for v in (*model.weights, *model.optimizer.variables) if "embeddings" in v.path]
    return {
        "error": max(float(np.abs(one - four[: len(one)]).max()) for one, four in pairs),
        "shares": [
            [x.data.size / v.value.size for x in v.value.addressable_shards] for v in tables
        ],
    }


@pytest.fixture(scope="module")
def results():
    tests = Path(__file__).parents[1]
    environment = os.environ | {
        "XLA_FLAGS": os.getenv("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=4",
        "JAX_PLATFORMS": "cpu",
        "PYTHONPATH": os.pathsep.join([str(tests), str(tests.parent)]),
    }
    done = subprocess.run([sys.executable, __file__], env=environment, capture_output=True)
    assert not done.returncode, done.stderr.decode()[-4000:]
    return json.loads(done.stdout)


@pytest.mark.parametrize("job", JOBS)
def test_four_devices_train_the_weights_of_one(job, results):
    assert results[job]["error"] < 1e-4
    share = 0.25 if job.startswith("rows") else 1
    assert results[job]["shares"] and all(x == [share] * 4 for x in results[job]["shares"])


def test_a_recipe_trains_and_resumes_without_tensorflow(tmp_path):
    class Stop(keras.callbacks.Callback):
        def on_train_batch_end(self, batch, logs=None):
            if self.model.step == 30:
                raise KeyboardInterrupt

    options = {"start": "random", "min_steps": 20, "epochs": 6, "checkpoint_seconds": 0}
    whole = samples.train("hierarchy", **options)
    with pytest.raises(KeyboardInterrupt):
        samples.train("hierarchy", tmp_path, callbacks=[Stop()], **options)
    samples.train("hierarchy", tmp_path, resume=True, **options)
    np.testing.assert_allclose(kh.load(tmp_path).vectors.vectors, whole.vectors.vectors, atol=1e-5)
    assert whole.evaluate("reconstruction")["map"] > 0.7


if __name__ == "__main__":
    print(json.dumps({job: compare(job) for job in sys.argv[1:] or JOBS}))
