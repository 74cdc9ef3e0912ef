"""Point clouds from files: LAS, LAZ, PLY and delimited text. Coordinates stay in float64."""

from __future__ import annotations

import codecs
import re
import struct
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.arrays import Flags, Floats, Ints, flags, floats, ints
from ...base.errors import PlantSimError
from ...base.files import reading
from ...base.progress import Progress, Steps
from ...io.tables import COMMENT, Table, read_table
from .las_units import las_units
from .parameters import SUFFIXES, UNITS, names_a_field

STAGE = "Reading the scan"
BLOCK = 100_000  # points read between two reports of progress
MOST_POINTS = 100_000_000  # about 8 GB
HEAD_LINES = 200  # from which a text's layout is taken
LAS_SUFFIXES = (".las", ".laz")
LAS_GROUND, LAS_BUILDING = 2, 6
LAS_NOISE = (7, 18)  # the standard's classes for low and high noise
_MOST_LAS_RECORDS = 65_536  # of variable length, before the points; files have a handful

_LONGEST_PLY_LIST = 1024

_NAMES = (("x", "easting", "east"), ("y", "northing", "north"), ("z", "elevation", "height"))
_TREE_IDS = ("treeid", "tree", "treeinstance", "predinstance", "finalsegs")  # as programs name them
_PLY_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4"}
_PLY_TYPES |= {"uint": "u4", "float": "f4", "double": "f8"}
_PLY_TYPES |= {np.dtype(code).name: code for code in _PLY_TYPES.values()}
_PLY_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
# A blank line, a count of points or a comment.
_NO_POINT = re.compile(rf'[\s,;|"]*+(\d*[\s,;|"]*|{COMMENT.pattern}.*\s*)')


Classes = NDArray[np.uint8]


class Cloud(NamedTuple):
    points: Floats  # (points, 3)
    tree: Ints  # the id that the file gives each point's tree, or 0
    kind: Classes  # in LAS's numbers; 0 in other formats

    @classmethod
    def of(cls, points: Any, tree: Any = None, kind: Any = None) -> Cloud:
        """Files mark a point of no tree with 0, a negative or huge number, or none."""
        ids = np.zeros(len(points)) if tree is None else floats(tree)
        classes = np.zeros(len(points), np.uint8) if kind is None else np.asarray(kind, np.uint8)
        return cls(floats(points), ints(np.where((ids > 0) & (ids < 2**31 - 1), ids, 0)), classes)

    @classmethod
    def joined(cls, parts: list[Cloud]) -> Steps[Cloud]:
        """This empties `parts` as it goes, so that the points are never held twice."""
        count = end = sum(len(each.points) for each in parts)
        whole = cls(np.empty((count, 3)), np.empty(count, np.int32), np.empty(count, np.uint8))
        while parts:
            yield Progress(STAGE, 1)
            part = parts.pop()
            rows = slice(end - len(part.points), end)
            whole.points[rows], whole.tree[rows], whole.kind[rows] = part
            end = rows.start
        return whole


def read_cloud(path: Path, unit: str = "m") -> Steps[Floats]:
    """(n, 3) points in `unit`. LAS that is not in metres is converted, and such text is refused."""
    return (yield from read_scan(path, unit, "none")).points


def read_scan(path: Path, unit: str, tree_ids: str) -> Steps[Cloud]:
    """With the field that `tree_ids` names; "auto" takes any of the usual ones."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise PlantSimError(f"cannot read {path.name}: a scan must end in {', '.join(SUFFIXES)}")
    reader = {".las": _las, ".laz": _las, ".ply": _ply}.get(suffix, _text)
    blocks, count = [], 0
    with reading(path):
        for block in reader(path, unit, tree_ids):
            blocks.append(block)
            count += len(block.points)
            _check_count(path, count)
            yield Progress(STAGE, count / (count + 100 * BLOCK))
    return (yield from Cloud.joined(blocks))


def _id_field(file: str, fields: Sequence[str], tree_ids: str) -> str | None:
    """Case, punctuation and the prefix that CloudCompare gives its fields are ignored."""

    def plain(name: str) -> str:
        return re.sub(r"^scalar_|[\W_]", "", name.lower())

    if tree_ids.lower() == "none":
        return None
    is_named = names_a_field(tree_ids)
    wanted = (plain(tree_ids),) if is_named else _TREE_IDS
    found = next((field for name in wanted for field in fields if plain(field) == name), None)
    if is_named and found is None:
        raise PlantSimError(
            f"{file} has no field {tree_ids!r} for tree ids; it has {', '.join(fields)!r:.300}"
        )
    return found


def _check_count(path: Path, points: float) -> None:
    if points > MOST_POINTS:
        raise PlantSimError(f"{path.name} has over {MOST_POINTS:,} points; thin it first")


def _las(path: Path, unit: str, tree_ids: str) -> Iterator[Cloud]:
    for header, block in las_blocks(path):
        field = _id_field(path.name, list(header.point_format.dimension_names), tree_ids)
        kept = is_kept(block)
        yield Cloud.of(
            np.stack([block.x, block.y, block.z], axis=1)[kept] * _scale(header, unit),
            None if field is None else np.asarray(block[field]).reshape(len(kept), -1)[kept, 0],
            np.asarray(block.classification)[kept],
        )


def _scale(header: Any, unit: str) -> Floats:
    metres = las_units(header.vlrs)
    scale = np.where((metres != 1).any(), metres / UNITS[unit], 1)
    scale[np.abs(scale - 1) < 1e-5] = 1  # A survey foot passes for a foot.
    return floats(scale)


def scale_of(path: Path, unit: str) -> Floats:
    """(3,) the factors by which reading converts a file's own coordinates."""
    if path.suffix.lower() in LAS_SUFFIXES:
        with reading(path):
            for header, _ in las_blocks(path):
                return _scale(header, unit)
    return np.ones(3)


def is_kept(block: Any) -> Flags:
    """Which of a LAS file's points are neither withheld nor classed as noise."""
    noise = np.isin(np.asarray(block.classification), LAS_NOISE)
    return flags(~noise & (np.asarray(block.withheld) == 0))


def las_blocks(path: Path) -> Iterator[tuple[Any, Any]]:
    """laspy's header, and its records a block at a time."""
    import laspy
    import lazrs

    with path.open("rb") as raw:
        # laspy would go on reading records for as long as a damaged header tells it to.
        if int.from_bytes(raw.read(104)[100:], "little") > _MOST_LAS_RECORDS:
            raise PlantSimError(f"{path.name} is not a sound LAS file: its header is damaged")
    try:
        # The parallel decompressor would start threads, which an extension may not.
        with laspy.open(path, laz_backend=laspy.LazBackend.Lazrs, read_evlrs=False) as file:
            missing = file.header.point_count
            _check_count(path, missing)
            for block in file.chunk_iterator(BLOCK):
                missing -= len(block)
                yield file.header, block
    except PlantSimError:
        raise
    except BaseException as error:
        # A panic in the decompressor is no Exception, and its class cannot be imported.
        damaged = (laspy.LaspyException, lazrs.LazrsError, ValueError, struct.error, MemoryError)
        if isinstance(error, damaged) or type(error).__name__ == "PanicException":
            raise PlantSimError(f"{path.name} is not a sound LAS file: {error}") from error
        raise
    if missing:
        raise PlantSimError(f"{path.name} is cut short: {missing:,} points are missing")


def _ply(path: Path, unit: str, tree_ids: str) -> Iterator[Cloud]:
    with path.open("rb") as file:
        try:
            form, elements = _ply_header(file)
            for name, count, properties in elements:
                _check_count(path, count)
                record, lists = _ply_record(file, form, properties if count else [])
                for done in range(0, count, BLOCK):
                    size = min(BLOCK, count - done)
                    if form != "ascii":
                        rows = np.frombuffer(file.read(size * record.itemsize), record)
                    else:
                        rows = np.loadtxt([next(file) for _ in range(size)], record, ndmin=1)
                    if len(rows) < size:
                        raise ValueError("it is cut short")
                    if any((rows[field] != length).any() for field, length in lists.items()):
                        raise ValueError("its lists vary in length")
                    # In a ray cloud, a ray that hit nothing ends at a point with no alpha.
                    if {"time", "alpha"} <= set(record.names or ()):
                        rows = rows[rows["alpha"] > 0]
                    if name == "vertex":
                        field = _id_field(path.name, record.names or (), tree_ids)
                        points = np.stack([rows[axis] for axis in "xyz"], axis=1)
                        yield Cloud.of(points, None if field is None else rows[field])
                if name == "vertex":
                    return
        except PlantSimError:
            raise
        except (ValueError, LookupError, StopIteration) as error:
            cause = f"it has an unknown {error}" if isinstance(error, KeyError) else str(error)
            raise PlantSimError(
                f"{path.name} is not a sound PLY file: {cause or 'it is cut short'}"
            ) from error
    raise PlantSimError(f"{path.name} has no vertices")


def _ply_record(
    file: IO[bytes], form: str, properties: list[list[str]]
) -> tuple[np.dtype[np.void], dict[str, int]]:
    """The type of an element's rows, and the length that each list has in the first of them."""
    start, is_text = file.tell(), form == "ascii"
    first_row = file.readline().split() if is_text and properties else []
    fields: list[tuple[str, str]] = []
    lists: dict[str, int] = {}

    def add(name: str, kind: str) -> None:
        # Text may hold more digits than its declared type.
        fields.append(
            (name, "f8" if is_text and _PLY_TYPES[kind] else _PLY_ORDERS[form] + _PLY_TYPES[kind])
        )

    for *kinds, name in properties:
        if kinds[0] != "list":
            add(name, kinds[0])
            continue
        file.seek(start + np.dtype(fields).itemsize)
        add(counter := f"list {len(fields)}", kinds[1])
        length = int(
            first_row[len(fields) - 1]
            if is_text
            else np.frombuffer(file.read(8).ljust(8), fields[-1][1])[0]
        )
        if not 0 <= length <= _LONGEST_PLY_LIST:
            raise ValueError(f"it has a list of {length:,} values")
        lists[counter] = length
        for _ in range(length):
            add(f"item {len(fields)}", kinds[2])
    file.seek(start)
    return np.dtype(fields), lists


def _ply_header(file: IO[bytes]) -> tuple[str, list[tuple[str, int, list[list[str]]]]]:
    """The format, and each element's name, count and properties."""
    if file.readline(16).removeprefix(codecs.BOM_UTF8).strip() != b"ply":
        raise ValueError("it does not begin with 'ply'")
    form = ""
    elements: list[tuple[str, int, list[list[str]]]] = []
    for line in file:
        match line.decode("latin-1").lower().split():
            case ["format", form, _]:
                pass
            case ["element", name, count]:
                elements.append((name, int(count), []))
            case ["property", *words]:
                elements[-1][2].append(words)
            case ["end_header"]:
                return form, elements
    raise ValueError("its header has no end")


def _text(path: Path, unit: str, tree_ids: str) -> Iterator[Cloud]:
    """The table reader works out the layout from the first lines, and numpy reads in bulk."""
    with path.open(encoding="utf-8-sig") as file:
        lines = list(islice(file, BLOCK))
        # A comment may name the columns.
        head = [
            "\n" if _NO_POINT.fullmatch(line) and not COMMENT.match(line) else line
            for line in lines[:HEAD_LINES]
        ]
        table = read_table(path.name, "".join(head))
        columns = _coordinates(table, unit)
        titles = [table.title(column) for column in range(table.width)]
        if field := _id_field(path.name, titles, tree_ids):
            try:
                table.numbers(titles.index(field), gaps=True)
                columns.append(titles.index(field))
            except PlantSimError:
                if tree_ids.lower() != "auto":
                    raise
                field = None  # It holds a name or a species.
        _check_count(path, path.stat().st_size * len(lines) / sum(map(len, lines)))
        done = table.lines[0] - 1
        lines = lines[done:]
        while lines:
            values = _text_block(table, columns, lines, done)
            yield Cloud.of(values[:, :3], values[:, 3] if field else None)
            done += len(lines)
            lines = list(islice(file, BLOCK))


def _coordinates(table: Table, unit: str) -> list[int]:
    """The columns of x, y and z: by name, or else the first three that are not labels."""
    found = [next((c for n in names if (c := table.find(n)) is not None), -1) for names in _NAMES]
    if min(found) < 0:
        first = table.words(0)
        counts = all(map(str.isdecimal, first)) and (np.diff(floats(first)) == 1).all()
        labels = table.width > 3 and (counts or all(word[:1].isalpha() for word in first))
        found = [int(labels) + axis for axis in range(3)]
    if table.width < 3:
        raise PlantSimError(f"{table.name} needs columns x, y and z, but has only {table.width}")
    for column in found:
        table.numbers(column, gaps=True)
        if (named := table.unit(column)) in UNITS and named != unit:
            raise PlantSimError(
                f"{table.name} gives {table.title(column)}; set the unit to match (--unit {named})"
            )
    return found


def _text_block(table: Table, columns: list[int], lines: list[str], done: int) -> Floats:
    delimiter = None if table.delimiter == " " else table.delimiter
    plain = lines if delimiter == "," else [line.replace(",", ".") for line in lines]
    if not any(map(str.strip, lines)):
        return np.zeros((0, len(columns)))
    try:
        # The last column is read too, so that a row that lacks a cell cannot shift the others.
        used = [*columns, table.width - 1] if delimiter is None else columns
        values = np.loadtxt(
            plain, delimiter=delimiter, usecols=used, comments=None, quotechar='"', ndmin=2
        )
        return floats(values[:, : len(columns)])
    except ValueError:
        # The table reader takes gaps and comments, or else names the line that is at fault.
        rows = ["\n" if _NO_POINT.fullmatch(line) else line for line in lines]
    if not any(map(str.strip, rows)):
        return np.zeros((0, len(columns)))
    block = read_table(table.name, "\n" * done + "".join(rows))
    if block.width <= max(columns):
        raise PlantSimError(f"{table.name}, line {block.lines[0]}: a coordinate is missing")
    return floats(np.stack([block.numbers(column, gaps=True) for column in columns], axis=1))
