import numpy as np
import pytest

from plantsim.core.base.attachments import Geometry
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.collide.meshes import crossings, scene_of_triangles
from plantsim.core.collide.untangle import untangle
from plantsim.core.foliage.outlines import SIDE, SOLID_UV, texture
from plantsim.core.foliage.shoot import LEAF
from plantsim.core.foliage.sprays import leafy_spray
from plantsim.core.grow.tree.species import load_species
from plantsim.core.grow.tree.summary import tree_summary
from plantsim.core.mesh.assemble import placed
from plantsim.core.mesh.bark.meshing import mesh_bark
from plantsim.core.plant.organs import OrganKind
from plantsim.core.plant.properties import UserMaterial


def card(length, **more):
    corners = length * np.array([[-0.3, 0, 0], [0.3, 0, 0], [0.3, 1, 0], [-0.3, 1, 0]])
    return Geometry.of("Card", corners, [[0, 1, 2], [0, 2, 3]], **more)


def leaf_colour(plant):
    return plant.shapes.colour[plant.shapes.part > 0].mean(axis=0)


@pytest.mark.parametrize("species", ["oak", "birch", "beech", "maple", "poplar", "apple"])
def test_the_blades_of_one_shoot_do_not_cross(species):
    foliage = load_species(species).foliage
    for variant in range(5):
        shape = leafy_spray(foliage, 1.5, variant).year.in_season(0.4)
        blades = shape.triangles[
            (shape.slot == LEAF) & (shape.uv[:, :, 0] > 2 * SOLID_UV[0]).any(axis=1)
        ]
        scene = scene_of_triangles(shape.vertices, blades, shape.part[blades[:, 0]])
        assert len(crossings(scene).organs) == 0


def test_leaf_settings_leave_the_branches_alone(grow):
    bare = grow("apple", leaves=False)
    leafy = grow("apple", leaf_size=0.2, leaf_shape="maple", leaf_area_index=5, season=0.8)
    assert not len(bare.organs)
    assert np.array_equal(bare.skeleton.position, leafy.skeleton.position)
    assert np.array_equal(bare.skeleton.radius, leafy.skeleton.radius)


def test_detail_changes_neither_leaf_area_nor_leaf_size_nor_the_outline(grow):
    fine, coarse = (grow("maple", detail=detail) for detail in (120_000, 5_000))
    assert 3 * len(coarse.organs) < 1_500
    for name in ("area", "mass"):
        total = getattr(fine.organs, name).sum()
        assert getattr(coarse.organs, name).sum() == pytest.approx(total)
    for name in ("leaves", "height_m", "crown_width_m"):
        assert tree_summary(coarse)[name] == pytest.approx(tree_summary(fine)[name], rel=0.05)

    def silhouette(plant):
        x, _, z = placed(plant, np.arange(len(plant.organs)))[0].T
        return np.histogram2d(x, z, 40, [[-8, 8], [0, 16]])[0] > 0

    a, b = silhouette(fine), silhouette(coarse)
    assert (a & b).sum() / (a | b).sum() > 0.88


@pytest.mark.parametrize("detail", [5_000, 120_000])
def test_shoots_start_on_wood_that_has_bark(grow, detail):
    plant = grow("oak", detail=detail)
    skeleton, organs = plant.skeleton, plant.organs
    assert organs.origin == pytest.approx(skeleton.at(organs.place, skeleton.position))
    assert skeleton.has_bark[skeleton.branch[np.ceil(organs.place).astype(int)]].all()


def test_the_stated_area_is_that_of_the_blades_as_they_are_cut_out(grow):
    plant = grow("beech", height=6, petiole=0)
    shapes, organs = plant.shapes, plant.organs
    drawn, alpha = 0, texture(load_species("beech").foliage.form)[..., 3]
    inside = np.random.default_rng(0).dirichlet(np.ones(3), 500)
    for shape in range(len(shapes)):
        faces = slice(*shapes.triangle_start[shape : shape + 2])
        triangles = shapes.triangles[faces][is_leaf := shapes.slot[faces] == LEAF]
        u, v = (SIDE * inside @ shapes.uv[faces][is_leaf]).astype(int).clip(0, SIDE - 1).T
        a, b, c = shapes.vertices[triangles + shapes.vertex_start[shape]].transpose(1, 0, 2)
        area = np.linalg.norm(np.cross(b - a, c - a), axis=1) @ alpha[v, u].mean(axis=0) / 2
        drawn += area * np.square(organs.scale[organs.shape == shape]).sum()
    assert organs.area.sum() == pytest.approx(drawn, rel=0.02)


def test_the_seasons(grow):
    spring, summer, autumn, winter = (
        grow("maple", height=5, season=s) for s in (0.05, 0.4, 0.8, 1)
    )
    assert spring.organs.area.sum() < 0.5 * summer.organs.area.sum()
    assert leaf_colour(spring)[1] > 1.5 * leaf_colour(summer)[1]
    assert leaf_colour(summer).argmax() == 1
    assert leaf_colour(autumn).argmax() == 0
    assert winter.organs.area.sum() == 0
    assert (winter.organs.kind == OrganKind.STEM).all()
    assert tree_summary(grow("cypress", height=4, season=1))["leaves"] > 1000


def test_an_apple_tree_blossoms_and_then_carries_its_crop(grow):
    petal = load_species("apple").foliage.blossom_colour
    for season, blooms in ((0.08, True), (0.3, False)):
        colours = grow("apple", season=season).shapes.colour
        assert np.isclose(colours, petal).all(axis=1).any() == blooms
    crop = grow("apple").organs.mass.sum() - grow("apple", fruit_size=0).organs.mass.sum()
    assert 40 < crop < 150


def test_a_users_leaf_keeps_its_uvs_and_material(grow):
    uv = np.random.default_rng(0).random((2, 3, 2))
    plant = grow("birch", height=3, leaf_object=card(5, uv=uv, materials=("Mine",)))
    mine = plant.shapes.slot == plant.surface_materials.index(UserMaterial("Mine"))
    assert np.allclose(plant.shapes.uv[mine].reshape(-1, 2, 3, 2), uv)
    assert tree_summary(plant)["height_m"] == pytest.approx(3, rel=0.05)


def test_a_users_twig_keeps_its_size(grow):
    plant = grow("apple", twig_object=card(0.3))
    assert plant.shapes.vertices[:, 0].max() == pytest.approx(0.3)
    assert np.median(plant.organs.scale) == pytest.approx(1, rel=0.03)


def test_a_leaf_without_area_is_refused(grow):
    with pytest.raises(PlantSimError, match="'Card' has no area"):
        grow("apple", leaf_object=card(0))


@pytest.mark.parametrize("species", ["oak", "birch", "maple", "apple"])
def test_the_shoots_can_be_untangled(grow, species):
    plant = grow(species, height=5)
    bark = mesh_bark(plant.skeleton, 40_000, True)
    _, collisions = finish(untangle(plant, bark, True))
    assert collisions.before < len(plant.organs)
    assert collisions.after == 0
