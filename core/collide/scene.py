"""What the collision kernels see: bodies, each a shape's hierarchy under one transform.

Boxes stay in the organ's own frame. So they fit a blade as closely at any azimuth, organs with one
shape share one hierarchy, and moving an organ rewrites its transform and nothing else.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base.arrays import Floats, Ints, floats, ints
from ..base.indices import grouped
from ..mesh.surface import Surface
from ..plant.organs import OrganKind
from ..plant.plant import Plant
from .boxes import SHAPE, BoxedShapes, Records
from .hierarchy import box_shapes

BODY = np.dtype(
    [
        ("axes", np.float64, (3, 3)),  # rows: the organ's X, Y and Z in the world
        ("origin", np.float64, 3),  # m, the joint
        ("scale", np.float64),
        ("joint_reach", np.float64),  # m from the joint, within which it may cross its bearer
        ("fused_below", np.float64),  # m
        ("shape", SHAPE),
        ("bearer", np.int32),  # a body, or -1
        ("nest", np.int32),  # bodies of one nest never collide; -1 for none
        ("individual", np.int32),
    ],
    align=True,
)
WOOD = 0  # its nest
JOINT_RADII = 2  # An organ may cross its bearer within this many of the bearer's radii.

# Triangles to a leaf box. Ears, stems and sheaths fill their boxes and are seldom hit, so a few
# simple volumes do. An instanced shape pays for its hierarchy once, so it gets the finest.
VOLUME_RUN, BLADE_RUN, BARK_RUN, INSTANCED_RUN = 16, 8, 8, 1


@dataclass(frozen=True, eq=False)
class Exemptions:
    """Where organs grow together. Each array is indexed by `organ_id`."""

    bearer: Ints  # the organ that it is attached to, or -1
    joint: Floats  # (organs, 3) m
    joint_radius: Floats  # m, the bearer's radius there
    nest: Ints  # one number for the nested parts of a shoot, and one for all wood; otherwise -1
    individual: Ints
    fused_below: float  # m. Under this height the organs of one individual may cross.

    @classmethod
    def none(cls, count: int) -> Exemptions:
        nobody = np.full(count, -1, np.int32)
        return cls(nobody, np.zeros((count, 3)), np.zeros(count), nobody, nobody, -math.inf)

    @classmethod
    def of_plant(cls, plant: Plant, count: int = 0) -> Exemptions:
        """For at least `count` ids. Organs that the plant lacks grow together with nothing."""
        organs, skeleton, own = plant.organs, plant.skeleton, plant.organ_id
        count = max(count, plant.id_count)
        bearer, nest = np.full((2, count), -1, np.int32)
        joint, radius, individual = (
            np.zeros((count, 3)),
            np.zeros(count),
            ints(-1 - np.arange(count)),
        )
        wood = skeleton.branch_id[skeleton.is_wood]
        nest[wood], individual[wood] = WOOD, 0
        branch = skeleton.branch[ints(np.ceil(organs.place))]
        on_wood = np.where(skeleton.has_bark, skeleton.branch_id, -1)[branch]
        bearer[own] = np.where(organs.bearer >= 0, own[organs.bearer], on_wood)
        nest[own] = np.where(organs.nested, organs.tiller_id + 1, -1)
        joint[own], radius[own], individual[own] = (
            organs.origin,
            organs.joint_radius,
            organs.plant_id,
        )
        return cls(bearer, joint, radius, nest, individual, plant.fused_below or -math.inf)

    def transformed(self, matrix: Floats) -> Exemptions:
        linear, shift = matrix[:3, :3], matrix[:3, 3]
        crown = linear[2, :2] @ self.joint.mean(axis=0)[:2] + shift[2]
        fused = (
            crown + linear[2, 2] * self.fused_below if self.fused_below > -math.inf else -math.inf
        )
        radius = self.joint_radius * np.linalg.norm(linear, 2)
        joint = self.joint @ linear.T + shift
        return replace(self, joint=joint, joint_radius=radius, fused_below=float(fused))

    def bodies(self, organ_id: Ints) -> Records:
        """A BODY at each chosen organ's joint, still without axes, scale or shape."""
        body_of = np.full(len(self.bearer) + 1, -1, np.int32)  # The spare entry keeps -1 at -1.
        body_of[organ_id] = np.arange(len(organ_id))
        bodies = np.zeros(len(organ_id), BODY)
        bodies["origin"] = self.joint.take(organ_id, axis=0)
        bodies["joint_reach"] = JOINT_RADII * self.joint_radius[organ_id]
        bodies["fused_below"] = self.fused_below
        bodies["bearer"] = body_of[self.bearer[organ_id]]
        bodies["nest"] = self.nest[organ_id]
        bodies["individual"] = self.individual[organ_id]
        return bodies


@dataclass(frozen=True, eq=False)
class Scene:
    geometry: BoxedShapes
    bodies: Records  # BODY
    organ_id: Ints  # (bodies,)
    tiller: Ints  # (bodies,) any labels; bodies with the same one are boxed together
    source: Ints | None = None  # the caller's index of each triangle, if they were reordered

    @classmethod
    def of_plant(cls, plant: Plant, bark: Surface) -> Scene:
        """Body i is the plant's organ i. The branches that have bark follow."""
        shapes, organs = plant.shapes, plant.organs
        vertices, triangles = shapes.vertices, shapes.triangles
        vertex_start, triangle_start = shapes.vertex_start, shapes.triangle_start
        run = np.full(len(shapes), VOLUME_RUN, np.int32)
        run[organs.shape[organs.kind == OrganKind.LEAF]] = BLADE_RUN
        run[shapes.instanced] = INSTANCED_RUN
        fitted = shapes.instanced
        shape, tiller = organs.shape, organs.tiller_id
        organ_id = plant.organ_id

        if len(bark.face_organ):
            corners, face = bark.triangles()
            branch, order, branch_start = grouped(bark.face_organ[face])
            vertices = np.concatenate([vertices, bark.vertices])
            triangles = np.concatenate([triangles, corners.take(order, axis=0)])
            # Branches share vertices at their forks, so all count from the bark's first.
            vertex_start = np.append(vertex_start, np.full(len(branch), vertex_start[-1]))
            triangle_start = np.append(triangle_start, triangle_start[-1] + branch_start[1:])
            run = ints(np.append(run, np.full(len(branch), BARK_RUN)))
            fitted = np.append(fitted, np.ones(len(branch), bool))
            shape = ints(np.append(shape, len(shapes) + np.arange(len(branch))))
            organ_id = np.append(organ_id, branch)
            tiller = np.zeros(len(organ_id), np.int32)

        geometry, boxed = box_shapes(
            floats(vertices),
            ints(triangles),
            vertex_start,
            triangle_start,
            run,
            fitted,
            shapes.part,
        )
        bodies = Exemptions.of_plant(plant).bodies(organ_id)
        own, wood = bodies[: len(organs)], bodies[len(organs) :]
        bodies["shape"] = boxed.take(shape)
        own["axes"], own["scale"] = organs.rotation.transpose(0, 2, 1), organs.scale
        wood["axes"], wood["scale"] = np.eye(3), 1
        return cls(geometry, bodies, organ_id, tiller)

    def with_blades(
        self, vertices: Floats, triangles: Ints, vertex_start: Ints, triangle_start: Ints
    ) -> tuple[Scene, Records]:
        """The same bodies over a geometry with more shapes, and a SHAPE for each of those."""
        run = np.full(len(vertex_start) - 1, BLADE_RUN, np.int32)
        boxed = box_shapes(vertices, triangles, vertex_start, triangle_start, run)
        geometry, shapes = _appended(self.geometry, *boxed)
        return replace(self, geometry=geometry), shapes

    def with_obstacles(self, obstacles: Scene) -> Scene:
        """Their bodies come last. Like wood, they collide with neither wood nor each other."""
        fixed, count = obstacles.bodies.copy(), len(obstacles.bodies)
        geometry, fixed["shape"] = _appended(self.geometry, obstacles.geometry, fixed["shape"])
        fixed["nest"] = WOOD
        return Scene(
            geometry,
            np.concatenate([self.bodies, fixed], dtype=BODY),
            ints(np.append(self.organ_id, self.organ_id.max() + 1 + np.arange(count))),
            ints(np.append(self.tiller, np.full(count, self.tiller.max() + 1))),
        )


def _appended(old: BoxedShapes, new: BoxedShapes, shapes: Records) -> tuple[BoxedShapes, Records]:
    """Both geometries as one, and the SHAPEs of the `new` as they count in that."""
    nodes, shapes = new.nodes.copy(), shapes.copy()
    nodes["after"] += len(old.nodes)
    nodes["item"][nodes["item"] >= 0] += len(old.triangles)
    shapes["root"] += len(old.nodes)
    shapes["first_frame"][shapes["first_frame"] > 0] += len(old.frames)
    for end in ("first", "end"):
        shapes[f"{end}_vertex"] += len(old.vertices)
        shapes[f"{end}_triangle"] += len(old.triangles)
    both: list[Any] = [old, new._replace(nodes=nodes)]
    return BoxedShapes._make(map(np.concatenate, zip(*both, strict=True))), shapes
