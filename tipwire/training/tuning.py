"""Fits the detector's parameters to labelled streams, by CMA-ES. A third of the events is held out to measure by."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple
from zlib import crc32

import msgspec
import numpy as np
from cmaes import CMA
from msgspec.structs import asdict, replace

from tipwire.cluster import Cluster
from tipwire.cluster.lane import Assignments
from tipwire.core.errors import TipwireError
from tipwire.core.parameters import Parameters
from tipwire.core.settings import Settings, SettingsLike, as_settings
from tipwire.filter import Filter
from tipwire.ingest import Paths, listed
from tipwire.ingest.feed import Feed, Listed
from tipwire.training.evaluation import Alert, LabelledStream, score_alerts, score_matches, subject

HELD_OUT = 3  # one event in so many
STEP = 0.05  # of each parameter's range: how far the first trials stray
PULL = 0.3  # towards the starting point, so that a parameter moves only for a gain
FIGURES = ("f1", "alert_f1", "median_posts_to_alert")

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
    paths: Paths,
    labels: Paths,
    *,
    trials: int = 100,
    settings: SettingsLike = None,
    lang: Listed = (),
    track: Listed = (),
    seed: int = 0,
    progress: Callable[[int, float], None] | None = None,
    **reading: Any,
) -> Tuning:
    """One file of labels makes all the paths one stream. With several, each path is a stream with its own."""
    if trials < 1:
        raise TipwireError(f"--trials must be 1 or more, not {trials}")
    start = as_settings(settings)
    benches = [
        _Bench(LabelledStream(files, labelled, **reading), start, lang, track)
        for files, labelled in _paired(listed(paths), listed(labels))
    ]
    before = [bench.run(start) for bench in benches]
    best, best_scores, best_merit = start, before, _merit(before)
    search = _Search(start.detector, seed)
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


def _paired(paths: Sequence[str | os.PathLike[str]], labels: Sequence[Any]) -> list[tuple[Paths, Any]]:
    if len(labels) == 1:
        return [(paths, labels[0])]
    if len(labels) != len(paths):
        raise TipwireError(f"give --labels once, or once for each of the {len(paths)} files, not {len(labels)} times")
    return list(zip(paths, labels, strict=True))


def _merit(runs: list[dict[str, Scores]]) -> float:
    return fmean((run["tuned"]["f1"] or 0) + (run["tuned"]["alert_f1"] or 0) for run in runs) / 2


class _Bench:
    """One stream, filtered once and clustered for each trial."""

    def __init__(self, stream: LabelledStream, settings: Settings, lang: Listed, track: Listed) -> None:
        self.name = stream.name
        self._stream = stream
        feed = Feed("replay", lang, settings.window_size_in_seconds, track)
        self._messages = Filter(settings).process(feed.messages(stream.records))
        self._side_of = _sides(stream.events)
        if len(set(self._side_of.values())) < 2:
            raise TipwireError(f"{self.name} labels too few events to hold some out: it needs {HELD_OUT} or more")
        if sum(feed.other_languages.values()) + feed.untracked == len(stream.events):
            raise TipwireError(f"no post of {self.name} was replayed: check --lang and --track")

    def run(self, settings: Settings) -> dict[str, Scores]:
        assignments = Assignments()
        output = Cluster(settings, assignments).process(self._messages)
        alerts = [Alert.of_cluster(message) for message in output if message.body.type == "opened"]
        stories = assignments.assignments()
        return {side: self._scores(side, stories, alerts) for side in ("tuned", "held out")}

    def _scores(self, side: str, stories: Mapping[str, str | None], alerts: list[Alert]) -> Scores:
        """The other side's events count as background, and their alerts not at all."""
        events = {
            post: event if self._side_of.get(event) == side else "" for post, event in self._stream.events.items()
        }
        own = [alert for alert in alerts if self._side_of_alert(alert) == side]
        scores = score_matches(events, stories) | score_alerts(events, self._stream.times, own)
        return {name: scores[name] for name in FIGURES}

    def _side_of_alert(self, alert: Alert) -> str:
        """False alarms are shared out by lot."""
        event = subject(alert, self._stream.events)
        return self._side_of[event] if event else _side(crc32(alert.post_ids[0].encode()))


def _sides(events: Mapping[str, str]) -> dict[str, str]:
    """Events are dealt out by size, so that both sides get large ones."""
    sizes = Counter(filter(None, events.values()))
    return {event: _side(turn) for turn, (event, _) in enumerate(sizes.most_common(), 1)}


def _side(turn: int) -> str:
    return "tuned" if turn % HELD_OUT else "held out"


class _Search:
    """CMA-ES over the parameters, each scaled to run from 0 to 1."""

    def __init__(self, start: Parameters, seed: int) -> None:
        fields: Any = msgspec.inspect.type_info(Parameters)
        self._names = [field.name for field in fields.fields]
        self._low = np.array([field.type.ge for field in fields.fields])
        self._range = np.array([field.type.le for field in fields.fields]) - self._low
        self._start = (np.array(list(asdict(start).values())) - self._low) / self._range
        self._optimiser = CMA(self._start.copy(), STEP, np.tile([0.0, 1.0], (len(self._names), 1)), seed=seed)
        self._generation: list[tuple[Any, float]] = []

    def __iter__(self) -> Iterator[tuple[Parameters, float]]:
        """Each trial's parameters, and their mean squared distance from the start."""
        while True:
            self._point = self._optimiser.ask()
            values = (self._low + self._point * self._range).round(3).tolist()
            yield (
                Parameters(**dict(zip(self._names, values, strict=True))),
                float(np.mean((self._point - self._start) ** 2)),
            )

    def tell(self, merit: float) -> None:
        self._generation.append((self._point, -merit))
        if len(self._generation) == self._optimiser.population_size:
            self._optimiser.tell(self._generation)
            self._generation = []
