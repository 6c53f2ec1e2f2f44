"""Replays stored posts through every stage, in one process."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

from tipwire import models
from tipwire.cluster import Ledger
from tipwire.errors import TipwireError
from tipwire.events import StoryEvent
from tipwire.ingest import Paths, read_posts
from tipwire.ingest.lanes import Feed
from tipwire.ingest.report import ReadReport
from tipwire.messages import Message, Raw
from tipwire.posts import Record
from tipwire.runners.pipeline import Pipeline
from tipwire.settings import Settings, load_settings

DEMO = Path(str(files("tipwire.replay_data") / "demo.jsonl"))
BATCH = 512
LONGEST_PAUSE = 5.0  # seconds: a paced replay does not sit through a gap in its data


class Replay:
    """Iterate over it, once, for the story events. Its attributes count what went by."""

    def __init__(
        self,
        records: Iterable[Record],
        *,
        settings: Settings | Mapping[str, Any] | None = None,
        lang: str | Sequence[str] = "en",
        track: str | Sequence[str] = (),
        feed: str = "replay",
        speed: float | None = None,
        assignments: bool = False,
        report: ReadReport | None = None,
    ) -> None:
        if speed is not None and not speed > 0:
            raise TipwireError(f"the speed must be above 0, not {speed}: 1 is real time, and 60 is a minute a second")
        self.settings = settings if isinstance(settings, Settings) else load_settings(overrides=settings)
        self.feed = Feed(feed, _listed(lang), self.settings.window_size_in_seconds, _listed(track))
        self.missing_models = {lang: models.missing(lang, self.settings) for lang in self.feed.languages}
        self.report = report or ReadReport()
        self._ledger = Ledger() if assignments else None
        self._pipeline = Pipeline(self.settings, self._ledger)
        self.counts = self._pipeline.counts
        messages = self.feed.messages(records)
        batches = _paced(messages, speed) if speed else iter(lambda: list(islice(messages, BATCH)), [])
        self._events = self._run(batches)
        self.on_progress: Callable[[int], None] | None = None  # told how many posts have gone by

    def __iter__(self) -> Iterator[StoryEvent]:
        return self._events

    def assignments(self) -> dict[str, str | None]:
        """Each post's story after all merges, unopened clusters included. Runs what is left of the replay."""
        if self._ledger is None:
            raise TipwireError("assignments are kept only for a replay made with assignments=True")
        for _ in self:
            pass
        return self._ledger.assignments()

    def _run(self, batches: Iterable[list[Message[Raw]]]) -> Iterator[StoryEvent]:
        for batch in batches:
            yield from (message.body for message in self._pipeline.process(batch))
            if self.on_progress:
                filtered = sum(self.counts[verdict] for verdict in ("news", "reactions", "dropped"))
                self.on_progress(filtered + self.feed.untracked + self.feed.other_languages.total())


def replay(paths: Paths, *, columns: Mapping[str, str] | None = None, **options: Any) -> Replay:
    """Replay files, folders or "-" for standard input. The options are those of `Replay`."""
    report = options.pop("report", None) or ReadReport()
    return Replay(read_posts(paths, columns=columns, report=report), report=report, **options)


def _listed(given: str | Sequence[str]) -> list[str]:
    joined = given if isinstance(given, str) else ",".join(given)
    return [item for item in joined.split(",") if item.strip()]


def _paced(messages: Iterator[Message[Raw]], speed: float) -> Iterator[list[Message[Raw]]]:
    """One message at a time, each when it is due."""
    previous, due = None, 0.0
    for message in messages:
        due = time.monotonic() if previous is None else due + min((message.at - previous) / speed, LONGEST_PAUSE)
        previous = message.at
        if (wait := due - time.monotonic()) > 0:
            time.sleep(wait)
        yield [message]
