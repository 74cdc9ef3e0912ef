"""The controls of foliage."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from ..base.attachments import Geometry, Text
from ..base.parameters import (
    Colour,
    Group,
    choice,
    colour,
    geometry,
    group,
    integer,
    number,
    switch,
    text,
)
from ..mesh.parameters import BarkMaterial, MeshParameters
from ..plant.properties import Material, SurfaceMaterial
from .forms import LeafForm, form_names, parse_form, shipped_form

BLOSSOM_FORMS, FRUIT_FORMS = (
    ("cup", "corymb", "candle", "catkin"),
    ("ball", "acorn", "berries", "husk", "keys", "cone"),
)
FALL = ((0.78, 0.88, 0.98), (0.0, 0.4, 1.0))  # seasons, and the shares of leaves down by then


@dataclass(frozen=True)
class LeafMaterial(SurfaceMaterial):
    """A thin blade in its vertices' colour. Its UVs have the midrib at u = 0.5, from v = 0 to 1."""

    translucency: float = number(
        0.35, "Translucency", "How strongly leaves glow when lit from behind", (0, 1)
    )
    leaf_gloss: float = number(0.5, "Gloss", "From a matt upper side to a waxy one", (0, 1))
    underside: float = number(0.3, "Pale Underside", "How much paler the lower side is", (0, 1))
    veins: str = choice(
        "pinnate",
        "Veins",
        "From a midrib, or fanning from the stalk. A blade's form has its own, unless this is none",
        ("pinnate", "palmate", "none"),
    )
    blemishes: float = number(0.35, "Blemishes", "Spots, browned edges and insects' bites", (0, 1))


@dataclass(frozen=True)
class BladeLook(LeafMaterial):
    """That of blades whose outline and veins are in a texture."""

    form: Text | None = text("Form", "That the texture shows")


@dataclass(frozen=True)
class Foliage(Group):
    """Leaves and the shoots that bear them. None of these changes the branches."""

    leaves: bool = switch(True, "Leaves", "Clothe the branches in leafy shoots", main=True)
    season: float = number(
        0.4,
        "Season",
        "0 is bud burst, 0.1 spring, 0.4 summer, 0.8 autumn colour and 1 bare twigs",
        (0, 1),
        main=True,
    )
    evergreen: bool = switch(False, "Evergreen", "Keeps its summer leaves in every season")
    leaf_shape: str = choice("oval", "Leaf Shape", "The outline of a leaf", form_names())
    leaf_form: Text | None = text(
        "Leaf Form", "A leaf of your own as a JSON file, in place of the shape"
    )
    leaf_size: float = number(
        0.09, "Leaf Size", "The length of a blade", (0.005, 8), "m", usual=(0.02, 0.3)
    )
    leaf_area_index: float = number(
        3.5,
        "Leaf Area Index",
        "Area of leaf over each square metre of ground under a full-grown crown. 0 puts one shoot "
        "on each twig's end, or on each of a grammar's leaf sites",
        (0, 30),
        usual=(0.5, 8),
    )
    leaf_mass: float = number(
        0.18, "Leaf Mass", "Of fresh leaves and their twigs, per area of leaf", (0.01, 5), "kg/m²"
    )
    petiole: float = number(0.2, "Petiole", "The length of a leaf's stalk, in blades", (0, 2))
    leaf_fold: float = number(
        15, "Leaf Fold", "How far each half of a blade rises from the midrib", (-60, 60), "°"
    )
    leaf_droop: float = number(0.2, "Leaf Droop", "From blades held level to hanging", (0, 1))
    leaf_scatter: float = number(
        0.4, "Leaf Scatter", "From blades that all face the light to any way at all", (0, 1)
    )
    phyllotaxis: str = choice(
        "spiral",
        "Phyllotaxis",
        "Leaves and shoots come in a spiral, in two rows, or in crossed pairs",
        ("spiral", "alternate", "opposite"),
    )
    shoot_leaves: int = integer(
        12, "Leaves per Shoot", "A shoot bears more if the detail allows too few shoots", (1, 200)
    )
    leaf_spacing: float = number(
        0.3, "Leaf Spacing", "The length of twig for each leaf, in blades", (0.05, 2)
    )
    shoot_droop: float = number(
        0, "Shoot Droop", "How far leafy shoots hang; below 0, they stand up", (-1, 1)
    )
    shoot_tilt: float = number(
        1, "Shoot Tilt", "How far shoots tilt out of the crown; at 0 they lie level", (0, 2)
    )
    leaf_colour: Colour = colour((0.06, 0.125, 0.022), "Summer Colour", "Of grown leaves")
    spring_colour: Colour = colour((0.19, 0.30, 0.035), "Spring Colour", "Of young leaves")
    autumn_colour: Colour = colour(
        (0.50, 0.33, 0.03), "Autumn Colour", "Of leaves that have turned"
    )
    late_colour: Colour = colour((0.30, 0.11, 0.025), "Late Colour", "Of leaves about to fall")
    twig_colour: Colour = colour((0.085, 0.06, 0.035), "Twig Colour", "Of a leafy shoot's wood")
    colour_variation: float = number(
        0.5, "Colour Variation", "Between leaves, shoots and parts of the crown", (0, 1)
    )
    blossom: bool = switch(False, "Blossom", "Bears flowers in spring")
    blossom_form: str = choice(
        "cup",
        "Blossom Form",
        "Single flowers, flat heads, upright spikes or hanging tails",
        BLOSSOM_FORMS,
    )
    blossom_season: float = number(
        0.16, "Petal Fall", "The season in which flowering ends", (0.05, 1)
    )
    blossom_colour: Colour = colour((0.66, 0.5, 0.58), "Blossom Colour", "Of the petals")
    fruit_size: float = number(
        0, "Fruit Size", "The diameter of ripe fruit; 0 for none", (0, 0.3), "m", usual=(0, 0.12)
    )
    fruit_form: str = choice(
        "ball", "Fruit Form", "As on apple, oak, rowan, chestnut, ash or spruce", FRUIT_FORMS
    )
    fruiting: float = number(
        1, "Fruiting", "Multiplies the number of fruit and of flower heads", (0, 20), usual=(0, 4)
    )
    fruit_colour: Colour = colour((0.45, 0.025, 0.015), "Fruit Colour", "Of ripe fruit")
    leaf_object: Geometry | None = geometry(
        "Leaf Object",
        "Your own leaf, with its stalk at the origin, its tip along +Y and face to +Z",
        in_place=False,
    )
    twig_object: Geometry | None = geometry(
        "Twig Object",
        "Your own leafy shoot at its real size, growing from the origin along +Y",
        in_place=False,
    )
    leaf_material: LeafMaterial = group(LeafMaterial(), "Leaf Surface")

    @property
    def form(self) -> LeafForm:
        return parse_form(self.leaf_form or shipped_form(self.leaf_shape))

    @property
    def leaf_look(self) -> LeafMaterial:
        if self.leaf_object or self.twig_object or self.form.build != "blade":
            return self.leaf_material
        return BladeLook(
            **self.leaf_material.values(), form=self.leaf_form or shipped_form(self.leaf_shape)
        )


class WoodyParameters(Protocol):
    """What the parameters of any grower of wood hold."""

    @property
    def foliage(self) -> Foliage: ...
    @property
    def bark(self) -> BarkMaterial: ...
    @property
    def meshing(self) -> MeshParameters: ...
    @property
    def material(self) -> Material: ...
