"""Scores a replay against labelled events. docs/evaluation.md defines the figures."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from statistics import fmean, harmonic_mean, median
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.core.messages import Message, StoryCluster
from tipwire.core.posts import Post
from tipwire.ingest import Paths, read_posts
from tipwire.ingest.formats import values
from tipwire.ingest.formats.columns import plain
from tipwire.ingest.formats.values import MAX_TEXT_LENGTH, shown
from tipwire.ingest.records import label, opened, records
from tipwire.ingest.stats import ReadStats
from tipwire.runtime.replay import Replay

ALERTABLE_POSTS = 10  # an event with fewer need not be found
LAST_TIMELY_POST = 30
EARLY_POSTS = 5
GRACE = timedelta(minutes=1)

_ID_NAMES = ("id", "postid", "tweetid", "idstr", "statusid")
_EVENT_NAMES = ("event", "eventid", "label", "story", "topic")

_GROUP_NAMES = ("group",)

Level = Literal["story", "topic"]


def evaluate(paths: Paths, labels: str | os.PathLike[str], **options: Any) -> dict[str, float | None]:
    return Evaluation(paths, labels, **options).scores()


class Alert(NamedTuple):
    """A story as it opened."""

    at: datetime
    post_ids: list[str]
    headline_id: str | None = None
    topic_id: str | None = None

    @staticmethod
    def of_event(event: StoryEvent) -> "Alert":
        return Alert(event.at, event.post_ids, event.headline.post_id if event.headline else None, event.topic_id)

    @staticmethod
    def of_cluster(message: Message[StoryCluster]) -> "Alert":
        return Alert(datetime.fromtimestamp(message.at, UTC), message.body.post_ids, None, message.body.topic_id)


class LabelledStream:
    """A stream's records, with each post's time and event. Background has the event ""."""

    def __init__(
        self,
        paths: Paths,
        labels: str | os.PathLike[str],
        columns: Mapping[str, str] | None = None,
        report: ReadStats | None = None,
    ) -> None:
        listed = read_labels(labels)
        self.name = os.fspath(labels)
        self.report = report or ReadStats()
        self.records = list(read_posts(paths, columns=columns, report=self.report, purges=True))
        self.times = {record.id: record.created_at for record in self.records if isinstance(record, Post)}
        self.events = {post: listed.get(post, "") for post in self.times}
        unmatched = listed.keys() - self.times.keys()
        if rounded := rounded_id(unmatched):
            raise TipwireError(f"{labels}: {len(unmatched):,} ids match no post, as {values.rounded(rounded)}")
        if not any(self.events.values()):
            spoilt = self.report.rounded_ids or rounded_id(self.times)
            stream_ids = "were rounded by a spreadsheet" if spoilt else f"like {next(iter(self.times))!r}"
            raise TipwireError(
                f"{labels} gives no post of this stream an event: "
                f"its ids look like {next(iter(listed))!r}, and the stream's {stream_ids}"
            )
        self.unmatched = len(unmatched)


class Evaluation:
    """A replay, which sees no label, and the labels to score it by. The options are those of `replay`."""

    def __init__(
        self,
        paths: Paths,
        labels: str | os.PathLike[str],
        *,
        columns: Mapping[str, str] | None = None,
        report: ReadStats | None = None,
        level: Level = "story",
        **options: Any,
    ) -> None:
        self._level = checked_level(level)
        self.stream = LabelledStream(paths, labels, columns, report)
        self.run = Replay(self.stream.records, assignments=True, report=self.stream.report, **options)
        self._alerts: list[Alert] = []

    def note(self, event: StoryEvent) -> None:
        """For a caller that iterates over `run` itself."""
        if event.type == "opened":
            self._alerts.append(Alert.of_event(event))

    def scores(self) -> dict[str, float | None]:
        for event in self.run:
            self.note(event)
        clusters = self.run.topics() if self._level == "topic" else self.run.assignments()
        if not clusters:
            raise TipwireError("no post was replayed: check --lang and --track")
        events = self.stream.events
        scores = score_clusters(events, clusters) | score_alerts(
            events, self.stream.times, alerts_at(self._level, self._alerts)
        )
        if self._level == "topic":
            scores["stories"] = len(self._alerts)
        return {name: None if value is None else round(value, 3) for name, value in scores.items()}


def checked_level(level: str) -> Level:
    if level not in ("story", "topic"):
        raise TipwireError(f"--level is story or topic, not {level!r}")
    return "story" if level == "story" else "topic"


def alerts_at(level: Level, opened: list[Alert]) -> list[Alert]:
    """At the level of topics, only the first story of each is an alert."""
    if level == "story":
        return opened
    firsts: dict[str | None, Alert] = {}
    for alert in opened:
        firsts.setdefault(alert.topic_id, alert)
    return list(firsts.values())


def score_clusters(labels: Mapping[str, str], stories: Mapping[str, str | None]) -> dict[str, float]:
    """`labels` gives each post's event, or "" for background."""
    events, clusters = zip(*_pairs(labels, stories), strict=True)
    agreement = {"ari": adjusted_rand_score(events, clusters), "ami": adjusted_mutual_info_score(events, clusters)}
    return score_matches(labels, stories) | agreement


def score_matches(labels: Mapping[str, str], stories: Mapping[str, str | None]) -> dict[str, float]:
    """How well each event's best cluster matches it."""
    pairs = _pairs(labels, stories)
    event_sizes = Counter(event for event, _ in pairs)
    on_event = Counter(cluster for _, cluster in pairs)
    sizes = Counter(stories.values())
    f1 = {
        (event, cluster): 2 * shared / (event_sizes[event] + (sizes[cluster] or 1))
        for (event, cluster), shared in Counter(pairs).items()
    }
    best = {event: score for (event, _), score in sorted(f1.items(), key=lambda item: item[1])}
    matched = {cluster for (event, cluster), score in f1.items() if score == best[event]}
    purity = sum(on_event[cluster] for cluster in matched) / sum(sizes[cluster] or 1 for cluster in matched)
    return {"f1": fmean(best.values()), "stray": 1 - purity}


def _pairs(labels: Mapping[str, str], stories: Mapping[str, str | None]) -> list[tuple[str, str]]:
    """Each event post's event and cluster. A post in no story is a cluster of its own."""
    return [(event, stories.get(post) or f"post {post}") for post, event in labels.items() if event]


def score_alerts(
    labels: Mapping[str, str], times: Mapping[str, datetime], alerts: list[Alert]
) -> dict[str, float | None]:
    """`alerts` are the opening events, in order. A figure with nothing to count is None."""
    histories: defaultdict[str, list[datetime]] = defaultdict(list)
    for post in sorted(labels, key=times.__getitem__):
        if labels[post]:
            histories[labels[post]].append(times[post])
    true = [(event, alert) for alert in alerts if (event := subject(alert, labels))]
    found_at = {event: alert.at for event, alert in reversed(true)}
    timely = [
        event in found_at and found_at[event] <= history[:LAST_TIMELY_POST][-1] + GRACE
        for event, history in histories.items()
        if len(history) >= ALERTABLE_POSTS
    ]
    waits = [sum(time <= at for time in histories[event]) for event, at in found_at.items()]
    on_topic = [labels.get(alert.headline_id or "") == event for event, alert in true]
    useful = len(found_at) / len(alerts) if alerts else 0.0
    recall = _mean(timely)
    return {
        "alerts": len(alerts),
        "precision": len(true) / len(alerts) if alerts else None,
        "recall": recall,
        "useful": useful,
        "alert_f1": None if recall is None else float(harmonic_mean([useful, recall])),
        "alerts_per_event": len(true) / len(found_at) if true else None,
        "median_posts_to_alert": median(waits) if waits else None,
        "early": sum(wait <= EARLY_POSTS for wait in waits) / len(histories) if histories else None,
        "headline_on_topic": _mean(on_topic),
    }


def subject(alert: Alert, labels: Mapping[str, str]) -> str:
    """The event that most of an alert's posts are about, or "" for a false alarm."""
    votes = Counter(labels[post] for post in alert.post_ids)
    return next((event for event, count in votes.items() if count > votes.total() / 2), "")


def _mean(outcomes: list[bool]) -> float | None:
    return fmean(outcomes) if outcomes else None


def read_labels(path: str | os.PathLike[str]) -> dict[str, str]:
    """Each listed post's event, which is "" for background."""
    labels: dict[str, str] = {}
    with opened(path) as stream:
        for line, record in records(stream, (*_ID_NAMES, *_EVENT_NAMES)):
            if cause := record if isinstance(record, str) else _add(record, labels):
                raise TipwireError(f"line {line}: {cause}")
        if not labels:
            raise TipwireError("it has no labels: it needs a header with the columns id and event, and rows below it")
    return labels


def read_groups(path: str | os.PathLike[str]) -> dict[str, str]:
    """The group of each event, from labels that have been read once and that have a column for it."""
    groups: dict[str, str] = {}
    with opened(path) as stream:
        for _, record in records(stream, (*_ID_NAMES, *_EVENT_NAMES)):
            if not isinstance(record, str):
                named = [_value(value) for name, value in record.items() if plain(name) in _GROUP_NAMES]
                if any(named):
                    groups[_event(record)] = named[0].casefold()
    return groups


def _event(record: Mapping[str, Any]) -> str:
    return normalize("NFKC", label(_value(record.get(_columns(tuple(record))[1])))).casefold()


def rounded_id(unmatched: Collection[str]) -> str | None:
    """One of the ids that match no post, if their last digits show that a spreadsheet is the cause."""
    zeroed = sorted(filter(values.is_zeroed, unmatched))
    return zeroed[0] if len(zeroed) > max(len(unmatched) / 2, 1) else None


def _add(record: Mapping[str, Any], labels: dict[str, str]) -> str | None:
    """Returns what is wrong with the record, if anything."""
    given, event = (_value(record.get(name)) for name in _columns(tuple(record)))
    if len(given) + len(event) > MAX_TEXT_LENGTH:
        return f"the id and event are longer than the limit of {MAX_TEXT_LENGTH:,} characters"
    if not given:
        return None
    if not (post := values.unwrapped(given)):
        return values.rounded(given)
    event = _event(record)
    if labels.setdefault(post, event) != event:
        return f"post {post} is in two events, {shown(labels[post])} and {shown(event)}"
    return None


@lru_cache(8)
def _columns(names: tuple[str, ...]) -> list[str]:
    """Those of the id and of the event."""
    by_plain = {plain(name): name for name in reversed(names)}
    found = [[by_plain[name] for name in usual if name in by_plain] for usual in (_ID_NAMES, _EVENT_NAMES)]
    if not all(found):
        raise TipwireError(f"it needs the columns id and event, but has {shown(', '.join(names))}")
    return [columns[0] for columns in found]


def _value(cell: object) -> str:
    return "" if cell is None else " ".join(str(cell).split())
