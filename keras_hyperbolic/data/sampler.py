"""What all pipelines share: batches that depend on a seed and a step alone."""

import abc
import itertools
import math
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Shape, Tensor

if TYPE_CHECKING:
    import tensorflow as tf

Arrays = dict[str, np.ndarray]
Batch = dict[str, Tensor]

LANES = 8
"""A batch is cut into this many lanes of rows, each drawn apart, so that workers can share it."""


class Share(NamedTuple):
    """One worker's equal part of every batch."""

    worker: int = 0
    workers: int = 1


WHOLE = Share()


class Draw(NamedTuple):
    """One lane's examples for some steps in a row."""

    rng: np.random.Generator
    common_rng: np.random.Generator
    """In the same state for every lane, for what a whole batch has in common."""
    epoch: int
    steps: int
    start: int
    """Its first example's place in the epoch."""
    size: int


class Sampler(abc.ABC):
    """Draws an epoch in chunks of steps, from generators keyed by seed, epoch, chunk and lane.

    Args:
        seed: With the step, this fixes every batch.
        rows: Examples a batch.
        steps_per_epoch: Batches an epoch.
        chunk_steps: Batches drawn at once.
    """

    def __init__(self, seed: int, rows: int, steps_per_epoch: int, chunk_steps: int) -> None:
        self.seed = checks.integer("seed", seed, 0)
        self.rows, self.steps_per_epoch = rows, steps_per_epoch
        self.chunk_steps = min(max(chunk_steps, 1), steps_per_epoch)

    @abc.abstractmethod
    def sample(self, draw: Draw) -> Arrays:
        """Arrays with a row for each of `draw.size` examples."""

    @abc.abstractmethod
    def shapes(self) -> dict[str, tuple[Shape, str]]:
        """The shape and dtype of each array of one example."""

    def element(self, batch: Batch) -> Batch | tuple[Tensor, ...]:
        """Arranges a batch's tensors as `fit` takes them."""
        return batch

    def suited_to(self, model: Any) -> "Sampler":
        """The sampler that `fit` uses for `model`, where a default depends on the model."""
        return self

    def stacks(self, step: int, count: int, share: Share = WHOLE) -> Iterator[Arrays]:
        """`count` batches from the global `step` on, in arrays of `[steps, rows, ...]`."""
        return (self.stack(first, size, share) for first, size in self.plan(step, count))

    def dataset(
        self,
        position: Callable[[], int] | None = None,
        steps: int | None = None,
        share: Share = WHOLE,
        replicas: int = 1,
    ) -> "tf.data.Dataset":
        """A dataset of `steps` batches, by default an epoch's.

        Each iteration starts at the step that `position` returns: by default, at the next epoch.
        The dataset's `sampler` attribute lets our models key it by their own step instead. Of
        each batch it draws only a `share`, and gives that as an element for each of `replicas`.
        """
        import keras

        from keras_hyperbolic.data.py_dataset import Batches

        count = self.steps_per_epoch if steps is None else steps
        if keras.backend.backend() == "tensorflow":
            start = position or itertools.count(0, self.steps_per_epoch).__next__
            dataset = self._tf_dataset(start, count, share, replicas)
        else:
            dataset = Batches(self._chunk_at, count, position)
        dataset.sampler = self
        return dataset

    def _chunk_at(self, step: int) -> list[Batch | tuple[Tensor, ...]]:
        """The batches from `step` to the end of its chunk."""
        stack = next(self.stacks(step, self.chunk_steps))
        typed = {k: stack[k].astype(dtype, copy=False) for k, (_, dtype) in self.shapes().items()}
        batches = zip(*typed.values(), strict=True)
        return [self.element(dict(zip(typed, batch, strict=True))) for batch in batches]

    def _tf_dataset(
        self, start: Callable[[], int], count: int, share: Share, replicas: int
    ) -> "tf.data.Dataset":
        import tensorflow as tf

        rows, shapes = self._rows_of(share.workers * replicas), self.shapes()

        def plan() -> np.ndarray:
            return np.array(list(self.plan(start(), count)), np.int64).reshape(-1, 2)

        def stack(chunk: np.ndarray) -> list[np.ndarray]:
            arrays = self.stack(int(chunk[0]), int(chunk[1]), share)
            return [arrays[name].astype(dtype, copy=False) for name, (_, dtype) in shapes.items()]

        def chunks(_: Tensor) -> tf.data.Dataset:
            planned = tf.reshape(tf.numpy_function(plan, [], tf.int64), (-1, 2))
            return tf.data.Dataset.from_tensor_slices(planned)

        def batches(chunk: Tensor) -> Batch:
            arrays = tf.numpy_function(stack, [chunk], [dtype for _, dtype in shapes.values()])
            named = zip(shapes.items(), arrays, strict=True)
            return {name: tf.reshape(x, (-1, rows, *shape)) for (name, (shape, _)), x in named}

        options = tf.data.Options()
        options.experimental_warm_start = False  # Keras makes iterators that it never reads.
        options.autotune.enabled = False
        # For a dataset that Keras spreads itself: each worker draws it all, and keeps its part.
        options.experimental_distribute.auto_shard_policy = (
            tf.data.experimental.AutoShardPolicy.DATA
        )
        plain = tf.autograph.experimental.do_not_convert
        return (
            tf.data.Dataset.range(1)
            .flat_map(plain(chunks))
            .map(plain(batches), num_parallel_calls=threads())
            .prefetch(1)
            .unbatch()
            .map(plain(lambda batch: self.element(batch)))
            .apply(tf.data.experimental.assert_cardinality(count * replicas))
            .with_options(options)
        )

    def plan(self, step: int, count: int) -> Iterator[tuple[int, int]]:
        """Cuts a run of steps where chunks end."""
        while count > 0:
            within = step % self.steps_per_epoch
            size = min(
                count, self.chunk_steps - within % self.chunk_steps, self.steps_per_epoch - within
            )
            yield step, size
            step, count = step + size, count - size

    def stack(self, step: int, count: int, share: Share) -> Arrays:
        """Some steps of one chunk, drawn from only the lanes that `share` has rows in."""
        epoch, within = divmod(step, self.steps_per_epoch)
        skipped = within % self.chunk_steps
        first = within - skipped
        steps = min(self.chunk_steps, self.steps_per_epoch - first)
        width, rows = self.rows // math.gcd(self.rows, LANES), self._rows_of(share.workers)
        low, high = share.worker * rows, (share.worker + 1) * rows

        def rng(purpose: int) -> np.random.Generator:
            return np.random.default_rng([self.seed, 1, epoch, first, purpose])

        # A sampler may sort its examples, as by length, so the steps are taken out of order.
        order = rng(LANES + 1).permutation(steps)[skipped : skipped + count]
        lanes = []
        for lane in range(low // width, -(-high // width)):
            start = first * self.rows + lane * steps * width
            drawn = self.sample(Draw(rng(lane), rng(LANES), epoch, steps, start, steps * width))
            kept = slice(max(low - lane * width, 0), high - lane * width)
            lanes.append(
                {k: x.reshape(steps, width, *x.shape[1:])[order, kept] for k, x in drawn.items()}
            )
        return {name: np.concatenate([lane[name] for lane in lanes], axis=1) for name in lanes[0]}

    def _rows_of(self, replicas: int) -> int:
        if self.rows % replicas:
            raise ValueError(
                f"A batch has {self.rows} rows, which {replicas} replicas cannot share equally. "
                "Change `batch_size`, or the number of replicas."
            )
        return self.rows // replicas


class RankingSampler(Sampler):
    """Batches for `SoftmaxRankingLoss`, in which the true candidate comes first."""

    def element(self, batch: Batch) -> tuple[Tensor, ...]:
        inputs = {name: ids for name, ids in batch.items() if name != "weights"}
        targets = batch["positives"] * 0
        return (inputs, targets, batch["weights"]) if "weights" in batch else (inputs, targets)


def threads() -> int:
    """How many chunks are drawn at once. Half the cores are left to the step."""
    return min(max((os.cpu_count() or 1) // 2, 1), 8)


def batch_for(examples: float, steps: int, low: int, high: int) -> int:
    """The power of two, from `low` to `high`, that spreads `examples` over about `steps` steps."""
    return int(np.clip(2 ** int(np.log2(max(examples / steps, 1))), low, high))
