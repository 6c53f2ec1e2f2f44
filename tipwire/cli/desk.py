"""The commands that keep a desk open."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from tipwire.cli.options import DEFAULT_DESK, DEFAULT_FEED, DEFAULT_SETTINGS, DeskOptions, FeedOptions, SettingOptions
from tipwire.cli.running import logging_to_stderr, stop_on_signals
from tipwire.cli.terminal import desk_address, note


def watch(
    source: Annotated[str, Parameter(help="bluesky, mastodon:HOST, x or x-search.")],
    /,
    *,
    db: Path = Path("tipwire.db"),
    json: bool = False,
    record: Path | None = None,
    daily_cap: int | None = None,
    desk: DeskOptions = DEFAULT_DESK,
    feed: FeedOptions = DEFAULT_FEED,
    settings: SettingOptions = DEFAULT_SETTINGS,
) -> None:
    """Follow a live source, and serve the desk, until Ctrl-C.

    Args:
        db: The SQLite file that keeps the stories, and lets the next run carry on.
        json: Print every story event as a line of JSON.
        record: Add what arrives to this file, which replay turns into the same stories.
        daily_cap: The most that X may bill in a day, in reads of $0.005. The default is 1,000, which is $5.
    """
    import tipwire
    from tipwire.cli import output, player, summary

    stop = stop_on_signals()
    options = {"db": db, "record": record, "daily_cap": daily_cap, **asdict(desk), **feed.keywords()}
    with (
        logging_to_stderr(as_json=False),
        tipwire.Watch(source, settings=settings.load(), stop=stop, **options) as run,
        output.printer(json=json, updates=False) as show,
        player.preparing(run.missing_models, run.settings),
    ):
        note(f"Watching {run.live.name}. Stories appear here as they break, and at {desk_address(run.desk.url)}")
        for event in run:
            show(event)
    summary.summarise_source(run.live.status())
    summary.summarise_feed(run.live.feed)


def serve(*, db: Path | None = None, desk: DeskOptions = DEFAULT_DESK) -> None:
    """Serve the desk over Kafka and Redis, or over a SQLite file.

    Args:
        db: The file that `tipwire watch` keeps. Without it, the stories come from Kafka.
    """
    import tipwire

    stop = stop_on_signals()
    with logging_to_stderr(as_json=False):
        tipwire.serve(
            db=db, stop=stop, on_ready=lambda url: note(f"The desk is at {desk_address(url)}"), **asdict(desk)
        )
