"""Sends a notice to a webhook, a chat or a mailbox, within a limit on time and without logging its URL."""

import hmac
import logging
import re
import ssl
import time
from abc import ABC, abstractmethod
from base64 import b64decode, b64encode
from concurrent.futures import Future
from contextvars import ContextVar
from datetime import UTC, datetime
from threading import BoundedSemaphore, Thread
from urllib.parse import quote, urlsplit

import requests
from apprise import Apprise, AppriseAsset, NotifyFormat
from msgspec import json
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from tipwire.alerts.notices import Notice
from tipwire.alerts.outbox import QueuedNotice
from tipwire.alerts.targets import SendError, Target, expanded
from tipwire.core.display import doubted_claim, plain, shortened
from tipwire.core.errors import TipwireError
from tipwire.core.events import Excerpt, FactCheck
from tipwire.core.story_posts import StoryPost, triage_words
from tipwire.desk import Names, is_id
from tipwire.language.tokens import is_web_address

SCHEMA = 1  # of a webhook's body
SHORTEST_KEY = 24  # bytes
LONGEST_LINE = 500
MOST_OVERDUE = 4  # requests that are left to end by themselves

_library_log: ContextVar[list[str] | None] = ContextVar("_library_log", default=None)

_LOOKALIKES = str.maketrans("<>*`", "‹›∗ˋ")
_OPENING_UNDERSCORE = re.compile(r"(?<![^\W_])_")
_WITHIN_MARKUP = re.compile(r"(?<=@)|(?<=\])(?=[(\[])|(?<=~)(?=~)|(?<=\|)(?=\|)|(?<=&)(?=#?\w+;)")
_MENTION_IN_LINK = re.compile(r"(?<!/)@|@(?=(?:everyone|here|channel|all|room)\b)", re.IGNORECASE)
_STATUS = re.compile(r"\b(?:error|status(?:[ _]code)?)[=: ]+([345]\d\d)\b")


class Sender(ABC):
    seconds: float

    def __init__(self, desk_url: str | None) -> None:
        self._desk_url = desk_url
        self._slots = BoundedSemaphore(MOST_OVERDUE)

    def send(self, queued: QueuedNotice, notice: Notice) -> None:
        """A socket's timeout lets an answer trickle in for ever, so the request runs in a thread that can be left."""
        if not self._slots.acquire(blocking=False):
            raise SendError("earlier requests have not ended")
        outcome: Future[None] = Future()
        Thread(target=self._attempt, args=(queued, notice, outcome), name="alerts", daemon=True).start()
        try:
            outcome.result(self.seconds)
        except TimeoutError:
            raise SendError(f"no answer in {self.seconds:g} s") from None

    def _attempt(self, queued: QueuedNotice, notice: Notice, outcome: Future[None]) -> None:
        _library_log.set([])
        try:
            self._deliver(queued, notice)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error if isinstance(error, SendError) else SendError(self._cause(error)))
        finally:
            self._slots.release()

    @abstractmethod
    def _deliver(self, queued: QueuedNotice, notice: Notice) -> None: ...

    def _cause(self, error: BaseException) -> str:
        """Of the error at the root of it. Only the system's own words are quoted, since a library's may hold a URL."""
        while deeper := error.__cause__ or error.__context__:
            error = deeper
        if isinstance(error, TimeoutError):
            return f"no answer in {self.seconds:g} s"
        if isinstance(error, ssl.SSLCertVerificationError):
            return "its certificate is not trusted"
        if isinstance(error, ssl.SSLError):
            return "no secure connection could be made"
        if isinstance(error, OSError) and error.strerror:
            return error.strerror
        return "it hung up" if isinstance(error, ConnectionError) else "its answer could not be read"

    def _page(self, story_id: str) -> str | None:
        """The story's page on the desk, without any token that the desk's URL carries."""
        if not self._desk_url:
            return None
        desk = urlsplit(self._desk_url)
        host = desk.netloc.rpartition("@")[2]
        story = quote(story_id, safe="")
        return f"{desk.scheme}://{host}{desk.path.rstrip('/')}/stories/{story}"


class Webhook(Sender):
    """Signed as the Standard Webhooks specification has it."""

    seconds = 15

    def __init__(self, target: Target, desk_url: str | None) -> None:
        super().__init__(desk_url)
        self._url = _checked(expanded(target.url))
        self._keys = [_key(secret) for secret in expanded(target.secret or "").split()]

    def _deliver(self, queued: QueuedNotice, notice: Notice) -> None:
        body = self._payload(queued, notice)
        headers = self._headers(queued, body)
        with (
            _Session() as session,
            session.post(self._url, body, headers=headers, timeout=self.seconds, stream=True) as answer,
        ):
            if answer.status_code // 100 != 2:
                note = ": redirects are not followed" if answer.is_redirect else ""
                raise SendError(f"HTTP {answer.status_code}{note}", _asked_wait(answer))

    def _payload(self, queued: QueuedNotice, notice: Notice) -> bytes:
        first = notice.follows
        data = {
            "watchlist": notice.watchlist,
            "why": notice.why,
            "url": self._page(notice.event.story_id),
            "story": notice.event,
            "follows": {**first._asdict(), "url": self._page(first.story_id)} if first else None,
            "post": notice.post,
        }
        queued_at = datetime.fromtimestamp(int(queued.queued_at), UTC)
        return json.encode({"schema": SCHEMA, "type": f"story.{notice.why}", "timestamp": queued_at, "data": data})

    def _headers(self, queued: QueuedNotice, body: bytes) -> dict[str, str]:
        now = str(int(time.time()))
        signed = f"{queued.id}.{now}.".encode() + body
        signatures = (b64encode(hmac.digest(key, signed, "sha256")).decode() for key in self._keys)
        return {
            "content-type": "application/json",
            "user-agent": "tipwire",
            "webhook-id": queued.id,
            "webhook-timestamp": now,
            "webhook-signature": " ".join(f"v1,{signature}" for signature in signatures),
        }


class Chat(Sender):
    """Chat and mail, through apprise."""

    seconds = 60  # long, since a message that arrives after it is given up would be sent again

    def __init__(self, target: Target, desk_url: str | None, names: Names | None = None) -> None:
        super().__init__(desk_url)
        self._names = names
        self._apprise = Apprise(asset=AppriseAsset(async_mode=False, http_redirects=False, interpret_emojis=False))
        url = expanded(target.url)
        listening = _library_log.set([])
        try:
            understood = self._apprise.add(url)
        finally:
            _library_log.reset(listening)
        if not understood or len(self._apprise) != 1:
            raise TipwireError("apprise cannot read this as one service's URL; a signed webhook goes under webhooks")
        if any(len(service) > service.retry + 1 for service in self._apprise):
            raise TipwireError(
                "give each recipient its own URL, or a retry for one would repeat the notice to the rest"
            )

    def _deliver(self, queued: QueuedNotice, notice: Notice) -> None:
        body = "\n".join(filter(None, [*_lines(notice, self._names), self._page(notice.event.story_id)]))
        if not self._apprise.notify(body, _title(notice), body_format=NotifyFormat.TEXT):
            status = _STATUS.search("\n".join(_library_log.get() or ()))
            raise SendError(f"HTTP {status[1]}" if status else "the service refused it, or could not be reached")


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """With `allow_redirects=False`, requests would still read a redirect's body, however long."""


def _outside_a_send(record: logging.LogRecord) -> bool:
    """These libraries log URLs and payloads. What they say during a send is kept from every handler."""
    lines = _library_log.get()
    if lines is not None:
        lines.append(record.getMessage())
    return lines is None


for _name in ("apprise", "urllib3.connection", "urllib3.connectionpool", "urllib3.poolmanager", "urllib3.util.retry"):
    logging.getLogger(_name).addFilter(_outside_a_send)


def _title(notice: Notice) -> str:
    """It becomes a mail's header, so it has nothing from a post."""
    event = notice.event
    news = {
        "new": "new story",
        "escalated": f"severity now {event.severity}",
        "verdict": f"verdict now {event.credibility.verdict}",
        "post": "new post",
    }
    return _inert(f"{notice.watchlist}: {news[notice.why]}" + (f" ({event.place.name})" if event.place else ""))


def _lines(notice: Notice, names: Names | None) -> list[str]:
    """It leads with the post that matched."""
    event = notice.event
    first = notice.follows
    assert event.headline
    post = notice.post or event.headline
    claim = doubted_claim(event)
    fake = event.credibility.fake_probability
    return [
        _quoted(post, names),
        f"Priority: {triage_words(post)}." if isinstance(post, StoryPost) and notice.why == "post" else "",
        f"Story: {_quoted(event.headline, names)}" if post.post_id != event.headline.post_id else "",
        f"Follows: “{_inert(first.text)}”{first.warning}" if first else "",
        f"Severity: {event.severity}. Posts: {event.posts:,}. Sources: {event.sources:,}.",
        f"The claim in doubt: {_quoted(claim, names)}" if claim else "",
        f"Credibility: {event.credibility.verdict}"
        + ("." if fake is None else f" ({fake:.0%} chance that it is false)."),
        *(_lead(lead) for lead in event.credibility.factchecks[:1]),
        _link(post.url or ""),
    ]


def _quoted(post: StoryPost | Excerpt, names: Names | None) -> str:
    """In quotes, so that it cannot begin a bot's command."""
    user = post.user or ""
    author = names.shown(user) if names else user
    by = f" ({_inert(author)})" if author and not is_id(author) else ""
    return f"“{_inert(post.text)}”{by}"


def _lead(lead: FactCheck) -> str:
    ruling = f" ({_inert(lead.publisher or 'Its publisher')} says: {_inert(lead.verdict)})" if lead.verdict else ""
    return f"May have been checked before: “{_inert(lead.claim)}”{ruling} {_link(lead.url or '')}".strip()


def _inert(text: str) -> str:
    """One line with no mention or markup. Some services render Markdown that apprise sends them as plain text."""
    line = shortened(plain(text), LONGEST_LINE).translate(_LOOKALIKES)
    return _WITHIN_MARKUP.sub("\N{ZERO WIDTH SPACE}", _OPENING_UNDERSCORE.sub("＿", line))


def _link(url: str) -> str:
    if not is_web_address(url) or len(url) > LONGEST_LINE:
        return ""
    return _MENTION_IN_LINK.sub("%40", quote(url, safe="/:?=&%#@"))


def _checked(url: str) -> str:
    try:
        if (requests.Request("POST", url).prepare().url or "").startswith(("http://", "https://")):
            return url
    except ValueError:
        pass
    raise TipwireError("a webhook needs an http:// or https:// URL; chat and mail go under notify")


def _key(secret: str) -> bytes:
    try:
        key = b64decode(secret.removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < SHORTEST_KEY:
        raise TipwireError(
            f"the secret must be {SHORTEST_KEY} or more bytes in base64: make one with `openssl rand -base64 32`"
        )
    return key


def _asked_wait(answer: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(answer.headers.get("retry-after", "0"))
    except (InvalidHeader, ValueError, OverflowError):
        return 0
