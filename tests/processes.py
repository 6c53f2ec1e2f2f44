"""Runs a module as `python -m` does, in a process forked from one that has imported the slow libraries already.

tipwire itself is imported afresh each time. Tests of start-up and of exits use a new interpreter instead.
"""

import multiprocessing
import os
import runpy
import signal
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

_forking = multiprocessing.get_context("forkserver")
_forking.set_forkserver_preload(
    ["cyclopts", "datasketch", "kafka", "numba", "numba.np.arraymath", "redis", "requests", "rich.console", "spacy"]
)


class Forked:
    """As much of a `Popen` as the tests use. `streams` maps a file descriptor to its file."""

    def __init__(self, module, arguments, environment, streams, stdin=None):
        self.args = [module, *map(str, arguments)]
        for path in streams.values():
            path.touch()
        self._process = _forking.Process(target=_run, args=(self.args, dict(environment), streams, stdin))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        assert self.poll() is not None, f"{self.args} is still running"
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def crash(self):
        self.send_signal(signal.SIGKILL)
        self.wait()


def command(*arguments, stdin=None, environment=os.environ, code=0):
    """Runs tipwire to its end, which must come with this exit status and no traceback."""
    with tempfile.TemporaryDirectory() as folder:
        streams = {number: Path(folder, str(number)) for number in (1, 2)}
        reading, writing = _forking.Pipe(duplex=False)
        with reading:
            process = Forked("tipwire", arguments, environment, streams, reading)
        try:
            with writing, open(writing.fileno(), "wb", closefd=False) as pipe:
                pipe.write((stdin or "").encode())
            status = process.wait(300)
        finally:
            process.crash()
        result = CompletedProcess(arguments, status, *(path.read_text("utf-8") for path in streams.values()))
    assert result.returncode == code, result.stderr
    assert "Traceback" not in result.stderr
    return result


def _run(arguments, environment, streams, stdin):
    os.environ.clear()
    os.environ.update(environment)
    for number, path in streams.items():
        os.dup2(os.open(path, os.O_WRONLY), number)
    if stdin:
        sys.stdin = open(stdin.fileno(), closefd=False)  # noqa: SIM115
    sys.argv = arguments
    runpy.run_module(arguments[0], run_name="__main__")
