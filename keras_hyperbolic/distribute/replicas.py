"""The step of a model under a tf.distribute strategy, which is the same for all of them."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import keras

from keras_hyperbolic._keras import backend
from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.distribute import strategies

if backend.TENSORFLOW:
    import tensorflow as tf

Logs = dict[str, Tensor]


class MultiWorkerMixin:
    """Makes a model's stock `fit` and `evaluate` work, and run fast, under any strategy.

    Without it, Keras's `fit` fails under `MultiWorkerMirroredStrategy`, and `steps_per_execution`
    and `jit_compile=True` fail under most other strategies. With it, XLA compiles each replica's
    gradients and row updates, on either side of the point where the replicas' gradients meet.

    List it before the Keras class among the bases. It changes nothing for a model that was built
    outside a strategy's scope, or under another back end.

    >>> class MyModel(MultiWorkerMixin, keras.Model):
    ...     pass
    >>> inputs = keras.Input((3,))
    >>> model = MyModel(inputs, keras.layers.Dense(1)(inputs))
    """

    _jit_in_parts = False

    @property
    def jit_compile(self) -> bool:
        return super().jit_compile  # type: ignore[misc]

    @jit_compile.setter
    def jit_compile(self: Any, wanted: bool) -> None:
        # XLA cannot hold `strategy.run`, with its collectives and its moves between devices.
        self._jit_in_parts = wanted and bool(strategies.of(self))
        keras.Model.jit_compile.fset(self, wanted and not strategies.of(self))

    def _maybe_symbolic_build(self: Any, iterator: Any = None, data_batch: Tensor = None) -> None:
        # Keras averages the replicas' first batches, which fails across workers, and on integers.
        if iterator is not None and strategies.of(self):
            _, _, batches = next(iter(iterator))
            data_batch = self.distribute_strategy.experimental_local_results(next(batches))[0]
            iterator = None
        super()._maybe_symbolic_build(iterator, data_batch)  # type: ignore[misc]

    def _make_function(
        self: Any, step: Callable[[Tensor], Logs], *args: object, **kwargs: object
    ) -> Callable[[Iterator[Tensor]], Logs]:
        if strategies.of(self) is None:
            return super()._make_function(step, *args, **kwargs)  # type: ignore[misc]
        for variable in self.metrics_variables:
            variable.assign_add = functools.partial(_add_in_place, variable.value)
        if self._jit_in_parts and _can_be_parted(self, step):
            step = _in_parts(self)
        return _distributed(self, step)


def _add_in_place(variable: "tf.Variable", value: Tensor) -> None:
    """Keras assigns `variable + value`, so replicas that share a variable would each add it."""
    variable.assign_add(tf.cast(value, variable.dtype))


def _can_be_parted(model: keras.Model, step: Callable[[Tensor], Logs]) -> bool:
    """Whether this is Keras's own training step, with no collective before the update.

    XLA also needs each replica's variables on its own device, which central storage does not give.
    """
    devices = model.distribute_strategy.extended
    return (
        len(devices.parameter_devices) == len(devices.worker_devices)
        and getattr(step, "__func__", None) is keras.Model.train_step
        and all(layer.supports_jit for layer in model._flatten_layers())
        and all(variable.aggregation == "none" for variable in model.non_trainable_variables)
        and not any(getattr(layer, "synchronized", False) for layer in model._flatten_layers())
    )


def _in_parts(model: keras.Model) -> Callable[[Tensor], Logs]:
    """Keras's training step, compiled up to the point where the replicas' gradients meet."""

    @tf.function(jit_compile=True, reduce_retracing=True, autograph=False)
    def gradients(data: Tensor) -> tuple[list[Tensor], Logs]:
        x, y, weights = keras.utils.unpack_x_y_sample_weight(data)
        with tf.GradientTape() as tape:
            predicted = model(x, training=True) if model._call_has_training_arg else model(x)
            loss = model._compute_loss(x, y, predicted, weights, training=True)
            scaled = model.optimizer.scale_loss(loss)
        rows = tf.shape(keras.tree.flatten(x)[0])[0]
        model._loss_tracker.update_state(loss * backend.replica_count(), sample_weight=rows)
        logs = model.compute_metrics(x, y, predicted, sample_weight=weights)
        return tape.gradient(scaled, model.trainable_weights), logs

    def step(data: Tensor) -> Logs:
        found, logs = gradients(data)
        backend.innermost(model.optimizer)._jit_rows = True
        model.optimizer.apply(found, model.trainable_weights)
        return logs

    return step


def _distributed(
    model: keras.Model, step: Callable[[Tensor], Logs]
) -> Callable[[Iterator[Tensor]], Logs]:
    """A function that runs `steps_per_execution` of an iterator's batches, and gives the logs."""
    strategy = model.distribute_strategy

    def graph(function: Callable[..., Logs]) -> Callable[..., Logs]:
        traced = tf.function(function, reduce_retracing=True, autograph=False)
        return function if model.run_eagerly else traced

    on_batch = graph(lambda batch: strategy.run(step, (batch,)))
    # In one graph with the step, the optimizer would count it before the batch has come.
    fetch = graph(lambda batches: next(batches))
    mean = graph(lambda logs: {name: strategy.reduce("MEAN", x, None) for name, x in logs.items()})

    def run(batches: Iterator[Tensor]) -> Logs:
        if not isinstance(batches, tf.distribute.DistributedIterator):  # From `train_on_batch`.
            return mean(on_batch(next(batches)))
        logs = on_batch(fetch(batches))  # At the end of the data this raises, as Keras expects.
        # The loop is Python's, as TensorFlow's fails on a distributed batch that may be missing.
        with contextlib.suppress(tf.errors.OutOfRangeError, StopIteration):
            for _ in range(model.steps_per_execution - 1):
                logs = on_batch(fetch(batches))
        return mean(logs)

    return run
