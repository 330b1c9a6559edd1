"""Counts the pairs of words that occur near each other, in bounded memory."""

from collections.abc import Iterator

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.data.disk_array import DiskArray
from keras_hyperbolic.text import stop_words as stop_lists

PAIR = np.dtype([("first", np.int32), ("second", np.int32), ("count", np.uint32)])

# Multiplying by an odd number permutes the 64-bit codes, so that sorting them also shuffles them.
_SCRAMBLE = 0x9E3779B97F4A7C15
_UNSCRAMBLE = pow(_SCRAMBLE, -1, 1 << 64)


class Cooccurrences:
    """The graph of distinct words within `window` tokens of each other, in one document.

    Stop words and words outside the vocabulary are removed before the window is applied.

    Args:
        corpus: The documents.
        window: How far apart two words may be.
        stop_words: `"english"`, `None`, a file of words, or the words themselves.
        max_pairs: How many occurrences are sorted in memory at once, at about 40 bytes each.

    Attributes:
        vocabulary: The corpus's, less the stop words.
        pairs: Records `(first, second, count)` with `first < second`, on disk, in scrambled order.

    >>> graph = Cooccurrences(Corpus.from_texts(["cats and dogs", "dogs, cats"], min_count=1))
    >>> graph.pairs[:].tolist()
    [(0, 1, 2)]
    """

    def __init__(
        self,
        corpus: Corpus,
        window: int = 3,
        stop_words: stop_lists.StopWords = "english",
        max_pairs: int = 1 << 23,
    ) -> None:
        self.window = checks.integer("window", window)
        self.corpus = corpus._without(stop_lists.resolve(stop_words))
        self.vocabulary = self.corpus.vocabulary
        self.pairs = DiskArray(PAIR)
        self._count(checks.integer("max_pairs", max_pairs))
        if not len(self.pairs):
            raise ValueError("No document has two different words that are not stop words.")

    def __repr__(self) -> str:
        return f"<Cooccurrences: {len(self.vocabulary):,} words, {len(self.pairs):,} pairs>"

    def chunks(self, size: int = 1 << 21) -> Iterator[np.ndarray]:
        """Yields `pairs`, `size` at a time."""
        for start in range(0, len(self.pairs), size):
            yield self.pairs[start : start + size]

    def _count(self, max_pairs: int) -> None:
        """Spills sorted runs, then merges them one range of codes at a time."""
        parts = 1 + int(self.vocabulary.counts.sum()) * self.window // max_pairs
        splits = np.array([(i << 64) // parts for i in range(1, parts)], np.uint64)
        spilled_codes, spilled_counts, runs = DiskArray(np.uint64), DiskArray(np.uint32), []
        for codes in self._codes(max_pairs):
            codes, counts = np.unique(codes, return_counts=True)
            runs.append(len(spilled_codes) + np.r_[0, np.searchsorted(codes, splits), len(codes)])
            spilled_codes.append(codes)
            spilled_counts.append(counts)
        for part in range(parts if runs else 0):
            spans = [slice(run[part], run[part + 1]) for run in runs]
            codes = np.concatenate([spilled_codes[span] for span in spans])
            counts = np.concatenate([spilled_counts[span] for span in spans])
            if len(codes):
                self.pairs.append(_merged(codes, counts))

    def _codes(self, max_pairs: int) -> Iterator[np.ndarray]:
        step = max(1, max_pairs // self.window)
        ids, owners = np.zeros(0, np.uint64), np.zeros(0, np.int32)
        for new_ids, new_owners in self.corpus.chunks():
            known, carried = new_ids < self.vocabulary.unknown, min(len(ids), self.window)
            ids = np.append(ids[len(ids) - carried :], new_ids[known].astype(np.uint64))
            owners = np.append(owners[len(owners) - carried :], new_owners[known])
            for start in range(carried, len(ids), step):
                stop, codes = min(start + step, len(ids)), []
                for gap in range(1, min(self.window, stop - 1) + 1):
                    late = slice(max(start, gap), stop)
                    early = slice(max(start - gap, 0), stop - gap)
                    a, b = ids[early], ids[late]
                    code = np.minimum(a, b) << np.uint64(32) | np.maximum(a, b)
                    codes.append(code[(a != b) & (owners[early] == owners[late])])
                if codes:
                    yield np.concatenate(codes) * np.uint64(_SCRAMBLE)


def _merged(codes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    order = np.argsort(codes, kind="stable")  # Merges the sorted runs.
    codes = codes[order]
    firsts = np.flatnonzero(np.r_[True, codes[1:] != codes[:-1]])
    codes = codes[firsts] * np.uint64(_UNSCRAMBLE)
    pairs = np.empty(len(codes), PAIR)
    pairs["first"], pairs["second"] = codes >> np.uint64(32), codes & np.uint64(0xFFFFFFFF)
    pairs["count"] = np.minimum(np.add.reduceat(counts[order], firsts, dtype=np.int64), 2**32 - 1)
    return pairs
