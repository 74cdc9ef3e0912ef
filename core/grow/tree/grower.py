"""Grow a tree: wood year by year, from a grammar or by colonization, and then its foliage."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...base.arrays import Floats
from ...base.errors import PlantSimError
from ...base.progress import Steps, within
from ...base.randomness import key, normal
from ...collide.wood import crossing
from ...foliage.dressing import Canopy, borne_index, dress, natural_reach
from ...foliage.sites import Sites
from ...plant.nodes import pruned, skeleton_of
from ...plant.plant import Plant
from ...plant.skeleton import Skeleton
from ...spatial.extents import mean_width
from ...spatial.voxels import Voxels, occupied
from ..lsystem.grower import grow_lsystem
from ..yearly.grower import Moment, grow_yearly, grows_yearly
from ..yearly.history import history_of, stage_in
from . import scars, training
from .crown import crown_points, grow_crown
from .footing import roots_of
from .form import bent, fitted, flared, pipe_radii, relaxed, wood_height
from .parameters import TreeParameters
from .shading import shaded_out, without
from .size import Size, size_of
from .summary import tree_summary
from .twigs import with_twigs

USUAL_REACH = 0.15  # of the crown's radius, which sprays of any leaf can fill
MOST_WIDENED = 2.5
GIVE_WAY = 0.6  # rad
OUTREACH = 0.8  # Colonizing twigs point any way; real ones mostly point out of the crown.


def grow_tree(parameters: TreeParameters, seed: int, earlier: Plant | None = None) -> Steps[Plant]:
    """A tree that grows yearly goes on from the `earlier` plant, if that is given."""
    size = _individual_size(parameters, seed)
    parameters = _with_fillable_reach(parameters)
    sites, living, history, found = None, None, {}, dict[str, float]()
    if is_yearly := grows_yearly(parameters):
        stage = stage_in(earlier.history) if earlier and earlier.history else None
        grown = yield from within(grow_yearly(moment_of(parameters, seed), stage), 0, 0.7)
        skeleton, living, history = grown.skeleton, grown.living, history_of(grown.stage)
    else:
        stems, count = [], training.stem_count(parameters)
        for stem in range(count):
            own = int(key(seed, f"stem {stem}")) % 2**31 if stem else seed
            steps = _at_once(training.upright(parameters), size, own, found)
            stems.append((yield from within(steps, 0.7 * stem / count, 0.7 * (stem + 1) / count)))
        skeleton, sites = (
            training.clump(parameters, stems, size.diameter) if count > 1 else stems[0]
        )
        place = sites.place if sites else np.zeros(0)
        skeleton, place = flared(skeleton, place, size, parameters.form)
        sites = sites._replace(place=place) if sites and len(place) else None
        if parameters.crown.bole:
            skeleton, sites, is_dead = shaded_out(skeleton, sites, parameters.crown, seed)
            living = skeleton.node_id[~is_dead]
    skeleton, sites = training.trained(parameters, skeleton, sites)
    blocked = _obstacles(parameters, size, skeleton.position)
    skeleton, sites = _kept_out(skeleton, sites, blocked)
    skeleton.validate()
    if history and history["setback"].any():  # A pollard has little wood for its width.
        parameters = parameters.updated(leaf_area_index=borne_index(skeleton, parameters.foliage))
    tallness = min(size.height / parameters.stature.mature_height, 1)
    dead = None if living is None else ~np.isin(skeleton.node_id, living)
    # The leader's own leaves need some room above it.
    ceiling = size.height + is_yearly * min(0.05, 0.025 * size.height)
    if parameters.shaping.guides:
        ceiling = 1.02 * float(skeleton.position[:, 2].max())
    canopy = Canopy(ceiling, tallness, blocked, sites, parameters.form.shoot_reach, dead)
    plant = yield from within(dress(skeleton, parameters, canopy, seed), 0.7, 1)
    lost = (
        scars.recorded(grown.stage.nodes, skeleton)
        if history
        else scars.below_crown(skeleton, seed)
    )
    roots = roots_of(skeleton, parameters.footing, parameters.form.root_flare, seed)
    # Yearly wood is shed where it rubs, and must stay where it grew.
    limits = replace(plant.joint_limits, give_way=0 if is_yearly else GIVE_WAY)
    return replace(
        plant, history=history, found=found, scars=lost, roots=roots, joint_limits=limits
    )


def grown_summary(plant: Plant, tree: TreeParameters, unpruned: dict[str, Any]) -> dict[str, float]:
    return tree_summary(plant, tree, unpruned) | {"age_years": age_of(tree), **plant.found}


def age_of(tree: TreeParameters) -> float:
    return moment_of(tree, 0).age if grows_yearly(tree) else size_of(tree).age


def healed(tree: TreeParameters, plant: Plant) -> int:
    """The number of its edits among which a grown plant has taken the prunings into its life."""
    return moment_of(tree, 0).life.healed(stage_in(plant.history).step) if plant.history else 0


def moment_of(tree: TreeParameters, seed: int) -> Moment:
    if tree.crown.crown_mesh:
        tree = tree.updated(height=_individual_size(tree, seed).height)
    return Moment.of(training.upright(_with_fillable_reach(tree)), seed)


def _with_fillable_reach(tree: TreeParameters) -> TreeParameters:
    """Room that no shoot can fill would leave the tree too small."""
    if tree.form.shoot_reach <= USUAL_REACH:
        return tree
    filled = max(USUAL_REACH, 2 * natural_reach(tree.foliage) / size_of(tree).width)
    return tree.updated(shoot_reach=min(tree.form.shoot_reach, filled))


def _individual_size(tree: TreeParameters, seed: int) -> Size:
    """A crown mesh sets the height and width. A width left free differs from tree to tree."""
    if tree.crown.crown_mesh and not tree.lsystem.grammar:
        corners = tree.crown.crown_mesh.vertices
        height, width = float(corners[:, 2].max()), mean_width(corners)
        try:
            return size_of(replace(tree, height=height or -1, crown_width=width))
        except PlantSimError as error:
            raise PlantSimError(f"the crown mesh's size is unusable: {error}") from error
    size = size_of(tree)
    build = math.exp(0.09 * tree.crown.irregularity * float(normal(seed, "build", 0)))
    return size if tree.crown_width else size._replace(width=size.width * build)


def _obstacles(tree: TreeParameters, size: Size, crown: Floats) -> Voxels:
    """The obstacles near a tree whose crown spans these points."""
    if not tree.crown.obstacles:
        return Voxels.none()
    margin = 0.15 * max(size.height, size.width)
    low, high = np.minimum(crown.min(axis=0), 0) - margin, np.maximum(crown.max(axis=0), 0) + margin
    # The ground itself is no obstacle, though it is often part of the user's set.
    low[2] = 0.01 * size.height
    return occupied(tree.crown.obstacles, low, high)


def _at_once(
    tree: TreeParameters, size: Size, seed: int, found: dict[str, float]
) -> Steps[tuple[Skeleton, Sites | None]]:
    if tree.lsystem.grammar:
        wood, sites = yield from _drawn(tree, size, seed, found)
        if tree.crown.bole:  # The width is that of the crown which the shade leaves.
            left, _, _ = shaded_out(wood, sites, replace(tree.crown, open_side=0), seed)
            wider = mean_width(wood.position) / max(mean_width(left.position), 1e-9)
            size = size._replace(width=size.width * min(wider, MOST_WIDENED))
            return (
                yield from _drawn(
                    replace(tree, crown_width=min(size.width, 100)), size, seed, found
                )
            )
        return wood, sites
    points = crown_points(tree, size, seed)
    return (yield from _colonized(tree, size, points, _obstacles(tree, size, points), seed)), None


def _colonized(
    tree: TreeParameters, size: Size, points: Floats, blocked: Voxels, seed: int
) -> Steps[Skeleton]:
    wood = yield from grow_crown(tree, size, points, blocked.widened(0.03 * size.height), seed)
    tallness = size.height / tree.stature.mature_height
    twig_length = tree.branches.twig_length * min(tallness, 1) ** 0.7
    position, parent = with_twigs(wood, tree.branches, twig_length, seed)
    radius = pipe_radii(position, parent, size, tree.form)
    position = relaxed(position, parent, radius, 1 + round(2 * tree.branches.smoothness))
    skeleton = skeleton_of(position, parent, radius)
    # Limbs that grew to fit a user's meshes must stay where they grew; past obstacles, twigs bend.
    if blocked.filled.any() and not tree.crown.crown_mesh:
        skeleton = bent(skeleton, size, replace(tree.form, sag=0), OUTREACH)
        shrink = min(wood_height(size, tree.form) / skeleton.position[:, 2].max(), 1)
        skeleton = replace(skeleton, position=skeleton.position * shrink)
    elif not tree.crown.crown_mesh:
        skeleton = fitted(bent(skeleton, size, tree.form, OUTREACH), size, tree.form)
    return pruned(skeleton, crossing(skeleton.position, skeleton.below, skeleton.radius))[0]


def _drawn(
    tree: TreeParameters, size: Size, seed: int, found: dict[str, float]
) -> Steps[tuple[Skeleton, Sites]]:
    """`found` gets the values that the grammar chose."""
    given = {"age": size.age, "height": size.height, "crown_width": size.width}
    given["diameter"] = size.diameter
    drawing = yield from grow_lsystem(tree.lsystem, seed, given)
    found |= {"iterations": drawing.iterations, "turn_angle_deg": drawing.turn_angle}
    skeleton = drawing.skeleton
    top = skeleton.position[:, 2].max()
    if top < 1e-3 * np.abs(skeleton.position).max():
        raise PlantSimError("the grammar draws nothing above the ground")
    factor = wood_height(size, tree.form) / top
    position = skeleton.position * factor
    radius = skeleton.radius * factor
    if not drawing.has_widths:
        # A textbook weed is far narrower than a tree, and a tree's trunk would swallow its twigs.
        width = tree.crown_width or mean_width(position)
        slimmed = size._replace(diameter=size.diameter * np.clip(1.4 * width / size.width, 0.3, 1))
        radius = pipe_radii(position, skeleton.parent, slimmed, tree.form)
    skeleton = bent(replace(skeleton, position=position, radius=radius), size, tree.form)
    skeleton = fitted(skeleton, size, tree.form, keep_proportions=not tree.crown_width)
    heading, facing = drawing.leaf_rotation[:, :, 0], drawing.leaf_rotation[:, :, 2]
    return skeleton, Sites(
        drawing.leaf_place, heading, facing, drawing.leaf_scale, drawing.leaf_dryness
    )


def _kept_out(
    skeleton: Skeleton, sites: Sites | None, blocked: Voxels
) -> tuple[Skeleton, Sites | None]:
    """Without the wood that enters an obstacle."""
    if not blocked.filled.any():
        return skeleton, sites
    pieces = min(int(skeleton.segment_length.max() / blocked.cell) + 1, 50)
    place = np.arange(1, pieces * (len(skeleton) - 1) + 1) / pieces
    inside = blocked.widened(blocked.cell).contains(skeleton.at(place, skeleton.position))
    cut = np.append(False, inside.reshape(-1, pieces).any(axis=1))
    if (cut & (skeleton.parent[skeleton.below] < 0)).any():
        raise PlantSimError("the trunk cannot start: an obstacle covers the foot of the tree")
    return without(skeleton, sites, cut)
