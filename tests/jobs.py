"""Training jobs that tests run in processes of their own: `jobs.py JOB FOLDER [STRATEGY]`."""

import contextlib
import gc
import json
import os
import signal
import sys
from pathlib import Path

import keras
import numpy as np
import samples
import shop
import tensorflow as tf

import keras_hyperbolic as kh
from keras_hyperbolic.distribute.cluster import Cluster

WORKER = json.loads(os.getenv("TF_CONFIG", "{}")).get("task", {}).get("index", 0)
LONG = {"epochs": 3, "min_steps": 100, "checkpoint_seconds": 0, "resume": True}
DEFAULT = LONG | {"start": "random"}  # Under which JoSE's workers merge as each epoch ends.
LOCAL = DEFAULT | {"sync_every": 12}


class Mixed(kh.distribute.MultiWorkerMixin, keras.Model):
    pass


def users_model(model_class=Mixed, seed=0, **options):
    ids = keras.Input((1,), dtype="int32")
    rows = kh.layers.SphereEmbedding(9, 4, seed=seed, name="table")(ids)
    point = kh.layers.PoincareReparam(2, seed=seed)(rows)
    model = model_class(ids, kh.layers.PoincareDistance()([point, point * 0 + 0.1]))
    model.compile(kh.optimizers.RiemannianSphereSGD(0.2), "mse", **options)
    data = np.arange(32, dtype="int32") % 9, np.linspace(0, 2, 32, dtype="float32")
    columns = tuple(x[:, None] for x in data)  # Else the loss is one scalar, not one an example.
    return model, tf.data.Dataset.from_tensor_slices(columns).batch(8, drop_remainder=True)


def network():
    """The layers of a network's middle. Replicas get the same rows, for the same midpoint."""
    keras.utils.set_random_seed(0)
    layers, features = kh.layers, keras.Input((3, 4))
    x = layers.ExpMap()(features)
    x = layers.ManifoldAdd()([x, layers.ManifoldAttention(1, 2, seed=0)(x)])
    x = layers.GraphConvolution(2, seed=0)([x, keras.ops.cast(features[..., :2] > 0, "int32")])
    x = layers.ManifoldBatchNormalization()(layers.InTangentSpace(keras.layers.ReLU())(x))
    x = layers.ManifoldSampling(0.0)([x, keras.ops.zeros_like(x) - 20])
    model = keras.Model(features, layers.LogMap()(x))
    model.compile(keras.optimizers.SGD(0.1), "mse")
    return model, np.random.default_rng(0).normal(0, 0.3, (4, 3, 4)).astype("float32")


def trained(name, strategy):
    """The weights and losses after a few steps of stock `fit`, with a callback."""
    with strategy.scope():
        if name == "user":
            model, dataset = users_model(jit_compile=True, steps_per_execution=3)
            options = {"validation_data": dataset.take(2)}
        elif name == "network":
            (model, x), options = network(), {}
            x = np.tile(x, (strategy.num_replicas_in_sync, 1, 1))
            dataset = tf.data.Dataset.from_tensors((x, x[..., 2:])).repeat(2)
        elif name == "shop":
            model, options = shop.model(), {}
            # Two replicas each get the batch that one device gets, as negatives stay on a replica.
            rows = np.tile(np.arange(16), strategy.num_replicas_in_sync)
            batch = keras.tree.map_structure(lambda x: x[rows], shop.baskets())
            dataset = tf.data.Dataset.from_tensors(batch).repeat(2)
        else:
            # The loss on distances has a kink at 0, where rounding picks the gradient's sign.
            recipe = samples.recipe(name, **{"keep": "neighbors"} if name == "map" else {})
            model, dataset, options = recipe.build(), recipe.dataset(), {"steps_per_epoch": 3}
            model._fused_step = lambda *_: None  # An accelerator takes the Keras layers.
            # Compiling sentences for each replica takes half a minute. The words' product cancels,
            # and so shows XLA's other rounding beside a strategy that cannot use XLA.
            model.jit_compile = name not in ("sentences", "words")
            if name == "jose":
                options["validation_data"] = dataset.sampler.dataset(None, 2)
    # Adam would take a full step along a gradient that is nothing but rounding.
    model.optimizer.epsilon = 1e-4
    stop = keras.callbacks.EarlyStopping("loss", patience=5)
    history = model.fit(dataset, epochs=2, callbacks=[stop], shuffle=False, verbose=0, **options)
    results = {f"{name} losses": np.array(list(history.history.values()))}
    return results | {f"{name} {i}": weight for i, weight in enumerate(model.get_weights())}


def save_trained(folder, strategy, names):
    results = {key: x for name in names for key, x in trained(name, strategy).items()}
    np.savez(folder / f"worker-{WORKER}.npz", **results)


def two_devices(folder, *jobs):
    """Trains each `STRATEGY:MODEL` of `jobs`, into a folder for each."""
    halves = [tf.config.LogicalDeviceConfiguration()] * 2
    tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], halves)
    strategies = {
        "mirrored": tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]),
        "central": tf.distribute.experimental.CentralStorageStrategy(["CPU:0", "CPU:1"]),
        "one-device": tf.distribute.OneDeviceStrategy("CPU:1"),
    }
    for job in jobs:
        strategy, name = job.split(":")
        (folder / job).mkdir()
        save_trained(folder / job, strategies[strategy], [name])


def two_workers(folder, *names):
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    save_trained(folder, strategy, names)
    with strategy.scope():
        model, dataset = users_model(keras.Model)
    try:
        model.fit(dataset, verbose=0)
    except ValueError as error:
        (folder / "stock-failed").write_text(str(error))

    # One merge of a user's model, whose copies start apart.
    model, dataset = users_model(keras.Model, seed=WORKER)
    sync = kh.distribute.SyncEvery(strategy, 2)
    model.fit(dataset.shard(sync.workers, sync.worker), callbacks=[sync], shuffle=False, verbose=0)
    np.savez(folder / f"merged-{WORKER}.npz", *model.get_weights())

    samples.train("hierarchy", folder / f"run-{WORKER}", strategy=strategy, **LOCAL)
    own = samples.train("jose", folder / f"jose-{WORKER}", strategy=strategy, **DEFAULT)
    np.save(folder / f"own-{WORKER}.npy", own.tables["documents"].keys)
    stop = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, _: 1 / (1 - epoch))
    with contextlib.suppress(ZeroDivisionError):  # Both workers stop at the second epoch's end.
        samples.train("jose", folder / "stopped", strategy=strategy, callbacks=[stop], **DEFAULT)
    Cluster(strategy).sum(0)  # Waits until the chief has written its checkpoint.
    samples.train("jose", folder / "stopped", strategy=strategy, **DEFAULT)
    lose_a_worker(folder, strategy)


def lose_a_worker(folder, strategy="multi-worker"):
    """The first try dies at step 130, and the second goes on."""
    first_try = not (folder / "killed/checkpoint.npz").exists()
    killer = Signal(130, signal.SIGKILL if first_try and WORKER == 1 else None)
    samples.train("hierarchy", folder / "killed", strategy=strategy, callbacks=[killer], **LOCAL)
    print(killer.steps)


class Signal(keras.callbacks.Callback):
    """Sends this process a signal once it has trained `step` steps."""

    def __init__(self, step, number):
        super().__init__()
        self.step, self.number, self.steps = step, number, 0

    def on_train_batch_end(self, batch, logs=None):
        self.steps += 1
        if self.number and self.model.step >= self.step:
            number, self.number = self.number, None
            signal.raise_signal(number)


def die_while_saving(folder):
    save, calls = np.savez, []

    def half_save(path, *arrays, **named):
        save(path, *arrays, **named)
        calls.append(path)
        if len(calls) == 6:
            os.truncate(path, 100)
            signal.raise_signal(signal.SIGKILL)

    np.savez = half_save
    samples.train("hierarchy", folder, **LONG)


if __name__ == "__main__":
    gc.set_threshold(100_000)
    globals()[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
