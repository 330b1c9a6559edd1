"""The step of a model whose weights are mirrored on several replicas."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import keras

from keras_hyperbolic import _backend
from keras_hyperbolic._typing import Tensor

if _backend.TENSORFLOW:
    import tensorflow as tf

Logs = dict[str, Tensor]


class MultiWorkerMixin:
    """Makes a model's stock `fit` and `evaluate` work, and run fast, on mirrored replicas.

    Under `MultiWorkerMirroredStrategy` they fail without it. Under that and `MirroredStrategy`, it
    also lets `steps_per_execution` and `jit_compile=True` work: XLA then compiles each replica's
    gradients and row updates, on either side of the collective. Put it before the Keras class.
    Under any other strategy or back end it changes nothing.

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
        # XLA cannot hold a collective, so Keras would switch it off for the whole step.
        several = _has_several(self)
        self._jit_in_parts = wanted and several
        keras.Model.jit_compile.fset(self, wanted and not several)

    def _maybe_symbolic_build(self: Any, iterator: Any = None, data_batch: Tensor = None) -> None:
        # Keras averages the replicas' first batches, which fails across workers, and on integers.
        if iterator is not None and _is_mirrored(self):
            _, _, batches = next(iter(iterator))
            data_batch = self.distribute_strategy.experimental_local_results(next(batches))[0]
            iterator = None
        super()._maybe_symbolic_build(iterator, data_batch)  # type: ignore[misc]

    def _make_function(
        self: Any, step: Callable[[Tensor], Logs], *args: object, **kwargs: object
    ) -> Callable[[Iterator[Tensor]], Logs]:
        if not _has_several(self):
            return super()._make_function(step, *args, **kwargs)  # type: ignore[misc]
        if self._jit_in_parts and _can_be_parted(self, step):
            step = _in_parts(self)
        return _distributed(self, step)


def _is_mirrored(model: keras.Model) -> bool:
    return _backend.is_mirrored(getattr(model, "distribute_strategy", None))


def _has_several(model: keras.Model) -> bool:
    """Whether a step needs a collective. One replica's is Keras's own, whole under XLA."""
    return _is_mirrored(model) and model.distribute_strategy.num_replicas_in_sync > 1


def _can_be_parted(model: keras.Model, step: Callable[[Tensor], Logs]) -> bool:
    """Whether this is Keras's own training step, with no collective before the update."""
    return (
        getattr(step, "__func__", None) is keras.Model.train_step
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
        model._loss_tracker.update_state(loss * _backend.replica_count(), sample_weight=rows)
        logs = model.compute_metrics(x, y, predicted, sample_weight=weights)
        return tape.gradient(scaled, model.trainable_weights), logs

    def step(data: Tensor) -> Logs:
        found, logs = gradients(data)
        _backend.innermost(model.optimizer)._jit_rows = True
        model.optimizer.apply(found, model.trainable_weights)
        return logs

    return step


def _distributed(
    model: keras.Model, step: Callable[[Tensor], Logs]
) -> Callable[[Iterator[Tensor]], Logs]:
    """A function that runs `steps_per_execution` of an iterator's batches, and gives the logs."""
    strategy = model.distribute_strategy

    def graph(function: Callable[..., Logs], **options: bool) -> Callable[..., Logs]:
        traced = tf.function(function, reduce_retracing=True, autograph=False, **options)
        return function if model.run_eagerly else traced

    on_batch = graph(lambda batch: strategy.run(step, (batch,)), jit_compile=model.jit_compile)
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
