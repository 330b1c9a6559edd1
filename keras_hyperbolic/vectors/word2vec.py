"""Reads word2vec's text and binary formats, and GloVe's, which has no header."""

import collections
import io
import itertools
import re
import unicodedata
import warnings
from collections.abc import Iterator

import numpy as np

from keras_hyperbolic.io import files
from keras_hyperbolic.io.decoding import Decoder

Entry = tuple[str, np.ndarray]

_HEADER = re.compile(r"\d{1,12} \d{1,12}", re.ASCII)
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?|nan|-?inf")
_COORDINATE = re.compile(r"[-+]?(0[.,]\d+|\d+[.,]\d{3,})([eE][-+]?\d+)?")


def read_entries(path: files.PathLike, encoding: str | None = None) -> list[Entry]:
    """The keys as written, each with its vector."""
    data, decoder = files.read_bytes(path), Decoder(encoding)
    return _binary(data, str(path), decoder) or _text(data, str(path), decoder)


def without_repeats(entries: list[Entry], name: str) -> dict[str, np.ndarray]:
    """A repeated key keeps its first vector, as in gensim."""
    rows: dict[str, np.ndarray] = {}
    repeats = [key for key, row in entries if rows.setdefault(key, row) is not row]
    if repeats:
        warnings.warn(
            f"{name}: skipped {len(repeats):,} vectors whose key came before, such as "
            f"{repeats[0]!r:.60}.",
            stacklevel=3,
        )
    return rows


def _binary(data: bytes, name: str, decoder: Decoder) -> list[Entry]:
    """The entries, if `data` is exactly a binary file, and not text that happens to fit."""
    header = re.match(rb"(\d{1,12}) (\d{1,9})\n", data)
    if not header or not (dim := int(header[2])):
        return []
    at, keys, rows = header.end(), [], []
    if _is_text(data[at : data.find(b"\n", at) % (len(data) + 1)], dim):
        return []
    for _ in range(int(header[1])):
        space = data.find(b" ", at)
        if space < 0 or space + 1 + 4 * dim > len(data):
            return []
        keys.append(data[at:space].lstrip(b"\n"))
        rows.append(np.frombuffer(data, "<f4", dim, space + 1))
        at = space + 1 + 4 * dim
    if data[at:].strip() or not rows:
        return []
    decoded = "".join(decoder.chunks(io.BytesIO(b" ".join(keys)), name)).split(" ")
    if len(decoded) != len(rows):
        raise ValueError(f"{name}: the keys are in no known encoding. Name it with --encoding.")
    return list(zip(decoded, rows, strict=True))


def _is_text(line: bytes, dim: int) -> bool:
    cells = line.split()
    return len(cells) > dim and all(re.fullmatch(rb"[-+.,\deE]+", cell) for cell in cells[-dim:])


def _text(data: bytes, name: str, decoder: Decoder) -> list[Entry]:
    rows = _cells(decoder.lines(io.BytesIO(data), name))
    head = list(itertools.islice(rows, 20))
    if head and _HEADER.fullmatch(" ".join(head[0][1])):
        count, dim = map(int, head.pop(0)[1])
    else:
        count, dim = None, 0
    # Most rows say how wide a vector is, since only some keys end in a number, as "Windows 95".
    widths = collections.Counter(_numbers_at_end(cells) for _, cells in head)
    dim = dim or max(widths, key=lambda width: (widths[width], -width), default=0)
    if head and min(widths) > dim:
        raise ValueError(
            f"{name}, line {head[0][0]}: expected {dim} numbers, but found {min(widths)}."
        )
    entries = [_entry(cells, dim, name, number) for number, cells in itertools.chain(head, rows)]
    if not entries or count not in (None, len(entries)):
        raise ValueError(f"{name}: expected {count or 'some'} vectors, but found {len(entries)}.")
    return _composed(entries)


def _cells(lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """Other white space than blanks and tabs may be a key."""
    for number, line in enumerate(lines, 1):
        if cells := [cell for cell in line.replace("\t", " ").split(" ") if cell]:
            yield number, cells


def _numbers_at_end(cells: list[str]) -> int:
    return len(list(itertools.takewhile(_NUMBER.fullmatch, reversed(cells[1:]))))


def _entry(cells: list[str], dim: int, name: str, number: int) -> Entry:
    """The last cells are the vector, and the others the key, whose spaces gensim leaves in."""
    words = cells[:-dim]
    try:
        if words and not (len(words) > 1 and _COORDINATE.fullmatch(words[-1])):
            row = np.array([cell.replace(",", ".") for cell in cells[-dim:]], float)
            return " ".join(words), row
    except ValueError:
        pass
    raise ValueError(
        f"{name}, line {number}: expected a key, and then {dim or 'some'} numbers. Found: "
        f"{' '.join(cells)[:60]!r}"
    )


def _composed(entries: list[Entry]) -> list[Entry]:
    """Composes the keys' accents, except where that would make two keys one."""
    forms = {key: unicodedata.normalize("NFC", key) for key, _ in entries}
    shared = collections.Counter(forms.values())
    return [(forms[key] if shared[forms[key]] == 1 else key, row) for key, row in entries]
