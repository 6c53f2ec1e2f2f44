"""The geometry of the report's plots, which its template draws as SVG."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from math import ceil, log
from typing import NamedTuple

from tipwire.training.mistakes import Event, Judged

WIDTH, HEIGHT = 360, 200  # of the area between the axes
MOST_BARS = 24
MOST_TICKS = 5
ALERT_KINDS = ("first", "repeat", "false")

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_BAR_SECONDS = (_MINUTE, 5 * _MINUTE, 15 * _MINUTE, _HOUR, 3 * _HOUR, 6 * _HOUR, 12 * _HOUR)


class Axis(NamedTuple):
    low: float
    high: float
    ticks: dict[float, str]
    logarithmic: bool = False

    def share(self, value: float) -> float:
        """How far along it the value lies, from 0 to 1."""
        if self.logarithmic:
            return log(value / self.low) / log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


class Plot(NamedTuple):
    across: Axis
    up: Axis

    def x(self, value: float) -> float:
        return round(WIDTH * self.across.share(value), 1)

    def y(self, value: float) -> float:
        return round(HEIGHT * (1 - self.up.share(value)), 1)


class Bar(NamedTuple):
    kind: str
    start: float
    end: float
    bottom: int
    top: int


def f1_by_size(events: Sequence[Event]) -> Plot:
    return Plot(_posts_axis(max(len(event.posts) for event in events)), _share_axis("{:g}"))


def earliness(events: Sequence[Event]) -> tuple[Plot, str]:
    """With the path of the share of events that are alerted by each number of posts."""
    waits = Counter(max(event.wait, 1) for event in events if event.wait is not None)
    plot = Plot(_posts_axis(max(waits, default=1)), _share_axis("{:.0%}"))
    path, alerted = f"M0 {HEIGHT}", 0
    for wait in sorted(waits):
        alerted += waits[wait]
        path += f"H{plot.x(wait)}V{plot.y(alerted / len(events))}"
    return plot, f"{path}H{WIDTH}"


def alerts_over_time(alerts: Sequence[Judged]) -> tuple[Plot, list[Bar]]:
    """With its stacked bars. There must be an alert."""
    times = [judged.alert.at.timestamp() for judged in alerts]
    least = (max(times) - min(times)) / MOST_BARS
    step = next((seconds for seconds in _BAR_SECONDS if seconds >= least), ceil(least / _DAY) * _DAY)
    counts = Counter((int(time // step) * step, judged.kind) for time, judged in zip(times, alerts, strict=True))
    starts = range(min(counts)[0], max(counts)[0] + step, step)
    bars = []
    for start in starts:
        bottom = 0
        for kind in ALERT_KINDS:
            if count := counts[start, kind]:
                bars.append(Bar(kind, start, start + step, bottom, bottom + count))
                bottom += count
    return Plot(_time_axis(starts), _count_axis(max(bar.top for bar in bars))), bars


def _share_axis(form: str) -> Axis:
    return Axis(0, 1, {share: form.format(share) for share in (0, 0.25, 0.5, 0.75, 1)})


def _posts_axis(most: int) -> Axis:
    ticks = [1, 3, 10]
    while ticks[-1] < most:
        ticks.append(10 * ticks[-2])
    named = ticks if most <= 3000 else ticks[::2]
    return Axis(1, ticks[-1], {tick: f"{tick:,}" for tick in named}, logarithmic=True)


def _count_axis(most: int) -> Axis:
    step = ceil(most / MOST_TICKS)
    high = ceil(most / step) * step
    return Axis(0, high, {tick: f"{tick:,}" for tick in range(0, high + 1, step)})


def _time_axis(starts: range) -> Axis:
    span = starts.stop - starts.start
    form = "%H:%M" if span <= _DAY else "%d %b %Hh"
    if span > MOST_TICKS * _DAY:
        form = "%d %b" if span < 365 * _DAY else "%b %Y"
    named = starts[:: ceil(len(starts) / MOST_TICKS)]
    return Axis(starts.start, starts.stop, {time: datetime.fromtimestamp(time, UTC).strftime(form) for time in named})
