"""The tf.data pipeline of the sentence model."""

import math
from typing import Any

import numpy as np

from keras_hyperbolic import _checks
from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.data.sampler import Sampler, Stack, below
from keras_hyperbolic.data.sentences import MAX_LENGTH, Sentences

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
) -> Any:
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
        self.batch_size = _checks.integer("batch_size", batch_size)
        self._span_share = _checks.number("span_share", span_share, 0, 1, ends="[)")
        self.negatives = None
        if negatives is not None and _checks.integer("negatives", negatives) <= len(
            sentences.vocabulary
        ):
            self.negatives, self._inclusion = negatives, _inclusion(sentences.counts(), negatives)
        _, firsts, self._document = np.unique(sentences.documents, True, True)
        self._first = sentences.starts[firsts]
        self._end = self._first + np.add.reduceat(sentences.lengths, firsts)
        steps = math.ceil(len(self._triples) / (1 - span_share) / batch_size)
        super().__init__(seed, max(steps, _checks.integer("min_steps", min_steps)), chunk_steps=128)

    def shapes(self) -> dict[str, tuple[tuple[int | None, ...], str]]:
        shapes = {
            "sentences": ((None,), "int32"),
            "neighbors": ((2, WINDOW + 2 * CONTEXT), "int32"),
            "weights": ((2, WINDOW), "float32"),
        }
        if self.negatives:
            shapes["negatives"] = (self.negatives,), "int32"
            shapes["log_inclusion"] = (self.negatives,), "float32"
        return {name: ((self.batch_size, *shape), dtype) for name, (shape, dtype) in shapes.items()}

    def sample(self, rng: np.random.Generator, epoch: int, first: int, steps: int) -> list[Stack]:
        count, per_step = steps * self.batch_size, self.batch_size * (1 - self._span_share)
        turn = np.arange(round(first * per_step), round((first + steps) * per_step))[:count]
        real = self._triples[self.shuffled(epoch, len(self._triples)).take(turn, mode="wrap")]
        triples = np.concatenate([real, self._spans(rng, count - len(real))])
        # Sorting by bucket alone keeps the lengths within a batch mixed.
        triples = rng.permutation(triples)
        triples = triples[
            np.argsort(np.searchsorted(BUCKETS, triples[:, 2] - triples[:, 1]), kind="stable")
        ]
        sizes = np.diff(triples)[:, ::2]
        arrays = examples(
            self._sentences.corpus,
            triples,
            below(rng, np.maximum(sizes - WINDOW, 0) + 1, sizes.shape),
        )
        arrays["weights"] *= np.maximum(sizes / WINDOW, 1)[..., None]
        stacks = []
        for step in rng.permutation(steps):
            batch = _trimmed(arrays, slice(step * self.batch_size, (step + 1) * self.batch_size))
            batch["weights"] = batch["weights"] / max(batch["weights"].mean(), 1e-6)
            stacks.append({name: a[None] for name, a in (batch | self._negatives(rng)).items()})
        return stacks

    def _spans(self, rng: np.random.Generator, count: int) -> np.ndarray:
        sentences = self._sentences
        inside = rng.integers(len(sentences), size=count)
        start = sentences.starts[inside] + below(rng, sentences.lengths[inside], (count,))
        before, length, after = rng.choice(sentences.lengths, (3, count))
        triples = np.column_stack([start - before, start, start + length, start + length + after])
        document = self._document[inside, None]
        return np.clip(triples, self._first[document], self._end[document])

    def _negatives(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Systematic sampling: no word twice, and each with exactly its inclusion probability."""
        if not self.negatives:
            return {}
        order, cumulative, logs = self._inclusion
        picks = np.searchsorted(cumulative[:-1], np.arange(self.negatives) + rng.random(), "right")
        drawn = {"negatives": order[picks] + 1, "log_inclusion": logs[picks]}
        return {name: np.tile(row, (self.batch_size, 1)) for name, row in drawn.items()}


def _inclusion(counts: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Words in a fixed random order, with probabilities by `count ** 0.75` that sum to `size`."""
    order = np.random.default_rng(0).permutation(len(counts)).astype(np.int32)
    appeal, certain = (counts[order] + 1.0) ** 0.75, np.zeros(len(counts), bool)
    while True:
        chances = np.where(certain, 1, appeal * (size - certain.sum()) / appeal[~certain].sum())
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


def _trimmed(arrays: dict[str, np.ndarray], rows: slice) -> dict[str, np.ndarray]:
    batch = {name: array[rows] for name, array in arrays.items()}
    longest = np.count_nonzero(batch["sentences"], axis=1).max()
    return batch | {
        "sentences": batch["sentences"][:, : BUCKETS[np.searchsorted(BUCKETS, longest)]]
    }
