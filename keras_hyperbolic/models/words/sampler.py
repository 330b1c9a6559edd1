"""The tf.data pipeline of the word model."""

import math
from typing import TYPE_CHECKING

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Shape
from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.cooccurrence import Cooccurrences
from keras_hyperbolic.data.drawing import UnigramTable, WeightedShuffle
from keras_hyperbolic.data.sampler import Arrays, Draw, RankingSampler, batch_for
from keras_hyperbolic.models.words.settings import WordSettings

if TYPE_CHECKING:
    import tensorflow as tf

_SLAB = 1024  # Pairs are read from disk in runs of this many.
_GROUPS = 8


def word_dataset(
    graph: Cooccurrences,
    *,
    seed: int = WordSettings.seed,
    count_power: float = WordSettings.count_power,
    negative_power: float = WordSettings.negative_power,
    negatives: int = WordSettings.negatives,
    batch_size: int | None = WordSettings.batch_size,
    min_steps: int = WordSettings.min_steps,
    exclude_neighbors: bool = WordSettings.exclude_neighbors,
) -> "tf.data.Dataset":
    """Creates the seeded dataset that the model of `build_word_model` is fitted on.

    An epoch draws a pair that occurs `f` times `f ** count_power` times on average, in either
    order. A batch consists of 8 groups of pairs, and the pairs of a group share their negatives.

    Args:
        graph: A `kh.data.Cooccurrences` of the corpus.
        seed: The seed which, together with the step, fixes every batch.
        count_power: The power of its count by which a pair is drawn, `c` in the paper.
        negative_power: The power of its count by which a negative is drawn. A lower power favours
            entailment, and a higher one similarity.
        negatives: The number of negatives for each group.
        batch_size: The number of pairs in a step, over all replicas: a multiple of 8. By default
            it grows with the graph.
        min_steps: The fewest steps in an epoch. A small graph is repeated to fill them.
        exclude_neighbors: Whether to leave out a negative that is the anchor or occurs near it, as
            the paper does. This holds 16 bytes in memory for each pair of the graph.

    Returns:
        A `tf.data.Dataset`, or a `keras.utils.PyDataset` under another back end, of
        `(inputs, targets)`. The inputs are the ids `anchors` and `positives`, `(8, group)`, and
        `negatives`, `(8, negatives)`; and with `exclude_neighbors`, the mask `excluded`.
    """
    return WordSampler(graph, WordSettings.of(locals())).dataset()


class WordSampler(RankingSampler):
    def __init__(self, graph: Cooccurrences, s: WordSettings) -> None:
        self._pairs, self.negatives, self._power = graph.pairs, s.negatives, s.count_power
        self._unigrams = UnigramTable(graph.vocabulary.counts**s.negative_power)
        slabs = np.concatenate([self._slab_weights(chunk) for chunk in graph.chunks(2048 * _SLAB)])
        pairs = s.batch_size or batch_for(slabs.sum(), 1000, 64, 2048)
        if checks.integer("batch_size", pairs, 2 * _GROUPS) % _GROUPS:
            raise checks.invalid("batch_size", f"a multiple of {_GROUPS}", pairs)
        steps = max(math.ceil(slabs.sum() / pairs), s.min_steps)
        super().__init__(s.seed, _GROUPS, steps, chunk_steps=(1 << 19) // pairs)
        self._group, self._slabs = pairs // _GROUPS, WeightedShuffle(s.seed, slabs, steps * _GROUPS)
        self._neighbors = _Neighbors(graph) if s.exclude_neighbors else None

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
        checks.memory(8 * len(graph.pairs), "The graph's neighbours", "Raise --min-count.")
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
