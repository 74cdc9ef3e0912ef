"""The controls of a tree. A species is one set of values; the defaults are a plain tree."""

from __future__ import annotations

from dataclasses import dataclass

from ...attachments import Geometry
from ...mesh.parameters import BarkFinish, MeshParameters
from ...parameters import Colour, Group, choice, colour, geometry, group, integer, number, switch
from ...plant.properties import Finish, Material
from ..lsystem.parameters import LSystemParameters

CROWN_SHAPES = ("round", "dome", "oval", "column", "flame", "cone", "vase")
LEAF_SHAPES = (
    *("oval", "oak", "birch", "beech", "maple", "poplar", "lance", "scales"),
    *("pine", "spruce", "palm", "willow", "bamboo"),
)


@dataclass(frozen=True)
class Stature(Group):
    """One full-grown tree of the species, from which other heights and ages are scaled."""

    mature_height: float = number(
        15, "Mature Height", "Of a typical full-grown tree", (0.3, 120), "m", usual=(2, 40)
    )
    mature_age: float = number(
        60, "Mature Age", "At which it reaches that height", (1, 2000), "years", usual=(5, 200)
    )
    mature_diameter: float = number(
        0.5, "Mature Diameter", "Of its trunk at breast height", (0.005, 10), "m", usual=(0.05, 2)
    )
    crown_spread: float = number(
        0.8, "Crown Spread", "Its crown's width divided by its height", (0.05, 3)
    )
    early_spread: float = number(
        0,
        "Early Spread",
        "How early the crown gains its width: 0 as in most trees, 0.8 as in a palm",
        (0, 1),
    )
    thickening: float = number(
        1, "Thickening", "How much the trunk thickens as it grows; a palm's hardly does", (0, 1)
    )


@dataclass(frozen=True)
class Crown(Group):
    """The space that branches colonize. A tree with a grammar heeds only the obstacles."""

    crown_shape: str = choice("round", "Crown Shape", "The outline to fill", CROWN_SHAPES)
    crown_mesh: Geometry | None = geometry(
        "Crown Mesh", "A closed mesh to fill where it stands, in place of shape, height and width"
    )
    obstacles: Geometry | None = geometry("Obstacles", "A mesh that wood and leaves stay out of")
    crown_base: float = number(
        0.2, "Crown Base", "The share of the tree's height that is bare trunk", (0, 0.9)
    )
    irregularity: float = number(
        0.5, "Irregularity", "How far the crown is lopsided and its lobes break the outline", (0, 1)
    )
    clumping: float = number(
        0.5, "Clumping", "How tightly twigs gather into lobes with sky between them", (0, 1)
    )
    layering: float = number(
        0, "Layering", "Flattens clumps into tiers; below 0, draws them into plumes", (-1, 1)
    )
    hollow: float = number(0.6, "Hollow", "How bare the shaded inside of the crown is", (0, 1))


@dataclass(frozen=True)
class Branching(Group):
    """How colonizing wood grows."""

    branching: str = choice(
        "forking",
        "Branching",
        "One leader to the top, a trunk that forks into limbs, or limbs in whorls on a leader",
        ("leader", "forking", "whorled"),
    )
    branch_density: float = number(
        1, "Density", "Multiplies the number of twigs", (0.02, 8), usual=(0.2, 2)
    )
    smoothness: float = number(
        0.5, "Smoothness", "From gnarled, zigzag limbs to clean curves", (0, 1)
    )
    limb_angle: float = number(50, "Limb Angle", "Between a limb and the trunk", (10, 90), "°")
    twig_angle: float = number(50, "Twig Angle", "Between a twig and its branch", (10, 90), "°")
    twig_length: float = number(
        0.4, "Twig Length", "Of the last twigs on a full-grown tree; 0 for none", (0, 3), "m"
    )
    arch: float = number(
        0, "Arch", "Limbs rise and then level out; below 0, they reach out and then rise", (-1, 1)
    )


@dataclass(frozen=True)
class Form(Group):
    """What weight, light and the ground do to the wood of either grower."""

    sag: float = number(0.3, "Sag", "How far limbs have bent under their own weight", (0, 1))
    light_seeking: float = number(
        0.2, "Light Seeking", "How far thin wood turns upward; below 0, it hangs", (-1, 1)
    )
    root_flare: float = number(
        0.5, "Root Flare", "The share by which the trunk widens at the ground", (0, 2)
    )
    shoot_reach: float = number(
        0.04,
        "Shoot Reach",
        "The share of the crown's radius left for leaves beyond the wood",
        (0, 1),
    )
    twig_radius: float = number(
        0.003,
        "Twig Radius",
        "Of the wood at a branch's tip",
        (0.0005, 0.2),
        "m",
        usual=(0.001, 0.01),
    )


@dataclass(frozen=True)
class LeafFinish(Finish):
    """A thin blade in its vertices' colour. Its UVs have the midrib at u = 0.5, from v = 0 to 1."""

    translucency: float = number(
        0.35, "Translucency", "How strongly leaves glow when lit from behind", (0, 1)
    )
    leaf_gloss: float = number(0.5, "Gloss", "From a matt upper side to a waxy one", (0, 1))
    underside: float = number(0.3, "Pale Underside", "How much paler the lower side is", (0, 1))
    veins: str = choice(
        "pinnate",
        "Veins",
        "From a midrib, or fanning from the stalk",
        ("pinnate", "palmate", "none"),
    )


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
    leaf_shape: str = choice("oval", "Leaf Shape", "The outline of a leaf", LEAF_SHAPES)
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
    blossom_colour: Colour = colour((0.66, 0.5, 0.58), "Blossom Colour", "Of the petals")
    fruit_size: float = number(
        0, "Fruit Size", "The diameter of ripe fruit; 0 for none", (0, 0.3), "m", usual=(0, 0.12)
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
    leaf_finish: LeafFinish = group(LeafFinish(), "Leaf Surface")


@dataclass(frozen=True)
class TreeParameters(Group):
    height: float = number(
        15,
        "Height",
        "From the ground to the top of the crown. 0 follows the age",
        (0, 120),
        "m",
        usual=(1, 40),
        main=True,
    )
    crown_width: float = number(
        0,
        "Crown Width",
        "The mean of the crown's widths along X and Y. 0 follows the height and age",
        (0, 100),
        "m",
        usual=(0, 30),
        main=True,
    )
    age: float = number(
        0,
        "Age",
        "At the same height, older is stouter, broader and more gnarled. 0 follows the height",
        (0, 2000),
        "years",
        usual=(0, 300),
        main=True,
    )
    stature: Stature = group(Stature(), "Stature")
    crown: Crown = group(Crown(), "Crown")
    branches: Branching = group(Branching(), "Branches")
    lsystem: LSystemParameters = group(LSystemParameters(), "L-System")
    form: Form = group(Form(), "Form")
    foliage: Foliage = group(Foliage(), "Foliage")
    bark: BarkFinish = group(BarkFinish(), "Bark")
    meshing: MeshParameters = group(MeshParameters(), "Mesh")
    material: Material = group(Material(), "Wood")
