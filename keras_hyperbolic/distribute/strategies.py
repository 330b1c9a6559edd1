"""Choosing a tf.distribute strategy, and feeding a model that is under one."""

import contextlib
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import keras

from keras_hyperbolic._keras import backend
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.extras import install_hint
from keras_hyperbolic.data.sampler import WHOLE, Sampler, Share

if backend.TENSORFLOW:
    import tensorflow as tf

Strategy: TypeAlias = "tf.distribute.Strategy | None"

STRATEGIES = ("default", "mirrored", "multi-worker", "tpu")
STEPS_AT_ONCE = 32
"""How many steps run between two calls of the callbacks, unless one of them needs fewer."""
NVIDIA_DEVICES = Path("/dev")


def start(strategy: "str | tf.distribute.Strategy | None") -> Strategy:
    """The strategy that one of `STRATEGIES` names, or `None` for the default, which is none."""
    if strategy in (None, "default"):
        return None
    if not backend.TENSORFLOW:
        raise checks.invalid("strategy", "None: this back end has `keras.distribution`", strategy)
    if isinstance(strategy, tf.distribute.Strategy):
        return strategy
    name = checks.one_of("strategy", strategy, STRATEGIES)
    if name == "mirrored":
        return tf.distribute.MirroredStrategy()
    if name == "multi-worker":
        _check_cluster()
        return tf.distribute.MultiWorkerMirroredStrategy()
    # "local" is the TPU of this host. Any other name makes the resolver ask Google Cloud.
    resolver = tf.distribute.cluster_resolver.TPUClusterResolver(os.getenv("TPU_NAME", "local"))
    try:
        tf.config.experimental_connect_to_cluster(resolver)
        tf.tpu.experimental.initialize_tpu_system(resolver)
    except tf.errors.OpError as error:
        raise ValueError(f"No TPU could be started: {error.message.splitlines()[0]}") from None
    return tf.distribute.TPUStrategy(resolver)


def _check_cluster() -> None:
    config = os.getenv("TF_CONFIG")
    try:
        parsed = json.loads(config or "")
        parsed["cluster"][parsed["task"]["type"]][int(parsed["task"]["index"])]
    except (LookupError, TypeError, ValueError):
        example = (
            '{"cluster": {"worker": ["a:1234", "b:1234"]}, "task": {"type": "worker", "index": 0}}'
        )
        raise checks.invalid(
            "TF_CONFIG", f"a cluster and a task in it, as {example}", config
        ) from None


def is_chief(strategy: Strategy) -> bool:
    """Whether this process is the one that writes."""
    return not _is_multi_worker(strategy) or bool(strategy and strategy.extended.should_checkpoint)


def _is_multi_worker(strategy: Strategy) -> bool:
    return strategy is not None and isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy)


def has_lone_devices(strategy: Strategy) -> bool:
    """Whether there are several workers with one device each, which local steps would all use."""
    if strategy is None or not _is_multi_worker(strategy):
        return False
    return len(strategy.extended.worker_devices) == 1 < strategy.num_replicas_in_sync


def of(model: keras.Model) -> Strategy:
    """The strategy in whose scope `model` was built."""
    return getattr(model, "_distribute_strategy", None)


def scope(strategy: Strategy) -> contextlib.AbstractContextManager[object]:
    return contextlib.nullcontext() if strategy is None else strategy.scope()


def row_multiple() -> int:
    """What a table's number of rows must be a multiple of, for `ModelParallel` to split it."""
    distribution = keras.distribution.distribution()
    if isinstance(distribution, keras.distribution.ModelParallel):
        return int(distribution.device_mesh.devices.size)
    return 1


def feed(
    model: keras.Model,
    sampler: Sampler,
    position: Callable[[], int],
    steps: int | None,
    share: Share = WHOLE,
) -> "tf.data.Dataset | tf.distribute.DistributedDataset":
    """A sampler's batches from the step that `position` gives, of which a worker draws its own."""

    def own(context: "tf.distribute.InputContext") -> "tf.data.Dataset":
        mine = Share(context.input_pipeline_id, context.num_input_pipelines)
        return sampler.dataset(position, steps, mine, context.num_replicas_in_sync // mine.workers)

    if (strategy := of(model)) is None:
        dataset = sampler.dataset(position, steps, share)
        del dataset.sampler  # Keras hands it back to `evaluate`, which must leave it as it is.
        return dataset
    distributed = strategy.distribute_datasets_from_function(own)
    distributed._cardinality = steps  # It would count each local replica's part as a step.
    return distributed


def describe_device(strategy: Strategy) -> str:
    """What training runs on, and whether a GPU is going unused."""
    if not backend.TENSORFLOW:
        return f"Training with {keras.backend.backend()}"
    gpus = tf.config.get_visible_devices("GPU")
    if isinstance(strategy, tf.distribute.TPUStrategy):
        device = "a TPU"
    elif gpus:
        device = tf.config.experimental.get_device_details(gpus[0]).get("device_name", "a GPU")
    else:
        device = "the CPU"
    replicas = strategy.num_replicas_in_sync if strategy else 1
    text = f"Training on {device}" + f", with {replicas} replicas" * (replicas > 1)
    if device == "the CPU" and any(NVIDIA_DEVICES.glob("nvidia[0-9]*")):
        text += (
            ". This machine has an NVIDIA GPU that TensorFlow cannot see. Unless "
            f"CUDA_VISIBLE_DEVICES hides it, CUDA is missing: {install_hint('gpu')}"
        )
    return text


def local_copy(model: keras.Model) -> keras.Model:
    """A trained model outside its strategy, so that using it needs no other worker."""
    strategy = of(model)
    if strategy is None or (strategy.num_replicas_in_sync == 1 and not _is_multi_worker(strategy)):
        return model
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder) / "model.keras")
        return keras.saving.load_model(Path(folder) / "model.keras", safe_mode=False)
