"""Checks on the values of tensors, which name a fault even from inside a compiled step.

XLA cannot raise. There a failed check leaves its message with the layer or metric that made it,
which raises when `fit` or `evaluate` reads the results.
"""

import contextlib
import contextvars
import functools
import warnings
from collections.abc import Iterator

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._keras import backend
from keras_hyperbolic._utils.typing import Config, Tensor

if backend.TENSORFLOW:
    import tensorflow as tf

_IN_GRAPH = "keras_hyperbolic_checks"
_UNCHECKED = contextvars.ContextVar("unchecked", default=False)


@contextlib.contextmanager
def unchecked() -> Iterator[None]:
    """Compiles no checks, for a model that has checked its inputs itself."""
    token = _UNCHECKED.set(True)
    try:
        yield
    finally:
        _UNCHECKED.reset(token)


class Checks:
    """The checks of one layer or metric."""

    def __init__(self, is_read: bool = True) -> None:
        self._is_read = is_read
        self._messages: list[str] = []
        self._flag: Tensor = None  # One more than the number of a failed check's message.
        self._failed: str | None = None
        self.passed: Tensor = True
        """Where nobody reads the checks, whether all that could not raise have held."""

    @classmethod
    def of_step(cls) -> "Checks":
        """For a loss, whose results nobody reads: a layer's, in the step that is being traced."""
        offered = tf.compat.v1.get_collection(_IN_GRAPH) if backend.TENSORFLOW else []
        return offered[0] if offered else cls(is_read=False)

    def offer(self) -> None:
        """Lets `of_step` find these."""
        if backend.TENSORFLOW and backend.in_xla():
            tf.compat.v1.add_to_collection(_IN_GRAPH, self)

    def require(self, ok: Tensor, message: str, *details: Tensor) -> bool:
        """Raises `message` unless all of `ok` is true. Returns whether that happens in the step."""
        ok = ops.all(ok)
        if backend.is_concrete(ok):
            if not ok:
                raise ValueError(message)
            return True
        if _UNCHECKED.get():
            return True
        if backend.TENSORFLOW and not backend.in_xla():
            tf.debugging.Assert(ok, [message, *details])
            return True
        if message not in self._messages:
            self._messages.append(message)
        if not self._is_read:
            self.passed = ops.logical_and(self.passed, ok)
        if backend.JAX:
            import jax

            note = functools.partial(self._note, message)
            jax.lax.cond(ok, lambda: None, lambda: jax.debug.callback(note))
        elif backend.TENSORFLOW and self._is_read and not tf.distribute.has_strategy():
            if self._flag is None:
                with tf.init_scope():
                    self._flag = tf.Variable(0.0, trainable=False)
            self._flag.assign(tf.where(ok, self._flag, self._messages.index(message) + 1.0))
        return False

    def require_in_range(self, ids: Tensor, size: Tensor, what: str) -> bool:
        """`require` for `in_range`."""
        known = f"[0, {size})" if isinstance(size, int) else "from 0 to under their number"
        message = f"Expected {what} in the range {known}. Received one that is out of range."
        ends = (tf.reduce_min(ids), tf.reduce_max(ids)) if backend.TENSORFLOW else ()
        details = ("The highest allowed, and the least and highest received:", size - 1, *ends)
        return self.require(in_range(ids, size, what), message, *details)

    def require_probabilities(self, scores: Tensor, whole: bool) -> Tensor:
        """Which rows of `scores` are probabilities, adding up to 1 if `whole`. All have to be."""
        valid = are_probabilities(scores, whole)
        self.require(
            ops.logical_or(valid, ops.any(ops.isnan(scores), axis=-1)),
            "Expected probabilities. For logits, say `from_logits=True`.",
        )
        return valid

    def _note(self, message: str) -> None:
        self._failed = message
        warnings.warn(message, stacklevel=1)  # For a loss, whose checks nobody reads.

    def clear(self) -> None:
        self._failed = None
        if self._flag is not None:
            self._flag.assign(0.0)

    def report(self) -> None:
        """Raises the message of a check that has failed since `clear`, unless in a traced step."""
        if backend.TENSORFLOW and not tf.executing_eagerly():
            return
        number = 0 if self._flag is None else int(np.asarray(self._flag))
        if message := self._messages[number - 1] if number else self._failed:
            self.clear()
            raise ValueError(message)

    def watchers(self) -> list[keras.Metric]:
        """What a layer adds to its metrics: nothing until a check has been compiled."""
        return [self._watcher] if self._messages else []

    @functools.cached_property
    def _watcher(self) -> keras.Metric:
        return _Watcher(self)


class _Watcher(keras.metrics.Metric):
    """Logs nothing, and raises the message of a check that failed since the epoch began."""

    def __init__(self, checks: Checks) -> None:
        super().__init__(name="checks", dtype="float32")
        self._checks = checks

    def update_state(self, *args: Tensor, **kwargs: Tensor) -> None:
        pass

    def reset_state(self) -> None:
        self._checks.clear()

    def result(self) -> Config:
        self._checks.report()
        return {}


def in_range(ids: Tensor, size: Tensor, what: str) -> Tensor:
    """Which `ids` are from 0 to under `size`. If it is known now that some are not, raises."""
    valid = ops.logical_and(ids >= 0, ids < size)
    if backend.is_concrete(valid) and not ops.all(valid):
        bad = ops.convert_to_numpy(ids)[~ops.convert_to_numpy(valid)][:5].tolist()
        raise ValueError(f"Expected {what} in the range [0, {size}). Received: {bad}")
    return valid


def are_probabilities(rows: Tensor, whole: bool) -> Tensor:
    """Which `rows` lie from 0 to 1, and if `whole`, add up to 1 as far as half precision does."""
    inside = ops.all(ops.logical_and(rows >= 0, rows <= 1), axis=-1)
    return ops.logical_and(inside, ops.abs(ops.sum(rows, axis=-1) - 1) < 0.02) if whole else inside
