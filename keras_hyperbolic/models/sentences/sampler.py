"""The tf.data pipeline of the sentence model."""

import math
from typing import TYPE_CHECKING

import numpy as np

from keras_hyperbolic import _checks
from keras_hyperbolic._typing import Shape
from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.data.drawing import Shuffle, uniform_integers
from keras_hyperbolic.data.sampler import Arrays, Batch, Draw, Sampler
from keras_hyperbolic.data.sentences import MAX_LENGTH, Sentences

if TYPE_CHECKING:
    import tensorflow as tf

CONTEXT = 2
"""The paper's K: a word is predicted from this many on either side."""
WINDOW = 12
"""The words of each neighbour that one example predicts."""
BUCKETS = (8, 16, 24, 40, MAX_LENGTH)


def sentence_dataset(
    sentences: Sentences,
    *,
    seed: int = 0,
    batch_size: int = 64,
    span_share: float = 0.25,
    negatives: int | None = 256,
    min_steps: int = 50,
) -> "tf.data.Dataset":
    """The seeded `tf.data.Dataset` that `build_sentence_model`'s `fit` takes.

    Ids are the vocabulary's plus 1, and 0 is padding. An element holds:

    - `sentences`, `[batch, length]`, padded to one of a few lengths.
    - `neighbors`, `[batch, 2, 16]`: 12 words to predict of the previous and of the next sentence,
      with 2 of context on either side. A longer neighbour gives a random window.
    - `weights`, `[batch, 2, 12]`, which make up for the words that a window leaves out.
    - `negatives` and their `log_inclusion` probabilities, alike for every example.

    Args:
        sentences: A `Sentences`.
        seed: With the step, this fixes every batch.
        batch_size: Triples a step, over all replicas.
        span_share: The share of triples that are any three adjacent spans of words, with lengths
            drawn from the sentences' own. They come on top of the sentences.
        negatives: The words sampled for the softmax, or `None` for all.
        min_steps: An epoch of a small corpus repeats it, to have at least this many steps.
    """
    return SentenceSampler(sentences, seed, batch_size, span_share, negatives, min_steps).dataset()


class SentenceSampler(Sampler):
    def __init__(
        self,
        sentences: Sentences,
        seed: int,
        batch_size: int,
        span_share: float,
        negatives: int | None,
        min_steps: int,
    ) -> None:
        self._sentences, self._triples = sentences, sentences.triples()
        if not len(self._triples):
            raise ValueError("No document has two sentences. For a sentence a line, see --layout.")
        _checks.integer("batch_size", batch_size)
        self._span_share = _checks.number("span_share", span_share, 0, 1, ends="[)")
        self.negatives = None
        if negatives is not None and _checks.integer("negatives", negatives) <= len(
            sentences.vocabulary
        ):
            self.negatives, self._inclusion = negatives, _inclusion(sentences.counts(), negatives)
        _, firsts, self._document = np.unique(
            sentences.documents, return_index=True, return_inverse=True
        )
        self._first = sentences.starts[firsts]
        self._end = self._first + np.add.reduceat(sentences.lengths, firsts)
        steps = math.ceil(len(self._triples) / (1 - span_share) / batch_size)
        steps = max(steps, _checks.integer("min_steps", min_steps))
        super().__init__(seed, batch_size, steps, chunk_steps=256)
        self._shuffle = Shuffle(seed, len(self._triples))

    def shapes(self) -> dict[str, tuple[Shape, str]]:
        shapes: dict[str, tuple[Shape, str]] = {
            "sentences": ((MAX_LENGTH,), "int32"),
            "neighbors": ((2, WINDOW + 2 * CONTEXT), "int32"),
            "weights": ((2, WINDOW), "float32"),
        }
        if self.negatives:
            shapes["negatives"] = (self.negatives,), "int32"
            shapes["log_inclusion"] = (self.negatives,), "float32"
        return shapes

    def sample(self, draw: Draw) -> Arrays:
        rng, share = draw.rng, 1 - self._span_share
        start, stop = (round(at * share) for at in (draw.start, draw.start + draw.size))
        real = self._triples[self._shuffle.take(draw.epoch, start, stop)[: draw.size]]
        triples = rng.permutation(np.concatenate([real, self._spans(rng, draw.size - len(real))]))
        # Sorting by bucket alone keeps the lengths within a batch mixed.
        buckets = np.searchsorted(BUCKETS, triples[:, 2] - triples[:, 1])
        triples = triples[np.argsort(buckets, kind="stable")]
        sizes = np.diff(triples)[:, ::2]
        skipped = uniform_integers(rng, np.maximum(sizes - WINDOW, 0) + 1, sizes.shape)
        arrays = examples(self._sentences.corpus, triples, skipped)
        arrays["weights"] *= np.maximum(sizes / WINDOW, 1)[..., None]
        arrays["weights"] /= max(arrays["weights"].mean(), 1e-6)
        return arrays | self._negatives(draw)

    def element(self, batch: Batch) -> Batch:
        """Cuts the padding down to the shortest bucket that holds the batch."""
        import tensorflow as tf

        longest = tf.reduce_max(tf.math.count_nonzero(batch["sentences"], 1, dtype=tf.int32))
        width = tf.gather(BUCKETS, tf.searchsorted(BUCKETS, longest[None])[0])
        return batch | {"sentences": batch["sentences"][:, :width]}

    def _spans(self, rng: np.random.Generator, count: int) -> np.ndarray:
        sentences = self._sentences
        inside = rng.integers(len(sentences), size=count)
        start = sentences.starts[inside] + uniform_integers(
            rng, sentences.lengths[inside], (count,)
        )
        before, length, after = rng.choice(sentences.lengths, (3, count))
        triples = np.column_stack([start - before, start, start + length, start + length + after])
        document = self._document[inside, None]
        return np.clip(triples, self._first[document], self._end[document])

    def _negatives(self, draw: Draw) -> Arrays:
        """Systematic sampling: no word twice, and each with exactly its inclusion probability."""
        if not self.negatives:
            return {}
        order, cumulative, logs = self._inclusion
        marks = np.arange(self.negatives) + draw.common_rng.random((draw.steps, 1))
        picks = np.searchsorted(cumulative[:-1], marks, "right")
        picks = np.repeat(picks, draw.size // draw.steps, axis=0)
        return {"negatives": order[picks] + 1, "log_inclusion": logs[picks]}


def _inclusion(counts: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Words in a fixed random order, with probabilities by `count ** 0.75` that sum to `size`."""
    order = np.random.default_rng(0).permutation(len(counts)).astype(np.int32)
    popularity, certain = (counts[order] + 1.0) ** 0.75, np.zeros(len(counts), bool)
    while True:
        chances = np.where(
            certain, 1, popularity * (size - certain.sum()) / popularity[~certain].sum()
        )
        if chances.max() <= 1:
            return order, np.cumsum(chances), np.log(chances).astype(np.float32)
        certain |= chances > 1


def examples(corpus: Corpus, triples: np.ndarray, skipped: np.ndarray) -> dict[str, np.ndarray]:
    """The model's inputs, predicting each neighbour's `WINDOW` words after its first `skipped`."""

    def padded(positions: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        inside = (positions >= start[..., None]) & (positions < end[..., None])
        return (corpus.ids(positions * inside) + 1) * inside

    starts, ends = triples[:, ::2], triples[:, 1::2]
    window = (starts + skipped)[..., None] + np.arange(-CONTEXT, WINDOW + CONTEXT)
    neighbors = padded(window, starts, ends)
    return {
        "sentences": padded(triples[:, 1:2] + np.arange(MAX_LENGTH), triples[:, 1], triples[:, 2]),
        "neighbors": neighbors,
        "weights": (neighbors[..., CONTEXT:-CONTEXT] > 0).astype(np.float32),
    }


def held_out_examples(sentences: Sentences, limit: int = 2000) -> dict[str, np.ndarray]:
    """Examples that predict each word of the neighbours, for up to `limit` of the triples."""
    triples = sentences.triples()
    triples = triples[:: max(1, math.ceil(len(triples) / limit))]
    tiles = -(-np.diff(triples)[:, ::2].max(axis=1, initial=0) // WINDOW)
    skipped = WINDOW * ragged.ranges(np.zeros(len(tiles), int), tiles)
    return examples(sentences.corpus, np.repeat(triples, tiles, axis=0), skipped[:, None])
