"""Plots of trees whose cylinders are known, and real ones."""

import csv
import io
from pathlib import Path

import laspy
import numpy as np
import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.grow.plot import plots
from plantsim.core.grow.plot.inventory import inventory_csv
from plantsim.core.grow.plot.labelled import require_labellable, write_labelled
from plantsim.core.grow.plot.plots import GROUND, Source, find_trees
from plantsim.core.grow.plot.survey import survey
from plantsim.core.grow.plot.telling import is_plot
from plantsim.core.grow.scan.parameters import ScanOptions
from plantsim.core.grow.scan.reading import Cloud, read_scan

OFFSET = np.array([512_000.0, 6_123_000.0, 830.0])
# Each tree's x, y and size. The first two have touching crowns, and the edge cuts the last.
TREES = np.array([[-3, -2, 1], [-0.3, -1, 0.8], [3, 3, 0.5], [5.6, -3, 0.9]])


def level(x, y):
    return 0.4 * x + 0.3 * np.sin(y / 2)


def rod(random, start, end, radii, density=900):
    along = np.subtract(end, start)
    share = random.random((int(density * np.pi * sum(radii) * np.linalg.norm(along)), 1))
    normal = np.cross(along, random.normal(size=(len(share), 3)))
    normal /= np.linalg.norm(normal, axis=1, keepdims=True)
    return start + share * along + normal * np.interp(share, (0, 1), radii)


def conifer(seed):
    """12 m tall, with a DBH of 0.27 m and 0.36 m³ of wood."""
    random = np.random.default_rng(seed)
    parts = [rod(random, (0, 0, 0), (0, 0, 12), (0.15, 0.015))]
    for z, turn in zip(np.linspace(6, 11.3, 30), 2.4 * np.arange(30), strict=True):
        reach = 0.35 * (12 - z)
        tip = reach * np.cos(turn), reach * np.sin(turn), z + 0.2 * reach
        parts.append(rod(random, (0, 0, z), tip, (0.025, 0.01)))
    points = np.concatenate(parts)
    return points + random.normal(0, 0.002, points.shape)


@pytest.fixture(scope="module")
def wood():
    """Points, and their true labels. Shrubs hide the ground, and one stands against a stem."""
    random = np.random.default_rng(0)
    floor = random.uniform(-6, 6, (9000, 2))
    parts = {}
    for number, (x, y, size) in enumerate(TREES, 1):
        parts[number] = conifer(number) * size + [x, y, level(x, y)]
    shrubs = np.array([[-3.4, -2], [2, 0], [-3, 3]])
    parts[0] = np.concatenate(
        [random.normal([*at, level(*at) + 0.9], 0.3, (1500, 3)) for at in shrubs]
        + [random.uniform([-6, -6, -8], [6, 6, -4], (15, 3))]
    )
    floor = floor[np.linalg.norm(floor[:, None] - shrubs, axis=2).min(axis=1) > 0.7]
    parts[GROUND] = np.c_[floor, level(*floor.T) + random.normal(0, 0.01, len(floor))]
    points = np.concatenate(list(parts.values()))
    label = np.repeat(list(parts), [len(each) for each in parts.values()])
    return points[points[:, 0] < 6] + OFFSET, label[points[:, 0] < 6]


def scanned(*scans, **options):
    chosen = ScanOptions(**options)
    sources = [
        Source.of_file(each, chosen) if isinstance(each, Path) else Source.of_points("", each)
        for each in scans
    ]
    return sources, finish(find_trees(sources, chosen))


def rows_of(plot):
    text = inventory_csv([tree.wood.measures for tree in plot.trees])
    return list(csv.DictReader(io.StringIO(text)))


def column(plot, *names):
    return np.array([[float(row[name]) for name in names] for row in rows_of(plot)]).squeeze()


def surveyed(points):
    return finish(survey(Cloud.of(points), ScanOptions()))


def las(path, points, **fields):
    file = laspy.create(point_format=1, file_version="1.2")
    file.header.offsets, file.header.scales = np.floor(points.min(axis=0)), [0.001] * 3
    file.x, file.y, file.z = points.T
    for name, values in fields.items():
        if name not in file.point_format.dimension_names:
            file.add_extra_dim(laspy.ExtraBytesParams(name, values.dtype))
        file[name] = values
    file.write(path)
    return path


@pytest.fixture(scope="module")
def plot(wood):
    return scanned(wood[0])[1]


def test_each_tree_is_found_in_its_place_with_its_sizes(plot):
    x, y, size = TREES.T
    feet = np.c_[x, y, level(x, y)] + OFFSET
    assert column(plot, "x", "y", "z") == pytest.approx(feet, abs=0.05, rel=0)
    assert [tree.place for tree in plot.trees] == pytest.approx(feet - plot.origin, abs=0.05)
    assert column(plot, "height_m") == pytest.approx(12 * size, abs=0.15)
    assert column(plot, "dbh_m") == pytest.approx(0.3 * size - 0.27 * 1.3 / 12, abs=0.005)
    volume, uncertainty = column(plot, "volume_m3", "volume_uncertainty_m3").T
    assert volume[:3] == pytest.approx(0.35 * size[:3] ** 3, rel=0.08)
    assert (np.abs(volume - 0.35 * size**3) < uncertainty).all() and (
        uncertainty < volume / 3
    ).all()
    assert [row["flags"] for row in rows_of(plot)] == ["", "", "", "edge"]


def test_the_terrain_follows_the_ground_under_shrubs_and_over_echoes(plot):
    x, y, z = (plot.terrain.mesh()[0] + plot.origin - OFFSET).T
    assert np.quantile(np.abs(z - level(x, y)), 0.97) < 0.06


def test_points_are_labelled_with_their_tree(wood, plot):
    for label, least in ((1, 0.95), (2, 0.93), (3, 0.97), (4, 0.97), (GROUND, 0.97), (0, 0.7)):
        assert np.mean(plot.labels[0][wood[1] == label] == label) > least, label


def test_tiles_in_any_format_and_order_are_one_plot(wood, plot, tmp_path):
    points, west = wood[0], wood[0][:, 0] < OFFSET[0] - 0.3  # through the second stem
    np.savetxt(tmp_path / "west.xyz", points[west], "%.4f")
    sources, tiled = scanned(las(tmp_path / "east.laz", points[~west]), tmp_path / "west.xyz")
    names = "x", "y", "z", "dbh_m"
    assert column(tiled, *names) == pytest.approx(column(plot, *names), abs=0.02, rel=0)
    finish(write_labelled(sources, tiled.labels, tmp_path / "all.las"))
    written = laspy.read(tmp_path / "all.las")
    assert np.abs(written.xyz - np.r_[points[~west], points[west]]).max() < 0.001
    assert np.mean(written.treeID == np.r_[wood[1][~west], wood[1][west]].clip(0)) > 0.93


def test_a_labelled_las_keeps_its_records_and_its_ids_are_used(wood, tmp_path):
    points, label = wood
    ids = np.array([0, 70, 5, 0, 9, 2**31 - 1], np.int32)[label]  # The third tree has none.
    index = np.arange(len(points))
    fields = {"intensity": index % 999, "withheld": index % 50 == 0, "Tree_ID": ids}
    sources, plot = scanned(las(tmp_path / "a.las", points, **fields))
    assert column(plot, "tree", "x") == pytest.approx(
        np.c_[[5, 9, 70], TREES[[1, 3, 0], 0] + OFFSET[0]], abs=0.03, rel=0
    )
    finish(write_labelled(sources, plot.labels, tmp_path / "b.laz"))
    before, after = laspy.read(tmp_path / "a.las"), laspy.read(tmp_path / "b.laz")
    for name in ("X", "Y", "Z", *fields):
        assert np.array_equal(before[name], after[name])
    expected = np.where((label > 0) & (index % 50 > 0), ids, 0)
    assert np.array_equal(after.treeID, expected)
    assert np.mean(np.asarray(after.classification)[label == GROUND] == 2) > 0.95
    with pytest.raises(PlantSimError, match="overwrite the input"):
        require_labellable(sources, tmp_path / "a.las")


def test_ids_are_read_by_name_from_text_and_ply(tmp_path):
    (tmp_path / "a.csv").write_text("x;y;z;treeID;seg\n0;0;0,5;7;1\n1;0;0;NA;2\n1;1;1;-1;3\n")
    properties = "".join(f"property float {name}\n" for name in ("x", "y", "z", "scalar_treeID"))
    (tmp_path / "a.ply").write_text(
        f"ply\nformat ascii 1.0\nelement vertex 1\n{properties}end_header\n0 0 0 4\n"
    )

    def ids(name, field):
        return finish(read_scan(tmp_path / name, "m", field)).tree.tolist()

    assert (ids("a.csv", "auto"), ids("a.csv", "Seg")) == ([7, 0, 0], [1, 2, 3])
    assert (ids("a.ply", "auto"), ids("a.ply", "none")) == ([4], [0])
    (tmp_path / "b.csv").write_text("tree,x,y,z\noak,0,0,0\noak,1,0,0\n")
    assert ids("b.csv", "auto") == [0, 0]
    with pytest.raises(PlantSimError, match="oak"):
        ids("b.csv", "tree")
    with pytest.raises(PlantSimError, match=r"no field 'stem'.*seg"):
        ids("a.csv", "stem")


def test_tiles_that_each_count_from_one_keep_their_trees_apart(tmp_path):
    paths = []
    for x in (0, 20):
        points = np.r_[conifer(0)[::3], conifer(0)[::3] + np.array([8, 0, 0])] + [x, 0, 0]
        ids = np.repeat(np.int32([1, 2]), len(points) // 2)
        paths.append(las(tmp_path / f"{x}.las", points, treeID=ids))
    assert column(scanned(*paths)[1], "tree", "x") == pytest.approx(
        np.array([[1, 0], [2, 8], [3, 20], [4, 28]]), abs=0.02
    )


@pytest.mark.parametrize("away", [0, 1.5])
def test_files_of_single_trees_come_out_as_they_do_alone(bark, wood_alone, tmp_path, away):
    other = las(tmp_path / "=b.las", conifer(1)[::2] + np.array([away, 0, 0]))
    plot = scanned(bark[0], other)[1]
    assert plot.trees[0].wood.measures["volume_m3"] == wood_alone.measures["volume_m3"]
    assert column(plot, "x") == pytest.approx([0, away], abs=0.02)
    assert rows_of(plot)[1]["file"] == "'=b.las"
    apart = plot.trees[1].place[0] - plot.trees[0].place[0]
    assert apart == pytest.approx(away, abs=0.03) if away else apart > 4


@pytest.fixture(scope="module")
def wood_alone(bark, scan):
    return scan(bark[0])


def test_one_tree_gives_what_it_gives_alone_also_from_two_stations(bark, wood_alone):
    points, normals = bark
    plot = scanned(points)[1]
    assert plot.terrain is None
    assert np.array_equal(plot.trees[0].wood.skeleton.position, wood_alone.skeleton.position)
    both = scanned(points[normals[:, 0] < 0], points[normals[:, 0] >= 0])[1]
    assert both.terrain is None and column(both, "dbh_m") == pytest.approx(0.4, rel=0.02)


@pytest.mark.parametrize(
    ("away", "size", "ground"), [(2.5, 1, True), (9, 0.4, False), (7, 0.4, True)]
)
def test_several_trees_are_never_reported_as_one(bark, away, size, ground):
    floor = np.random.default_rng(0).uniform(-9, 9, (12_000 * ground, 3)) * [1, 1, 0]
    found = surveyed(np.r_[bark[0], bark[0] * size + [away, 0, 0], floor])
    assert is_plot(found) and len(found.sites) == 2


def test_two_bare_poles_are_two_trees():
    random = np.random.default_rng(0)
    poles = [rod(random, (x, 0, 0), (x, 0, top), (0.12, 0.01), 2000) for x, top in ((0, 6), (5, 8))]
    found = surveyed(np.concatenate(poles))
    assert is_plot(found) and len(found.sites) == 2


def test_a_twin_stem_a_post_and_a_bush_make_no_plot(bark):
    random = np.random.default_rng(1)
    post, bush = rod(random, (6, 6, 0), (6, 6, 6), (0.08, 0.08)), random.normal(0, 0.4, (3000, 3))
    floor = random.uniform(-9, 9, (12_000, 3)) * [1, 1, 0]
    twin = bark[0] * [-1, -1, 0.9] + [0.5, 0, 0]
    assert not is_plot(surveyed(np.r_[bark[0], twin, post, np.add(bush, [-5, 5, 1]), floor]))


def test_crowns_that_hide_their_stems_are_trees_too():
    random = np.random.default_rng(2)
    depth, turn, out = random.random((3, 12_000)) ** [[0.5], [1], [0.3]]
    cone = np.c_[
        2 * depth * out * np.cos(7 * turn), 2 * depth * out * np.sin(7 * turn), 9 - 9 * depth
    ]
    floor = random.uniform(-9, 9, (6000, 3)) * [1, 1, 0]
    plot = scanned(np.r_[cone, np.add(cone, [5, 0, 0]), floor])[1]
    assert column(plot, "x", "y", "height_m") == pytest.approx(
        np.array([[0, 0, 9], [5, 0, 9]]), abs=0.3
    )
    assert [row["flags"] for row in rows_of(plot)] == ["stem_unseen"] * 2
    with pytest.raises(PlantSimError, match="neither ground nor stems"):
        scanned(np.r_[cone, np.add(cone, [7, 0, 0])] * [1, 1, -1])


def test_a_stem_seen_only_above_breast_height_is_flagged(wood):
    points = wood[0] - OFFSET
    near = np.hypot(*(points[:, :2] - TREES[1, :2]).T) < 0.2
    plot = scanned(points[~(near & (points[:, 2] < 2.2)) & (points[:, 0] < 2)])[1]
    assert [row["flags"] for row in rows_of(plot)] == ["", "stem_poorly_seen"]


def test_from_the_air_each_crown_gets_a_tree_and_a_roof_none(tmp_path):
    random = np.random.default_rng(3)
    feet = np.indices((3, 2)).reshape(2, -1).T * 7.0 + random.uniform(-0.7, 0.7, (6, 2))
    height, plan = random.uniform(15, 24, 6), random.uniform(-6, 20, (7000, 2))
    away = np.linalg.norm(plan[:, None] - feet, axis=2)
    canopy = np.where(away < 3.8, height + level(*feet.T) - 2 * away, -np.inf).max(axis=1)
    z = np.where(np.isfinite(canopy) & (random.random(7000) < 0.85), canopy, level(*plan.T))
    roof = plan[:, 1] > 15
    points = np.c_[plan, np.where(roof, 14, z)]
    plot = scanned(las(tmp_path / "a.las", points, classification=np.uint8(6) * roof))[1]
    order = np.argsort(feet[:, 0])
    assert column(plot, "x", "y") == pytest.approx(feet[order], abs=0.4)
    assert column(plot, "height_m") == pytest.approx(height[order], abs=0.8)
    assert {row["flags"] for row in rows_of(plot)} == {"stem_unseen"}
    for tree in plot.trees:
        assert 2 < np.abs(tree.wood.skeleton.position[:, :2]).max() < 5


def test_the_inventory_is_in_the_scans_own_axes_and_unit(wood, plot):
    turned = (wood[0] - OFFSET)[:, [0, 2, 1]] * [100, 100, -100]
    feet = (column(plot, "x", "y", "z") - OFFSET)[:, [0, 2, 1]] * [100, 100, -100]
    found = scanned(turned[::2], up="y", unit="cm")[1]
    assert column(found, "x", "y", "z") == pytest.approx(feet, abs=4)


def test_what_is_no_plot_is_refused_with_the_cause(wood, tmp_path, monkeypatch):
    points, label = wood
    path = las(tmp_path / "a.las", points[:100])
    monkeypatch.setattr(plots, "MOST_TREES", 3)
    for scans, options, cause in (
        ([], {}, "no scan"),
        ([path, path], {}, "given twice"),
        ([conifer(0)[:, [0, 2, 1]] * [0.5, 3, 0.5]], {}, "up axis"),
        ([points], {}, "holds 4 trees"),
        ([(points - OFFSET) * 1000], {}, "--unit mm"),
        ([points[label == GROUND]], {"content": "plot"}, "no tree"),
    ):
        with pytest.raises(PlantSimError, match=cause):
            scanned(*scans, **options)


@pytest.mark.parametrize(
    ("name", "heights"),
    [("four_trees", [10] * 4), ("two_apart", [3.7, 4.8]), ("three_on_slope", [3.7, 22, 7.1])],
)
def test_small_plots(shared_data, name, heights):
    plot = scanned(shared_data.parent / "cases" / f"{name}.laz")[1]
    assert column(plot, "height_m") == pytest.approx(heights, rel=0.02)
    assert {row["flags"] for row in rows_of(plot)} == {""}
    if name == "four_trees":
        assert column(plot, "volume_m3") == pytest.approx(0.37, rel=0.05)


def test_real_plots(shared_data):
    def sites(name):
        cloud = finish(read_scan(shared_data / "clouds" / name, "m", "auto"))
        found = finish(survey(cloud, ScanOptions()))
        assert is_plot(found)
        return found.sites, found.origin

    pines, _ = sites("treeiso_pine_tls.laz")
    assert len(pines) == 14 and all(site.stems for site in pines)  # as rings in a slice at 2 m
    crowns, origin = sites("chablais3_als.laz")
    tops = np.array([[*(site.foot + origin)[:2], site.height] for site in crowns])
    inventory = shared_data / "clouds" / "chablais3_inventory.csv"
    field = np.loadtxt(inventory, delimiter=",", skiprows=1, usecols=(0, 1, 3))
    apart = np.linalg.norm(field[field[:, 2] >= 20, None] - tops, axis=2).min(axis=1)
    assert np.mean(apart < 3) > 0.7


@pytest.mark.parametrize(
    "name", ["adtree_tree33.xyz", "amsterdam_ahn_121913_487434.las", "pytlidar_tree_2.las"]
)
def test_real_single_trees_are_no_plots(shared_data, name):
    assert not is_plot(
        surveyed(finish(read_scan(shared_data / "clouds" / name, "m", "none")).points)
    )


def test_files_over_a_limit_or_without_a_tree_are_refused(wood, tmp_path, monkeypatch):
    tiles = [las(tmp_path / f"{name}.las", wood[0][:40]) for name in "ab"]
    with pytest.raises(PlantSimError, match=r"^a: a tree needs at least 50"):
        scanned(*tiles, content="tree")
    with pytest.raises(PlantSimError, match="at most 2,000 files"):
        scanned(*[wood[0]] * 2001)
    with pytest.raises(PlantSimError, match=r"must end in \.las or \.laz"):
        require_labellable([], tmp_path / "trees.ply")
    monkeypatch.setattr(plots, "MOST_POINTS", 79)
    with pytest.raises(PlantSimError, match="over 79 points in all"):
        scanned(*tiles, content="plot")


def test_a_scene_takes_fewer_trees_than_an_inventory(wood, monkeypatch):
    monkeypatch.setattr(plots, "MOST_IN_SCENE", 3)
    with pytest.raises(PlantSimError, match="holds 4 trees; a scene takes 3, and --inventory"):
        finish(find_trees([Source.of_points("", wood[0])], ScanOptions(), for_scene=True))
