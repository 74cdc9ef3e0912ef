"""Growing a grammar: parse it, derive its word, and draw that."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...base.attachments import Text
from ...base.errors import PlantSimError
from ...base.progress import Progress, Steps, finish
from .alphabet import Command
from .drawing import Drawing
from .outline import DECOMPOSITION, INTERPRETATION, PRODUCTION
from .parameters import MOST_STEPS, LSystemParameters
from .parser import parse
from .rewriting import Derivation
from .tracing import trace
from .turtle import Style

DEFAULT_ANGLE = 25.0  # degrees
# A grammar that names no number of steps grows until it reaches one of these.
ENOUGH_STEPS, ENOUGH_SEGMENTS, ENOUGH_MODULES = 40, 1400, 100_000
USUAL_DEPTH = 100  # of decomposition and interpretation rules, where the grammar names none


def grow_lsystem(
    parameters: LSystemParameters, seed: int, given: Mapping[str, float] | None = None
) -> Steps[Drawing]:
    """`given` holds numbers that the grammar may read by name, such as `age`."""
    if parameters.grammar is None:
        raise PlantSimError("there is no grammar to grow; choose a file or a text block")
    derivation = yield from _derive(parameters.grammar, parameters.iterations or None, seed, given)
    _rewrite_fully(derivation, INTERPRETATION)
    yield Progress("Drawing", 0.8)
    style = _style(derivation, parameters)
    drawing = trace(derivation.grammar, derivation.word, style)
    return replace(drawing, iterations=derivation.steps, turn_angle=style.angle)


def derived_text(
    grammar: Text | str,
    iterations: int | None = None,
    seed: int = 0,
    given: Mapping[str, float] | None = None,
) -> str:
    """The word after so many steps (0 for the axiom), before any interpretation rules."""
    text = Text("grammar", grammar) if isinstance(grammar, str) else grammar
    LSystemParameters(iterations=iterations or 0)
    return finish(_derive(text, iterations, seed, given)).text()


def _derive(
    text: Text, steps: int | None, seed: int, given: Mapping[str, float] | None
) -> Steps[Derivation]:
    given = given or {}
    grammar = parse(text, tuple(given))
    derivation = Derivation(grammar, seed, given)
    if steps is None and "steps" in grammar.settings:
        steps = _count(derivation, "steps")
    _rewrite_fully(derivation, DECOMPOSITION)
    last = ENOUGH_STEPS if steps is None else steps
    while derivation.steps < last and not (steps is None and _is_enough(derivation)):
        yield Progress("Rewriting", 0.8 * derivation.steps / last)
        derivation.steps += 1
        changed = derivation.rewrite(PRODUCTION)
        _rewrite_fully(derivation, DECOMPOSITION)
        if not changed and not (grammar.step_dependent and _has_rules(derivation, PRODUCTION)):
            break
    return derivation


def _has_rules(derivation: Derivation, section: int) -> bool:
    rewritable = np.diff(derivation.grammar.rule_start[section]) > 0
    return bool(rewritable.any() and rewritable[derivation.word.symbol].any())


def _is_enough(derivation: Derivation) -> bool:
    commands = derivation.grammar.command[derivation.word.symbol]
    segments = np.count_nonzero(commands == Command.DRAW)
    return bool(segments >= ENOUGH_SEGMENTS or len(commands) >= ENOUGH_MODULES)


def _rewrite_fully(derivation: Derivation, section: int) -> None:
    """Apply a section's rules until none applies, or to the grammar's maximum depth."""
    grammar = derivation.grammar
    if grammar.rule_start[section, 0] == grammar.rule_start[section, -1]:
        return
    limited = "depth" in grammar.settings
    for attempt in range(_count(derivation, "depth") if limited else USUAL_DEPTH):
        if not derivation.rewrite(section, attempt):
            return
    if not limited:
        raise grammar.rule_text[grammar.rule_start[section, 0]].error(
            f"the rules of this section still apply at the limit of {USUAL_DEPTH} levels; "
            "end their recursion, or set 'maximum depth:'"
        )


def _setting(derivation: Derivation, name: str, default: float) -> float:
    if name not in derivation.grammar.settings:
        return default
    statement, (register,) = derivation.grammar.settings[name]
    value = float(derivation.registers[register])
    if not math.isfinite(value):
        raise statement.error("this number is infinite or undefined")
    return value


def _count(derivation: Derivation, name: str) -> int:
    value = _setting(derivation, name, 0)
    if not 0 <= value <= MOST_STEPS:
        statement, _ = derivation.grammar.settings[name]
        raise statement.error(f"{value:g} is outside the limits of 0 to {MOST_STEPS:,} steps")
    return math.floor(value)


def _style(derivation: Derivation, parameters: LSystemParameters) -> Style:
    grammar = derivation.grammar
    x, y, z = 0.0, 0.0, -1.0
    if "tropism" in grammar.settings:
        x, y, z = derivation.registers[grammar.settings["tropism"][1]].tolist()
        if abs(y) > abs(z):  # Y is up in the book and in cpfg; Z is in L-Py and in Blender.
            y, z = -z, y
    parts = _setting(derivation, "angle factor", 0)
    angle = _setting(derivation, "angle", 360 / parts if parts else DEFAULT_ANGLE)
    return Style(
        angle=parameters.turn_angle or angle,
        step=_setting(derivation, "step", 0.1 if grammar.houdini else 1.0),
        tropism=(x, y, z),
        elasticity=_setting(derivation, "elasticity", 0.0),
        scatter=0.0 if grammar.random else parameters.turn_scatter,
        unflatten=parameters.unflatten,
        shortest=1e-12,
    )
