"""Replays stored posts through every stage, in one process."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from tipwire import models
from tipwire.cluster import Ledger
from tipwire.errors import TipwireError
from tipwire.events import StoryEvent
from tipwire.ingest import Paths, read_stream
from tipwire.ingest.lanes import Listed
from tipwire.ingest.report import ReadReport
from tipwire.ingest.retelling import feed_for
from tipwire.messages import Message, Raw
from tipwire.posts import Record
from tipwire.runners import pacing
from tipwire.runners.pipeline import Pipeline
from tipwire.settings import SettingsLike, as_settings

DEMO = Path(str(files("tipwire.replay_data") / "demo.jsonl"))
BATCH = 2048  # messages: enough that each stage runs with its tables in the cache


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
        assignments: bool = False,
        report: ReadReport | None = None,
    ) -> None:
        self.settings = as_settings(settings)
        self.feed = feed_for(records, feed, lang, self.settings.window_size_in_seconds, track)
        self.missing_models = {lang: models.missing(lang, self.settings) for lang in self.feed.languages}
        self.report = report or ReadReport()
        self._ledger = Ledger() if assignments else None
        self._pipeline = Pipeline(self.settings, self._ledger)
        self.counts = self._pipeline.counts
        self._events = self._run(pacing.batches(self.feed.messages(records), BATCH, speed))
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
    return Replay(read_stream(paths, columns, report), report=report, **options)
