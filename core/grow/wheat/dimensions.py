"""Final organ sizes of a plant's shoots, and reading them from ADEL-Wheat's tables."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ...base.arrays import Flags, Floats, Ints, flags, ints
from ...base.attachments import Text
from ...base.errors import PlantSimError
from ...io.tables import Table, read_table

K = TypeVar("K")

CENTIMETRE = 0.01
FEWEST_LEAVES, MOST_LEAVES = 3, 25


class Sizes(NamedTuple):
    """Metres, with the phytomers of a shoot along the last axis, from its base."""

    blade_length: Floats
    blade_width: Floats
    sheath_length: Floats
    sheath_width: Floats
    internode_length: Floats
    internode_width: Floats

    @property
    def leaves(self) -> int:
        return int(self.blade_length.shape[-1])


class _Column(NamedTuple):
    names: tuple[str, str]  # ADEL's present one and its older one
    least: float  # cm, for any organ
    largest: tuple[float, float]  # cm, the range in which the table's largest must lie


# A usual wheat measured in millimetres or metres falls outside every one of these ranges.
_COLUMNS = (
    _Column(("L_blade", "Ll"), 0.3, (3, 60)),
    _Column(("W_blade", "Lw"), 0.05, (0.2, 3.5)),
    _Column(("L_sheath", "Gl"), 0.3, (1.5, 40)),
    _Column(("W_sheath", "Gd"), 0.05, (0.1, 1.5)),
    _Column(("L_internode", "El"), 0, (0.5, 55)),
    _Column(("W_internode", "Ed"), 0, (0.02, 1.2)),
)
_RELATIVE_RANK = ("nrel", "index_rel_phytomer")
_COMPLETE = 0.85  # A shoot that bore an ear has this share of the main stem's longest sheath.
_IN_CENTIMETRES = {"": 1.0, "cm": 1.0, "mm": 0.1, "m": 100.0}
_TILLER_SCALE = 0.93  # of the main stem's leaf at the same rank from the top, as in Maxwell's
_FIRST_LEAF_SCALE = 0.7


def tiller_of(main: Sizes, order: int) -> Sizes:
    """Tiller number `order` repeats the top of the main stem, but starts with smaller leaves."""
    leaves = min(max(main.leaves - 1 - order, main.leaves // 2, FEWEST_LEAVES), main.leaves)
    top = Sizes(*(trait[-leaves:] for trait in main))
    scale = np.interp(np.arange(leaves), [0, 2], [_FIRST_LEAF_SCALE, _TILLER_SCALE])
    return Sizes(
        top.blade_length * scale,
        top.blade_width * scale,
        top.sheath_length * scale,
        top.sheath_width * scale,
        top.internode_length * np.where(np.arange(leaves) == 0, 0, 1),
        top.internode_width * _TILLER_SCALE,
    )


def read_dimensions(text: Text) -> list[Sizes]:
    """The main stem, then whichever tillers the table has, oldest first. Plants are averaged."""
    table = read_table(text.name, text.body)
    columns = [table.require(*expected.names) for expected in _COLUMNS]
    rank = table.find("index_phytomer")
    rank = table.require("index_phytomer", *_RELATIVE_RANK) if rank is None else rank
    centimetres = np.stack([_centimetres(table, column) for column in columns])
    axes = [
        ints([_ranked(table, rank, rows) for rows in replicates])
        for replicates in _axes(table, Sizes(*centimetres))
    ]
    for column, expected, values in zip(columns, _COLUMNS, centimetres, strict=True):
        _check_sizes(table, column, expected, axes, values)
    return [Sizes(*np.nanmean(centimetres[:, rows], axis=1) * CENTIMETRE) for rows in axes]


def _centimetres(table: Table, column: int) -> Floats:
    unit = table.unit(column)
    if unit not in _IN_CENTIMETRES:
        raise PlantSimError(f"{table.name}: sizes must be in cm, mm or m, not {unit!r:.20}")
    return table.numbers(column, gaps=True) * _IN_CENTIMETRES[unit]


def _check_sizes(
    table: Table, column: int, expected: _Column, axes: list[Ints], values: Floats
) -> None:
    """Each of `axes` holds rows, (plants, ranks). A gap matters only if no plant fills it."""
    low, high = expected.largest
    for replicates in axes:
        if (gap := np.isnan(values[replicates]).all(axis=0)).any():
            raise table.fault(replicates[0, gap.argmax()], column, "must be a number")
    rows = np.concatenate(axes, axis=None)
    most, least = rows[np.nanargmax(values[rows])], rows[np.nanargmin(values[rows])]
    if values[most] > 0 and not low <= values[most] <= high:
        complaint = f"wheat's largest is {low:g} to {high:g} cm; are the sizes in centimetres?"
        raise table.fault(most, column, complaint)
    if values[least] < expected.least:
        raise table.fault(least, column, f"must be {expected.least:g} cm or more")


def _axes(table: Table, sizes: Sizes) -> list[list[Ints]]:
    """For each axis to use, its rows in each plant.

    ADEL lists shoots that nobody measured with only gaps.
    """
    measured = flags(~np.isnan(sizes).all(axis=0))
    axis, code = table.find("id_axis"), table.find("index", "id_dim")
    plant = table.find("id_plt", "plant")
    if not measured.any():
        raise PlantSimError(f"{table.name} gives no sizes")
    if plant is not None and (axis is not None or code is None):
        names = ["MS"] * len(table) if axis is None else _axis_names(table, axis, measured)
        shoots = _grouped(list(zip(names, table.words(plant), strict=True)), measured)
        return _typical([(_path(name), rows) for (name, _), rows in shoots.items()], sizes)
    if axis is not None:
        return [[rows] for rows in _named_shoots(table, axis, measured)]
    if code is None:
        return [[ints(np.arange(len(table)))]]
    groups = _grouped(table.numbers(code).tolist(), measured)
    if of_plants := _plant_shoots(groups):
        return _typical(of_plants, sizes)
    return [[rows] for rows in _coded_shoots(groups, sizes)]


def _grouped(labels: Sequence[K], measured: Flags) -> dict[K, Ints]:
    groups: dict[K, list[int]] = {}
    for row, label in enumerate(labels):
        groups.setdefault(label, []).append(row)
    return {label: ints(rows) for label, rows in groups.items() if measured[rows].any()}


def _axis_names(table: Table, column: int, measured: Flags) -> list[str]:
    names = [name.upper() for name in table.words(column)]
    for row, name in enumerate(names):
        if not re.fullmatch(r"MS|T\d{1,2}(\.\d{1,2})*", name, re.ASCII):
            raise table.fault(row, column, "must be MS or a tiller such as T1")
    if "MS" not in np.compress(measured, names):
        raise PlantSimError(f"{table.name} has no main stem: no row with sizes has the id_axis MS")
    return names


def _path(name: str) -> tuple[int, ...]:
    """Sorts MS, then primary tillers T0, T1, T2..., then those of higher order such as T1.1."""
    numbers = [int(part) for part in re.findall(r"\d+", name)]
    return len(numbers), *numbers


def _named_shoots(table: Table, column: int, measured: Flags) -> list[Ints]:
    """Where an axis is given for several final leaf numbers, the middle one serves."""
    names = _axis_names(table, column, measured)
    final = table.find("N_phytomer_potential", "N_phytomer")
    leaves = np.zeros(len(table)) if final is None else table.numbers(final)
    groups = _grouped(list(zip(names, leaves.tolist(), strict=True)), measured)
    shoots = []
    for name in sorted(dict.fromkeys(name for name, _ in groups), key=_path):
        versions = sorted(label for label in groups if label[0] == name)
        shoots.append(groups[versions[len(versions) // 2]])
    return shoots


def _plant_shoots(groups: dict[float, Ints]) -> list[tuple[tuple[int, ...], Ints]]:
    """The cohort and rows of each shoot, if codes are plant, cohort and leaves: 34112.

    Nothing, if as many codes read as cohort, leaves and fate: 1121.
    """
    long = [(round(code), rows) for code, rows in groups.items() if code >= 1000]
    shoots = [((code // 100 % 10,), rows) for code, rows in long if code % 100 == len(rows)]
    fated = sum(code // 10 % 100 == len(rows) and code % 10 < 2 for code, rows in long)
    return list(shoots) if len(shoots) > fated else []


def _typical(shoots: list[tuple[tuple[int, ...], Ints]], sizes: Sizes) -> list[list[Ints]]:
    """For each axis in order, those of its complete shoots that have the commonest leaf number.

    A shoot that died or was lost young has no flag leaf, and so no long sheath.
    """
    axes: dict[tuple[int, ...], list[tuple[float, Ints]]] = {}
    for axis, rows in sorted(shoots, key=lambda shoot: shoot[0]):
        axes.setdefault(axis, []).append((np.nan_to_num(sizes.sheath_length[rows]).max(), rows))
    of_main_stems = sorted(sheath for sheath, _ in axes[min(axes)])
    flag_sheath = _COMPLETE * of_main_stems[len(of_main_stems) // 2]
    typical = []
    for replicates in axes.values():
        if complete := [rows for sheath, rows in replicates if sheath >= flag_sheath]:
            leaves = np.bincount([len(rows) for rows in complete]).argmax()
            typical.append([rows for rows in complete if len(rows) == leaves])
    return typical


def _coded_shoots(groups: dict[float, Ints], sizes: Sizes) -> list[Ints]:
    """The leafiest shoot is the main stem, and the leafiest of each later cohort a tiller.

    These tables also list other main stems, within a leaf of the first, and tillers that died
    young, whose last sheath is no flag leaf's.
    """
    longest: dict[int, Ints] = {}
    # After the cohort and the number of leaves, a last digit of 0 marks an axis that dies.
    living = {c: rows for c, rows in groups.items() if c < 1000 or c % 1000 != 10 * len(rows)}
    for code, rows in sorted((living or groups).items(), key=lambda each: (-len(each[1]), each[0])):
        longest.setdefault(_cohort(round(code), len(rows)), rows)
    main = next(iter(longest.values()))
    flag_sheath = _COMPLETE * sizes.sheath_length[main].max()
    return [main] + [
        rows
        for _, rows in sorted(longest.items())
        if FEWEST_LEAVES <= len(rows) <= len(main) - 2
        and not sizes.sheath_length[rows].max() < flag_sheath
    ]


def _cohort(code: int, leaves: int) -> int:
    """A code is a cohort, perhaps two digits of leaves, and perhaps one more: 3, 308, 3081."""
    if code >= 100 and code % 100 == leaves:
        return code // 100
    if code >= 1000 and code // 10 % 100 == leaves:
        return code // 1000
    return code


def _ranked(table: Table, column: int, rows: Ints) -> Ints:
    """One shoot's rows from its base up. Its ranks must be 1, 2... n, or those divided by n."""
    steps = 1 if column == table.find("index_phytomer") else len(rows)
    rank = table.numbers(column)[rows] * steps
    order = np.argsort(rank, kind="stable")
    wrong = np.flatnonzero(np.abs(rank[order] - np.arange(1, len(rows) + 1)) > 0.15)
    if len(wrong):
        complaint = f"{(wrong[0] + 1) / steps:.3g} is expected: a shoot needs each rank once"
        raise table.fault(rows[order[wrong[0]]], column, complaint)
    if not FEWEST_LEAVES <= len(rows) <= MOST_LEAVES:
        raise PlantSimError(
            f"{table.name}, line {table.lines[rows[0]]}: this shoot has {len(rows)} leaves, "
            f"but needs {FEWEST_LEAVES} to {MOST_LEAVES}"
        )
    return ints(rows[order])
