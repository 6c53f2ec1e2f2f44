"""Runs the deliveries: a thread for each watchlist, and one for each of its targets."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Event, Thread
from typing import TYPE_CHECKING

from msgspec import Struct

from tipwire.alerts.courier import Courier
from tipwire.alerts.dispatcher import Dispatcher
from tipwire.alerts.fields import within
from tipwire.alerts.sender import Sender
from tipwire.alerts.targets import Target
from tipwire.alerts.watchlist import Watchlist
from tipwire.errors import TipwireError
from tipwire.stores.store import Store

if TYPE_CHECKING:
    from tipwire.sources.handles import Handles

POLL_SECONDS, OUTAGE_SECONDS, PARTING_SECONDS = 0.2, 1.0, 5.0

log = logging.getLogger("tipwire.alerts")


class TargetStatus(Struct):
    watchlist: str
    target: str
    pending: int
    sent: int
    failed: int  # given up
    cause: str | None  # of the last failure, until a notice gets through


class Deliveries:
    def __init__(self, store: Store, dispatchers: list[Dispatcher]) -> None:
        self._store, self._dispatchers = store, dispatchers

    def status(self) -> list[TargetStatus]:
        """It never waits for the store. The counts are those of every desk that has shared it."""
        return [
            TargetStatus(
                dispatcher.watchlist.name,
                outbox.target.label,
                len(outbox.waiting),
                outbox.tally.sent,
                outbox.tally.failed,
                dispatcher.trouble or outbox.tally.cause,
            )
            for dispatcher in self._dispatchers
            for outbox in dispatcher.outboxes
        ]

    def drain(self, seconds: float) -> int:
        """Wait for the notices of the stories so far, and return how many are unsent. Unread changes count as one."""
        deadline = time.monotonic() + seconds
        while (unsent := self._unsent()) and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(POLL_SECONDS / 4, left))
        return unsent

    def _unsent(self) -> int:
        behind = True
        with suppress(Exception):  # the dispatchers' threads report the store's troubles
            for dispatcher in self._dispatchers:
                dispatcher.step()
            behind = any(self._store.changes(dispatcher.change, 1) for dispatcher in self._dispatchers)
        return max(sum(target.pending for target in self.status()), behind)


@contextmanager
def delivering(
    store: Store, watchlists: Iterable[Watchlist], *, desk_url: str | None = None, handles: "Handles | None" = None
) -> Iterator[Deliveries]:
    """Send the notices for all that is put in the store from now on, and any that an earlier run left unsent."""
    senders = [(watchlist, _senders(watchlist, desk_url, handles)) for watchlist in watchlists]
    dispatchers = [Dispatcher(store, watchlist) for watchlist, _ in senders]
    couriers = [
        (dispatcher, Courier(dispatcher, outbox, sender).step)
        for dispatcher, (_, its_senders) in zip(dispatchers, senders, strict=True)
        for outbox, sender in zip(dispatcher.outboxes, its_senders, strict=True)
    ]
    with ExitStack() as stack:  # the couriers stop first, so that a notice under way is logged under the lease
        for dispatcher in dispatchers:
            stack.callback(_resign, dispatcher)
            dispatcher.step()
        stack.enter_context(_running([(dispatcher, dispatcher.step) for dispatcher in dispatchers]))
        stack.enter_context(_running(couriers))
        yield Deliveries(store, dispatchers)


def _senders(watchlist: Watchlist, desk_url: str | None, handles: "Handles | None") -> list[Sender]:
    with within(f"watchlist {watchlist.name!r}"):
        if not watchlist.targets:
            raise TipwireError("it has nowhere to send to: add webhooks or notify")
        return [_sender(target, desk_url, handles) for target in watchlist.targets]


def _sender(target: Target, desk_url: str | None, handles: "Handles | None") -> Sender:
    from tipwire.alerts.chat import Chat  # a preview needs neither apprise nor requests, which are slow to import
    from tipwire.alerts.webhook import Webhook

    with within(target.label):
        return Webhook(target, desk_url) if target.secret else Chat(target, desk_url, handles)


@contextmanager
def _running(jobs: list[tuple[Dispatcher, Callable[[], bool]]]) -> Iterator[None]:
    stop = Event()
    threads = [Thread(target=_repeat, args=(*job, stop), name="alerts", daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        deadline = time.monotonic() + PARTING_SECONDS
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))


def _repeat(dispatcher: Dispatcher, step: Callable[[], bool], stop: Event) -> None:
    pause = 0.0
    while not stop.wait(pause):
        try:
            pause = 0 if step() else POLL_SECONDS
        except Exception as error:
            cause = str(error) if isinstance(error, TipwireError) else repr(error)
            if not (dispatcher.trouble or stop.is_set()):
                log.warning("notices of %r wait for the store", dispatcher.watchlist.name, extra={"cause": cause})
            dispatcher.trouble, pause = cause, OUTAGE_SECONDS


def _resign(dispatcher: Dispatcher) -> None:
    with suppress(Exception):  # a lease that cannot be given up runs out
        if dispatcher.leads:
            dispatcher.resign()
