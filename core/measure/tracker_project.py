"""Tracker's own files: a .trk, or the .trz that holds one with its video."""

from __future__ import annotations

import zipfile
import zlib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ..base.arrays import floats
from ..base.errors import PlantSimError
from ..base.files import MOST_TEXT_BYTES, reading
from .recording import Recording, Track


def read_tracker_project(path: Path, rate: float) -> Recording:
    """The point masses, in pixels. A `rate` of 0 takes the project's."""
    with reading(path):
        document = _document(path)
    try:
        root = ElementTree.fromstring(document)
        step = (
            1 / rate if rate else _number(root.find(".//*[@name='clipcontrol']/*"), "delta_t") / 1e3
        )
        tracks = [
            _track(mass, step)
            for mass in root.iter("object")
            if mass.get("class", "").endswith(".PointMass")
        ]
    except (ElementTree.ParseError, ValueError, LookupError, OverflowError) as error:
        raise _read_error(path, error) from error
    if not tracks:
        raise PlantSimError(f"{path.name} has no point mass")
    if not 0 < step < np.inf:
        raise PlantSimError(f"{path.name} has no frame rate; give it with --rate")
    return Recording(path.name, tracks)


def _document(path: Path) -> bytes:
    if path.suffix.lower() == ".trk":
        return path.read_bytes()
    try:
        with zipfile.ZipFile(path) as archive:
            tabs = [each for each in archive.infolist() if each.filename.lower().endswith(".trk")]
            if len(tabs) != 1:
                raise ValueError(f"it has {len(tabs)} tabs; save the one to measure as a .trk")
            if tabs[0].file_size > MOST_TEXT_BYTES:
                raise ValueError("it is too large")
            return archive.read(tabs[0])
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise _read_error(path, error) from error


def _read_error(path: Path, error: Exception) -> PlantSimError:
    cause = str(error) or "it is cut short"
    return PlantSimError(f"cannot read {path.name} as a Tracker project: {cause}")


def _number(owner: ElementTree.Element | None, name: str) -> float:
    text = None if owner is None else owner.findtext(f"property[@name='{name}']")
    if text is None:
        raise ValueError(f"{name} is missing")
    return float(text)


def _track(mass: ElementTree.Element, step: float) -> Track:
    rows = floats(
        [
            [int(frame.get("name", "").strip("[]")), *(_number(frame.find("*"), a) for a in "xy")]
            for frame in mass.findall("property[@name='framedata']/property")
        ]
    ).reshape(-1, 3)
    rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
    name = mass.findtext("property[@name='name']") or "mass"
    return Track(name, "px", rows[:, 0] * step, rows[:, 1:])
