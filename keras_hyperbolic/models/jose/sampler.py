"""The tf.data pipeline of JoSE."""

import math
from typing import TYPE_CHECKING

import numpy as np

from keras_hyperbolic._utils.typing import Shape
from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.data.drawing import UnigramTable, WeightedShuffle, uniform_integers
from keras_hyperbolic.data.sampler import Arrays, Draw, Sampler, batch_for
from keras_hyperbolic.data.workers import ALONE, Workers
from keras_hyperbolic.models.jose.settings import JoseSettings

if TYPE_CHECKING:
    import tensorflow as tf

NEGATIVE_POWER = 0.75
_SEGMENT = 512  # Documents are shuffled in parts of at most this many tokens.
_CHUNK = 1 << 18  # Tokens drawn at once.


def jose_dataset(
    corpus: Corpus,
    *,
    seed: int = JoseSettings.seed,
    window: int = JoseSettings.window,
    subsample: float = JoseSettings.subsample,
    block: int = JoseSettings.block,
    block_negatives: int = JoseSettings.block_negatives,
    batch_size: int | None = JoseSettings.batch_size,
    min_steps: int = JoseSettings.min_steps,
) -> "tf.data.Dataset":
    """Creates the seeded dataset that the model of `build_jose_model` is fitted on.

    An example is a block of consecutive tokens, so that its scores are a few matrix products.
    Pairs across a block's edge are lost, but the edges fall elsewhere in each epoch.

    Args:
        corpus: A `kh.data.Corpus` of the documents.
        seed: The seed which, together with the step, fixes every batch.
        window: The largest distance from a word to its context. Each token draws its own window,
            from 1 to this.
        subsample: word2vec's threshold for dropping frequent words, or 0 to keep all of them.
        block: The number of tokens in a block, a multiple of 8.
        block_negatives: The number of negatives that the pairs of a block share. They are drawn
            in proportion to `count ** 0.75`.
        batch_size: The number of blocks in a step, over all replicas. By default it grows with
            the corpus.
        min_steps: The fewest steps in an epoch. A small corpus is repeated to fill them.

    Returns:
        A `tf.data.Dataset`, or a `keras.utils.PyDataset` under another back end. A batch is a dict
        of `words` and `windows`, both `(batch, block)`, where a window of 0 marks padding;
        `negatives`, `(batch, block_negatives)`; and `documents`, `(batch, slots)`, the document of
        each equal part of a block, since short documents share one.
    """
    return JoseSampler(corpus, JoseSettings.of(locals())).dataset()


def keep_probabilities(counts: np.ndarray, subsample: float) -> np.ndarray:
    """word2vec's chance of keeping each word."""
    if not subsample:
        return np.ones(len(counts), np.float32)
    ratio = subsample * counts.sum() / counts
    return np.minimum(np.sqrt(ratio) + ratio, 1).astype(np.float32)


class JoseSampler(Sampler):
    def __init__(self, corpus: Corpus, s: JoseSettings, workers: Workers = ALONE) -> None:
        self.corpus, self.window, self.negatives = corpus, s.window, s.block_negatives
        self.block = block = s.block
        counts = corpus.vocabulary.counts
        self._keep = np.append(keep_probabilities(counts, s.subsample), np.float32(0))
        self._unigrams = UnigramTable(counts**NEGATIVE_POWER)

        lengths = np.diff(corpus.offsets)
        worker, count = workers.share
        if workers.sum(int(lengths.max(initial=0) < 2)):
            where = "" if count == 1 else " in one worker's part of the input"
            raise ValueError(f"No document has two words{where}, so no word has a context.")
        segments = ragged.cut(corpus.offsets[:-1], lengths * (lengths > 1), _SEGMENT)
        self._owners, self._starts, self._lengths = segments

        # A slot costs about half a token, and a segment wastes half a slot on average.
        kept = self._lengths * float(self._keep[:-1] @ counts / workers.sum(corpus.offsets[-1]))
        self.slots = min(
            (1, 2, 4, 8), key=lambda s: (block + s) * (1 + block / s / 2 / kept.mean())
        )
        slot = block // self.slots
        blocks = np.maximum(kept + (slot - 1) / 2, slot) / block
        total = float(workers.sum(blocks.sum()))
        self.rows = s.batch_size or batch_for(total, 400, 8, 128)
        steps, rows = max(math.ceil(total / self.rows), s.min_steps), self._rows_of(count)
        super().__init__(s.seed + worker, rows, steps, chunk_steps=_CHUNK // (rows * block))
        self._segments = WeightedShuffle(self.seed, blocks, steps * rows)

    def shapes(self) -> dict[str, tuple[Shape, str]]:
        widths = {"words": self.block, "windows": self.block, "documents": self.slots}
        widths["negatives"] = self.negatives
        return {name: ((width,), "int32") for name, width in widths.items()}

    def sample(self, draw: Draw) -> Arrays:
        rng, (segments, _) = draw.rng, self._segments.covering(draw.epoch, draw.start, draw.size)
        words, documents = self._pack(rng, segments)
        # Subsampling leaves a few blocks more or fewer than the steps take: drop or repeat them.
        chosen = np.resize(rng.permutation(len(words)), draw.size)
        words, documents = words[chosen], documents[chosen]
        return {
            "words": np.maximum(words, 0),
            "windows": rng.integers(1, self.window + 1, words.shape, np.int32) * (words >= 0),
            "documents": documents,
            "negatives": self._unigrams.draw(rng, (draw.size, self.negatives)),
        }

    def _pack(
        self, rng: np.random.Generator, segments: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Subsamples the segments, and lays each out over whole slots. Padding is -1."""
        lengths, slot = self._lengths[segments], self.block // self.slots
        ids = self.corpus.ids(ragged.ranges(self._starts[segments], lengths))
        keep = rng.random(len(ids), np.float32) < self._keep[ids]
        kept = np.add.reduceat(keep, ragged.offsets(lengths)[:-1], dtype=np.int64)
        slots = -(-kept // slot)
        total = max(-(-slots.sum() // self.slots), 1) * self.slots
        words, documents = np.full(total * slot, -1, np.int32), np.zeros(total, np.int32)
        indent = uniform_integers(rng, slots * slot - kept + 1, kept.shape)
        words[ragged.ranges(ragged.offsets(slots)[:-1] * slot + indent, kept)] = ids[keep]
        documents[: slots.sum()] = np.repeat(self._owners[segments], slots)
        return words.reshape(-1, self.block), documents.reshape(-1, self.slots)
