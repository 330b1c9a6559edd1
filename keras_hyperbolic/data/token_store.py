"""Tokenizes a stream of documents into ids on disk."""

import collections
import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.disk_array import DiskArray
from keras_hyperbolic.io.prose import Document
from keras_hyperbolic.text.tokenizer import tokenize, tokenize_plainly

MAX_TOKEN = 1_000_000
"""The most characters in a row without white space."""

_BATCH = 1 << 22  # Characters tokenized at once.
_CACHE = 2_000_000  # Spellings remembered.


class TokenStore:
    """Numbers each distinct token as it appears.

    Attributes:
        keys, offsets: Each document's key, and where its tokens start.
        types, counts: Each distinct token, and how often it occurs.
        ids: Every token's index in `types`.
    """

    _tokens: np.ndarray  # Each remembered spelling's ids, in a row,
    _starts: np.ndarray  # and where they start.

    def __init__(self, documents: Iterable[Document], mode: str, plainly: bool = False) -> None:
        """With `plainly`, TensorFlow is not imported, and each distinct word takes longer."""
        self.keys: list[str] = []
        self.ids, self.counts = DiskArray(np.int32), np.zeros(0, np.int64)
        self._mode, self._plainly, self._types = mode, plainly, dict[bytes, int]()
        self._forget_spellings()
        owners, lengths = [np.zeros(0, int)], [np.zeros(0, int)]
        for batch in _batches(self._pieces(documents)):
            owners.append(np.array([owner for owner, _ in batch]))
            lengths.append(self._add([text for _, text in batch]))
        sizes = np.bincount(np.concatenate(owners), np.concatenate(lengths), len(self.keys))
        self.offsets = ragged.offsets(sizes.astype(np.int64))
        self.types = [token.decode() for token in self._types]
        self._types.clear()
        self._forget_spellings()

    def _pieces(self, documents: Iterable[Document]) -> Iterator[tuple[int, str]]:
        """Each document's number with parts of its text, cut at white space."""
        breaks = " \n\t\r" if self._mode == "whitespace" else " \n\t\r。"
        for number, (key, pieces) in enumerate(documents):
            self.keys.append(key)
            pending = ""
            for piece in pieces:
                for start in range(0, len(piece), MAX_TOKEN // 2):
                    pending += piece[start : start + MAX_TOKEN // 2]
                    if len(pending) >= MAX_TOKEN // 2:
                        cut = 1 + max(map(pending.rfind, breaks))
                        if len(pending) - cut > MAX_TOKEN:
                            raise ValueError(
                                f"Document {key!r} has over {MAX_TOKEN:,} characters in a row "
                                "without white space, which is no text."
                            )
                        yield number, pending[:cut]
                        pending = pending[cut:]
            yield number, pending

    def _add(self, texts: list[str]) -> np.ndarray:
        """Stores the texts' ids, and returns how many each has.

        Text repeats itself, so the tokenizer sees each space-separated spelling only once.
        """
        if len(self._spellings) > _CACHE:
            self._forget_spellings()
        split = [text.encode(errors="replace").split() for text in texts]
        seen, known = self._spellings, len(self._spellings)
        spelled = np.fromiter(map(seen.__getitem__, itertools.chain.from_iterable(split)), np.int64)
        if len(seen) > known:
            tokens, ends = self._tokenized(list(itertools.islice(seen, known, None)))
            new = [self._types.setdefault(token, len(self._types)) for token in tokens]
            self._tokens = np.append(self._tokens, np.array(new, np.int32))
            self._starts = np.append(self._starts, self._starts[-1] + ends)
        sizes = np.diff(self._starts)[spelled]
        ids = self._tokens[ragged.ranges(self._starts[spelled], sizes)]
        self.ids.append(ids)
        counts = np.bincount(ids, minlength=len(self._types))
        counts[: len(self.counts)] += self.counts
        self.counts = counts
        return np.diff(ragged.offsets(sizes)[ragged.offsets(np.array([len(s) for s in split]))])

    def _tokenized(self, spellings: list[bytes]) -> tuple[Iterable[bytes], np.ndarray]:
        """The spellings' tokens in a row, and where each one's end."""
        if self._plainly:
            rows = [tokenize_plainly(spelling.decode(), self._mode) for spelling in spellings]
            return itertools.chain.from_iterable(rows), np.cumsum(list(map(len, rows)))
        tokens = tokenize(spellings, self._mode)
        return tokens.flat_values.numpy(), tokens.row_splits.numpy()[1:]

    def _forget_spellings(self) -> None:
        self._spellings: dict[bytes, int] = collections.defaultdict(itertools.count().__next__)
        self._tokens, self._starts = np.zeros(0, np.int32), np.zeros(1, np.int64)


def _batches(pieces: Iterable[tuple[int, str]]) -> Iterator[list[tuple[int, str]]]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece[1]) + 16
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
