"""The tf.data pipeline of JoSE."""

import math
from typing import TYPE_CHECKING

import numpy as np

from keras_hyperbolic import _checks
from keras_hyperbolic._typing import Shape
from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.data.drawing import UnigramTable, WeightedShuffle, uniform_integers
from keras_hyperbolic.data.sampler import Arrays, Draw, Sampler, batch_for

if TYPE_CHECKING:
    import tensorflow as tf

NEGATIVE_POWER = 0.75
_SEGMENT = 512  # Documents are shuffled in parts of at most this many tokens.
_CHUNK = 1 << 18  # Tokens drawn at once.


def jose_dataset(
    corpus: Corpus,
    *,
    seed: int = 0,
    window: int = 10,
    subsample: float = 1e-3,
    block: int = 32,
    block_negatives: int = 16,
    batch_size: int | None = None,
    min_steps: int = 20,
) -> "tf.data.Dataset":
    """The seeded `tf.data.Dataset` that `build_jose_model`'s `fit` takes.

    An example is a block of consecutive tokens, so that its scores are a few matrix products:

    - `words`, `[block]`, and `windows`, how far each one's context reaches; 0 marks padding.
    - `documents`, `[slots]`: the document of each equal part of the block. Short documents share
      a block, and the model forms no pair across two.
    - `negatives`, `[block_negatives]`, drawn by `count ** 0.75` and shared by the block's pairs.

    Pairs across a block's edge are lost; the edges fall elsewhere in each epoch.

    Args:
        corpus: The documents.
        seed: With the step, this fixes every batch.
        window: The longest reach of a context. Each token draws its own, from 1 to this.
        subsample: word2vec's threshold for dropping frequent words, or 0 to keep all.
        block: Tokens a block: a multiple of 8.
        block_negatives: Negatives a block.
        batch_size: Blocks a step, over all replicas. By default it grows with the corpus.
        min_steps: An epoch of a small corpus repeats it, to have at least this many steps.
    """
    return JoseSampler(
        corpus, seed, window, subsample, block, block_negatives, batch_size, min_steps
    ).dataset()


def keep_probabilities(counts: np.ndarray, subsample: float) -> np.ndarray:
    """word2vec's chance of keeping each word."""
    if not _checks.number("subsample", subsample, 0, 1, ends="[]"):
        return np.ones(len(counts), np.float32)
    ratio = subsample * counts.sum() / counts
    return np.minimum(np.sqrt(ratio) + ratio, 1).astype(np.float32)


class JoseSampler(Sampler):
    def __init__(
        self,
        corpus: Corpus,
        seed: int,
        window: int,
        subsample: float,
        block: int,
        block_negatives: int,
        batch_size: int | None,
        min_steps: int,
    ) -> None:
        self.corpus, self.window = corpus, _checks.integer("window", window)
        if _checks.integer("block", block) % 8:
            raise _checks.invalid("block", "a multiple of 8", block)
        self.block, self.negatives = block, _checks.integer("block_negatives", block_negatives)
        counts = corpus.vocabulary.counts
        self._keep = np.append(keep_probabilities(counts, subsample), np.float32(0))
        self._unigrams = UnigramTable(counts**NEGATIVE_POWER)

        lengths = np.diff(corpus.offsets)
        if lengths.max(initial=0) < 2:
            raise ValueError("No document has two words, so no word has a context.")
        segments = ragged.cut(corpus.offsets[:-1], lengths * (lengths > 1), _SEGMENT)
        self._owners, self._starts, self._lengths = segments

        # A slot costs about half a token, and a segment wastes half a slot on average.
        kept = self._lengths * float(self._keep[:-1] @ counts / corpus.offsets[-1])
        self.slots = min(
            (1, 2, 4, 8), key=lambda s: (block + s) * (1 + block / s / 2 / kept.mean())
        )
        slot = block // self.slots
        blocks = np.maximum(kept + (slot - 1) / 2, slot) / block
        rows = _checks.integer("batch_size", batch_size or batch_for(blocks.sum(), 400, 8, 128))
        steps = max(math.ceil(blocks.sum() / rows), _checks.integer("min_steps", min_steps))
        super().__init__(seed, rows, steps, chunk_steps=_CHUNK // (rows * block))
        self._segments = WeightedShuffle(seed, blocks, steps * rows)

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
