"""The source is in layers, which a newcomer can read from the bottom up."""

import ast
import re
import tomllib
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import oddsmith

ROOT = Path(oddsmith.__file__).parent
FILES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts): file for file in ROOT.rglob("*.py")
}
TREES = {module: ast.parse(file.read_text("utf-8")) for module, file in FILES.items()}
FOLDERS = {module.split(".")[0] for module in FILES if "." in module}


def imports_of(tree):
    """Yields each of our modules that is imported, even in a function or only for annotations."""
    for node in ast.walk(tree):
        names = [alias.name for alias in getattr(node, "names", ()) if type(alias) is ast.alias]
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{name}" for name in names]
        for package, *path in [name.split(".") for name in names]:
            candidates = [path, path[:-1], [*path, "__init__"], [*path[:-1], "__init__"]]
            if package == "oddsmith":
                yield next(name for name in map(".".join, candidates) if name in FILES)


IMPORTS = {module: set(imports_of(tree)) for module, tree in TREES.items()}


def imports_between_folders():
    found = defaultdict(set)
    for module, imported in IMPORTS.items():
        if (folder := module.split(".")[0]) in FOLDERS:
            found[folder] |= {name.split(".")[0] for name in imported} & FOLDERS - {folder}
    return found


def test_no_modules_import_each_other_even_by_way_of_others():
    assert "script" in IMPORTS["__init__"]
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(FILES)


def test_no_folders_import_each_other_even_by_way_of_others():
    assert set(TopologicalSorter(imports_between_folders()).static_order()) == FOLDERS


def test_the_core_needs_only_values_and_maths():
    assert imports_between_folders()["core"] == {"maths", "model"}


def test_the_top_level_has_only_the_public_classes_and_what_every_layer_needs():
    public = {"__init__", "__main__", "distribution", "script", "version"}
    shared = {"accounts", "errors", "limits", "notices", "scalars", "source"}
    assert {module for module in FILES if "." not in module} == public | shared


def test_every_module_has_a_docstring():
    assert [module for module, tree in TREES.items() if not ast.get_docstring(tree)] == []


@pytest.mark.parametrize("package", sorted(name for name in FILES if name.endswith("__init__")))
def test_a_folder_names_files_to_read_and_they_exist(package):
    named = re.findall(r"`([\w/]+\.py)`", ast.get_docstring(TREES[package]))
    assert named
    for name in named:
        assert (FILES[package].parent / name).exists() or (ROOT / name).exists(), name


def test_the_wheel_has_every_folder():
    settings = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    folders = {f"oddsmith.{name}".removesuffix(".__init__") for name in FILES if "__init__" in name}
    assert folders <= set(settings["tool"]["setuptools"]["packages"])
