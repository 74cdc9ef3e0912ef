"""Render a contact sheet of the species: `plantsim run examples/contact_sheet.py -o sheet.png`.

Each species fills one row, with every view at every seed. For a quick look at a few:

    plantsim run examples/contact_sheet.py --species oak birch --seeds 1 --views whole bare
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bl_ext.user_default.plantsim import api

VIEWS = ("whole", "close", "bare", "under")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="contact_sheet.py", description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("contact_sheet.png"))
    parser.add_argument(
        "--species", nargs="+", default=api.species_names(), choices=api.species_names()
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--views", nargs="+", default=["whole", "close"], choices=VIEWS)
    parser.add_argument("--size", type=int, default=400, help="pixels along a tile's side")
    parser.add_argument("--samples", type=int, default=24)
    parser.add_argument("--engine", default="cycles")
    parser.add_argument("--columns", type=int, help="tiles in a row")
    parser.add_argument(
        "--vary", nargs="+", type=json.loads, default=[{}], help="""such as '{"season": 0.8}'"""
    )
    return parser.parse_args(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [])


def set_scene(species: str, seed: int, view: str, changes: dict[str, Any], picture: Any) -> None:
    if view == "bare":
        changes = changes | {"season": 1, "evergreen": False}
    api.clear_scene()
    tree = api.add_tree(species, seed=seed, resolve=view == "close", **changes)
    api.add_stage(tree, **picture)
    if view == "close":
        # The shoot that reaches farthest into the sun, a third of the way up the crown.
        graph: Any = bpy.context.evaluated_depsgraph_get()
        shoots = np.array([middle_of(each) for each in graph.object_instances if each.is_instance])
        x, y, z = shoots.T
        shoot = shoots[np.argmin(0.8 * x + 0.6 * y + 0.5 * abs(z - np.quantile(z, 0.35)))]
        distance = max(0.7, 5.5 * api.parameters(tree)["leaf_size"])
        api.aim_camera(shoot + distance * np.array([-0.24, -0.91, 0.34]), shoot)
    elif view == "under":
        height = api.report(tree)["height_m"]
        api.aim_camera((0, -0.42 * height, min(1.7, height / 5)), (0, 0, height / 3), lens=24)


def middle_of(instance: Any) -> Any:
    corners = instance.object.bound_box
    return np.array(instance.matrix_world)[:3] @ [*np.add(corners[0], corners[6]) / 2, 1]


def rendered() -> Any:
    """The scene as (rows from the top, columns, RGBA)."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tile.png"
        api.render(path)
        image: Any = bpy.data.images.load(str(path))
        return np.array(image.pixels[:], np.float32).reshape(image.size[1], -1, 4)[::-1]


def save(tiles: list[Any], columns: int, path: Path) -> None:
    tiles = tiles + [np.ones_like(tiles[0])] * (-len(tiles) % columns)
    sheet = np.vstack([np.hstack(tiles[i : i + columns]) for i in range(0, len(tiles), columns)])
    image: Any = bpy.data.images.new("Contact Sheet", sheet.shape[1], sheet.shape[0])
    image.pixels.foreach_set(sheet[::-1].ravel())
    image.file_format = "PNG"
    image.save(filepath=str(path.resolve()))


def main() -> None:
    given = arguments()
    picture = {"engine": given.engine, "samples": given.samples}
    picture |= {"picture_width": given.size, "picture_height": given.size}
    row = [
        (seed, view, vary) for view in given.views for vary in given.vary for seed in given.seeds
    ]
    tiles = []
    for species in given.species:
        for seed, view, changes in row:
            set_scene(species, seed, view, changes, picture)
            tiles.append(rendered())
    save(tiles, given.columns or len(row), given.output)
    print(f"Wrote {given.output}: {', '.join(given.species)}")


main()
