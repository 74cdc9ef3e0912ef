"""Each folder imports only what the layout allows, and the add-on keeps Blender's rules."""

import ast
import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]

BLENDER = {"bpy", "bpy_extras", "bmesh", "mathutils", "addon_utils", "_cycles", "gpu", "gpu_extras"}
# For each folder: the other folders, and the libraries beyond Python's own, that it may import.
ALLOWED = {
    "core": (set(), {"numpy", "laspy", "lazrs", "numba"}),
    "plantsim_addon": ({"core"}, {"numpy", *BLENDER}),
    "operators": ({"plantsim_addon"}, BLENDER),
    "panels": ({"operators", "plantsim_addon"}, BLENDER),
    "launcher": ({"core"}, {"dask", "distributed"}),
}
# Within these folders, a package imports only those before it.
ORDER = {
    "core": "base io spatial plant mesh foliage collide light grow shaping recovery air mechanics "
    "motion encode measure stand pipeline warmup",
    "plantsim_addon": "blender materials plant wind stand growing physics export scene recordings "
    "basics api cli registration",
}
RUNS_IN_BLENDER = {"launcher/driver.py"}
# Blender's rules for extensions forbid threads, pip and changes to the import path.
NOT_IN_EXTENSION = {"threading", "_thread", "concurrent", "pip", "ensurepip", "site"}


def sources(*folders):
    return [path for folder in folders for path in sorted((ROOT / folder).rglob("*.py"))]


def name_of(path):
    return path.relative_to(ROOT).as_posix()


def parse(path):
    return ast.parse(path.read_bytes())


def run_on_import(node):
    """The nodes below `node`, leaving out function bodies and `if TYPE_CHECKING` blocks."""
    for child in ast.iter_child_nodes(node):
        for_types = isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"
        if not (for_types or isinstance(child, ast.FunctionDef)):
            yield child
            yield from run_on_import(child)


def imports(path, walk=ast.walk):
    """The libraries that a file imports by name, and the project files it imports relatively."""
    libraries, files = set(), set()
    for node in walk(parse(path)):
        if isinstance(node, ast.Import):
            libraries.update(alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            libraries.add(node.module.partition(".")[0])
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for target in (base, *(base / alias.name for alias in node.names)):
                files.update({target.with_suffix(".py"), target / "__init__.py"})
    return libraries, {file for file in files if file.is_file() and file.parent != ROOT}


def libraries_loaded_by(paths):
    """Each library that importing these files loads, with the first file that asks for it."""
    paths, loaded = list(paths), {}
    for path in paths:
        libraries, files = imports(path, run_on_import)
        loaded = dict.fromkeys(libraries, name_of(path)) | loaded
        paths.extend(sorted(files - set(paths)))
    return loaded


@pytest.mark.parametrize("folder", ALLOWED)
def test_a_folder_imports_only_what_the_layout_allows(folder):
    folders, allowed = ALLOWED[folder]
    offences = []
    for path in sources(folder):
        libraries, files = imports(path)
        libraries -= allowed | sys.stdlib_module_names
        if name_of(path) in RUNS_IN_BLENDER:
            libraries -= BLENDER
        others = {file.relative_to(ROOT).parts[0] for file in files} - {folder, *folders}
        offences += [f"{name_of(path)} imports {name}" for name in sorted(libraries | others)]
    assert not offences


@pytest.mark.parametrize("folder", ORDER)
def test_a_package_imports_only_earlier_ones(folder):
    def rank(path):
        return (
            ORDER[folder]
            .split()
            .index(path.relative_to(ROOT / folder).parts[0].removesuffix(".py"))
        )

    paths = [path for path in sources(folder) if path != ROOT / folder / "__init__.py"]
    offences = [
        f"{name_of(path)} imports {name_of(file)}"
        for path in paths
        for file in imports(path)[1] & {*paths}
        if rank(file) > rank(path)
    ]
    assert not offences


def test_no_modules_import_each_other_in_a_cycle():
    graph = {
        path: imports(path)[1] - {path} for path in sources(*ALLOWED) if path.stem != "__init__"
    }
    assert len(list(TopologicalSorter(graph).static_order())) >= len(graph)


def test_only_one_file_uses_numbas_private_interfaces():
    private = re.compile(r"numba\.core(?!\.event| import event)|_nrt")
    users = [name_of(path) for path in sources(*ALLOWED) if private.search(path.read_text("utf-8"))]
    assert users == ["core/base/numba_internals.py"]


def test_the_extension_keeps_the_rules_for_extensions():
    offences = []
    for path in [ROOT / "__init__.py", *sources(*ALLOWED.keys() - {"launcher"})]:
        used = imports(path)[0] & NOT_IN_EXTENSION
        for node in ast.walk(parse(path)):
            if isinstance(node, ast.Name | ast.Attribute):
                used |= {ast.unparse(node)} & {"eval", "exec", "compile", "__import__", "sys.path"}
        offences += [f"{name_of(path)} uses {name}" for name in sorted(used)]
    assert not offences


def test_the_package_imports_without_blender():
    libraries, files = imports(ROOT / "__init__.py", run_on_import)
    assert libraries <= sys.stdlib_module_names
    assert not files


def test_enabling_the_add_on_does_not_import_numba():
    loaded = libraries_loaded_by(sources("operators", "panels"))
    assert loaded.get("numba") is None


def test_the_launcher_needs_only_the_standard_library():
    paths = [path for path in sources("launcher") if name_of(path) not in RUNS_IN_BLENDER]
    loaded = libraries_loaded_by(paths)
    assert {name: loaded[name] for name in loaded.keys() - sys.stdlib_module_names} == {}


def test_an_indirect_import_is_seen():
    assert libraries_loaded_by([ROOT / "launcher" / "main.py"])["tomllib"] == "launcher/package.py"
