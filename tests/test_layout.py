"""Imports run one way, experiments -> layers -> the library, and the wheel holds every package."""

import ast
import tomllib
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
INSTALLED_AS = {"neuronet": "neuronet", "layers": "neuronet.layers", "experiments": "neuronet.experiments"}
FRONT_DOOR = {Path("neuronet/__init__.py"), Path("neuronet/__main__.py")}
SOURCES = sorted(path.relative_to(ROOT) for folder in INSTALLED_AS for path in (ROOT / folder).rglob("*.py"))


def package_of(path):
    return ".".join([INSTALLED_AS[path.parts[0]], *path.parts[1:-1]])


def imports(source, package):
    """The full name of everything imported, inside functions too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def offences(folder, banned):
    return [
        f"{path} imports {name}"
        for path in SOURCES
        if path.is_relative_to(folder) and path not in FRONT_DOOR
        for name in imports((ROOT / path).read_text(encoding="utf-8"), package_of(path))
        if any(f"{name}.".startswith(f"{prefix}.") for prefix in banned)
    ]


@pytest.mark.parametrize(
    ("folder", "banned"),
    [
        ("layers", ["experiments"]),
        ("neuronet", ["experiments", "layers"]),
        ("neuronet/engine", ["vision", "data", "view", "reference"]),
        ("neuronet/reference", ["engine"]),
    ],
)
def test_imports_run_one_way(folder, banned):
    assert offences(folder, [f"neuronet.{name}" for name in banned]) == []


def test_nothing_is_imported_by_a_name_that_only_the_checkout_has():
    assert offences(".", ["layers", "experiments", "tests", "benchmarks"]) == []


def test_the_library_does_not_reach_up_through_the_front_door():
    modules = {path.stem for path in (ROOT / "neuronet").iterdir()} - {"__main__"}
    for folder in ("neuronet", "layers"):
        for offence in offences(folder, ["neuronet"]):
            parts = offence.split()[-1].split(".")
            assert len(parts) > 1 and parts[1] in {*modules, "layers", "__version__"}, offence


def test_every_form_of_import_is_seen():
    source = "import a.b\nfrom neuronet import layers\ndef f():\n    from ..vision import warp\n    from . import x"
    found = set(imports(source, "neuronet.engine"))
    assert found == {"a.b", "neuronet.layers", "neuronet.vision.warp", "neuronet.engine.x"}


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["packages"]
    assert {package_of(path) for path in SOURCES} == set(listed)
    assert {package_of(path) for path in SOURCES if path.name == "__init__.py"} == set(listed)
