import math
import random

import numpy as np
import pytest

from plantsim.core.base.attachments import Text
from plantsim.core.base.progress import finish
from plantsim.core.grow.lsystem.grower import derived_text, grow_lsystem
from plantsim.core.grow.lsystem.parameters import LSystemParameters

WEED = "F\nF -> F[+F]F[-F]F"


def drawn(body, seed=0, **changes):
    settings = {"turn_scatter": 0, "unflatten": False} | changes
    return finish(grow_lsystem(LSystemParameters(Text("test", body), **settings), seed))


def branches(body):
    skeleton = drawn(body).skeleton
    runs = np.split(np.round(skeleton.position, 6), skeleton.branch_start[1:-1])
    return [[tuple(point) for point in run] for run in runs]


@pytest.mark.parametrize(
    ("word", "tip"),
    [
        ("F(2)", (0, 0, 2)),
        ("F+(90)F", (-1, 0, 1)),
        ("F-(90)F", (1, 0, 1)),
        ("F^(90)F", (0, -1, 1)),
        ("F&(90)F", (0, 1, 1)),
        ("F/(90)+(90)F", (0, -1, 1)),
        ("F\\(90)+(90)F", (0, 1, 1)),
        ("F+(90)/(33)$^(90)F", (0, 0, 2)),
        ("F+(90)|F", (1, 0, 1)),
        ("F+(90)@Droop(30)F", (-math.sqrt(0.75), 0, 0.5)),
        ('F(1)"(0.5)F;(2)+H', (-0.025 * math.sin(math.radians(50)), 0, 1.05 + 0.01607)),
        ("F%F", (0, 0, 1)),
        ("F(3)+(135)@Floor(2)FFFF", (-math.sqrt(0.5), 0, 3 - math.sqrt(0.5))),
    ],
)
def test_commands_move_as_named(word, tip):
    assert drawn(f"axiom: {word}").skeleton.position[-1] == pytest.approx(tip, abs=1e-5)


def test_positions_match_a_turtle_made_of_matrices():
    word = derived_text("A\nA -> F[&(31)/(50)A]-(12)\\(77)F[^(40)+(25)A]F", 5).replace("A", "")
    planes = {"+": (0, 1, 1), "-": (0, 1, -1), "^": (0, 2, 1), "&": (0, 2, -1)}
    planes |= {"/": (1, 2, 1), "\\": (1, 2, -1)}
    here, frame = np.zeros(3), np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0.0]])
    stack, points = [], [here]
    for at, symbol in enumerate(word):
        if symbol == "F":
            here = here + frame[:, 0]
            points.append(here)
        elif symbol == "[":
            stack.append((here, frame))
        elif symbol == "]":
            here, frame = stack.pop()
        elif symbol in planes:
            a, b, sign = planes[symbol]
            angle, turn = sign * math.radians(int(word[at + 2 : at + 4])), np.eye(3)
            turn[a, a] = turn[b, b] = math.cos(angle)
            turn[b, a], turn[a, b] = math.sin(angle), -math.sin(angle)
            frame = frame @ turn
    position = drawn(f"axiom: {word}").skeleton.position
    assert len(position) == len(points)
    assert np.linalg.norm(position[:, None] - points, axis=2).min(axis=0).max() < 1e-9


@pytest.mark.parametrize("vector", ["0, -1, 0", "0 0 -1"])
def test_tropism_turns_by_elasticity_times_torque(vector):
    position = drawn(f"tropism: {vector}\nelasticity: 0.2\naxiom: +(60)FF").skeleton.position
    lean = math.radians(60) + 0.2 * math.sin(math.radians(60))
    assert position[2] - position[1] == pytest.approx((-math.sin(lean), 0, math.cos(lean)))


def test_an_axis_is_what_continues_outside_the_brackets():
    assert branches("axiom: F[FFF]+(90)F") == [
        [(0, 0, 0), (0, 0, 1), (-1, 0, 1)],
        [(0, 0, 2), (0, 0, 3), (0, 0, 4)],
    ]


def test_the_larger_fork_takes_over_an_axis_that_ends():
    assert branches("axiom: F[+(90)F][-(90)FF]") == [
        [(0, 0, 0), (0, 0, 1), (1, 0, 1), (2, 0, 1)],
        [(-1, 0, 1)],
    ]


@pytest.mark.parametrize(
    ("word", "heights"),
    [
        ("F[F]F", [0, 1, 2]),
        ("F[F(2)]F", [0, 1, 2, 3]),
        ("F[F]F(2)", [0, 1, 2, 3]),
        ("FF|F|F", [0, 1, 2]),
        ("F(0)FF(0)F(1e-9)F", [0, 1, 2]),
        ("FfF", [0, 1, 2, 3]),
        ("f(5)F", [0, 1]),
    ],
)
def test_overlaps_jumps_and_standstills_leave_one_clean_stem(word, heights):
    assert branches(f"axiom: {word}") == [[(0, 0, height) for height in heights]]


def test_moves_over_the_ground_start_new_stems():
    skeleton = drawn("axiom: [F][+(90)f-(90)F]F(0)[-(90)f(2)+(90)F]").skeleton
    roots = skeleton.position[skeleton.parent < 0]
    assert roots == pytest.approx(np.array([(0, 0, 0), (-1, 0, 0), (2, 0, 0)]))


def test_widths_are_diameters_and_pixel_widths_are_rescaled():
    assert drawn("axiom: !(0.2)F!F F(1,0.05)").skeleton.radius == pytest.approx(
        [0.1, 0.1, 0.07, 0.025]
    )
    radius = drawn("axiom: !(10)F!(5)F").skeleton.radius
    assert radius[0] < 0.1 and radius[2] == pytest.approx(radius[0] / 2)
    assert not drawn("axiom: F!F").has_widths


def test_leaves_take_the_turtles_place_and_frame():
    drawing = drawn("axiom: F[&(90)L(2)]F[~K(4)]F[{-f+f+F}]L(0)")
    assert list(drawing.leaf_place) == [1, 2, 3] and len(drawing.skeleton) == 4
    assert drawing.leaf_rotation[0] == pytest.approx(np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]))
    assert drawing.leaf_scale == pytest.approx([1, 2, 0.5])


def test_interpretation_rules_apply_only_when_drawing():
    body = "n=2\nA\nA -> IA\nhomomorphism\nI -> F(2)"
    assert derived_text(body) == "IIA"
    assert branches(body) == [[(0, 0, 0), (0, 0, 2), (0, 0, 4)]]


def test_a_bare_textbook_grammar_gives_a_full_round_plant_that_varies_with_the_seed():
    first, second = (finish(grow_lsystem(LSystemParameters(Text("a", WEED)), s)) for s in (1, 2))
    width, depth, _ = np.ptp(first.skeleton.position, axis=0)
    assert len(first.skeleton) == 3126 and 0.4 < width / depth < 2.5
    assert not np.allclose(first.skeleton.position, second.skeleton.position, atol=1)
    assert np.ptp(drawn(WEED).skeleton.position[:, 1]) == 0


def test_parameters_override_the_grammars_settings():
    position = drawn("n=9\nangle: 10\nA\nA -> F+A", iterations=2, turn_angle=90).skeleton.position
    assert position[-1] == pytest.approx((-1, 0, 1))


@pytest.mark.parametrize("size", ["1e-9", "1e30"])
def test_any_unit_of_length_gives_a_valid_skeleton(size):
    assert len(drawn(f"axiom: F({size})+F({size})").skeleton) == 3


def test_scribbles_on_a_grid_give_valid_skeletons():
    """Right angles and whole steps overlap, retrace and split strokes in every way."""
    chance = random.Random(1)

    def scribble(depth):
        moves = ["F", "F", "F(2)", "F(3)", "F(-1)", "F(0)", "f", "+", "&", "|", "L"]
        return "".join(
            f"[{scribble(depth - 1)}]" if depth and chance.random() < 0.3 else chance.choice(moves)
            for _ in range(6)
        )

    for _ in range(300):
        drawing = drawn(f"angle: 90\naxiom: F{scribble(3)}")
        drawing.skeleton.validate()
        assert drawing.skeleton.segment_length[drawing.skeleton.parent >= 0].min() > 0.99
        assert (drawing.leaf_place >= 0).all()
