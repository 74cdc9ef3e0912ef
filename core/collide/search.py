"""The search for a free pose: each mover tries a list of moves in order, and keeps the first free.

A mover is an organ, or a whole shoot, that turns as a rigid body about a pivot. Most trials fail,
so failing is made cheap: the mover's neighbours are listed once, a trial stops as soon as it is no
better than the best so far, and the body that blocked one trial is tested first in the next. In a
crown, a move is tested only if no earlier one was less crowded.

Each body's swept volume is boxed once, so the hierarchy needs no refit as bodies move. Movers whose
swept boxes lie in different slabs of space cannot meet, so slabs run on separate cores, with the
same result at any thread count.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints, Singles, floats, ints, owners, starts
from ..base.kernels import helper, parallel_kernel, prange
from ..base.vectors import add, add_scaled, dot, load, rotated, store, sub
from .boxes import BOX, BoxedShapes, Record, Records, disjoint
from .crowding import Counts, Crowding, crowd_at, mark
from .detect import FIRST, attachment, nested, population_tree, world_boxes
from .scene import BODY, Scene
from .simd import read
from .traversal import STACK, axes_of, box_in_world, contacts, vector
from .triangles import TOUCH

CLEARANCE = 2e-4  # m. What is left between organs, so that they stay apart in float32.
SLABS = 4
SLAB_MARGIN = 1e-3  # m between a swept box and the wall of its slab: more than any rounding.
FEWEST_PARALLEL = 16  # Under this many movers, dividing them costs more than it saves.
TRIALS_PER_CALL = 40_000  # Members × moves. Keeps one call of the kernel under about 0.3 s.
ANY_CONFLICTS = 1_000_000  # More conflicts than any mover has.
_CACHE_LINE = 16  # float64. Rows this long keep two cores from writing to one line.

MOVER = np.dtype(
    [
        ("pivot", np.float64, 3),  # m
        ("axes", np.float64, (3, 3)),  # rows: what it turns, pitches and twists about
        ("joint_limits", np.float64, 3),  # radians either way about each
        ("slide", np.float64, 2),  # m that it may slide back and forth along the first axis
        ("taper", np.float64),  # of its joint's reach, for each m that it slides
        ("swept", BOX),
        ("first", np.int32),  # its members
        ("end", np.int32),
        ("applied", np.float64, 4),  # the move that took it from rest to where it is
        ("moved", np.bool_),  # in its last search
        ("conflicts", np.int32),  # with how many bodies it then collided
        ("blocker", np.int32),  # one of those, or -1
    ],
    align=True,
)
STATE = np.dtype([("box", BOX), ("mover", np.int32), ("removed", np.bool_)], align=True)


class _World(NamedTuple):
    geometry: BoxedShapes
    bodies: Records  # BODY, as they are now
    rest: Records  # BODY, from which moves are measured
    states: Records  # STATE of each body
    members: Ints
    crowding: Crowding


class _Scratch(NamedTuple):
    near: Records  # BOX
    trial: Records  # one BODY
    trial_box: Record  # BOX
    shares: Floats  # (4,) the move on trial
    stack: Ints


@dataclass(frozen=True, eq=False)
class Search:
    """Movers in a scene, whose bodies it changes in place.

    A removed body blocks nothing. A mover whose first member is removed awaits reinsertion.
    """

    scene: Scene
    rest: Records
    movers: Records
    members: Ints
    states: Records
    swept_tree: Records  # the hierarchy over the bodies' swept boxes
    crowding: Crowding  # of the bodies that are not removed

    @classmethod
    def of(
        cls, scene: Scene, rest: Records, movers: Records, members: Ints, crowding: Crowding
    ) -> Search:
        states = np.zeros(len(rest), STATE)
        states["box"] = swept = world_boxes(scene.geometry, scene.bodies, CLEARANCE)
        states["mover"] = -1
        states["mover"][members] = mover = owners(np.append(movers["first"], len(members)))

        low, high = _sweep(scene.geometry, rest[members], movers[mover])
        now = swept[members]
        low = np.minimum(low - CLEARANCE, now["centre"] - now["half"])
        high = np.maximum(high + CLEARANCE, now["centre"] + now["half"])
        swept["centre"][members], swept["half"][members] = (low + high) / 2, (high - low) / 2
        low = np.minimum.reduceat(low, movers["first"])
        high = np.maximum.reduceat(high, movers["first"])
        movers["swept"]["centre"], movers["swept"]["half"] = (low + high) / 2, (high - low) / 2
        return cls(scene, rest, movers, members, states, population_tree(scene, swept)[0], crowding)

    def run(self, active: Ints, moves: Floats, tolerated: int) -> Iterator[None]:
        """Let movers try `moves` (n, 5), as the module of that name makes them.

        A removed mover is reinserted by its best move, if that has at most `tolerated` conflicts.
        Any other that has conflicts makes its best move if that removes some. With `tolerated`
        above 0 it may also trade one blocker for another, which ends deadlocks.
        """
        near = np.empty((SLABS, len(self.states)), BOX)
        trials, trial_boxes = np.empty((SLABS, 1), BODY), np.empty(SLABS, BOX)
        stacks = np.empty((SLABS, STACK, 2), np.int32)
        trials_each = (len(moves) + 1) * len(self.members) // len(self.movers)
        for slabs in self._slabs(active):
            calls = 1 + sum(map(len, slabs)) * trials_each // TRIALS_PER_CALL
            for pieces in zip(*(np.array_split(slab, calls) for slab in slabs), strict=True):
                _search(
                    *self.scene.geometry,
                    self.scene.bodies,
                    self.rest,
                    self.states,
                    self.members,
                    self.swept_tree,
                    self.movers,
                    *self.crowding,
                    ints(np.concatenate(pieces)),
                    starts([len(piece) for piece in pieces]),
                    floats(moves),
                    tolerated,
                    near,
                    trials,
                    trial_boxes,
                    np.empty((SLABS, _CACHE_LINE)),
                    stacks,
                )
                yield

    def unresolved(self, active: Ints) -> Ints:
        """Those of the movers just searched that still collide, and the movers that block them."""
        stuck = active[self.movers["conflicts"][active] > 0]
        blockers = self.movers["blocker"][stuck]
        others = self.states["mover"][blockers[blockers >= 0]]
        return ints(np.union1d(stuck, others[others >= 0]))

    def _slabs(self, active: Ints) -> Iterator[list[Ints]]:
        """Sets of movers that can run at once. Those that cross a wall wait for the next cut."""
        swept = self.movers["swept"]
        while len(active) >= FEWEST_PARALLEL:
            axis = np.argmax(swept["centre"][active].std(axis=0))
            centre, half = swept["centre"][active, axis], swept["half"][active, axis]
            half = half + (SLAB_MARGIN + self.crowding.cell / 2)  # No two slabs share a cell.
            for count in (SLABS, 2):
                walls = np.sort(centre)[np.arange(1, count) * len(active) // count]
                slab = np.searchsorted(walls, centre - half)
                inside = slab == np.searchsorted(walls, centre + half)
                if inside.mean() > 0.75:
                    break
            if inside.mean() < 0.1:
                break
            yield [active[inside & (slab == number)] for number in range(count)]
            active = active[~inside]
        yield [active]


def _sweep(geometry: BoxedShapes, rest: Records, movers: Records) -> tuple[Floats, Floats]:
    """The low and high corners of all that bodies can reach, each under its own row of `movers`."""
    root, size = geometry.nodes[rest["shape"]["root"]], rest["scale"][:, None]
    arm = rest["origin"] - movers["pivot"]
    centre = arm + size * np.einsum("bi,bij->bj", root["centre"], rest["axes"])
    half = size * np.einsum("bi,bij->bj", root["half"], np.abs(rest["axes"]))
    far = np.abs(np.einsum("bij,bj->bi", rest["axes"], arm) + size * root["centre"])
    radius = np.linalg.norm(far + size * root["half"], axis=1, keepdims=True)
    # No point leaves its sphere about the pivot, or travels farther than its arcs are long.
    travel = radius * movers["joint_limits"].sum(axis=1, keepdims=True)
    slide = np.maximum(movers["slide"][:, :1], movers["slide"][:, 1:])
    low = np.maximum(centre - half - travel, -radius) - slide
    high = np.minimum(centre + half + travel, radius) + slide
    return movers["pivot"] + low, movers["pivot"] + high


@parallel_kernel
def _search(
    vertices: Floats,
    triangles: Ints,
    nodes: Records,
    frames: Singles,
    bodies: Records,
    rest: Records,
    states: Records,
    members: Ints,
    swept_tree: Records,
    movers: Records,
    counts: Counts,
    corner: Floats,
    cell: float,
    queue: Ints,
    slab_start: Ints,
    moves: Floats,
    tolerated: int,
    near: Records,
    trials: Records,
    trial_boxes: Records,
    shares: Floats,
    stacks: Ints,
) -> None:
    for slab in prange(len(slab_start) - 1):
        world = _World(
            BoxedShapes(vertices, triangles, nodes, frames),
            bodies,
            rest,
            states,
            members,
            Crowding(counts, corner, cell),
        )
        scratch = _Scratch(near[slab], trials[slab], trial_boxes[slab], shares[slab], stacks[slab])
        for turn in range(slab_start[slab], slab_start[slab + 1]):
            mover = movers[queue[turn]]
            neighbours = _gather(swept_tree, states, mover.swept, queue[turn], scratch.near)
            _apply_best_move(world, mover, moves, tolerated, scratch, neighbours)


@helper
def _gather(tree: Records, states: Records, swept: Record, mover: int, near: Records) -> int:
    """Copy to `near` the boxes of other bodies that overlap a mover's swept box; count them."""
    centre, half = read(swept.centre), read(swept.half)
    count, node = 0, 0
    while node < len(tree):
        box = tree[node]
        if disjoint(box, centre, half):
            node = box.after
            continue
        if box.item >= 0:
            state = states[box.item]
            near[count] = state.box
            count += (state.mover != mover) & ~state.removed & ~disjoint(state.box, centre, half)
        node += 1
    return count


@helper
def _apply_best_move(
    world: _World, mover: Record, moves: Floats, tolerated: int, scratch: _Scratch, neighbours: int
) -> None:
    """Find a mover's best move, and make it. Move -1 is to stay."""
    geometry, bodies, rest, states, members, crowding = world
    near, trial, trial_box, shares, stack = scratch
    reinserting = states[members[mover.first]].removed
    mover.moved, mover.conflicts, mover.blocker = False, ANY_CONFLICTS, -1
    to_beat = min(tolerated + 1, ANY_CONFLICTS) if reinserting else ANY_CONFLICTS
    least_crowd, first = ANY_CONFLICTS, bodies[members[mover.first]]
    if not reinserting:
        mark(crowding, geometry.vertices, first, -1)

    for move in range(0 if reinserting else -1, len(moves)):
        conflicts, blocker, crowd = 0, -1, least_crowd
        for k in range(4 if move >= 0 else 0):
            shares[k] = min(max(moves[move, k] + moves[move, 4] * mover.applied[k], -1.0), 1.0)
        for member in range(mover.first, mover.end):
            i = members[member]
            trial[0] = bodies[i] if move < 0 else rest[i]
            body = trial[0]
            if move >= 0:
                _move(body, mover, shares)
                crowd = crowd_at(crowding, geometry.vertices, body, least_crowd)
                if crowd > least_crowd:
                    conflicts = ANY_CONFLICTS
                    break
            box_in_world(trial_box, body, geometry.nodes[body.shape.root], CLEARANCE / 2)
            centre, half = read(trial_box.centre), read(trial_box.half)
            if centre[2] < half[2] and _enters_ground(geometry.vertices, body, bodies[i]):
                conflicts = ANY_CONFLICTS
            for slot in range(neighbours if reinserting or not states[i].removed else 0):
                if conflicts >= to_beat:
                    break
                if disjoint(near[slot], centre, half):
                    continue
                j = near[slot].item
                other = bodies[j]
                attached = attachment(body, i, other, j)
                if not nested(body, other) and contacts(
                    geometry, body, other, attached, CLEARANCE, stack, stack[:0], FIRST
                ):
                    near[slot] = near[min(conflicts, slot)]
                    near[min(conflicts, slot)] = states[j].box
                    conflicts, blocker = conflicts + 1, j
            if conflicts >= to_beat:
                break
        if conflicts < ANY_CONFLICTS:  # Below the ground is the least crowded place of all.
            least_crowd = crowd
        if conflicts < to_beat and (conflicts < mover.conflicts or blocker != mover.blocker):
            mover.moved, mover.conflicts, mover.blocker = move >= 0, conflicts, blocker
            for k in range(4 if move >= 0 else 0):
                mover.applied[k] = shares[k]
            to_beat = conflicts + (move < 0 and tolerated > 0)
            if conflicts == 0:
                break

    if mover.moved:
        for k in range(4):
            shares[k] = mover.applied[k]
        for member in range(mover.first, mover.end):
            i = members[member]
            bodies[i] = rest[i]
            body, state = bodies[i], states[i]
            _move(body, mover, shares)
            box_in_world(state.box, body, geometry.nodes[body.shape.root], CLEARANCE / 2)
            state.removed &= not reinserting
    if mover.moved or not reinserting:
        mark(crowding, geometry.vertices, first, 1)


@helper
def _move(body: Record, mover: Record, shares: Floats) -> None:
    """Twist a body, then pitch it, then turn it, then slide it."""
    pivot = vector(mover.pivot)
    (x, y, z), arm = axes_of(body), sub(vector(body.origin), pivot)
    for k in range(2, -1, -1):
        axis, angle = load(mover.axes, k), shares[k] * mover.joint_limits[k]
        if angle != 0:
            x, y, z = rotated(x, axis, angle), rotated(y, axis, angle), rotated(z, axis, angle)
            arm = rotated(arm, axis, angle)
    for k, axis in enumerate((x, y, z)):
        store(body.axes, k, axis)
    slide = shares[3] * mover.slide[int(shares[3] > 0)]
    body.joint_reach *= 1 + mover.taper * slide
    origin = body.origin
    origin[0], origin[1], origin[2] = add_scaled(add(pivot, arm), vector(mover.axes[0]), slide)


@helper
def _enters_ground(vertices: Floats, moved: Record, before: Record) -> bool:
    """Whether a move takes a body below the ground, or deeper if it was there already."""
    depth = _lowest(vertices, moved)
    return depth < 0 and depth < _lowest(vertices, before) - TOUCH


@helper
def _lowest(vertices: Floats, body: Record) -> float:
    up, least = (body.axes[0, 2], body.axes[1, 2], body.axes[2, 2]), math.inf
    for vertex in range(body.shape.first_vertex, body.shape.end_vertex):
        least = min(least, dot(up, load(vertices, vertex)))
    return float(body.origin[2] + body.scale * least)
