"""How true, how new and how early the opened stories are."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from statistics import fmean, harmonic_mean, median

from tipwire.events import StoryEvent

ALERTABLE_POSTS = 10  # an event with fewer need not be found
LAST_TIMELY_POST = 30
GRACE = timedelta(minutes=1)


def score_alerts(
    labels: Mapping[str, str], times: Mapping[str, datetime], alerts: list[StoryEvent]
) -> dict[str, float | None]:
    """`alerts` are the opening events, in order. A figure with nothing to count is None."""
    histories: defaultdict[str, list[datetime]] = defaultdict(list)
    for post in sorted(labels, key=times.__getitem__):
        if labels[post]:
            histories[labels[post]].append(times[post])
    true = [(event, alert) for alert in alerts if (event := _subject(alert, labels))]
    found_at = {event: alert.at for event, alert in reversed(true)}
    timely = [
        event in found_at and found_at[event] <= history[:LAST_TIMELY_POST][-1] + GRACE
        for event, history in histories.items()
        if len(history) >= ALERTABLE_POSTS
    ]
    waits = [sum(time <= at for time in histories[event]) for event, at in found_at.items()]
    on_topic = [alert.headline is not None and labels.get(alert.headline.post_id) == event for event, alert in true]
    useful, recall = len(found_at) / len(alerts) if alerts else 0.0, _mean(timely)
    return {
        "alerts": len(alerts),
        "precision": len(true) / len(alerts) if alerts else None,
        "recall": recall,
        "useful": useful,
        "alert_f1": None if recall is None else float(harmonic_mean([useful, recall])),
        "alerts_per_event": len(true) / len(found_at) if true else None,
        "median_posts_to_alert": median(waits) if waits else None,
        "headline_on_topic": _mean(on_topic),
    }


def _subject(alert: StoryEvent, labels: Mapping[str, str]) -> str:
    """The event that most of an alert's posts are about, or "" for a false alarm."""
    votes = Counter(labels[post] for post in alert.post_ids)
    return next((event for event, count in votes.items() if count > votes.total() / 2), "")


def _mean(outcomes: list[bool]) -> float | None:
    return fmean(outcomes) if outcomes else None
