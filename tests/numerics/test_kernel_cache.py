"""No state of the kernel cache stops a run or changes a result."""

import importlib
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from riskbounds.numerics import kernel_sources

SOURCES = {
    "__init__": "",
    "deep/factors": "FACTOR = 2.0",
    "helpers/scaling": """
from riskbounds.numerics.jit import inlined
from toy.deep.factors import FACTOR

@inlined
def scaled(x):
    return FACTOR * x
""",
    "kernels/main": """
from riskbounds.numerics.jit import broadcasting, compiled
from ..helpers.scaling import scaled

@compiled
def double(x):
    return scaled(x)

def _each(x, result):
    result[0] = scaled(x)

def ufunc():
    return broadcasting(_each, "void(f8, f8[:])", "()->()")
""",
}


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Imports a small package of kernels afresh, as a new process would."""
    for name, text in SOURCES.items():
        (path := tmp_path / "toy" / f"{name}.py").parent.mkdir(exist_ok=True)
        path.write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def forget():
        kernel_sources._digest.cache_clear()
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]

    yield lambda: forget() or importlib.import_module("toy.kernels.main")
    forget()


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "toy/kernels/__pycache__"


def comes_from_disk(module):
    assert module.double(3.0) == 6
    return bool(module.double.stats.cache_hits)


def flipped(content):
    middle = len(content) // 3
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    "damage",
    [lambda content: b"", lambda content: content[:100], lambda content: b"garbage" * 99, flipped],
    ids=["empty", "truncated", "garbage", "one bit"],
)
def test_a_damaged_file_is_rebuilt(start, cache, damage):
    assert not comes_from_disk(start())
    for path in cache.iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert not comes_from_disk(start())
    assert comes_from_disk(start())


def test_a_damaged_ufunc_is_rebuilt(start, cache):
    start().ufunc()
    (path,) = cache.iterdir()
    path.write_bytes(b"garbage")
    for _ in range(2):
        assert start().ufunc()(np.arange(3.0)).tolist() == [0, 2, 4]
    assert path.read_bytes() != b"garbage"


def test_an_edit_two_imports_away_recompiles_and_clears_old_files(start, cache, tmp_path):
    assert start().double(3.0) == 6
    others = {cache / "other.double-5.py314.nbi"}
    for path in (cache / "main.double-5.py314.nbi", cache / "main.double-5.py314.1.nbc", *others):
        path.write_bytes(b"garbage")
    old = set(cache.iterdir())
    (tmp_path / "toy/deep/factors.py").write_text("FACTOR = 10.0")
    assert start().double(3.0) == 30
    assert set(cache.iterdir()) & old == others


def test_with_no_writable_folder_kernels_import_and_run(start, cache, monkeypatch):
    cache.write_text("a file in the way")
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(cache))
    module = start()
    assert not comes_from_disk(module)
    assert module.double.stats.cache_path is None
    assert module.ufunc()(4.0) == 8


def test_a_folder_that_is_lost_after_the_import_stops_nothing(start, cache):
    module = start()
    cache.rmdir()
    cache.write_text("a file in the way")
    assert not comes_from_disk(module)


def test_the_key_of_a_solver_covers_the_links_the_projections_and_the_numerics():
    from riskbounds.losses import projections
    from riskbounds.losses.families import links
    from riskbounds.losses.solvers import newton
    from riskbounds.numerics.simd import lanes

    sources = kernel_sources.sources(newton.minimize_rows.py_func)
    assert all(sources & set(Path(module.__file__).parents) for module in (links, projections, lanes, newton))
