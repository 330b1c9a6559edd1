"""The sheets of an Excel workbook, as rows of the text that they show."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple
from xml.etree import ElementTree

from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.io.rows import Row

if TYPE_CHECKING:
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

MAX_CELLS = 20_000_000
MAX_ROWS = 1 << 20
"""As in Excel."""
MAX_EXPANSION = 100
FREE_EXPANSION = 1 << 23
"""Past this many bytes, its XML and its text may each be `MAX_EXPANSION` times a file's size."""


class Sheet(NamedTuple):
    title: str
    name: str
    """What messages call it."""
    cells: list[list[str]]
    """Every row at full width. A cell's indent is spelled as spaces."""
    faults: list[str]

    def rows(self) -> Iterator[Row]:
        cleaned = enumerate((list(map(clean, row)) for row in self.cells), 1)
        return (row for row in cleaned if any(row[1]))


class _OverLimit(Exception):
    pass


def read(data: bytes, name: str, wanted: str | None, fits: Callable[[Sheet], bool]) -> list[Sheet]:
    """The `wanted` sheets, or else the only visible one, or else the only one that `fits`."""
    try:
        sheets = [sheet for sheet in _sheets(data, name, bool(wanted)) if any(sheet.cells)]
    except _OverLimit as error:
        raise ValueError(f"{name} is over the limit of {error}. Save it as CSV.") from None
    except Exception as error:  # openpyxl passes on whatever a damaged part makes it raise.
        raise ValueError(f"{name} is no workbook, or damaged: {str(error)[:300]!r}.") from None
    if not sheets:
        raise ValueError(f"{name}: the workbook is empty.")
    if wanted:
        known = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        known |= {sheet.title.strip().casefold(): sheet for sheet in sheets}
        asked = str(wanted).casefold().strip()
        titles = [asked] if asked in known else [x.strip() for x in asked.split(",")]
        if not known.keys() >= set(titles):
            raise ValueError(f"{name} has no sheet {wanted!r}, but {[s.title for s in sheets]}.")
        sheets = [known[title] for title in titles]
    elif len(sheets) > 1 and len(sheets := list(filter(fits, sheets)) or sheets) > 1:
        titles = [sheet.title for sheet in sheets]
        raise ValueError(
            f"{name}: any of the sheets {titles} may be meant. Choose one, as with --sheet "
            f"{titles[0]!r}, or several with --sheet {','.join(titles)!r}."
        )
    for sheet in sheets:
        if sheet.faults:
            raise ValueError(f"{sheet.name}, cell {sheet.faults[0]}")
    return sheets


def _sheets(data: bytes, name: str, hidden: bool) -> Iterator[Sheet]:
    import openpyxl

    limit = max(FREE_EXPANSION, MAX_EXPANSION * len(data))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(info.file_size for info in archive.infolist()) > limit:
            raise _OverLimit(f"{MAX_EXPANSION} times its size, unpacked")
        # A program that cannot calculate asks for that on loading, and stores zeros until then.
        asks = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
    with warnings.catch_warnings(action="ignore"):  # They are about styles that it leaves out.
        book = openpyxl.load_workbook(io.BytesIO(data), True, data_only=True, keep_links=False)
        for source in book.worksheets:
            if hidden or source.sheet_state == "visible":
                sheet = Sheet(source.title, f"{name}, sheet {source.title!r}", [], [])
                _read_cells(source, sheet, limit)
                _read_merges_and_formulas(source, sheet, ("", "0") if asks else ("",))
                if (limit := limit - sum(len(cell) for row in sheet.cells for cell in row)) < 0:
                    raise _OverLimit(f"{MAX_EXPANSION} times its size, as text")
                yield sheet


def _read_cells(source: "ReadOnlyWorksheet", sheet: Sheet, limit: int) -> None:
    source.reset_dimensions()  # Some programs state them wrongly.
    rows, cells, width = sheet.cells, 0, 0
    for row in source.iter_rows():
        rows.append([])
        for cell in row:
            rows[-1].append("" if cell.value is None else _text(cell))
            if cell.data_type == "e":
                sheet.faults.append(f"{cell.coordinate} shows {cell.value}. Mend or clear it.")
            if (limit := limit - len(rows[-1][-1])) < 0:
                raise _OverLimit(f"{MAX_EXPANSION} times its size, as text")
        while rows[-1] and not rows[-1][-1]:
            rows[-1].pop()
        cells, width = cells + len(row), max(width, len(rows[-1]))
        if len(rows) > MAX_ROWS or max(cells, width * len(rows)) > MAX_CELLS:
            raise _OverLimit(f"{MAX_ROWS:,} rows and {MAX_CELLS:,} cells in a sheet")
    for texts in rows:
        texts += [""] * (width - len(texts))


def _read_merges_and_formulas(source: "ReadOnlyWorksheet", sheet: Sheet, unset: tuple) -> None:
    """openpyxl shows neither while it streams values. A merged cell fills each of its rows."""
    from openpyxl.utils import range_boundaries

    budget = MAX_CELLS
    with source._get_source() as xml:
        for _, element in ElementTree.iterparse(xml):
            if element.tag.endswith("}mergeCell"):
                column, top, _, bottom = range_boundaries(element.get("ref"))
                rows = sheet.cells[top - 1 : bottom]
                if (budget := budget - len(rows)) < 0:
                    raise _OverLimit(f"{MAX_CELLS:,} merged cells in a sheet")
                for row in rows:
                    row[column - 1 : column] = rows[0][column - 1 : column]
            elif element.tag.endswith("}row"):
                for cell in element.iterfind("{*}c[{*}f]"):
                    if cell.findtext("{*}v", "") in unset and cell.get("t") != "str":
                        sheet.faults.append(
                            f"{cell.get('r')} has a formula that was never calculated. Open the "
                            "workbook in a spreadsheet program and save it."
                        )
                element.clear()


def _text(cell: "ReadOnlyCell") -> str:
    value = cell.value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        # A format of zeros is how a sheet keeps the codes `01` and `1.10`.
        if re.fullmatch(r"0{1,20}(\.0{1,20})?", zeros := cell.number_format):
            text = f"{value:0{len(zeros)}.{len(zeros.partition('.')[2])}f}"
            if float(text) == value:
                return text
        return str(value).removesuffix(".0")
    text = re.sub(r"(_x000D_|\r)\n?", "\n", str(value))
    return "  " * int(cell.alignment.indent) + text if cell.has_style else text
