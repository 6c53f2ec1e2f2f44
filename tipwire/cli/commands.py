"""The table of commands. They import what they need when they run, so that help is quick."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from cyclopts import App, Parameter

from tipwire.cli import check, model, services, streams
from tipwire.cli.terminal import COMPILING, Console, note

app = App(
    name="tipwire",
    help="Turn a stream of tweets into breaking stories.",
    help_format="plaintext",
    console=Console(),
    default_parameter=Parameter(negative=(), consume_multiple=False),
)
_COMMANDS: list[Callable[..., None]] = [streams.demo, streams.replay, streams.posts, streams.evaluate, streams.tune]
_COMMANDS += [services.watch, services.serve]
_COMMANDS += [services.produce, services.run, services.stories, services.status, services.schema]
_COMMANDS += [check.check]
for place, command in enumerate(_COMMANDS):
    app.command(command, sort_key=place)
app.command(model.app)
_MAY_COMPILE = {"check", "tune", "serve", "model train", "model evaluate"}  # the player speaks for those that use it


def run() -> None:
    with _announcing_compilation():
        app(result_action="return_none")


def _announcing_compilation() -> AbstractContextManager[object]:
    """Only for a command that may compile, as the compiler is slow to import."""
    names, _, arguments = app.parse_commands()
    is_daemon = names == ("run",) and not {"cluster", "all"}.isdisjoint(map(str.lower, arguments))
    if not (is_daemon or " ".join(names) in _MAY_COMPILE) or not set(app.help_flags).isdisjoint(arguments):
        return nullcontext()
    from tipwire.core.compiled import when_compiling

    say = logging.getLogger("tipwire").info if is_daemon else note
    return when_compiling(lambda: say(COMPILING))
