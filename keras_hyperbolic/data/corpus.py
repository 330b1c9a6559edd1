"""Tokenized documents, kept on disk."""

import collections
import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_hyperbolic.data.token_store import TokenStore
from keras_hyperbolic.data.vocabulary import Vocabulary
from keras_hyperbolic.data.workers import ALONE, Workers
from keras_hyperbolic.io import documents, files
from keras_hyperbolic.io.prose import Document
from keras_hyperbolic.io.tables import Columns, Reading
from keras_hyperbolic.text.tokenizer import check_mode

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
        """Reads documents that are in memory.

        Args:
            texts: A list of strings, a mapping from ids to strings, a list of records, a data
                frame or a series.
            columns: The column or field of the text, and then that of the id.
            **options: The arguments of `from_documents`, such as `min_count`.

        Returns:
            A `Corpus`.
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
        """Reads documents from files, folders or archives.

        A text file holds a document on each line, and a folder or an archive holds one in each
        file. Tables, JSON, JSON Lines and WikiExtractor's output hold one in each record.

        Args:
            path: A path, or a list of them.
            format: The format, if the content misleads. It is one of `"lines"`, `"files"`,
                `"table"`, `"json"`, `"jsonl"` and `"wikiextractor"`.
            columns: The column or field of the text, and then that of the id.
            encoding: The text encoding. By default it is detected.
            sheet: The sheet to read, if a workbook has several.
            **options: The arguments of `from_documents`, such as `min_count`.

        Returns:
            A `Corpus`.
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
        """Tokenizes a stream of documents.

        Args:
            documents: Pairs of a distinct key and the pieces of that document's text.
            tokenizer: `"words"`, `"punctuation"` to keep marks too, or `"whitespace"` for text that
                is tokenized already.
            min_count: The fewest occurrences for which a word gets an id.
            max_size: The largest size of the vocabulary.
            vocabulary: A `Vocabulary` to use in place of a new one, such as a trained model's.

        Returns:
            A `Corpus`.
        """
        check_mode(tokenizer)
        Vocabulary.from_counts([], [], min_count, max_size)  # Checks them before the slow part.
        store = TokenStore(_own(documents, _workers), tokenizer, plainly=vocabulary is not None)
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
        """Calls `from_files` for a string or for `Path`s, and `from_texts` for anything else."""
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
        """Returns the numbers of documents, tokens and words, in one line."""
        return (
            f"{len(self):,} documents, {self.offsets[-1]:,} tokens, {len(self.vocabulary):,} words"
        )

    def with_vocabulary(self, vocabulary: Vocabulary) -> "Corpus":
        """Returns a corpus of the same tokens, numbered by another vocabulary."""
        return Corpus(self._store, vocabulary, self.tokenizer)

    def _without(self, stop_words: Collection[str]) -> "Corpus":
        words = self.vocabulary
        kept = Vocabulary.from_counts(words.words, words.counts, 1, exclude=stop_words)
        if not len(kept):
            raise ValueError("The corpus has only stop words. Keep them with --stop-words none.")
        return self.with_vocabulary(kept)

    def ids(self, positions: slice | np.ndarray) -> np.ndarray:
        """Returns the ids of the tokens at `positions`. Other words get `vocabulary.unknown`."""
        return self._ids.take(self._store.ids[positions])

    def tokens(self, positions: slice | np.ndarray) -> list[str]:
        """Returns the tokens at `positions` as strings, whether or not they have ids."""
        return [self._store.types[i] for i in self._store.ids[positions]]

    def document(self, index: int) -> np.ndarray:
        """Returns the token ids of the document at position `index`."""
        return self.ids(slice(self.offsets[index], self.offsets[index + 1]))

    def chunks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yields all token ids in order, in parts, each with an array of its documents' indices."""
        for start in range(0, self.offsets[-1], CHUNK):
            ids = self.ids(slice(start, start + CHUNK))
            first, last = np.searchsorted(self.offsets, [start, start + len(ids) - 1], "right") - 1
            bounds = np.clip(self.offsets[first : last + 2], start, start + len(ids))
            yield ids, np.repeat(np.arange(first, last + 1, dtype=np.int32), np.diff(bounds))

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Adds up a value for each word over the known tokens of each document.

        Args:
            values: An array of shape `(words, ...)`, such as the word vectors.

        Returns:
            An array of shape `(documents, ...)`.
        """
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
        """Some documents at a time, with an entry for each token. A long one comes in parts."""
        from scipy import sparse

        for ids, owners in self.chunks():
            known, rows = ids < self.vocabulary.unknown, slice(owners[0], owners[-1] + 1)
            starts = np.searchsorted(owners[known], np.r_[rows, rows.stop].astype(np.int32))
            entries = np.ones(starts[-1], dtype), ids[known], starts
            yield rows, sparse.csr_array(entries, (len(starts) - 1, len(self.vocabulary)))

    def known_lengths(self) -> np.ndarray:
        """Returns the number of tokens in each document that are in the vocabulary."""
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
