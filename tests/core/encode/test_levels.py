import numpy as np
import pytest
from scipy.spatial import ConvexHull

from plantsim.core.base.arrays import floats, ints, singles
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.encode.game.carding import on_anchors
from plantsim.core.encode.game.clusters import clumps
from plantsim.core.encode.game.crowns import Crown
from plantsim.core.encode.game.drawing import View, covering
from plantsim.core.encode.game.outlines import outlines, reaches
from plantsim.core.encode.game.pieces import pieces_of
from plantsim.core.encode.gltf.parameters import ExportParameters
from plantsim.core.encode.gltf.parts import Anchors, Look, Points, Triangles, part_of, shoot_part

WHITE = Look("White", np.ones((1, 1, 4), np.float32))
FRONT = floats([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def soup(corners, colour=1.0):
    points = singles(corners).reshape(-1, 3)
    faces = ints(np.arange(len(points))).reshape(-1, 3)
    uv, colours = np.zeros((len(faces), 3, 2), np.float32), singles(0 * points + colour)
    return Triangles(points, 0 * points, colours, faces, uv, faces[:, 0] * 0)


def loose(corners):
    mesh = soup(corners)
    part = part_of(mesh, np.ones(len(mesh.corners), bool), WHITE)
    return pieces_of(floats(mesh.positions), [part], ints(np.arange(len(mesh.positions)) // 3))


def ball_of_shoots(width, count=300):
    """Combs of 23 blades, each on an anchor that is turned at random."""
    random = np.random.default_rng(1)
    x = np.linspace(0.02, 0.3, 23)[:, None, None] * [1, 0, 0]
    blades = x + np.array([[0, -0.05, 0], [width, -0.05, 0], [0.02, 0.05, 0]])
    shoots = [[shoot_part(soup(blades, (0.1, 0.3, 0)), np.ones(23, bool), WHITE)]]
    arms = np.linalg.qr(random.normal(size=(count, 3, 3)))[0] * [[0], [0.05], [0.05]]
    mesh = soup(arms + random.normal(size=(count, 1, 3)))
    anchors = Anchors(ints(3 * np.arange(count)), ints([0] * count), np.ones(count))
    positions = floats(mesh.positions)
    return pieces_of(positions, [], ints([]), shoots, (anchors, mesh)), positions


def test_pieces_cover_what_beers_law_gives_for_scattered_leaves():
    random = np.random.default_rng(0)
    corners = random.uniform(size=(30_000, 1, 3)) + random.normal(size=(30_000, 3, 3)) * 0.005
    pieces = loose(corners)
    view = View(ints(np.arange(30_000)), FRONT, floats([0.1, 0.1]), floats([0.8, 0.8]))
    covered = finish(covering(pieces, view, 300)) / 0.64
    assert covered == pytest.approx(1 - np.exp(-pieces.area.sum() / 2), rel=0.02)


@pytest.mark.parametrize(
    ("width", "allowed"), [(0.01, 0.15), (0.001, 0.4)], ids=["leaves", "needles under a texel"]
)
def test_cards_cover_as_much_as_their_shoots_at_every_mipmap(width, allowed):
    pieces, mesh = ball_of_shoots(width)
    part = finish(on_anchors(pieces, Crown.of(pieces), 300, [], mesh, 64))
    corners = Points.of([part]).posed(mesh)[part.triangles]
    shown = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1) / 2
    shares = np.random.default_rng(0).dirichlet([1, 1, 1], size=(len(corners), 30))
    uv, opacity = shares @ part.uv[part.triangles], part.opacity[part.triangles[:, :1]]
    alpha, colour = part.look.colour[..., 3], part.look.colour[part.look.colour[..., 3] > 0]
    for _ in range(4):
        column, row = (uv * alpha.shape[::-1]).astype(int).transpose(2, 0, 1)
        passed = (alpha[row, column] * opacity >= part.look.cutoff).mean(axis=1)
        assert passed @ shown == pytest.approx(pieces.area.sum(), rel=allowed)
        alpha = alpha.reshape(len(alpha) // 2, 2, -1, 2).mean(axis=(1, 3))
    assert colour[:, 1] / colour[:, 0] == pytest.approx(3, rel=1e-3)  # no dark rims


def test_a_crown_is_darker_within_and_its_normals_point_out():
    random = np.random.default_rng(0)
    centres = random.uniform(-1, 1, size=(8000, 1, 3))
    centres = centres[np.linalg.norm(centres[:, 0], axis=1) < 1]
    crown = Crown.of(loose(centres + random.normal(size=(len(centres), 3, 3)) * 0.06))
    top, side, middle = crown.shade(floats([[0, 0, 0.95], [0.95, 0, 0], [0, 0, 0]]))
    assert top > side > middle and middle < top / 2
    east, west = crown.normals(floats([[0.9, 0, 0], [-0.9, 0, 0]]))
    assert east[0] > 0.8 and west[0] < -0.8


def test_an_outline_holds_every_opaque_pixel_and_little_else():
    y, x = (np.mgrid[:80, :120] + 0.5) / [[[80]], [[120]]]
    opaque = (np.abs(x - y) < 0.2) & (np.hypot(x - 0.5, y - 0.5) < 0.45)
    (outline,) = outlines(reaches(opaque)[None], 5)
    hull, points = ConvexHull(outline), np.c_[x[opaque], y[opaque]]
    assert (points @ hull.equations[:, :2].T + hull.equations[:, 2] < 0).all()
    assert hull.volume < 1.3 * opaque.mean() and outline.min() >= 0 and outline.max() <= 1


def test_clumps_find_separate_groups():
    random = np.random.default_rng(0)
    group = random.integers(8, size=500)
    points = floats(list(np.ndindex(2, 2, 2)))[group] + random.normal(size=(500, 3)) * 0.05
    assert len(set(zip(clumps(points, np.ones(500), 8), group, strict=True))) == 8
    assert clumps(np.zeros((5, 3)), np.ones(5), 3).tolist() == [0] * 5


@pytest.mark.parametrize(
    "lods", ["9000,800", "9000, 800", "9000 800", (9000, 800), ["9000", "800"]]
)
def test_levels_are_given_as_text_or_as_numbers(lods):
    assert ExportParameters(lods=lods).budgets() == (9000, 800)


@pytest.mark.parametrize("lods", ["15,000", "800,9000", "99", "2000000", "many", "1e4", -5, 5.5])
def test_other_levels_are_refused(lods):
    with pytest.raises(PlantSimError, match="lods must be"):
        ExportParameters(lods=lods)
