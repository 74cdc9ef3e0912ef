"""Make the twin of a real tree: its shape from a scan, and its sway from a recording of a pull.

    plantsim run examples/scan_with_sway.py FOLDER --scan ash.laz --recording pull.mp4

Without those files, a grown tree stands in for the scan, and a synthetic table for the recording.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import bpy
from bl_ext.user_default.plantsim import api

parser = argparse.ArgumentParser(prog="scan_with_sway.py", description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--scan", help="a point cloud of one tree")
parser.add_argument("--recording", default=Path(__file__).with_name("pull.csv"))
parser.add_argument("--species", default="maple", help="gives the leaves and bark")
given = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :])

sway = api.measure_sway(given.recording, plot=given.folder / "sway.png")
if sway["frequency_hz"] is None:
    sys.exit(f"{given.recording} shows no sway: {sway['note']}")

api.clear_scene()
if given.scan:
    twin = api.add_scan(given.scan, given.species)
else:
    model: Any = api.add_tree("maple", height=9, leaves=False)
    twin = api.add_scan(model, given.species, name="Twin")
    bpy.data.objects.remove(model)

# The wood's stiffness is scaled to give this frequency, and every branch follows from that.
api.apply_sway(twin, sway["frequency_hz"], sway["damping_ratio"])
api.add_wind(twin, speed=6)
api.add_stage(twin)
api.write_cylinders(twin, given.folder / "cylinders.csv")
api.save(given.folder / "twin.blend")

report = api.report(twin)
print(f"{report['height_m']:.1f} m tall, with a trunk of {report['dbh_m']:.2f} m")
print(f"Sways at {report['frequency_hz']:.3f} Hz, damping ratio {report['damping_ratio']:.3f}")
