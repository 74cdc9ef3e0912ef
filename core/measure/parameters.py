"""What a user may say about a recording."""

from __future__ import annotations

from dataclasses import dataclass

from ..base.errors import PlantSimError
from ..base.parameters import Group, choice, integer, number, words

MOST_MARKERS = 32


@dataclass(frozen=True)
class SwayParameters(Group):
    rate: float = number(
        0,
        "Rate",
        "Samples or frames a second, for a file without times or for slow motion. "
        "0 takes the file's own",
        (0, 100_000),
        "Hz",
        usual=(0, 240),
        main=True,
    )
    signal: str = words(
        "",
        "Signal",
        "Name or number of the signal to report first. By default the first that has a peak",
    )
    time_unit: str = choice(
        "auto", "Time Unit", "Of a time column that does not name it", ("auto", "s", "ms", "us")
    )
    start: float = number(
        0, "Start", "Leave out this much of the recording's beginning", (0, 1e7), "s", usual=(0, 60)
    )
    end: float = number(
        0, "End", "Leave out what comes later. 0 keeps all", (0, 1e7), "s", usual=(0, 600)
    )
    lowest_frequency: float = number(
        0, "Lowest Frequency", "Slower motion is drift", (0, 1000), "Hz", usual=(0, 5)
    )
    highest_frequency: float = number(
        20, "Highest Frequency", "Faster motion is noise", (0.001, 1000), "Hz", usual=(0.1, 30)
    )
    least_likelihood: float = number(
        0.6, "Least Likelihood", "DeepLabCut's less certain positions count as hidden", (0, 1)
    )
    parents: str = words(
        "",
        "Parents",
        "Which point hangs on which, by name or number, as in 2:1,3:2,4:2. "
        "By default near points are joined, starting from the stillest",
    )
    marker_colour: str = words(
        "auto",
        "Marker Colour",
        "auto, a name such as red, or a code such as #ff6600",
        main=True,
    )
    markers: int = integer(
        0, "Markers", "Keep only this many, those seen best. 0 keeps all", (0, MOST_MARKERS)
    )
    depth_unit: float = number(
        1, "Depth Unit", "What one step of a 16-bit depth frame stands for", (0.001, 100), "mm"
    )
    focal_x: float = number(
        0,
        "Focal Length X",
        "In pixels of the depth frames. 0 takes a Kinect V2's for frames of 512 × 424",
        (0, 100_000),
        usual=(0, 2000),
    )
    focal_y: float = number(
        0, "Focal Length Y", "0 takes the same as X", (0, 100_000), usual=(0, 2000)
    )
    centre_x: float = number(
        0,
        "Centre X",
        "The principal point, in pixels from the left of the depth frames. 0 takes the middle",
        (0, 100_000),
        usual=(0, 2000),
    )
    centre_y: float = number(
        0, "Centre Y", "In pixels from the top. 0 takes the middle", (0, 100_000), usual=(0, 2000)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.rate < 1e-3:
            raise PlantSimError(f"rate must be 0 or at least 0.001 Hz, not {self.rate:g}")
        if 0 < self.end <= self.start:
            raise PlantSimError("end must come after start")
        if self.lowest_frequency >= self.highest_frequency:
            raise PlantSimError("lowest_frequency must be under highest_frequency")
