"""Renders an evaluation as one HTML page, which has no script and loads nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from msgspec.structs import asdict

from tipwire.core.display import counted, plain, shortened
from tipwire.core.posts import Post
from tipwire.core.settings import Settings
from tipwire.desk.rendering import digest, moment, percent, static
from tipwire.ingest.stats import ReadStats
from tipwire.training import plots
from tipwire.training.mistakes import FEWEST_POSTS, LEAST_SHARE, Review
from tipwire.training.scoring import ALERTABLE_POSTS, LAST_TIMELY_POST, Level

TEMPLATES = Path(__file__).with_name("templates")
MOST_CASES = 200  # of each kind of mistake
MOST_EVENTS = 2000
SAMPLES = 3
LONGEST = 400  # characters of a post or a name

MEANINGS = {
    "f1": "Each event's F1 with its best cluster, averaged",
    "alert_f1": "The harmonic mean of useful and recall",
    "recall": f"Events of {ALERTABLE_POSTS} posts or more that were alerted in time",
    "useful": "Alerts that were the first true one for their event",
    "precision": "Alerts whose posts were mostly about one event",
    "early": "Events alerted by their fifth post",
    "median_posts_to_alert": "An event's posts at its first alert",
    "alerts": "Alerts raised",
    "stories": "Stories opened, follow-ups included",
    "alerts_per_event": "True alerts for each event that got one",
    "headline_on_topic": "True alerts whose headline is about their event",
    "stray": "Background in the events' best clusters",
    "ami": "Adjusted mutual information, over event posts",
    "ari": "Adjusted Rand index, over event posts",
}

_NOT_WORDING = re.compile(r"https?://\S+|\bRT @\w+|\W+")


class Sample(NamedTuple):
    post: Post
    copies: int  # itself included


def render_report(
    review: Review,
    scores: Mapping[str, float | None],
    *,
    title: str,
    level: Level,
    settings: Settings,
    stats: ReadStats,
    unmatched: int,
) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        figure="{:,}".format,
        moment=moment,
        percent=percent,
        samples=partial(samples, withdrawn=review.withdrawn),
        text=_text,
    )
    environment.globals.update(
        plots=plots,
        review=review,
        anchors={name: f"event-{number}" for number, name in enumerate(list(review.events)[:MOST_EVENTS], 1)},
        most_cases=MOST_CASES,
    )
    style = static("base.css") + Markup((TEMPLATES / "evaluation.css").read_text(encoding="utf-8"))
    page = environment.get_template("evaluation.html").render(
        title=title,
        level=level,
        style=style,
        policy=f"default-src 'none'; style-src {digest(style)}",
        figures=[(name, scores[name], meaning) for name, meaning in MEANINGS.items() if name in scores],
        changes=_changes(settings),
        caveats=list(_caveats(review, stats, unmatched)),
        causes=Counter(miss.cause for miss in review.misses).most_common(),
        links=_links(review),
        fewest=FEWEST_POSTS,
        share=LEAST_SHARE,
        alertable=ALERTABLE_POSTS,
        last_timely=LAST_TIMELY_POST,
    )
    return page.encode(errors="replace").decode()  # half a surrogate pair cannot be saved


def samples(posts: Sequence[Post], most: int = SAMPLES, *, withdrawn: Collection[str]) -> list[Sample]:
    """The most copied wording, and then others from the first onwards."""
    by_wording = defaultdict(list)
    for post in posts:
        if post.text and post.id not in withdrawn:
            by_wording[_NOT_WORDING.sub("", post.text).casefold()].append(post)
    distinct = [Sample(copies[0], len(copies)) for copies in by_wording.values()]
    if not distinct:
        return []
    commonest = max(distinct, key=lambda sample: sample.copies)
    distinct.remove(commonest)
    return [commonest, *distinct[:: max(len(distinct) // most, 1)]][:most]


def _links(review: Review) -> dict[str, dict[str, str | None]]:
    """For each event, the id of its first case of each kind of mistake. It is None for a case that is not shown."""
    concerned = {
        ("split", "splits"): [[event.name] for event in review.splits],
        ("merged", "merges"): [[group.name for group in merge.groups] for merge in review.merges],
        ("missed", "misses"): [[miss.event.name] for miss in review.misses],
        ("repeated", "repeats"): [[judged.event] for judged in review.alerts_of("repeat")],
    }
    links: dict[str, dict[str, str | None]] = defaultdict(dict)
    for (word, section), cases in concerned.items():
        for number, events in enumerate(cases, 1):
            for event in events:
                links[event].setdefault(word, f"{section}-{number}" if number <= MOST_CASES else None)
    return links


def _text(text: str) -> str:
    return shortened(plain(text), LONGEST)


def _changes(settings: Settings) -> dict[str, object]:
    """The settings that are not at their defaults."""
    defaults = _flat(Settings())
    return {name: value for name, value in _flat(settings).items() if value != defaults[name]}


def _flat(settings: Settings) -> dict[str, object]:
    general = {name.upper(): value for name, value in asdict(settings).items() if name != "detector"}
    return general | {f"detector.{name}": value for name, value in asdict(settings.detector).items()}


def _caveats(review: Review, stats: ReadStats, unmatched: int) -> Iterator[str]:
    """What was never replayed, and so bears on the scores."""
    if unmatched:
        yield f"Labelled, but not in the stream and so not in the scores: {counted(unmatched, 'post')}."
    if left_out := len(review.posts.keys() - review.clusters.keys()):
        yield f"Left out for their language, or for lack of the tracked words: {counted(left_out, 'post')}."
    if stats.bad:
        yield f"Not readable: {counted(stats.bad, 'record')}."
    if stats.truncated:
        yield f"Cut off or damaged, so read only in part: {counted(len(stats.truncated), 'file')}."
