"""Documents in Python's objects: lists, mappings, tensors, and pandas's frames and series."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from keras_hyperbolic import _checks
from keras_hyperbolic.io import values
from keras_hyperbolic.io.corpora import records
from keras_hyperbolic.io.corpora.document import Document, Source


def read(texts: object, source: Source) -> Iterator[Document]:
    """A text has its id if it has one, and else its position from 1."""
    if hasattr(texts, "iloc"):
        return _from_pandas(texts, source)
    if isinstance(texts, Mapping):
        return _from_mapping(texts, source)
    if isinstance(single := values.unwrap(texts, "texts") if _is_scalar(texts) else None, str):
        raise _checks.invalid("texts", "a list of strings", single[:40])
    if not isinstance(texts, Iterable):
        raise _checks.invalid("texts", "a list of strings", texts)
    return _from_items(iter(texts), source)


def _from_items(items: Iterator[object], source: Source) -> Iterator[Document]:
    head = list(itertools.islice(items, 1))
    numbered = enumerate(itertools.chain(head, items), 1)
    if head and _is_record(head[0], source):
        return records.read(((n, _as_record(x, n, source)) for n, x in numbered), source)
    return (_document(source.key(number), text, source) for number, text in numbered)


def _from_mapping(texts: Mapping[object, Any], source: Source) -> Iterator[Document]:
    """Texts by id, records by id, columns by name, or records inside a wrapper."""
    nested = {name: value for name, value in texts.items() if not _is_scalar(value)}
    if not nested:
        return (_document(values.as_text(k, "id"), text, source) for k, text in texts.items())
    lists = [x for x in nested.values() if isinstance(x, list) and x and isinstance(x[0], Mapping)]
    if len(lists) == 1:
        return read(lists[0], source)
    if all(isinstance(x, Mapping) for x in texts.values()) and not records.named(texts, "text"):
        return read(({"id": key, **record} for key, record in texts.items()), source)
    return read(_rows(nested, source), source)


def _rows(columns: Mapping[object, Any], source: Source) -> Iterator[records.Record]:
    cells = [list(x.values() if isinstance(x, Mapping) else x) for x in columns.values()]
    if len(set(map(len, cells))) > 1:
        raise ValueError(
            f"{source.name}: expected texts by id, records, or columns of one length. Found "
            f"{str(dict(zip(columns, map(len, cells), strict=True)))[:300]}."
        )
    return (dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True))


def _from_pandas(table: Any, source: Source) -> Iterator[Document]:
    frame = table.to_frame("text") if table.ndim == 1 else table
    columns, index = dict(frame.items()), frame.index
    # An index of plain numbers is only what is left of the rows' positions.
    is_id = records.named([index.name], "id") or (index.dtype.kind == "O" and index.is_unique)
    if is_id and not records.named(columns, "id"):
        columns[records.named([index.name], "id") or "id"] = index
    return read(_rows(columns, source), source)


def _is_scalar(value: object) -> bool:
    return (
        isinstance(value, str | bytes)
        or not isinstance(value, Sized)
        or getattr(value, "shape", None) == ()
    )


def _is_record(item: object, source: Source) -> bool:
    """A list may be a document's tokens, so it is a row only where the columns are given."""
    return isinstance(item, Mapping) or (bool(source.columns) and isinstance(item, list | tuple))


def _as_record(item: object, number: int, source: Source) -> records.Record:
    if isinstance(item, list | tuple) and source.columns:
        return dict(enumerate(item, 1))
    if not isinstance(item, Mapping):
        raise ValueError(f"{source.name}: document {number} is no record, but {item!r:.60}.")
    return item


def _document(key: str, value: object, source: Source) -> Document:
    text = values.unwrap(value, "texts")
    if not isinstance(text, str | None):
        raise ValueError(
            f"{source.name}: expected strings, but document {key!r} is {text!r:.60}. If that is "
            "a row, number its columns with --columns TEXT,ID."
        )
    return Document(key, [text or ""])
