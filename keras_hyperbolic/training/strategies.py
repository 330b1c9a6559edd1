"""Choosing a tf.distribute strategy, and feeding a model that is under one."""

import contextlib
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import keras

from keras_hyperbolic import _backend, _checks
from keras_hyperbolic.data.sampler import Sampler

if _backend.TENSORFLOW:
    import tensorflow as tf

STRATEGIES = ("default", "mirrored", "multi-worker", "tpu")


def get_strategy(
    strategy: "str | tf.distribute.Strategy | None" = None,
) -> "tf.distribute.Strategy":
    """The strategy named by one of `STRATEGIES`. A strategy itself is returned as it is."""
    if not _backend.TENSORFLOW:
        raise ValueError("The recipes read their data with tf.data: use the TensorFlow back end.")
    if isinstance(strategy, tf.distribute.Strategy):
        return strategy
    name = _checks.one_of("strategy", strategy or "default", STRATEGIES)
    if name == "mirrored":
        return tf.distribute.MirroredStrategy()
    if name == "multi-worker":
        _check_cluster()
        return tf.distribute.MultiWorkerMirroredStrategy()
    if name == "tpu":
        # "local" is the TPU of this host. Any other name makes the resolver ask Google Cloud.
        resolver = tf.distribute.cluster_resolver.TPUClusterResolver(os.getenv("TPU_NAME", "local"))
        try:
            tf.config.experimental_connect_to_cluster(resolver)
            tf.tpu.experimental.initialize_tpu_system(resolver)
        except tf.errors.OpError as error:
            raise ValueError(f"No TPU could be started: {error.message.splitlines()[0]}") from None
        return tf.distribute.TPUStrategy(resolver)
    return tf.distribute.get_strategy()


def _check_cluster() -> None:
    config = os.getenv("TF_CONFIG")
    try:
        parsed = json.loads(config or "")
        parsed["cluster"][parsed["task"]["type"]][int(parsed["task"]["index"])]
    except (LookupError, TypeError, ValueError):
        example = (
            '{"cluster": {"worker": ["a:1234", "b:1234"]}, "task": {"type": "worker", "index": 0}}'
        )
        raise _checks.invalid(
            "TF_CONFIG", f"a cluster and a task in it, as {example}", config
        ) from None


def is_chief(strategy: "tf.distribute.Strategy") -> bool:
    """Whether this process is the one that writes."""
    return not isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy) or bool(
        strategy.extended.should_checkpoint
    )


def is_multi_worker(model: keras.Model) -> bool:
    return _backend.TENSORFLOW and isinstance(
        model.distribute_strategy, tf.distribute.MultiWorkerMirroredStrategy
    )


def scope_of(model: keras.Model) -> contextlib.AbstractContextManager[object]:
    """Where to make a variable that goes with `model`."""
    return model.distribute_strategy.scope() if _backend.TENSORFLOW else contextlib.nullcontext()


def feed(
    model: keras.Model, sampler: Sampler, position: Callable[[], int], steps: int | None
) -> "tf.data.Dataset":
    """A sampler's batches, from the step that `position` gives."""
    dataset = sampler.dataset(position, steps)
    del dataset.sampler
    return dataset


def local_copy(model: keras.Model) -> keras.Model:
    """A trained model outside its strategy, so that using it needs no other worker."""
    if model.distribute_strategy.num_replicas_in_sync == 1 and not is_multi_worker(model):
        return model
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder) / "model.keras")
        return keras.saving.load_model(Path(folder) / "model.keras", safe_mode=False)
