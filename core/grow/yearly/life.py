"""A tree's life, one year after another: light, shedding, new shoots, a ring, and sag.

No year depends on the age at which the tree is looked at.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...base.arrays import Flags, Floats, flags, floats, ints
from ...base.indices import rows_of
from ...base.randomness import key, uniform
from ...collide.wood import crossing
from ...plant.edits import Edit
from ...plant.subtrees import path_sum, subtree_sum
from ..colonization.points import PROFILES
from ..tree.parameters import Branching, Crown, Form, Stature
from ..tree.size import Size, size_at
from ..tree.training import THINNER, stool
from . import canopy, neighbours, outline, shedding, thickening
from .light import light_at
from .nodes import Nodes
from .outline import Outline
from .regrowth import SPROUTING, Setback, sawn
from .shoots import MOST_SEGMENTS, Around, Year, sprout
from .site import Site

USUAL_SURFACE, USUAL_APICES = 500.0, 3400  # m² of a 15 m oak's crown, and its twigs' ends
MOST_APICES = 2.6  # times those, in the largest crowns
SINGLE_YEARS = 120  # Later, each step is a hundred and twentieth of the age.
FEWEST_STEPS = 15  # to maturity
FOREST_STEPS = 32  # at most. A forest tree is old before it is tall, and its years differ little.
REACH = 1.32  # of branch that one lit apex keeps up, in widths of its own foliage
RENEWAL = 0.05  # share of the apices that are new each year, even in a full crown
RUBBING = 3  # years in which a branch that crosses another is worn through
SHAPED_LIGHT = 0.35  # the least for a limb that an artist has shaped, so that it stays in leaf
GRAFTING = 0.025  # m of radius, from which limbs that meet grow together


class Stage(NamedTuple):
    """The tree at the end of a step."""

    nodes: Nodes
    step: int
    ids_used: int
    setback: Setback = Setback()


@dataclass(frozen=True)
class Life:
    stature: Stature
    crown: Crown
    habit: Branching
    form: Form
    site: Site
    seed: int
    stems: int = 1
    edits: tuple[Edit, ...] = ()

    def age(self, step: int) -> float:
        longest = max(self.stature.mature_age / FOREST_STEPS, 1) if self.crown.bole else 1
        pace = min(self.stature.mature_age / FEWEST_STEPS, longest)
        return pace * min(step, SINGLE_YEARS) * math.exp(max(step / SINGLE_YEARS - 1, 0))

    def size(self, age: float) -> Size:
        size = size_at(self.stature, age)
        if (bound := self.site.bound) is None:
            return size
        height = min(size.height, self._bound_height)
        return size._replace(height=height, width=2 * bound.half[0] * height / self._bound_height)

    def seedling(self) -> Stage:
        seed = Nodes.seed(self._twig_radius(self.size(self.age(1))))
        if self.stems == 1:
            return Stage(seed, 0, 1)
        feet, aims = stool(self.stems, self.stature.mature_diameter, self.stature.crown_spread)
        seed.has_apex[0] = False
        return Stage(seed.with_shoots(1, ints([0] * self.stems), feet, aim=aims), 0, self.stems + 1)

    def healed(self, step: int) -> int:
        """The edits up to the last pruning that it has grown on from by the end of a step."""
        ends = [
            k + 1
            for k, e in enumerate(self.edits)
            if e.kind == "grow" and self._is_past(e, step - 1)
        ]
        return max(ends, default=0)

    def spared(self, nodes: Nodes, step: int) -> tuple[Flags, Flags]:
        """The wood that an artist's work rests on, and the limbs that they have shaped."""
        marks = np.zeros((2, len(nodes.parent) + 1))
        for edit in self.edits:
            if (
                edit.kind in ("bend", "lengthen", "thicken", "draw")
                and edit.nodes
                and self._is_past(edit, step)
            ):
                rows = rows_of(nodes.node_id, ints(edit.nodes))
                marks[0, rows], marks[1, rows[0]] = 1, edit.kind != "draw"
        if not marks.any():
            return flags(marks[0, :-1]), flags(marks[1, :-1])
        limbs = path_sum(nodes.parent, marks[1, :-1] * (nodes.order > 0))
        return subtree_sum(nodes.parent, marks[0, :-1]) > 0, limbs > 0

    def _is_past(self, edit: Edit, step: int) -> bool:
        return step > 0 and edit.age - 1e-9 <= self.age(step)

    def _pruned(self, stage: Stage) -> Stage:
        nodes, step, ids_used, setback = stage
        for edit in self.edits[self.healed(step) : self.healed(step + 1)]:
            if edit.kind == "grow":
                nodes, setback = sawn(nodes, edit, self.age(step), ids_used, setback, self.seed)
                ids_used = max(ids_used, int(nodes.node_id.max()) + 1)
        return Stage(nodes, step, ids_used, setback)

    def next(self, stage: Stage) -> Stage:
        stage = self._pruned(stage)
        step, seed, setback = stage.step, self.seed, stage.setback
        usual = [self.size(self.age(each)) for each in (step, step + 1)]
        growth = self.stature.mature_height / self.stature.mature_age
        before, size = (setback.of(each, growth) for each in usual)
        year = self._year(before, size, stage.nodes)
        base = min(setback.base, self._base(usual[1])) or self._base(size)
        if setback.base:  # Sprouts are equals.
            rods = math.exp((setback.age - year.start) / SPROUTING)
            year = year._replace(control=0.0, forks=0.0, fork=0.0, floor=0.5 * base, sprouting=rods)
            year = year._replace(
                kink=year.kink * (1 - 0.7 * rods), takeover=year.takeover * (1 - rods)
            )
        # Sprouts start at the rim of a stump, where a crown's outline would have no width.
        room = self._outline(size, base - 0.7 * year.sprouting * (size.height - base))
        nodes, count = Nodes._make(each.copy() for each in stage.nodes), len(stage.nodes.parent)
        surface = math.pi * size.width * (2 * room.half[2] + size.width / 6) * 0.85
        apices = USUAL_APICES * min((surface / USUAL_SURFACE) ** 0.85, MOST_APICES)
        apices = max(apices * self.habit.branch_density * (1 - 0.8 * year.sprouting), 8)
        each = 0.85 * surface / apices  # m² of leaf on an apex

        opening = self.crown.open_side * bool(self.crown.bole)
        if opening:
            room = canopy.opened(room, canopy.open_base(base, opening), opening)
            apices *= 1 + 1.2 * opening
            year = year._replace(floor=min(year.floor, canopy.open_base(base, opening)))

        shift = uniform(seed, "grid", step, np.arange(3))
        grid = self.site.grid(nodes.position, room, year.start, shift)
        veil = canopy.veil(grid, base, size.height, opening) if self.crown.bole else 1.0
        light = light_at(grid, nodes.position, each * nodes.has_apex, veil)
        light.share[:] *= 0.9 / max(light.share.max(), 1e-3)  # Leaves adapt to a shaded site.
        spared, shaped = self.spared(nodes, step)
        light.share[shaped] = np.maximum(light.share[shaped], SHAPED_LIGHT)
        light.share[:] = np.maximum(light.share, 0.5 * year.sprouting**2)  # The roots feed sprouts.
        if len(crowns := self.site.crowns(year.start)):
            whole, room = room, neighbours.shared(room, crowns)
            apices *= np.mean(room.radius / whole.radius) ** 2

        # A crown that hardly grows can keep longer limbs, and one in a mesh must.
        leeway = 2 if self.site.bound else min(max(size.maturity, 1) ** 0.3, 1.5)
        needs = shedding.Needs(
            light=0.015 + 0.09 * self.crown.hollow,
            reach=REACH * math.sqrt(each / math.sin(year.limb_angle)) * leeway,
            grace=1.5 * year.shoot + year.twig,
            base=base,
            open_base=canopy.open_base(base, opening),
            control=0.02 if self.site.bound else 0.045 + 0.17 * year.control,
            keeps_leader=year.control,
            slack=1.04 if self.site.bound else 1.25,
        )
        stream, sums = key(seed, f"shedding {step}"), np.zeros((3, count))
        shedding.starve(nodes, light.share, room, needs, spared, year.start, stream, sums)

        living = int(nodes.has_apex.sum())
        wanted = max(apices - living, RENEWAL * apices) * (1 if year.twig else 0.3)
        breaking = _breaking(nodes, light.share, year, wanted)
        pieces = min(year.shoot / year.segment + 1, MOST_SEGMENTS)
        nodes = nodes.with_room(int(pieces * (living + 1.5 * breaking.sum() + 50)))
        blocked, stream = self.site.blocked(max(size[:2])), key(seed, f"shoots {step}")
        around = Around(room, light, sums[2], blocked, stream, stage.ids_used - count)
        nodes = nodes.first(sprout(nodes, count, breaking, year, around))
        ids_used = stage.ids_used + len(nodes.parent) - count

        # A small crown feeds only a thin ring.
        ring = (size.diameter**2 - before.diameter**2) / 4 * size.width / usual[1].width
        stem = size._replace(diameter=size.diameter / self.stems**THINNER)
        thickening.thicken(nodes, each * nodes.has_apex, stem, ring if setback.age else math.inf)
        thickening.bend(nodes, each * nodes.has_apex, 0 if self.site.bound else self.form.sag)
        is_due = step % RUBBING == RUBBING - 1
        rubbing = rubbed(nodes) if is_due else np.zeros(len(nodes.parent), bool)
        kept = np.empty(len(rubbing), bool)
        cut = rubbing | (~nodes.alive & bool(self.site.bound))  # A shaped tree is kept clean.
        spared = np.pad(spared, (0, len(kept) - count))
        shedding.drop(nodes, cut & (nodes.order > 0), spared, year.end, key(seed, "rot"), kept)
        shedding.scar(nodes, kept)
        return Stage(nodes.chosen(kept), step + 1, ids_used, setback)

    @cached_property
    def _bound_height(self) -> float:
        assert self.site.crown_mesh is not None
        return float(self.site.crown_mesh.vertices[:, 2].max()) / self.site.stretch[2]

    @cached_property
    def _radii(self) -> tuple[Floats, Floats, Floats]:
        """The outline of a young crown and of a grown one, and their lobes."""
        crown = self.crown
        grown = floats(PROFILES[crown.crown_shape])
        young = np.minimum(grown, PROFILES["oval"])
        lobes = outline.lobes(crown.irregularity, crown.clumping, crown.layering, self.seed)
        return outline.profile_radius(young), outline.profile_radius(grown), lobes

    def _twig_radius(self, size: Size) -> float:
        return min(self.form.twig_radius, size.diameter / 4)

    def _base(self, size: Size) -> float:
        if bound := self.site.bound:
            return 0.6 * max(bound.centre[2] - bound.half[2], 0) * size.height / self._bound_height
        return self.crown.base * min(size.height, self.stature.mature_height)

    def _top(self, size: Size) -> float:
        shoots = min(0.3 * self.form.shoot_reach * size.width, 0.015 * size.height)
        shoots = max(shoots, min(0.06, 0.035 * size.height))
        return size.height - (0 if self.site.bound else shoots)

    def _outline(self, size: Size, crown_base: float) -> Outline:
        if bound := self.site.bound:
            share = size.height / self._bound_height
            return Outline(bound.centre * share, bound.half * share, bound.radius)
        young, grown, lobes = self._radii
        grown_up = min(3 * size.maturity, 1)
        radius = (young + grown_up * (grown - young)) * lobes ** (0.5 + 0.5 * grown_up)
        width = size.width - max(self.form.shoot_reach * size.width, min(0.3, 0.08 * size.width))
        base, top = (1 if self.crown.bole else 0.75) * crown_base, self._top(size)
        return outline.fitted(radius, min(base, 0.9 * top), top, max(width, 0.1 * size.width))

    def _year(self, before: Size, size: Size, nodes: Nodes) -> Year:
        habit, mature = self.habit, self.stature.mature_height
        gain = max(size.height - before.height, (size.width - before.width) / 2)
        segment, gnarl = min(0.08, size.height / 8) + 0.015 * size.height, 1 - habit.smoothness
        fork = self._base(self.size(self.stature.mature_age))
        span = 0.25 * (self._bound_height if self.site.bound else mature)
        was, control = np.interp(
            [before.height, size.height], (1.1 * fork, 1.1 * fork + span), (1, 0)
        )
        is_forking = habit.branching == "forking"
        seeking = self.form.light_seeking
        lag = max(self._top(before) - nodes.position[:, 2].max(), 0)
        year = Year(
            start=before.age,
            end=size.age,
            top=self._top(size),
            shoot=max(1.9 * gain + min(lag, segment), (1.6 if self.site.bound else 0.3) * segment),
            segment=segment,
            twig=habit.twig_length * min(size.height / mature, 1.5) ** 0.6,
            twig_radius=self._twig_radius(size),
            control=control if is_forking else 1,
            forks=float(is_forking and control < 0.75 <= was),
            fork=fork,
            limb_angle=math.radians(habit.limb_angle),
            twig_angle=math.radians(habit.twig_angle),
            whorl=5 if habit.branching == "whorled" else 2,
            kink=0.06 + 0.34 * gnarl,
            takeover=0.05 + 0.5 * gnarl,
            arch=0.5 if self.site.bound else habit.arch,
            light_seeking=0 if self.site.bound else seeking * (0.4 + 1.4 * abs(seeking)),
            flatness=0.5 if self.site.bound else max(self.crown.layering, 0),
            floor=0.5 * self._base(size),
            splayed=self.stems > 1,
            sprouting=0,
        )
        return Year._make(map(float, year))


def rubbed(nodes: Nodes) -> Flags:
    return crossing(nodes.position, nodes.below, nodes.radius, GRAFTING) & (nodes.order > 0)


def _breaking(nodes: Nodes, light: Floats, year: Year, wanted: float) -> Floats:
    """The chance that each bud breaks. Last year's buds on strong, lit shoots go first."""
    years = (year.start - nodes.born) / (year.end - year.start)
    readiness = nodes.has_bud * (0.15 + light) * (0.3 + nodes.vigour) / (1 + years) ** 1.5
    readiness[nodes.order == 0] *= 4
    if nodes.is_stool:  # The roots favour a stem that has fallen behind.
        apices = subtree_sum(nodes.parent, nodes.has_apex)
        own = path_sum(nodes.parent, apices * (nodes.parent == 0))
        readiness *= (apices[0] / (nodes.parent == 0).sum() / (own + 1)).clip(0.3, 4)
    chance = readiness * wanted / max(readiness.sum(), 1e-9)
    return floats(np.minimum(chance, 6 * readiness).clip(0, 0.95))
