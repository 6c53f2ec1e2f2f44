"""Help loads little, and a first run explains its wait."""

import os
import subprocess
import sys

import pytest

from tipwire import DEMO


def stderr_of(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True).stderr


@pytest.mark.parametrize("command", ["", "check", "run all", "model train"])
def test_help_loads_no_heavy_library(command):
    log = stderr_of("-X", "importtime", "-m", "tipwire", *command.split(), "--help")
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "cyclopts" in imported
    assert not imported & {"numpy", "numba", "spacy"}


def test_a_first_evaluate_says_once_that_it_is_compiling(tmp_path):
    evaluate = ("-m", "tipwire", "evaluate", str(DEMO), "--labels", str(DEMO.with_name("demo.labels.csv")))
    assert stderr_of(*evaluate, NUMBA_CACHE_DIR=str(tmp_path)).count("Compiling") == 1


def test_only_the_first_check_says_that_it_is_compiling(tmp_path):
    check = ("-m", "tipwire", "check", "The ferry sank off Oban with thirty people aboard, police say")
    assert stderr_of(*check, NUMBA_CACHE_DIR=str(tmp_path)).count("Compiling") == 1
    assert "Compiling" not in stderr_of(*check, NUMBA_CACHE_DIR=str(tmp_path))
