"""Follows each tutorial, block by block, as its reader would.

`sh` and `python` blocks run, unless a "not run" comment says why not. A `toml` block is saved under the name just
before it. A `text` block is the output of the block above: its lines must come in that order, with "..." for anything.
"""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from tests.alerts.kit import Receiver
from tests.processes import Forked, command

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(?P<lead>[^\n]*)\n+```(?P<language>\w+)\n(?P<code>.*?)^```", re.DOTALL | re.MULTILINE)


class Reader:
    """Each way to run a block returns a function that gives its output so far."""

    def __init__(self, capsys):
        self.capsys = capsys
        self.names = {}
        self.desk = None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def follow(self, tutorial):
        text = (ROOT / "docs" / "tutorials" / tutorial).read_text(encoding="utf-8")
        output = None
        for lead, language, code in BLOCK.findall(text.replace(":8750", f":{self.port}")):
            if language == "text":
                self.expect(code, output)
            elif language == "toml":
                Path(re.search(r"`([\w.]+)`:$", lead)[1]).write_text(code, encoding="utf-8")
            elif not lead.startswith("<!-- not run"):
                output = {"sh": self.shell, "python": self.python}[language](code)

    def python(self, code):
        exec(code, self.names)
        printed = self.capsys.readouterr().out
        return lambda: printed

    def shell(self, code):
        lines = [shlex.split(line, comments=True) for line in code.splitlines()]
        if lines[0][0] == "curl":
            return lambda: subprocess.run(lines[0], capture_output=True, encoding="utf-8", check=True).stdout
        self.close_desk()
        assert all(words[0] == "tipwire" for words in lines)
        if "--serve" in lines[0]:
            log = Path("desk.log").absolute()
            self.desk = Forked("tipwire", [*lines[0][1:], "--port", self.port], os.environ, {2: log})
            return lambda: log.read_text(encoding="utf-8")
        results = [command(*words[1:]) for words in lines]
        return lambda: "".join(result.stdout + result.stderr for result in results)

    def expect(self, shown, output):
        """An open desk may need a moment."""
        deadline = time.monotonic() + (60 if self.desk else 0)
        while line := first_missing(shown, printed := output()):
            assert time.monotonic() < deadline, f"the tutorial shows {line!r}, but the output is:\n{printed}"
            time.sleep(0.1)

    def close_desk(self):
        if self.desk:
            self.desk.send_signal(signal.SIGINT)
            self.desk.wait(30)
            self.desk = None


def first_missing(shown, printed):
    rest = (" ".join(line.split()) for line in printed.splitlines())
    for line in shown.splitlines():
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
        if not any(re.search(pattern + r"(?![\w.])", found) for found in rest):
            return line
    return None


@pytest.fixture
def reader(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "replay_data", tmp_path / "replay_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    reader = Reader(capsys)
    yield reader
    if reader.desk:
        reader.desk.crash()


def test_the_editor_gets_alerts(reader, monkeypatch):
    with Receiver() as chat:
        monkeypatch.setenv("CHAT_URL", f"json://{chat.address}")
        reader.follow("editor.md")
    heard = " ".join(request.json["message"] for request in chat.accepted)
    assert all(word in heard for word in ("Rotterdam", "Sydney", "likely false", "derail"))
    assert "Chile" not in heard


def test_the_duty_officer_has_a_handover(reader):
    reader.follow("duty-officer.md")
    assert "toll climbs to nine" in Path("handover.html").read_text(encoding="utf-8")
    assert "Rockfall" in Path("posts.csv").read_text(encoding="utf-8")


def test_the_researcher_has_a_tuned_run(reader):
    reader.follow("researcher.md")
    assert all(Path(name).stat().st_size for name in ("mistakes.html", "stories.csv", "tuned.toml", "assignments.csv"))


@pytest.mark.parametrize("shown", ["f1 0.9", "held out\nf1 0.93", "f1 ... 3 stories"])
def test_output_that_differs_is_noticed(shown):
    assert first_missing("f1  0.93\n... out", "f1 0.93\nand\nheld out") is None
    assert first_missing(shown, "f1 0.93\nand\nheld out")
