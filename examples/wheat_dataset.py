"""Render labelled pictures of wheat from above, one for each seed.

    plantsim run examples/wheat_dataset.py FOLDER --pictures 1000 --shard 0 --shards 8

Shards take different seeds, so they can write to one folder side by side. Run again, a shard goes
on where it was stopped.
"""

import argparse
import random
import sys
from pathlib import Path

from bl_ext.user_default.plantsim import api

EAR = 3  # its organ_kind
LEAST_SHARE = 5e-5  # of the picture. An ear that shows less than this gets no box.

parser = argparse.ArgumentParser(prog="wheat_dataset.py", description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--pictures", type=int, default=8, help="in all shards together")
parser.add_argument("--shard", type=int, default=0, help="which one this is, from 0")
parser.add_argument("--shards", type=int, default=1)
parser.add_argument("--plants", type=int, default=14, help="along each side of the plot")
parser.add_argument("--size", type=int, default=1024, help="pixels along each side")
parser.add_argument("--samples", type=int, default=32)
given = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :])
if not 0 <= given.shard < given.shards:
    parser.error("--shard must be from 0 to one less than --shards")


def yolo_line(box: api.Box) -> str:
    """Class, centre and size, as shares of the picture."""
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    numbers = x, y, box.right - box.left, box.bottom - box.top
    return "0 " + " ".join(f"{number / given.size:.6f}" for number in numbers) + "\n"


for seed in range(given.shard, given.pictures, given.shards):
    name = f"{seed:06}"
    boxes = given.folder / "labels" / f"{name}.txt"
    if boxes.exists():
        continue

    # The seed decides everything, so a picture is the same whichever shard makes it, and when.
    draw = random.Random(seed)
    api.clear_scene()
    plot = api.add_wheat(
        seed=seed,
        rows=given.plants,
        columns=given.plants,
        spacing=draw.uniform(0.06, 0.08),
        cultivar=draw.choice(["maxwell", "soissons"]),
        thermal_time=draw.uniform(1450, 2100),  # from flowering to ripe
    )
    api.add_stage(plot, picture_width=given.size, picture_height=given.size, samples=given.samples)
    api.aim_sun(azimuth=draw.uniform(0, 360), elevation=draw.uniform(35, 75))
    top = plot.dimensions.z
    eye = (0, -draw.uniform(0, 0.15), top + draw.uniform(0.8, 1))
    api.aim_camera(eye, target=(0, 0, top / 2), lens=80)

    api.render(given.folder / "images" / f"{name}.png")
    labels = api.render_labels(plot)
    labels.write_mask(given.folder / "masks" / f"{name}.png")
    api.write_organ_table(plot, given.folder / "organs" / f"{name}.csv")

    # The boxes mark the seed as done, so they come last, and appear whole or not at all.
    ears = [box for box in labels.boxes(EAR) if box.pixels >= LEAST_SHARE * given.size**2]
    boxes.parent.mkdir(exist_ok=True)
    draft = boxes.with_suffix(".draft")
    draft.write_text("".join(map(yolo_line, ears)))
    draft.replace(boxes)
    print(f"Seed {seed}: {len(ears)} ears", flush=True)
