"""The review sheet: a workbook with a row for each record, in which only `label` is filled in.

Each row carries its own record in one cell, so that no sorting, filtering or editing of the other
columns can change what a label teaches.
"""

import base64
import io
import itertools
import json
import logging
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from keras_hyperbolic._utils import outputs
from keras_hyperbolic.io import files, rows, workbook
from keras_hyperbolic.io.decoding import Decoder, clean, split_lines
from keras_hyperbolic.placement.answers import Placement
from keras_hyperbolic.placement.classes import Tree
from keras_hyperbolic.placement.labels import Labels, entry, refusal
from keras_hyperbolic.placement.queries import Query
from keras_hyperbolic.placement.texts import Examples, Text

log = logging.getLogger(__name__)

ALTERNATIVES, MOST_ROWS = 3, 100_000
KIND = outputs.Kind("empty, and a review sheet is never replaced", lambda path: False)

RECORD, _LABEL = "record (do not edit)", "label"
_WIDTHS = {
    RECORD: 3,
    "suggestion": 36,
    "suggested key": 14,
    "path": 44,
    "probability": 11,
    _LABEL: 30,
    **{f"alternative {i + 1}": 36 for i in range(ALTERNATIVES)},
    "note": 18,
}
_LONGEST = 32_000  # Characters in a cell. Excel holds few more.
_TITLES = 12  # The header is looked for in this many rows.

Row = tuple[int, Sequence[Any]]


class Record(NamedTuple):
    """What a row's label is about."""

    text: Text
    suggestion: str
    depth: int
    chosen: bool
    """Whether it was chosen for what it would teach, and not drawn at random."""

    def packed(self) -> str:
        cell = base64.b64encode(zlib.compress(json.dumps(self).encode())).decode()
        if len(cell) <= _LONGEST:
            return cell
        most = 3 * max(map(len, self.text)) // 4  # The encoders read less still.
        return self._replace(text=Text(*(part[:most] for part in self.text))).packed()

    @classmethod
    def of(cls, cell: object) -> "Record":
        try:
            text, *rest = json.loads(zlib.decompress(base64.b64decode(str(cell))))
            return cls(Text(*text), *rest)
        except (ValueError, TypeError, zlib.error):
            raise ValueError(f"its row's cell under `{RECORD}` is empty or was changed.") from None


class Line(NamedTuple):
    query: Query
    record: Record
    placements: list[Placement]
    note: str


def write(path: Path, lines: Sequence[Line], classes: Iterable[tuple[str, str, str]]) -> None:
    """A second sheet lists the `classes`, by key, name and path, for the pick list."""
    import openpyxl
    from openpyxl.styles import Font, PatternFill
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = openpyxl.Workbook()
    sheet, listed = book.active, book.create_sheet("classes")
    sheet.title = "review"
    own = list(dict.fromkeys(title for line in lines for title in line.query.cells))
    header = [f"{x} (input)" if _title(x) in _WIDTHS else x for x in own] + list(_WIDTHS)
    _append(sheet, header)
    for query, record, found, note in lines:
        key, name, way, probability = found[0] if found else ("", "", "", 0.0)
        others = [entry(*other[:2]) for other in found[1:]] + [""] * ALTERNATIVES
        ours = [record.packed(), name, key, way, round(probability, 3), "", *others[:ALTERNATIVES]]
        _append(sheet, [*(query.cells.get(title, "") for title in own), *ours, note])
    for row in [("class", "path"), ("ok", ""), *((entry(*x[:2]), x[2]) for x in classes)]:
        _append(listed, row)
    listed.column_dimensions["A"].width = 60

    longest = (max(len(line.query.cells.get(x, "")) for line in lines) for x in own)
    for column, width in enumerate(
        [*(min(max(x + 2, 12), 50) for x in longest), *_WIDTHS.values()], 1
    ):
        sheet.column_dimensions[get_column_letter(column)].width = width
        sheet.cell(1, column).font = Font(bold=True)
    letter = get_column_letter(header.index(_LABEL) + 1)
    for cell in sheet[letter]:
        cell.fill = PatternFill("solid", fgColor="FFF8DC")
    # It only offers the classes, so that a key or a name can be typed too.
    picks = DataValidation("list", f"classes!$A$2:$A${listed.max_row}", allow_blank=True)
    picks.add(f"{letter}2:{letter}{sheet.max_row}")
    sheet.add_data_validation(picks)
    sheet.freeze_panes, sheet.auto_filter.ref = "A2", sheet.dimensions
    with outputs.writing(path, KIND) as draft:
        book.save(draft)


def _append(sheet: Any, values: Sequence[object]) -> None:
    """Text stays text: it is never a formula, and a key that is typed over it is no number."""
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell

    cells = [Cell(sheet) for _ in values]
    for cell, value in zip(cells, values, strict=True):
        if isinstance(value, str):
            cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", value[:_LONGEST]) or None
            cell.data_type, cell.number_format = "s" if value else "n", "@"
        else:
            cell.value = value
    sheet.append(cells)


def is_header(cells: Iterable[object], whole: bool = False) -> bool:
    """Whether a row is our header, or unless it must be `whole`, what is left of it."""
    ours = set(map(_title, cells)).intersection(_WIDTHS)
    telling = ours - {_LABEL, "note", "path", "probability"}
    return RECORD in ours or (not whole and bool(telling) and len(ours - {"note"}) > 1)


def read(path: files.PathLike, tree: Tree, encoding: str | None, whole: bool) -> Examples | None:
    """The labels of a review sheet, or `None` if the file is none."""
    if not Path(path).is_file():
        return None
    found: list[tuple[str, list[Row], bool]] = []
    for file in files.walk(Path(path)):
        for name, cells in _sheets(file) if file.is_workbook else _delimited(file, encoding):
            top = list(itertools.islice(cells, _TITLES))
            if start := list(itertools.dropwhile(lambda row: not is_header(row[1], whole), top)):
                found.append((name, [*start, *cells], file.is_workbook))
    if not found:
        return None
    labels, problems = Labels(tree), []
    taught: dict[Text, tuple[str, list[str]]] = {}
    fair = set()
    for name, ((_, header), *body), typed in found:
        at_record, at_label = (_column(name, header, title) for title in (RECORD, _LABEL))
        for number, row in body:
            cell, packed = (row[at] if at < len(row) else None for at in (at_label, at_record))
            if cell is None or not clean(str(cell)) or _title(packed) == RECORD:
                continue
            address = f"{name}, " * (len(found) > 1) + _address(at_label, number)
            try:
                record = Record.of(packed)
                if not record.text.name:
                    raise ValueError("this record has no text.")
                keys = labels.keys(cell, record.suggestion, record.depth, typed)
                other, before = taught.setdefault(record.text, (address, keys))
                if keys != before:
                    raise ValueError(f"the same text has another label in {other}.")
                fair |= set() if record.chosen else {record.text}
            except ValueError as error:
                problems.append(f"{address}: {error}")
    if problems:
        raise refusal(str(path), problems)
    if not taught:
        raise ValueError(f"{path}: no cell under `{_LABEL}` is filled. Type a class, or `ok`.")
    log.info("%s: read the labels of %s records", path, f"{len(taught):,}")
    pairs = ((text, key) for text in sorted(taught) for key in taught[text][1])
    return Examples.of(pairs, taught.keys() - fair)


def _sheets(file: files.File) -> Iterator[tuple[str, Iterator[Row]]]:
    """Values keep their types, as a key that has become a number may have lost its zeros."""
    import openpyxl

    data = file.stream.read()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(part.file_size for part in archive.infolist())
        if size > max(workbook.FREE_EXPANSION, workbook.MAX_EXPANSION * len(data)):
            return
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), True, data_only=True, keep_links=False)
            for sheet in book.worksheets:
                sheet.reset_dimensions()
                cells = enumerate(sheet.iter_rows(values_only=True), 1)
                top = list(itertools.islice(cells, _TITLES))
                if any(is_header(row) for _, row in top):
                    yield f"sheet {sheet.title!r}", iter([*top, *cells])
    except Exception:  # The reader of tables comes next, and says what is wrong with the file.
        return


def _delimited(file: files.File, encoding: str | None) -> Iterator[tuple[str, Iterator[Row]]]:
    first, chunks = file.text(Decoder(encoding))
    if any(title in first.casefold() for title in (RECORD, "suggest", "alternative 1")):
        yield file.name, iter(rows.split_rows(split_lines(chunks, file.name), file.name, "\t;,")[0])


def _column(name: str, header: Sequence[object], title: str) -> int:
    found = [column for column, cell in enumerate(header) if _title(cell) == title]
    if len(found) != 1:
        raise ValueError(
            f"{name} is a review sheet, but has {len(found)} columns `{title}` and needs one.\n"
            "Undo that change. If the table is your own, give --example-columns."
        )
    return found[0]


def _address(column: int, row: int) -> str:
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(column + 1)}{row}"


def _title(cell: object) -> str:
    return clean(str(cell)).casefold()
