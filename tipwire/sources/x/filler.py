"""Fills the holes that drops and restarts leave in the stream, by search and in a thread of its own."""

from itertools import count
from threading import Event

from tipwire.errors import TipwireError
from tipwire.sources.reconnect import DroppedError
from tipwire.sources.source import Sink
from tipwire.sources.x import search
from tipwire.sources.x.progress import Progress
from tipwire.sources.x.search import Search, Sweep

OVERLAP = 30.0  # seconds; the stream delivers late and out of order, and a repeat is free
_CHECK_EVERY = 0.1


def fill_holes(searcher: Search, progress: Progress, sink: Sink, stop: Event) -> None:
    while not stop.wait(_CHECK_EVERY):
        hole = progress.oldest_hole()
        if hole and searcher.api.now() >= hole[1] + search.INDEX_DELAY:
            sweep = Sweep(searcher, hole[0] - OVERLAP, hole[1], sparing=True)
            _complete(sweep, sink, stop)
            if not stop.is_set():
                progress.fill_oldest_hole(sweep.finish(sink))


def _complete(sweep: Sweep, sink: Sink, stop: Event) -> None:
    for failures in count():
        try:
            sweep.run(sink, stop)
            return
        except DroppedError as dropped:
            stop.wait(dropped.backoff.pause(failures))
        except TipwireError as error:  # an app may be allowed the stream, but not search
            sink.gap(f"search could not fill a gap: {error}")
            return
