"""Which organ each pixel of a picture shows."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..base.arrays import Flags, Ints, Singles, ints
from ..base.errors import PlantSimError
from ..base.files import staged, writing
from .png import png

_WHITE = np.iinfo(np.uint16).max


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
    is_awn: Flags | None  # None for ears that were grown before awns were marked
    depth: Singles  # m along the camera's axis to whatever shows; infinite for the sky

    def shown(self, *, awns: bool = True) -> Ints:
        """`organ_id`, without `awns` if so wished."""
        if awns:
            return self.organ_id
        if self.is_awn is None:
            raise PlantSimError("this plot does not mark its awns; regrow it")
        return ints(np.where(self.is_awn, -1, self.organ_id))

    def boxes(self, organ_kind: int, *, awns: bool = True) -> list[Box]:
        """Around what shows of each organ of this kind, in the order of their ids."""
        row, column = np.nonzero((self.organ_kind == organ_kind) & (self.shown(awns=awns) >= 0))
        order = np.argsort(self.organ_id[row, column])
        places = np.column_stack([column, row])[order]
        organ, first, count = np.unique(
            self.organ_id[row, column][order], return_index=True, return_counts=True
        )
        low, high = np.minimum.reduceat(places, first), np.maximum.reduceat(places, first) + 1
        return [Box(*box) for box in np.column_stack([organ, low, high, count]).tolist()]

    def write_mask(self, path: str | Path, *, awns: bool = True) -> None:
        """Write a 16-bit grey .png of `organ_id` + 1."""
        if self.organ_id.max() >= _WHITE:  # A mask keeps 0 for no organ.
            raise PlantSimError(
                f"a 16-bit mask holds organ ids up to {_WHITE - 1:,}; save the array instead"
            )
        _write_grey(Path(path), self.shown(awns=awns) + 1, "a mask")

    def write_depth(self, path: str | Path) -> None:
        """Write a 16-bit grey .png of millimetres, with 0 beyond 65.5 m, as depth cameras do."""
        millimetres = np.rint(1000 * self.depth)
        _write_grey(Path(path), ints(np.where(millimetres > _WHITE, 0, millimetres)), "depth")


def _write_grey(path: Path, values: Ints, what: str) -> None:
    if path.suffix.lower() != ".png":
        raise PlantSimError(f"cannot write {path.name}: {what} must end in .png")
    with staged(path) as draft, writing(path):
        draft.write_bytes(png(values[:, :, None].astype(np.uint16)))
