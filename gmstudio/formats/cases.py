"""Files of cases: CSV, TSV, xlsx and Parquet. Every cell is read as text."""

from __future__ import annotations

import csv
import io
import os
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from gmstudio.formats.files import PathLike, naming, read_bytes
from gmstudio.formats.sheet import unguarded
from gmstudio.formats.text import decode, line_at
from gmstudio.learning.bins import number
from gmstudio.learning.cases import Cases, Column, Indices
from gmstudio.model.errors import FormatError
from gmstudio.model.words import counted, listed, unused_name

if TYPE_CHECKING:
    import polars as pl

EXTENSIONS = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".gz")

_SAMPLE = 60
"""The rows from which the separator, the title and the header are made out."""


def read_cases(path: PathLike, header: bool | None = None, sheet: str | None = None) -> Cases:
    """One case a row. `header` says whether the columns have headings, if that is not to be guessed.

    `sheet` names a workbook's sheet; by default it is the one with the most cells.
    """
    import polars as pl

    with naming(path):
        content, notes = read_bytes(path), list[str]()
        try:
            if content.startswith(b"PAR1"):
                frame = pl.read_parquet(io.BytesIO(content)).cast(pl.String)
                frame = pl.concat([pl.DataFrame([frame.columns], frame.schema, orient="row"), frame])
                return _cases(frame, True, False, notes, os.fspath(path))
            if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
                frame, sheets = _workbook(content, sheet, notes)
                return replace(_cases(frame, header, False, notes, os.fspath(path)), sheets=sheets)
            frame = _delimited(decode(content))
        except pl.exceptions.PolarsError as error:
            raise FormatError(f"it cannot be read as a table: {str(error).splitlines()[0][:120]}") from None
        return _cases(frame, header, True, notes, os.fspath(path))


def _workbook(content: bytes, name: str | None, notes: list[str]) -> tuple[pl.DataFrame, tuple[str, ...]]:
    import fastexcel

    try:
        book = fastexcel.read_excel(content)
        if name is not None and name not in book.sheet_names:
            raise FormatError(f"there is no sheet “{name}”, only {listed(book.sheet_names)}")
        sheets = [
            book.load_sheet(each, header_row=None, skip_rows=0, dtypes="string")
            for each in ([name] if name else book.sheet_names)
        ]
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        if len(sheets) > 1:
            notes.append(f"Of {len(sheets)} sheets, the largest was read: “{sheet.name}”.")
        return sheet.to_polars(), tuple(dict.fromkeys([sheet.name, *book.sheet_names]))
    except fastexcel.FastExcelError as error:
        raise FormatError(f"it cannot be read as a workbook: {str(error).splitlines()[0]}") from None


def _delimited(text: str) -> pl.DataFrame:
    """All cells, in one column more than any of the first rows needs."""
    import polars as pl

    lines = text[:1_000_000].split("\n", _SAMPLE)[:_SAMPLE]
    if "\0" in lines[0]:
        raise FormatError("this is not a text file")

    def widths(separator: str, quote: str = '"') -> list[int]:
        rows = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
        try:
            return [len(row) for row in rows if row] or [1]
        except csv.Error as error:
            raise FormatError(f"it cannot be read as a table: {error}") from None

    def regularity(separator: str) -> tuple[bool, int]:
        width, rows = Counter(widths(separator)).most_common(1)[0]
        return width > 1, rows

    # In a tie the comma loses: it also occurs in numbers and in names.
    separator = max("\t;|,", key=regularity)
    gap = re.escape(separator)
    singly = re.compile(rf"(^|{gap}) *'[^'\n]*' *({gap}|$)")
    quote = "'" if 2 * sum(bool(singly.search(line)) for line in lines) >= sum(map(bool, lines)) else '"'
    if quote in text:
        text = _tidy_quotes(text, gap, quote)
    names = separator.join(map(str, range(max(widths(separator, quote)) + 1)))
    return pl.read_csv(
        f"{names}\n{text}".encode(),
        separator=separator,
        quote_char=quote,
        infer_schema=False,
        truncate_ragged_lines=True,
    )


def _tidy_quotes(text: str, gap: str, quote: str) -> str:
    """Quotes as a strict reader wants them: no spaces outside them, and none loose inside a cell."""
    quoted = rf"{quote}(?:[^{quote}]|{quote}{quote})*+{quote}"
    cell = rf"(?:{quoted}|[^{quote}{gap}\n]*+)"
    if re.fullmatch(rf"(?:{cell}[{gap}\n])*+{cell}", text):
        return text

    def tidied(found: re.Match[str]) -> str:
        if found[1] is None and found[0].lstrip().startswith(quote):
            raise FormatError("a cell's opening quote has no closing one", line_at(text, found.start()))
        return found[1] or quote + found[0].replace(quote, 2 * quote) + quote

    loose = rf"[^{quote}{gap}\n]*+{quote}[^{gap}\n]*+"
    return re.sub(rf"(?<![^{gap}\n])(?: *({quoted}) *(?![^{gap}\n])|{loose})", tidied, text)


def _columns(frame: pl.DataFrame) -> list[Column]:
    """Each column as its distinct values and their numbers, so that all later work is on the few values."""
    import polars as pl

    frame = frame.cast(pl.String).fill_null("")
    distinct = frame.select(pl.all().unique(maintain_order=True).implode()).row(0)
    coded = frame.select(pl.nth(i).cast(pl.Enum(values)).to_physical() for i, values in enumerate(distinct))
    columns = []
    for values, series in zip(distinct, coded, strict=True):
        tidy: dict[str, int] = {}
        numbers = [
            tidy.setdefault(unguarded(value.strip(" \t\n\xa0\u200b\ufeff")), len(tidy)) for value in values
        ]
        cells = series.to_numpy()
        columns.append(
            Column("", tuple(tidy), cells if len(tidy) == len(values) else np.take(numbers, cells))
        )
    return columns


def _cases(frame: pl.DataFrame, header: bool | None, ragged: bool, notes: list[str], source: str) -> Cases:
    columns = _columns(frame) if frame.width else []
    filled = np.zeros(frame.height, np.intp)
    for column in columns:
        filled += column.cells != column.values.index("") if "" in column.values else 1
    rows: Indices = np.flatnonzero(filled)
    if not len(rows):
        raise FormatError("it holds no cases")
    rows = _without_margins(columns, filled, rows, notes)
    first = _row(columns, rows[0])
    if header is None:
        header = _is_header(columns, rows)
        if not header:
            notes.append(f"Row {rows[0] + 1} looks like a case, not a header, so the columns are numbered.")
    if empty := int(rows[-1] - rows[0] + 1 - len(rows)):
        notes.append(f"Left out: {counted(empty, 'empty row')}.")
    if header:
        again = np.logical_and.reduce([column.cells[rows] == column.cells[rows[0]] for column in columns])
        if again.sum() > 1 and len(columns) > 2:
            notes.append(f"Left out: {counted(int(again.sum()) - 1, 'repeat')} of the header.")
        rows = rows[~again] if len(columns) > 2 else rows[1:]
    if not len(rows):
        raise FormatError("it has a header but no cases")

    last = max(index for index, cell in enumerate(first) if cell) if header else len(columns) - 2
    kept: dict[str, Column] = {}
    for index, (column, cell) in enumerate(zip(columns, first, strict=True)):
        heading = " ".join(cell.split()) if header else ""
        column = _cut(column, rows)
        if not heading and column.values == ("",):
            continue
        if ragged and index > last:
            row = rows[np.argmax(np.array([bool(value) for value in column.values])[column.cells])]
            raise FormatError(f"row {row + 1} has more cells than the header; is a separator inside a value?")
        heading = heading or f"Column {index + 1}"
        if heading in kept:
            twin, heading = heading, unused_name(f"{heading} ", {*kept, *first}, start=2)
            notes.append(f"Two columns are headed “{twin}”; the later is called “{heading}”.")
        kept[heading] = Column(heading, column.values, column.cells)
    return Cases(tuple(kept.values()), rows + 1, source, tuple(notes), header)


def _row(columns: Sequence[Column], row: int) -> list[str]:
    return [column.values[column.cells[row]] for column in columns]


def _cut(column: Column, rows: Indices) -> Column:
    """Some rows of a column, with only the values that occur in them."""
    cells = column.cells[rows]
    occurs = np.bincount(cells, minlength=len(column.values)) > 0
    values = tuple(value for value, kept in zip(column.values, occurs.tolist(), strict=True) if kept)
    return Column("", values, (occurs.cumsum() - 1).astype(cells.dtype).take(cells))


def _without_margins(columns: Sequence[Column], filled: Indices, rows: Indices, notes: list[str]) -> Indices:
    """Drop a title above the table and remarks below it: short rows, of words that occur nowhere else."""
    usual = statistics.median_high(filled[rows[:_SAMPLE]].tolist())

    def is_margin(row: int, step: int) -> bool:
        apart = 0 <= row + step < len(filled) and not filled[row + step]
        short = filled[row] < usual and (apart or filled[row] <= (usual / 2 if step > 0 else 1))
        cells = [(column, column.cells[row]) for column in columns if column.values[column.cells[row]]]
        # Below the table, a lone number or id is a case with gaps; a remark has words.
        wordy = step > 0 or apart or any(" " in column.values[cell] for column, cell in cells)
        return bool(short and wordy and all(column.counts[cell] == 1 for column, cell in cells))

    for step, what in ((1, "a title"), (-1, "a remark")):
        for row in islice(rows[::step].tolist(), _SAMPLE):
            if len(rows) == 1 or not is_margin(row, step):
                break
            text = " ".join(filter(None, _row(columns, row)))
            notes.append(f"Row {row + 1} was left out as {what}: “{text[:60]}”.")
            rows = rows[1:] if step > 0 else rows[:-1]
    return rows


def _is_header(columns: Sequence[Column], rows: Indices) -> bool:
    """Headings, unlike values, do not come again in their columns and are not measurements."""
    cells = [(column, column.cells[rows[0]]) for column in columns if column.values[column.cells[rows[0]]]]
    texts = [column.values[cell] for column, cell in cells]
    if texts == [str(index) for index in range(len(texts))] and len(texts) > 2:
        return True  # the names of a UAI model's variables
    again = np.logical_and.reduce([column.cells[rows] == cell for column, cell in cells]).sum()
    value_like = sum(
        bool(column.counts[cell] > again or number(column.values[cell]) is not None) for column, cell in cells
    )
    return 2 * value_like < len(cells) or (2 * value_like == len(cells) and len(cells) > 2)
