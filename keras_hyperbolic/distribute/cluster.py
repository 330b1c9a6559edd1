"""Collectives between the workers of a cluster, outside a model's step."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.data.sampler import Share
from keras_hyperbolic.data.workers import Workers

_BLOCK = 1 << 21  # Numbers that `joined` sends at once.


class Cluster(Workers):
    """The workers of a `MultiWorkerMirroredStrategy`."""

    def __init__(self, strategy: tf.distribute.Strategy) -> None:
        self._strategy, self._local = strategy, len(strategy.extended.worker_devices)
        self._functions: dict[Any, Callable[[Tensor], Tensor]] = {}
        replicas = strategy.experimental_distribute_values_from_function(
            lambda context: context.replica_id_in_sync_group
        )
        first = int(strategy.experimental_local_results(replicas)[0])
        self.share = Share(first // self._local, strategy.num_replicas_in_sync // self._local)

    def all_reduce(self, vector: Tensor) -> Tensor:
        """The sum of each worker's `vector`, a tensor of one axis."""

        def reduce(x: Tensor) -> Tensor:
            context = tf.distribute.get_replica_context()
            # Each of a worker's replicas brings the same numbers, and only the first one's count.
            counts = tf.cast(context.replica_id_in_sync_group % self._local == 0, x.dtype)
            return context.all_reduce("SUM", x * counts)

        def run(x: Tensor) -> Tensor:
            return self._strategy.experimental_local_results(self._strategy.run(reduce, (x,)))[0]

        if vector.dtype not in self._functions:
            signature = [tf.TensorSpec([None], vector.dtype)]
            self._functions[vector.dtype] = tf.function(
                run, input_signature=signature, autograph=False
            )
        return self._functions[vector.dtype](vector)

    def sum(self, values: Any) -> np.ndarray:
        values = np.asarray(values)
        sent = values.astype(np.result_type(values.dtype, np.float32), copy=False).reshape(-1)
        return self.all_reduce(tf.constant(sent)).numpy().reshape(values.shape).astype(values.dtype)

    def gather(self, value: Any) -> list[Any]:
        (worker, workers), text = self.share, json.dumps(value).encode()
        size = int(self.sum(np.eye(workers, dtype=int)[worker] * len(text)).max())
        words = np.frombuffer(text.ljust(size + -size % 4), np.uint32)
        texts = np.zeros((workers, len(words)), np.uint32)
        texts[worker] = words
        return [json.loads(row.tobytes()) for row in self.sum(texts)]

    def joined(self, rows: np.ndarray) -> np.ndarray:
        (worker, workers), total = self.share, int(self.sum(len(rows)))
        whole = rows if worker else np.empty((total, *rows.shape[1:]), rows.dtype)
        step = workers * max(_BLOCK // workers // max(rows[:1].size, 1), 1)
        for start in range(0, total, step):
            block = np.zeros((min(step, total - start), *rows.shape[1:]), rows.dtype)
            block[worker::workers] = rows[start // workers : (start + step) // workers]
            block = self.sum(block)
            if not worker:
                whole[start : start + step] = block
        return whole
