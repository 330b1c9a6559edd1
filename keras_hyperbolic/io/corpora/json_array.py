"""Parses a JSON array that may be larger than memory."""

import itertools
import json
import re
from collections.abc import Iterator

from keras_hyperbolic.io.decoding import CHUNK

MAX_VALUE = 50_000_000
"""The most characters in a JSON object, or in one item of an array."""

DECODER = json.JSONDecoder(parse_float=str)  # The id 1.10 is not 1.1.
_NOT_SPACE = re.compile(r"\S")


def too_long(name: str) -> ValueError:
    return ValueError(
        f"{name}: a JSON value is over the limit of {MAX_VALUE:,} characters, or never ends. Save "
        "the documents as JSON Lines or as an array."
    )


class Array:
    """The items of a JSON array, one at a time."""

    def __init__(self, chunks: Iterator[str], name: str) -> None:
        self._chunks, self._name = chunks, name
        self._text, self._at, self._items = "", 0, 0

    def __iter__(self) -> Iterator[object]:
        mark = self._take("[")
        while mark != "]" and self._peek() != "]":
            yield self._item()
            mark = self._take(",]")
        if mark != "]":
            self._take("]")
        if self._peek():
            raise self._error("there is more after the array's end")

    def _item(self) -> object:
        while True:
            try:
                item, self._at = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_be_cut = len(self._text) - error.pos < 10 or "Unterminated" in error.msg
                if not (may_be_cut and self._read_on()):
                    raise self._error(error.msg) from None
            except (ValueError, RecursionError):
                raise self._error("it nests too deeply, or a number is too long") from None
            else:
                self._items += 1
                return item

    def _take(self, marks: str) -> str:
        if not (mark := self._peek()) or mark not in marks:
            raise self._error(f"expected {' or '.join(map(repr, marks))}")
        self._at += 1
        return mark

    def _peek(self) -> str:
        """The next character that is no white space, or none at the file's end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_on():
                return ""
        self._at = found.start()
        return found[0]

    def _read_on(self) -> bool:
        """Doubles the unread text, so that a long item is parsed only a few times."""
        parts = [self._text[self._at :]]
        if len(parts[0]) > MAX_VALUE:
            raise too_long(f"{self._name}, after item {self._items}")
        parts += itertools.islice(self._chunks, 1 + len(parts[0]) // CHUNK)
        self._text, self._at = "".join(parts), 0
        return len(parts) > 1

    def _error(self, cause: str) -> ValueError:
        return ValueError(
            f"{self._name}, after item {self._items}: not valid JSON: {cause}. See --format."
        )
