"""Plays a replay: its progress, stories and summary in the terminal, and the desk, report and watchlists beside."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from tipwire.alerts import Deliveries, Notice, Preview, load_watchlists
from tipwire.cli import cards, output
from tipwire.cli.options import DeskOptions
from tipwire.cli.output import Printer
from tipwire.cli.summary import summarise_feed, summarise_reading
from tipwire.cli.terminal import (
    COMPILING,
    busy,
    desk_address,
    errors,
    logging_to_stderr,
    note,
    progress_bar,
    stop_on_signals,
)
from tipwire.core.compiled import when_compiling
from tipwire.core.display import counted, doubted_claim, plain
from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.core.stopping import wait_until_stopped
from tipwire.core.story_posts import StoryPost, triage_words
from tipwire.runtime.replay import Replay

if TYPE_CHECKING:
    from tipwire.runtime.desk import Desk

NOTICEABLE = ("filter", "sentiment", "category")  # a language does well without the other models
RANKED = 10

DELIVERY_SECONDS = 30


def play(run: Replay, events: Iterable[StoryEvent], printers: Sequence[Printer], *, bar: bool, ranking: bool) -> None:
    top = TopStories()
    with progress_bar(wanted=bar) as progress:
        task = progress.add_task("Reading", total=None)
        run.report.on_progress = lambda done, total: progress.update(task, completed=done, total=total)
        run.on_progress = lambda done: progress.update(
            task, description="Replaying", completed=done, total=run.report.posts + 1
        )
        with preparing(run.missing_models):
            for event in events:
                for show in printers:
                    show(event)
                if ranking:
                    top.note(event)
    if top.stories:
        errors.print("", cards.ranking(top.stories), "", soft_wrap=False)
    _summarise(run)


class TopStories:
    """The closed stories that reached the highest ranks. By its close a story has no pace, and so a low rank."""

    def __init__(self) -> None:
        self.stories: list[tuple[float, StoryEvent]] = []  # each with its highest rank, the best first
        self._highest: dict[str, float] = {}  # of the live stories

    def note(self, event: StoryEvent) -> None:
        rank = max(event.rank, self._highest.pop(event.story_id, 0))
        if event.type != "closed":
            story_id = event.merged_into or event.story_id
            self._highest[story_id] = max(rank, self._highest.get(story_id, 0))
            return
        by_id = {story.story_id: (highest, story) for highest, story in self.stories}
        if event.story_id in by_id:  # a deletion has revised it
            rank = max(rank, by_id[event.story_id][0])
        by_id[event.story_id] = (rank, event)
        self.stories = heapq.nlargest(RANKED, by_id.values(), key=lambda ranked: ranked[0])


def preparing(missing_models: Mapping[str, list[str]]) -> AbstractContextManager[object]:
    """Says what a run lacks, once for all the languages that lack the same, and when it has to compile."""
    lacking: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for lang, names in missing_models.items():
        missing = tuple(name for name in names if name in NOTICEABLE)
        if missing:
            lacking[missing].append(lang)
    for missing, languages in lacking.items():
        who, whom = ("Language {} runs", "it") if len(languages) == 1 else ("Languages {} run", "them")
        who = who.format(", ".join(languages))
        note(f"{who} without these models, as there are none for {whom}: {', '.join(missing)}.")
        if "filter" in missing:
            note("With no filter, chatter opens stories too. Narrow the stream with --track.")
    return when_compiling(lambda: note(COMPILING))


@contextmanager
def desk_outputs(
    run: Replay,
    options: DeskOptions,
    *,
    title: str,
    fictional: bool,
    serve: bool,
    report: Path | None,
    posts: Path | None,
    send: bool,
) -> Iterator[Iterable[StoryEvent]]:
    """Gives the replay's events. All that can be refused is refused first. With `serve`, leaving waits for Ctrl-C."""
    watchlists = load_watchlists(options.watchlist) if options.watchlist else []
    preview = Preview(watchlists)
    caught = Counter({watchlist.name: 0 for watchlist in watchlists})
    status = {"source": title, "replay": "playing", "fictional": fictional}

    def events() -> Iterator[StoryEvent]:
        for batch in run.with_posts():
            if desk:
                desk.put(batch)
            for update in batch:
                if isinstance(update, StoryEvent):
                    yield update
                for notice in preview.notices(update):
                    caught[notice.watchlist] += 1
                    _show_notice(notice, "sends" if send else "would send")

    wanted = serve or send or bool(report or posts)
    with logging_to_stderr(as_json=False), _desk(status.copy, run.settings.factchecks, wanted=wanted) as desk:
        with output.replacing_if(report) as report_file, output.replacing_if(posts) as posts_file:
            if desk and serve:
                note(f"The desk is at {desk_address(desk.serve(options.host, options.port))}")
            if desk and send:
                desk.alert(watchlists)
            yield events() if desk or watchlists else run
            status["replay"] = "ended"
            with busy("Writing", wanted=bool(report or posts)):
                if desk and report_file:
                    report_file.write(desk.report(title))
                if desk and posts and posts_file:
                    output.write_posts(posts_file, desk.posts(), posts.suffix)
        for name, path in {"report": report, "posts": posts}.items():
            if path:
                note(f"Wrote the {name}: {path.absolute()}")
        for name, count in () if send else caught.items():
            note(f"Watchlist {name}: {counted(count, 'notice')}, not sent without --send.")
        if desk and serve:
            stop = stop_on_signals()
            note(f"The replay is over. The desk stays at {desk.url} until Ctrl-C.")
            wait_until_stopped(stop)
        if desk and desk.deliveries:
            _require_delivered(desk.deliveries)


def _show_notice(notice: Notice, verb: str) -> None:
    headline, post = notice.event.headline, notice.post
    note(f"Watchlist {notice.watchlist} {verb} ({notice.why}): {cards.headline(notice.event)}")
    if isinstance(post, StoryPost) and notice.why == "post":
        note(f"  Priority {triage_words(post)}: {plain(post.text)}")
    elif post and headline and post.post_id != headline.post_id:
        note(f"  It matches: {plain(post.text)}")
    if notice.why == "verdict":
        note(f"  Its verdict is now: {notice.event.credibility.verdict}")
    if claim := doubted_claim(notice.event):
        note(f"  The claim in doubt: {plain(claim.text)}")
    if notice.follows:
        note(f"  It follows: {cards.followed(notice.follows)}")


def _summarise(run: Replay) -> None:
    counts = run.counts
    summarise_reading(run.report)
    summarise_feed(run.feed)
    reactions = counted(counts["reactions"], "reaction")
    note(f"Filter: {counts['news']:,} news, {reactions}, {counts['dropped']:,} dropped.")
    note(f"Stories: {counts['opened']:,} opened, {counts['merged']:,} of them later merged into others.")
    if counts["held"]:
        note(f"Your steps held back {counted(counts['held'], 'story event')}.")
    elif counts["news"] and not counts["opened"]:
        note(
            f"To open, a story needs {run.settings.min_uniques} authors (MIN_UNIQUES), and enough evidence that it is "
            "news (MIN_STORY_NEWS). To open weaker stories too, try --set MIN_STORY_NEWS=0."
        )


def _desk(source: Callable[[], object], factchecks: str, *, wanted: bool) -> "AbstractContextManager[Desk | None]":
    if not wanted:
        return nullcontext()
    from tipwire.runtime.desk import Desk

    return Desk(source=source, factchecks=factchecks)


def _require_delivered(deliveries: Deliveries) -> None:
    """Fewer may be sent than were shown, as stories that merge while their notices wait are announced once."""
    with busy("Sending"):
        deliveries.drain(DELIVERY_SECONDS)
    for status in deliveries.status():
        note(f"Watchlist {status.watchlist}: sent {counted(status.sent, 'notice')} to {status.target}.")
    undelivered = [
        f"{counted(unsent, 'notice')} of watchlist {status.watchlist} did not reach {status.target}: "
        f"{status.cause or 'it is too slow'}"
        for status in deliveries.status()
        if (unsent := status.pending + status.failed)
    ]
    if undelivered:
        raise TipwireError("\n".join(undelivered))
