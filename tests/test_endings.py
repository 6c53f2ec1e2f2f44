"""A full disk, a closed pipe and a signal each end a command with its status, no traceback and no half of a file."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tipwire import DEMO, TipwireError
from tipwire.cli.output import replacing

TIPWIRE = [sys.executable, "-m", "tipwire"]


def run(command, **options):
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, timeout=300, **options)
    return result.returncode, result.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_under_standard_output():
    with Path("/dev/full").open("w") as full:
        assert run([*TIPWIRE, "schema"], stdout=full) == (
            1,
            "error: cannot write the output: No space left on device\n",
        )


def test_a_full_disk_leaves_the_earlier_file_even_behind_a_link(tmp_path):
    (kept := tmp_path / "kept.csv").write_text("precious")
    (link := tmp_path / "link.csv").symlink_to(kept)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(TipwireError, match=r"cannot write .*link\.csv: File too large"), replacing(link) as file:
            file.write("x" * 101)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (kept.read_text(), sorted(tmp_path.iterdir())) == ("precious", [kept, link])


def test_a_closed_pipe_under_the_cards(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    status, said = run([*TIPWIRE, "demo", "--report", tmp_path / "report.html"], stdout=writer)
    os.close(writer)
    assert (status, "Traceback" in said, list(tmp_path.iterdir())) == (141, False, [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_a_replay_leaves_no_file(tmp_path, number):
    outputs = ["--assignments", tmp_path / "a.csv", "--report", tmp_path / "report.html"]
    command = [*TIPWIRE, "replay", DEMO, "--json", "--speed", "600", *outputs]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.send_signal(number)
        assert b"Traceback" not in process.communicate()[1]
    assert (process.returncode, list(tmp_path.iterdir())) == (128 + number, [])


@pytest.mark.parametrize("moment", ["interrupt()", "Finalised()", "disguised()"])
def test_ctrl_c_during_the_first_imports(moment):
    script = f"""
import signal, sys, time

def interrupt():
    signal.raise_signal(signal.SIGINT)

def disguised():
    try:
        interrupt()
    except KeyboardInterrupt:
        raise ImportError("initialization failed")

class Finalised:
    def __del__(self):
        interrupt()

def on_import(event, arguments):
    if event == "import" and arguments[0] == "cyclopts":
        {moment}
        time.sleep(60)

sys.addaudithook(on_import)
from tipwire.cli import main
main()
"""
    assert run([sys.executable, "-c", script, "schema"]) == (130, "")
