"""Render labelled pictures of wheat from above, one for each seed.

    plantsim run examples/wheat_dataset.py FOLDER --pictures 1000 --shard 0 --shards 8
    plantsim run examples/wheat_dataset.py FOLDER --seed 17
    plantsim run examples/wheat_dataset.py FOLDER --gather

Each seed has files of its own, so any number of runs can write to one folder side by side. Run
again, they skip the seeds that are done.
"""

import argparse
import math
import random
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bl_ext.user_default.plantsim import api

EAR = 3  # its organ_kind
LEAST_SHARE = 5e-5  # of the picture. An ear that shows less than this gets no box.
HEADING = 1300  # °Cd, by which ears are out
SOILS = (0.2, 0.16, 0.125), (0.17, 0.125, 0.085), (0.13, 0.085, 0.045), (0.07, 0.05, 0.03)

parser = argparse.ArgumentParser(prog="wheat_dataset.py", description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--pictures", type=int, default=8, help="in all shards together")
parser.add_argument("--shard", type=int, default=0, help="which one this is, from 0")
parser.add_argument("--shards", type=int, default=1)
parser.add_argument("--seed", type=int, help="make this one picture only")
parser.add_argument("--gather", action="store_true", help="only join coco/*.json as coco.json")
parser.add_argument("--no-awns", action="store_true", help="leave awns out of boxes and COCO masks")
parser.add_argument(
    "--thermal-time",
    type=float,
    nargs=2,
    default=(1450, 2100),
    metavar=("FROM", "TO"),
    help="degree-days; by default from flowering to ripe",
)
parser.add_argument("--plants", type=int, default=14, help="the plot has about this many, squared")
parser.add_argument("--size", type=int, default=1024, help="pixels along each side")
parser.add_argument("--samples", type=int, default=32)


def conditions(seed: int, given: argparse.Namespace) -> dict[str, dict[str, Any]]:
    """The seed decides everything, so a picture is the same whoever makes it, and when."""
    draw = random.Random(seed)
    between, rows = draw.uniform, math.ceil(given.plants / 2)
    time, cultivar = between(*given.thermal_time), draw.choice(["maxwell", "soissons"])
    grown = min(max(time / 500 - 1, 0), 1)  # Leaves of a cold winter are short and broad.
    crop = {
        "rows": rows,
        "columns": given.plants**2 // rows,
        "row_spacing": between(0.12, 0.17),
        "spacing": between(0.03, 0.04),
        "cultivar": cultivar,
        "thermal_time": time,
        "tolerance": 0.0002 if given.size > 512 else 0.0005,
        "variation": between(1, 1.4),
        "raggedness": between(0.3, 1),
        "stay_green": between(0, 350),
        "leaf_size": between(0.9, 1.25) * (0.65 + 0.35 * grown),
        "leaf_width": between(0.9, 1.1) * (1.8 - 0.8 * grown),
        "leaf_arch": between(0.8, 1.2) * (1.6 - 0.6 * grown),
        "leaf_twist": between(50, 120),
        "leaf_angle": between(0, 20),
        "ear_width": between(1.1, 1.45),
        "awn_length": between(0.004, 0.02) if cultivar == "maxwell" else between(0.05, 0.08),
        "awn_spread": between(1.2, 2.6),
        "ear_nod": between(0.1, 0.8),
        "paleness": between(0.3, 0.9),
        "bloom": between(0.2, 1),
        "leaf_spots": between(0.1, 1),
        "rust": max(between(-1.5, 1), 0),
        "lodging": draw.choice([0, 0, 0, 0, 1]),
        "lodging_angle": between(15, 60),
        "lodging_direction": between(0, 360),
        "lodging_at": "root",
    }
    soil = {
        "soil_colour": [part * between(0.93, 1.07) for part in draw.choice(SOILS)],
        "clods": draw.random(),
        "stones": 1500 * draw.random() ** 2,
        "straw": between(0, 60) if time < HEADING else between(200, 1200),
        "weeds": 40 * draw.random() ** 3,
        "weed_size": between(0.3, 1) * time / 7000 + 0.01,
    }
    light = {"azimuth": between(0, 360), "elevation": between(30, 70), "cloud": between(-0.5, 1.7)}
    view = {
        "width": between(0.22, 0.5),  # m, at the top of the crop
        "distance": between(0.7, 1.6),
        "tilt": between(0, 0.1),
        "roll": between(0, math.tau),
    }
    camera = {
        "exposure": between(-0.7, 0.6),
        "contrast": between(0.9, 1.25),
        "saturation": between(0.7, 1.1),
        "warmth": between(-0.15, 0.35),
        "softness": between(0.4, 0.6) + draw.random() * given.size / 2048,
        "sharpening": between(0.1, 0.7),
    }
    return {"crop": crop, "soil": soil, "light": light, "view": view, "camera": camera}


def set_up(seed: int, drawn: dict[str, dict[str, Any]], given: argparse.Namespace) -> Any:
    api.clear_scene()
    plot = api.add_wheat(seed=seed, **drawn["crop"])
    api.add_soil(plot, seed=seed, **drawn["soil"])
    api.add_stage(plot, picture_width=given.size, picture_height=given.size, samples=given.samples)
    surround(plot, drawn["crop"])
    shine(**drawn["light"])
    look_down(plot, **drawn["view"])
    return plot


def surround(plot: Any, crop: dict[str, Any]) -> None:
    """Copies all around shade the plot as a field would. The camera does not see them."""
    width, length = crop["columns"] * crop["spacing"], crop["rows"] * crop["row_spacing"]
    for x, y in {(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)} - {(0, 0)}:
        copy = bpy.data.objects.new("Neighbour", plot.data)
        copy.location = x * width, y * length, 0
        copy.visible_camera, copy.hide_viewport = False, True
        plot.users_collection[0].objects.link(copy)


def shine(azimuth: float, elevation: float, cloud: float) -> None:
    """Haze, from a `cloud` of 0 to 1, widens the sun until it casts no shadows."""
    cloud = min(max(cloud, 0), 1)
    sun: Any = api.aim_sun(azimuth, elevation + cloud * (90 - elevation)).data
    sun.angle = math.radians(0.6 + 100 * cloud**2)
    sun.energy *= 1.5 - cloud
    sun.color = 1, 0.96, 0.88


def look_down(plot: Any, width: float, distance: float, tilt: float, roll: float) -> None:
    """At the middle of the canopy's top, which lodging moves."""
    points = np.empty((len(plot.data.vertices), 3), np.float32)
    plot.data.attributes["position"].data.foreach_get("vector", points.ravel())
    x, y, z = points[points[:, 2] > np.median(points[:, 2])].mean(axis=0, dtype=float)
    eye = x, y - distance * math.sin(tilt), z + distance * math.cos(tilt)
    camera: Any = api.aim_camera(eye, target=(x, y, z), lens=36 * distance / width)
    camera.rotation_euler.rotate_axis("Z", roll)
    focus = camera.data.dof
    focus.use_dof, focus.focus_distance, focus.aperture_fstop = True, distance + 0.05, 45


def yolo_line(box: api.Box, size: int) -> str:
    """Class, centre and size, as shares of the picture."""
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    numbers = x, y, box.right - box.left, box.bottom - box.top
    return "0 " + " ".join(f"{number / size:.6f}" for number in numbers) + "\n"


def make(seed: int, given: argparse.Namespace) -> None:
    folder, name, awns = given.folder, f"{seed:06}", not given.no_awns
    boxes = folder / "labels" / f"{name}.txt"
    if boxes.exists():
        return
    drawn = conditions(seed, given)
    plot = set_up(seed, drawn, given)
    api.render_photo(folder / "images" / f"{name}.png", seed=seed, **drawn["camera"])
    labels = api.render_labels(plot)
    labels.write_mask(folder / "masks" / f"{name}.png")
    labels.write_depth(folder / "depth" / f"{name}.png")
    api.write_organ_table(plot, folder / "organs" / f"{name}.csv")
    ears = [
        box for box in labels.boxes(EAR, awns=awns) if box.pixels >= LEAST_SHARE * given.size**2
    ]
    api.write_coco(
        labels, folder / "coco" / f"{name}.json", f"{name}.png", {"ear": ears}, awns=awns
    )

    # The boxes mark the seed as done, so they come last, and appear whole or not at all.
    boxes.parent.mkdir(exist_ok=True)
    draft = boxes.with_suffix(".draft")
    draft.write_text("".join(yolo_line(box, given.size) for box in ears))
    draft.replace(boxes)
    print(f"Seed {seed}: {len(ears)} ears", flush=True)


def main() -> None:
    given = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :])
    if not 0 <= given.shard < given.shards:
        parser.error("--shard must be from 0 to one less than --shards")
    if given.gather:
        files = sorted((given.folder / "coco").glob("[0-9]*.json"))
        print(f"{api.gather_coco(files, given.folder / 'coco.json')} pictures")
        return
    shard = range(given.shard, given.pictures, given.shards)
    for seed in shard if given.seed is None else [given.seed]:
        make(seed, given)


if __name__ == "__main__":
    main()
