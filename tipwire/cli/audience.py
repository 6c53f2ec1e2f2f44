"""Where a replay's stories go besides standard output: the desk, a report and the watchlists."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from tipwire.alerts import Deliveries, Preview, load_watchlists
from tipwire.cells import counted
from tipwire.cli import cards, output
from tipwire.cli.options import DeskOptions
from tipwire.cli.running import logging_to_stderr, stop_on_signals
from tipwire.cli.terminal import desk_address, note
from tipwire.errors import TipwireError
from tipwire.events import StoryEvent
from tipwire.runners.desk import Desk

DELIVERY_SECONDS = 30


@contextmanager
def audience(
    options: DeskOptions, *, title: str, serve: bool, report: Path | None, send: bool
) -> Iterator[output.Printer]:
    """All that can be refused is refused before the replay begins. With `serve`, leaving waits for Ctrl-C."""
    watchlists = load_watchlists(options.watchlist) if options.watchlist else []
    preview, caught = Preview(watchlists), Counter({watchlist.name: 0 for watchlist in watchlists})
    verb = "sends" if send else "would send"

    def tell(event: StoryEvent) -> None:
        if serve or report or send:
            desk.put([event])
        for notice in preview.notices(event):
            caught[notice.watchlist] += 1
            note(f"Watchlist {notice.watchlist} {verb} ({notice.why}): {cards.headline(event)}")

    with logging_to_stderr(as_json=False), Desk() as desk:
        with output.replacing(report) if report else nullcontext() as file:
            if serve:
                note(f"The desk is at {desk_address(desk.serve(options.host, options.port))}")
            if send:
                desk.alert(watchlists)
            yield tell
            if file:
                file.write(desk.report(title))
        if report:
            note(f"Wrote the report: {report.absolute()}")
        for name, count in caught.items():
            note(f"Watchlist {name}: {counted(count, 'notice')}{'' if send else ', not sent without --send'}.")
        if serve:
            stop = stop_on_signals()
            note(f"The replay is over. The desk stays at {desk.url} until Ctrl-C.")
            stop.wait()
        if desk.deliveries:
            _require_delivered(desk.deliveries)


def _require_delivered(deliveries: Deliveries) -> None:
    deliveries.drain(DELIVERY_SECONDS)
    if undelivered := [
        f"{counted(unsent, 'notice')} of watchlist {status.watchlist} did not reach {status.target}: "
        f"{status.cause or 'it is too slow'}"
        for status in deliveries.status()
        if (unsent := status.pending + status.failed)
    ]:
        raise TipwireError("\n".join(undelivered))
