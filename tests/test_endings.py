"""A full disk, a closed pipe and a signal each end a command with its status, no traceback and no half of a file."""

import os
import resource
import signal
import subprocess
import sys
import textwrap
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


def interrupted(command, seconds=60):
    script = f"""
import signal, threading, time
from tipwire import cli

def command():
{textwrap.indent(textwrap.dedent(command), "    ")}

cli.UNWINDING_SECONDS = {seconds}
cli._end_cleanly(command)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False, timeout=50)
    return result.returncode, result.stdout


def test_ctrl_c_as_an_import_takes_its_lock_lets_other_threads_import():
    command = """
        import _imp, sys

        def on_call(frame, event, called):
            if event == "c_return" and called is _imp.acquire_lock:
                sys.setprofile(None)
                signal.getsignal(signal.SIGINT)(signal.SIGINT, frame)

        try:
            sys.setprofile(on_call)
            import colorsys
            time.sleep(60)
        finally:
            other = threading.Thread(target=__import__, args=["wave"], daemon=True)
            other.start()
            other.join(10)
            print("stuck" if other.is_alive() else "imported")
    """
    assert interrupted(command) == (130, "imported\n")


def test_ctrl_c_waits_for_a_call_of_llvm():
    command = """
        from llvmlite import binding

        calls = [lambda: signal.raise_signal(signal.SIGINT)]
        binding.ffi.register_lock_callback(lambda: calls and (calls.pop()(), print("went on")), lambda: None)
        binding.parse_assembly("")
        time.sleep(60)
    """
    assert interrupted(command) == (130, "went on\n")


def test_a_command_that_cannot_unwind_ends_anyway():
    command = """
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            time.sleep(60)
    """
    assert interrupted(command, seconds=0.1) == (143, "")
