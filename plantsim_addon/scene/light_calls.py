"""The calls of `api` that measure light."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...core.base.files import require_apart, staged, write_text
from ...core.base.progress import Watch, finish
from ...core.light.parameters import LightParameters
from ..blender import charts
from ..export import tables
from ..plant.plots import Plants, listed
from . import light, light_overlay


def canopy_light(
    plants: Plants,
    *,
    organs: str | Path | None = None,
    plot: str | Path | None = None,
    overlay: bool = False,
    progress: Watch = None,
    **parameters: Any,
) -> dict[str, Any]:
    """Trace the light of sun and sky through plants or any meshes, and return the report.

    Its `gap_fraction` and `intercepted` are shares of the direct beam. `organs` names a .csv for
    each organ's light, and `plot` a .png for the profiles. `overlay` colours the organs.
    """
    objects = list(dict.fromkeys(listed(plants)))
    chosen = LightParameters().updated(**parameters)
    if overlay:
        light_overlay.require_paintable(objects)
    if plot is not None:
        charts.require_png(Path(plot))
    require_apart(Path(path) for path in (organs, plot) if path)
    with ExitStack() as stack:
        table, picture = (
            stack.enter_context(staged(Path(path).absolute())) if path else None
            for path in (organs, plot)
        )
        measured = finish(light.measuring(objects, chosen), progress)
        report = measured.light.report()
        if table:
            write_text(table, finish(tables.light_table(objects, measured.light)))
        if picture:
            charts.write(light.chart(light.title_of(objects), report), picture)
    if overlay:
        light_overlay.show(objects, measured)
    return report


def clear_light(plants: Plants) -> None:
    """Remove the colours that `canopy_light` has laid over plants."""
    light_overlay.clear(listed(plants))
