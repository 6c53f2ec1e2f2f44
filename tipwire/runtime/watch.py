"""Follows a live source in one process, with the desk, and with all its state in one SQLite file."""

import time
from collections.abc import Container, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from statistics import mode
from threading import Event
from typing import Any, Self

from filelock import FileLock, Timeout
from msgspec.structs import replace

from tipwire.alerts import load_watchlists
from tipwire.core.errors import TipwireError
from tipwire.core.events import ENDINGS, EventType, StoryEvent
from tipwire.core.messages import Message, Raw, lane_feed
from tipwire.core.settings import MODEL_SETTINGS, Settings, SettingsLike, as_settings
from tipwire.core.story_posts import PostChange
from tipwire.desk import HOST, PORT
from tipwire.desk.store import Heartbeat, changed_last
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.ingest.feed import Listed, named_languages
from tipwire.ingest.sources import OwnSource
from tipwire.ingest.sources.feed import Batch, LiveFeed
from tipwire.language import missing_models
from tipwire.runtime.desk import Desk
from tipwire.runtime.journal import Journal
from tipwire.runtime.pipeline import Output, Pipeline
from tipwire.runtime.steps import HeldChange, Step, Steps, StepsLike, load_steps

CHECKPOINT_SECONDS = 300
CHECKPOINT_MESSAGES = 100_000  # or sooner, after this many
JOURNAL_STORIES = 2000  # more than change between two checkpoints
CHECKPOINT_SLICE = 0.1  # seconds: after so long, a checkpoint lets the next batch through

Runs = list[tuple[list[Message[Raw]], Output]]  # the journal's batches, each with what it gives


class Watch:
    """Enter it to open the desk, and iterate over it for the story events, until `stop` is set or the source ends."""

    def __init__(
        self,
        source: str | OwnSource,
        *,
        db: Path | str = "tipwire.db",
        watchlist: Path | str | None = None,
        host: str = HOST,
        port: int | None = PORT,
        settings: SettingsLike = None,
        steps: StepsLike = (),
        stop: Event | None = None,
        lang: Listed = (),
        **feed_options: Any,
    ) -> None:
        self.settings = as_settings(settings)
        lang = named_languages(lang, self.settings.model_folder)
        self.live = LiveFeed(source, window=self.settings.window_size_in_seconds, lang=lang, **feed_options)
        self.missing_models = missing_models(self.live.feed.languages, self.settings)
        self._watchlists = load_watchlists(Path(watchlist)) if watchlist else []
        self._steps = load_steps(self.settings, steps)
        self._db = Path(db)
        self._host = host
        self._port = port
        self._stop = stop or Event()
        self._events: Iterator[StoryEvent] | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            store = SqliteStore(self._db)
            self.desk = stack.enter_context(Desk(store, self.live.status, self.settings.factchecks))
            stack.enter_context(_sole_watcher(self._db, self.live.name))
            if self._port is not None:
                self.desk.serve(self._host, self._port, self.live.handles)
            self.desk.alert(self._watchlists, self.live.handles)
            pipeline = _DurablePipeline(store, self.live.name, self.settings, self._steps)
            self._events = stack.enter_context(closing(pipeline.follow(self.live, self._stop)))
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def __iter__(self) -> Iterator[StoryEvent]:
        if self._events is None:
            raise TipwireError("iterate over a watch inside its `with` block")
        return self._events


class _DurablePipeline:
    """The pipeline with its state in SQLite."""

    def __init__(self, store: SqliteStore, feed: str, settings: Settings, steps: list[Step]) -> None:
        self._store = store
        self._feed = feed
        self._settings = settings
        self._journal = Journal(store, feed)
        self._heartbeat = Heartbeat(store)
        self._pipeline = Pipeline(settings)
        self._held_changes: list[HeldChange] = []  # not yet stored
        self._steps = Steps(steps, self._held_changes.append)
        self._journalled = 0
        self._saved_at = time.monotonic()
        self._saving: Iterator[None] | None = None  # the steps that are left of a checkpoint
        self._in_sync = True  # the pipeline has taken exactly what the journal holds

    def follow(self, live: LiveFeed, stop: Event) -> Generator[StoryEvent, None, None]:
        """Yields each event once it is stored."""
        with live.noting_compilation():
            events = self._recover()
        yield from events
        try:
            with closing(live.batches(self._journal.bookmark(live.source.name), stop)) as batches:
                for batch in batches:
                    if batch.messages or live.status().connected:
                        self._heartbeat.beat(self._feed, time.time())
                    with live.noting_compilation():
                        events = self._take(batch)
                    yield from events
                    if self._saving or self._checkpoint_due():
                        self._checkpoint_awhile()
        finally:
            if self._in_sync and (self._journalled or self._saving):
                self._checkpoint()

    def _recover(self) -> list[StoryEvent]:
        """Restores the state, and leaves an empty journal after a checkpoint that has the present settings."""
        self._steps.restore(self._journal.held())
        saved = self._journal.checkpoint()
        if saved is None:
            self._checkpoint()
            return []
        settings, snapshot = saved
        if self._journal.is_empty():
            self._pipeline.cluster.restore(snapshot)
            if settings != self._settings:
                self._journal.start_from(self._settings, snapshot)
            self._journal.erase_leftovers()
            return []
        events = self._catch_up(settings, snapshot)
        self._checkpoint()
        return events

    def _catch_up(self, settings: Settings, snapshot: bytes) -> list[StoryEvent]:
        """The journal runs again under the settings that it had. Only another version or model finds news."""
        settings = replace(settings, **{name: getattr(self._settings, name) for name in MODEL_SETTINGS})
        former = self._pipeline if settings == self._settings else Pipeline(settings)
        runs = self._rerun(former, snapshot)
        if former is not self._pipeline and any(self._strays(runs)):  # those settings suited other models
            former = self._pipeline
            runs = self._rerun(former, snapshot)
        held = dict(self._journal.held())
        ended = self._store.put(self._strays(runs))  # first, so that watchlists take their successors as announced
        events: list[StoryEvent] = []
        for messages, output in runs:
            news = [message for message in output.events if self._is_news(message.body, held)]
            events += self._keep(messages, Output(self._steps.process(news), output.posts))
        if former is not self._pipeline:
            self._pipeline.cluster.restore(former.cluster.snapshot())
        return events + ended

    def _rerun(self, pipeline: Pipeline, snapshot: bytes) -> Runs:
        pipeline.cluster.restore(snapshot)
        return [(messages, pipeline.run(messages)) for messages in self._journal.batches()]

    def _strays(self, runs: Runs) -> Iterator[StoryEvent]:
        """Ends the stories that the journal opened once, and no longer opens. Each merges into one with its posts."""
        found = {message.body.story_id: message.body for _, output in runs for message in output.events}
        homes = {post_id: it.story_id for it in found.values() if not it.merged_into for post_id in it.post_ids}
        began = min(messages[0].at for messages, _ in runs)
        for story in changed_last(self._store, self._store.last_change(), JOURNAL_STORIES):
            event = story.event
            is_of_journal = lane_feed(event.lane) == self._feed and story.opened_at.timestamp() > began
            if is_of_journal and event.type not in ENDINGS and event.story_id not in found:
                successor = mode([homes[it] for it in event.post_ids if it in homes] or [None])
                ending: EventType = "merged" if successor else "closed"
                yield replace(event, type=ending, merged_into=successor, revision=event.revision + 1)

    def _is_news(self, event: StoryEvent, held: Container[str]) -> bool:
        """The steps are not asked again about what is stored or held, as they might now answer otherwise."""
        stored = self._store.get(event.story_id)
        return event.revision > stored.event.revision if stored else event.story_id not in held

    def _take(self, batch: Batch) -> list[StoryEvent]:
        self._in_sync = False
        output = self._pipeline.run(batch.messages)
        output = Output(self._steps.process(output.events), output.posts)
        with self._store.transaction():
            self._journal.append(batch.messages, batch.bookmark)
            events = self._keep(batch.messages, output)
        self._in_sync = True
        self._journalled += len(batch.messages)
        return events

    def _keep(self, taken: Sequence[Message[Raw]], output: Output) -> list[StoryEvent]:
        with self._store.transaction():
            self._journal.update_held(self._held_changes)
            self._held_changes.clear()
            self._store.put_posts(message.body for message in output.posts if isinstance(message.body, PostChange))
            events = self._store.put(message.body for message in output.events)
        self._store.redact((message.body for message in taken), self._feed)  # another feed's ids may mean other posts
        return events

    def _checkpoint_due(self) -> bool:
        stale = time.monotonic() - self._saved_at > CHECKPOINT_SECONDS
        return self._journalled >= (1 if stale else CHECKPOINT_MESSAGES)

    def _checkpoint(self) -> None:
        self._journal.start_from(self._settings, b"".join(self._snapshot()))

    def _checkpoint_awhile(self) -> None:
        """Begins a checkpoint, or goes on with it."""
        deadline = time.monotonic() + CHECKPOINT_SLICE
        self._saving = self._saving or self._journal.starting_from(self._settings, self._snapshot())
        if all(time.monotonic() < deadline for _ in self._saving):
            self._saving = None

    def _snapshot(self) -> Iterator[bytes]:
        self._journalled, self._saved_at = 0, time.monotonic()
        return self._pipeline.cluster.snapshot_in_steps()


def _sole_watcher(db: Path, feed: str) -> AbstractContextManager[object]:
    """The lock goes with its process, however that ends."""
    try:
        return FileLock(f"{db.resolve()}-{feed}.lock").acquire(timeout=0)
    except Timeout:
        raise TipwireError(f"another tipwire is watching feed {feed} in {db}: stop it, or name another --db") from None
