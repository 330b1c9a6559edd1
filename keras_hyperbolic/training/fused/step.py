"""Takes a model's fused steps in Keras's `fit`, on threads, and in the variables' own memory."""

import collections
import contextlib
import ctypes
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from typing import Any, NamedTuple

import keras
import numba
import numpy as np
import tensorflow as tf

from keras_hyperbolic._keras import backend
from keras_hyperbolic._utils.typing import Scores, Tensor
from keras_hyperbolic.data import sampler as sampling
from keras_hyperbolic.data.sampler import Arrays, Sampler, Share
from keras_hyperbolic.training.fused.work import Work

_FLOATS_A_THREAD = 50_000  # With a smaller part of a step, a thread mostly waits.

Batch = tuple[np.ndarray, np.ndarray]
"""The ids `[examples, places]`, and one more array with a row for each example."""


class FusedStep(NamedTuple):
    """A model's step, in the two phases that `rows` describes."""

    variables: Sequence[keras.Variable]
    """What both phases take as `tables`. All have the same width."""
    arrange: Callable[[Arrays], Batch]
    """Turns a stack of the sampler's batches into a stack of `Batch`."""
    take: Callable[[tuple[np.ndarray, ...], Work], None]
    """Does one part of the work after another. Each thread calls it."""
    correction: Callable[[np.ndarray], Any] = np.ones_like
    """For some steps, counted from 0, the optimizer's factor on the learning rate."""


class TrainFunction:
    """Stands in for `model.train_function`, for epochs of `steps` batches.

    It draws the batches itself, and leaves Keras's iterator, which has the same ones, unread.
    """

    def __init__(
        self, model: keras.Model, step: FusedStep, sampler: Sampler, share: Share, steps: int
    ) -> None:
        self._model, self._step, self._sampler, self._share = model, step, sampler, share
        self._epoch, self._taken, self._next = steps, 0, -1
        self._first = np.full(sum(v.shape[0] for v in step.variables), -1, np.int32)
        self._gradients = np.empty(0, np.float32)
        self._workers = futures.ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
        self._drawers = futures.ThreadPoolExecutor(sampling.threads())
        self._count = tf.function(
            self._counted, input_signature=[tf.TensorSpec([None])], autograph=False
        )
        self._rates = tf.function(
            self._scheduled, input_signature=[tf.TensorSpec([None], tf.int64)], autograph=False
        )

    def __call__(self, _: object) -> Scores:
        count = min(self._model.steps_per_execution, self._epoch - self._taken % self._epoch)
        if (start := backend.batches_seen(self._model.optimizer)) != self._next:
            self._batches = self._batches_from(start)
        self._taken, self._next = self._taken + count, start + count
        steps = np.arange(start, self._next)
        rates = (self._rates(steps).numpy() * self._step.correction(steps)).astype(np.float32)
        batches = list(itertools.islice(self._batches, count))
        with contextlib.ExitStack() as stack:
            tables = tuple(stack.enter_context(self._memory(v)) for v in self._step.variables)
            losses = self._take(tables, batches, rates)
        return self._count(losses)

    def close(self) -> None:
        self._workers.shutdown()
        self._drawers.shutdown(cancel_futures=True)

    def _take(
        self, tables: tuple[np.ndarray, ...], batches: list[Batch], rates: np.ndarray
    ) -> np.ndarray:
        """Returns each step's loss."""
        ids, extra = map(np.stack, zip(*batches, strict=True))
        if self._gradients.shape[:2] != ids.shape[1:]:
            self._gradients = np.empty((*ids.shape[1:], tables[0].shape[1]), np.float32)
        useful = math.ceil(self._gradients.size / _FLOATS_A_THREAD)
        threads = min(numba.config.NUMBA_NUM_THREADS, useful)  # type: ignore[attr-defined]
        losses, (later, distinct) = np.empty(ids.shape[:2]), np.empty((2, ids[0].size), np.int32)
        scratch = self._gradients, self._first, later, distinct, np.zeros(3, np.int64)
        work = Work(ids, extra, rates, losses, *scratch, parts=8 * threads if threads > 1 else 1)
        others = [self._workers.submit(self._step.take, tables, work) for _ in range(threads - 1)]
        try:
            if others:  # This thread leaves its core to the drawing, while that lasts.
                futures.wait([*others, self._drawing[-1]], return_when=futures.FIRST_COMPLETED)
            self._step.take(tables, work)
        finally:  # The variables' memory must outlast every thread, even after Ctrl-C.
            for other in others:
                other.result()
        return losses.sum(axis=1).astype(np.float32)

    def _batches_from(self, step: int) -> Iterator[Batch]:
        """The batches from `step` on, whose chunks are drawn ahead on other threads."""
        self._drawing = drawing = collections.deque[Any]()
        for chunk in self._sampler.plan(step, 2**62):
            drawing.append(self._drawers.submit(self._draw, *chunk))
            if len(drawing) > sampling.threads():
                yield from zip(*drawing.popleft().result(), strict=True)

    def _draw(self, step: int, count: int) -> Batch:
        stack = self._sampler.stack(step, count, self._share)
        self._model._check_ids(stack)  # The kernels check no bounds.
        ids, extra = self._step.arrange(stack)
        return np.ascontiguousarray(ids, np.int32), np.ascontiguousarray(extra)

    @contextlib.contextmanager
    def _memory(self, variable: keras.Variable) -> Iterator[np.ndarray]:
        """The variable's own buffer, to write to, so that any callback sees it with no copy."""
        (local,) = self._model.distribute_strategy.experimental_local_results(variable.value)
        with tf.device(local.device):
            # A sparse read gives the variable a buffer that no other tensor shares, but would
            # make each later read a copy.
            local.sparse_read([0])
            tf.raw_ops.DisableCopyOnRead(resource=local.handle)
            shared = np.asarray(memoryview(local.value()))
        writable = (ctypes.c_float * shared.size).from_address(shared.ctypes.data)
        yield np.ctypeslib.as_array(writable).reshape(shared.shape)

    def _scheduled(self, steps: Tensor) -> Tensor:
        rate: Tensor = backend.schedule_of(self._model.optimizer)
        return tf.broadcast_to(rate(steps) if callable(rate) else rate.value, tf.shape(steps))

    def _counted(self, losses: Tensor) -> Scores:
        """Advances the optimizer's step and the mean loss, and returns the logs."""
        model = self._model
        model.optimizer.iterations.assign_add(tf.size(losses, tf.int64))
        model.distribute_strategy.run(model.metrics[0].update_state, (losses,))
        return model.get_metrics_result()
