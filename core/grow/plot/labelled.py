"""The scan written back as LAS, with each point's tree."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.errors import PlantSimError
from ...base.files import reading, require_apart, writing
from ...base.progress import Progress, Steps, within
from ..scan.reading import BLOCK, LAS_GROUND, LAS_SUFFIXES, is_kept, las_blocks
from ..scan.reconstruction import NO_DATA
from .plots import GROUND, Source

FIELD = "treeID"  # as lidR names it
STAGE = "Writing the labelled scan"
_FINEST = 1e-4  # of the scan's unit, to which points from other formats are rounded


def require_labellable(sources: Sequence[Source], path: Path) -> None:
    if path.suffix.lower() not in LAS_SUFFIXES:
        raise PlantSimError(f"cannot write {path.name}: a labelled scan must end in .las or .laz")
    require_apart([path], (each.path for each in sources if each.path))


def write_labelled(sources: Sequence[Source], labels: Sequence[Ints], path: Path) -> Steps[None]:
    """LAS files of one format and unit keep every record and field, and the first one's header.

    Of anything else only the points are written.
    """
    import laspy

    headers = [_header_of(each.path) for each in sources]
    formats = {each and (each.point_format.id, each.point_format.size) for each in headers}
    if all(headers) and len(formats) == 1 and len({tuple(each.scale) for each in sources}) == 1:
        header = _with_field(headers)
        records = _from_las(sources, labels, header)
    else:
        clouds = []
        for source in sources:
            clouds.append((yield from within(source.read(), 0, 0, STAGE)).points)
        header = _new_header(clouds)
        records = _from_points(clouds, labels, header)
    total, done = sum(map(len, labels)), 0
    with (
        writing(path),
        laspy.open(path, "w", header=header, laz_backend=laspy.LazBackend.Lazrs) as file,
    ):
        for record, label in records:
            yield Progress(STAGE, min(done / total, 1))
            record[FIELD] = np.maximum(label, 0)
            record.classification[label == GROUND] = LAS_GROUND
            file.write_points(record)
            done += len(label)


def _header_of(path: Path | None) -> Any:
    if path is None or path.suffix.lower() not in LAS_SUFFIXES:
        return None
    with reading(path):
        return next(las_blocks(path), [None])[0]


def _with_field(headers: list[Any]) -> Any:
    import laspy

    header = copy.deepcopy(headers[0])
    if FIELD in header.point_format.extra_dimension_names:
        header.remove_extra_dim(FIELD)
    header.add_extra_dim(laspy.ExtraBytesParams(FIELD, "int32", "The point's tree, or 0"))
    # The index of a cloud-optimised file would point to the wrong places.
    header.vlrs = [each for each in header.vlrs if each.user_id != "copc"]
    header.scales = np.min([each.scales for each in headers], axis=0)
    ends = np.array([[each.mins, each.maxs] for each in headers])
    while (np.abs(ends - header.offsets) / header.scales >= 2**31).any() and len(headers) > 1:
        header.scales = header.scales * 10
    return header


def _new_header(clouds: list[Floats]) -> Any:
    import laspy

    sound = [each[_is_sound(each)] for each in clouds]
    low = np.floor(np.min([each.min(axis=0, initial=NO_DATA) for each in sound], axis=0))
    span = max(float((each - low).max(initial=1)) for each in sound)
    header = laspy.LasHeader(version="1.4", point_format=6)
    header.offsets = low
    header.scales = np.full(3, max(_FINEST, 10 ** np.ceil(np.log10(span / 2**30))))
    return _with_field([header])


def _is_sound(points: Floats) -> Any:
    return (np.abs(points) < NO_DATA).all(axis=1)


def _from_las(
    sources: Sequence[Source], labels: Sequence[Ints], header: Any
) -> Iterator[tuple[Any, Ints]]:
    import laspy

    for source, own in zip(sources, labels, strict=True):
        assert source.path
        done = 0
        for _, block in las_blocks(source.path):
            record = laspy.ScaleAwarePointRecord.zeros(len(block), header=header)
            for name in set(block.array.dtype.names) & set(record.array.dtype.names) - {FIELD}:
                record.array[name] = block.array[name]
            record.x, record.y, record.z = (np.asarray(block[axis]) for axis in "xyz")
            kept, label = is_kept(block), np.zeros(len(block), np.int32)
            label[kept] = own[done : (done := done + int(kept.sum()))]
            yield record, label


def _from_points(
    clouds: list[Floats], labels: Sequence[Ints], header: Any
) -> Iterator[tuple[Any, Ints]]:
    import laspy

    for points, own in zip(clouds, labels, strict=True):
        for done in range(0, len(points), BLOCK):
            block = points[done : done + BLOCK]
            sound = _is_sound(block)
            record = laspy.ScaleAwarePointRecord.zeros(int(sound.sum()), header=header)
            record.x, record.y, record.z = block[sound].T
            yield record, own[done : done + BLOCK][sound]
