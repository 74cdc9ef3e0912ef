"""The time of each row of a table.

A column of 0, 40, 80 may be milliseconds, and one of 0, 1, 2 frames. Taken for seconds, either
gives a clean spectrum with a wrong frequency. So whatever a file leaves open is asked for.
"""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, floats
from ..base.errors import PlantSimError
from ..io.tables import Table
from .parameters import SwayParameters

_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "μs", "usec", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
}
# As the name of a column, these would be a height or a part of a date.
_LONG_UNITS = {
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), 86_400.0),
}
_SERIAL_DATES = (30_000, 60_000)  # A spreadsheet's day numbers, from 1982 to 2064.
_TIME = {"t", "time", "times", "timestamp", "elapsed", "zeit", "temps", "tiempo", "tempo", "tijd"}
_COUNT = {"frame", "frames", "index", "sample", "samples", "step", "record", "coords", "n", "no"}
_CLOCK = re.compile(
    r"(?:.+?[T ]+)?(-?)(\d{1,9}(?::\d\d?){1,2})(?:([:.,])(\d{1,18}))?"
    r"(?:Z|[-+][\d:]+|\s?([AaPp])[Mm])?"
)
_NUMBER = re.compile(r"(?!\d+\.\d+\.\d+$)[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")  # not a date
_DAY = 86_400.0  # s


class Clock(NamedTuple):
    ticks: Floats  # (rows,)
    column: int | None
    seconds: float | None  # in a tick, if the file says
    counts: bool = False  # whether a tick is a sample or frame


def _words_of(title: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).casefold())


def has_numbers(table: Table, column: int) -> bool:
    return any(_NUMBER.fullmatch(row[column]) for row in table.rows)


def is_time_axis(table: Table, column: int) -> bool:
    """Whether a column holds times or counts rows."""
    numbered = len(table) > 2 and any(
        all(row[column] == str(index) for index, row in enumerate(table.rows, first))
        for first in (0, 1)
    )
    is_named = _names_time(table, column) or _names_count(table, column)
    return numbered or is_named or (not table.headers and _is_part_of_a_date(table, column))


def _is_part_of_a_date(table: Table, column: int) -> bool:
    """As a logger's day, hour or second is: it seldom steps and never back, or it ticks evenly."""
    steps = np.diff(table.numbers(column, gaps=True))
    if len(steps) < 100 or table.width < 3:
        return False
    usual = np.median(steps)
    is_regular = np.isclose(steps, usual, rtol=1e-3, atol=0).mean() > 0.97
    return bool(is_regular and (usual > 0 or (steps >= 0).all()))


def clock_of(table: Table) -> Clock:
    columns = range(table.width)
    stamped = [c for c in columns if _CLOCK.fullmatch(table.rows[0][c])]
    timed = [c for c in columns if _names_time(table, c) and c not in stamped]
    timed = [c for c in timed if has_numbers(table, c)]
    for column in timed:
        words = _words_of(table.title(column))
        named = [_SECONDS[word] for word in words if word in _SECONDS]
        named = named or [_LONG_UNITS[word] for word in words[-1:] if word in _LONG_UNITS]
        ticks = table.numbers(column)
        # Beside a time of day, such a column may hold only the fraction of a second.
        if not stamped or _rises(ticks):
            return Clock(ticks, column, named[-1] if named else None)
    if stamped:
        return Clock(_stamps(table, stamped[0]), stamped[0], 1.0)
    for column in columns:
        if _names_count(table, column) and table.rows[0][column].isdigit():
            return Clock(table.numbers(column), column, None, counts=True)
    if table.width > 1 and _NUMBER.fullmatch(table.rows[0][0]):
        ticks = table.numbers(0, gaps=True)
        if _rises(ticks) or _rises(-ticks):
            return Clock(ticks, 0, None)
    return Clock(floats(np.arange(len(table))), None, None, counts=True)


def times_of(table: Table, clock: Clock, rows: list[int], parameters: SwayParameters) -> Floats:
    """(rows,) s, strictly rising or strictly falling."""
    ticks = clock.ticks[rows]
    if len(rows) < 2:
        return np.zeros(len(rows))
    steps = np.diff(ticks) * (-1 if np.median(np.diff(ticks)) < 0 else 1)
    if (steps < 0).any() or not steps.any():
        row = rows[int(np.argmin(steps)) + 1]
        raise table.fault(row, clock.column or 0, "time must move on from each row to the next")
    tick = _tick(table, clock, ticks, parameters)
    if not steps.all():  # a clock that is coarser than the sampling
        first = np.flatnonzero(steps) + 1
        if len(first) < 2 or clock.counts:
            row = rows[int(np.argmin(steps)) + 1]
            raise table.fault(row, clock.column or 0, "the row above has that too")
        per_row = (ticks[first[-1]] - ticks[first[0]]) / (first[-1] - first[0])
        index = np.arange(len(rows))
        ticks = per_row * index + np.interp(index, first, ticks[first] - per_row * first)
        steps = np.abs(np.diff(ticks))
    if parameters.rate and not clock.counts:
        tick = 1 / parameters.rate / steps[steps < 1.6 * np.median(steps)].mean()
    return floats(ticks * tick)


def _tick(table: Table, clock: Clock, ticks: Floats, parameters: SwayParameters) -> float:
    """Seconds in a tick."""
    if parameters.rate:
        return 1 / parameters.rate
    if clock.counts:
        raise PlantSimError(f"{table.name} has no times; give its samples a second with --rate")
    if clock.seconds is not None:
        return clock.seconds
    if parameters.time_unit != "auto":
        return _SECONDS[parameters.time_unit]
    steps = np.abs(np.diff(ticks))
    if np.median(steps) >= 1 - 1e-9 or (ticks == np.round(ticks)).all():
        raise PlantSimError(
            f"{table.name}: time moves in steps of {np.median(steps[steps > 0]):g}, which may be "
            "frames, milliseconds or seconds; give --rate or --time-unit"
        )
    if _SERIAL_DATES[0] < ticks[0] < _SERIAL_DATES[1] and np.median(steps) < 10 / _DAY:
        raise PlantSimError(
            f"{table.name}: a time of {ticks[0]:g} may be a spreadsheet's date, which counts days; "
            "give --rate or --time-unit"
        )
    return 1.0


def _rises(ticks: Floats) -> bool:
    """Whether the values rise steadily, as times do and a signal rarely does."""
    steps = np.diff(ticks)
    if not (len(steps) and np.isfinite(ticks).all()):
        return False
    return bool((steps >= 0).mean() > 0.97 and (steps > 0).sum() > min(3, len(steps) - 1)) and (
        len(np.unique(ticks)) > 0.5 * (steps > 0).sum()
    )


def _names_time(table: Table, column: int) -> bool:
    words = set(_words_of(table.title(column))) if table.headers else set()
    if words and words <= _SECONDS.keys():
        return column == 0 or words.isdisjoint({"s", "min"})  # These also name distances.
    # A capital T beside a real time column is a temperature, as is "T (°C)".
    plain = words - {"t"} <= _SECONDS.keys() | {"in"} or column == 0
    return bool(words & (_TIME - {"t"})) or ("t" in words and plain)


def _names_count(table: Table, column: int) -> bool:
    words = set(_words_of(table.headers[-1][column])) if table.headers else set()
    return bool(words & _COUNT) and words <= _COUNT | {"number", "id", "idx", "nr", "num"}


def _stamps(table: Table, column: int) -> Floats:
    """Seconds, from m:ss.f, h:mm:ss.f, h:mm:ss:hundredths or h:mm:ss:frames, perhaps dated."""
    whole, parts, digits, colon = [], [], [], False
    cells = table.words(column)
    hourless = any(re.fullmatch(r"\d+:\d\d:[6-9]\d", cell) for cell in cells)  # m:ss:hundredths
    for row, cell in enumerate(cells):
        match = _CLOCK.fullmatch("0:" * hourless + cell)
        if match is None:
            raise table.fault(row, column, "must be a time like those above it")
        minus, clock, mark, part, half_day = match.groups("")
        sign = -1 if minus else 1
        seconds = sum(int(f) * 60**power for power, f in enumerate(reversed(clock.split(":"))))
        if half_day:
            seconds = seconds % (_DAY // 2) + (half_day in "Pp") * _DAY // 2
        whole.append(sign * seconds)
        parts.append(sign * int(part or 0))
        digits.append(len(part))
        colon |= mark == ":"
    base = 10.0 ** np.array(digits)
    if colon and np.ptp(whole) > 0 and max(parts) < 60 and max(digits) == 2:
        base[:] = max(parts) + 1  # a timecode, whose last field counts frames
    seconds_of_day = floats(whole) + floats(parts) / base
    # Dates are not read, since their order is ambiguous. Midnight shows as a jump of a day.
    return floats(np.unwrap(seconds_of_day, period=_DAY))
