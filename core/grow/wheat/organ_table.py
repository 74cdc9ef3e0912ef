"""A plot's organs, measured on their final triangles, as a table."""

from __future__ import annotations

import csv
import io
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...base.arrays import Floats, Ints, floats, gather, ints, owners
from ...plant.organs import KIND_NAMES, OrganKind
from ...plant.plant import Plant


class Measures(NamedTuple):
    """One value for each organ."""

    area: Floats  # m²: one side of a blade, the whole visible surface of anything else
    inclination: Floats  # degrees from the horizontal: a blade's faces, or another organ's axis
    azimuth: Floats  # degrees anticlockwise from +X: where a blade points, or another organ leans


def measure(plant: Plant) -> Measures:
    organs = plant.organs
    blade = organs.kind == OrganKind.LEAF
    axis = organs.rotation[:, :, 2]
    inclination = np.arcsin(np.clip(axis[:, 2], -1, 1))
    inclination[blade] = _face_inclination(plant, ints(np.flatnonzero(blade)))
    pointing = np.where(blade[:, None], organs.rotation[:, :, 0], axis)
    return Measures(
        area=plant.shapes.surface_area()[organs.shape] * organs.scale**2,
        inclination=floats(np.degrees(inclination)),
        azimuth=floats(np.degrees(np.arctan2(pointing[:, 1], pointing[:, 0])) % 360),
    )


def organ_table_csv(plant: Plant) -> str:
    """One row for each organ. The ids and `organ_kind` are those of the mesh's face attributes."""
    organs, measures = plant.organs, measure(plant)
    columns: dict[str, NDArray[Any]] = {
        "organ_id": plant.organ_id,
        "plant_id": organs.plant_id,
        "tiller_id": organs.tiller_id,
        "organ_kind": organs.kind,
        "organ": np.take(KIND_NAMES, organs.kind),
        "rank": _blank_if_unknown(organs.rank),
        "length_m": _blank_if_unknown(organs.length.round(5)),
        "area_m2": measures.area.round(9),
        "green_area_m2": (measures.area * organs.green).round(9),
        "inclination_deg": measures.inclination.round(2),
        "azimuth_deg": measures.azimuth.round(2) % 360,
        "base_height_m": organs.origin[:, 2].round(5),
    }
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*(column.tolist() for column in columns.values()), strict=True))
    return text.getvalue()


def _blank_if_unknown(values: NDArray[Any]) -> NDArray[Any]:
    return np.where(values == 0, "", values.astype(object))


def _face_inclination(plant: Plant, rows: Ints) -> Floats:
    """Radians between the chosen organs' faces and the horizontal, averaged by area."""
    shapes, organs = plant.shapes, plant.organs
    triangle, start = gather(shapes.triangle_start, organs.shape[rows])
    owner = owners(start)
    first = shapes.vertex_start[organs.shape[rows]][owner]
    corners = shapes.vertices[shapes.triangles[triangle] + first[:, None]]
    normal = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    area = np.linalg.norm(normal, axis=1)
    upward = np.abs((normal * organs.rotation[rows, 2][owner]).sum(axis=1))
    angle = np.arccos(np.minimum(upward / np.maximum(area, 1e-300), 1))
    return floats(np.bincount(owner, angle * area) / np.bincount(owner, area))
