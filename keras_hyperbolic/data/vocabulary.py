"""The words that a model has vectors for."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from keras_hyperbolic._utils import checks


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary:
    """Words from the most frequent down, and their counts.

    No word is reserved: any other word has the id `unknown`, one past the last.

    >>> vocabulary = Vocabulary.from_counts(["a", "b", "<unk>"], [1, 5, 3], min_count=2)
    >>> vocabulary.ids(["<unk>", "a", "b"]).tolist()
    [1, 2, 0]
    """

    words: tuple[str, ...]
    counts: np.ndarray

    @classmethod
    def from_counts(
        cls,
        words: Sequence[str],
        counts: Sequence[int] | np.ndarray,
        min_count: int = 5,
        max_size: int | None = None,
        exclude: Collection[str] = (),
    ) -> "Vocabulary":
        """Builds a vocabulary of the most frequent words.

        Args:
            words: The distinct words.
            counts: How often each word occurs.
            min_count: The fewest occurrences for which a word is kept.
            max_size: The largest number of words to keep.
            exclude: Words to leave out, such as stop words.

        Returns:
            A `Vocabulary`.
        """
        counts = np.asarray(counts, np.int64)
        frequent = np.flatnonzero(counts >= checks.integer("min_count", min_count)).tolist()
        kept = sorted(
            (i for i in frequent if words[i] not in exclude), key=lambda i: (-counts[i], words[i])
        )
        if max_size is not None:
            kept = kept[: checks.integer("max_size", max_size)]
        return cls(tuple(words[i] for i in kept), counts[kept])

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<Vocabulary: {len(self):,} words>"

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    @property
    def unknown(self) -> int:
        """The id of every word that is not in the vocabulary."""
        return len(self)

    def ids(self, words: Sequence[str]) -> np.ndarray:
        """Returns an integer array with each word's id, or `unknown` for a word that has none."""
        return np.array([self._ids.get(word, self.unknown) for word in words], np.int32)

    @functools.cached_property
    def _ids(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words)}
