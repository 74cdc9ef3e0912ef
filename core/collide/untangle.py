"""Find a plant's collisions, and clear them by the smallest changes that work.

Turning one leaf at a time out of a full canopy stalls, because every free pose is already taken by
leaves that must move anyway. So all leaves are removed. Those that fit as they grew are reinserted
first, and the rest one by one into the space still free. Whatever then collides gets further
rounds, with more degrees of freedom: pitch, bend and twist, and last a lean of the whole shoot.
"""

from __future__ import annotations

import itertools
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba.core.event import install_timer

from ..base.arrays import Floats, Ints, ints
from ..base.errors import PlantSimError
from ..base.progress import Progress, Steps
from ..mesh.surface import Surface
from ..plant.organs import Organs, Shapes
from ..plant.plant import Plant
from ..plant.skeleton import Skeleton
from . import moves
from .detect import by_organ_id, colliding
from .reseating import reseating, to_lift
from .response import Response
from .scene import Scene
from .search import ANY_CONFLICTS, CLEARANCE, Search

TRIALS = 48  # moves in one round
CROWN_TRIALS = 128  # Most of those are turned down by their crowding, at little cost.
ROUNDS = 20  # at most, in one search
LEAN_TRIALS, LEAN_ROUNDS = 64, 6
FLEXES = 6  # bent shapes that a stuck blade tries in one cycle
CYCLES = 6  # at most, of flexing, leaning and turning again
MOST_COLLISIONS = 80  # for each organ. A dense crop has 3; above this, no moves can resolve them.

# The last collisions cost the most. Effort is counted, never timed, so that the
# result is the same on any machine.
SMALL_SEARCH = 60_000  # triangles in all movers. Rounds this small run until they stall.
RESIDUAL_SHARE = 0.15  # Larger ones stop at this ratio of stuck leaves to initial collisions.
FULL_SHARE, FULL_COUNT = 0.25, 700  # With more shoots that found no room, only reseating helps.
STALL_RATIO = 0.95  # A round or cycle stalls unless it leaves less than this share.
MOST_STALLS = 3  # in a row, before a search stops


@dataclass(frozen=True, eq=False)
class Collisions:
    before: int  # pairs of organs
    after: int
    detect_s: float  # to build the hierarchies and find all pairs once
    resolve_s: float
    remaining: Ints  # (after, 2) the `organ_id`s of each pair that is left

    @property
    def report(self) -> dict[str, float]:
        return {key: getattr(self, key) for key in ("before", "after", "detect_s", "resolve_s")}


def untangle(
    plant: Plant, bark: Surface, resolve: bool, obstacles: Scene | None = None
) -> Steps[tuple[Plant, Collisions]]:
    """The plant with its organs moved apart if `resolve`, and what collided before and after.

    Among `obstacles` it has been untangled before, and stays as it is unless something crosses.
    """
    yield Progress("Finding collisions", 0.0)
    if not len(plant.organs):  # Wood never collides with wood, so its boxes need not be built.
        return plant, Collisions(0, 0, 0.0, 0.0, np.zeros((0, 2), np.int32))
    _load()
    detecting, resolving = Stopwatch(), Stopwatch()
    with detecting.running():
        scene = Scene.of_plant(plant, bark)
        scene = scene.with_obstacles(obstacles) if obstacles else scene
    yield Progress("Finding collisions", 0.05)
    with detecting.running():
        before = after = colliding(scene)

    if resolve and (len(before) or not obstacles):
        if len(before) > MOST_COLLISIONS * len(scene.bodies):
            raise PlantSimError(
                f"the organs lie on top of each other, with {len(before):,} collisions among "
                f"{len(scene.bodies):,}; spread them out, or turn Untangle off (--no-resolve)"
            )
        response = Response(plant, scene)
        steps = _respond(response, before)
        # How many steps it will take is not known, so the bar slows as it fills.
        for step in itertools.count():
            yield Progress("Untangling", 1 - 0.9 * 0.97**step)
            with resolving.running():
                if next(steps, True):
                    plant, after = response.result(), colliding(response.scene)
                    break

    remaining = scene.organ_id[by_organ_id(scene, after)]
    return plant, Collisions(
        len(before), len(after), detecting.seconds, resolving.seconds, remaining
    )


@cache
def _load() -> None:
    """A first call also starts threads and looks up types, which `detect_s` must not count."""
    stem = Skeleton.of(np.eye(2, 3), [-1, 0], [1, 1], [0, 2], is_wood=False)
    colliding(
        Scene.of_plant(
            Plant(stem, Shapes.single(np.eye(3), [[0, 1, 2]]), Organs.of(2)), Surface.none()
        )
    )


class Stopwatch:
    """Wall time, less what numba spends compiling or loading kernels."""

    seconds = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        compiling: list[float] = []
        started = time.perf_counter()
        with install_timer("numba:compiler_lock", compiling.append):
            yield
        self.seconds += time.perf_counter() - started - sum(compiling)


def _respond(response: Response, crossing: Ints) -> Iterator[None]:
    """Run all stages, yielding between short pieces of work."""

    def too_near(involving: Ints | None = None) -> Ints:
        return colliding(response.scene, CLEARANCE, involving)

    joint_limits = response.plant.joint_limits
    if response.may_lean:
        # Only leaning separates two stems. It comes first, because it moves the leaves too.
        pairs = too_near()
        yield
        stem_pairs = pairs[~response.leaves()[pairs].any(axis=1)]
        yield from response.lean_shoots(stem_pairs.ravel(), _leans(0), stems_only=True)
    if not len(response.movable):
        return
    can_lean_or_bend = response.may_lean or joint_limits.bend > 0
    yield from _turn_leaves(response, crossing, 0 if can_lean_or_bend else RESIDUAL_SHARE)

    earlier = np.inf
    for cycle in range(1, CYCLES + 1) if can_lean_or_bend else ():
        pairs = too_near()
        if not 0 < len(pairs) < STALL_RATIO * earlier:
            return
        earlier = len(pairs)
        yield
        flexes = moves.flexes(FLEXES) * (joint_limits.bend, joint_limits.twist)
        for number, flex in enumerate(flexes):
            trials = moves.scattered(TRIALS, 100 * cycle + number, 0.1)
            yield from response.flex_blades(pairs.ravel(), flex, np.vstack([moves.STAY, trials]))
            pairs = too_near(pairs)
            if not len(pairs):
                return
            yield
        if response.may_lean:
            yield from response.lean_shoots(pairs.ravel(), _leans(cycle), stems_only=False)
        active = ints(np.flatnonzero(np.isin(response.movable, too_near())))
        yield from _run_rounds(response, response.organ_search(), active, 1 + cycle * ROUNDS, 0)


def _turn_leaves(response: Response, crossing: Ints, residual_share: float) -> Iterator[None]:
    """Reinsert the leaves and let the stuck ones push. In a crown, reseat those that stay stuck."""
    search, shoots = response.organ_search(), response.shoots()
    left = yield from _reinsert_leaves(response, search, crossing)
    lifted = ints(np.flatnonzero(search.states["removed"] & shoots))
    trials = np.vstack([moves.STAY, moves.mixed(_trials(response), -1)])
    if len(lifted) > max(FULL_SHARE * len(response.movable), FULL_COUNT):
        yield from search.run(left[~shoots[response.movable[left]]], trials, ANY_CONFLICTS)
    else:
        yield from search.run(left, trials, ANY_CONFLICTS)
        acceptable = residual_share * len(crossing)
        yield from _run_rounds(response, search, search.unresolved(left), 1, acceptable)
        if not shoots.any():
            return
        lifted = to_lift(colliding(response.scene, CLEARANCE), shoots)
        response.crowding.remove(response.scene, lifted)
    if len(lifted):
        yield from reseating(response, lifted)


def _leans(cycle: int) -> list[Floats]:
    return [moves.leans(LEAN_TRIALS, cycle * LEAN_ROUNDS + k) for k in range(LEAN_ROUNDS)]


def _reinsert_leaves(
    response: Response, search: Search, crossing: Ints
) -> Generator[None, None, Ints]:
    """Remove all leaves, and reinsert those that find room. Returns the other movers, and ears."""
    removed = search.states["removed"]
    removed[:] = response.leaves()
    response.crowding.remove(response.scene, ints(np.flatnonzero(removed)))
    partners = np.bincount(crossing.ravel(), minlength=len(removed))[response.movable]
    queue = ints(np.argsort(partners, kind="stable"))
    rows = response.movable[queue]
    ear, blade = ~removed[rows], response.plant.organs.branch[rows] >= 0

    yield from search.run(queue[removed[rows]], moves.STAY, 0)
    yield from search.run(queue[removed[rows] & blade], moves.turns(), 0)
    yield from search.run(queue[removed[rows]], moves.scattered(_trials(response), 0, 0.1), 0)
    return ints(queue[removed[rows] | ear])


def _trials(response: Response) -> int:
    return CROWN_TRIALS if response.crowding.cell else TRIALS


def _run_rounds(
    response: Response, search: Search, active: Ints, first: int, acceptable: float
) -> Iterator[None]:
    """Try new moves on stuck organs and their blockers, until progress stalls."""
    shapes = response.rest["shape"][response.movable]
    triangles = shapes["end_triangle"] - shapes["first_triangle"]
    fewest, stalls = np.inf, 0
    for batch in range(first, first + ROUNDS):
        yield from response.move_organs(search, active, moves.mixed(_trials(response), batch), 1)
        stuck = int(np.count_nonzero(search.movers["conflicts"][active]))
        active = search.unresolved(active)
        fewest, stalls = (stuck, 0) if stuck < STALL_RATIO * fewest else (fewest, stalls + 1)
        good_enough = triangles[active].sum() > SMALL_SEARCH and stuck <= acceptable
        if not stuck or stalls == MOST_STALLS or good_enough:
            return
