"""The records in JSON, JSON Lines and Python's objects, from which `tables` makes rows."""

import contextlib
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import Any

from keras_hyperbolic._utils import checks
from keras_hyperbolic.io.decoding import CHUNK, clean, split_lines
from keras_hyperbolic.io.values import as_text

MAX_VALUE = 50_000_000
"""The most characters in a JSON object, or in one item of an array."""

Known = Callable[[str], int]
"""Whether a name is a usual one for a column; 2 if it can hardly be anything else."""

_COMMENTS = re.compile(r"(?:\s|(?:#|//|```).*)*+")
_SURROGATE = re.compile(r"\\ud[89a-f]", re.I)
_OBJECT = re.compile(r'(\[\s*)?\{\s*"[^"\n]+"\s*:')
_STRINGS = re.compile(r'\[\s*(\[\s*)?"(?:[^"\\\n]|\\.)*+"\s*(,\s*"|\]\s*$)')
_LINES = re.compile(r"\{.*\}\s*\n\s*\{")
_STANDS_FOR = ("id", "@id", "code", "en", "en-US", "en-GB", "name")
_BEFORE_ITEM, _AFTER_ITEM = re.compile(r"\s*[\[,]\s*"), re.compile(r"\s*[,\]]")


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(found := dict(pairs)) < len(pairs):
        repeated = next(key for key, _ in pairs if found.pop(key, found) is found)
        raise ValueError(f"an object has the key {repeated[:100]!r} twice")
    return found


# Numbers stay as they are written, so that the id 1.10 is not 1.1.
_LENIENT = json.JSONDecoder(parse_int=str, parse_float=str)
_STRICT = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=_without_repeats)


def past_comments(text: str, position: int = 0) -> int:
    """Where a text goes on, after any blank lines, comments and fences of Markdown."""
    return match.end() if (match := _COMMENTS.match(text, position)) else position


def parse(text: str, name: str, line: int = 1, strict: bool = True) -> Any:
    """The value in a text that starts on that line; or a list of them, as in JSON Lines."""
    values, end = [], 0
    try:
        while end < len(text) and (start := past_comments(text, end)) < len(text):
            value, end = (_STRICT if strict else _LENIENT).raw_decode(text, start)
            values.append(value)
        if strict and _SURROGATE.search(text):
            json.dumps(values, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        deep = isinstance(error, RecursionError)
        cause = "brackets nest over Python's limit" if deep else getattr(error, "msg", error)
        raise ValueError(f"{name}, line {line}: not valid JSON: {cause}.") from None
    return values[0] if len(values) == 1 else values


def is_json(head: str) -> bool:
    head = head[past_comments(head) :]
    # With an array on every line, the lines are documents that are tokenized already.
    return bool(_OBJECT.match(head) or (_STRINGS.match(head) and not re.search(r"\]\n\[", head)))


def from_json(chunks: Iterator[str], name: str, known: Known) -> Iterator[tuple[int, object]]:
    """Each item with its line or position. JSON Lines and long arrays are streamed."""
    parts = list(itertools.islice(chunks, 2))
    head = "".join(parts)
    rest = itertools.chain(parts, chunks)
    if head.lstrip().startswith("[") and len(parts) > 1:
        return enumerate(_streamed(rest, name), 1)
    if _LINES.match(head, past_comments(head)):
        lines = enumerate(split_lines(rest, name), 1)
        return ((n, parse(x, name, n, False)) for n, x in lines if past_comments(x) < len(x))
    text = "".join(itertools.islice(rest, MAX_VALUE // CHUNK + 3))
    _check_size(len(text), name)
    return enumerate(items(parse(text, name, strict=False), name, known), 1)


def items(whole: Any, name: str, known: Known) -> Iterable[object]:
    """The records, rows or single values in a list, a mapping, a data frame or a series."""
    if hasattr(whole, "iloc"):
        frame = whole.to_frame("text") if whole.ndim == 1 else whole
        columns, index = dict(frame.items()), frame.index
        # An index of plain numbers is only what is left of the rows' positions.
        if known(str(index.name)) or (index.dtype.kind == "O" and index.is_unique):
            columns.setdefault(index.name if known(str(index.name)) else "id", index)
        return _rows(columns, name)
    if isinstance(whole, Mapping):
        return _from_mapping(whole, name, known)
    if not isinstance(whole, Iterable) or isinstance(whole, str | bytes) or _is_tensor(whole):
        raise checks.invalid(name, "a list of strings or of records", str(whole)[:40])
    return whole


def cell(value: object) -> str:
    """A value as a table's cell. A list has an item on each line, and an object its id or name."""
    if type(value) is str or value is None:
        return clean(value or "")
    if isinstance(value, list | tuple):
        return "\n".join(filter(None, (cell(x) for x in value if not isinstance(x, list))))
    if isinstance(value, Mapping):
        return next((clean(x) for x in map(value.get, _STANDS_FOR) if isinstance(x, str)), "")
    return clean(as_text(value, "cell"))


def _is_tensor(value: object) -> bool:
    return getattr(value, "shape", None) == ()


def _from_mapping(whole: Mapping[object, Any], name: str, known: Known) -> Iterable[object]:
    """Records inside a wrapper, one record, values or records by id, or columns by name."""
    sized = {key: x for key, x in whole.items() if isinstance(x, Sized) and not _is_tensor(x)}
    nested = {key: x for key, x in sized.items() if not isinstance(x, str | bytes)}
    lists = [x for x in nested.values() if isinstance(x, list) and x and isinstance(x[0], Mapping)]
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):
        return [whole["columns"], *whole["data"]]  # A data frame, split.
    titled = [key for key in whole if known(str(key))]
    if len(lists) == 1 and any(known(str(field)) for field in lists[0][0]):
        return lists[0]
    if any(key not in nested for key in titled) and len(whole) < 20 * len(titled):
        return [whole]
    if not nested:
        return ({"id": key, "value": value} for key, value in whole.items())
    if len(lists) == 1:
        return lists[0]
    if all(isinstance(x, Mapping) for x in whole.values()) and not titled:
        return ({"id": key, **record} for key, record in whole.items())
    return _rows(nested, name)


def _rows(columns: Mapping[object, Any], name: str) -> Iterator[dict[object, object]]:
    cells = [list(x.values() if isinstance(x, Mapping) else x) for x in columns.values()]
    if len(set(map(len, cells))) > 1:
        raise ValueError(
            f"{name}: expected values by id, records, or columns of one length. Found "
            f"{str(dict(zip(columns, map(len, cells), strict=True)))[:300]}."
        )
    return (dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True))


def _check_size(size: int, name: str) -> None:
    if size > MAX_VALUE:
        raise ValueError(
            f"{name}: a JSON value is over the limit of {MAX_VALUE:,} characters, or never ends. "
            "Save the records as JSON Lines or as an array."
        )


def _streamed(chunks: Iterator[str], name: str) -> Iterator[object]:
    """The items of an array. One that is cut short is tried again with the next chunk."""
    text, at = "", 0
    for chunk in chunks:
        _check_size(len(text) - at, name)
        text, at = text[at:] + chunk, 0
        with contextlib.suppress(ValueError, RecursionError):
            while start := _BEFORE_ITEM.match(text, at):
                value, end = _LENIENT.raw_decode(text, start.end())
                if not _AFTER_ITEM.match(text, end):
                    break
                yield value
                at = end
    if "".join(text[at:].split()) not in ("]", "[]"):
        raise ValueError(f"{name}: not valid JSON, from {text[at:][:60]!r} on.")
