"""The tf.data pipeline of the sentence model."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from keras_hyperbolic._utils.typing import Shape
from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.data.drawing import Shuffle, uniform_integers
from keras_hyperbolic.data.sampler import Arrays, Batch, Draw, Sampler
from keras_hyperbolic.data.sentences import MAX_LENGTH, Sentences
from keras_hyperbolic.models.sentences.pretrained import Memo
from keras_hyperbolic.models.sentences.settings import SentenceSettings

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
    seed: int = SentenceSettings.seed,
    batch_size: int = SentenceSettings.batch_size,
    span_share: float = SentenceSettings.span_share,
    negatives: int | None = SentenceSettings.negatives,
    min_steps: int = SentenceSettings.min_steps,
) -> "tf.data.Dataset":
    """Creates the seeded dataset that the model of `build_sentence_model` is fitted on.

    An example is a triple: a sentence, with 12 words to predict of the previous and of the next
    sentence. Ids are the vocabulary's plus 1, and 0 is padding.

    Args:
        sentences: A `kh.data.Sentences` of the corpus.
        seed: The seed which, together with the step, fixes every batch.
        batch_size: The number of triples in a step, over all replicas.
        span_share: The share of triples that are any three adjacent spans of words, with lengths
            drawn from the sentences' own. They come in addition to the sentences.
        negatives: The number of words that are sampled for the softmax, or `None` for all words.
        min_steps: The fewest steps in an epoch. A small corpus is repeated to fill them.

    Returns:
        A `tf.data.Dataset`, or a `keras.utils.PyDataset` under another back end. A batch is a dict
        of `sentences`, `(batch, length)`; `neighbors`, `(batch, 2, 16)`, which has 2 words of
        context on either side of the 12; `weights`, `(batch, 2, 12)`, which make up for the words
        of a longer neighbour that are left out; and the sampled `negatives`, with the logarithms
        of their inclusion probabilities in `log_inclusion`.
    """
    softmax = {"full_softmax": True, "negatives": 1} if negatives is None else {}
    return SentenceSampler(sentences, SentenceSettings.of(locals() | softmax)).dataset()


class SentenceSampler(Sampler):
    """With a `memo`, a batch has the sentences' `features` in place of their ids."""

    def __init__(self, sentences: Sentences, s: SentenceSettings, memo: Memo | None = None) -> None:
        self._sentences, self._triples = sentences, sentences.triples()
        if 2 * len(self._triples) <= len(sentences):
            raise ValueError(
                f"Only {len(self._triples):,} of the {len(sentences):,} sentences have a neighbour "
                "in their document, and this model learns by predicting a sentence's neighbours. "
                "Each row of a table is a document. If the rows follow one another, save them as "
                "the lines of a text file, with no blank lines, and give --layout lines. For "
                "separate short texts, use `train jose`."
            )
        self._span_share, self.negatives = s.span_share, None
        if not s.full_softmax and s.negatives <= len(sentences.vocabulary):
            self.negatives = s.negatives
            self._inclusion = _inclusion(sentences.counts(), s.negatives)
        _, firsts, self._document = np.unique(
            sentences.documents, return_index=True, return_inverse=True
        )
        self._first = sentences.starts[firsts]
        self._end = self._first + np.add.reduceat(sentences.lengths, firsts)
        steps = math.ceil(len(self._triples) / (1 - s.span_share) / s.batch_size)
        steps = max(steps, s.min_steps)
        super().__init__(s.seed, s.batch_size, steps, chunk_steps=256)
        self._memo = memo
        if memo:  # The spans are drawn beforehand, so that none is encoded during training.
            count = round(len(self._triples) * s.span_share / (1 - s.span_share))
            spans = self._spans(np.random.default_rng(s.seed), count)
            self._triples, self._span_share = np.concatenate([self._triples, spans]), 0.0
            memo.learn(_middles(sentences.corpus, self._triples))
        self._shuffle = Shuffle(s.seed, len(self._triples))

    def shapes(self) -> dict[str, tuple[Shape, str]]:
        shapes: dict[str, tuple[Shape, str]] = {
            "neighbors": ((2, WINDOW + 2 * CONTEXT), "int32"),
            "weights": ((2, WINDOW), "float32"),
        }
        if self._memo:
            shapes["features"] = (self._memo.width,), "float32"
        else:
            shapes["sentences"] = (MAX_LENGTH,), "int32"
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
        arrays = examples(self._sentences.corpus, triples, skipped, self._memo)
        arrays["weights"] *= np.maximum(sizes / WINDOW, 1)[..., None]
        arrays["weights"] /= max(arrays["weights"].mean(), 1e-6)
        return arrays | self._negatives(draw)

    def element(self, batch: Batch) -> Batch:
        """Cuts the padding down to the shortest bucket that holds the batch."""
        from keras import ops

        if self._memo:
            return batch
        ids, buckets = batch["sentences"], np.array(BUCKETS, np.int32)
        if isinstance(ids, np.ndarray):
            width = buckets[buckets >= np.count_nonzero(ids, 1).max()][0]
        else:
            longest = ops.max(ops.count_nonzero(ids, 1))
            width = ops.min(ops.where(longest <= buckets, buckets, MAX_LENGTH))
        return batch | {"sentences": ids[:, :width]}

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


def _middles(corpus: Corpus, triples: np.ndarray) -> Sequence[str]:
    return [" ".join(corpus.tokens(slice(start, end))) for _, start, end, _ in triples.tolist()]


def examples(corpus: Corpus, triples: np.ndarray, skipped: np.ndarray, memo: Memo | None) -> Arrays:
    """The model's inputs, predicting each neighbour's `WINDOW` words after its first `skipped`."""

    def padded(positions: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        inside = (positions >= start[..., None]) & (positions < end[..., None])
        return (corpus.ids(positions * inside) + 1) * inside

    starts, ends = triples[:, ::2], triples[:, 1::2]
    window = (starts + skipped)[..., None] + np.arange(-CONTEXT, WINDOW + CONTEXT)
    neighbors = padded(window, starts, ends)
    weights = (neighbors[..., CONTEXT:-CONTEXT] > 0).astype(np.float32)
    arrays = {"neighbors": neighbors, "weights": weights}
    if memo:
        return arrays | {"features": memo(_middles(corpus, triples))}
    positions = triples[:, 1:2] + np.arange(MAX_LENGTH)
    return arrays | {"sentences": padded(positions, triples[:, 1], triples[:, 2])}


def held_out_examples(sentences: Sentences, memo: Memo | None = None, limit: int = 2000) -> Arrays:
    """Examples that predict each word of the neighbours, for up to `limit` of the triples."""
    triples = sentences.triples()
    triples = triples[:: max(1, math.ceil(len(triples) / limit))]
    tiles = -(-np.diff(triples)[:, ::2].max(axis=1, initial=0) // WINDOW)
    skipped = WINDOW * ragged.ranges(np.zeros(len(tiles), int), tiles)
    return examples(sentences.corpus, np.repeat(triples, tiles, axis=0), skipped[:, None], memo)
