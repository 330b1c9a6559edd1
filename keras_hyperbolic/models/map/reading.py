"""Reads a map's input: a Newick tree, edges, a matrix of distances or vectors."""

import contextlib
import io
import logging
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.io import files, tables
from keras_hyperbolic.io.decoding import Decoder
from keras_hyperbolic.io.formats import newick
from keras_hyperbolic.io.formats.source import Options, Source
from keras_hyperbolic.io.numbers import to_number
from keras_hyperbolic.io.schema import spellings
from keras_hyperbolic.io.tables import Columns, Table, simplify
from keras_hyperbolic.models.map import cells, validation
from keras_hyperbolic.models.map.items import Items
from keras_hyperbolic.models.map.settings import FORMATS

log = logging.getLogger(__name__)

_NEWICK = re.compile(r"\s*(\[[^\]]*\]\s*)*\(")
_EDGE_SUFFIXES = (".edges", ".edgelist", ".el", ".ncol")
_LENGTHS = ("length", "branchlength", "distance", "dist", "cost", "weight")
_KEYS = ("", "id", "key", "index", "unnamed0", "name", "cell", "barcode", "sample", "*id")
_LABELS = (
    *("label", "labels", "class", "target", "group", "batch", "celltype"),
    *("cluster", "clusters", "*cluster", "*clusters", "leiden", "louvain"),
)


def read_items(
    source: Any,
    format: str | None = None,
    *,
    columns: Columns = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Items:
    """Reads the input of a map, for `kh.models.build_map_model` and `kh.data.map_dataset`.

    Args:
        source: A path, an array, a data frame, a dict from keys to vectors, a list of
            `(from, to)` or `(from, to, length)` edges, or a `kh.data.Hierarchy`.
        format: `"newick"`, `"edges"`, `"distances"` or `"vectors"`, where it could be several.
        columns: The two ends of edges, and their length if they have one. For vectors, the column
            of keys and then any others that are no part of the vectors.
        encoding: The file's encoding, if it is detected wrongly.
        sheet: The sheet of a workbook.

    Returns:
        The items, with their `keys`, and with a `format` that says what was read.
    """
    checks.one_of("format", format, (None, *FORMATS))
    if isinstance(source, Items):
        return source
    if isinstance(source, Hierarchy):
        source, format = [(source.keys[a], source.keys[b]) for a, b in source.links], "edges"
    asked = cells.column_names(columns)
    with opened(source, format, asked, encoding, sheet) as (found, format):
        if isinstance(found, Source):
            return _tree(found)
        if isinstance(found, np.ndarray):
            return _unnamed(found, format, "The array")
        if (format or _edges_or_not(found, asked)) == "edges":
            return _graph(found, asked)
        return _numbers(found, format, asked)


@contextlib.contextmanager
def opened(
    source: Any, format: str | None, asked: list[str], encoding: str | None, sheet: str | None
) -> Iterator[tuple[Source | np.ndarray | Table, str | None]]:
    """A tree's text, an array or a table, and its format if the user or the suffix tells it."""
    if not files.is_paths(source):
        if hasattr(source, "__array__") and not hasattr(source, "itertuples"):
            source = np.asarray(source)
            if source.dtype.kind in "biuf" and format != "edges":
                yield source, format
                return
        header: list[str] | None = [] if isinstance(source, dict) else None
        yield cells.table_of(cells.rows_of(source), "The input", header, asked), format
        return
    paths = files.as_paths(source)
    if len(paths) > 1 or sum(1 for _ in files.walk(paths[0])) != 1:
        raise ValueError(f"{paths[0]}: a map is made from one file.")
    for file in files.walk(paths[0]):
        if file.suffix == ".npy":
            array = np.load(io.BytesIO(file.stream.read()), allow_pickle=False)
            with opened(array, format, asked, None, None) as found:
                yield found
            return
        text = file.text(Decoder(encoding))
        if format == "newick" or (format is None and _NEWICK.match(text[0])):
            yield Source(file.name, "".join(text[1]).encode(), Options(encoding="utf-8")), "newick"
            return
        # With a column named, none is dropped. The header is found below, by the numbers under it.
        reading = tables.Reading("1", encoding, sheet, header=False)
        raw, *more = tables.from_file(file, lambda _: False, reading, "\t;,| ", text)
        if more:
            raise checks.invalid("sheet", "one sheet", sheet)
        format = format or ("edges" if file.suffix in _EDGE_SUFFIXES else None)
        yield cells.table_of(raw.rows, raw.name, raw.header, asked), format


def _tree(source: Source) -> Items:
    keys, labels, links, texts = newick.branches(source)
    lengths = np.array([to_number(text) if any(texts) else 1.0 for text in texts], float)
    if (missing := np.isnan(lengths)).any():
        key = keys[links[missing.argmax()][0]]
        raise source.error(
            f"{missing.sum():,} of the {len(links):,} branches have no length, such as that above "
            f"{key!r}. Give every branch a length, or none."
        )
    if negative := np.count_nonzero(lengths < 0):  # Neighbour joining gives some.
        warnings.warn(f"{source.name}: {negative:,} negative lengths count as 0.", stacklevel=2)
    return validation.tree(source.name, keys, labels, links, np.maximum(lengths, 0))


def _edges_or_not(table: Table, asked: list[str]) -> str | None:
    """Edges have two columns of names, or of whole numbers, which may as well be coordinates."""
    if _ends(table):
        return "edges"
    titled = [c for c in table.free() if _titled(table, c)]
    if len(titled) < 2:
        return None
    a, b = map(table.column, list(dict.fromkeys([*map(table.locate, asked), *titled]))[:2])
    if not (cells.is_numeric([*a, "0"]) or cells.is_numeric([*b, "0"])):
        return "edges" if len(titled) <= 3 or set(a) & set(b) else None
    keyed = table.header and simplify(table.header[0]) in _KEYS
    square = len(a) == len(titled) and a[0] == b[1] == "0"
    if len(titled) <= 3 and not (keyed or square) and all(map(str.isdecimal, a + b)):
        raise ValueError(
            f"{table.name} may hold edges between numbered nodes, or vectors. Say --format edges "
            "or --format vectors."
        )
    return None


def _ends(table: Table) -> list[int]:
    found = ([table.find([name]) for name in pair] for pair in cells.ENDS)
    return next(([a, b] for a, b in found if a is not None and b is not None), [])


def edge_list(table: Table, asked: list[str]) -> tuple[list[list[str]], np.ndarray]:
    """Both ends of each edge, and its length."""
    chosen = [table.locate(name) for name in asked]
    if not asked:
        chosen = _ends(table) or [c for c in table.free() if _titled(table, c)]
        chosen = chosen[:2]
        rest = [
            c for c in table.free(chosen) if _titled(table, c) and cells.is_numeric(table.column(c))
        ]
        if (named := table.find(_LENGTHS)) is not None:
            chosen.append(named)
        elif rest and (table.header or len(rest) > 1):
            raise ValueError(
                f"{table.name}: column {table.title(rest[0])} may hold the lengths. Say --columns "
                "FROM,TO,LENGTH, or --columns FROM,TO for none. For vectors, say --format vectors."
            )
        else:
            chosen += rest
    if len(chosen) not in (2, 3):
        raise checks.invalid("columns", "FROM,TO or FROM,TO,LENGTH", ",".join(asked))
    lines, lengths, ends = cells.split(table, chosen[2:], chosen[:2])
    lengths = lengths[:, 0] if chosen[2:] else np.ones(len(lines))
    for line, a, b, length in zip(lines, *ends, lengths, strict=True):
        if not (a and b):
            raise table.error(line, "an edge needs two ends.")
        if not 0 <= length < np.inf:
            problem = "missing" if np.isnan(length) else "negative" if length < 0 else "infinite"
            raise table.error(line, f"the length from {a!r} to {b!r} is {problem}.")
    log.info("%s: edges %s", table.name, "with lengths" if chosen[2:] else "of length 1")
    return ends, lengths


def _titled(table: Table, column: int) -> bool:
    """False for a data frame's row numbers."""
    return not table.header or tables.cell_at(table.header, column) != ""


def _graph(table: Table, asked: list[str]) -> Items:
    return validation.graph(table.name, *edge_list(table, asked))


class Numbers(NamedTuple):
    values: np.ndarray
    titles: list[str]
    """Those of the values' columns, which are empty without a header."""
    keys: list[str] | None
    labels: dict[str, list[str]]
    lines: list[int]


def numbers_of(table: Table, given: list[int], are_items: bool) -> Numbers:
    """Parts a table's numbers from its keys, which are in the first of `given`, and its labels.

    Where the columns `are_items`, their titles mean nothing else, and one may be empty.
    """
    titles = [tables.cell_at(table.header or [], c) for c in range(table.width)]
    used = [c for c in range(table.width) if (are_items and titles[c]) or any(table.column(c))]
    words = [c for c in used if not cells.is_numeric([*table.column(c)[:200], "0"])]
    named = [c for c in used if table.header and spellings(titles[c]) & {*_KEYS, *_LABELS}]
    text = list(dict.fromkeys(given + sorted(words + named * (not are_items))))
    numeric = [c for c in used if c not in text]
    lines, values, texts = cells.split(table, numeric, text)
    if not are_items and _ends_in_totals(values, texts):
        log.info("%s: skipped the totals in line %d", table.name, lines[-1])
        lines, values, texts = lines[:-1], values[:-1], [column[:-1] for column in texts]
    found = dict(zip(text, texts, strict=True))
    keys = None
    for column in text:
        title = simplify(titles[column])
        if len(set(found[column]) - {""}) < len(lines):
            if title in ("id", "key") or (are_items and column in given):
                raise ValueError(
                    f"{table.name}: the column {table.title(column)} has empty or repeated keys."
                )
        elif column in given + words or spellings(titles[column]) & {*_KEYS}:
            keys = found.pop(column)
            break
    labels = {titles[c] or str(c + 1): column for c, column in found.items()}
    return Numbers(values, [titles[c] for c in numeric], keys, labels, lines)


def _ends_in_totals(values: np.ndarray, texts: list[list[str]]) -> bool:
    if len(values) < 3 or not any(simplify(column[-1]) in tables.TOTALS for column in texts):
        return False
    summaries = values[:-1].sum(axis=0), values[:-1].mean(axis=0)
    return bool((np.isclose(summaries, values[-1], 0.05).any(axis=0) | np.isnan(values[-1])).all())


def _repeating_header(table: Table) -> list[int]:
    """A matrix's column of names, if it has one. A data frame's numbers are no names."""
    header = {title for title in table.header or [] if title}
    if all(map(str.isdecimal, header)) and len(header) != len(table.head):
        return []
    shared = [len(header.intersection(table.column(c))) for c in range(table.width)]
    return [int(np.argmax(shared))] * (2 * max(shared) > max(len(table.head), 2))


def _numbers(table: Table, format: str | None, asked: list[str]) -> Items:
    names = [] if format == "vectors" else _repeating_header(table)
    values, titles, keys, labels, lines = numbers_of(
        table, [*map(table.locate, asked)] or names, bool(names)
    )
    if names or format == "distances" or (format is None and _looks_square(values, table.name)):
        own = titles if all(titles) and (names or not keys) else keys
        return validation.matrix(table.name, values, keys or own, own, labels)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        where = f"column {titles[column]!r}" if titles[column] else f"number {column + 1}"
        raise table.error(lines[row], f"{where} is missing or infinite. Fill it, or drop the row.")
    span = f", from {titles[0]!r} to {titles[-1]!r}" if titles and all(titles) else ""
    others = f"; no part of them: {', '.join(labels)}" if labels else ""
    log.info("%s: vectors of %d numbers%s%s", table.name, len(titles), span, others)
    points = validation.points(table.name, values, keys, labels)
    points.titles = titles
    return points


def _unnamed(array: np.ndarray, format: str | None, name: str) -> Items:
    if array.ndim != 2:
        raise checks.invalid("source", "an array with a row for each item", array.shape)
    if format == "distances" or (format is None and _looks_square(array, name)):
        return validation.matrix(name, array, None, None, {})
    return validation.points(name, array, None, {})


def _looks_square(values: np.ndarray, name: str) -> bool:
    """Whether numbers are distances. Only a square that is not plainly so is in doubt."""
    if values.shape[0] != values.shape[1]:
        return False
    if np.any(np.abs(np.diagonal(values)) > 1e-6 * np.nanmax(np.abs(values))):
        raise ValueError(
            f"{name} is square, but its diagonal is not 0. For vectors, say --format vectors. "
            "Similarities have to be turned into distances, for --format distances."
        )
    return True
