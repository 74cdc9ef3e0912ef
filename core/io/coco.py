"""Boxes and masks in COCO's format. Each picture has a file of its own, so jobs share nothing."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import PlantSimError
from ..base.files import read_text, require_apart, write_text
from .labels import Box, Labels


def write_coco(
    labels: Labels,
    path: str | Path,
    picture: str,
    boxes: dict[str, Iterable[Box]],
    *,
    awns: bool = True,
) -> None:
    """Write the `boxes` of each category, by its name, with their masks.

    `picture` is the file name that readers will look for. Without `awns`, masks leave those out.
    """
    organ_id = labels.shown(awns=awns)
    height, width = organ_id.shape
    found = [
        {
            "category_id": category,
            "bbox": [box.left, box.top, box.right - box.left, box.bottom - box.top],
            "iscrowd": 0,
            "organ_id": box.organ_id,
            **_mask(organ_id, box),
        }
        for category, own in enumerate(boxes.values(), 1)
        for box in own
    ]
    image = {"file_name": str(picture), "width": width, "height": height}
    _write(Path(path), list(boxes), [(image, found)])


def gather_coco(files: Iterable[str | Path], path: str | Path) -> int:
    """Join files of `write_coco` into one, numbered anew. Returns how many pictures it has."""
    paths = [Path(files)] if isinstance(files, str | Path) else list(map(Path, files))
    require_apart([Path(path)], paths)
    pictures, categories = [], None
    for file in paths:
        try:
            data = json.loads(read_text(file))
            (image,), names = data["images"], [each["name"] for each in data["categories"]]
            pictures.append((dict(image), [dict(each) for each in data["annotations"]]))
        except PlantSimError:
            raise
        except (ValueError, LookupError, TypeError) as error:
            raise PlantSimError(f"{file} is not the COCO file of one picture") from error
        if categories not in (None, names):
            raise PlantSimError(f"{file} has the categories {names}, and others {categories}")
        categories = names
    if categories is None:
        raise PlantSimError("there are no COCO files to gather")
    _write(Path(path), categories, pictures)
    return len(pictures)


def _mask(organ_id: Any, box: Box) -> dict[str, Any]:
    """Lengths of runs down the columns, off and on in turn."""
    height, width = organ_id.shape
    column, row = np.nonzero(box.organ_id == organ_id[box.top : box.bottom, box.left : box.right].T)
    on = (column + box.left) * height + row + box.top
    edges = np.setxor1d(on, on + 1)
    counts = np.diff(edges, prepend=0, append=height * width).tolist()
    return {"area": len(on), "segmentation": {"size": [height, width], "counts": counts}}


def _write(path: Path, categories: list[str], pictures: list[Any]) -> None:
    found = [each | {"image_id": k} for k, (_, own) in enumerate(pictures, 1) for each in own]
    document = {
        "info": {"description": "Rendered and labelled by PlantSim"},
        "licenses": [],
        "categories": [{"id": k, "name": name} for k, name in enumerate(categories, 1)],
        "images": [image | {"id": k} for k, (image, _) in enumerate(pictures, 1)],
        "annotations": [each | {"id": k} for k, each in enumerate(found, 1)],
    }
    write_text(path, json.dumps(document, separators=(",", ":")) + "\n")
