"""PLY, OBJ and Caribu's .can. Each writer yields the file in pieces, with the share done."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...base.errors import PlantSimError
from ...io.png import srgb
from ...plant.organs import KIND_NAMES, OrganKind
from .triangles import LABELS, Labelled

Pieces = Iterator[tuple[bytes, float]]

_ROWS = 20_000  # formatted between reports of progress
_CAN_ELEMENTS, _CAN_PLANTS = 1000, 99_999  # what the digits of a label hold


def ply(objects: Sequence[Labelled]) -> Pieces:
    """Labels are on vertices as well as faces, since most readers keep only those."""
    labels = [(name, "<i4") for name in ("object_id", *LABELS)]
    vertex = np.dtype([("position", "<f4", 3), ("colour", "u1", 3), *labels])
    face = np.dtype([("corners", "u1"), ("vertices", "<i4", 3), *labels])
    properties = [f"property int {name}" for name, _ in labels]
    header = [
        "ply",
        "format binary_little_endian 1.0",
        "comment PlantSim: metres, Z up",
        *(f"comment object_id {number} {_word(each.name)}" for number, each in enumerate(objects)),
        f"element vertex {sum(len(each.vertices) for each in objects)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        *properties,
        f"element face {sum(len(each.triangles) for each in objects)}",
        "property list uchar int vertex_indices",
        *properties,
        "end_header\n",
    ]
    yield "\n".join(header).encode(), 0
    for number, each in enumerate(objects):
        rows = np.empty(len(each.vertices), vertex)
        rows["position"], rows["object_id"] = each.vertices, number
        rows["colour"] = np.rint(255 * srgb(each.colour.clip(0, 1)))
        for name, column in zip(LABELS, each.labels.T, strict=True):
            rows[name][each.triangles] = column[:, None]
        yield rows.tobytes(), 0.5 * number / len(objects)
    first = 0
    for number, each in enumerate(objects):
        rows = np.empty(len(each.triangles), face)
        rows["corners"], rows["vertices"], rows["object_id"] = 3, each.triangles + first, number
        for name, column in zip(LABELS, each.labels.T, strict=True):
            rows[name] = column
        first += len(each.vertices)
        yield rows.tobytes(), 0.5 + 0.5 * number / len(objects)


def obj(objects: Sequence[Labelled]) -> Pieces:
    """An organ is a group that is named by its labels, and its kind is its material."""
    yield b"# PlantSim: metres, Z up\n", 0
    first = 1
    for number, each in enumerate(objects):
        yield f"o {_word(each.name)}\n".encode(), number / len(objects)
        for piece in _lines("v %.6f %.6f %.6f\n", each.vertices):
            yield piece, number / len(objects)
        for (plant, tiller, organ, kind), triangles, done in _organs(each):
            group = f"plant{plant}_tiller{tiller}_organ{organ}_{_kind(kind)}"
            faces = b"".join(_lines("f %d %d %d\n", triangles + first))
            heading = f"g {group}\nusemtl {_kind(kind)}\n"
            yield heading.encode() + faces, (number + done) / len(objects)
        first += len(each.vertices)


def can(objects: Sequence[Labelled]) -> Pieces:
    """A label's digits are an optical species (1), a plant (5), a leaf (3) and an element (3).

    Caribu lets light through whatever has a leaf number. An element is one organ, so a plant with
    more organs than those digits hold goes on under the next number. Lengths are in centimetres,
    since Caribu rounds areas to six decimals, which in metres is a whole small triangle.
    """
    yield f"# PlantSim: centimetres, Z up\n# label object {' '.join(LABELS)}\n".encode(), 0
    plants = element = 0
    for number, each in enumerate(objects):
        previous = None
        for labels, triangles, done in _organs(each):
            element = (element + 1) % _CAN_ELEMENTS if labels[0] == previous else 0
            plants, previous = plants + (element == 0), labels[0]
            if plants > _CAN_PLANTS:
                raise PlantSimError(f"a .can file holds up to {_CAN_PLANTS:,} plants")
            label = f"1{plants:05}{labels[3] == OrganKind.LEAF:03}{element:03}"
            key = f"# {label} {_word(each.name)} {' '.join(map(str, labels))}\n"
            corners = 100 * each.vertices[triangles].reshape(-1, 9)
            faces = b"".join(_lines(f"p 1 {label} 3{' %.4f' * 9}\n", corners))
            yield key.encode() + faces, (number + done) / len(objects)


WRITERS: dict[str, Callable[[Sequence[Labelled]], Pieces]] = {".ply": ply, ".obj": obj, ".can": can}


def _organs(each: Labelled) -> Iterator[tuple[list[int], NDArray[Any], float]]:
    """The labels and triangles of each, and the share that came before."""
    start = each.organ_start().tolist()
    for first, end in pairwise(start):
        yield each.labels[first].tolist(), each.triangles[first:end], first / start[-1]


def _lines(line: str, rows: NDArray[Any]) -> Iterator[bytes]:
    """One format for many rows is several times faster than `np.savetxt`."""
    for first in range(0, len(rows), _ROWS):
        batch = rows[first : first + _ROWS]
        yield (line * len(batch) % tuple(batch.ravel().tolist())).encode()


def _kind(kind: int) -> str:
    return KIND_NAMES[kind] if 0 <= kind < len(KIND_NAMES) else f"kind{kind}"


def _word(name: str) -> str:
    """These formats part their fields at spaces, and have no quotes."""
    return re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)
