"""Every listed experiment has a seed, and some test runs its quick version. Nothing is run twice to find that out."""

import ast
from pathlib import Path

import pytest

from neuronet.experiments.contents import EXPERIMENTS
from neuronet.experiments.experiment import find_experiment


def words(node, definitions, seen):
    """The strings and names in a piece of a test file, and in whatever it uses from that file."""
    for part in ast.walk(node):
        if isinstance(part, ast.Constant):
            yield part.value
        elif isinstance(part, ast.keyword) and part.arg == "quick" and getattr(part.value, "value", True):
            yield "--quick"
        elif isinstance(part, ast.Attribute):
            yield f".{part.attr}"
        elif (name := getattr(part, "id", None) or getattr(part, "arg", None)) in definitions and name not in seen:
            seen.add(name)
            yield from words(definitions[name], definitions, seen)


def run_quickly(source):
    """The strings of the tests that ask for a quick run, and that neither expect an error nor are skipped."""
    definitions = {}
    for node in ast.parse(source).body:
        for target in getattr(node, "targets", [node]):
            definitions[getattr(target, "name", None) or getattr(target, "id", "")] = node
    tests = (set(words(node, definitions, set())) for name, node in definitions.items() if name.startswith("test_"))
    return {word for test in tests if "--quick" in test and not test & {".raises", ".skip", ".xfail"} for word in test}


def test_a_quick_run_is_told_from_a_mention():
    source = """
def helper(name): return run(name, quick=True)
def fixture(): return helper("b")
def test_1(): helper("a")
def test_2(fixture): pass
def test_3(): run("c", quick=False)
def test_4():
    with pytest.raises(ValueError): helper("d")
def unused(): helper("e")
"""
    assert run_quickly(source) & set("abcde") == {"a", "b"}


def test_some_test_runs_each_experiment_quickly():
    others = set(Path(__file__).parent.glob("test_*.py")) - {Path(__file__)}
    tested = set().union(*(run_quickly(path.read_text(encoding="utf-8")) for path in others))
    untested = [name for name in EXPERIMENTS if name not in tested]
    assert not untested, f"no test runs these by name with quick=True: {', '.join(untested)}"


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_has_a_seed_and_a_smaller_version(name):
    with find_experiment(name).loaded() as loaded:
        assert loaded.settings({"seed": "3"}, quick=True).seed == 3
        assert loaded.settings({}, quick=True) != loaded.settings({}, quick=False)
