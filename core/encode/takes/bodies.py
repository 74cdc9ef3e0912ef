"""A plant's take as bodies: a rigid motion for each, and keys on its skeleton for its bending.

Shape keys move vertices along straight lines, so a tree that fell by keys alone would shrink on
the way. Each piece therefore turns with its cut end, and keys hold only what is left.

Keys approximate, and two bodies would miss their common rim in different ways. So until it is cut
loose, a piece rides on its neighbour's rim as that was baked, not as it was simulated.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, Singles, floats, ints, singles
from ...base.errors import PlantSimError
from ...base.indices import rows_of, spread_out
from ...base.products import product
from ...base.progress import Progress, Steps, within
from ...mesh.skin import REST, Binding, compacted, skin
from ...mesh.splitting import Polygons, Split, node_parts, split
from ...motion.physics.ground import Ground
from ...motion.physics.take import Take
from ...motion.physics.wood import Specimen
from ..basis import PROBES, Blend, Poses, Probes, ProbeTrace, Quality, compress
from .parameters import BakeParameters
from .points import KeyedPoints, keyed_points
from .rims import Rims
from .shoots import Shoots

MOST_PLANT_POSES = 40_000_000  # nodes × frames of one plant: 1.9 GB while it is baked
MOST_BODIES = 3000
_UNSEEN = 3e-4  # m RMS. No key is spent on less than this.
_STRETCH = 0.05  # of segments, which 99 in 100 stay under
_SUNK = 0.004  # m into the ground that bark may lie
_ARRIVING = 0.05  # of its size, over which a piece that nears its bed is pressed into shape
_LYING, _BEDDED_FRAMES = 0.01, 8  # of its size from where it ends, and frames of that to look at
_BATCH = 200_000  # poses between reports of progress
_STAGE = "Baking motion"


class Bedding(NamedTuple):
    """A last key that lifts a fallen piece's bark and leaves out of the ground.

    The solver keeps smooth capsules above it. Bark has lumps, and bulges where a joint is folded.
    """

    lift: Floats  # (vertices,) m
    up: Floats  # (3,) in the body's own frame
    weight: Floats  # (frames,) 1 at the end, and 0 while the piece is elsewhere


@dataclass(frozen=True, eq=False)
class Body:
    """At a frame, a vertex lies at location + rotation @ (scale · (bent vertex - origin))."""

    mesh: Split
    origin: Floats  # (3,) m in the plant's own space: the middle of the cut end
    loose_from: int | None  # the first frame on its own; None for what stays rooted
    location: Floats  # (frames, 3) m in the world
    rotation: Floats  # (frames, 3, 3)
    scale: Floats  # (3,)
    binding: Binding
    points: KeyedPoints
    bends: Floats  # (frames, keys) the weights of the points' keys
    error: float  # m RMS
    bedding: Bedding | None = None

    @property
    def weights(self) -> Floats:
        """(frames, keys)"""
        return np.c_[self.bends, self.bedding.weight] if self.bedding else self.bends

    def vertices(self, frame: int) -> Floats:
        """(vertices, 3) m in the world, as Blender will show them."""
        every = ints(np.arange(len(self.points.turn)))
        pose = singles(REST + self.points.poses(self.bends[[frame]], every)[0])
        own = skin(self.binding, pose) - self.origin
        if self.bedding:
            own += self.bedding.weight[frame] * np.outer(self.bedding.lift, self.bedding.up)
        return floats(own * self.scale @ self.rotation[frame].T + self.location[frame])


def require_bakeable(nodes: int, frames: int) -> None:
    if nodes * frames > MOST_PLANT_POSES:
        raise PlantSimError(
            f"a plant of {nodes:,} nodes can be baked for {MOST_PLANT_POSES // nodes:,} frames, "
            f"not {frames:,}; shorten the scene"
        )


def bake(
    take: Take, plant: int, mesh: Polygons, parameters: BakeParameters, shoots: Shoots | None = None
) -> Steps[list[Body]]:
    """The rooted body, and then one for each cut. Some may have no vertices."""
    rims, specimen = Rims.of(take.world, plant), take.world.wood.specimens[plant]
    skeleton, frames = rims.skeleton, len(take)
    require_bakeable(len(skeleton), frames)
    if len(take.cuts) > MOST_BODIES:
        raise PlantSimError(
            f"the cuts make {len(take.cuts):,} pieces, and at most {MOST_BODIES:,} can be baked"
        )
    whole = yield from within(split(skeleton, mesh, rims.cuts), 0, 0.1)
    poses = np.empty((frames, rims.lower(len(rims.cuts)), 3, 4), np.float32)
    for frame in range(frames):
        poses[frame] = rims.poses(take.poses(plant, frame), frame)
        if not np.isfinite(poses[frame]).all():
            raise PlantSimError(f"the simulation broke down after {frame} frames; raise substeps")
        yield Progress(_STAGE, 0.1 + 0.2 * frame / frames)

    quality = Quality(
        parameters.bake_tolerance, _STRETCH, parameters.bake_keys - 2
    )  # The ends take two.
    bearer = node_parts(skeleton, rims.cuts)[skeleton.parent[[cut.node for cut in rims.cuts]]]
    done = 0.3 + 0.7 * np.searchsorted(whole.part, range(len(rims.cuts) + 2)) / len(whole.part)
    bodies = []
    for part in range(len(rims.cuts) + 1):
        borne = ints(np.flatnonzero(bearer == part))
        baking = _body(whole.only(part), part, borne, rims, poses, specimen, quality)
        body = yield from within(baking, *done[part : part + 2])
        if body.loose_from is not None and len(body.mesh.polygons.corners):
            body = replace(body, bedding=_bedding(body, take.world.ground, shoots))
        bodies.append(body)
    return bodies


def _bedding(body: Body, ground: Ground, shoots: Shoots | None) -> Bedding | None:
    size = np.linalg.norm(np.ptp(body.mesh.polygons.vertices * body.scale, axis=0))
    away = np.linalg.norm(body.location - body.location[-1], axis=1) / size
    away += np.linalg.norm(body.rotation - body.rotation[-1], axis=(1, 2)) / 2
    weight = np.interp(away, (_ARRIVING, 2 * _ARRIVING), (1, 0))
    weight[: body.loose_from] = 0

    lying = np.flatnonzero(away < _LYING)
    lift = np.zeros(len(body.mesh.part))
    for frame in {*lying[spread_out(len(lying), _BEDDED_FRAMES)], lying[-1]}:
        points = body.vertices(frame)
        lift = np.maximum(lift, ground.height(points) - _SUNK - points[:, 2])
    lift *= np.bincount(body.mesh.polygons.corners, minlength=len(lift)) > 0
    if shoots:
        lift += shoots.lifts(body.mesh.vertex_source.first, body.vertices(-1), body.scale, ground)
    if not (lift.any() and weight.any()):
        return None
    return Bedding(floats(lift), body.rotation[-1, 2] / body.scale, floats(weight))


def _body(
    mesh: Split,
    part: int,
    borne: Ints,
    rims: Rims,
    poses: Singles,
    specimen: Specimen,
    quality: Quality,
) -> Steps[Body]:
    """Also puts into `poses` where the `borne` cuts' upper rims are held by this body."""
    matrix, travels = floats(specimen.matrix), specimen.travel is not None
    origin, carried = np.zeros(3), np.broadcast_to(floats(REST), (len(poses), 3, 4))
    if not part and travels:
        carried = floats(poses[:, 0])
    if part:
        origin = rims.skeleton.at(floats([rims.cuts[part - 1].place]), rims.skeleton.position)[0]
        carried = floats(poses[:, rims.lower(part - 1) + 1])
    location, rotation, scale = _rigid(matrix[:3] @ _square(carried), origin, matrix)
    placing = _square(np.dstack([rotation * scale, location - (rotation * scale) @ origin]))
    outward = np.linalg.inv(matrix) @ placing
    inward = singles(np.linalg.inv(outward)[:, None, :3])

    binding = rims.bind(mesh)
    held = ints(rims.lower(0) + 2 * borne)
    used, index = np.unique(np.r_[binding.below, binding.above, held], return_inverse=True)
    below, above, own_held = np.split(ints(index), [len(mesh.part), 2 * len(mesh.part)])
    binding = binding._replace(below=below, above=above)

    def bending(times: Floats, nodes: Ints) -> Iterator[Singles]:
        for batch in np.array_split(ints(times), 1 + len(times) * len(nodes) // _BATCH):
            bent = inward[batch, ..., :3] @ poses[batch[:, None], used[nodes]]
            bent[..., 3] += inward[batch, ..., 3]
            yield bent - REST

    blend = Blend(np.zeros((0, len(used), 3, 4), np.float32), np.zeros((len(poses), 0)))
    if len(mesh.part):
        probes = _probes(rims, ints(used), above)
        times, traces = floats(np.arange(len(poses))), []
        for batch in bending(times, probes.nodes):
            traces.append(probes.read(batch))
            yield Progress(_STAGE, 0)
        probed = ProbeTrace(bending, times, len(used), probes, np.concatenate(traces))
        if np.abs(probed.trace[:, 0]).max() > _UNSEEN:
            blend = yield from _keys(probed, quality)

    own = np.arange(len(used))
    leader = rows_of(ints(used), rims.leaders[used])
    points = keyed_points(
        blend, rims.positions[used], ints(np.where(leader < 0, own, leader)), scale
    )
    error = _error(bending, points, blend.weights, binding) if len(blend.shapes) else 0.0
    for cut, lower in zip(borne, own_held, strict=True):
        joined = slice(0, rims.last_whole[cut] + 1)
        baked = REST + points.poses(blend.weights[joined], ints([lower]))[:, 0]
        poses[joined, rims.lower(cut) + 1] = outward[joined, :3] @ _square(floats(baked))
    loose_from = int(rims.last_whole[part - 1]) + 1 if part else None
    return Body(
        mesh, origin, loose_from, location, rotation, scale, binding, points, blend.weights, error
    )


def _square(transforms: Floats) -> Floats:
    """(n, 4, 4) from (n, 3, 4)."""
    return np.concatenate([transforms, np.tile([[0.0, 0, 0, 1]], (len(transforms), 1, 1))], axis=1)


def _rigid(motion: Floats, origin: Floats, matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The locations, rotations and one scale that come nearest to `motion` (frames, 3, 4)."""
    scale = np.linalg.norm(matrix[:3, :3], axis=0) * np.sign(np.linalg.det(matrix))
    left, _, right = np.linalg.svd(motion[..., :3] / scale)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    return motion[..., :3] @ origin + motion[..., 3], left @ right, scale


def _probes(rims: Rims, used: Ints, candidates: Ints) -> Probes:
    """Among a body's poses, which are the plant's `used` ones. A rim stands in for its segment."""
    cut_nodes = np.repeat(ints([cut.node for cut in rims.cuts]), 2)
    node = np.r_[np.arange(len(rims.skeleton)), cut_nodes][used]
    own = np.zeros(len(rims.skeleton), np.int32)
    own[node] = np.arange(len(used))
    found = Probes.among(rims.skeleton, ints(node[candidates]))
    return Probes(own[found.nodes], found.position, found.direction)


def _keys(probed: ProbeTrace, quality: Quality) -> Steps[Blend]:
    """The keys, exact in the first frame and the last."""
    travel = probed.trace[:, 0]
    sway = float(np.sqrt(travel.var(axis=0).sum(axis=1).mean()))
    error = max(quality.error, _UNSEEN / max(sway, _UNSEEN))
    blend = yield from compress(probed, quality._replace(error=error))

    # A shot opens and ends on these two poses, and on the ground every centimetre shows.
    ends = probed.poses(probed.times[[0, -1]], ints(np.arange(probed.nodes)))
    first, last = np.concatenate(list(ends)) - product(blend.weights[[0, -1]], blend.shapes)
    from_first, from_last = (((travel - travel[end]) ** 2).sum(axis=(1, 2)) for end in (0, -1))
    settled = from_first / np.maximum(from_first + from_last, 1e-30)
    blend.shapes[0] += first
    return Blend(np.r_[blend.shapes, [last - first]], floats(np.c_[blend.weights, settled]))


def _error(bending: Poses, points: KeyedPoints, weights: Floats, binding: Binding) -> float:
    """m RMS, of some vertices at some frames."""
    some, frames = spread_out(len(binding.weight), 5 * PROBES), spread_out(len(weights), 64)
    nodes, sample = compacted(Binding._make(column[some] for column in binding))
    true = np.concatenate(list(bending(floats(frames), nodes)))
    missed = [skin(sample, pose) for pose in singles(true - points.poses(weights[frames], nodes))]
    return float(np.sqrt(3 * np.mean(np.square(missed))))
