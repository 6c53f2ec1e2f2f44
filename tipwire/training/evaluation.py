"""Reads a stream with its labels, replays it, and gives the scores and the report."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.core.files import replacement, writing
from tipwire.core.posts import Post
from tipwire.ingest import Paths, read_posts
from tipwire.ingest.formats import values
from tipwire.ingest.frames import FilePath, Frame, Tabular
from tipwire.ingest.stats import ReadStats
from tipwire.runtime.replay import Replay
from tipwire.training.labels import Labels, loaded, read_labels, rounded_id
from tipwire.training.mistakes import Review
from tipwire.training.report import render_report
from tipwire.training.scoring import Alert, Level, alerts_at, checked_level, score_alerts, score_clusters


def evaluate(
    paths: Paths | Tabular,
    labels: Labels,
    columns: Mapping[str, str] | None = None,
    *,
    report: FilePath | None = None,
    **options: Any,
) -> dict[str, float | None]:
    """The scores of a replay. `report` names an HTML file to write. The other options are those of `Evaluation`."""
    if report is None:
        return Evaluation(paths, labels, columns=columns, **options).scores()
    path = Path(report).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise TipwireError(f"the report is a page, so its name must end in .html, and {path} does not")
    with replacement(path) as partial:
        with writing(path):
            partial.touch()  # a path that will not do is refused before the replay
        evaluation = Evaluation(paths, labels, columns=columns, **options)
        page = evaluation.report()
        with writing(path):
            partial.write_text(page, "utf-8")
    return evaluation.scores()


class LabelledStream:
    """A stream's records, with each post's time and event. Background has the event ""."""

    def __init__(
        self,
        paths: Paths | Tabular,
        labels: Labels,
        columns: Mapping[str, str] | None = None,
        stats: ReadStats | None = None,
    ) -> None:
        source, self.labels = loaded(paths, labels, columns or {})
        listed = read_labels(self.labels)
        self.name = self.labels.name if isinstance(self.labels, Frame) else os.fspath(self.labels)
        self.stats = stats or ReadStats()
        self.records = list(read_posts(source, columns=columns, report=self.stats, purges=True))
        self.times = {record.id: record.created_at for record in self.records if isinstance(record, Post)}
        self.events = {post: listed.get(post, "") for post in self.times}
        unmatched = listed.keys() - self.times.keys()
        if rounded := rounded_id(unmatched):
            raise TipwireError(f"{self.name}: {len(unmatched):,} ids match no post, as {values.rounded(rounded)}")
        if not any(self.events.values()):
            spoilt = self.stats.rounded_ids or rounded_id(self.times)
            how = "as floats" if isinstance(source, Frame) else "by a spreadsheet"
            stream_ids = f"were rounded {how}" if spoilt else f"like {next(iter(self.times))!r}"
            raise TipwireError(
                f"{self.name} gives no post of this stream an event: "
                f"its ids look like {next(iter(listed))!r}, and the stream's {stream_ids}"
            )
        self.unmatched = len(unmatched)


class Evaluation:
    """A replay, which sees no label, and the labels to score it by. The options are those of `replay`."""

    def __init__(
        self,
        paths: Paths | Tabular,
        labels: Labels,
        *,
        columns: Mapping[str, str] | None = None,
        stats: ReadStats | None = None,
        level: Level = "story",
        **options: Any,
    ) -> None:
        self._level = checked_level(level)
        self.stream = LabelledStream(paths, labels, columns, stats)
        self.run = Replay(self.stream.records, assignments=True, report=self.stream.stats, **options)
        self._alerts: list[Alert] = []
        self._opened: set[str] = set()
        self.run.on_event = self._note

    def _note(self, event: StoryEvent) -> None:
        if event.type == "opened":
            self._alerts.append(Alert.of_event(event))
            self._opened.add(event.story_id)

    def scores(self) -> dict[str, float | None]:
        return dict(self._scores)

    @cached_property
    def _scores(self) -> dict[str, float | None]:
        clusters = self._clusters
        events = self.stream.events
        scores = score_clusters(events, clusters) | score_alerts(
            events, self.stream.times, alerts_at(self._level, self._alerts)
        )
        if self._level == "topic":
            scores["stories"] = len(self._alerts)
        return {name: None if value is None else round(value, 3) for name, value in scores.items()}

    def report(self) -> str:
        """One self-contained HTML page of the scores, and of the mistakes behind them."""
        scores = self.scores()
        alerts = alerts_at(self._level, self._alerts)
        review = Review(self.stream.records, self.stream.events, self._clusters, alerts, self._opened)
        return render_report(
            review,
            scores,
            title=Path(self.stream.name).name,
            level=self._level,
            settings=self.run.settings,
            stats=self.stream.stats,
            unmatched=self.stream.unmatched,
        )

    @cached_property
    def _clusters(self) -> dict[str, str | None]:
        """Runs what is left of the replay."""
        clusters = self.run.topics() if self._level == "topic" else self.run.assignments()
        if not clusters:
            raise TipwireError("no post was replayed: check --lang and --track")
        return clusters
