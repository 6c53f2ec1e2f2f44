"""What differs on Windows, acted out on any system."""

import signal
import subprocess
import sys

import pytest

from tipwire.desk.store.sqlite import SqliteStore

# As on Windows, another thread takes the signal, so that it ends no wait of the main thread's.
DEAF_MAIN_THREAD = """
import signal, threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
from tipwire.cli import main
main()
"""


@pytest.mark.parametrize(
    ("arguments", "ready"), [("serve --db desk.db", "The desk is at"), ("demo --serve", "until Ctrl-C")]
)
def test_ctrl_c_ends_a_desk_that_has_nothing_else_to_do(tmp_path, arguments, ready):
    SqliteStore(tmp_path / "desk.db").close()
    command = [sys.executable, "-c", DEAF_MAIN_THREAD, *arguments.split(), "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as desk:
        try:
            assert any(ready in line for line in desk.stderr)
            with pytest.raises(subprocess.TimeoutExpired):
                desk.wait(0.3)
            desk.send_signal(signal.SIGINT)
            assert desk.wait(20) == 0
        finally:
            desk.kill()
