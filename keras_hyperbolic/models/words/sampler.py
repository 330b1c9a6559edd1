"""The tf.data pipeline of the word model."""

import math
from typing import TYPE_CHECKING

import numpy as np

from keras_hyperbolic import _checks
from keras_hyperbolic._typing import Shape
from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.cooccurrence import Cooccurrences
from keras_hyperbolic.data.drawing import UnigramTable, WeightedShuffle
from keras_hyperbolic.data.sampler import Arrays, Draw, RankingSampler, batch_for

if TYPE_CHECKING:
    import tensorflow as tf

_SLAB = 1024  # Pairs are read from disk in runs of this many.
_GROUPS = 8


def word_dataset(
    graph: Cooccurrences,
    *,
    seed: int = 0,
    count_power: float = 0.5,
    negative_power: float = 0.4,
    negatives: int = 32,
    batch_size: int | None = None,
    min_steps: int = 100,
    exclude_neighbors: bool = False,
) -> "tf.data.Dataset":
    """The seeded `tf.data.Dataset` that `build_word_model`'s `fit` takes.

    An epoch draws a pair that occurs `f` times `f ** count_power` times on average, each time
    facing either way. An example is a group of pairs that share negatives, and an element is
    `({"anchors", "positives", "negatives"}, targets)`.

    Args:
        graph: A `Cooccurrences`.
        seed: With the step, this fixes every batch.
        count_power: The paper's `c`.
        negative_power: Negatives are drawn by their count to this power. A lower one favours
            entailment, and a higher one similarity.
        negatives: Negatives a group.
        batch_size: Pairs a step, over all replicas, in 8 groups. The default grows with the graph.
        min_steps: An epoch of a small graph repeats it, to have at least this many steps.
        exclude_neighbors: Whether a negative does not count for an anchor that it is, or occurs
            near, as in the paper. The inputs then have `excluded`, and a pair takes 16 bytes.
    """
    return WordSampler(
        graph,
        seed,
        count_power,
        negative_power,
        negatives,
        batch_size,
        min_steps,
        exclude_neighbors,
    ).dataset()


class WordSampler(RankingSampler):
    def __init__(
        self,
        graph: Cooccurrences,
        seed: int,
        count_power: float,
        negative_power: float,
        negatives: int,
        batch_size: int | None,
        min_steps: int,
        exclude_neighbors: bool = False,
    ) -> None:
        self._pairs, self.negatives = graph.pairs, _checks.integer("negatives", negatives)
        self._power = _checks.number("count_power", count_power, 0, 1, ends="[]")
        _checks.number("negative_power", negative_power, 0, 1, ends="[]")
        self._unigrams = UnigramTable(graph.vocabulary.counts**negative_power)
        slabs = np.concatenate([self._slab_weights(chunk) for chunk in graph.chunks(2048 * _SLAB)])
        pairs = batch_for(slabs.sum(), 1000, 64, 2048) if batch_size is None else batch_size
        if _checks.integer("batch_size", pairs, 2 * _GROUPS) % _GROUPS:
            raise _checks.invalid("batch_size", f"a multiple of {_GROUPS}", batch_size)
        steps = max(math.ceil(slabs.sum() / pairs), _checks.integer("min_steps", min_steps))
        super().__init__(seed, _GROUPS, steps, chunk_steps=(1 << 19) // pairs)
        self._group, self._slabs = pairs // _GROUPS, WeightedShuffle(seed, slabs, steps * _GROUPS)
        self._neighbors = _Neighbors(graph) if exclude_neighbors else None

    def shapes(self) -> dict[str, tuple[Shape, str]]:
        pairs = (self._group,), "int32"
        shapes: dict[str, tuple[Shape, str]] = {"anchors": pairs, "positives": pairs}
        shapes["negatives"] = (self.negatives,), "int32"
        if self._neighbors:
            shapes["excluded"] = (self._group, self.negatives), "int32"
        return shapes

    def sample(self, draw: Draw) -> Arrays:
        rng, count = draw.rng, draw.size * self._group
        slabs, passed = self._slabs.covering(draw.epoch, draw.start, draw.size)
        starts = slabs.astype(np.int64) * _SLAB
        pairs = self._pairs[ragged.ranges(starts, np.minimum(len(self._pairs) - starts, _SLAB))]
        # Evenly spaced picks along the cumulative weights give each pair its share, to within one.
        along = (np.cumsum(self._weights(pairs)) - passed) * (self._group / self._slabs.scale)
        bounds = np.clip(along + rng.random(), 0, count).astype(np.int64)
        bounds[-1] = count
        picks = rng.permutation(np.repeat(np.arange(len(pairs)), np.diff(bounds, prepend=0)))
        a, b = pairs["first"][picks], pairs["second"][picks]
        flip = rng.integers(2, size=count, dtype=bool)
        arrays = {
            "anchors": np.where(flip, a, b).reshape(draw.size, -1),
            "positives": np.where(flip, b, a).reshape(draw.size, -1),
            "negatives": self._unigrams.draw(rng, (draw.size, self.negatives)),
        }
        if self._neighbors:
            arrays["excluded"] = self._neighbors.among(arrays["anchors"], arrays["negatives"])
        return arrays

    def _slab_weights(self, pairs: np.ndarray) -> np.ndarray:
        return np.add.reduceat(self._weights(pairs), np.arange(0, len(pairs), _SLAB))

    def _weights(self, pairs: np.ndarray) -> np.ndarray:
        return (pairs["count"].astype(np.float32) ** self._power).astype(float)


class _Neighbors:
    """The graph's pairs both ways, and each word with itself, as sorted codes."""

    def __init__(self, graph: Cooccurrences) -> None:
        self._size = np.int64(len(graph.vocabulary))
        _checks.memory(8 * len(graph.pairs), "The graph's neighbours", "Raise --min-count.")
        codes = [np.arange(self._size) * (self._size + 1)]
        for pairs in graph.chunks():
            a, b = pairs["first"], pairs["second"]
            codes += [a * self._size + b, b * self._size + a]
        self._codes = np.concatenate(codes)
        self._codes.sort()

    def among(self, anchors: np.ndarray, negatives: np.ndarray) -> np.ndarray:
        """`[groups, anchors, negatives]`: which of a group's negatives are an anchor's own."""
        codes = anchors[:, :, None] * self._size + negatives[:, None, :]
        return self._codes.take(np.searchsorted(self._codes, codes), mode="clip") == codes
