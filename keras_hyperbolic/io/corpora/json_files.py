"""JSON Lines and JSON arrays, which stream, and JSON objects, which are read whole."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from keras_hyperbolic.io.corpora import objects, records
from keras_hyperbolic.io.corpora.document import ROLES, Document, Source
from keras_hyperbolic.io.corpora.json_array import DECODER, MAX_VALUE, Array, too_long
from keras_hyperbolic.io.decoding import split_lines

_OBJECT = re.compile(r'(\[\s*)?\{\s*"[^"\n]+"\s*:')
_STRINGS = re.compile(r'\[\s*"(?:[^"\\\n]|\\.)*+"\s*(,\s*"|\]\s*$)')
_TEXT_FIELD = re.compile(rf'"({"|".join(ROLES["text"])})"\s*:', re.I)


def recognizes(head: str) -> bool:
    # With an array on every line, the lines are documents that are tokenized already.
    return bool(_OBJECT.match(head) or (_STRINGS.match(head) and not re.search(r"\]\n\[", head)))


def has_text_field(head: str) -> bool:
    return bool(_TEXT_FIELD.search(head, 0, 1000))


def read(chunks: Iterator[str], source: Source) -> Iterator[Document]:
    head = next(chunks, "")
    if head.lstrip().startswith("["):
        return objects.read(Array(itertools.chain([head], chunks), source.name), source)
    while "\n" not in head.strip() and (more := _next_chunk(chunks, head, source.name)):
        head += more
    if _starts_json_lines(head):
        lines = split_lines(itertools.chain([head], chunks), source.name)
        return records.read(objects_by_line(lines, source.name), source, "line")
    while more := _next_chunk(chunks, head, source.name):
        head += more
    whole = _parse_object(head, source.name)
    return objects.read([whole] if _is_one_record(whole) else whole, source)


def objects_by_line(lines: Iterable[str], name: str) -> Iterator[tuple[int, dict[Any, Any]]]:
    """The object on each line that is not blank, with the line's number."""
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_VALUE:
            raise too_long(f"{name}, line {number}")
        if line.strip():
            if (record := _object_on(line)) is None:
                raise ValueError(f"{name}, line {number}: expected a JSON object. See --format.")
            yield number, record


def _object_on(line: str) -> dict[Any, Any] | None:
    try:
        value = DECODER.decode(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _next_chunk(chunks: Iterator[str], held: str, name: str) -> str:
    if len(held) > MAX_VALUE:
        raise too_long(name)
    return next(chunks, "")


def _starts_json_lines(head: str) -> bool:
    first, _, rest = head.strip().partition("\n")
    value = _object_on(first)
    return not first or (value is not None and (bool(rest) or _is_one_record(value)))


def _is_one_record(value: dict[Any, Any]) -> bool:
    """Whether an object is a document, and no collection of them."""
    fields = [field for role in ROLES if (field := records.named(value, role)) is not None]
    return bool(fields) and not isinstance(value[fields[0]], list | dict) and not _wraps(value)


def _wraps(value: dict[Any, Any]) -> bool:
    """Whether it is like `{"name": "news", "items": [{"text": ...}]}`."""
    inner = (x[0] for x in value.values() if isinstance(x, list) and x and isinstance(x[0], dict))
    return not records.named(value, "text") and any(records.named(x, "text") for x in inner)


def _parse_object(text: str, name: str) -> dict[Any, Any]:
    try:
        value = DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name}: not valid JSON: {error}. See --format.") from None
    if not isinstance(value, dict):
        raise ValueError(f"{name}: expected a JSON object or array. See --format.")
    return value
