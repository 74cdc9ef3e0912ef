"""The shipped grammars, and the foliage that only their species use."""

import numpy as np
import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.files import DATA
from plantsim.core.base.progress import finish
from plantsim.core.collide.untangle import untangle
from plantsim.core.foliage.dressing import builder_of
from plantsim.core.foliage.shoot import LEAF
from plantsim.core.grow.tree.grower import grow_tree
from plantsim.core.grow.tree.parameters import TreeParameters
from plantsim.core.grow.tree.size import size_of
from plantsim.core.grow.tree.species import load_species
from plantsim.core.grow.tree.summary import tree_summary
from plantsim.core.mesh.bark.meshing import mesh_bark

SPECIES = ["willow", "palm", "bamboo", "pine", "spruce"]


def grown(name, seed=1, **changes):
    return finish(grow_tree(load_species(name).updated(**changes), seed))


@pytest.mark.parametrize("path", sorted((DATA / "grammars").glob("*.lsys")), ids=lambda p: p.stem)
def test_every_shipped_grammar_grows_a_branching_plant_by_itself(path):
    plant = finish(grow_tree(TreeParameters().updated(grammar=path, height=6, leaves=False), 1))
    assert plant.skeleton.branches > 10
    assert tree_summary(plant)["height_m"] == pytest.approx(6, rel=0.1)


@pytest.mark.parametrize("name", SPECIES)
@pytest.mark.parametrize(("height", "width"), [(4, 3), (25, 12)])
def test_height_and_crown_width_steer(name, height, width):
    summary = tree_summary(grown(name, height=height, crown_width=width))
    assert summary["height_m"] == pytest.approx(height, rel=0.1)
    assert summary["crown_width_m"] == pytest.approx(width, rel=0.15)


@pytest.mark.parametrize("name", SPECIES)
def test_the_trunk_is_as_thick_as_the_species_says(name):
    wanted = size_of(load_species(name)).diameter
    assert tree_summary(grown(name, leaves=False))["dbh_m"] == pytest.approx(wanted, rel=0.2)


@pytest.mark.parametrize("name", SPECIES)
@pytest.mark.parametrize(
    "changes",
    [
        {"height": 0.1},
        {"height": 120, "age": 2000},
        {"height": 120, "crown_width": 0.1},
        {"height": 0.5, "crown_width": 100},
        {"height": 0, "age": 1},
        {"detail": 5000},
    ],
    ids=str,
)
def test_extreme_sizes_grow(name, changes):
    assert len(grown(name, **changes).organs) > 0


def test_an_old_pine_has_shed_its_lower_boughs():
    young, old = (grown("pine", age=age).organs.origin[:, 2].min() for age in (15, 90))
    assert young < 4 and old > 6


def test_a_bamboo_clump_gains_culms_with_age():
    young, old = ((grown("bamboo", age=age).skeleton.parent < 0).sum() for age in (1, 12))
    assert 5 <= young < 10 and old > 20


def test_willow_whips_hang_and_stay_off_the_ground_after_untangling():
    plant = grown("willow")
    plant, collisions = finish(untangle(plant, mesh_bark(plant.skeleton, 100_000, True), True))
    assert collisions.after == 0
    organs, shapes = plant.organs, plant.shapes
    drop = np.minimum.reduceat(shapes.vertices[:, 2], shapes.vertex_start[:-1])[organs.shape]
    assert organs.rotation[:, 2, 2].min() > 0.9
    assert np.mean(organs.origin[:, 2] + organs.scale * drop < 0) < 0.002


@pytest.mark.parametrize("name", SPECIES)
@pytest.mark.parametrize("size", [0.2, 1, 120])
def test_a_shoot_reports_the_area_of_its_leaves(name, size):
    shoot = builder_of(foliage := load_species(name).foliage)(foliage, size, 0)
    shape = shoot.shape
    a, b, c = shape.vertices[shape.triangles].transpose(1, 0, 2)
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    assert area.min() > 0 and len(area) < 30_000
    assert area[shape.slot == LEAF].sum() == pytest.approx(shoot.area, rel=0.02)


@pytest.mark.parametrize("name", SPECIES)
def test_leaves_fall_in_winter_if_the_tree_is_not_evergreen(name):
    assert tree_summary(grown(name, evergreen=False, season=1))["leaf_area_m2"] == 0


def test_a_grammar_that_stays_on_the_ground_is_refused(tmp_path):
    (tmp_path / "flat.lsys").write_text("axiom: +(90) F F")
    with pytest.raises(PlantSimError, match="nothing above the ground"):
        finish(
            grow_tree(TreeParameters().updated(grammar=tmp_path / "flat.lsys", turn_scatter=0), 1)
        )
