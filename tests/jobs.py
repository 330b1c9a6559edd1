"""Training jobs that tests run in processes of their own: `jobs.py JOB FOLDER [STRATEGY]`."""

import json
import os
import signal
import sys
from pathlib import Path

import keras
import numpy as np
import samples
import tensorflow as tf

import keras_hyperbolic as kh

WORKER = json.loads(os.getenv("TF_CONFIG", "{}")).get("task", {}).get("index", 0)
LONG = {"epochs": 3, "min_steps": 100, "checkpoint_seconds": 0, "resume": True}


class Mixed(kh.distribute.MultiWorkerMixin, keras.Model):
    pass


def users_model(model_class=Mixed):
    ids = keras.Input((1,), dtype="int32")
    point = kh.layers.PoincareReparam(2, seed=0)(kh.layers.SphereEmbedding(9, 4, seed=0)(ids))
    model = model_class(ids, kh.layers.PoincareDistance()([point, point * 0 + 0.1]))
    model.compile(kh.optimizers.RiemannianSphereSGD(0.2), "mse")
    data = np.arange(32, dtype="int32") % 9, np.linspace(0, 2, 32, dtype="float32")
    columns = tuple(x[:, None] for x in data)  # Else the loss is one scalar, not one an example.
    return model, tf.data.Dataset.from_tensor_slices(columns).batch(8, drop_remainder=True)


def every_model(strategy):
    """The weights and losses after a few steps of stock `fit`, with validation and a callback."""
    results = {}
    for name in (*samples.KINDS, "user"):
        with strategy.scope():
            if name == "user":
                model, dataset = users_model()
            else:
                recipe = samples.recipe(name)
                model, dataset = recipe.build(), recipe.dataset()
        # Adam would take a full step along a gradient that is nothing but rounding.
        model.optimizer.epsilon = 1e-4
        history = model.fit(
            dataset,
            epochs=2,
            steps_per_epoch=None if name == "user" else 3,
            validation_data=dataset.take(2) if name == "user" else dataset.sampler.dataset(None, 2),
            callbacks=[keras.callbacks.EarlyStopping(patience=5)],
            shuffle=False,
            verbose=0,
        ).history
        results[f"{name} losses"] = np.array([history["loss"], history["val_loss"]])
        results |= {f"{name} {i}": weight for i, weight in enumerate(model.get_weights())}
    return results


def compare(folder, strategy):
    if strategy == "mirrored":
        halves = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(
            tf.config.list_physical_devices("CPU")[0], halves
        )
        strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    else:
        strategy = kh.distribute.get_strategy(strategy)
    np.savez(folder / f"worker-{WORKER}.npz", **every_model(strategy))
    samples.train("hierarchy", folder / f"run-{WORKER}", epochs=1, min_steps=4, strategy=strategy)
    with strategy.scope():
        model, dataset = users_model(keras.Model)
    try:
        model.fit(dataset, verbose=0)
    except ValueError as error:
        (folder / "stock-failed").write_text(str(error))


class Signal(keras.callbacks.Callback):
    """Sends this process a signal once it has trained `step` steps."""

    def __init__(self, step, number):
        super().__init__()
        self.step, self.number = step, number

    def on_train_batch_end(self, batch, logs=None):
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


def lose_a_worker(folder, strategy):
    first_try = not (folder / "checkpoint.npz").exists()
    killer = Signal(130, signal.SIGKILL if first_try and WORKER == 1 else None)
    steps = []
    counter = keras.callbacks.LambdaCallback(on_train_batch_end=lambda *_, **__: steps.append(1))
    samples.train("hierarchy", folder, strategy=strategy, callbacks=[killer, counter], **LONG)
    print(len(steps))


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
