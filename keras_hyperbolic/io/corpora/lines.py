"""A document a line."""

import itertools
from collections.abc import Iterator

from keras_hyperbolic.io.corpora.document import Document, Source


def read(chunks: Iterator[str], source: Source) -> Iterator[Document]:
    """A document for each line, even one that is longer than memory."""
    for number, parts in itertools.groupby(_numbered(chunks), key=lambda part: part[0]):
        yield Document(source.key(number), (text for _, text in parts))


def _numbered(chunks: Iterator[str]) -> Iterator[tuple[int, str]]:
    number = 1
    for chunk in chunks:
        *whole, rest = chunk.split("\n")
        yield from enumerate(whole, number)
        number += len(whole)
        if rest:
            yield number, rest
