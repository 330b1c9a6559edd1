"""All that the layers and optimizers need from one back end, or from the internals of Keras."""

import weakref
from collections.abc import Callable, MutableMapping
from typing import Any, TypeAlias

import keras
import numpy as np
from keras import ops
from keras.src.backend.common import global_state, symbolic_scope, tensor_attributes

from keras_hyperbolic._utils.typing import Point, Tensor

Policy: TypeAlias = str | keras.DTypePolicy | None

TENSORFLOW, JAX = (keras.backend.backend() == name for name in ("tensorflow", "jax"))
if TENSORFLOW:
    import tensorflow as tf
    from tensorflow.python.eager import record


def is_concrete(x: Tensor) -> bool:
    """Whether `x` has a value now, rather than being traced."""
    if TENSORFLOW:
        return hasattr(x, "numpy")
    if JAX:
        import jax

        return not isinstance(x, jax.core.Tracer)
    import torch

    return not (symbolic_scope.in_symbolic_scope() or torch.compiler.is_compiling())


def in_xla() -> bool:
    """Whether TensorFlow is tracing a function that XLA will compile."""
    return tf.__internal__.get_enclosing_xla_context() is not None


def traced(function: Callable[[Tensor], Point], like: np.ndarray) -> Callable[[Tensor], Point]:
    """`function` as a TensorFlow graph, for arrays of the rank and dtype of `like`."""
    if not TENSORFLOW:
        return function
    signature = [tf.TensorSpec([None] * like.ndim, like.dtype)]
    return tf.function(lambda x: function(x), input_signature=signature, autograph=False)


def product_bits() -> int:
    """How many bits of each factor a float32 matrix product may keep, at worst."""
    if TENSORFLOW:
        kinds = {device.device_type.lower() for device in tf.config.list_physical_devices()}
    elif JAX:
        import jax

        kinds = {jax.default_backend()}
    else:
        import torch

        kinds = {"gpu"} if torch.backends.cuda.matmul.allow_tf32 else set()
    return 8 if "tpu" in kinds else 11 if "gpu" in kinds else 24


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


def keras_mask(x: Tensor) -> Tensor:
    """The mask that a layer left on its output, or None."""
    return tensor_attributes.get_tensor_attr(x, "_keras_mask")


def tag(x: Tensor, name: str, value: object) -> Tensor:
    """Leaves a note on a layer's output for a loss or a metric, as Keras does with a mask."""
    tensor_attributes.set_tensor_attr(x, f"_keras_{name}", value)
    return x


def tag_of(x: Tensor, name: str) -> Any:
    return tensor_attributes.get_tensor_attr(x, f"_keras_{name}")


def outermost() -> keras.Layer | None:
    """The layer or model whose call is under way, if one is."""
    return getattr(global_state.get_global_attribute("current_call_ctx"), "entry_layer", None)


def layers_called() -> list[keras.Layer]:
    """`outermost()` and all the layers in it, which are listed once for each call."""
    context = global_state.get_global_attribute("current_call_ctx")
    if context is not None and not hasattr(context, "all_layers"):
        context.all_layers = context.entry_layer._flatten_layers()
    return getattr(context, "all_layers", [])


def is_differentiating() -> bool:
    """Whether a TensorFlow tape is recording."""
    return TENSORFLOW and record.could_possibly_record()


def maker(output: keras.KerasTensor) -> keras.Operation:
    """The layer that gives a functional model's `output`, inside any model that it is part of."""
    operation, _, index = output._keras_history
    inner = getattr(operation, "outputs", None) if isinstance(operation, keras.Model) else None
    return maker(inner[index]) if inner else operation


def is_saving() -> bool:
    """Whether configs are being written to a `.keras` file, which holds the weights too."""
    return global_state.get_global_attribute("shared_objects/id_to_config_map") is not None


def latest_copies() -> MutableMapping[str, Any]:
    """Shared objects that were rebuilt from configs, kept in Keras's session while they live."""
    default: MutableMapping[str, Any] = weakref.WeakValueDictionary()
    return global_state.get_global_attribute("keras_hyperbolic/copies", default, True)


def geometry_dtype(dtype: Policy) -> str:
    """The dtype to compute in under a layer's `dtype` argument: never less than float32."""
    policy = keras.config.dtype_policy() if dtype is None else keras.dtype_policies.get(dtype)
    return "float64" if policy.variable_dtype == "float64" else "float32"
