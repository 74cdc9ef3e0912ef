"""What an export takes: plants with their linked copies, and the prototypes of stands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...core.base.errors import PlantSimError
from ...core.base.progress import Steps, within
from ...core.encode.gltf.document import Placement
from ...core.encode.gltf.parameters import ExportParameters
from ..blender import checks, current
from ..growing import members
from ..physics import bakes
from ..plant import foliage, records, seasons, timelapse
from ..stand import stands
from ..wind import modifier
from . import bodies
from .choices import decided, require_few
from .drawn import materials
from .frames import shot_frames
from .placements import placement_of

_LOOPS = (120, 5000)  # frames of a clip that a stand's wind is made to fit
_STAND_LOOP = 288


class Subject(NamedTuple):
    plant: Any
    placements: list[Placement]
    frames: range
    options: ExportParameters  # with its motion and levels decided
    is_stand: bool


Report = dict[str, Any]


class Plan:
    """Everything is checked before any work."""

    def __init__(
        self, objects: Sequence[Any], options: ExportParameters, *, for_games: bool
    ) -> None:
        current.view_layer().update()
        objects = list(dict.fromkeys(bodies.with_pieces(objects)))
        plants = [each for each in objects if not bakes.is_made(each)]
        self.stands = [each for each in plants if records.recipe_of(each).is_stand]
        self.options = {each: decided(each, options, for_games) for each in objects}
        copies: dict[Any, list[Any]] = {}  # Linked copies that face alike share what is written.
        for each in objects:
            checks.require_object_mode(each)
            checks.require_finite_transform(each)
            if each in self.stands:
                require_few(each, self.options[each])
                grown = records.recipe_of(each).values().get("season", 0)
                if abs(each.get(seasons.SEASON, grown) - grown) > 1e-4:
                    raise _not_as_grown(each)
                continue
            if seasons.is_changed(each, foliage.shapes_of(each)) or timelapse.is_younger(each):
                raise _not_as_grown(each)
            is_fixed = self.options[each].motion in ("morphs", "rig")
            alike = each.data, foliage.shapes_of(each), is_fixed and modifier.facing(each)
            copies.setdefault((*alike, *materials(each)), []).append(each)
        if not objects:
            raise PlantSimError("there is no plant to export")
        self.copies = list(copies.values())
        singles = [each for each in plants if options.whole_loops and each not in self.stands]
        self.frames = range(1) if options.motion == "none" else shot_frames(singles)
        self.loops = options.whole_loops and len(plants) == len(objects)

    def doing(self, job: Callable[[Subject], Steps[Report]]) -> Steps[dict[str, Report]]:
        """The job's report for each plant and stand."""
        jobs = {same[0].name: self._plant(same, job) for same in self.copies}
        jobs |= {each.name: self._stand(each, job) for each in self.stands}
        report = {}
        for index, (name, steps) in enumerate(jobs.items()):
            report[name] = yield from within(steps, index / len(jobs), (index + 1) / len(jobs))
        return report

    def _plant(self, same: Sequence[Any], job: Callable[[Subject], Steps[Report]]) -> Steps[Report]:
        placements, options, frames = [], self.options[same[0]], self.frames
        for each in same:
            travel = yield from within(bodies.travel(each, frames), 0, 0)
            placements.append(placement_of(each.name, each.matrix_world)._replace(travel=travel))
            if travel is not None and placements[-1].inner is not None:
                raise PlantSimError(
                    f"{each.name!r} moves under an unevenly scaled parent, which no file can hold; "
                    "apply that scale first"
                )
        if options.motion == "shader" and options.whole_loops:  # Each has a clock of its own.
            frames = shot_frames(same[:1])
        return (yield from job(Subject(same[0], placements, frames, options, False)))

    def _stand(self, stand: Any, job: Callable[[Subject], Steps[Report]]) -> Steps[Report]:
        """Each prototype is taken once, as a plant that stands in for its instances."""
        options, frames, reports, count = self.options[stand], self.frames, [], 0
        if options.motion == "shader":
            frames = range(frames[0], frames[0] + _STAND_LOOP + 1)
        loop = len(frames) - 1 if _LOOPS[0] < len(frames) <= _LOOPS[1] else 0
        found = yield from within(stands.reading(stand), 0, 0)
        for prototype, stored in enumerate(found):
            done = prototype / len(found)
            standing = members.stand_ins(
                stand, prototype, stored, loop * (options.motion != "none")
            )
            plant, matrices = yield from within(standing, done, done)
            if not plant:
                continue
            try:
                names = (f"{stand.name} {count + k + 1}" for k in range(len(matrices)))
                placed = list(map(placement_of, names, matrices))
                subject = Subject(plant, placed, frames, options, bool(options.lods))
                reports.append((yield from within(job(subject), done, done + 1 / len(found))))
            finally:
                members.remove_stand_in(plant)
            count += len(matrices)
        if not count:
            raise PlantSimError(f"{stand.name!r} has no plants left to export")
        summed = {name: sum(each[name] for each in reports) for name in ("vertices", "triangles")}
        errors = [each["error"] for each in reports if "error" in each]
        worst = {"error": max(errors)} if errors else {}
        return reports[0] | summed | worst | {"trees": count, "prototypes": len(reports)}


def _not_as_grown(plant: Any) -> PlantSimError:
    return PlantSimError(
        f"{plant.name!r} shows another season or age than it was grown in, which an export "
        "cannot hold; regrow it to that one, or set its custom property back"
    )
