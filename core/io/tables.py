"""Delimited text tables, as programs, spreadsheets and people write them.

A comma may separate cells or mark decimals, and a wrong guess yields numbers that look fine. So the
delimiter is the one that gives rows of numbers, every row must have the same cells, and a number
is converted only when asked for, with an error that names its line.

    table = read_table("leaves.csv", text)
    length = table.numbers(table.require("length", "len"))
"""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats, floats
from ..base.errors import PlantSimError
from ..base.garbage import collection_paused

_DELIMITERS = ("\t", ";", "|", ",", " ")  # on a tie the earlier wins
# A spreadsheet's error values, such as #N/A and #DIV/0!, are cells.
COMMENT = re.compile(r'[ \t"]*(//|#(?!(?i:N/A)|[A-Z/0]+[!?]))')
# Cells that are no numbers and yet no names: a time of day, infinity, a spreadsheet's error.
_VALUE = re.compile(r"([\d/.-]+[T ]+)?\d+:\d\d[\d:.,+Z-]*( ?[AP]M)?|-?inf|#[A-Z/0]+[!?]", re.I)
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
_BARE_UNITS = frozenset({"mm", "cm", "dm", "m", "in", "ft", "ms", "s", "px", "deg", "rad"})
_NAME_ROWS = ("bodyparts", "individuals")  # DeepLabCut's, in which a name may be a number
_REMARK = re.compile(r";\s*[^\W\d]")
_SAMPLE_LINES = 200
_LONGEST_CELL = 200  # characters. No number or name is longer, and long cells stall the regexes.
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"(?<![\d.,])\d{1,3}(,\d{3}\.|\.\d{3},|['\xa0\u202f]\d{3}[.,])\d+")
_TWO_INTEGERS = re.compile(r"(0|-?[1-9]\d*),(0|[1-9]\d*)")
_UNIT = re.compile(r"\s*[(\[]([^)\]]*)[)\]]$")


@dataclass(frozen=True)
class Table:
    name: str
    headers: list[list[str]]  # the full-width rows above the data; names, units and the like
    rows: list[list[str]]
    lines: list[int]  # of each row in the file, from 1
    delimiter: str  # a space stands for any run of spaces and tabs

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def title(self, column: int) -> str:
        """What to call a column in a message."""
        return " ".join(row[column] for row in self.headers).strip() or f"column {column + 1}"

    def find(self, *aliases: str) -> int | None:
        """The column with one of these names. Case, spaces, punctuation and a unit are ignored."""
        wanted = {_normalise_name(alias) for alias in aliases}
        found = [
            column
            for column in range(self.width)
            if any(_normalise_name(row[column]) in wanted for row in self.headers)
        ]
        if len(found) > 1:
            raise PlantSimError(f"{self.name} has more than one {aliases[0]} column")
        return found[0] if found else None

    def require(self, *aliases: str) -> int:
        column = self.find(*aliases)
        if column is None:
            titles = ", ".join(map(self.title, range(self.width)))
            has = f"its columns are {titles!r:.160}" if self.headers else "it has no header"
            raise PlantSimError(f"{self.name} needs a column {' or '.join(aliases)}; {has}")
        return column

    def unit(self, column: int) -> str:
        """A unit in brackets, as in "length (mm)", or in a row of units under the names; or ""."""
        cells = [row[column].lower() for row in self.headers]
        match = _UNIT.search(" ".join(cells).strip(" -"))
        if match:
            return match[1].strip()
        return cells[-1] if len(cells) > 1 and cells[-1] in _BARE_UNITS else ""

    def words(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def numbers(self, column: int, *, gaps: bool = False) -> Floats:
        """A column's finite numbers. With `gaps`, cells that are empty or say NA become NaN."""
        cells = self.words(column)
        self._check_decimal_marks(column, cells)
        values = floats(
            [
                float(cell.replace(",", ".").replace("−", "-")) if _is_number(cell) else np.nan
                for cell in cells
            ]
        )
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            if not (gaps and cells[row].lower() in _MISSING):
                raise self.fault(row, column, "must be a number")
        return values

    def fault(self, row: int, column: int, complaint: str) -> PlantSimError:
        """An error about one cell, to raise."""
        title, cell = self.title(column), self.rows[row][column]
        return PlantSimError(
            f"{self.name}, line {self.lines[row]}: {title:.60} is {cell!r:.40}, but {complaint}"
        )

    def _check_decimal_marks(self, column: int, cells: list[str]) -> None:
        """Where points and commas mix, one of them groups thousands or is a typing error."""
        text = "".join(cells)
        if "," in text and "." in text:
            row = next(row for row, cell in enumerate(cells) if "," in cell)
            raise self.fault(row, column, "this column also has decimal points; use one mark")


def quoted(name: str) -> str:
    """A user's name as a CSV cell that a spreadsheet shows as text, and never runs as a formula."""
    guard = "'" if name.lstrip().startswith(("=", "+", "-", "@")) else ""
    return '"' + guard + name.replace('"', '""') + '"'


@collection_paused()
def read_table(name: str, text: str, *, ragged: bool = False) -> Table:
    """Titles above the table, blank rows, comment lines and empty last columns are skipped.

    If it may be `ragged`, the cells that a row lacks at its end are empty.
    """
    every = [line.rstrip("\n") for line in io.StringIO(text.removeprefix("\ufeff"), newline=None)]
    # Loggers start comments with a semicolon, which then cannot be what parts the cells.
    is_remark = [bool(COMMENT.match(line)) for line in every]
    if ";" in text and all(_REMARK.match(line) for line in every if ";" in line):
        is_remark = [remark or ";" in line for remark, line in zip(is_remark, every, strict=True)]
    numbered = [
        (number, line)
        for number, line in enumerate(every, 1)
        if line.strip(' \t,;|"') and not is_remark[number - 1]
    ]
    lines = [line for _, line in numbered]
    try:
        sample = lines[:_SAMPLE_LINES]
        delimiter = max(_DELIMITERS, key=lambda mark: _delimiter_score(_split(sample, mark)))
        rows = _split(lines, delimiter)
    except csv.Error as error:
        raise PlantSimError(f"{name} is not a table: {error}") from error

    width = _usual_width(rows[:_SAMPLE_LINES])
    if not width:
        if grouped := _GROUPED.search("\n".join(sample)):
            raise PlantSimError(f"{name}: {grouped[0]!r} groups thousands; save plain numbers")
        raise PlantSimError(f"{name} has no rows of numbers")
    first = _first_data_row(rows, width)
    headers = [row for row in rows[:first] if _is_header(row, width)]
    if not headers and (above := numbered[first][0] - 2) >= 0 and is_remark[above]:
        headers = _names_in_comment(every[above], delimiter, width)
    if headers:
        width = max(width, _filled(headers[-1]))
    if ragged:
        rows = [row + [""] * (width - len(row)) for row in rows]
    for (number, _), row in zip(numbered[first:], rows[first:], strict=True):
        if len(row) < width or any(row[width:]):
            count = max(_filled(row), min(len(row), width))
            raise PlantSimError(f"{name}, line {number}: expected {width} cells, not {count}")
    if headers and len(headers[-1]) < width:
        raise PlantSimError(
            f"{name}: the header names {len(headers[-1])} columns but the rows have {width} cells"
        )
    table = Table(
        name,
        [(row + [""] * width)[:width] for row in headers],
        [row[:width] for row in rows[first:]],
        [number for number, _ in numbered[first:]],
        delimiter,
    )
    if "," in text and (delimiter != "," or '"' in text):
        _refuse_ambiguous_commas(table, delimiter)
    return table


def _names_in_comment(line: str, delimiter: str, width: int) -> list[list[str]]:
    """The header, if the comment above the first row is one, as CloudCompare's and loggers' are."""
    (cells,) = _split([line.replace('"', "").lstrip(" \t/#;")], delimiter)
    if cells and cells[0].lower() == "headers":
        cells = cells[1:]
    # Any few words would pass for names, so they must include some that are expected.
    names = set(map(_normalise_name, cells))
    is_expected = {"x", "y"} <= names or ("time" in names and delimiter != " ")
    return [cells] if len(cells) == width and is_expected and _is_header(cells, width) else []


def _split(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    """One row for each line: a stray quote must not swallow the lines after it."""

    def cells(line: str) -> list[str]:
        if '"' not in line:
            return line.split(None if delimiter == " " else delimiter)
        bare = line.strip() if delimiter == " " else line
        return next(csv.reader([bare], delimiter=delimiter, skipinitialspace=True))

    return [[_truncate(cell.strip()) for cell in cells(line)] for line in lines]


def _truncate(cell: str) -> str:
    return cell if len(cell) <= _LONGEST_CELL else cell[:_LONGEST_CELL] + "…"


def _delimiter_score(rows: list[list[str]]) -> tuple[int, int]:
    """How well a delimiter worked: rows with a number in them and no two left in a cell."""
    clean = [row for row in rows if _count_numbers(row) and not any(map(_is_run_together, row))]
    width = _usual_width(clean)
    named = any(len(row) == width and not _count_numbers(row) for row in rows)
    return len(clean), (width if named else 0)


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(_filled(row) for row in rows if _count_numbers(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _first_data_row(rows: list[list[str]], width: int) -> int:
    """The row under the last header, so that a faulty first row cannot pass for a title."""
    # Counted among rows of about the usual width, so that at least one of those qualifies.
    most = max(_count_numbers(row) for row in rows[:_SAMPLE_LINES] if 2 * _filled(row) > width)
    first_numeric = next(
        index
        for index, row in enumerate(rows)
        if 2 * _count_numbers(row) > most and 2 * _filled(row) > width
    )
    headers = (index for index in range(first_numeric) if _is_header(rows[index], width))
    return max(headers, default=first_numeric - 1) + 1


def _is_header(row: list[str], width: int) -> bool:
    says_missing = any(len(cell) > 1 and cell.lower() in _MISSING for cell in row)
    has_values = says_missing or _count_numbers(row) or any(map(_VALUE.fullmatch, row))
    return 2 * _filled(row) > width and not has_values


def _refuse_ambiguous_commas(table: Table, delimiter: str) -> None:
    """A decimal comma may look like a delimiter, or like a mark that groups thousands."""
    cells = [cell for row in table.rows for cell in row if "," in cell and _is_number(cell)]
    if not cells:
        return
    where = f"{table.name}: {cells[0]!r:.40}"
    if delimiter == "," and all(map(THOUSANDS.fullmatch, cells)):
        raise PlantSimError(f"{where} may hold decimals or thousands; save with decimal points")
    bare = table.width == 1 and not table.headers and len(cells) == len(table)
    if bare and all(map(_TWO_INTEGERS.fullmatch, cells)):
        raise PlantSimError(f"{where} may be one number or two; add a header that names them")


def _filled(row: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _is_run_together(cell: str) -> bool:
    return not _is_number(cell) and sum(map(_is_number, re.split(r"[\s;|,]+", cell))) > 1


def _count_numbers(row: list[str]) -> int:
    return 0 if row and row[0] in _NAME_ROWS else sum(map(_is_number, row))


def _normalise_name(name: str) -> str:
    return re.sub(r"[\W_]", "", _UNIT.sub("", name).casefold())
