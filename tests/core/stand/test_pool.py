import numpy as np
import pytest

from plantsim.core.base.arrays import ints
from plantsim.core.base.progress import finish
from plantsim.core.pipeline.plants import build
from plantsim.core.pipeline.recipe import FieldRecipe, ForestRecipe, TreeRecipe
from plantsim.core.pipeline.stands import build_stand
from plantsim.core.stand.flakes import flaked_organs, flaked_shapes


def area(corners):
    edges = corners[:, 1:] - corners[:, :1]
    return np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1).sum() / 2


def test_flakes_keep_a_crowns_area_and_extent():
    plant = finish(build(TreeRecipe(resolve=False).updated(height=8, detail=10_000))).plant
    organs = plant.organs
    leaf_area = plant.shapes.surface_area()[organs.shape] @ organs.scale**2
    corners = flaked_organs(plant, ints(np.arange(len(organs))), 3000, 1.6).vertices.reshape(
        -1, 3, 3
    )
    assert area(corners) == pytest.approx(leaf_area, rel=1e-4)
    extent = np.ptp(corners.mean(axis=1), axis=0)
    assert extent == pytest.approx(np.ptp(organs.origin, axis=0), rel=0.2)
    flaked = flaked_shapes(plant, 20_000, 1.6)
    assert flaked.surface_area() == pytest.approx(plant.shapes.surface_area())
    assert np.diff(flaked.triangle_start)[organs.shape].sum() == pytest.approx(20_000, rel=0.1)


def test_the_pool_does_not_depend_on_the_count_and_is_reused():
    recipe = ForestRecipe().updated(species="birch", variants=2, tree_size=0.3, trees=20, wind=6)
    small = finish(build_stand(recipe))
    large = finish(build_stand(recipe.updated(trees=2000), earlier=small.pool))
    assert large.pool is small.pool and large.report["plants"] == 2000
    assert finish(build_stand(recipe.updated(season=1), earlier=small.pool)).pool is not small.pool
    tall = large.builds.height > np.median(large.builds.height)
    assert (
        large.wind.attributes["frequency"][tall].mean()
        < large.wind.attributes["frequency"][~tall].mean()
    )
    cycles = large.wind.waves.frequency * large.wind.waves.period
    assert cycles == pytest.approx(np.round(cycles))


def test_tiles_hold_the_whole_plot_and_few_collisions_cross_their_borders():
    field = FieldRecipe().updated(width=4, length=4, plant_density=120)
    stand = finish(build_stand(field))
    tiles = stand.pool.prototypes
    plants = [set(tile.mesh["plant_id"]) for tile in tiles]
    assert {len(each) for each in plants} == {8} and len(set().union(*plants)) == 8 * len(tiles)
    for tile in tiles:
        vertices = tile.mesh.vertices - tile.origin
        assert np.abs(np.median(vertices[vertices[:, 2] < 0.01, :2], axis=0)).max() < 0.13
    collisions = stand.report["collisions"]
    assert 0 < collisions["across_borders_per_plant"] < 0.25 * collisions["before_per_plant"]
