"""Sparse rows: all that the layers and optimizers need from one back end or from internals."""

from collections.abc import Callable
from typing import TypeAlias

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._typing import Config, Point, Tensor

Policy: TypeAlias = str | keras.DTypePolicy | None

TENSORFLOW = keras.backend.backend() == "tensorflow"
if TENSORFLOW:
    import tensorflow as tf


def is_concrete(x: Tensor) -> bool:
    """Whether `x` has a value now, rather than being traced."""
    if TENSORFLOW:
        return hasattr(x, "numpy")
    import jax

    return not isinstance(x, jax.core.Tracer)


def traced(function: Callable[[Tensor], Point], like: np.ndarray) -> Callable[[Tensor], Point]:
    """`function` as a TensorFlow graph, for arrays of the rank and dtype of `like`."""
    if not TENSORFLOW:
        return function
    signature = [tf.TensorSpec([None] * like.ndim, like.dtype)]
    return tf.function(lambda x: function(x), input_signature=signature, autograph=False)


def has_accelerator() -> bool:
    """Whether a float32 matrix product may run with fewer bits, as on a GPU or a TPU."""
    if TENSORFLOW:
        return any(tf.config.list_physical_devices(kind) for kind in ("GPU", "TPU"))
    import jax

    return jax.default_backend() != "cpu"


def in_float64(function: Callable[..., Tensor], *tensors: Tensor) -> Tensor:
    """`function(namespace, *tensors)` in float64, rounded to float32. Not for differentiating."""
    if TENSORFLOW:
        return ops.cast(function(ops, *(ops.cast(x, "float64") for x in tensors)), "float32")
    import jax

    with jax.enable_x64(True):  # `keras.ops` would still round to float32 here.
        return function(jax.numpy, *(x.astype("float64") for x in tensors)).astype("float32")


def is_mirrored(strategy: object) -> bool:
    """Whether each replica has plain variables of its own. On a TPU they share one handle."""
    return TENSORFLOW and isinstance(
        strategy, tf.distribute.MirroredStrategy | tf.distribute.MultiWorkerMirroredStrategy
    )


def compiled(function: Callable[[Tensor], None]) -> Callable[[Tensor], None]:
    """`function` under XLA, inside a TensorFlow step that is not."""
    return tf.function(function, jit_compile=True, autograph=False)


def replica_count() -> int:
    return tf.distribute.get_strategy().num_replicas_in_sync if TENSORFLOW else 1


def innermost(optimizer: keras.Optimizer) -> keras.Optimizer:
    """The optimizer that takes the steps, inside any loss scaling."""
    return getattr(optimizer, "inner_optimizer", optimizer)


def schedule_of(optimizer: keras.Optimizer) -> object:
    """An optimizer's schedule, if it has one. Keras shows only its current value."""
    return getattr(innermost(optimizer), "_learning_rate", None)


def set_plain_rate(optimizer: keras.Optimizer, rate: float) -> None:
    """Leaves an optimizer as if it had been made with `rate` for its schedule, as Keras cannot."""
    inner = innermost(optimizer)
    donor = keras.optimizers.SGD(rate, name=inner.name)
    inner._variables.insert(1, donor.learning_rate)  # Where a saved file expects it.
    object.__setattr__(inner, "_learning_rate", donor.learning_rate)


def batches_seen(optimizer: keras.Optimizer) -> int:
    """Unlike `iterations`, this counts each batch under gradient accumulation too."""
    return int(ops.convert_to_numpy(innermost(optimizer)._iterations))


def is_sparse(gradient: Tensor) -> bool:
    return TENSORFLOW and isinstance(gradient, tf.IndexedSlices)


def unwrapped(variable: keras.Variable) -> Tensor:
    """The TensorFlow variable inside a Keras one, which carries no Keras constraint."""
    return variable.value if TENSORFLOW and isinstance(variable, keras.Variable) else variable


def gather(variable: keras.Variable, ids: Tensor) -> Tensor:
    """Reads some rows without copying the table, and with a sparse gradient in TensorFlow."""
    if not TENSORFLOW:
        return ops.take(variable, ids, axis=0)
    variable = unwrapped(variable)
    if is_mirrored(tf.distribute.get_strategy()) and hasattr(variable, "_get"):
        variable = variable._get()  # A mirrored variable is read whole; this replica's part is not.
    return tf.gather(variable, ids)


def scatter(variable: keras.Variable, ids: Tensor, rows: Tensor) -> None:
    """Overwrites some rows. Copies of an id must bring the same row."""
    unwrapped(variable).scatter_update(tf.IndexedSlices(rows, ids))


def sum_repeats(gradient: Tensor, scratch: keras.Variable) -> tuple[Tensor, Tensor]:
    """Gives every copy of an id in a sparse gradient the sum of all its copies.

    `tf.unique` would give XLA dynamic shapes. Instead the copies write their positions to
    `scratch`, an integer for each row, and all read back the one that was written last.
    """
    ids, count = gradient.indices, tf.shape(gradient.indices)[0]
    scatter(scratch, ids, tf.cast(tf.range(count), scratch.dtype))
    leaders = tf.cast(gather(scratch, ids), tf.int32)
    return ids, tf.gather(tf.math.unsorted_segment_sum(gradient.values, leaders, count), leaders)


def scale_rows(gradient: Tensor, factors: np.ndarray) -> Tensor:
    """Multiplies a table's gradient by `[rows, 1]` factors, and keeps it sparse if it is."""
    if not is_sparse(gradient):
        return gradient * factors
    values = gradient.values * tf.gather(tf.cast(factors, gradient.dtype), gradient.indices)
    return tf.IndexedSlices(values, gradient.indices, gradient.dense_shape)


def lookup(table: keras.Variable, ids: Tensor) -> Tensor:
    """The rows at `ids`. An id out of range raises, or gives NaN where nothing can be raised."""
    size = table.shape[0]
    ids = ops.convert_to_tensor(ids)
    if keras.backend.standardize_dtype(ids.dtype) not in ("int32", "int64"):
        ids = ops.cast(ids, "int64" if TENSORFLOW else "int32")
    valid = _checked_range(ids, size, "ids")
    rows = gather(table, ids)
    return ops.where(valid[..., None], rows, ops.cast(np.nan, rows.dtype))


def in_range(ids: Tensor, size: Tensor, what: str) -> Tensor:
    """`ids`, once they are known to be under `size`. XLA cannot raise, and lets any pass."""
    valid = _checked_range(ids, size, what)
    if not TENSORFLOW or is_concrete(valid) or tf.__internal__.get_enclosing_xla_context():
        return ids
    message = f"Expected {what} in the range from 0 to", size - 1, "Received from, to:"
    check = tf.debugging.Assert(ops.all(valid), [*message, tf.reduce_min(ids), tf.reduce_max(ids)])
    with tf.control_dependencies([check]):
        return tf.identity(ids)


def _checked_range(ids: Tensor, size: Tensor, what: str) -> Tensor:
    """Which ids are in range. If that is known now, and some are not, raises."""
    valid = ops.logical_and(ids >= 0, ids < size)
    if is_concrete(valid) and not np.all(valid):
        bad = np.asarray(ids)[~np.asarray(valid)][:5].tolist()
        raise ValueError(f"Expected {what} in the range [0, {size}). Received: {bad}")
    return valid


def keras_mask(x: Tensor) -> Tensor:
    """The mask that a layer left on its output, or None."""
    return getattr(x, "_keras_mask", None)


def serialize_shared(instance: object) -> Config:
    """A config from which a saved model restores one object for all who held it.

    Keras marks an object as shared from its second sighting, too late for the first's config.
    """
    keras.saving.serialize_keras_object(instance)
    return keras.saving.serialize_keras_object(instance)


def geometry_dtype(dtype: Policy) -> str:
    """The dtype to compute in under a layer's `dtype` argument: never less than float32."""
    policy = keras.config.dtype_policy() if dtype is None else keras.dtype_policies.get(dtype)
    return "float64" if policy.variable_dtype == "float64" else "float32"
