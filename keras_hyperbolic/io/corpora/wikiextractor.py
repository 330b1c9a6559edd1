"""WikiExtractor's `<doc>` elements, which are not valid XML."""

import html
import itertools
import re
from collections.abc import Iterator

from keras_hyperbolic.io.corpora.document import Document, Source
from keras_hyperbolic.io.decoding import split_lines

_START = re.compile(r'<doc id="([^"]*)".*>\s*')


def recognizes(head: str) -> bool:
    return bool(_START.fullmatch(head.partition("\n")[0]))


def read(chunks: Iterator[str], source: Source) -> Iterator[Document]:
    numbered = enumerate(split_lines(chunks, source.name), 1)
    for number, line in numbered:
        if start := _START.fullmatch(line):
            body = itertools.takewhile(lambda item: item[1].strip() != "</doc>", numbered)
            yield Document(start[1], [html.unescape("\n".join(text for _, text in body))])
        elif line.strip():
            raise ValueError(f"{source.name}, line {number}: expected <doc id=...>. See --format.")
