"""Parameters, each declared once.

A group of parameters is a frozen dataclass whose fields come from `number`, `choice` and their
siblings, or from `group` for a nested one. Blender properties, command-line flags, validation, the
stored form and the reference page all derive from these declarations. Names are unique across a
group and those inside it, so one flat keyword reaches any parameter.

Modules that declare parameters must not import numba: enabling the add-on imports them.
"""

from __future__ import annotations

import dataclasses
import difflib
import math
import numbers
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from .attachments import Geometry, Text
from .errors import PlantSimError

Colour = tuple[float, float, float]
G = TypeVar("G", bound="Group")


class Kind(Enum):
    NUMBER = auto()
    INTEGER = auto()
    SWITCH = auto()
    CHOICE = auto()
    WORDS = auto()
    COLOUR = auto()
    TEXT = auto()
    GEOMETRY = auto()
    GROUP = auto()


@dataclass(frozen=True)
class Spec:
    """What is known about one parameter. `main` ones are shown first; `usual` bounds a slider."""

    kind: Kind
    label: str
    help: str = ""
    unit: str = ""
    limits: tuple[float, float] = (0, 1)
    usual: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    main: bool = False
    in_place: bool = False
    is_curve: bool = False  # a Geometry of lines
    internal: bool = False  # stored with the rest, but filled in by PlantSim and never shown


def _declare(default: Any, spec: Spec) -> Any:
    return dataclasses.field(default=default, metadata={"spec": spec})


def number(
    default: float,
    label: str,
    help: str,
    limits: tuple[float, float],
    unit: str = "",
    *,
    usual: tuple[float, float] | None = None,
    main: bool = False,
) -> Any:
    """A real number. Lengths have the unit "m", angles "°" and speeds "m/s"."""
    return _declare(float(default), Spec(Kind.NUMBER, label, help, unit, limits, usual, main=main))


def integer(
    default: int,
    label: str,
    help: str,
    limits: tuple[int, int],
    unit: str = "",
    *,
    usual: tuple[int, int] | None = None,
    main: bool = False,
) -> Any:
    return _declare(default, Spec(Kind.INTEGER, label, help, unit, limits, usual, main=main))


def switch(default: bool, label: str, help: str, *, main: bool = False) -> Any:
    return _declare(default, Spec(Kind.SWITCH, label, help, main=main))


def choice(
    default: str, label: str, help: str, choices: Sequence[str], *, main: bool = False
) -> Any:
    return _declare(default, Spec(Kind.CHOICE, label, help, choices=tuple(choices), main=main))


def words(
    default: str, label: str, help: str, *, main: bool = False, internal: bool = False
) -> Any:
    return _declare(default, Spec(Kind.WORDS, label, help, main=main, internal=internal))


def like(other: type[Group], name: str, default: Any = None) -> Any:
    """Another group's parameter, perhaps with another default."""
    return _declare(getattr(other, name) if default is None else default, other.specs()[name])


def colour(default: Colour, label: str, help: str) -> Any:
    """Linear red, green and blue, each from 0 to 1."""
    return _declare(default, Spec(Kind.COLOUR, label, help))


def text(label: str, help: str, *, main: bool = False, internal: bool = False) -> Any:
    """A `Text`, or None. A path given in its place is read."""
    return _declare(None, Spec(Kind.TEXT, label, help, main=main, internal=internal))


def geometry(label: str, help: str, *, in_place: bool = True, main: bool = False) -> Any:
    """A `Geometry`, or None: where it stands relative to the plant, or else in its own frame."""
    return _declare(None, Spec(Kind.GEOMETRY, label, help, main=main, in_place=in_place))


def curve(label: str, help: str, *, main: bool = False) -> Any:
    """A `Geometry` of lines where they stand relative to the plant, or None."""
    return _declare(None, Spec(Kind.GEOMETRY, label, help, main=main, in_place=True, is_curve=True))


def group(default: Group, label: str) -> Any:
    return _declare(default, Spec(Kind.GROUP, label))


@dataclass(frozen=True)
class Group:
    """Base of all parameter groups. An instance always holds valid values."""

    def __post_init__(self) -> None:
        for name, spec in self.own_specs().items():
            object.__setattr__(self, name, _checked(name, spec, getattr(self, name)))

    def own_specs(self) -> Mapping[str, Spec]:
        """The declarations that this instance is checked against."""
        return self.specs()

    def self_contained(self) -> Self:
        """With a copy of any shipped data that it names, which a later release may change."""
        return self

    @classmethod
    @cache
    def specs(cls) -> Mapping[str, Spec]:
        """This group's own parameters and groups. A plain field is a constant, and not one."""
        return {f.name: f.metadata["spec"] for f in dataclasses.fields(cls) if f.metadata}

    def walk(self) -> Iterator[tuple[str, Spec, Any]]:
        """Name, declaration and value of every parameter, nested ones included."""
        for name, spec in self.specs().items():
            value = getattr(self, name)
            if spec.kind is Kind.GROUP:
                yield from value.walk()
            else:
                yield name, spec, value

    def values(self) -> dict[str, Any]:
        return {name: value for name, _, value in self.walk()}

    def value(self, name: str) -> Any:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Any]:
        return self.values()

    def updated(self: G, /, **changes: Any) -> G:
        """A copy with the named parameters changed, at whatever depth they are."""
        known = self._by_name
        for name in changes:
            if name not in known:
                raise PlantSimError(f"unknown parameter {name!r}{_suggestion(name, list(known))}")
        return self._with(changes)

    def _with(self: G, changes: Mapping[str, Any]) -> G:
        own = {}
        for name, spec in self.specs().items():
            if spec.kind is Kind.GROUP:
                if (changed := getattr(self, name)._with(changes)) is not getattr(self, name):
                    own[name] = changed
            elif name in changes:
                own[name] = changes[name]
        return dataclasses.replace(self, **own) if own else self  # A copy is checked anew.

    def stored(self) -> dict[str, Any]:
        """Every parameter by name, as data that JSON can hold."""
        return {name: _plain(value) for name, value in self.values().items()}

    def restored(self: G, data: Mapping[str, Any]) -> G:
        """A copy with stored values applied. Stored data never names a file to read."""
        specs = {name: spec for name, spec, _ in self.walk()}
        return self.updated(**{n: _revived(n, specs.get(n), value) for n, value in data.items()})


def _suggestion(name: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _checked(name: str, spec: Spec, value: Any) -> Any:
    """The value in its normal type, or an error that says what was expected."""
    low, high = spec.limits
    match spec.kind:
        case Kind.NUMBER | Kind.INTEGER:
            whole = spec.kind is Kind.INTEGER
            if _is_number(value) and low <= value <= high:
                if not whole:
                    return float(value)
                if value == math.floor(value):
                    return int(value)
            noun = "a whole number" if whole else "a number"
            expected = f"{noun} from {low:,.10g} to {high:,.10g} {spec.unit}".rstrip()
        case Kind.SWITCH:
            if isinstance(value, bool | np.bool_):
                return bool(value)
            expected = "true or false"
        case Kind.CHOICE:
            if isinstance(value, str) and value.lower() in spec.choices:
                return value.lower()
            expected = "one of " + ", ".join(spec.choices)
        case Kind.WORDS:
            listed = isinstance(value, list | tuple) and all(isinstance(v, str) for v in value)
            if listed or isinstance(value, str):
                return ",".join(value) if listed else value
            expected = "text"
        case Kind.COLOUR:
            parts = tuple(value) if isinstance(value, tuple | list | np.ndarray) else ()
            if len(parts) == 3 and all(_is_number(part) and 0 <= part <= 1 for part in parts):
                return tuple(float(part) for part in parts)
            expected = "three numbers from 0 to 1"
        case Kind.TEXT:
            if isinstance(value, str | Path):
                return Text.read(value)
            if value is None or isinstance(value, Text):
                return value
            expected = "a file"
        case Kind.GEOMETRY:
            if value is None or isinstance(value, Geometry):
                return value
            expected = "a curve" if spec.is_curve else "a mesh"
        case Kind.GROUP:
            if isinstance(value, Group):
                return value
            expected = "a group of parameters"
    raise PlantSimError(f"{name} must be {expected}, not {value!r:.60}")


def _plain(value: Any) -> Any:
    if isinstance(value, Text | Geometry):
        return value.stored()
    return list(value) if isinstance(value, tuple) else value


def _revived(name: str, spec: Spec | None, value: Any) -> Any:
    if spec is None or value is None or spec.kind not in (Kind.TEXT, Kind.GEOMETRY):
        return value
    try:
        return Text.restored(value) if spec.kind is Kind.TEXT else Geometry.restored(value)
    except ValueError as error:
        raise PlantSimError(f"the stored {name} is damaged: {error}") from error
