"""Trees beside Sapling and Modular Tree, where the user has pointed to a copy.

No two programs grow the same tree, so rates are compared, in vertices a second. Each peer runs its
own presets as it ships them, and PlantSim the same species with as many vertices as they gave.
"""

from __future__ import annotations

import argparse
import ast
import importlib
import importlib.util
import itertools
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bl_ext.user_default.plantsim import api
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.tree.grower import grow_tree
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species
from bl_ext.user_default.plantsim.core.mesh.bark.meshing import mesh_bark
from measure import once, seconds, show, skip

SAPLING = {"birch": "white_birch", "maple": "small_maple", "willow": "weeping_willow"}
MODULAR_TREE = ("oak", "pine", "willow")
SEEDS = itertools.count()  # The add-on would reuse a tree that it has just grown.


def compare(title: str, ours: float, theirs: float, peer: str) -> float:
    show(f"{title}: {peer}", theirs / 1e6, "M vertices/s")
    show(f"{title}: PlantSim", ours / 1e6, "M vertices/s")
    return ours / theirs


def into_the_scene(
    add: Callable[[], object], runs: int, clear: Callable[[], None] = api.clear_scene
) -> tuple[int, float]:
    """Vertices, and their best rate until the scene is evaluated. Instanced leaves do not count."""
    rates = []
    for _ in range(runs):
        clear()
        took = once(lambda: (add(), bpy.context.evaluated_depsgraph_get()))
        graph: Any = bpy.context.evaluated_depsgraph_get()
        vertices = sum(len(each.to_mesh().vertices) for each in graph.objects)
        rates.append(vertices / took)
    return vertices, max(rates)


def remove_objects() -> None:
    """Their materials stay in the file."""
    bpy.data.batch_remove(list(bpy.data.objects))


def our_tree(species: str, **parameters: Any) -> None:
    api.add_tree(species, seed=next(SEEDS), resolve=False, **parameters)


def sapling(package: str) -> None:
    addon = importlib.import_module(package)
    addon.register()
    operators: Any = bpy.ops

    def preset(name: str) -> Callable[..., object]:
        text = Path(addon.__path__[0], "presets", f"{name}.py").read_text(encoding="utf-8")
        settings = ast.literal_eval(text[text.index("{") :])
        known = operators.curve.tree_add.get_rna_type().properties
        settings = {key: value for key, value in settings.items() if key in known}
        return partial(operators.curve.tree_add, **settings | {"bevel": True, "do_update": True})

    for leaves, state in ((False, "bare"), (True, "in leaf")):
        ratios, further = [], []
        for species, name in SAPLING.items():
            count, theirs = into_the_scene(partial(preset(name), showLeaves=leaves), 2)
            add = partial(our_tree, species, leaves=leaves, detail=count)
            _, ours = into_the_scene(add, 2)
            further.append(into_the_scene(add, 2, remove_objects)[1] / theirs)
            ratios.append(
                compare(f"{species}, {state}, {count:,} vertices", ours, theirs, "Sapling")
            )
        mean = statistics.geometric_mean(ratios)
        show(f"A tree into the scene, {state}: against Sapling", mean, "times", at_least=10)
        # Sapling makes no materials, and PlantSim makes a species' only for its first tree.
        show(
            "  a further tree, which has its materials", statistics.geometric_mean(further), "times"
        )


def modular_tree() -> None:
    native = importlib.import_module("m_tree")
    presets = importlib.import_module("python_classes.presets.tree_presets")
    mesher = native.ManifoldMesher()
    mesher.radial_n_points, mesher.smooth_iterations = 32, 4  # as its Quick Generate has them

    def grown(name: str) -> Any:
        trunk, limbs, twigs = (
            native.TrunkFunction(),
            native.BranchFunction(),
            native.BranchFunction(),
        )
        trunk.seed, limbs.seed, twigs.seed = 1, 2, 3
        presets.apply_trunk_preset(trunk, name)
        presets.apply_preset(limbs, name)
        if presets.TREE_PRESETS[name].sub_branches:
            presets.apply_sub_branch_preset(twigs, name)
            limbs.add_child(twigs)
        trunk.add_child(limbs)
        tree = native.Tree()
        tree.set_trunk_function(trunk)
        tree.execute_functions()
        return tree

    def skeleton_of(species: str, detail: int) -> Any:
        bare = load_species(species).updated(leaves=False, detail=detail)
        return finish(grow_tree(bare, 1)).skeleton

    meshing, whole = [], []
    for species in MODULAR_TREE:
        their_growing = partial(grown, species.upper())
        their_meshing = partial(mesher.mesh_tree, their_growing())
        count = len(their_meshing().get_vertices()) // 3
        our_growing = partial(skeleton_of, species, count)
        our_meshing = partial(mesh_bark, our_growing(), count, True)
        ours, title = len(our_meshing().vertices), f"{species}, {count:,} vertices"
        a, b, c, d = map(seconds, (our_meshing, their_meshing, our_growing, their_growing))
        meshing.append(compare(f"Meshing {title}", ours / a, count / b, "Modular Tree"))
        whole.append(ours / (a + c) / (count / (b + d)))
    mean = statistics.geometric_mean
    show("Meshing welded bark: against Modular Tree", mean(meshing), "times", at_least=2)
    show("Growing and meshing: against Modular Tree", mean(whole), "times")


def main() -> None:
    parser = argparse.ArgumentParser(prog="peers.py", description=__doc__)
    parser.add_argument("--sapling", help="the name of its package, which is on $PYTHONPATH")
    given = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :])
    if importlib.util.find_spec("m_tree"):
        modular_tree()
    else:
        skip("Meshing against Modular Tree", "give its folder with --modular-tree")
    if given.sapling:
        sapling(given.sapling)
    else:
        skip("A tree into the scene against Sapling", "give its folder with --sapling")


main()
