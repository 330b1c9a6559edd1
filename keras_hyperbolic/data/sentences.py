"""A corpus cut into sentences, in reading order."""

import array
import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.data.vocabulary import Vocabulary
from keras_hyperbolic.io import documents, files
from keras_hyperbolic.io.prose import Document
from keras_hyperbolic.io.tables import Columns, Reading
from keras_hyperbolic.text.sentence_splitter import LAYOUTS, split_sentences

log = logging.getLogger(__name__)

MAX_LENGTH = 64
"""Training and perplexity take a longer sentence as several of about equal length."""


@dataclass(frozen=True, eq=False, repr=False)
class Sentences:
    """Sentences as ranges of a corpus's tokens. Make one with `read`.

    Attributes:
        corpus: The tokens.
        starts, lengths: Each sentence's range.
        documents: Which document each is in, ascending.

    >>> Sentences.read(["It rained. We stayed in.", "The end."])
    <Sentences: 2 documents, 3 sentences, 10 tokens, 8 words>
    """

    corpus: Corpus
    starts: np.ndarray
    lengths: np.ndarray
    documents: np.ndarray

    @classmethod
    def read(
        cls,
        source: Any,
        *,
        layout: str = "auto",
        format: str | None = None,
        columns: Columns = None,
        encoding: str | None = None,
        sheet: str | None = None,
        tokenizer: str = "punctuation",
        min_count: int = 1,
        max_size: int | None = 20_000,
        vocabulary: Vocabulary | None = None,
    ) -> "Sentences":
        """Reads documents and cuts them into sentences. A text file is one document.

        Args:
            source: A path, a list of `Path`s, or documents in memory.
            layout: `"prose"` for running text, `"lines"` for a sentence on each line with blank
                lines between documents, or `"auto"` to tell them apart.
            format: The files' format, as for `Corpus.from_files`.
            columns: The column or field of the text, and then that of the id.
            encoding: The text encoding. By default it is detected.
            sheet: The sheet to read, if a workbook has several.
            tokenizer: `"punctuation"`, `"words"` or `"whitespace"`.
            min_count: The fewest occurrences for which a word gets an id.
            max_size: The largest size of the vocabulary.
            vocabulary: A `Vocabulary` to use in place of a new one, such as a trained model's.

        Returns:
            The `Sentences`.
        """
        checks.one_of("layout", layout, LAYOUTS)
        if files.is_paths(source):
            reading = Reading(columns, encoding, sheet)
            found = documents.from_files(files.as_paths(source), format, reading, "files")
        else:
            found = documents.from_memory(source, columns)
        owners = array.array("q")

        def split() -> Iterator[Document]:
            number = 0
            for document in found:
                for sentence in split_sentences(document.pieces, layout):
                    if sentence is None:
                        number += 1
                    else:
                        owners.append(number)
                        yield Document(str(len(owners)), [sentence])
                number += 1

        corpus = Corpus.from_documents(
            split(),
            tokenizer=tokenizer,
            min_count=min_count,
            max_size=max_size,
            vocabulary=vocabulary,
        )
        whole = np.diff(corpus.offsets)
        rows, starts, lengths = ragged.cut(corpus.offsets[:-1], whole, MAX_LENGTH)
        sentences = cls(corpus, starts, lengths, np.array(owners, np.int64)[rows])
        log.info("Read %s", sentences.summary())
        return sentences

    def __len__(self) -> int:
        return len(self.starts)

    def __repr__(self) -> str:
        return f"<Sentences: {self.summary()}>"

    def summary(self) -> str:
        """Returns the numbers of documents, sentences, tokens and words, in one line."""
        return (
            f"{len(np.unique(self.documents)):,} documents, {len(self):,} sentences, "
            f"{self.lengths.sum():,} tokens, {len(self.vocabulary):,} words"
        )

    @property
    def vocabulary(self) -> Vocabulary:
        """The words that have ids."""
        return self.corpus.vocabulary

    def split(self, fraction: float = 0.05, seed: int = 0) -> tuple["Sentences", "Sentences"]:
        """Holds out whole documents, or the last sentences if there are under ten documents.

        Args:
            fraction: The share to hold out.
            seed: The random seed.

        Returns:
            The `Sentences` to train on, and those that are held out.
        """
        checks.number("fraction", fraction, 0, 1)
        numbers = np.random.default_rng(seed).permutation(np.unique(self.documents))
        if len(numbers) >= 10:
            held = np.isin(self.documents, numbers[: max(1, round(fraction * len(numbers)))])
        else:
            held = np.arange(len(self)) >= len(self) - round(fraction * len(self))
        return self._keeping(~held), self._keeping(held)

    def triples(self) -> np.ndarray:
        """Finds each sentence with the one before it and the one after it.

        At the edge of a document, one neighbour is empty. A document's only sentence has no triple.

        Returns:
            An integer array of shape `(n, 4)`. A row has the token positions at which the previous,
            the current and the next sentence start, and at which the next one ends.
        """
        if not len(self):
            return np.zeros((0, 4), int)
        joined = self.documents[1:] == self.documents[:-1]
        before, after = np.r_[0, self.lengths[:-1] * joined], np.r_[self.lengths[1:] * joined, 0]
        ends = self.starts + self.lengths
        triples = np.column_stack([self.starts - before, self.starts, ends, ends + after])
        return triples[before + after > 0]

    def counts(self) -> np.ndarray:
        """Returns how often each word occurs in these sentences, with the unknown word last."""
        counts = np.zeros(len(self.vocabulary) + 1, np.int64)
        for part in np.array_split(np.arange(len(self)), 1 + len(self) // 50_000):
            ids = self.corpus.ids(ragged.ranges(self.starts[part], self.lengths[part]))
            counts += np.bincount(ids, minlength=len(counts))
        return counts

    def ids(self, index: int) -> np.ndarray:
        """Returns the token ids of the sentence at position `index`."""
        return self.corpus.ids(slice(self.starts[index], self.starts[index] + self.lengths[index]))

    def text(self, index: int) -> str:
        """Returns the sentence at position `index`, as its tokens with spaces between them."""
        start = self.starts[index]
        return " ".join(self.corpus.tokens(slice(start, start + self.lengths[index])))

    def _keeping(self, kept: np.ndarray) -> "Sentences":
        fields = {name: getattr(self, name)[kept] for name in ("starts", "lengths", "documents")}
        return replace(self, **fields)
