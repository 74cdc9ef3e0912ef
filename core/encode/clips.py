"""A mesh's motion over some frames as a few shape keys on its vertices, for export.

The weights are the principal components of some vertices, followed through every frame. The keys
that go with them are blends of the whole mesh at a few frames. Reading those is slow, and evenly
spaced ones would take half as many again as those that are picked to span the motion.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..base.arrays import Floats, Ints, Singles, floats, ints, singles
from ..base.errors import PlantSimError
from ..base.indices import spread_out
from ..base.products import add_product, product
from ..base.progress import Progress, Steps, within
from .basis import principal
from .gltf.morphs import Clip

# Given frames, ascending vertices and a function, calls that with their positions at each frame.
Playing = Callable[[Ints, Ints, Callable[[Singles], None]], Steps[None]]

MOST_VERTEX_KEYS = 150_000_000  # 1.8 GB
_MOST_KEYS, _FEWEST_KEYS = 96, 12
_SHOOT_SLACK = 2.0  # The turning of shoots may keep this many times the relative error.
_PROBES, _SHOOTS = 800, 200
_FRAMES_PER_KEY, _BATCH = 1.4, 8
_CANDIDATES = 3  # frames, for each that is picked
_RIDGE = 1e-5  # of a frame's mean square, well above the rounding of single precision


def clip_of(
    play: Playing, frames: int, rest: Floats, joints: Ints, tolerance: float
) -> Steps[Clip]:
    """`joints` are the first vertices of the shoots' anchors."""
    most = min(MOST_VERTEX_KEYS // max(len(rest), 1), _MOST_KEYS)
    if most < _FEWEST_KEYS:
        limit = MOST_VERTEX_KEYS // _FEWEST_KEYS
        raise PlantSimError(f"{len(rest):,} vertices are too many to key; the limit is {limit:,}")
    some, joints = (
        spread_out(len(rest), _PROBES),
        joints[spread_out(len(joints), _SHOOTS)],
    )
    arms, bases = np.r_[joints + 1, joints + 2], np.r_[joints, joints]
    probes, rows = ints(np.unique(np.r_[some, arms, bases])), list[Singles]()
    some, arms, bases = (ints(np.searchsorted(probes, each)) for each in (some, arms, bases))
    following = play(
        ints(np.arange(frames)),
        probes,
        lambda at: rows.append(np.r_[at[some], at[arms] - at[bases]]),
    )
    yield from within(following, 0, 0.7)
    series = _in_tolerances(np.split(singles(rows), [len(some)], axis=1), tolerance)
    weights = _weights(series, most)
    yield Progress("Choosing frames", 0.7)
    (chosen, fit), start = _key_frames(series, weights), singles(rest)
    keys, batch, done = np.zeros((len(fit), *rest.shape), np.float32), list[Singles](), 0

    def add(vertices: Singles) -> None:
        nonlocal done
        batch.append(vertices - start)
        done += 1
        if len(batch) == _BATCH or done == len(chosen):
            add_product(keys, fit[:, done - len(batch) : done], batch)
            batch.clear()

    yield from within(play(chosen, ints(np.arange(len(rest))), add), 0.7, 1)
    return Clip(rest, keys, weights)


def _in_tolerances(traces: list[Singles], tolerance: float) -> Singles:
    """(frames, columns) motion about the mean, in which the allowed error has a norm of 1."""
    scaled = []
    for trace, allowed in zip(traces, (tolerance, _SHOOT_SLACK * tolerance), strict=True):
        moving = (trace - trace.mean(axis=0, dtype=np.float64)).reshape(len(trace), -1)
        noise = 1e-6 * np.sqrt(moving.size)  # of single precision
        scaled.append(moving / max(allowed * np.linalg.norm(moving), noise, 1e-30))
    return singles(np.hstack(scaled))


def _weights(series: Singles, most: int) -> Floats:
    """(frames, keys). The first is 1, for the mean pose, and the others reach ±1."""
    components = principal(series, most - 1)
    explained = np.cumsum((product(components.T, series) ** 2).sum(axis=1, dtype=np.float64))
    left = np.sum(floats(series) ** 2) - np.r_[0, explained]
    components = components[:, : np.count_nonzero(left > 1)]
    return floats(np.c_[np.ones(len(series)), components / np.abs(components).max(axis=0)])


def _key_frames(series: Singles, weights: Floats) -> tuple[Ints, Floats]:
    """Ascending frames, and (keys, those frames) blends of them that give the probes' keys."""
    count = min(round(_FRAMES_PER_KEY * (weights.shape[1] + 8)), len(series))
    candidates = spread_out(len(series), _CANDIDATES * count)
    poses = series[candidates]
    gram = floats(product(poses, poses.T))
    usual = gram.diagonal().mean() + 1e-12
    gram += _RIDGE * usual * np.eye(len(gram))

    # Each pick is the frame that explains most of what the earlier ones leave of the others.
    left, is_picked = gram.copy(), np.zeros(len(gram), bool)
    for _ in range(count):
        gain = np.einsum("ij,ij->i", left, left) / (left.diagonal() + is_picked)
        best = np.argmax(np.where(is_picked, -1, gain))
        left -= np.outer(left[best], left[best] / left[best, best])
        is_picked[best] = True

    # The series has lost its mean, so the first key's blend must sum to 1 and the others' to 0.
    keys = product(np.linalg.pinv(weights), series)
    ones = np.full((1, count), usual)
    normal = np.block([[gram[is_picked][:, is_picked], ones.T], [ones, 0]])
    target = np.vstack([product(poses[is_picked], keys.T), usual * np.eye(1, len(keys))])
    return ints(candidates[is_picked]), floats(np.linalg.solve(normal, target)[:-1].T)
