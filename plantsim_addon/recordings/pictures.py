"""A measurement's plot as a Blender image or a file."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from ...core.measure.measurement import Measurement
from ...core.measure.plot import plot
from ..blender import charts


def plotted(measurement: Measurement) -> Any:
    return charts.shown("Sway", partial(plot, measurement))


def write_plot(measurement: Measurement, path: Path) -> None:
    charts.write(partial(plot, measurement), path)
