"""Tokenized documents, kept on disk."""

import collections
import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_hyperbolic.data.token_store import TokenStore
from keras_hyperbolic.data.tokenizer import check_mode
from keras_hyperbolic.data.vocabulary import Vocabulary
from keras_hyperbolic.data.workers import ALONE, Workers
from keras_hyperbolic.io import documents, files
from keras_hyperbolic.io.prose import Document
from keras_hyperbolic.io.tables import Columns, Reading

if TYPE_CHECKING:
    from scipy import sparse

log = logging.getLogger(__name__)

CHUNK = 1 << 20
_WITHOUT_IDS = "Name another column with --columns TEXT,ID, or none with --columns TEXT."


class Corpus:
    """Documents as token ids in a temporary file. Make one with `from_texts` or `from_files`.

    No document is truncated, and an empty one keeps its place.

    Attributes:
        keys: Each document's id, file name or line number, in input order.
        offsets: Where each document's tokens start, and last their total.
        vocabulary: The words that have ids.
        tokenizer: `"words"`, `"punctuation"` or `"whitespace"`.

    >>> Corpus.from_texts(["The cat, the hat.", ""], min_count=1)
    <Corpus: 2 documents, 4 tokens, 3 words>
    """

    def __init__(self, store: TokenStore, vocabulary: Vocabulary, tokenizer: str) -> None:
        self._store, self.vocabulary, self.tokenizer = store, vocabulary, tokenizer
        self.keys, self.offsets = store.keys, store.offsets
        self._ids = vocabulary.ids(store.types)

    @classmethod
    def from_texts(
        cls, texts: Iterable[object], *, columns: Columns = None, **options: Any
    ) -> "Corpus":
        """Reads texts in memory. The other options are `from_documents`'s.

        Args:
            texts: Strings, a mapping from ids to strings, records, a data frame or a series.
            columns: The text column or field, and then that of the id.
        """
        return cls.from_documents(documents.from_memory(texts, columns), **options)

    @classmethod
    def from_files(
        cls,
        path: files.PathLike | Sequence[files.PathLike],
        *,
        format: str | None = None,
        columns: Columns = None,
        encoding: str | None = None,
        sheet: str | None = None,
        **options: Any,
    ) -> "Corpus":
        """Reads files, folders or archives. The other options are `from_documents`'s.

        Args:
            path: A text file holds a document a line, and a folder or archive one a file. Tables,
                JSON, JSON Lines and WikiExtractor's output hold one a record.
            format: `"lines"`, `"files"`, `"table"`, `"json"`, `"jsonl"` or `"wikiextractor"`
                overrules that.
            columns: The text column or field, and then that of the id.
            encoding: The text encoding. By default it is detected.
            sheet: The sheet to read, if a workbook has several.
        """
        paths = files.as_paths(path)
        found = documents.from_files(paths, format, Reading(columns, encoding, sheet))
        corpus = cls.from_documents(found, **options)
        log.info("%s: %s", ", ".join(map(str, paths)), corpus.summary())
        return corpus

    @classmethod
    def from_documents(
        cls,
        documents: Iterable[Document],
        *,
        tokenizer: str = "words",
        min_count: int = 5,
        max_size: int | None = None,
        vocabulary: Vocabulary | None = None,
        _workers: Workers = ALONE,
    ) -> "Corpus":
        """Tokenizes `(key, pieces of text)` pairs.

        Args:
            documents: The pairs. Keys must be distinct.
            tokenizer: `"words"`, `"punctuation"` to keep marks too, or `"whitespace"`.
            min_count: Rarer words get no id.
            max_size: At most this many words get one.
            vocabulary: A trained model's, to use instead.
        """
        check_mode(tokenizer)
        Vocabulary.from_counts([], [], min_count, max_size)  # Checks them before the slow part.
        store = TokenStore(_own(documents, _workers), tokenizer)
        keys, types, counts = _of_all_workers(store, _workers)
        if len(set(keys)) < len(keys):
            key, times = collections.Counter(keys).most_common(1)[0]
            raise ValueError(f"{times} documents have the id {key!r}. {_WITHOUT_IDS}")
        if vocabulary is None:
            vocabulary = Vocabulary.from_counts(types, counts, min_count, max_size)
            if not len(vocabulary):
                raise ValueError(
                    f"No word occurs {min_count} times or more in the {len(keys):,} "
                    f"documents and {counts.sum():,} tokens read. Check the input, or lower "
                    "--min-count."
                )
        return cls(store, vocabulary, tokenizer)

    @classmethod
    def read(cls, source: Any, **options: Any) -> "Corpus":
        """`from_files` for a string, a `Path` or a list of `Path`s, and else `from_texts`."""
        if isinstance(source, Corpus):
            vocabulary = options.get("vocabulary")
            return source if vocabulary is None else source.with_vocabulary(vocabulary)
        if files.is_paths(source):
            return cls.from_files(source, **options)
        reading = ("format", "encoding", "sheet")
        return cls.from_texts(source, **{k: v for k, v in options.items() if k not in reading})

    def __len__(self) -> int:
        return len(self.keys)

    def __repr__(self) -> str:
        return f"<Corpus: {self.summary()}>"

    def summary(self) -> str:
        """Its sizes, in one line."""
        return (
            f"{len(self):,} documents, {self.offsets[-1]:,} tokens, {len(self.vocabulary):,} words"
        )

    def with_vocabulary(self, vocabulary: Vocabulary) -> "Corpus":
        """The same tokens, numbered by another vocabulary."""
        return Corpus(self._store, vocabulary, self.tokenizer)

    def _without(self, stop_words: Collection[str]) -> "Corpus":
        words = self.vocabulary
        kept = Vocabulary.from_counts(words.words, words.counts, 1, exclude=stop_words)
        if not len(kept):
            raise ValueError("The corpus has only stop words. Keep them with --stop-words none.")
        return self.with_vocabulary(kept)

    def ids(self, positions: slice | np.ndarray) -> np.ndarray:
        """The ids of the tokens at `positions`; `vocabulary.unknown` for a word without one."""
        return self._ids.take(self._store.ids[positions])

    def tokens(self, positions: slice | np.ndarray) -> list[str]:
        """The tokens at `positions`, known or not."""
        return [self._store.types[i] for i in self._store.ids[positions]]

    def document(self, index: int) -> np.ndarray:
        """The ids of one document."""
        return self.ids(slice(self.offsets[index], self.offsets[index + 1]))

    def chunks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yields all ids in order, a part at a time, each with its document's index."""
        for start in range(0, self.offsets[-1], CHUNK):
            ids = self.ids(slice(start, start + CHUNK))
            first, last = np.searchsorted(self.offsets, [start, start + len(ids) - 1], "right") - 1
            bounds = np.clip(self.offsets[first : last + 2], start, start + len(ids))
            yield ids, np.repeat(np.arange(first, last + 1, dtype=np.int32), np.diff(bounds))

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each document, the sum of `values`, `[words, ...]`, over its known tokens."""
        totals = np.zeros((len(self), *values.shape[1:]), values.dtype)
        for rows, bags in self._bags(values.dtype):
            totals[rows] += bags @ values
        return totals

    def _word_sums(self, values: np.ndarray) -> np.ndarray:
        """For each word, the sum of `values`, `[documents, ...]`, over its tokens."""
        totals = np.zeros((len(self.vocabulary), *values.shape[1:]), values.dtype)
        for rows, bags in self._bags(values.dtype):
            totals += bags.T @ values[rows]
        return totals

    def _bags(self, dtype: np.dtype) -> "Iterator[tuple[slice, sparse.csr_array]]":
        """Some documents at a time, and their counts of each word. A long one comes in parts."""
        from scipy import sparse

        for ids, owners in self.chunks():
            known, first = ids < self.vocabulary.unknown, owners[0]
            shape = owners[-1] + 1 - first, len(self.vocabulary)
            entries = np.ones(np.count_nonzero(known), dtype), (owners[known] - first, ids[known])
            yield slice(first, first + shape[0]), sparse.csr_array(entries, shape)

    def known_lengths(self) -> np.ndarray:
        """How many of each document's tokens are in the vocabulary."""
        return self.sums(np.ones(len(self.vocabulary), int))


def _own(documents: Iterable[Document], workers: Workers) -> Iterator[Document]:
    """This worker's documents, as the workers take them in turns."""
    worker, count = workers.share
    for number, document in enumerate(documents):
        if number % count == worker:
            yield document
        else:  # Its reader may be in the middle of a stream.
            collections.deque(document[1], maxlen=0)


def _of_all_workers(store: TokenStore, workers: Workers) -> tuple[list[str], list[str], np.ndarray]:
    """The keys of all documents, and their distinct tokens with the count of each."""
    if workers is ALONE:
        return store.keys, store.types, store.counts
    keys, totals = [], collections.Counter[str]()
    for own, types, counts in workers.gather([store.keys, store.types, store.counts.tolist()]):
        keys += own
        totals.update(dict(zip(types, counts, strict=True)))
    return keys, list(totals), np.array(list(totals.values()), np.int64)
