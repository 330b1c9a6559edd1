"""Vets XML before a parser builds anything from it."""

import collections
import re
from xml.parsers import expat

from keras_hyperbolic.io.formats.source import Source

MAX_DEPTH = 1000
MAX_EXPANSION = 10
FREE_EXPANSION = 1 << 22
"""Past this many characters, entities may add at most `MAX_EXPANSION` times the file's size."""

_REFERENCE = re.compile(r"&([^\s&;#]+);")


def vetted(source: Source) -> str:
    """The text, if it is well formed, within the limits, and refers to no other file."""
    # The encoding that its declaration names no longer holds.
    text = re.sub(r"\A\s*<\?xml\s[^>]*\?>", lambda x: "\n" * x[0].count("\n"), source.text, count=1)
    parser, open_tags = expat.ParserCreate(), list[str]()
    sizes = dict.fromkeys(("amp", "lt", "gt", "quot", "apos"), 1)

    def enter(name: str, _: object) -> None:
        open_tags.append(name)
        if len(open_tags) > MAX_DEPTH:
            raise source.error(f"elements nest over the limit of {MAX_DEPTH:,} levels.")

    def declare(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        """Ontologies abbreviate their IRIs with entities, so plain ones are let through."""
        if value is None or is_parameter or not sizes.keys() >= {*_REFERENCE.findall(value)}:
            raise source.error(f"the entity {name!r} is defined elsewhere, and nothing is fetched.")
        sizes[name] = len(value) + weigh(value)

    def weigh(part: str) -> int:
        uses = collections.Counter(match[1] for match in _REFERENCE.finditer(part))
        size = sum(sizes.get(name, 0) * count for name, count in uses.items())
        if size > max(FREE_EXPANSION, MAX_EXPANSION * len(text)):
            raise source.error(f"its entities expand to over {MAX_EXPANSION} times its size.")
        return size

    parser.StartElementHandler, parser.EndElementHandler = enter, lambda _: open_tags.pop()
    parser.EntityDeclHandler, parser.EndDoctypeDeclHandler = declare, lambda: weigh(text)
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise source.error(f"not valid XML: {cause}.", error.lineno) from None
    return text
