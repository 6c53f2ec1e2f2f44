"""What webhooks and apprise share: a limit on time, and silence about URLs."""

import logging
from abc import ABC, abstractmethod
from concurrent.futures import Future
from contextvars import ContextVar
from threading import BoundedSemaphore, Thread
from urllib.parse import quote, urlsplit

from tipwire.alerts.notices import Notice
from tipwire.alerts.outbox import Letter

MOST_OVERDUE = 4  # requests that are left to end by themselves

overheard: ContextVar[list[str] | None] = ContextVar("overheard", default=None)


class SendError(Exception):
    """Its message is safe to show and to store."""

    def __init__(self, cause: str, asked_wait: float = 0) -> None:
        super().__init__(cause)
        self.asked_wait = asked_wait


class Sender(ABC):
    seconds: float

    def __init__(self, desk_url: str | None) -> None:
        self._desk_url = desk_url
        self._slots = BoundedSemaphore(MOST_OVERDUE)

    def send(self, letter: Letter, notice: Notice) -> None:
        """A socket's timeout lets an answer trickle in for ever, so the request runs in a thread that can be left."""
        if not self._slots.acquire(blocking=False):
            raise SendError("earlier requests have not ended")
        outcome: Future[None] = Future()
        Thread(target=self._attempt, args=(letter, notice, outcome), name="alerts", daemon=True).start()
        try:
            outcome.result(self.seconds)
        except TimeoutError:
            raise SendError(f"no answer in {self.seconds:g} s") from None

    def _attempt(self, letter: Letter, notice: Notice, outcome: Future[None]) -> None:
        overheard.set([])
        try:
            self._deliver(letter, notice)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error if isinstance(error, SendError) else SendError(self._cause(error)))
        finally:
            self._slots.release()

    @abstractmethod
    def _deliver(self, letter: Letter, notice: Notice) -> None: ...

    def _cause(self, error: BaseException) -> str:
        """Of the error at the root of it. Only the system's own words are quoted, since a library's may hold a URL."""
        while deeper := error.__cause__ or error.__context__:
            error = deeper
        if isinstance(error, TimeoutError):
            return f"no answer in {self.seconds:g} s"
        return error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__

    def _page(self, notice: Notice) -> str | None:
        """The story's page on the desk, without any token that the desk's URL carries."""
        if not self._desk_url:
            return None
        desk = urlsplit(self._desk_url)
        host, story = desk.netloc.rpartition("@")[2], quote(notice.event.story_id, safe="")
        return f"{desk.scheme}://{host}{desk.path.rstrip('/')}/stories/{story}"


def _outside_a_send(record: logging.LogRecord) -> bool:
    """These libraries log URLs and payloads. What they say during a send is kept from every handler."""
    if (heard := overheard.get()) is not None:
        heard.append(record.getMessage())
    return heard is None


for _name in ("apprise", "urllib3.connection", "urllib3.connectionpool", "urllib3.poolmanager", "urllib3.util.retry"):
    logging.getLogger(_name).addFilter(_outside_a_send)
