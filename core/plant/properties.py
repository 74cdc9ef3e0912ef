"""What a plant is made of, how far its organs may be moved, and how its surfaces look."""

from __future__ import annotations

from dataclasses import dataclass

from ..base.parameters import Group, number, switch


@dataclass(frozen=True)
class Material(Group):
    """The skeleton's substance, taken as solid and round. Defaults are green broadleaf wood."""

    stiffness: float = number(
        9.0, "Stiffness", "Young's modulus along the grain", (0.01, 100), "GPa", usual=(1, 20)
    )
    density: float = number(
        950, "Density", "Mass of living wood or stem per volume", (10, 2000), "kg/m³"
    )
    damping: float = number(
        0.039, "Damping", "Damping ratio of the bare plant; leaves add to it", (0.001, 0.9)
    )
    streamlining: float = number(
        -0.8,
        "Streamlining",
        "Vogel exponent V: drag on foliage grows as wind speed to the power 2 + V",
        (-1.2, 0),
    )
    root_give: float = number(
        0,
        "Root Give",
        "The roots turn as much as this length of trunk bends: about 1.5 on firm ground, "
        "and 0 if they are rigid",
        (0, 50),
        "diameters",
        usual=(0, 6),
    )
    self_weight: bool = switch(
        False, "Self-Weight", "Upright wood is softened by the weight that it carries"
    )
    twig_cover: float = number(
        0,
        "Twig Cover",
        "Length of twig over each m² of ground. What the skeleton lacks of it counts as mass",
        (0, 1000),
        "m/m²",
        usual=(0, 200),
    )


@dataclass(frozen=True)
class JointLimits:
    """The most, in radians either way, that untangling may change a leaf and keep it plausible."""

    turn: float = 3.1416  # about the stem or twig that bears it
    pitch: float = 0.35  # up or down, at the joint
    twist: float = 0.8  # about its own length
    bend: float = 0.0  # added curvature from base to tip; needs a midrib
    lean: float = 0.0  # of its whole shoot, about the root
    slide: float = 0.0  # m along its twig, for a leafy shoot
    give_way: float = 0.0  # of any segment of wood, to pass other wood
    plumb: bool = False  # Shoots hang, so they turn about their own vertical and do not slide.


@dataclass(frozen=True)
class SurfaceMaterial(Group):
    """How a surface looks. Each subclass has a material builder in the adapter.

    This one is plain and opaque, in the vertices' colour.
    """


@dataclass(frozen=True)
class UserMaterial(SurfaceMaterial):
    """A material of the user's own, by name."""

    material: str = ""
