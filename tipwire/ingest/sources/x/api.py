"""X's API: the token, the HTTP session that tweepy is given in place of its own, and what X's answers mean."""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Self
from urllib.parse import urlsplit

import msgspec
import requests
import urllib3

from tipwire.core.backoff import Backoff
from tipwire.core.errors import TipwireError
from tipwire.core.network import authorities, is_loopback, parse_address
from tipwire.core.posts import Deletion, Record
from tipwire.ingest.formats.json_record import parse_record
from tipwire.ingest.formats.times import time_if_readable
from tipwire.ingest.formats.values import MAX_RECORD_BYTES, BadRecordError
from tipwire.ingest.sources.base import HTTP_ERROR, RATE_LIMITED, DroppedError, Sink

ENDED = Backoff(0.0, 320.0, step=5.0)  # for streams that X closes; it allows 50 connects in 15 minutes

_FIXES = {
    400: "X refused the request{}: check --track and --lang",
    401: "X refused the token{}: set TIPWIRE_X_TOKEN to your app's current bearer token",
    402: "X wants payment{}: buy credit in its developer console for the app of TIPWIRE_X_TOKEN",
    403: "X denied access{}: TIPWIRE_X_TOKEN must be the bearer token of an app whose plan includes this endpoint",
}

DEFAULT_URL = "https://api.x.com"
SILENCE = 30.0  # seconds; a stream sends a heartbeat at least every 20
MAX_LINE_BYTES = 1 << 20

_TWEEPY_URL = "https://api.twitter.com"
_ABOUT_FIELDS = re.compile(r"(tweet|post|user|place)\.fields|expansions|referenced_(tweet|post)s|note_(tweet|post)")

# X's guides and its OpenAPI spell a post's fields differently, so an endpoint is asked each way until one serves.
_SPELLINGS = (
    ("tweet.fields", "author_id,referenced_tweets,note_tweet", "referenced_tweets.id"),
    ("post.fields", "note_post", "referenced_posts"),
    ("tweet.fields", "note_post", "referenced_posts"),
    ("tweet.fields", "author_id,referenced_posts,note_post", "referenced_posts.id"),
)
_GIVE_POSTS = ("/search/stream", "/search/recent")

POST_READS, USER_READS = 1, 2  # $0.005 and $0.010
DEAREST_POST = 3 * POST_READS + USER_READS  # with its author, the post that it answers and the post that it quotes

_REMOVALS = ("delete", "drop", "withheld")  # the compliance notices after which a post may not be shown

Item = dict[str, Any]


class Api:
    def __init__(self, token: str, url: str) -> None:
        self.token = token
        self.url = url
        self.account = hashlib.sha256(token.encode()).hexdigest()[:32]
        self.skew = 0.0  # how far X's clock is ahead of ours
        self.spellings: dict[str, int] = {}  # the one that each endpoint last took

    @classmethod
    def from_environment(cls) -> Self:
        token = os.environ.get("TIPWIRE_X_TOKEN", "").strip()
        if not re.fullmatch("[!-~]+", token):
            raise TipwireError(
                "set TIPWIRE_X_TOKEN to your app's bearer token from X's developer console, with no spaces"
            )
        return cls(token, _safe_url(os.environ.get("TIPWIRE_X_URL", "").strip() or DEFAULT_URL))

    def now(self) -> float:
        """By X's clock, which dates the posts."""
        return time.time() + self.skew

    def client(self, kind: type[Any]) -> Any:
        """A tweepy client. It is not told the token, which it would write to the debug log."""
        client = kind("withheld", return_type=requests.Response)
        client.session = _Session(self)
        return client


class _Session(requests.Session):
    """Adds the host, the token, the fields, a timeout and size limits. A failure is a DroppedError or TipwireError."""

    def __init__(self, api: Api) -> None:
        super().__init__()
        self._api = api
        self._latest: requests.Response | None = None
        self.trust_env = not is_loopback(urlsplit(api.url).hostname)  # no proxy is to see the token in the clear

    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        url = self._api.url + url.removeprefix(_TWEEPY_URL)
        for turn in range(len(_SPELLINGS)):
            spelling = (self._api.spellings.get(url, 0) + turn) % len(_SPELLINGS)
            fields = _fields(*_SPELLINGS[spelling]) if url.endswith(_GIVE_POSTS) else {}
            response = self._send(method, url, options | {"params": (options["params"] or {}) | fields})
            if 200 <= response.status_code < 300:
                self._api.spellings[url] = spelling
                return response
            with response:
                reason = _reason(response, self._api.token)
                if not (fields and response.status_code == 400 and _ABOUT_FIELDS.search(response.text)):
                    raise _refusal(response, reason, self._api.now())
        raise TipwireError(f"X takes none of tipwire's spellings of a post's fields{reason}: upgrade tipwire")

    def interrupt(self) -> None:
        """Ends a read in another thread."""
        with suppress(OSError, RuntimeError, ValueError):  # it has ended already
            if self._latest is not None:
                self._latest.raw.shutdown()

    def _send(self, method: str, url: str, options: dict[str, Any]) -> requests.Response:
        ours: dict[str, Any] = {"auth": self._sign, "timeout": SILENCE, "stream": True, "allow_redirects": False}
        ours["verify"] = authorities()
        try:
            self._latest = response = super().request(method, url, **options | ours)
        except requests.RequestException as error:
            raise _network_failure(error) from None
        with suppress(ValueError, OverflowError):
            self._api.skew = parsedate_to_datetime(response.headers.get("date", "")).timestamp() - time.time()
        pieces = _pieces(response.raw, endless=bool(options.get("stream")) and response.ok)
        response.iter_content = lambda *_, **__: pieces  # type: ignore[method-assign]
        return response

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._api.token}"
        return request


class Problem(msgspec.Struct, kw_only=True):
    """An error, or any message that may hold some."""

    title: str = ""
    detail: str = ""
    message: str = ""
    details: list[str] = []
    connection_issue: str = ""
    errors: "list[Problem]" = []

    def __str__(self) -> str:
        """One short line with no control characters."""
        parts = [self.title, self.connection_issue, self.detail, self.message, *self.details, *map(str, self.errors)]
        return "".join(char if char.isprintable() else " " for char in "; ".join(filter(None, parts))[:300])


class _Meta(msgspec.Struct):
    next_token: str | None = None


class _Includes(msgspec.Struct):
    users: list[Item] = []
    tweets: list[Item] = []
    posts: list[Item] = []
    places: list[Item] = []


class _Match(msgspec.Struct):
    id: str | int


class _Deleted(msgspec.Struct):
    tweet: _Match | None = None
    post: _Match | None = None
    event_at: str | None = None


class Payload(Problem):
    """A line of the stream or a page of search."""

    data: Item | list[Item] | None = None
    includes: _Includes = msgspec.field(default_factory=_Includes)
    matching_rules: tuple[_Match, ...] = ()
    meta: _Meta = msgspec.field(default_factory=_Meta)
    delete: Item | None = None

    @property
    def items(self) -> list[Item]:
        if self.delete:
            return [{"delete": self.delete}]
        return [self.data] if isinstance(self.data, dict) else self.data or []

    def bill(self) -> dict[str, int]:
        """The reads that each post and user in here may be billed as. A compliance notice has no id, and is free."""
        posts = self.items + self.includes.tweets + self.includes.posts
        users = {f"user {user.get('id')}": USER_READS for user in self.includes.users}
        return users | {f"post {post['id']}": POST_READS for post in posts if "id" in post}

    def records(self, sink: Sink) -> list[Record]:
        """Those that can be read. The sink is told of the others."""
        records: list[Record] = []
        includes = msgspec.to_builtins(self.includes)
        for item in self.items:
            try:
                records += _records(item, includes)
            except (BadRecordError, msgspec.ValidationError) as error:
                sink.unreadable(str(error))
        return records


def decode(data: bytes) -> Payload:
    """Raises BadRecordError."""
    try:
        return msgspec.convert(json.loads(data, strict=False), Payload)  # msgspec would refuse half an emoji
    except (ValueError, RecursionError) as error:
        raise BadRecordError(f"X sent a message that cannot be read: {error}") from None


def disconnection(notice: Problem) -> DroppedError | None:
    """The error to raise, if a stream's message of errors alone says that the connection is over."""
    said = str(notice)
    if "TooManyConnections" in said:
        return DroppedError(f"X is limiting this app ({said})", RATE_LIMITED)
    if any(word in said.lower() for word in ("disconnect", "connection")):
        return DroppedError(f"X ended the stream ({said})", ENDED)
    return None


def _reason(response: requests.Response, token: str) -> str:
    said = ""
    with suppress(msgspec.DecodeError, RecursionError):
        said = str(msgspec.json.decode(response.text.replace(token, "[token]"), type=Problem))
    return f" (HTTP {response.status_code}: {said})" if said else f" (HTTP {response.status_code})"


def _refusal(response: requests.Response, reason: str, now: float) -> TipwireError | DroppedError:
    status = response.status_code
    if status in _FIXES:
        return TipwireError(_FIXES[status].format(reason))
    if status == 429:
        return DroppedError(f"X is limiting this app{reason}", _rate_backoff(response, now))
    return DroppedError(f"X answered with an error{reason}", HTTP_ERROR)


def _rate_backoff(response: requests.Response, now: float) -> Backoff:
    """The reset time comes with every answer, but matters only when no request is left."""
    reset, left = (response.headers.get(f"x-rate-limit-{name}", "0") for name in ("reset", "remaining"))
    wait = float(reset) + 1 - now if left == "0" and reset.isdecimal() else 0
    return RATE_LIMITED._replace(first=max(wait, RATE_LIMITED.first))


def _pieces(body: urllib3.BaseHTTPResponse, *, endless: bool) -> Iterator[bytes]:
    """A body as it arrives. The limit is on each line of a stream, and on the whole of anything else."""
    size, limit = 0, MAX_LINE_BYTES if endless else MAX_RECORD_BYTES
    try:
        while piece := body.read1(1 << 16, decode_content=True):
            size = len(piece.rpartition(b"\n")[2]) if endless and b"\n" in piece else size + len(piece)
            if size > limit:
                raise DroppedError(f"X sent a message larger than the limit of {limit >> 20} MB", HTTP_ERROR)
            yield piece
    except (urllib3.exceptions.HTTPError, OSError) as error:
        raise _network_failure(error) from None


def _network_failure(error: BaseException) -> DroppedError:
    if isinstance(error, requests.ReadTimeout | urllib3.exceptions.ReadTimeoutError):
        return DroppedError.of_silence("X", SILENCE)
    return DroppedError.of_failure("X", error)


def _fields(parameter: str, fields: str, referenced: str) -> dict[str, str]:
    return {
        parameter: f"created_at,lang,entities,geo,{fields}",
        "user.fields": "created_at,location,public_metrics,verified",
        "place.fields": "full_name,country_code",
        "expansions": f"author_id,geo.place_id,{referenced}",
    }


def _safe_url(given: str) -> str:
    with suppress(TipwireError):
        url = parse_address(given, ("http", "https"), DEFAULT_URL)
        if (url.scheme == "https" or is_loopback(url.hostname)) and not url.query:
            return url.geturl().rstrip("/")
    raise TipwireError(f"TIPWIRE_X_URL must be like {DEFAULT_URL}; http is allowed for this machine only")


def _records(item: Item, includes: Item) -> list[Record]:
    if not (removal := next((item[kind] for kind in _REMOVALS if kind in item), None)):
        return parse_record(json.dumps({"data": item, "includes": includes}).encode())
    notice = msgspec.convert(removal, _Deleted)
    if deleted := notice.tweet or notice.post:
        return [Deletion(str(deleted.id), time_if_readable(notice.event_at))]
    return parse_record(json.dumps(item).encode())  # as in API v1.1
