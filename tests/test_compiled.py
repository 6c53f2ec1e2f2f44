"""The cache of compiled code never serves what is stale or damaged."""

import os
import subprocess
import sys

import pytest

INNER = """
from tipwire.core.compiled import routine
FACTOR = {}
@routine
def scaled(number): return FACTOR * number {}
"""
OUTER = """
import numpy as np
from inner import scaled
from tipwire.core.compiled import bound, when_compiling
def add(totals: np.ndarray, number: float) -> float:
    totals[0] += scaled(number)
    return totals[0]
call = bound(add, np.zeros(1))
with when_compiling(lambda: print("compiled")):
    print(call(1), call(0.5))
"""


@pytest.fixture
def run(tmp_path):
    def run(factor, rest=""):
        (tmp_path / "inner.py").write_text(INNER.format(factor, rest))
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(
            [sys.executable, "-B", tmp_path / "outer.py"], env=environment, text=True
        ).split()

    (tmp_path / "outer.py").write_text(OUTER)
    assert run(2) == ["compiled", "2.0", "3.0"]
    return run


def test_an_edit_in_another_file_is_noticed(run):
    assert run(2) == ["2.0", "3.0"]
    assert run(4) == ["compiled", "4.0", "6.0"]
    assert run(4, "+ 1") == ["compiled", "5.0", "8.0"]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_entry_is_replaced(run, tmp_path, suffix):
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:50])
    assert run(2) == ["compiled", "2.0", "3.0"]
    assert run(2) == ["2.0", "3.0"]
