"""Choosing a tf.distribute strategy, and feeding a model that is under one."""

import contextlib
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import keras

from keras_hyperbolic import _backend, _checks
from keras_hyperbolic._extras import install_hint
from keras_hyperbolic.data.sampler import WHOLE, Sampler, Share

if _backend.TENSORFLOW:
    import tensorflow as tf

STRATEGIES = ("default", "mirrored", "multi-worker", "tpu")
STEPS_AT_ONCE = 32
"""How many steps run between two calls of the callbacks, unless one of them needs fewer."""
NVIDIA_DEVICES = Path("/dev")


def start(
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
    model: keras.Model,
    sampler: Sampler,
    position: Callable[[], int],
    steps: int | None,
    share: Share = WHOLE,
) -> "tf.data.Dataset | tf.distribute.DistributedDataset":
    """A sampler's batches from the step that `position` gives, of which a worker draws its own."""

    def own(context: tf.distribute.InputContext) -> tf.data.Dataset:
        mine = Share(context.input_pipeline_id, context.num_input_pipelines)
        return sampler.dataset(position, steps, mine, context.num_replicas_in_sync // mine.workers)

    strategy = model.distribute_strategy
    if strategy.num_replicas_in_sync == 1 and not _backend.is_mirrored(strategy):
        dataset = sampler.dataset(position, steps, share)
        del dataset.sampler  # Keras hands it back to `evaluate`, which must leave it as it is.
        return dataset
    distributed = strategy.distribute_datasets_from_function(own, _input_options(strategy))
    distributed._cardinality = steps  # It would count each local replica's part as a step.
    return distributed


def _input_options(strategy: "tf.distribute.Strategy") -> "tf.distribute.InputOptions | None":
    """Spares a lone CPU replica the threads that deal out batches, which can double its step."""
    if not isinstance(strategy, tf.distribute.MirroredStrategy):
        return None
    devices = strategy.extended.worker_devices
    if len(devices) > 1 or tf.DeviceSpec.from_string(devices[0]).device_type != "CPU":
        return None
    return tf.distribute.InputOptions(
        experimental_fetch_to_device=False,
        experimental_replication_mode=tf.distribute.InputReplicationMode.PER_REPLICA,
    )


def describe_device(strategy: "tf.distribute.Strategy") -> str:
    """What training runs on, and whether a GPU is going unused."""
    gpus = tf.config.get_visible_devices("GPU")
    if isinstance(strategy, tf.distribute.TPUStrategy):
        device = "a TPU"
    elif gpus:
        device = tf.config.experimental.get_device_details(gpus[0]).get("device_name", "a GPU")
    else:
        device = "the CPU"
    replicas = strategy.num_replicas_in_sync
    text = f"Training on {device}" + f", with {replicas} replicas" * (replicas > 1)
    if device == "the CPU" and any(NVIDIA_DEVICES.glob("nvidia[0-9]*")):
        text += (
            ". This machine has an NVIDIA GPU that TensorFlow cannot see. Unless "
            f"CUDA_VISIBLE_DEVICES hides it, CUDA is missing: {install_hint('gpu')}"
        )
    return text


def local_copy(model: keras.Model) -> keras.Model:
    """A trained model outside its strategy, so that using it needs no other worker."""
    if model.distribute_strategy.num_replicas_in_sync == 1 and not is_multi_worker(model):
        return model
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder) / "model.keras")
        return keras.saving.load_model(Path(folder) / "model.keras", safe_mode=False)
