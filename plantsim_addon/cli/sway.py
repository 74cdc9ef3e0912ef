"""The verb `sway`."""

from __future__ import annotations

import argparse
from pathlib import Path

from ...core.base.progress import finish
from ...core.measure.measurement import Measurement
from ...core.measure.parameters import SwayParameters
from ..recordings import jobs, pictures
from . import outputs
from .arguments import add_flags, given
from .console import ProgressLines, say


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="a video, a frame or folder of an image sequence, a table, a Tracker, Kinovea or "
        "DeepLabCut export, or a .blend with motion tracks",
    )
    parser.add_argument(
        "--depth", type=Path, metavar="FRAMES", help="a frame or folder of 16-bit depth frames"
    )
    outputs.declare(parser, "--report", [".json"], "write what was measured")
    outputs.declare(parser, "-o --plot --render", [".png"], "draw the trace and the spectrum")
    outputs.declare(parser, "--tracks", [".csv"], "write the positions that were read or tracked")
    add_flags(parser, "Recording", SwayParameters())


def run(arguments: argparse.Namespace) -> None:
    parameters = SwayParameters(**given(arguments, SwayParameters()))
    wanted = arguments.report, arguments.plot, arguments.tracks
    with outputs.drafts(arguments, *wanted) as (report, plot, tracks):
        job = jobs.measuring(arguments.file, arguments.depth, parameters)
        measured = finish(job, ProgressLines("Sway"))
        _summarise(measured)
        if report is not None:
            jobs.write_report(measured, report)
        if plot is not None:
            pictures.write_plot(measured, plot)
        if tracks is not None:
            tracks.write_text(measured.table(), encoding="utf-8")


def _summarise(measured: Measurement) -> None:
    chosen = measured.chosen
    if len(measured.signals) > 1:
        for number, signal in enumerate(measured.signals, 1):
            say(f"{number:4}. {signal.name}: {signal.summary()}")
    say(f"{measured.recording.name}, {chosen.name}: {chosen.summary()}")
    for pull in chosen.dynamics.pulls:
        decay = pull.decay
        strength = f"{pull.strength:.3g} {chosen.unit}".strip()
        say(
            f"  pull at {decay.trace.time[0]:.1f} s, strength {strength}: "
            f"{decay.frequency:.4g} Hz, damping ratio {decay.damping:.3g}"
        )
