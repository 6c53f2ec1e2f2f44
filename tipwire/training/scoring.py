"""Scores clusters and alerts against labelled events. docs/reference/scores.md defines the figures."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from statistics import fmean, harmonic_mean, median
from typing import Literal, NamedTuple

from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.core.messages import Message, StoryCluster

ALERTABLE_POSTS = 10  # an event with fewer need not be found
LAST_TIMELY_POST = 30
EARLY_POSTS = 5
GRACE = timedelta(minutes=1)

Level = Literal["story", "topic"]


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
    f1 = _overlaps(labels, stories)
    best = _best(f1)
    on_event = Counter(cluster for _, cluster in _pairs(labels, stories))
    sizes = Counter(stories.values())
    matched = {cluster for (event, cluster), score in f1.items() if score == best[event]}
    purity = sum(on_event[cluster] for cluster in matched) / sum(sizes[cluster] or 1 for cluster in matched)
    return {"f1": fmean(best.values()), "stray": 1 - purity}


def f1_by_event(labels: Mapping[str, str], stories: Mapping[str, str | None]) -> dict[str, float]:
    """That of each event's best cluster."""
    return _best(_overlaps(labels, stories))


def _best(f1: Mapping[tuple[str, str], float]) -> dict[str, float]:
    return {event: score for (event, _), score in sorted(f1.items(), key=lambda item: item[1])}


def _overlaps(labels: Mapping[str, str], stories: Mapping[str, str | None]) -> dict[tuple[str, str], float]:
    """The F1 of each event and cluster that share a post."""
    pairs = _pairs(labels, stories)
    event_sizes = Counter(event for event, _ in pairs)
    sizes = Counter(stories.values())
    return {
        (event, cluster): 2 * shared / (event_sizes[event] + (sizes[cluster] or 1))
        for (event, cluster), shared in Counter(pairs).items()
    }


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
        event in found_at and found_at[event] <= deadline(history)
        for event, history in histories.items()
        if len(history) >= ALERTABLE_POSTS
    ]
    waits = [posts_by(at, histories[event]) for event, at in found_at.items()]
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


def deadline(history: Sequence[datetime]) -> datetime:
    """The last moment for a timely alert, given the times of an event's posts in order."""
    return history[:LAST_TIMELY_POST][-1] + GRACE


def posts_by(moment: datetime, history: Sequence[datetime]) -> int:
    return bisect_right(history, moment)


def subject(alert: Alert, labels: Mapping[str, str]) -> str:
    """The event that most of an alert's posts are about, or "" for a false alarm."""
    votes = Counter(labels[post] for post in alert.post_ids)
    return next((event for event, count in votes.items() if count > votes.total() / 2), "")


def _mean(outcomes: list[bool]) -> float | None:
    return fmean(outcomes) if outcomes else None
