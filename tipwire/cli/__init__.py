"""The command line."""

import gc
import os

from tipwire.cli.ending import end_cleanly


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and idle threads spin
    gc.set_threshold(50_000)  # posts make few cycles, so frequent collections would find nothing
    end_cleanly(_run)


def _run() -> None:
    from tipwire.cli import commands  # not sooner, as Ctrl-C may come during the imports

    commands.run()
