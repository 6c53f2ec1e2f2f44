"""The command line. Commands import what they need when they run, so that help is quick."""

import gc
import logging
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from cyclopts import App, Parameter

from tipwire.cli import check, daemons, desk, model, streams
from tipwire.cli.terminal import fail, note
from tipwire.errors import TipwireError

app = App(
    name="tipwire",
    help="Turn a stream of tweets into breaking stories.",
    help_format="plaintext",
    default_parameter=Parameter(negative=(), consume_multiple=False),
)
_COMMANDS: list[Callable[..., None]] = [streams.demo, streams.replay, streams.posts, streams.evaluate]
_COMMANDS += [desk.watch, desk.serve]
_COMMANDS += [daemons.produce, daemons.run, daemons.stories, daemons.status, daemons.schema]
_COMMANDS += [check.check]
for place, command in enumerate(_COMMANDS):
    app.command(command, sort_key=place)
app.command(model.app)
_COMPILING = {"check", "evaluate", "serve", "model train", "model evaluate"}  # the player speaks for those that use it


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and idle threads spin
    gc.set_threshold(50_000)  # posts make few cycles, so frequent collections would find nothing
    try:
        with _announcing_compilation():
            app(result_action="return_none")
        sys.stdout.flush()
    except TipwireError as error:
        fail(str(error))
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit would fail again
        if isinstance(error, BrokenPipeError):
            sys.exit(141)
        fail(f"{error.filename or 'cannot write the output'}: {error.strerror or error}")


def _announcing_compilation() -> AbstractContextManager[object]:
    """Only for a command that may compile, as the compiler is slow to import."""
    names, _, arguments = app.parse_commands()
    is_daemon = names == ("run",) and not {"cluster", "all"}.isdisjoint(map(str.lower, arguments))
    if not (is_daemon or " ".join(names) in _COMPILING) or not set(app.help_flags).isdisjoint(arguments):
        return nullcontext()
    from tipwire.compiled import when_compiling

    say = logging.getLogger("tipwire").info if is_daemon else note
    return when_compiling(lambda: say("Compiling. This takes some seconds, on the first run only."))
