"""Reads the links to parents in an OBO file, in the syntax of the OBO 1.4 guide."""

import logging
import re
from collections.abc import Iterator

from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.ontology import Term, live_graph
from keras_hyperbolic.io.formats.source import Source

log = logging.getLogger(__name__)

_TAG = re.compile(r"(\w+)\s*:\s*([^\s!].*)")
_QUOTED = r'"((?:\\.|[^\\"])*+)"'
_MODIFIER = rf"\s*[\w:.-]+\s*=\s*(?:{_QUOTED}|[^\s,{{}}]*+)\s*,?"
# In a name, `!` and braces are text unless they stand apart, or hold `name=value`.
_TRAILER = re.compile(rf"(?<!\\)(\{{(?:{_MODIFIER})++\}}\s*(?:!.*)?$|(?<!\S)!.*)")
_ID = re.compile(r"(?:\\.|[^\s\\!{])*")
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}
_SYNONYMS = ("synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym")

_Tags = list[tuple[str, str]]


def read(source: Source) -> Graph:
    terms: dict[str, Term] = {}
    conditional = 0
    for line, tags in _stanzas(source.lines):
        key = next((_id(value) for tag, value in tags if tag == "id"), "")
        if not key:
            raise source.error("a [Term] has no id.", line)
        term = terms.setdefault(key, Term())  # Stanzas with one id describe one term.
        for tag, value in tags:
            if tag == "is_a" and re.match(r"[^!{]*\{.*\bgci_relation\b", value):
                conditional += 1
            else:
                _apply(term, tag, value)
    if conditional:
        log.info("%s: skipped %d links that hold only in some cases", source.name, conditional)
    return live_graph(terms, source.name)


def _apply(term: Term, tag: str, value: str) -> None:
    if tag == "name":
        term.name = term.name or _unescape(_TRAILER.split(value, maxsplit=1)[0])
    elif tag == "is_a" or (tag == "intersection_of" and _is_genus(value)):
        term.parents.append(_id(value))
    elif tag == "def":
        term.definition = term.definition or _quoted(value)
    elif tag in _SYNONYMS:
        term.synonyms.append(_quoted(value))
    elif tag == "alt_id":
        term.other_ids.append(_id(value))
    elif tag == "replaced_by":
        term.replaced_by.append(_id(value))
    elif tag == "is_obsolete":
        term.obsolete = _id(value).lower() == "true"


def _is_genus(value: str) -> bool:
    """One id is a class, whereas a relation and an id are a restriction."""
    return len(_TRAILER.split(value, maxsplit=1)[0].split()) == 1


def _stanzas(lines: list[str]) -> Iterator[tuple[int, _Tags]]:
    """The first line and the tags of each `[Term]`."""
    start, tags = 0, _Tags()
    for number, line in enumerate(map(clean, [*lines, "["]), 1):
        if line.startswith("["):
            if start:
                yield start, tags
            start, tags = number if line.startswith("[Term]") else 0, []
        elif start and (match := _TAG.match(line)):
            tags.append((match[1], match[2]))


def _id(value: str) -> str:
    return _unescape(match[0]) if (match := _ID.match(value)) else ""


def _quoted(value: str) -> str:
    return _unescape(match[1] if (match := re.match(_QUOTED, value)) else value)


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text).strip()
