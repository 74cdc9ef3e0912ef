import math
import re

import pytest

from plantsim.core.base.errors import PlantSimError
from plantsim.core.grow.lsystem.grower import derived_text

PARAMETRIC = """B(2)A(4,4)
A(x,y): y<=3 -> A(x*2,x+y)
A(x,y): y>3 -> B(x)A(x/y,0)
B(x): x<1 -> C
B(x): x>=1 -> B(x-1)"""


def test_parametric_derivation_of_the_book():
    assert [derived_text(PARAMETRIC, n) for n in range(5)] == [
        "B(2)A(4,4)",
        "B(1)B(4)A(1,0)",
        "B(0)B(3)A(2,1)",
        "CB(2)A(4,3)",
        "CB(1)A(8,7)",
    ]


@pytest.mark.parametrize("rules", ["b<a -> b\nb -> a", "a -> a\nb -> a\nb<a -> b"])
def test_a_signal_travels_and_contexts_take_precedence(rules):
    assert [derived_text(f"baaaaaaa\n{rules}", n) for n in (1, 2)] == ["abaaaaaa", "aabaaaaa"]


@pytest.mark.parametrize(
    ("axiom", "rules", "symbols", "strokes"),
    [
        ("F", {"F": "F[+F]F[-F]F"}, 7811, 3125),
        ("X", {"X": "F-[[X]+X]+F[+FX]-X", "F": "FF"}, 6263, 1488),
    ],
)
def test_bracketed_derivations_equal_string_replacement(axiom, rules, symbols, strokes):
    expected = axiom
    for _ in range(5):
        expected = expected.translate(str.maketrans(rules))
    word = derived_text("\n".join([axiom, *(f"{a} -> {b}" for a, b in rules.items())]), 5)
    assert (word, len(word), word.count("F")) == (expected, symbols, strokes)


@pytest.mark.parametrize(
    ("grammar", "expected"),
    [
        ("ABC[DE][SG[HI[JK]L]MNO]\nBC < S > G[H]M -> X", "ABC[DE][XG[HI[JK]L]MNO]"),
        ("A[B]C\nB < C -> X", "A[B]C"),
        ("A[B]C\nA < C -> X\nA < B -> Y", "A[Y]X"),
        ("A[B]C\nA > C -> X", "X[B]C"),
        ("A[B]C\nA > B -> X", "A[B]C"),
        ("[A]C\nA > C -> X", "[A]C"),
        ("A[B][C]D\nA > [B][C]D -> X", "X[B][C]D"),
        ("A+B\nA < B -> X", "A+B"),
        ("ignore: + -\nA+[-B]\nA < B -> X", "A+[-X]"),
        ("consider: AB\nAF+B\nA > B -> X", "XF+B"),
        ("A(1)B(2)C(3)\nA(x) < B(y) > C(z) : x+y+z > 5 -> B(x+z)", "A(1)B(4)C(3)"),
        ("AB\n* < A > * : * --> *", "B"),
    ],
)
def test_contexts_follow_branches(grammar, expected):
    assert derived_text(grammar, 1) == expected


def test_a_cut_removes_the_rest_of_its_branch_in_the_next_step():
    grammar = "A[BXC[D]E]F\nX -> %"
    assert [derived_text(grammar, n) for n in (1, 2)] == ["A[B%C[D]E]F", "A[B]F"]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1+2*3-4/8", 6.5),
        ("2^3^2", 512),
        ("-2^2", -4),
        ("2**-1*4", 2),
        ("10-3-2", 5),
        ("-7%4", -3),
        ("1.5e2+.5", 150.5),
        ("1<2 && !(2<1) || 0", 1),
        ("not 1 == 2 and 3 != 3", 0),
        ("1 < 5 < 3", 0),
        ("3 ≥ 3", 1),
        ("sin(30)+cos(60)+tan(45)", 2),
        ("asin(0.5)+acos(0.5)+atan(1)+atan2(1,-1)", 270),
        ("sqrt(16)+exp(1)+log(1)", 4 + math.e),
        ("floor(-1.5)+ceil(1.2)+trunc(-1.7)+round(2.5)", 2),
        ("abs(-2)*sign(-3)+min(1,2)+max(1,2)", 1),
        ("clamp(5,0,2)+mix(10,20,0.25)+if(0,1,2)", 16.5),
        ("pi", math.pi),
    ],
)
def test_arithmetic(expression, value):
    assert float(derived_text(f"axiom: A({expression})", 0)[2:-1]) == pytest.approx(value)


def test_macros_constants_locals_and_inputs():
    grammar = """
#define R 1+1
#define half(x) (x/2)
#define STEM F(R)/(90)
reach = 3*R + age
axiom: A(8)
A(x) : {y = half(x);} y > 1 {z = y + reach; z = 2*z}
    --> STEM B(z, iteration)
        A(y)
"""
    assert derived_text(grammar, 3, given={"age": 10}) == "F(2)/(90)B(40,1)F(2)/(90)B(36,2)A(2)"


def test_decomposition_runs_to_its_end_within_a_step():
    grammar = "axiom: A\nA -> B(3)\ndecomposition\nB(n) : n > 0 -> F B(n-1)"
    assert derived_text(grammar, 1) == "FFFB(0)"


def test_rules_that_wait_are_not_taken_for_finished():
    assert derived_text("A\nA : iteration == 7 -> B", 7) == "B"
    assert derived_text("A\nA : ran(1) < 0.05 -> B", 500) == "B"


@pytest.mark.parametrize(
    ("rules", "share"),
    [
        ("A -> B : 1\nA -> C : 3", 0.25),
        ("A -> B : 0.1\nA -> C : 0.3", 0.25),
        ("A -> B : 1/3\nA -> C : 1/3\nA -> D : 1/3", 1 / 3),
        ("A .25→ B\nA .75→ C", 0.25),
        ("A (0.25) -> B\nA (0.75) -> C", 0.25),
        ("A -(0.25)-> B\nA -(0.75)-> C", 0.25),
        ("A -> (0.25) B\nA -> (0.75) C", 0.25),
        ("A -> B : 0.3", 0.3),
        ("A -> C : 0.3\nA -> B", 0.7),
        ('A = "B : 0.1\nA = C : 0.3', 0.1),
        ("A : ran(1) < 0.4 -> B", 0.4),
    ],
)
def test_stochastic_rules_are_chosen_in_proportion(rules, share):
    count = 4000
    chosen = derived_text(f"axiom: {'A' * count}\n{rules}", 1).count("B")
    assert chosen / count == pytest.approx(share, abs=4 * math.sqrt(share * (1 - share) / count))


def test_normal_draws_have_their_mean_and_spread():
    word = derived_text(f"axiom: {'A' * 4000}\nA -> B(nran(10, 2))", 1)
    values = [float(number) for number in re.findall(r"\((.*?)\)", word)]
    assert sum(values) / 4000 == pytest.approx(10, abs=0.13)
    assert sum((value - 10) ** 2 for value in values) / 4000 == pytest.approx(4, rel=0.1)


def test_one_branch_does_not_shift_the_draws_of_another():
    def right(left, seed):
        grammar = f"axiom: [A]|[B]\nA -> {left}\nB -> F(ran(1))B : 2\nB -> [B]B : 1"
        return derived_text(grammar, 6, seed).split("|")[1]

    assert right("A", 1) == right("F(ran(1))[A]A", 1) != right("A", 2)


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        ("n=40\nF\nF -> FFFFFFFF", "limit of 5,000,000 modules in step 8"),
        (
            "n=40\nA(1,1,1,1,1,1,1,1)\nA(a,b,c,d,e,f,g,h) -> " + "A(a,b,c,d,e,f,g,h)" * 9,
            "limit of 15,000,000 parameters",
        ),
        ("n=30\nignore: A\nA\nB < A -> B\nA -> AA", "limit of 100,000,000 operations"),
        ("n=999\nmaximum depth: 999\nF\nF -> F\ndecomposition\nF -> F", "operations"),
        ("n=5000\nF\nF -> F", "limits of 0 to 1,000 steps"),
        ("n=1\nF\ndecomposition\nF -> F", "limit of 100 levels"),
        ("n=3\nA(1)\nA(x) -> F(1/x)A(x-1)", "line 3, column 1: in step 2 .* undefined"),
        ("n=3\nA(-1)\nA(x) : sqrt(x) > 1 -> F", "line 3, column 1: in step 1 .* undefined"),
        ("n=3\nA\nA -> F : -1", "negative weight"),
    ],
)
def test_runaways_are_refused_with_the_limit_named(grammar, message):
    with pytest.raises(PlantSimError, match=message):
        derived_text(grammar)
