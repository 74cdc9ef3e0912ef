import json

import numpy as np
import pytest

from plantsim.core.base.attachments import Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.foliage import outlines
from plantsim.core.foliage.blades import DRAWS, blade
from plantsim.core.foliage.forms import form_names, parse_form, shipped_form
from plantsim.core.foliage.fruit import FRUITS, fruit_mass, fruits
from plantsim.core.foliage.parameters import Foliage
from plantsim.core.foliage.sprays import leafy_spray

BLADES = [name for name in form_names() if parse_form(shipped_form(name)).build == "blade"]


def form(**keys):
    return Text("mine.json", json.dumps(keys))


@pytest.mark.parametrize("name", BLADES)
def test_the_cut_out_has_the_blades_area_and_lies_on_its_mesh(name):
    shape = parse_form(shipped_form(name))._replace(leaflets=(1, 1, 0))
    alpha, leaf = outlines.texture(shape)[..., 3], blade(shape, 0, np.zeros((1, DRAWS)))
    length = 1 - min(0, *(point[0] for point in shape.margin))
    assert alpha.mean() * length / outlines.ACROSS == pytest.approx(
        outlines.blade_area(shape), rel=0.02
    )

    a, b, c = leaf.uv.transpose(1, 0, 2)
    assert (np.linalg.det(np.stack([b - a, c - a], axis=1)) < 0).all()  # None is folded over.
    v, u = (np.argwhere(alpha > 0.9)[40::23] + 0.5).T / outlines.SIDE
    start, edge = leaf.uv, np.roll(leaf.uv, -1, axis=1) - leaf.uv
    way = np.c_[u, v][:, None, None] - start
    turn = edge[..., 0] * way[..., 1] - edge[..., 1] * way[..., 0]
    covered = ((turn >= -1e-4).all(axis=2) | (turn <= 1e-4).all(axis=2)).any(axis=1)
    assert covered.mean() > 0.97


def test_a_diamond_has_half_its_box():
    diamond = parse_form(form(margin=[[0.25, 0.1, 1], [0.5, 0.2, 1]]))
    assert outlines.blade_area(diamond) == pytest.approx(0.2, rel=0.03)


def test_teeth_are_as_many_as_asked():
    smooth = {"margin": [[0.2, 0.3], [0.7, 0.3]]}
    plain, toothed = (
        outlines.margin(parse_form(form(**smooth, teeth=[20, depth])), 1) for depth in (0, 0.05)
    )
    cut = np.linalg.norm(toothed - plain, axis=1) > 0.015
    assert 16 <= (np.diff(cut.astype(int)) > 0).sum() <= 20  # The foot has none.


def test_a_compound_leaf_has_its_leaflets_and_no_two_leaves_are_alike():
    ash, draws = parse_form(shipped_form("ash")), np.random.default_rng(0).normal(size=(2, DRAWS))
    whole, single = blade(ash, 10, draws), blade(ash._replace(leaflets=(1, 1, 0)), 10, draws)
    assert len(whole.triangles) // len(single.triangles) == 11
    assert np.abs(single.vertices[0] - single.vertices[1]).max() > 0.02


def test_a_form_of_ones_own_takes_the_place_of_the_shape(grow):
    narrow = form(margin=[[0.3, 0.03], [0.7, 0.03]])
    usual, own = (grow("beech", height=2, leaf_form=each) for each in (None, narrow))
    assert own.surface_materials[2].form == narrow
    assert own.organs.area.sum() > 0
    assert own.shapes.part.max() * len(own.organs) > 3 * usual.shapes.part.max() * len(usual.organs)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (Text("mine.json", "{oak"), "line 1"),
        (Text("mine.json", "[1]"), "no leaf form"),
        (form(), "needs a margin"),
        (form(magrin=[]), "'magrin' is not one of"),
        (form(margin=[[0.2, 9], [0.5, 0.2]]), "margin takes"),
        (form(margin=[[0.2, 0.2]] * 41), "40 points"),
        (form(build="spray", spacing=0), "spacing takes"),
        (form(build="whips"), "three widths"),
    ],
)
def test_a_bad_form_is_refused_by_name_and_cause(text, cause):
    with pytest.raises(PlantSimError, match=f"mine.json.*{cause}"):
        parse_form(text)


@pytest.mark.parametrize("kind", [name for name, each in FRUITS.items() if not each.rough])
def test_fruit_weighs_about_what_its_mesh_holds(kind):
    foliage = Foliage(fruit_size=0.05, fruit_form=kind, season=0.6)
    shape = fruits(foliage, np.zeros((1, 3)), 0).shapes
    volume = np.linalg.det(shape.vertices[shape.triangles]).sum() / 6
    assert 0.5 < 800 * volume / fruit_mass(foliage) <= 1  # Its few sides lie within the circle.


def test_leaves_smaller_than_the_fruit_feed_as_many_for_their_area():
    sprays = [
        leafy_spray(Foliage(fruit_size=0.06, leaf_size=size, shoot_leaves=6), shoots, 0)
        for size, shoots in ((0.06, 50), (0.03, 200))
    ]
    assert sprays[0].area == pytest.approx(sprays[1].area, rel=0.05)
    assert [spray.fruits for spray in sprays] == [5, 5]


def test_a_margin_that_crosses_itself_is_refused():
    with pytest.raises(PlantSimError, match="margin crosses itself"):
        knot = parse_form(form(margin=[[0.9, 0.1, 1], [0.1, 0.4, 1], [0.9, 0.4, 1], [0.1, 0.1, 1]]))
        blade(knot, 10, np.zeros((1, DRAWS)))
