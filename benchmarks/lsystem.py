"""How fast grammars become meshes, and how fast runaway ones are refused."""

from __future__ import annotations

import contextlib
from functools import partial

from bl_ext.user_default.plantsim.core.base.attachments import Text
from bl_ext.user_default.plantsim.core.base.errors import PlantSimError
from bl_ext.user_default.plantsim.core.base.progress import finish
from bl_ext.user_default.plantsim.core.grow.lsystem.grower import grow_lsystem
from bl_ext.user_default.plantsim.core.grow.lsystem.parameters import LSystemParameters
from bl_ext.user_default.plantsim.core.grow.tree.grower import grow_tree
from bl_ext.user_default.plantsim.core.grow.tree.parameters import TreeParameters
from bl_ext.user_default.plantsim.core.grow.tree.species import load_species
from bl_ext.user_default.plantsim.core.mesh.bark.meshing import mesh_bark
from measure import seconds, show

TERNARY = """
tropism: 0, -1, 0
elasticity: 0.1
axiom: F(2) A(1)
A(l) -> F(l) [&(nran(30, 5)) B(l)] /(120) [&(nran(30, 5)) B(l)] /(120) [&(nran(30, 5)) B(l)]
decomposition
B(l) -> F(0.5 * l) /(40) A(0.74 * l)
"""
RUNAWAYS = {
    "modules": "n=99\nF\nF -> F[+F]F[-F]F",
    "operations": "n=999\nA(1)\nA(x) : x < 2^19 -> A(2*x)A(2*x)\nA(x) -> A(x+sin(x)^2)",
    "context search": "n=99\nignore: A\nA\nB < A -> B\nA -> AA",
}


def bare_tree(tree: TreeParameters) -> int:
    """Grow and mesh; returns the number of vertices."""
    plant = finish(grow_tree(tree, 1))
    return len(mesh_bark(plant.skeleton, tree.meshing.detail, True).vertices)


def refuse(body: str) -> None:
    with contextlib.suppress(PlantSimError):
        finish(grow_lsystem(LSystemParameters(Text("runaway", body)), 1))
        raise AssertionError("the grammar was not refused")


def main() -> None:
    ternary = TreeParameters().updated(grammar=Text("ternary", TERNARY))
    trees = {
        "ternary tree, 8 steps": ternary.updated(iterations=8),
        "ternary tree, 10 steps": ternary.updated(iterations=10, detail=1_000_000),
        "willow": load_species("willow"),
        "spruce": load_species("spruce"),
    }
    for name, tree in trees.items():
        job = partial(bare_tree, tree.updated(leaves=False))
        vertices = job()
        what = f"Grow and weld {name} ({vertices:,} vertices)"
        show(what, vertices / seconds(job) / 1e6, "M vertices/s", at_least=3)
    for name, body in RUNAWAYS.items():
        show(f"Refuse a runaway grammar: {name}", seconds(partial(refuse, body), 1), "s", at_most=2)


if __name__ == "__main__":
    main()
