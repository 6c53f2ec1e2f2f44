"""Runs the deliveries: a thread for each watchlist, and one for each of its targets."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Event, Thread
from typing import TYPE_CHECKING

from msgspec import Struct

from tipwire.alerts.config import within
from tipwire.alerts.dispatcher import Dispatcher
from tipwire.alerts.notices import Due, Notice, notice_of, wording
from tipwire.alerts.outbox import Outbox, QueuedNotice
from tipwire.alerts.targets import SendError, Target
from tipwire.alerts.watchlist import Watchlist
from tipwire.core.backoff import Backoff
from tipwire.core.display import FirstStory
from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.desk import Names
from tipwire.desk.store import Store

if TYPE_CHECKING:
    from tipwire.alerts.senders import Sender

BACKOFF = Backoff(1.0, 60.0, jitter=0.2)
LONGEST_ASKED_WAIT = 3600.0
PATIENCE_SECONDS = 24 * 3600
POLL_SECONDS, OUTAGE_SECONDS, STOP_SECONDS = 0.2, 1.0, 5.0

log = logging.getLogger("tipwire.alerts")


class TargetStatus(Struct):
    watchlist: str
    target: str
    pending: int
    sent: int
    failed: int  # given up
    cause: str | None  # of the last failure, until a notice gets through or the last is withdrawn


class Deliveries:
    def __init__(self, dispatchers: list[Dispatcher]) -> None:
        self._dispatchers = dispatchers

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
            behind = any(dispatcher.is_behind for dispatcher in self._dispatchers)
        return max(sum(target.pending for target in self.status()), behind)


@contextmanager
def delivering(
    store: Store, watchlists: Iterable[Watchlist], *, desk_url: str | None = None, names: Names | None = None
) -> Iterator[Deliveries]:
    """Send the notices for all that is put in the store from now on, and any that an earlier run left unsent."""
    senders = [(watchlist, _senders(watchlist, desk_url, names)) for watchlist in watchlists]
    dispatchers = [Dispatcher(store, watchlist) for watchlist, _ in senders]
    workers = [
        (dispatcher, DeliveryWorker(dispatcher, outbox, sender).step)
        for dispatcher, (_, its_senders) in zip(dispatchers, senders, strict=True)
        for outbox, sender in zip(dispatcher.outboxes, its_senders, strict=True)
    ]
    with ExitStack() as stack:  # the workers stop first, so that a notice under way is logged under the lease
        for dispatcher in dispatchers:
            stack.callback(_resign, dispatcher)
            dispatcher.step()
        stack.enter_context(_running([(dispatcher, dispatcher.step) for dispatcher in dispatchers]))
        stack.enter_context(_running(workers))
        yield Deliveries(dispatchers)


class DeliveryWorker:
    """Takes one outbox's notices to its target."""

    def __init__(self, dispatcher: Dispatcher, outbox: Outbox, sender: "Sender") -> None:
        self._dispatcher = dispatcher
        self._outbox = outbox
        self._sender = sender
        self._retries = Retries()
        self._unrecorded: QueuedNotice | None = None  # delivered, but the store has yet to hear so
        self._cause: str | None = None  # of the last attempt, if it failed
        self._whom = {"watchlist": dispatcher.watchlist.name, "target": outbox.target.label}

    def step(self) -> bool:
        """Deal with one notice, and say whether another may be due."""
        self._record_delivery()
        with self._dispatcher.log():
            queued = self._retries.due(self._outbox.waiting.values()) if self._dispatcher.leads else None
            notice = self._notice(queued) if queued else None
        if queued and notice:
            self._send(queued, notice)
            return True
        return queued is not None and queued.id not in self._outbox.waiting

    def _notice(self, queued: QueuedNotice) -> Notice | None:
        """The story as it stands now, so that nothing goes out that was deleted or dismissed while it waited."""
        dispatcher = self._dispatcher
        story = dispatcher.store.get(queued.story_id)
        if story and story.event.merged_into and story.change > dispatcher.cursor.change:
            return None  # the dispatcher is about to hand it over
        due = self._still_due(queued, story.event) if story else None
        if not (story and due):
            dispatcher.write(self._outbox.withdrawn(queued))
            return None
        event = dispatcher.mutes.shown(story.event)
        first = dispatcher.mutes.followed_by(event)
        return notice_of(
            dispatcher.watchlist, due, event, [self._outbox.target], FirstStory.of(first) if first else None
        )

    def _still_due(self, queued: QueuedNotice, event: StoryEvent) -> Due | None:
        if not event.headline or self._dispatcher.mutes.hides(event):
            return None
        if queued.post_id is None:
            return Due(queued.why)
        for post in self._outbox.still_wanted([(event.lane, queued.post_id)]):
            is_reworded = queued.wording not in (None, wording(post))  # the edit has a notice of its own
            if not (is_reworded or self._dispatcher.is_muted(post)):
                return Due(queued.why, post)
        return None

    def _send(self, queued: QueuedNotice, notice: Notice) -> None:
        try:
            self._sender.send(queued, notice)
        except SendError as error:
            self._retries.failed(queued, error.asked_wait)
            self._record_failure(str(error))
        else:
            self._retries.succeeded()
            self._unrecorded = queued
            self._cause = None
            log.info("notice sent", extra={**self._whom, "story": queued.story_id, "why": queued.why})
            self._record_delivery()

    def _record_delivery(self) -> None:
        with self._dispatcher.log():
            if self._unrecorded and self._dispatcher.leads:
                if self._unrecorded.id in self._outbox.waiting:
                    self._dispatcher.write(self._outbox.sent(self._unrecorded))
                self._unrecorded = None

    def _record_failure(self, cause: str) -> None:
        """Notices grow too old only by a failure, so a desk that was off for days still sends what it had queued."""
        oldest = time.time() - PATIENCE_SECONDS
        with self._dispatcher.log():
            given_up = [queued for queued in self._outbox.waiting.values() if queued.queued_at < oldest]
            is_known = cause == self._cause == self._outbox.tally.cause
            if not self._dispatcher.leads or (is_known and not given_up):
                return
            self._dispatcher.write(self._outbox.failed(cause, given_up))
        self._cause = cause
        outcome = f"gave up on {len(given_up)} after a day" if given_up else "will retry"
        log.warning(
            "cannot send notices of %r to %s; %s", *self._whom.values(), outcome, extra={**self._whom, "cause": cause}
        )


class Retries:
    """Which notice to try next, and when.

    A target that fails is left alone for longer each time. A notice that it has not yet refused goes first, and soon,
    so one that it will never take holds up no other.
    """

    def __init__(self) -> None:
        self._refused: dict[str, float] = {}  # since the last success: when each notice last failed
        self._failures = 0
        self._pause_until = self._retry_at = 0.0

    def due(self, waiting: Iterable[QueuedNotice]) -> QueuedNotice | None:
        """The notices of one story keep their order."""
        now = time.monotonic()
        if now < self._pause_until:
            return None
        refused: dict[str, QueuedNotice] = {}
        for queued in waiting:
            if queued.id not in self._refused and queued.story_id not in refused:
                return queued
            refused.setdefault(queued.story_id, queued)
        self._refused = {queued.id: self._refused[queued.id] for queued in refused.values()}
        longest_ago = min(refused.values(), key=lambda queued: self._refused[queued.id], default=None)
        return longest_ago if now >= self._retry_at else None

    def succeeded(self) -> None:
        self._refused = {}
        self._failures = 0

    def failed(self, queued: QueuedNotice, asked_wait: float) -> None:
        self._refused[queued.id] = now = time.monotonic()
        self._pause_until = now + min(max(asked_wait, BACKOFF.first), LONGEST_ASKED_WAIT)
        self._retry_at = now + BACKOFF.pause(self._failures)
        self._failures += 1


def _senders(watchlist: Watchlist, desk_url: str | None, names: Names | None) -> list["Sender"]:
    with within(f"watchlist {watchlist.name!r}"):
        if not watchlist.targets:
            raise TipwireError("it has nowhere to send to: add webhooks or notify")
        return [_sender(target, desk_url, names) for target in watchlist.targets]


def _sender(target: Target, desk_url: str | None, names: Names | None) -> "Sender":
    from tipwire.alerts.senders import Chat, Webhook  # a preview needs neither apprise nor requests, which are slow

    with within(target.label):
        return Webhook(target, desk_url) if target.secret else Chat(target, desk_url, names)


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
        deadline = time.monotonic() + STOP_SECONDS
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
            dispatcher.trouble = cause if isinstance(error, TipwireError) else "the store cannot be used: see the log"
            pause = OUTAGE_SECONDS


def _resign(dispatcher: Dispatcher) -> None:
    with suppress(Exception):  # a lease that cannot be given up runs out
        if dispatcher.leads:
            dispatcher.resign()
