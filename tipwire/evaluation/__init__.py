"""Scores a replay against labelled events. docs/evaluation.md defines the figures."""

import os
from collections.abc import Mapping
from typing import Any

from tipwire.errors import TipwireError
from tipwire.evaluation.alerts import score_alerts
from tipwire.evaluation.clusters import score_clusters
from tipwire.evaluation.labels import read_labels
from tipwire.ingest import Paths, read_posts
from tipwire.ingest.report import ReadReport
from tipwire.posts import Post
from tipwire.runners.replay import Replay


def evaluate(
    paths: Paths,
    labels: str | os.PathLike[str],
    *,
    columns: Mapping[str, str] | None = None,
    report: ReadReport | None = None,
    **options: Any,
) -> dict[str, float | None]:
    """Replay the files, which sees no label, and score the result. The options are those of `Replay`."""
    listed = read_labels(labels)
    records = list(read_posts(paths, columns=columns, report=report))
    times = {record.id: record.created_at for record in records if isinstance(record, Post)}
    truth = {post: listed.get(post, "") for post in times}
    if not any(truth.values()):
        raise TipwireError(f"{labels} gives no post of this stream an event: its ids look like {next(iter(listed))!r}")
    run = Replay(records, assignments=True, **options)
    alerts = [event for event in run if event.type == "opened"]
    if not run.assignments():
        found = ", ".join(run.feed.other_languages) or "none"
        raise TipwireError(f"no post was replayed: check --lang and --track (other languages in the stream: {found})")
    scores = score_clusters(truth, run.assignments()) | score_alerts(truth, times, alerts)
    return {name: None if value is None else round(value, 3) for name, value in scores.items()}
