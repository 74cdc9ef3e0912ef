"""Which picture of a texture set is which, going by the names that their makers give them."""

from __future__ import annotations

import re
from pathlib import Path

from ..base.errors import PlantSimError
from ..base.files import reading

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".exr", ".tga", ".webp")
_WORDS = {
    "colour": "base.?colou?r|colou?r|albedo|diffuse|diff|col",
    "roughness": "roughness|rough",
    "height": "displacement|height|disp|bump",
    "normal_dx": "(?:normal|nor).?dx",
    "normal": "(?:normal|nor).?gl|normal|nrm|nor",
}
_ANY = "|".join(f"(?P<{role}>{words})" for role, words in _WORDS.items())
# The last such word counts, since a set may itself be called "rough bark".
_NAME = re.compile(rf"(?P<set>.*[\W_]|)(?:{_ANY})(?P<size>[\W_].*|\d+k?)?", re.IGNORECASE)


def texture_set(path: Path) -> dict[str, Path]:
    """The files by role, of the only set in a folder or of the set that a file belongs to."""
    sets: dict[tuple[str, str], dict[str, Path]] = {}
    with reading(path):
        is_folder = path.is_dir()
        path.stat()
        files = sorted((path if is_folder else path.parent).iterdir())
    chosen = None if is_folder else {"colour": path}
    for file in files:
        found = _NAME.fullmatch(file.stem)
        if found and file.suffix.lower() in SUFFIXES and not file.name.startswith("."):
            own = sets.setdefault((found["set"].lower(), (found["size"] or "").lower()), {})
            own[next(role for role in _WORDS if found[role])] = file
            chosen = own if file == path else chosen
    whole = [each for each in sets.values() if "colour" in each]
    if chosen is None and len(whole) > 1:
        raise PlantSimError(f"{path.name} holds {len(whole)} texture sets; choose a file of one")
    chosen = chosen or next(iter(whole), {})
    if "colour" not in chosen:
        raise PlantSimError(f"{path.name}: no picture of its set is named color, albedo or diff")
    return chosen
