"""Which organ each pixel of a picture shows."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..base.arrays import Ints
from ..base.errors import PlantSimError
from ..base.files import staged, writing
from .png import png

_LARGEST_ID = np.iinfo(np.uint16).max - 1  # A mask keeps 0 for no organ.


class Box(NamedTuple):
    """Pixels from the picture's top left: the organ shows in `[top:bottom, left:right]`."""

    organ_id: int
    left: int
    top: int
    right: int
    bottom: int
    pixels: int  # how many of them show it


class Labels(NamedTuple):
    """Arrays (rows from the top, columns), with -1 where a pixel's centre is not on the plant."""

    organ_id: Ints
    organ_kind: Ints

    def boxes(self, organ_kind: int) -> list[Box]:
        """Around what shows of each organ of this kind, in the order of their ids."""
        row, column = np.nonzero(self.organ_kind == organ_kind)
        order = np.argsort(self.organ_id[row, column])
        places = np.column_stack([column, row])[order]
        organ, first, count = np.unique(
            self.organ_id[row, column][order], return_index=True, return_counts=True
        )
        low, high = np.minimum.reduceat(places, first), np.maximum.reduceat(places, first) + 1
        return [Box(*box) for box in np.column_stack([organ, low, high, count]).tolist()]

    def write_mask(self, path: str | Path) -> None:
        """Write a 16-bit grey .png of `organ_id` + 1."""
        path = Path(path)
        if path.suffix.lower() != ".png":
            raise PlantSimError(f"cannot write {path.name}: a mask must end in .png")
        if self.organ_id.max() > _LARGEST_ID:
            raise PlantSimError(
                f"a 16-bit mask holds organ ids up to {_LARGEST_ID:,}; save the array instead"
            )
        with staged(path) as draft, writing(path):
            draft.write_bytes(png((self.organ_id[:, :, None] + 1).astype(np.uint16)))
