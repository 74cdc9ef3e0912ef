"""Trees beside Sapling and Modular Tree, where the user has pointed to a copy.

No two programs grow the same tree, so rates are compared, in vertices a second. Each peer runs its
own presets as it ships them, and PlantSim a like species with as many vertices as they gave.
Modular Tree's growth function is given as many years as that species takes.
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
from bl_ext.user_default.plantsim.core.grow.tree.size import size_of
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species
from bl_ext.user_default.plantsim.core.mesh.bark.meshing import mesh_bark
from bl_ext.user_default.plantsim.plantsim_addon.blender import current
from measure import once, seconds, show, skip

# Each of a peer's presets, and the species that stands against it.
SAPLING_GRAMMARS = {"weeping_willow": "willow", "small_pine": "pine", "douglas_fir": "douglas_fir"}
SAPLING_YEARLY = {"white_birch": "birch", "small_maple": "maple"}
MODULAR_PRESETS = {"OAK": "spruce", "PINE": "pine", "WILLOW": "willow"}  # No oak is a grammar.
MODULAR_GROWTH = {
    "STRUCTURED": "poplar",
    "SPREADING": "maple",
    "WEEPING": "birch",
    "GNARLED": "oak",
}
LEAST_DETAIL, MOST_DETAIL = 5000, 2_000_000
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

    def against(name: str, species: str, *, leaves: bool) -> dict[str, float]:
        count, theirs = into_the_scene(partial(preset(name), showLeaves=leaves), 2)
        detail = min(max(count, LEAST_DETAIL), MOST_DETAIL)
        add = partial(our_tree, species, leaves=leaves, detail=detail)
        title = f"{species}, {'in leaf' if leaves else 'bare'}, {count:,} vertices"
        ratios = {"first": compare(title, into_the_scene(add, 3)[1], theirs, "Sapling")}
        ratios["further"] = into_the_scene(add, 3, remove_objects)[1] / theirs

        def stored() -> None:
            api.clear_scene()
            our_tree(species, leaves=not leaves, detail=LEAST_DETAIL)
            bpy.context.evaluated_depsgraph_get()

        def dress() -> None:
            api.regrow(current.scene().objects[0], leaves=leaves, detail=detail)

        return ratios | {"dressed": into_the_scene(dress, 3, stored)[1] / theirs}

    for leaves, state in ((False, "bare"), (True, "in leaf")):
        drawn, yearly = (
            [against(*pair, leaves=leaves) for pair in pairs.items()]
            for pairs in (SAPLING_GRAMMARS, SAPLING_YEARLY)
        )
        # Sapling makes no materials, and PlantSim makes a species' only for its first tree.
        for title, ratios, case, target in (
            ("A grammar tree into the scene", drawn, "first", 10),
            ("  a further one, which has its materials", drawn, "further", None),
            ("A yearly tree into the scene", yearly, "first", None),
            ("Dressing a stored yearly tree", yearly, "dressed", 10),
        ):
            mean = statistics.geometric_mean(each[case] for each in ratios)
            show(f"{title}, {state}: against Sapling", mean, "times", at_least=target)


def modular_tree() -> None:
    native = importlib.import_module("m_tree")
    presets = importlib.import_module("python_classes.presets.tree_presets")
    mesher = native.ManifoldMesher()
    mesher.radial_n_points, mesher.smooth_iterations = 32, 4  # as its Quick Generate has them

    def grown(name: str) -> Any:
        trunk, tree = native.TrunkFunction(), native.Tree()
        presets.apply_trunk_preset(trunk, name)
        if name in MODULAR_GROWTH:
            limbs = native.GrowthFunction()
            presets.apply_growth_preset(limbs, name)
            limbs.iterations = round(size_of(load_species(MODULAR_GROWTH[name])).age)
        else:
            limbs, twigs = native.BranchFunction(), native.BranchFunction()
            presets.apply_preset(limbs, name)
            if presets.TREE_PRESETS[name].sub_branches:
                presets.apply_sub_branch_preset(twigs, name)
                twigs.seed = 3
                limbs.add_child(twigs)
        trunk.seed, limbs.seed = 1, 2
        trunk.add_child(limbs)
        tree.set_trunk_function(trunk)
        tree.execute_functions()
        return tree

    def skeleton_of(species: str, detail: int) -> Any:
        bare = load_species(species).updated(leaves=False, detail=detail)
        return finish(grow_tree(bare, next(SEEDS))).skeleton

    meshing, whole = {}, {}
    for name, species in (MODULAR_PRESETS | MODULAR_GROWTH).items():
        their_growing = partial(grown, name)
        their_meshing = partial(mesher.mesh_tree, their_growing())
        count = len(their_meshing().get_vertices()) // 3
        our_growing = partial(skeleton_of, species, max(count, LEAST_DETAIL))
        our_meshing = partial(mesh_bark, our_growing(), count, True)
        ours, title = len(our_meshing().vertices), f"{species}, {count:,} vertices"
        a, b, c, d = map(seconds, (our_meshing, their_meshing, our_growing, their_growing))
        meshing[name] = compare(f"Meshing {title}", ours / a, count / b, "Modular Tree")
        whole[name] = compare("  with growing", ours / (a + c), count / (b + d), "Modular Tree")
    for title, ratios, names, target in (
        ("Meshing welded bark: against Modular Tree", meshing, MODULAR_PRESETS, 2),
        ("Growing and meshing grammars: against its presets", whole, MODULAR_PRESETS, 1),
        ("Growing yearly and meshing: against its growth function", whole, MODULAR_GROWTH, 1),
    ):
        mean = statistics.geometric_mean(ratios[name] for name in names)
        show(title, mean, "times", at_least=target)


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
