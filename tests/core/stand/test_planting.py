import numpy as np
import pytest
from scipy.spatial import cKDTree

from plantsim.core.base.arrays import floats, ints
from plantsim.core.base.attachments import Geometry, Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.stand import mix
from plantsim.core.stand.drilling import TILES, Tiling, drill
from plantsim.core.stand.parameters import FieldParameters, ForestParameters
from plantsim.core.stand.scatter import scatter

RADII, SPECIES, SHARES = floats([7, 6, 2.5]), ints([0, 0, 1]), floats([1, 1, 6])


def terrain(height, size=200, cells=40, weight=lambda x, y: 1 + 0 * x):
    x, y = (
        axis.ravel() for axis in np.meshgrid(*[np.linspace(-size / 2, size / 2, cells + 1)] * 2)
    )
    corner = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()
    quads = corner[:, None] + [0, 1, cells + 2, cells + 1]
    triangles = np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]])
    return Geometry.of(
        "Hill", np.column_stack([x, y, height(x, y)]), triangles, weights=weight(x, y)
    )


def planted(seed=0, **changes):
    return finish(scatter(ForestParameters().updated(**changes), RADII, SPECIES, SHARES, seed))


@pytest.mark.parametrize("count", [1, 2, 7, 400, 5000])
def test_a_plain_takes_every_tree_and_no_two_stand_too_close(count):
    for seed in range(3):
        layout = planted(seed, trees=count, crown_spacing=0.7)
        assert len(layout.position) == count
        room = 0.7 * RADII[layout.prototype] * layout.scale[:, 0]
        a, b = cKDTree(layout.position).query_pairs(2 * room.max(), output_type="ndarray").T
        apart = np.linalg.norm(layout.position[a] - layout.position[b], axis=1)
        assert (apart >= room[a] + room[b]).all()


def test_the_mix_keeps_its_shares_and_groups_into_groves():
    def alike(grouping):
        layout = planted(trees=4000, grouping=grouping, crown_spacing=1)
        assert np.bincount(layout.prototype).tolist() == [500, 500, 3000]
        neighbours = cKDTree(layout.position).query(layout.position, 7)[1][:, 1:]
        species = SPECIES[layout.prototype]
        return (species[neighbours] == species[:, None]).mean()

    assert alike(1) > alike(0) + 0.08


def test_trees_stand_on_the_terrain_and_keep_off_steep_ground():
    hill = terrain(lambda x, y: np.where(x > 0, x, 0.1 * x))
    position = planted(trees=150, terrain=hill, slope_limit=30).position
    assert len(position) == 150 and position[:, 0].max() <= 0
    sunk = 0.1 * position[:, 0] - position[:, 2]
    assert sunk.min() > 0 and sunk.max() < 0.12


def test_painted_density_sets_the_share_of_trees():
    painted = terrain(lambda x, y: 0 * x, 4000, weight=lambda x, y: (x / 4000 + 0.5) * (y >= 0))
    x, y, _ = planted(trees=4000, terrain=painted, grouping=0).position.T
    assert y.min() > -100 and (x > 0).mean() == pytest.approx(0.75, abs=0.03)


def test_a_small_terrain_is_filled_and_an_unusable_one_is_explained():
    assert 10 < len(planted(trees=100_000, terrain=terrain(lambda x, y: 0 * x, 30)).position) < 150
    with pytest.raises(PlantSimError, match="nothing can grow on 'Hill'"):
        planted(terrain=terrain(lambda x, y: 3 * x))


def test_a_mix_reads_shares_and_keeps_users_presets():
    assert mix.shares(" oak:3, birch,,pine : .5,apple:0") == {"oak": 3, "birch": 1, "pine": 0.5}
    own = mix.packed({"mine": Text("mine.json", '{"format": 1, "parameters": {"height": 4}}')})
    kinds = mix.kinds("mine,oak", own)
    assert [(kind.name, kind.tree.height == 4) for kind in kinds] == [
        ("mine", True),
        ("oak", False),
    ]
    for species, cause in ((" , ", "at least one"), ("oak:-1", "unknown species")):
        with pytest.raises(PlantSimError, match=cause):
            mix.kinds(species, None)


def drilled(**changes):
    field = FieldParameters().updated(**changes)
    return Tiling.of(field), drill(field, Tiling.of(field), 0)


@pytest.mark.parametrize(("density", "rows"), [(250, 0.125), (120, 0.17), (30, 0.5)])
def test_a_field_has_its_density_and_straight_rows(density, rows):
    tiling, (layout, _) = drilled(width=30, length=20, plant_density=density, row_spacing=rows)
    plants = len(layout.position) * tiling.rows * tiling.columns
    assert plants == pytest.approx(600 * density, rel=0.015)
    steps = (layout.position[:, 1] - layout.position[0, 1]) / rows
    assert steps == pytest.approx(np.round(steps))


def test_most_neighbours_were_neighbours_in_the_plot_and_no_period_shows():
    tiling, (layout, cell) = drilled(width=40, length=40)
    in_plot, sign = tiling.centre(layout.prototype), np.cos(layout.turn)[:, None]
    plot_origin = np.zeros((*cell.max(axis=0) + 1, 3))
    plot_origin[*cell.T] = layout.position - sign * in_plot
    for axis in (0, 1):
        interlocking = np.abs(np.diff(plot_origin, axis=axis)).max(axis=2) < 1e-9
        assert interlocking.mean() > 0.7
    tile = np.zeros(plot_origin.shape[:2], int)
    tile[*cell.T] = 2 * layout.prototype + (sign[:, 0] < 0)
    repeats = [
        (tile == np.roll(tile, (di, dj), (0, 1))).mean() for di in range(13) for dj in range(13)
    ]
    assert len(np.unique(tile)) == 2 * TILES**2 and max(repeats[1:]) < 0.3


def test_wheat_follows_a_slope_inside_an_outline_at_any_row_direction():
    outline = Geometry.of("Outline", [[0, 0, 50], [20, 0, 50], [0, 20, 50]], [[0, 2, 1]])
    hill = terrain(lambda x, y: 0.2 * x - 0.1 * y)
    tiling, (layout, _) = drilled(outline=outline, terrain=hill, row_direction=30)
    x, y, z = layout.position.T
    assert min(x.min(), y.min(), (20 - x - y).min()) > -1e-6
    assert len(x) * tiling.size.prod() == pytest.approx(200, rel=0.01)
    assert 0.2 * x - 0.1 * y - z == pytest.approx(0.001, abs=0.001 + 1e-5)  # sunk by 0 to 2 mm
    assert np.abs(layout.slope - (0.2, -0.1)).max() < 1e-5
    assert np.sin(layout.turn - np.radians(30)) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"width": 5000, "length": 5000}, "limit of 13 hectares"),
        ({"plant_density": 700, "row_spacing": 1}, "under 1 cm"),
    ],
)
def test_an_impossible_field_names_the_limit(changes, cause):
    with pytest.raises(PlantSimError, match=cause):
        drilled(**changes)
