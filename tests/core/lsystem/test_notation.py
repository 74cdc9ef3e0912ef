"""Grammars as people paste them, and as they mistype them."""

import random

import numpy as np
import pytest

from plantsim.core.base.attachments import Text
from plantsim.core.base.errors import PlantSimError
from plantsim.core.base.progress import finish
from plantsim.core.grow.lsystem.grower import derived_text, grow_lsystem
from plantsim.core.grow.lsystem.parameters import LSystemParameters

CLEAN = "iterations: 3\nangle: 25.7\naxiom: X\nX -> F[+X][-X]FX\nF -> FF"
SAME_AS_CLEAN = [
    "n=3, δ=25.7°\nX\nX →F[+X][−X]FX\nF →FF",
    "n = 3 δ = 25.7◦\nω : X\np1 : X → F[+X][–X]FX\np₂ : F → FF",
    "\ufeffn=3\r\ndelta=25.7\r\n\r\nw: X\r\nX-->F[+X][-X]FX\r\nF-->FF\r\n",
    "#define STEPS 3\n#define delta 25.7\nLsystem: 1\nderivation length: STEPS\nAxiom: X\n"
    "/* the apex,\n then -> stems */\n* < X > * : * --> F[+X][-X]FX\nF --> FF\nendlsystem",
    "Axiom: X\nangle: 25.7\nderivation length: 3\nproduction:\n"
    "X :\n    produce F[+X][-X]FX\nF --> F F\ninterpretation:\nendlsystem",
    "Generations: 3\nAngle: 25.7\nPremise: X\nRule 1: X=F[+X][-X]FX\nRule 2: F=FF\nStep Size: 1",
    "variables : X F\nconstants : + − [ ]\nstart  : X\n"
    "rules  : (X → F[+X][-X]FX), (F → FF)\nangle  : 25.7°\niterations = 3",
    'axiom = "X"\nrules:\n  "X" -> "F[+X][-X]FX",\n  "F" => "FF"\nANGLE = 25.7 degrees\nN = 3',
    "# A weed\n// of the book\nn=3 # steps\na=25.7 // in degrees\nX\n"
    "X -> F[+X][-X]FX // two buds, one = the leader\nF -> FF # doubles",
    "n=3; angle=25.7; axiom=X; X=F[+X][-X]FX; F=FF;",
    "\tn:\t3\n\tangle\u00a0: 25.7\n\taxiom X\n\t1. X ::= F [ + X ]\n\t\t[ - X ] F X\n\t2. F ::= FF",
    "Axiom: X\n  Angle: 25.7\n  n=3\n  X -> F[+X][-X]FX\n  F -> FF",
    "n=3\nδ=25.7\nω: X\n   X = F[+X][-X]FX\n   F = FF",
]

BOOK = {
    "bush": """n=7, δ=22.5◦
ω : A
p1 : A → [&FL!A]/////’[&FL!A]///////’[&FL!A]
p2 : F → S ///// F
p3 : S → F L
p4 : L → [’’’∧∧{-f+f+f-|-f+f+f}]""",
    "monopodial": """n = 10
#define r1 0.9 /* trunk */
#define r2 0.6
#define a0 45
#define d 137.5
#define wr 0.707
ω : A(1,10)
p1: A(l,w) : * → !(w)F(l)[&(a0)B(l*r2,w*wr)]/(d)A(l*r1,w*wr)
p2: B(l,w) : * → !(w)F(l)[-(a0)$C(l*r2,w*wr)]C(l*r1,w*wr)
p3: C(l,w) : * → !(w)F(l)[+(a0)$B(l*r2,w*wr)]B(l*r1,w*wr)""",
    "ternary": """n=6
T = 0.00, -1.00, 0.00
e = 0.22
ω : !(1)F(200)/(45)A
p1 : A : * → !(1.732)F(50)[&(19)F(50)A]/(94.74)
             [&(19)F(50)A]/(132.63)[&(19)F(50)A]
p2 : F(l) : * → F(l∗1.109)
p3 : !(w) : * → !(w∗1.732)""",
    "signals": """n=30, δ=22.5
#ignore: +-F
F1F1F1
0 < 0 > 0 → 0
0 < 0 > 1 → 1[+F1F1]
0 < 1 > 0 → 1
0 < 1 > 1 → 1
1 < 0 > 0 → 0
1 < 0 > 1 → 1F1
1 < 1 > 0 → 0
1 < 1 > 1 → 0
* < + > * → -
* < - > * → +""",
    "named": """n=5, δ=18
ω : plant
p1 : plant → internode + [ plant ] − − // [ − − leaf ] internode [ + + leaf ] − [ plant ] plant
p2 : internode → F seg [// & & leaf ] [// ∧ ∧ leaf ] F seg
p3 : seg → seg F seg""",
    "houdini": 'Premise: FFFA\nRule 1: A=!"[B]////[B]////B\nRule 2: B:t<7=~(10)T&FFFJA',
}


def grown(body, **changes):
    return finish(grow_lsystem(LSystemParameters(Text("test.lsys", body), **changes), 1))


@pytest.mark.parametrize("body", SAME_AS_CLEAN)
def test_every_spelling_gives_the_same_plant(body):
    assert derived_text(body) == derived_text(CLEAN)
    assert np.array_equal(grown(body).skeleton.position, grown(CLEAN).skeleton.position)


@pytest.mark.parametrize("name", BOOK)
def test_published_styles_grow_plants_of_sane_proportions(name):
    drawing = grown(BOOK[name])
    skeleton = drawing.skeleton
    assert skeleton.branches > 20
    assert skeleton.radius.max() < 0.1 * np.ptp(skeleton.position, axis=0).max()
    assert drawing.has_widths == (name in ("monopodial", "ternary"))
    assert bool(len(drawing.leaf_place)) == (name in ("bush", "named", "houdini"))


@pytest.mark.parametrize(
    ("body", "word"),
    [
        ("A\nA -> F // F", "F//F"),
        ("A\nA -> F // [B] // then a bud", "F//[B]"),
        ("A\nA -> F # F #(2)", "F#F#(2)"),
        ("A\nA -> F\n  //[B]", "F//[B]"),
        ("A\nA -> F\n  // B", "F"),
        ("depth = 0\naxiom: A(depth)", "A(0)"),
        ("A\nA -> F,F;F", "F,F;F"),
        ("w\nw -> Fw", "Fw"),
        ("n\nn = F[+n]", "F[+n]"),
        ("axiom: A(0)\nA(n) : n = 0 -> B", "B"),
        ("axiom: A(1)\nA(i):i>=1=B(i)", "B(1)"),
        ("axiom: A\nA=F(2)", "F(2)"),
        ("axiom: a\na=ab\nb=a", "ab"),
        ("0\n0 -> 1[0]0\n1 -> 11", "1[0]0"),
        ("d = 137.5\naxiom: /(d)", "/(137.5)"),
        ("module Bud\naxiom: Apex(1)\nApex(x) -> Bud(x) B", "Bud(1)B"),
        ("axiom: A\nA ->", ""),
    ],
)
def test_look_alikes_are_told_apart(body, word):
    assert derived_text(body, 1) == word


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "has no axiom"),
        ("F -> FF", "has no axiom"),
        ("X\nX -> XX", "draws nothing"),
        ("F\nF -> F[+F", "line 2, column 7: this '\\[' is never closed"),
        ("F\nF -> F]F", "line 2, column 7: this '\\]' closes no"),
        ("F\nF -> F(2", "line 2, column 7: this '\\(' is never closed"),
        ("F\n\n/* a\nb */ F -> F(1+)", "line 4, column 15: expected a number"),
        ("A(1)\nA(size) -> F(sise)", "line 2, column 14: unknown name 'sise'; did you mean 'size'"),
        ("F\nF -> F(foo(1))", "unknown function 'foo'"),
        ("F\nF -> F(min(1))", "min takes 2 numbers, not 1"),
        ("F\nF -> F+30F", "line 2, column 8: a number must stand in parentheses"),
        ("F\nF FF", "line 2, column 1: this line has no arrow"),
        ("F\nF: FF", "neither a known setting nor a rule"),
        ("My tree\naxiom: F", "already an axiom, on line 1"),
        ("angle: 25,7\nF", "line 1, column 10: expected an operator"),
        ("F\nF -> F[+(22,5)F]", "line 2, column 8: .*decimal"),
        ("angel = 30\nF", "angel is never used"),
        ("angle: 20\nδ=30\nF", "angle is already set, on line 1"),
        ("F\nF -> FF\nF -> F[+F]", "line 3, column 1: this rule never applies"),
        ("A(1,2)\nA(x) -> F", "takes 1 parameters, but A is written with 2"),
        ("A(0)\nA(0) -> F", "must be a name"),
        ("AB\nAB -> F", "exactly one module"),
        ("F\nF -> F Twig(2)", "unknown module 'Twig'"),
        ("F\nF -> F@O(1)", "no command '@O"),
        ("F\nF -> F -> FF", "line 2"),
        ("F /* open", "never closed"),
        ("#include leaf.s\nF", "#include is not supported"),
        ("import os\nF", "Python is not run"),
        ("Axiom: A(1)\nA(x):\n  if x > 0:\n    produce F", "line 3, column 3: Python is not run"),
        ("axiom: F(__import__('os'))", "line 1, column 21"),
        ("#define a a+1\naxiom: F(a)", "limit of 60"),
        ("#define AA AA F\naxiom: AA", "limit of 60"),
        ("axiom: F(" + "(" * 500 + "1" + ")" * 501, "limit of 60"),
        (
            "#define a0 1\n"
            + "".join(f"#define a{i + 1} a{i}+a{i}\n" for i in range(25))
            + "axiom: F(a25)",
            "limit of [\\d,]+ terms",
        ),
        ("F\nk = " + "F" * 40_000 + "(", "is never closed"),
        (f"#define AA {'F' * 300}\naxiom: {'AA ' * 300}", "limit of 50,000 modules"),
        ("F" * 60_000, "limit of 50,000 characters"),
        ("n=700\nA\nA -> F[[A]]", "1,400 nested brackets, over the limit of 1,000"),
        ("n=7\nF\nF -> FFFFFFFF", "2,097,152 segments, over the limit of 1,000,000"),
    ],
    ids=lambda value: value[:24],
)
def test_mistakes_are_named(body, message):
    with pytest.raises(PlantSimError, match=message):
        grown(body)


def mutated(chance):
    pieces = [*"[](){}<>:;,=+-&^/\\|%!$#~@*\"'.FfLAX019 \n", "->", "1e308", "-1", "ran(", "1e-9"]
    body = chance.choice([*SAME_AS_CLEAN, *BOOK.values()])
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(body) + 1)
        donor = chance.choice(list(BOOK.values()))
        start = chance.randrange(len(donor))
        insert = chance.choice(["", chance.choice(pieces), donor[start : start + 12]])
        body = body[:at] + insert + body[at + chance.choice([0, 0, 1, 5]) :]
    return body


def test_damaged_grammars_give_a_valid_plant_or_one_line():
    chance, grew = random.Random(4), 0
    for _ in range(1500):
        body = mutated(chance)
        try:
            drawing = grown(body, iterations=3)
        except PlantSimError as error:
            assert str(error).startswith("test.lsys") and "\n" not in str(error), body
        else:
            grew += 1
            assert np.isfinite(drawing.leaf_rotation).all(), body
    assert 200 < grew < 1300
