"""Replays stored posts through every stage, in one process."""

import heapq
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from importlib.resources import files
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from tipwire.cluster.assignments import Assignments
from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.core.messages import Message, Raw
from tipwire.core.posts import Record
from tipwire.core.settings import SettingsLike, as_settings
from tipwire.core.story_posts import Update
from tipwire.ingest import Paths, read_stream
from tipwire.ingest.feed import Listed, named_languages
from tipwire.ingest.frames import Frame, Tabular, loaded
from tipwire.ingest.recording import feed_for
from tipwire.ingest.stats import ReadStats
from tipwire.language import missing_models
from tipwire.runtime.pipeline import Output, Pipeline
from tipwire.runtime.rows import PostRow, PostRows, StoryRow, StoryRows
from tipwire.runtime.steps import Steps, StepsLike, load_steps

LONGEST_PAUSE = 5.0  # seconds: a paced replay does not sit through a gap in its data
SLICE = 0.1  # seconds: messages that are due this close together share a batch

DEMO = Path(str(files("tipwire.replay_data") / "demo.jsonl"))
BATCH = 2048  # messages: enough that each stage runs with its tables in the cache
FIRST_BATCH = 32  # so that an early story need not wait for all that the run has to load and compile


class Replay:
    """Iterate over it, once, for the story events. Its attributes count what went by."""

    def __init__(
        self,
        records: Iterable[Record],
        *,
        settings: SettingsLike = None,
        lang: Listed = (),
        track: Listed = (),
        feed: str | None = None,
        speed: float | None = None,
        steps: StepsLike = (),
        assignments: bool = False,
        keep_posts: bool = False,
        report: ReadStats | None = None,
    ) -> None:
        self.settings = as_settings(settings)
        lang = named_languages(lang, self.settings.model_folder)
        self.feed = feed_for(records, feed, lang, self.settings.window_size_in_seconds, track)
        self._records = records
        self.report = report or ReadStats()
        self._steps = Steps(load_steps(self.settings, steps))
        self._story_rows = StoryRows()
        self._started = False
        self._prepare(assignments=assignments, keep_posts=keep_posts)
        check_speed(speed)
        self._speed = speed
        self._events = (message.body for output in self._run(with_posts=False) for message in output.events)
        self.on_progress: Callable[[int], None] | None = None  # told how many posts have gone by
        self.on_event: Callable[[StoryEvent], None] | None = None  # told of each, whoever runs the replay

    def _prepare(self, *, assignments: bool, keep_posts: bool) -> None:
        self._assignments = Assignments() if assignments or keep_posts else None
        self._post_rows = PostRows() if keep_posts else None
        self._pipeline = Pipeline(self.settings, self._assignments, self._steps)

    def __iter__(self) -> Iterator[StoryEvent]:
        return self._events

    def with_posts(self) -> Iterator[list[Update]]:
        """In place of iterating: the story events among the stories' posts, in order, a batch at a time."""
        for output in self._run(with_posts=True):
            messages: Iterator[Message[Update]] = heapq.merge(output.posts, output.events, key=attrgetter("seq"))
            yield [message.body for message in messages]

    def stories(self) -> list[StoryRow]:
        """A row for each story, after all merges. Runs what is left of the replay."""
        if not (self._started or self._post_rows):  # `posts` may be asked for next
            self._prepare(assignments=True, keep_posts=True)
        for _ in self:
            pass
        return self._story_rows.rows()

    def posts(self) -> list[PostRow]:
        """A row for each post that was followed and not deleted, with its story if it has one. Likewise."""
        stories = self.stories()
        if self._post_rows is None:
            raise TipwireError("the posts have gone by: call posts() first, or make the replay with keep_posts=True")
        return self._post_rows.rows(self.assignments(), stories)

    @property
    def counts(self) -> Counter[str]:
        return self._pipeline.counts

    @property
    def missing_models(self) -> dict[str, list[str]]:
        """For each language that is followed. If none was given, this reads the stream to find it."""
        self._records = self.feed.surveying(self._records)
        return missing_models(self.feed.languages, self.settings)

    def assignments(self) -> dict[str, str | None]:
        """Each post's story after all merges, unopened clusters included. Runs what is left of the replay."""
        return self._finished().stories()

    def topics(self) -> dict[str, str | None]:
        """Each post's topic, likewise. A reaction may be in a topic, but in none of its stories."""
        return self._finished().topics()

    def _finished(self) -> Assignments:
        if self._assignments is None:
            raise TipwireError("assignments are kept only for a replay made with assignments=True")
        for _ in self:
            pass
        return self._assignments

    @cached_property
    def _batches(self) -> Iterator[list[Message[Raw]]]:
        messages = self.feed.messages(self._records)
        first = batches(islice(messages, 0 if self._speed else FIRST_BATCH), BATCH, None)
        return chain(first, batches(messages, BATCH, self._speed))

    def _run(self, *, with_posts: bool) -> Iterator[Output]:
        self._started = True
        for batch in self._batches:
            output = self._pipeline.run(batch, with_posts=with_posts or self._post_rows is not None)
            for message in output.events:
                self._story_rows.note(message.body)
                if self.on_event:
                    self.on_event(message.body)
            if self._post_rows:
                self._post_rows.note(batch, output.posts)
            yield output
            if self.on_progress:
                filtered = sum(self.counts[verdict] for verdict in ("news", "reactions", "dropped"))
                self.on_progress(filtered + self.feed.untracked + self.feed.other_languages.total())


def replay(paths: Paths | Tabular, columns: Mapping[str, str] | None = None, **options: Any) -> Replay:
    """Replay files, folders, "-" for standard input, a DataFrame or dicts. The options are those of `Replay`."""
    report = options.pop("report", None) or ReadStats()
    if not isinstance(report, ReadStats):
        raise TipwireError("a replay's page comes from Desk.report(): only evaluate takes report=FILE")
    source = loaded(paths)
    options.setdefault("keep_posts", isinstance(source, Frame))  # they are in memory already
    return Replay(read_stream(source, columns, report), report=report, **options)


def batches(messages: Iterable[Message[Raw]], size: int, speed: float | None) -> Iterator[list[Message[Raw]]]:
    """Holds each batch back until it is due. A speed of 1 is real time, and None is as fast as can be."""
    check_speed(speed)
    if speed is None:
        remaining = iter(messages)
        return iter(lambda: list(islice(remaining, size)), [])
    return _paced(messages, size, speed)


def check_speed(speed: float | None) -> None:
    if speed is not None and not speed > 0:
        raise TipwireError(f"the speed must be above 0, not {speed}: 1 is real time, and 60 is a minute a second")


def _paced(messages: Iterable[Message[Raw]], size: int, speed: float) -> Iterator[list[Message[Raw]]]:
    batch: list[Message[Raw]] = []
    due = cutoff = 0.0
    for message in messages:
        pause = min((message.at - batch[-1].at) / speed, LONGEST_PAUSE) if batch else 0.0
        if not batch:
            due = time.monotonic()
        elif due + pause > cutoff or len(batch) == size:
            _sleep_until(due)
            yield batch
            batch = []
        due += pause
        if not batch:
            cutoff = max(due, time.monotonic()) + SLICE
        batch.append(message)
    if batch:
        _sleep_until(due)
        yield batch


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))
