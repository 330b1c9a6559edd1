"""Workers that take steps alone, and now and then merge what each has changed."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Scores, Tensor
from keras_hyperbolic.data.sampler import WHOLE
from keras_hyperbolic.distribute.cluster import Cluster
from keras_hyperbolic.distribute.merging import Table, merge
from keras_hyperbolic.distribute.strategies import STEPS_AT_ONCE


class SyncEvery(keras.callbacks.Callback):
    """A callback that lets each worker train its own copy of a model, and merges them now and then.

    Build the model *outside* `strategy.scope()`, and put this first among the callbacks of `fit`.
    The datasets of `kh.data` then give each worker its share of every batch. Shard a dataset of
    your own by `worker` and `workers`, into parts of equal length. The copies start from the first
    worker's weights. They are also merged before validation and at the end of each epoch.

    Only the rows that changed are sent. A row moves by the sum `S` of the workers' changes `d`,
    times `min(1, Σ|d|² / |S|²)`. So unrelated changes add up, and a change that all workers made
    alike is made once. The optimizer's state is averaged. The changes of trained weights travel as
    bfloat16, which rounds each by at most 0.4% of itself.

    Args:
        strategy: The `MultiWorkerMirroredStrategy` whose collectives carry the merge.
        steps: The number of steps between two merges.

    Attributes:
        worker: This worker's number, from 0.
        workers: The number of workers.
        bytes_reduced: The total size of what the merges have sent.
    """

    def __init__(self, strategy: tf.distribute.Strategy, steps: int) -> None:
        super().__init__()
        self.steps = checks.integer("steps", steps)
        if not isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy):
            raise checks.invalid("strategy", "a multi-worker one, to sync every N steps", strategy)
        self.steps_between_calls = max(n for n in range(1, STEPS_AT_ONCE + 1) if not steps % n)
        self.bytes_reduced = self._unmerged = self._batches = 0
        self._cluster, self._own = Cluster(strategy), set[int]()
        self.worker, self.workers = self.share = self._cluster.share

    def _keep_apart(self, variables: Sequence[keras.Variable]) -> None:
        """For workers with inputs of their own: no batch is shared, nor any of `variables`."""
        self.share, self._own = WHOLE, set(map(id, variables))

    @property
    def merged(self) -> bool:
        """Whether all workers hold the same model now."""
        return not self._unmerged

    def on_train_begin(self, logs: Scores | None = None) -> None:
        model = self.model
        if not model.built or model.distribute_strategy.num_replicas_in_sync > 1:
            raise ValueError("SyncEvery needs a model that is built, outside `strategy.scope()`.")
        if not model.optimizer.built:
            model.optimizer.build(model.trainable_variables)
        weights = [v for v in model.weights if keras.backend.is_float_dtype(v.dtype)]
        weights = [v for v in weights if id(v) not in self._own]
        state = [v for v in model.optimizer.variables if keras.backend.is_float_dtype(v.dtype)]
        firsts = self._sum([v.value * (1 if self.worker == 0 else 0) for v in weights])
        for weight, first in zip(weights, firsts, strict=True):
            weight.assign(first)
        self._tables = [Table(v, v.trainable) for v in weights] + [Table(v, False) for v in state]

    def on_epoch_begin(self, epoch: int, logs: Scores | None = None) -> None:
        self._batches = 0

    def on_train_batch_end(self, batch: int, logs: Scores | None = None) -> None:
        self._unmerged, self._batches = self._unmerged + batch + 1 - self._batches, batch + 1
        if self._unmerged >= self.steps:
            self._merge()

    def on_test_begin(self, logs: Scores | None = None) -> None:
        self._merge()

    def on_epoch_end(self, epoch: int, logs: Scores) -> None:
        self._merge()
        # Later callbacks must decide alike on every worker, or one would stop without the others.
        totals = self._sum([tf.constant(np.float32(value)) for value in logs.values()])
        logs |= {name: x.numpy() / self.workers for name, x in zip(logs, totals, strict=True)}

    def _merge(self) -> None:
        if not self.merged:
            merge(self._tables, self._sum)
            self._unmerged = 0

    def _sum(self, tensors: list[Tensor], dtype: tf.DType = tf.float32) -> list[Tensor]:
        """Each tensor's sum over the workers, in `dtype`, by one collective."""
        if not tensors:
            return []
        flat = tf.concat([tf.cast(tf.reshape(x, [-1]), dtype) for x in tensors], 0)
        self.bytes_reduced += dtype.size * len(flat)
        parts = tf.split(self._cluster.all_reduce(flat), [x.shape.num_elements() for x in tensors])
        return [tf.reshape(part, x.shape) for part, x in zip(parts, tensors, strict=True)]
