"""Documents in running text: one on each line, or in WikiExtractor's `<doc>` elements."""

import html
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from keras_hyperbolic.io.decoding import split_lines

WIKI_START = re.compile(r'<doc id="([^"]*)".*>\s*')
_DECLARED = re.compile(r"<\?xml|<!doctype|<html|\{\\rtf", re.I)
_TWO_TAGS = re.compile(r"<([\w:]+)[^<>]*>\s*<([\w:]+)[^<>]*>")


class Document(NamedTuple):
    """A key, and text in pieces that must be read before the next document is."""

    key: str
    pieces: Iterable[str]


def lines(chunks: Iterator[str], prefix: str) -> Iterator[Document]:
    """A document for each line, even one that is longer than memory."""
    for number, parts in itertools.groupby(_numbered(chunks), key=lambda part: part[0]):
        yield Document(f"{prefix}{number}", (text for _, text in parts))


def wiki_articles(chunks: Iterator[str], name: str) -> Iterator[Document]:
    numbered = enumerate(split_lines(chunks, name), 1)
    for number, line in numbered:
        if start := WIKI_START.fullmatch(line):
            body = itertools.takewhile(lambda item: item[1].strip() != "</doc>", numbered)
            yield Document(start[1], [html.unescape("\n".join(text for _, text in body))])
        elif line.strip():
            raise ValueError(f"{name}, line {number}: expected <doc id=...>. See --format.")


def is_markup(head: str) -> bool:
    """Whether a text is XML, HTML or RTF. Lines such as `<s> a <unk> </s>` are not."""
    if tags := _TWO_TAGS.match(head):
        return head.count(f"</{tags[1]}>") <= 1 and (f"</{tags[2]}>" in head or "/>" in tags[0])
    return bool(_DECLARED.match(head))


def _numbered(chunks: Iterator[str]) -> Iterator[tuple[int, str]]:
    number = 1
    for chunk in chunks:
        *whole, rest = chunk.split("\n")
        yield from enumerate(whole, number)
        number += len(whole)
        if rest:
            yield number, rest
