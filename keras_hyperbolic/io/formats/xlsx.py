"""Reads an Excel workbook: the sheet that holds a hierarchy is read as its text would be."""

import dataclasses
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._read_only import ReadOnlyWorksheet

from keras_hyperbolic.io.formats import detection, layouts, reading
from keras_hyperbolic.io.formats.graph import Graph
from keras_hyperbolic.io.formats.source import Source

MAX_CELLS = 20_000_000
MAX_ROWS = 1 << 20
"""As in Excel."""
MAX_EXPANSION = 100
FREE_EXPANSION = 1 << 23
"""Past this many bytes, its XML and its text may each be `MAX_EXPANSION` times a file's size."""


class _OverLimit(Exception):
    pass


def read(source: Source) -> Graph:
    sheets = _sheets(source)
    if not sheets:
        raise source.error("the workbook is empty.")
    fitting = [sheet for sheet in sheets if _holds_a_hierarchy(sheet)] if len(sheets) > 1 else []
    sheet = max(fitting or sheets, key=lambda sheet: len(sheet.lines))
    if len(sheets) > 1 and len(fitting) != 1:
        warnings.warn(
            f"{sheet.name} is read, as the longest sheet. To read another, save it by itself.",
            stacklevel=2,
        )
    format = source.options.format
    graph = reading.read_as(detection.detect(sheet) if format in (None, "xlsx") else format, sheet)
    return dataclasses.replace(graph, guessed=False)  # The sheet has been checked.


def _holds_a_hierarchy(sheet: Source) -> bool:
    try:
        return detection.detect(sheet) != "table" or layouts.recognize(sheet.grid) is not None
    except ValueError:
        return False


def _sheets(source: Source) -> list[Source]:
    """Each visible sheet that is not empty, as tab-separated text."""
    options = dataclasses.replace(source.options, encoding="utf-8")
    limit = max(FREE_EXPANSION, MAX_EXPANSION * len(source.data))
    try:
        texts = dict(_texts(source.data, limit))
    except _OverLimit as error:
        raise source.error(f"the workbook is over the limit of {error}. Save it as CSV.") from None
    except Exception as error:  # openpyxl passes on whatever a damaged part makes it raise.
        raise source.error(f"not an Excel workbook, or damaged: {str(error)[:300]!r}.") from None
    return [
        Source(f"{source.name}, sheet {title!r}", text.encode(errors="replace"), options)
        for title, text in texts.items()
        if text.strip()
    ]


def _texts(data: bytes, limit: int) -> Iterator[tuple[str, str]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(info.file_size for info in archive.infolist()) > limit:
            raise _OverLimit(f"{MAX_EXPANSION} times its size, unpacked")
    with warnings.catch_warnings(action="ignore"):  # They are about styles that it leaves out.
        book = openpyxl.load_workbook(io.BytesIO(data), True, data_only=True, keep_links=False)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                yield sheet.title, (text := _sheet_text(sheet, limit))
                limit -= len(text)


def _sheet_text(sheet: ReadOnlyWorksheet, limit: int) -> str:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    rows: list[list[str]] = []
    cells = width = 0
    for row in sheet.iter_rows():
        rows.append([])
        for cell in row:
            rows[-1].append("" if cell.value is None else _cell_text(cell))
            if (limit := limit - len(rows[-1][-1])) < 0:
                raise _OverLimit(f"{MAX_EXPANSION} times its size, as text")
        while rows[-1] and not rows[-1][-1]:
            rows[-1].pop()
        cells, width = cells + len(row), max(width, len(rows[-1]))
        if len(rows) > MAX_ROWS or max(cells, width * len(rows)) > MAX_CELLS:
            raise _OverLimit(f"{MAX_ROWS:,} rows and {MAX_CELLS:,} cells in a sheet")
    return "\n".join("\t".join(row + [""] * (width - len(row))) for row in rows)


def _cell_text(cell: ReadOnlyCell) -> str:
    """What the cell shows, on one line, with its indent."""
    value = cell.value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number_text(value, cell.number_format)
    text = re.sub(r"_x000D_|[\t\r\n]+", " ", str(value))
    text = "  " * int(cell.alignment.indent) + text if cell.has_style else text
    return '"' + text.replace('"', '""') + '"' if text.lstrip().startswith('"') else text


def _number_text(value: float, format: str) -> str:
    """A format of zeros is how a sheet keeps the codes `01` and `1.10`."""
    if re.fullmatch(r"0{1,20}(\.0{1,20})?", format):
        text = f"{value:0{len(format)}.{len(format.partition('.')[2])}f}"
        if float(text) == value:
            return text
    return str(value).removesuffix(".0")
