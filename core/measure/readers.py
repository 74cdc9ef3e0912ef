"""Recordings in text: loggers' tables and the exports of Tracker, Kinovea and DeepLabCut."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..base.arrays import Floats, floats
from ..base.errors import PlantSimError
from ..base.files import read_text
from ..base.progress import Progress, Steps
from ..io.tables import Table, read_table
from .clocks import Clock, clock_of, has_numbers, is_time_axis, times_of
from .parameters import SwayParameters
from .recording import Recording, Track
from .tracker_project import read_tracker_project

_KINOVEA = "#kinovea"
_FRAME_RATES = (24, 25, 30, 48, 50, 60, 100, 120, 240)
_AXES = ("x", "y", "z")
_CERTAINTY = ("likelihood", "confidence", "score")
_LABELS = ("marker", "track", "trackid", "point", "particle", "bodypart", "sensor", "label", "name")
_UNIT = re.compile(r"\s*[(\[][^)\]]*[)\]]")


@dataclass(frozen=True)
class _Source:
    """The columns that make one track."""

    name: str
    columns: list[int]
    certainty: int | None = None


def read_recording(path: Path, parameters: SwayParameters) -> Steps[Recording]:
    if path.suffix.lower() in (".trk", ".trz"):
        return read_tracker_project(path, parameters.rate)
    if path.suffix.lower() in (".h5", ".xlsx", ".xls", ".ods", ".kva", ".xml"):
        raise PlantSimError(f"cannot read {path.name}; export it as CSV or text")
    return (yield from parse_recording(path.name, read_text(path), parameters))


def parse_recording(name: str, text: str, parameters: SwayParameters) -> Steps[Recording]:
    kinovea = text.lstrip('\ufeff \r\n"').lower().startswith(_KINOVEA)
    table = read_table(name, text)
    yield Progress("Reading the table", 0.6)
    if kinovea and table.width == 3:
        table = replace(table, headers=[["t", "x", "y"]])
    clock = clock_of(table)
    if kinovea and clock.seconds is None and not parameters.rate and parameters.time_unit == "auto":
        _refuse_hundredths_of_a_minute(table, clock)
    label = _label_column(table, clock)
    groups = _kinovea_groups(text, table, clock) if kinovea else _groups(table, label)
    sources = _sources(table, {clock.column, label})
    if not sources:
        raise PlantSimError(f"{name} has no column of numbers besides time")
    values = [_values(table, source, parameters.least_likelihood) for source in sources]
    if clock.column is None and len(groups) > 1:  # Each track counts its own rows.
        for rows in groups.values():
            clock.ticks[rows] = np.arange(len(rows))
    tracks = []
    for group, rows in groups.items():
        time = times_of(table, clock, rows, parameters)
        order = np.argsort(time)
        for source, columns in zip(sources, values, strict=True):
            own = source.name if source.name or group else "point"
            title = " ".join(filter(None, (group, own)))
            unit = table.unit(source.columns[0])
            tracks.append(Track(title, unit, time[order], columns[rows][order]))
    return Recording(name, tracks)


def _refuse_hundredths_of_a_minute(table: Table, clock: Clock) -> None:
    """Kinovea can count in those, and does not say so. Only the frame rate gives it away."""
    steps = np.diff(clock.ticks)
    steps = steps[(steps > 0) & (steps < 2 * np.median(steps))] if len(steps) > 20 else steps[:0]
    if len(steps):
        in_seconds, in_hundredths = (
            np.isclose(_FRAME_RATES, 1 / (unit * steps.mean()), rtol=0.02).any()
            for unit in (1, 0.6)
        )
        if in_hundredths and not in_seconds:
            raise PlantSimError(
                f"{table.name}: time moves in steps of {steps.mean():.3g}, which may be seconds or "
                "hundredths of a minute; give --rate or --time-unit"
            )


def _label_column(table: Table, clock: Clock) -> int | None:
    """In a table with a row for each marker at each time, the column that says which marker."""
    if clock.column is not None and len(np.unique(clock.ticks)) > 0.6 * len(table):
        return None
    named = [table.find(label) for label in (*_LABELS, "id")]
    worded = [c for c in range(table.width) if not has_numbers(table, c)]
    fallback = worded if clock.column is not None else []
    for column in [c for c in named if c is not None] + fallback:
        counts = Counter(table.words(column))
        if column != clock.column and 1 < len(counts) <= len(table) / 4:
            pairs = set(zip(table.words(column), clock.ticks.tolist(), strict=True))
            if column in named or len(pairs) == len(table):
                return column
    return None


def _groups(table: Table, label: int | None) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for row, cells in enumerate(table.rows):
        groups.setdefault("" if label is None else cells[label], []).append(row)
    return groups


def _kinovea_groups(text: str, table: Table, clock: Clock) -> dict[str, list[int]]:
    """Trajectories follow each other, under a comment with their name or after two blank lines."""
    lines = ["", *re.split(r"\r\n|\r|\n", text)]
    spacing = np.diff(table.lines)
    breaks = (spacing > np.median(spacing) + 0.5) if len(spacing) else np.zeros(0, bool)
    starts = np.r_[0, np.flatnonzero(breaks | (np.diff(clock.ticks) < 0)) + 1]
    groups: dict[str, list[int]] = {}
    for index, rows in enumerate(np.split(np.arange(len(table)), starts[1:])):
        above = lines[table.lines[rows[0]] - 1]
        name = above[2:].strip() if above.startswith("# ") else ""
        groups[name if name and name not in groups else f"track {index + 1}"] = rows.tolist()
    return groups


def _sources(table: Table, taken: set[int | None]) -> list[_Source]:
    """Columns x, y and perhaps z of one owner make a point. Any other column stands alone."""
    met: Counter[tuple[str, str]] = Counter()  # Points without names repeat the same headers.
    owners: dict[tuple[str, int], dict[str, int]] = {}
    for column, (owner, role) in enumerate(_names(table)):
        if column not in taken and has_numbers(table, column) and not is_time_axis(table, column):
            owners.setdefault((owner, met[owner, role]), {})[role] = column
            met[owner, role] += 1
    sources = []
    for (owner, _), roles in owners.items():
        if "x" in roles and "y" in roles:
            certainty = next((roles.pop(role) for role in _CERTAINTY if role in roles), None)
            sources.append(_Source(owner, [roles.pop(a) for a in _AXES if a in roles], certainty))
        elif roles.keys() <= {*_CERTAINTY}:  # a point that was never found
            continue
        sources += [_Source(f"{owner} {role}".strip(), [column]) for role, column in roles.items()]
    return sources


def _names(table: Table) -> list[tuple[str, str]]:
    """For each column its owner and its role, as in ("nose", "x"), or else its name and ""."""
    headers = [row for row in table.headers if "scorer" not in map(str.lower, row)]
    names, above = [], ""
    for column in range(table.width):
        cells = [_UNIT.sub("", row[column]).strip() for row in headers]
        cells = [cell for cell in cells if cell.lower() not in ("", "-", table.unit(column))]
        title = " ".join(cells) or f"column {column + 1}"
        roles = "|".join(_AXES + _CERTAINTY)
        after = re.fullmatch(rf"(?:(.*?)[\W_]+)?({roles})", title, re.IGNORECASE)
        before = re.fullmatch(r"([xyz])(?:[\W_]+|(?=\d))(.+?)\}?", title, re.IGNORECASE)
        if after:
            owner, role = after[1] or "", after[2].lower()
            # Tracker writes a point's name once, over its x.
            owner = owner or (above if role != "x" else "")
        else:
            owner, role = (before[2], before[1].lower()) if before else (title, "")
        above = owner if role else above
        names.append((owner, role))
    return names


def _values(table: Table, source: _Source, least_likelihood: float) -> Floats:
    values = floats(np.column_stack([table.numbers(c, gaps=True) for c in source.columns]))
    if source.certainty is not None:
        values[table.numbers(source.certainty, gaps=True) < least_likelihood] = np.nan
    return values
