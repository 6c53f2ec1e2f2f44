"""Takes one outbox's notices to its target."""

import logging
import time

from tipwire.alerts.dispatcher import Dispatcher
from tipwire.alerts.notices import Notice
from tipwire.alerts.outbox import Letter, Outbox
from tipwire.alerts.retries import Retries
from tipwire.alerts.sender import Sender, SendError

PATIENCE_SECONDS = 24 * 3600

log = logging.getLogger("tipwire.alerts")


class Courier:
    def __init__(self, dispatcher: Dispatcher, outbox: Outbox, sender: Sender) -> None:
        self._dispatcher, self._outbox, self._sender = dispatcher, outbox, sender
        self._retries = Retries()
        self._unrecorded: Letter | None = None  # delivered, but the store has yet to hear so
        self._cause: str | None = None  # of the last attempt, if it failed
        self._whom = {"watchlist": dispatcher.watchlist.name, "target": outbox.target.label}

    def step(self) -> bool:
        """Deal with one notice, and say whether another may be due."""
        self._record_delivery()
        with self._dispatcher.log():
            letter = self._retries.due(self._outbox.waiting.values()) if self._dispatcher.leads else None
            notice = self._notice(letter) if letter else None
        if letter and notice:
            self._send(letter, notice)
            return True
        return letter is not None and letter.id not in self._outbox.waiting

    def _notice(self, letter: Letter) -> Notice | None:
        """The story as it stands now, so that nothing goes out that was deleted or dismissed while it waited."""
        dispatcher = self._dispatcher
        story = dispatcher.store.get(letter.story_id)
        if story and story.event.merged_into and story.change > dispatcher.change:
            return None  # the dispatcher is about to hand the letter over
        if story and story.event.headline and not dispatcher.choices.hides(story.event):
            event = dispatcher.choices.shown(story.event)
            return Notice(dispatcher.watchlist.name, letter.why, event, [self._outbox.target.label])
        dispatcher.write(self._outbox.withdrawn(letter))
        return None

    def _send(self, letter: Letter, notice: Notice) -> None:
        try:
            self._sender.send(letter, notice)
        except SendError as error:
            self._retries.failed(letter, error.asked_wait)
            self._record_failure(str(error))
        else:
            self._retries.succeeded()
            self._unrecorded, self._cause = letter, None
            log.info("notice sent", extra={**self._whom, "story": letter.story_id, "why": letter.why})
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
            given_up = [letter for letter in self._outbox.waiting.values() if letter.queued_at < oldest]
            if not self._dispatcher.leads or not (given_up or cause != self._cause):
                return
            self._dispatcher.write(self._outbox.failed(cause, given_up))
        self._cause = cause
        outcome = f"gave up on {len(given_up)} after a day" if given_up else "will retry"
        log.warning(
            "cannot send notices of %r to %s; %s", *self._whom.values(), outcome, extra={**self._whom, "cause": cause}
        )
