"""Imports run one way, counting those inside functions."""

import ast
import graphlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = ["losses", "strategies", "riskbounds", "verify"]


def module_name(file):
    parts = file.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts if parts[0] == "riskbounds" else ("riskbounds", *parts)).removesuffix(".__init__")


FILES = {module_name(file): file for layer in LAYERS for file in (ROOT / layer).rglob("*.py")}


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else node.module for name in names)


@pytest.fixture(scope="module")
def imports():
    return {name: FILES.keys() & set(imported(file)) for name, file in FILES.items()}


def test_no_modules_import_each_other(imports):
    assert set(graphlib.TopologicalSorter(imports).static_order()) == FILES.keys()


def test_no_folder_imports_one_above_it(imports):
    height = {name: LAYERS.index(file.relative_to(ROOT).parts[0]) for name, file in FILES.items()}
    assert [
        (name, other) for name in imports for other in imports[name] if height[other] > height[name]
    ] == []
