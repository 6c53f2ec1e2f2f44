"""Fits the detector's parameters to labelled streams, by CMA-ES. A third of the events is held out to measure by."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple
from zlib import crc32

import msgspec
import numpy as np
from cmaes import CMA
from msgspec.structs import asdict, replace

from tipwire.cluster import Cluster
from tipwire.cluster.assignments import Assignments
from tipwire.core.collector import collection_paused
from tipwire.core.errors import TipwireError
from tipwire.core.parameters import Parameters
from tipwire.core.settings import Settings, SettingsLike, as_settings
from tipwire.filter import Filter
from tipwire.ingest import Paths
from tipwire.ingest.feed import Feed, Listed, items, named_languages
from tipwire.ingest.frames import Tabular, is_frame, is_series
from tipwire.training.evaluation import LabelledStream
from tipwire.training.labels import Labels, read_groups
from tipwire.training.scoring import (
    Alert,
    Level,
    alerts_at,
    checked_level,
    score_alerts,
    score_matches,
    subject,
)

HELD_OUT = 3  # one event in so many
STEP = 0.08  # of each parameter's range: how far the first trials stray
PULL = 0.3  # towards the starting point, so that a parameter moves only for a gain
EARLINESS = 0.3  # what `early` counts for, against 1 each for `f1` and `alert_f1`
STORIES_AN_EVENT, CROWDING = 1.8, 0.3  # each further story for an event costs this much
FIGURES = ("f1", "alert_f1", "early", "median_posts_to_alert", "stories_per_event")

Scores = dict[str, float | None]


class Result(NamedTuple):
    stream: str
    events: str  # "tuned" or "held out"
    before: Scores
    after: Scores


class Tuning(NamedTuple):
    settings: Settings
    results: list[Result]


def tune(
    paths: Paths | Tabular,
    labels: Labels,
    *,
    trials: int = 100,
    level: Listed = "story",
    settings: SettingsLike = None,
    lang: Listed = (),
    track: Listed = (),
    only: Listed = (),
    seed: int = 0,
    progress: Callable[[int, float], None] | None = None,
    **reading: Any,
) -> Tuning:
    """One set of labels makes all the posts one stream. With a list of them, each path or DataFrame has its own."""
    if trials < 1:
        raise TipwireError(f"--trials must be 1 or more, not {trials}")
    if not 0 <= seed < 2**32:
        raise TipwireError(f"--seed runs from 0 to {2**32 - 1}, so it cannot be {seed}")
    start = as_settings(settings)
    if start.steps:
        raise TipwireError("tune measures the detector alone: leave STEPS out, and add it to the tuned file afterwards")
    lang = named_languages(lang, start.model_folder)
    search = _Search(start.detector, items(only), seed)
    streams = _paired(paths, labels)
    benches = [
        _Bench(LabelledStream(files, labelled, **reading), its_level, start, lang, track)
        for (files, labelled), its_level in zip(streams, _levels(level, len(streams)), strict=True)
    ]
    before = [bench.run(start) for bench in benches]
    best, best_scores, best_merit = start, before, _merit(before)
    for trial, (parameters, distance) in zip(range(trials), search, strict=False):
        tried = replace(start, detector=parameters)
        scores = [bench.run(tried) for bench in benches]
        merit = _merit(scores) - PULL * distance
        search.tell(merit)
        if merit > best_merit:
            best, best_scores, best_merit = tried, scores, merit
        if progress:
            progress(trial + 1, _merit(best_scores))
    results = [
        Result(bench.name, side, old[side], new[side])
        for bench, old, new in zip(benches, before, best_scores, strict=True)
        for side in old
    ]
    return Tuning(best, results)


def _paired(posts: Any, labels: Any) -> list[tuple[Paths | Tabular, Labels]]:
    if isinstance(labels, Iterator):
        labels = list(labels)
    if not _is_several(labels, posts):
        return [(posts, labels)]
    if len(labels) == 1:
        return [(posts, labels[0])]
    paths = [posts] if isinstance(posts, str | os.PathLike) or is_frame(posts) else list(posts)
    if len(labels) != len(paths):
        raise TipwireError(f"give --labels once, or once for each of the {len(paths)} files, not {len(labels)} times")
    return list(zip(paths, labels, strict=True))


def _is_several(labels: object, posts: object) -> bool:
    """Whether these are sets of labels, and not the rows or the events of one."""
    if not (isinstance(labels, list | tuple) and labels):
        return False
    first = labels[0]
    if isinstance(first, str):
        return os.path.exists(first) or not is_frame(posts)  # noqa: PTH110 - Path's raises on a long name
    return isinstance(first, os.PathLike | list) or is_frame(first) or is_series(first)


def _levels(given: Listed, streams: int) -> list[Level]:
    levels = [checked_level(level.strip().lower()) for level in items(given)] or ["story"]
    if len(levels) not in (1, streams):
        raise TipwireError(f"give --level once, or once for each --labels, not {len(levels)} times")
    return levels if len(levels) == streams else levels * streams


def _merit(runs: list[dict[str, Scores]]) -> float:
    merits = []
    for run in runs:
        scores = {name: score or 0.0 for name, score in run["tuned"].items()}
        surplus = max(scores["stories_per_event"] - STORIES_AN_EVENT, 0)
        merits.append(scores["f1"] + scores["alert_f1"] + EARLINESS * scores["early"] - CROWDING * surplus)
    return fmean(merits) / (2 + EARLINESS)


class _Bench:
    """One stream, filtered once and clustered for each trial."""

    def __init__(self, stream: LabelledStream, level: Level, settings: Settings, lang: Listed, track: Listed) -> None:
        self.name = stream.name
        self._stream = stream
        self._level = level
        feed = Feed("replay", lang, settings.window_size_in_seconds, track)
        self._messages = Filter(settings).process(feed.messages(stream.records))
        self._side_of = _sides(stream.events, read_groups(stream.labels))
        if len(set(self._side_of.values())) < 2:
            raise TipwireError(f"{self.name} labels too few events to hold some out: it needs {HELD_OUT} or more")
        if sum(feed.other_languages.values()) + feed.untracked == len(stream.events):
            raise TipwireError(f"no post of {self.name} was replayed: check --lang and --track")

    def run(self, settings: Settings) -> dict[str, Scores]:
        assignments = Assignments()
        with collection_paused():
            output = Cluster(settings, assignments).process(self._messages)
        alerts = [Alert.of_cluster(message) for message in output if message.body.type == "opened"]
        clusters = assignments.topics() if self._level == "topic" else assignments.stories()
        return {side: self._scores(side, clusters, alerts) for side in ("tuned", "held out")}

    def _scores(self, side: str, clusters: Mapping[str, str | None], opened: list[Alert]) -> Scores:
        """The other side's events count as background, and their alerts not at all."""
        events = {
            post: event if self._side_of.get(event) == side else "" for post, event in self._stream.events.items()
        }
        alerts = [alert for alert in alerts_at(self._level, opened) if self._side_of_alert(alert) == side]
        scores = score_matches(events, clusters) | score_alerts(events, self._stream.times, alerts)
        stories = sum(self._side_of_alert(alert) == side for alert in opened)
        scores["stories_per_event"] = stories / list(self._side_of.values()).count(side)
        return {name: scores[name] for name in FIGURES}

    def _side_of_alert(self, alert: Alert) -> str:
        """False alarms are shared out by lot."""
        event = subject(alert, self._stream.events)
        return self._side_of[event] if event else _side(crc32(alert.post_ids[0].encode()))


def _sides(events: Mapping[str, str], groups: Mapping[str, str]) -> dict[str, str]:
    """Groups are dealt out by size, so that both sides get large ones. An event in none is a group of its own."""
    group_of = {event: groups.get(event, event) for event in events.values() if event}
    sizes = Counter(group_of[event] for event in events.values() if event)
    side_of = {group: _side(turn) for turn, (group, _) in enumerate(sizes.most_common(), 1)}
    return {event: side_of[group] for event, group in group_of.items()}


def _side(turn: int) -> str:
    return "tuned" if turn % HELD_OUT else "held out"


class _Search:
    """CMA-ES over the parameters, each scaled to run from 0 to 1."""

    def __init__(self, start: Parameters, prefixes: list[str], seed: int) -> None:
        described: Any = msgspec.inspect.type_info(Parameters)
        wanted = tuple(prefix.strip().lower() for prefix in prefixes) or ""
        fields = [field for field in described.fields if field.name.startswith(wanted)]
        if len(fields) < 2:
            raise TipwireError(f"--only must begin two or more of these names: {', '.join(asdict(start))}")
        self._start = start
        self._names = [field.name for field in fields]
        self._limits = np.array([field.type.le for field in fields])
        self._origin = np.array([getattr(start, name) for name in self._names]) / self._limits
        self._optimiser = CMA(self._origin.copy(), STEP, np.tile([0.0, 1.0], (len(fields), 1)), seed=seed)
        self._generation: list[tuple[Any, float]] = []

    def __iter__(self) -> Iterator[tuple[Parameters, float]]:
        """Each trial's parameters, and their mean squared distance from the start."""
        while True:
            self._point = self._optimiser.ask()
            values = (self._point * self._limits).round(3).tolist()
            distance = float(np.mean((self._point - self._origin) ** 2))
            yield replace(self._start, **dict(zip(self._names, values, strict=True))), distance

    def tell(self, merit: float) -> None:
        self._generation.append((self._point, -merit))
        if len(self._generation) == self._optimiser.population_size:
            self._optimiser.tell(self._generation)
            self._generation = []
