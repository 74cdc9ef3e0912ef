"""A tree of a given height or age, as one moment in the life of one individual."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, Ints, floats, ints
from ...base.errors import PlantSimError
from ...base.progress import Progress, Steps
from ...base.randomness import normal
from ...plant.edits import unpacked
from ...plant.nodes import skeleton_of
from ...plant.skeleton import SHORTEST_SEGMENT, Skeleton
from ...plant.subtrees import path_sum
from ...spatial.extents import mean_width
from ..tree.form import flare
from ..tree.parameters import TreeParameters
from ..tree.size import Size, age_at, size_at, size_of
from ..tree.training import stem_count
from .life import Life, Stage, rubbed
from .nodes import Nodes
from .site import Site, can_bound

MOST_ENLARGED = 1.5  # A tree that is asked to be taller than this for its age is given more years.
FILLING = 18  # years that a crown takes to fill a mesh whose height it has reached
EMERGED = 0.03  # m
_KEPT_EVERY = 10  # steps


class Moment(NamedTuple):
    """The life is that of the species' usual size. Any other is stretched from it."""

    life: Life
    age: float
    size: Size  # as stretched
    stretch: Floats  # (3,)
    width: float  # m that the wood must span exactly, or 0

    @classmethod
    def of(cls, tree: TreeParameters, seed: int) -> Moment:
        asked, stature, mesh = size_of(tree), tree.stature, tree.crown.crown_mesh
        age = max(asked.age, age_at(stature, asked.height / MOST_ENLARGED))
        usual = size_at(stature, age)
        taller = asked.height / usual.height
        build = math.exp(0.09 * tree.crown.irregularity * float(normal(seed, "build", 0)))
        # At the same height an older tree is broader.
        wider = tree.crown_width / usual.width if tree.crown_width else build * taller**0.75
        if mesh:
            taller = wider = max(asked.height / stature.mature_height, 1)
            age = max(tree.age, age_at(stature, asked.height / taller) + FILLING)
        stretch = round(wider, 9), round(wider, 9), round(taller, 9)
        crown = replace(tree.crown, obstacles=None, crown_mesh=None, neighbours=None)
        is_free = not (tree.crown.obstacles or tree.crown.neighbours or mesh)
        site = Site(
            tree.crown.obstacles, mesh, tree.crown.neighbours, (1, 1, 1) if is_free else stretch
        )
        edits = unpacked(tree.shaping.edits)
        life = Life(stature, crown, tree.branches, tree.form, site, seed, stem_count(tree), edits)
        size = asked if mesh else asked._replace(width=usual.width * wider, age=age)
        width = tree.crown_width - max(
            tree.form.shoot_reach * size.width, min(0.45, 0.3 * size.width)
        )
        return cls(life, age, size, floats(stretch), max(width, 0) * is_free)

    def stretch_for(self, nodes: Nodes) -> Floats:
        """A crown fills its room only roughly, so a width that was asked for is measured."""
        if not (self.width and (grown := mean_width(nodes.position))):
            return self.stretch
        wider = np.clip(self.width / grown, self.stretch[0] / 1.4, self.stretch[0] * 1.4)
        return floats([wider, wider, self.stretch[2]])

    def skeleton(self, nodes: Nodes, ids_used: int) -> Skeleton:
        """Of nodes in the frame of growth."""
        twig, trunk = nodes.radius.min(), nodes.radius.max()
        thicker = self.stretch[2] ** 0.6 * (self.stretch[0] / self.stretch[2] ** 0.75) ** 0.4
        share = np.log(nodes.radius / twig) / max(math.log(trunk / twig), 1e-9)
        radius = nodes.radius * thicker**share  # Twigs stay as they are.
        position, wood = nodes.position * self.stretch_for(nodes), slice(nodes.is_stool, None)
        parent, ids = nodes.parent[wood] - nodes.is_stool, (nodes.node_id[wood], ids_used)
        skeleton = skeleton_of(position[wood], ints(parent), radius[wood], ids)
        return replace(
            skeleton, radius=skeleton.radius * flare(skeleton, self.size, self.life.form)
        )


class Grown(NamedTuple):
    skeleton: Skeleton
    living: Ints  # the ids of the nodes that are not dead wood
    stage: Stage


def grows_yearly(tree: TreeParameters) -> bool:
    mesh = tree.crown.crown_mesh
    return tree.growth == "yearly" and not tree.lsystem.grammar and (not mesh or can_bound(mesh))


def grow_yearly(moment: Moment, earlier: Stage | None = None) -> Steps[Grown]:
    """From the seed, or on from an `earlier` stage."""
    life, age = moment.life, moment.age - 1e-9
    known = {earlier.step: earlier} if earlier else _stages(life)
    stage = earlier or known[max(step for step in known if not step or life.age(step - 1) < age)]
    while life.age(stage.step) < age or not stage.step:
        yield Progress("Growing branches", (life.age(stage.step) / moment.age) ** 2)
        stage = life.next(stage)
        if stage.step % _KEPT_EVERY == 0:
            known[stage.step] = stage
    for step in [each for each in known if each % _KEPT_EVERY]:
        del known[step]
    known[stage.step] = stage
    nodes = part_way(stage.nodes, life.age(stage.step - 1), life.age(stage.step), moment.age)
    shed = rubbed(nodes) & ~life.spared(nodes, stage.step)[0]
    shed[nodes.parent == 0] |= nodes.is_stool & ~np.isin(
        np.flatnonzero(nodes.parent == 0), nodes.parent
    )
    nodes = nodes.chosen(path_sum(nodes.parent, shed) == 0)
    if len(nodes.parent) < 2:
        raise PlantSimError("the trunk cannot start: an obstacle covers the foot of the tree")
    return Grown(moment.skeleton(nodes, stage.ids_used), nodes.node_id[nodes.alive], stage)


@lru_cache(maxsize=3)  # While a slider changes the leaves or the age, the years before stay.
def _stages(life: Life) -> dict[int, Stage]:
    return {0: life.seedling()}


def sprouted(nodes: Nodes, start: Floats | float) -> Floats:
    """The age at which each node's segment began, given that at which its year did."""
    return floats(np.maximum(nodes.born[nodes.below], start))


def part_way(nodes: Nodes, start: float, end: float, age: float) -> Nodes:
    """The nodes of the year from `start` to `end`, as they were at an age within it."""
    began, tail = sprouted(nodes, start), nodes.position[nodes.below]
    share = np.clip((age - began) / np.maximum(nodes.born - began, 1e-12), 0, 1)
    share[nodes.born <= start] = 1
    reach = (nodes.position - tail) * share[:, None]
    radius = nodes.radius - nodes.ring * np.clip((end - age) / (end - start), 0, 1)
    # A side shoot that has barely left its bud would hold its leaves inside the parent's wood.
    is_side = (nodes.order > nodes.order[nodes.below]) & (share < 1)
    least = np.where(is_side, radius[nodes.below] + EMERGED, 100 * SHORTEST_SEGMENT)
    unborn: Flags = (np.linalg.norm(reach, axis=1) < least) & (nodes.parent >= 0)
    shown = nodes._replace(position=tail + reach, radius=radius)
    return shown.chosen(path_sum(nodes.parent, unborn) == 0)
