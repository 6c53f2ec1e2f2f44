"""Scores a replay against labelled events. docs/evaluation.md defines the figures."""

import os
from collections.abc import Mapping
from typing import Any

from tipwire.errors import TipwireError
from tipwire.evaluation.alerts import score_alerts
from tipwire.evaluation.clusters import score_clusters
from tipwire.evaluation.labels import read_labels, rounded_id
from tipwire.events import StoryEvent
from tipwire.ingest import Paths, read_posts
from tipwire.ingest.formats import ids
from tipwire.ingest.report import ReadReport
from tipwire.posts import Post
from tipwire.runners.replay import Replay


class Evaluation:
    """A replay, which sees no label, and the labels to score it by. The options are those of `replay`."""

    def __init__(
        self,
        paths: Paths,
        labels: str | os.PathLike[str],
        *,
        columns: Mapping[str, str] | None = None,
        report: ReadReport | None = None,
        **options: Any,
    ) -> None:
        listed, report = read_labels(labels), report or ReadReport()
        records = list(read_posts(paths, columns=columns, report=report, purges=True))
        self._times = {record.id: record.created_at for record in records if isinstance(record, Post)}
        self._truth = {post: listed.get(post, "") for post in self._times}
        unmatched = listed.keys() - self._times.keys()
        if rounded := rounded_id(unmatched):
            raise TipwireError(f"{labels}: {len(unmatched):,} ids match no post, as {ids.rounded(rounded)}")
        if not any(self._truth.values()):
            spoilt = report.rounded_ids or rounded_id(self._times)
            stream_ids = "were rounded by a spreadsheet" if spoilt else f"like {next(iter(self._times))!r}"
            raise TipwireError(
                f"{labels} gives no post of this stream an event: "
                f"its ids look like {next(iter(listed))!r}, and the stream's {stream_ids}"
            )
        self.unmatched = len(unmatched)
        self.run = Replay(records, assignments=True, report=report, **options)
        self._alerts: list[StoryEvent] = []

    def note(self, event: StoryEvent) -> None:
        """For a caller that iterates over `run` itself."""
        if event.type == "opened":
            self._alerts.append(event)

    def scores(self) -> dict[str, float | None]:
        for event in self.run:
            self.note(event)
        if not (stories := self.run.assignments()):
            raise TipwireError("no post was replayed: check --lang and --track")
        scores = score_clusters(self._truth, stories) | score_alerts(self._truth, self._times, self._alerts)
        return {name: None if value is None else round(value, 3) for name, value in scores.items()}


def evaluate(paths: Paths, labels: str | os.PathLike[str], **options: Any) -> dict[str, float | None]:
    return Evaluation(paths, labels, **options).scores()
