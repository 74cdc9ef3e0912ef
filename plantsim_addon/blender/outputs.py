"""Files that Blender itself writes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...core.base.errors import PlantSimError
from ...core.base.files import staged
from ...core.io.endings import is_whole


@contextmanager
def written(path: Path) -> Iterator[Path]:
    """As `staged`, with Blender's errors as one line. A picture that was cut short is an error."""
    with staged(path) as draft:
        try:
            yield draft
        except RuntimeError as error:
            cause = str(error).strip().removeprefix("Error: ").partition("\n")[0]
            raise PlantSimError(f"cannot write {path}: {cause}") from error
        if draft.suffix != ".blend" and not is_whole(draft):
            raise PlantSimError(f"cannot write {path}: it was cut short; is the disk full?")
