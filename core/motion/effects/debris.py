"""Thrown spheres that strike the wood and the ground.

A stone at 30 m/s passes a twig in a thousandth of a frame, so overlaps at steps would miss it: each
step sweeps the sphere against the moving segments. An impact ends before most of a branch
responds, so its effective mass is the length of wood that a bending wave crosses in that time.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Floats, Ints, floats, ints, unit
from ...base.errors import PlantSimError
from ...base.kernels import helper, kernel
from ...base.vectors import Vec, add_scaled, cross, dot, length, load, normalized, scale, store, sub
from ...mechanics.loads import GRAVITY
from ..physics.ground import Ground, ground_at
from ..physics.world import World

STONE_DENSITY = 2600.0  # kg/m³
FASTEST_THROW = 300.0  # m/s
IMPACT_SECONDS = 0.01  # for which a stone and a branch touch
FRICTION = 0.6
ROLLING = 0.25  # resistance over weight, of a rough stone on soil
_STEP = 1 / 480  # s
_BOUNCE_THRESHOLD = 0.2  # m/s. A slower impact does not bounce, so that a body can come to rest.
_INERTIA = 0.4  # of a solid sphere, over m·r²
_MOST_IMPACTS = 8  # in one step


class Throw(NamedTuple):
    frame: int  # of the world; until then the body waits where it is
    position: ArrayLike  # (3,) m
    velocity: ArrayLike  # (3,) m/s
    radius: float = 0.15  # m
    mass: float = 0.0  # kg; 0 for solid stone
    bounce: float = 0.4  # coefficient of restitution


class _Balls(NamedTuple):
    position: Floats  # (balls, 3) m
    velocity: Floats  # (balls, 3) m/s
    spin: Floats  # (balls, 3) rad/s
    radius: Floats  # (balls,) m
    mass: Floats  # (balls,) kg
    bounce: Floats  # (balls,)


class _Links(NamedTuple):
    """The segments near a ball, at the start of a frame."""

    tail: Floats  # (segments, 3) m
    reach: Floats  # (segments, 3) m
    velocity: Floats  # (segments, 3) m/s
    radius: Floats  # (segments,) m
    mass: Floats  # (segments,) kg, effective in an impact
    impulse: Floats  # (segments, 3) N·s taken in this frame
    on_head: Floats  # (segments, 3) the part of that which acts on the segment's head


def aimed(start: ArrayLike, target: ArrayLike, speed: float) -> Floats:
    """(3,) m/s: the flatter throw that reaches the target, or the least one that can."""
    offset = floats(target) - floats(start)
    distance = float(np.linalg.norm(offset))
    if not (0 < distance < math.inf and 0 < speed < math.inf):
        raise PlantSimError("a throw needs a speed above 0 and a target away from its start")
    spare = max(speed**2 - GRAVITY * offset[2], GRAVITY * distance)
    seconds = distance * math.sqrt(
        2 / (spare + math.sqrt(max(spare**2 - (GRAVITY * distance) ** 2, 0)))
    )
    return floats(offset / seconds + (0, 0, GRAVITY * seconds / 2))


class Debris:
    """`positions` and `turns` (quaternions w, x, y, z) hold all the bodies for each frame."""

    def __init__(self, throws: Sequence[Throw]) -> None:
        for throw in throws:
            _check(throw)
        self.throws = list(throws)
        radius = floats([throw.radius for throw in throws])
        given = floats([throw.mass for throw in throws])
        self.mass = floats(np.where(given > 0, given, STONE_DENSITY * 4 / 3 * np.pi * radius**3))
        self.velocity = np.array([t.velocity for t in throws], np.float64).reshape(-1, 3)
        position = np.array([t.position for t in throws], np.float64).reshape(-1, 3)
        bounce = floats([throw.bounce for throw in throws])
        self._balls = _Balls(position, self.velocity, 0 * position, radius, self.mass, bounce)
        self.positions = [position.copy()]
        self.turns = [np.tile([1.0, 0, 0, 0], (len(throws), 1))]
        self._impulse_on_wood = np.zeros(len(throws))

    @property
    def report(self) -> dict[str, Any]:
        return {
            "impulse_on_wood_n_s": self._impulse_on_wood.tolist(),
            "end_m": self.positions[-1].tolist(),
        }

    def act(self, world: World) -> None:
        thrown = [ball for ball, throw in enumerate(self.throws) if throw.frame <= world.frame]
        if thrown:
            tails = world.tails()
            for ball in thrown:
                self._advance(world, tails, ball)
        self.positions.append(self._balls.position.copy())
        self.turns.append(_rotate(self.turns[-1], self._balls.spin / world.fps))

    def _advance(self, world: World, tails: Floats, ball: int) -> None:
        wood, balls, seconds = world.wood, self._balls, 1 / world.fps
        offset = world.position - balls.position[ball]
        speed = np.sqrt(np.einsum("nx,nx->n", world.velocity, world.velocity))
        travel = (np.linalg.norm(balls.velocity[ball]) + GRAVITY * seconds + 2 * speed) * seconds
        within = wood.length + wood.radius + balls.radius[ball] + travel
        node = ints(
            np.flatnonzero((np.einsum("nx,nx->n", offset, offset) < within**2) & (wood.parent >= 0))
        )
        parent = wood.parent[node]
        below = np.where(world.body[parent] == world.body[node], parent, node)
        links = _Links(
            tails[node],
            world.position[node] - tails[node],
            (world.velocity[node] + world.velocity[below]) / 2,
            wood.radius[node],
            effective_mass(world, node),
            *np.zeros((2, len(node), 3)),
        )
        _integrate(balls, ball, links, world.ground, seconds, math.ceil(seconds / _STEP - 1e-6))
        world.force[node] += links.on_head * world.fps
        np.add.at(world.force, below, (links.impulse - links.on_head) * world.fps)
        self._impulse_on_wood[ball] += np.linalg.norm(links.impulse.sum(axis=0))


def effective_mass(world: World, node: Ints) -> Floats:
    """(nodes,) kg, the effective mass of each one's segment in an impact."""
    if not len(node):
        return np.zeros(0)
    wood = world.wood
    per_metre = wood.segment_mass[node] / wood.length[node]
    moved_length = 2 * (wood.rigidity[node] * IMPACT_SECONDS**2 / per_metre) ** 0.25
    whole = np.bincount(world.body, world.mass)[world.body[node]]
    return floats(np.minimum(per_metre * moved_length, whole))


def _check(throw: Throw) -> None:
    vectors = throw.position, throw.velocity
    if any(np.shape(each) != (3,) or not np.isfinite(floats(each)).all() for each in vectors):
        raise PlantSimError("a throw needs a finite position and velocity")
    for name, value, low, high in (
        ("frame", throw.frame, 0, 1e9),
        ("speed", np.linalg.norm(floats(throw.velocity)).round(6), 0, FASTEST_THROW),
        ("radius", throw.radius, 0.001, 100),
        ("mass", throw.mass, 0, 1e7),
        ("bounce", throw.bounce, 0, 1),
    ):
        if not low <= value <= high:
            raise PlantSimError(f"a throw's {name} must lie between {low:g} and {high:g}")


def _rotate(turns: Floats, angle: Floats) -> Floats:
    """Quaternions (balls, 4) turned further by rotation vectors (balls, 3)."""
    half = np.linalg.norm(angle, axis=1, keepdims=True) / 2
    w, v, cos, sin = turns[:, :1], turns[:, 1:], np.cos(half), np.sin(half) * unit(angle)
    real = cos * w - (sin * v).sum(axis=1, keepdims=True)
    return unit(np.hstack([real, cos * v + w * sin + np.cross(sin, v)]))


@kernel
def _integrate(
    balls: _Balls, ball: int, links: _Links, ground: Ground, seconds: float, steps: int
) -> None:
    """One ball through one frame. Half of gravity comes before each step and half after, which
    follows a parabola exactly.
    """
    step = seconds / steps
    for count in range(steps):
        balls.velocity[ball, 2] -= GRAVITY * step / 2
        left = step
        for _ in range(_MOST_IMPACTS):
            now = (count + 1) * step - left
            here, velocity = load(balls.position, ball), load(balls.velocity, ball)
            soonest, struck = left, -1
            for link in range(len(links.mass)):
                wait = _time_of_impact(links, link, here, velocity, balls.radius[ball], now, left)
                if wait < soonest:
                    soonest, struck = wait, link
            store(balls.position, ball, add_scaled(here, velocity, soonest))
            left -= soonest
            if struck < 0:
                break
            _hit_wood(balls, ball, links, struck, now + soonest)
        balls.velocity[ball, 2] -= GRAVITY * step / 2
        _hit_ground(balls, ball, ground, step)


@helper
def _nearest(links: _Links, link: int, point: Vec, now: float) -> tuple[float, Vec]:
    """How far along a segment a point is nearest, and the vector from there to the point."""
    offset = sub(point, add_scaled(load(links.tail, link), load(links.velocity, link), now))
    reach = load(links.reach, link)
    along = min(max(dot(offset, reach) / dot(reach, reach), 0.0), 1.0)
    return along, add_scaled(offset, reach, -along)


@helper
def _velocity(links: _Links, link: int) -> Vec:
    """A segment's velocity with the impulses of this frame."""
    return add_scaled(load(links.velocity, link), load(links.impulse, link), 1 / links.mass[link])


@helper
def _time_of_impact(
    links: _Links, link: int, here: Vec, velocity: Vec, radius: float, now: float, left: float
) -> float:
    """The time until a ball meets a segment, or `left` if it does not.

    Their gap is convex in time, so Newton's method converges from one side and cannot overshoot.
    """
    relative, wait = sub(velocity, _velocity(links, link)), 0.0
    while wait < left:
        offset = _nearest(links, link, add_scaled(here, relative, wait), now)[1]
        gap = length(offset) - radius - links.radius[link]
        closing = -dot(normalized(offset), relative)
        if not closing > 1e-4:
            break
        if gap < 1e-6:
            return wait
        wait += gap / closing
    return left


@helper
def _hit_wood(balls: _Balls, ball: int, links: _Links, link: int, now: float) -> None:
    along, offset = _nearest(links, link, load(balls.position, ball), now)
    impulse = _impact(balls, ball, normalized(offset), _velocity(links, link), 1 / links.mass[link])
    store(links.impulse, link, sub(load(links.impulse, link), impulse))
    store(links.on_head, link, add_scaled(load(links.on_head, link), impulse, -along))


@helper
def _hit_ground(balls: _Balls, ball: int, ground: Ground, step: float) -> None:
    here, radius = load(balls.position, ball), balls.radius[ball]
    height, normal = ground_at(ground, here[0], here[1])
    depth = radius - (here[2] - height) * normal[2]
    if depth <= 0:
        return
    store(balls.position, ball, add_scaled(here, normal, depth))
    if dot(load(balls.velocity, ball), normal) < 0:
        _impact(balls, ball, normal, (0.0, 0.0, 0.0), 0.0)
    # A torque against the spin, which friction passes on to the motion.
    spin = load(balls.spin, ball)
    braking = ROLLING * GRAVITY * normal[2] * step / (_INERTIA * radius)
    store(balls.spin, ball, scale(spin, max(1 - braking / max(length(spin), 1e-300), 0.0)))


@helper
def _impact(balls: _Balls, ball: int, normal: Vec, other: Vec, inverse_mass: float) -> Vec:
    """Bounce a ball off something with a velocity and 1 / mass. Returns the ball's impulse."""
    mass, radius, spin = balls.mass[ball], balls.radius[ball], load(balls.spin, ball)
    velocity = load(balls.velocity, ball)
    relative = add_scaled(sub(velocity, other), cross(spin, normal), -radius)
    closing = max(-dot(relative, normal), 0.0)
    bounce = balls.bounce[ball] if closing > _BOUNCE_THRESHOLD else 0.0
    push = (1 + bounce) * closing / (1 / mass + inverse_mass)
    slip = add_scaled(relative, normal, -dot(relative, normal))
    friction = min(length(slip) / ((1 + 1 / _INERTIA) / mass + inverse_mass), FRICTION * push)
    impulse = add_scaled(scale(normal, push), normalized(slip), -friction)
    store(balls.velocity, ball, add_scaled(velocity, impulse, 1 / mass))
    spin = add_scaled(spin, cross(impulse, normal), 1 / (_INERTIA * mass * radius))
    store(balls.spin, ball, spin)
    return impulse
