"""Vets XML before a parser builds anything from it."""

import collections
import re
from xml.parsers import expat

from keras_hyperbolic.io.formats.source import Source

MAX_DEPTH = 1000
MAX_EXPANSION = 10
FREE_EXPANSION = 1 << 22
"""Past this many characters, entities may add at most `MAX_EXPANSION` times the file's size."""

_DECLARATION = re.compile(r"\s*<\?xml\s[^>]*\?>")
_REFERENCE = re.compile(r"&([^\s&;#]+);")
_BUILT_IN = dict.fromkeys(("amp", "lt", "gt", "quot", "apos"), 1)


def vetted(source: Source) -> str:
    """The text, if it is well formed, within the limits, and refers to no other file."""
    text = source.text
    if declaration := _DECLARATION.match(text):  # The encoding that it names no longer holds.
        text = "\n" * declaration[0].count("\n") + text[declaration.end() :]
    try:
        _Vetter(source, text).parser.Parse(text, True)
    except expat.ExpatError as error:
        raise source.error(
            f"not valid XML: {expat.ErrorString(error.code)}.", error.lineno
        ) from None
    return text


class _Vetter:
    def __init__(self, source: Source, text: str) -> None:
        self._source, self._text = source, text
        self._depth, self._sizes = 0, dict(_BUILT_IN)
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._enter
        self.parser.EndElementHandler = self._leave
        self.parser.EntityDeclHandler = self._declare
        self.parser.EndDoctypeDeclHandler = self._weigh_entities

    def _enter(self, *_: object) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._error(f"elements nest over the limit of {MAX_DEPTH:,} levels.")

    def _leave(self, _: str) -> None:
        self._depth -= 1

    def _declare(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        """Ontologies abbreviate their IRIs with entities, so plain ones are let through."""
        if value is None or is_parameter:
            raise self._error(f"the entity {name!r} is defined elsewhere, and nothing is fetched.")
        inner = _REFERENCE.findall(value)
        if not all(other in self._sizes for other in inner):
            raise self._error(f"the entity {name!r} uses one that is not yet declared.")
        self._sizes[name] = len(value) + sum(self._sizes[other] for other in inner)
        self._check_expansion(self._sizes[name])

    def _weigh_entities(self) -> None:
        uses = collections.Counter(match[1] for match in _REFERENCE.finditer(self._text))
        self._check_expansion(sum(size * uses[name] for name, size in self._sizes.items()))

    def _check_expansion(self, size: int) -> None:
        if size > max(FREE_EXPANSION, MAX_EXPANSION * len(self._text)):
            raise self._error(
                f"its entities expand over the limit of {MAX_EXPANSION} times its size."
            )

    def _error(self, message: str) -> ValueError:
        return self._source.error(message, self.parser.CurrentLineNumber)
