"""The records in JSON, JSON Lines and Python's objects, from which `tables` makes rows."""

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
MAX_DEPTH = 1000

Known = Callable[[str], bool]
"""Whether a name is a usual one for a column."""

_DECODER = json.JSONDecoder(parse_float=str)  # The id 1.10 is not 1.1.
_OBJECT = re.compile(r'(\[\s*)?\{\s*"[^"\n]+"\s*:')
_STRINGS = re.compile(r'\[\s*(\[\s*)?"(?:[^"\\\n]|\\.)*+"\s*(,\s*"|\]\s*$)')
_DEPTH = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


def is_json(head: str) -> bool:
    # With an array on every line, the lines are documents that are tokenized already.
    return bool(_OBJECT.match(head) or (_STRINGS.match(head) and not re.search(r"\]\n\[", head)))


def from_json(chunks: Iterator[str], name: str, known: Known) -> Iterator[tuple[int, object]]:
    """Each item with its line or position. JSON Lines and long arrays are streamed."""
    parts = list(itertools.islice(chunks, 2))
    head = "".join(parts)
    if head.lstrip().startswith("[") and len(parts) > 1:
        return enumerate(_streamed(itertools.chain(parts, chunks), name), 1)
    while "\n" not in head.strip() and (more := _within_limit(head, name) and next(chunks, "")):
        head += more
    first, _, rest = head.strip().partition("\n")
    if rest and first.startswith("{") and first.rstrip().endswith("}") and _is_whole(first):
        lines = enumerate(split_lines(itertools.chain([head], chunks), name), 1)
        return ((n, _parse(line, f"{name}, line {n}")) for n, line in lines if line.strip())
    text = head + "".join(itertools.islice(chunks, MAX_VALUE // CHUNK + 1))
    return enumerate(items(_parse(text, name), name, known), 1)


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
    """A value as a table's cell. A list has an item on each line."""
    if isinstance(value, list | tuple):
        return "\n".join(filter(None, (cell(x) for x in value if not isinstance(x, list))))
    return "" if isinstance(value, Mapping) else clean(as_text(value, "cell"))


def is_scalar(value: object) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Sized) or _is_tensor(value)


def _is_tensor(value: object) -> bool:
    return getattr(value, "shape", None) == ()


def _from_mapping(whole: Mapping[object, Any], name: str, known: Known) -> Iterable[object]:
    """Records inside a wrapper, one record, values or records by id, or columns by name."""
    nested = {key: value for key, value in whole.items() if not is_scalar(value)}
    lists = [x for x in nested.values() if isinstance(x, list) and x and isinstance(x[0], Mapping)]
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


def _is_whole(line: str) -> bool:
    try:
        return isinstance(_parse(line, ""), dict)
    except ValueError:
        return False


def _parse(text: str, where: str) -> object:
    _within_limit(text, where)
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{where}: not valid JSON: {error}. See --format.") from None


def _within_limit(held: str | range, where: str) -> bool:
    if len(held) > MAX_VALUE:
        raise ValueError(
            f"{where}: a JSON value is over the limit of {MAX_VALUE:,} characters, or never ends. "
            "Save the records as JSON Lines or as an array."
        )
    return True


def _streamed(chunks: Iterator[str], name: str) -> Iterator[object]:
    import ijson

    events, builder = ijson.sendable_list(), ijson.ObjectBuilder()
    parser, depth, held = ijson.basic_parse_coro(events), 0, 0
    try:
        for chunk in chunks:
            _within_limit(range(held := held + len(chunk)), name)
            parser.send(chunk.encode())
            for event, value in events:
                before, depth = depth, depth + _DEPTH.get(event, 0)
                if depth > MAX_DEPTH:
                    raise ijson.JSONError(f"brackets nest over {MAX_DEPTH:,} levels")
                if before and depth:
                    builder.event(event, str(value) if event == "number" else value)
                    if depth == 1:
                        yield builder.value
                        builder, held = ijson.ObjectBuilder(), 0
            events.clear()
        parser.close()
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{name}: not valid JSON: {cause}. See --format.") from None
