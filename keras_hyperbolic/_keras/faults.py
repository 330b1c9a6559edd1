"""Checks on the values of tensors, which name a fault even from inside a compiled step.

XLA cannot raise. There a failed check leaves its message, which a metric of the model raises when
`fit` or `evaluate` reads its results.
"""

import contextlib
import contextvars
import warnings
from collections.abc import Iterator

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._keras import backend
from keras_hyperbolic._utils.typing import Config, Tensor

if backend.TENSORFLOW:
    import tensorflow as tf

_MESSAGES: list[str] = []
_FLAGS: dict[str, Tensor] = {}  # By device: one more than the number of a failed check's message.
_UNCHECKED = contextvars.ContextVar("unchecked", default=False)


@contextlib.contextmanager
def unchecked() -> Iterator[None]:
    """Compiles no checks, for a model that has checked its inputs itself."""
    token = _UNCHECKED.set(True)
    try:
        yield
    finally:
        _UNCHECKED.reset(token)


def require(ok: Tensor, message: str, *details: Tensor) -> bool:
    """Raises `message` unless all of `ok` is true. Returns whether that happens within the step."""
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
    if message not in _MESSAGES:
        _MESSAGES.append(message)
    number = _MESSAGES.index(message) + 1
    if backend.JAX:
        import jax

        jax.lax.cond(ok, lambda: None, lambda: jax.debug.callback(lambda: _note(number)))
    elif backend.TENSORFLOW and not tf.distribute.has_strategy():
        with tf.init_scope():
            if (device := tf.zeros(()).device) not in _FLAGS:
                _FLAGS[device] = tf.Variable(0.0, trainable=False)
        _FLAGS[device].assign(tf.where(ok, _FLAGS[device], float(number)))
    return False


def in_range(ids: Tensor, size: Tensor, what: str) -> Tensor:
    """Which `ids` are from 0 to under `size`. If it is known now that some are not, raises."""
    valid = ops.logical_and(ids >= 0, ids < size)
    if backend.is_concrete(valid) and not ops.all(valid):
        bad = ops.convert_to_numpy(ids)[~ops.convert_to_numpy(valid)][:5].tolist()
        raise ValueError(f"Expected {what} in the range [0, {size}). Received: {bad}")
    return valid


def require_in_range(ids: Tensor, size: Tensor, what: str) -> bool:
    """`require` for `in_range`."""
    known = f"[0, {size})" if isinstance(size, int) else "from 0 to under their number"
    message = f"Expected {what} in the range {known}. Received one that is out of range."
    ends = (tf.reduce_min(ids), tf.reduce_max(ids)) if backend.TENSORFLOW else ()
    details = ("The highest allowed, and the least and highest received:", size - 1, *ends)
    return require(in_range(ids, size, what), message, *details)


def _note(number: int) -> None:
    _FLAGS["host"] = np.array(number)
    warnings.warn(_MESSAGES[number - 1], stacklevel=1)  # For a model with no `Watcher`.


class Watcher(keras.metrics.Metric):
    """Logs nothing, and raises the message of a check that failed since the epoch began."""

    def update_state(self, *args: Tensor, **kwargs: Tensor) -> None:
        pass

    def reset_state(self) -> None:
        _FLAGS.pop("host", None)
        for flag in _FLAGS.values():
            flag.assign(0.0)

    def result(self) -> Config:
        if backend.TENSORFLOW and not tf.executing_eagerly():
            return {}
        if number := max((int(np.asarray(flag)) for flag in _FLAGS.values()), default=0):
            self.reset_state()
            raise ValueError(_MESSAGES[number - 1])
        return {}


_WATCHER = Watcher(name="checks", dtype="float32")


def watchers() -> list[keras.Metric]:
    """What a layer adds to its metrics: nothing until a check has been compiled."""
    return [_WATCHER] if _MESSAGES else []
