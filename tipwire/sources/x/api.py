"""Where X is, the token, and the HTTP session that tweepy is given in place of its own."""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Self
from urllib.parse import urlsplit

import requests
import urllib3

from tipwire.errors import TipwireError
from tipwire.ingest.limits import MAX_RECORD_BYTES
from tipwire.sources.addresses import is_loopback, parse_address
from tipwire.sources.reconnect import HTTP_ERROR, DroppedError
from tipwire.sources.x.refusals import refusal

DEFAULT_URL = "https://api.x.com"
SILENCE = 30.0  # seconds; a stream sends a heartbeat at least every 20
MAX_LINE_BYTES = 1 << 20

_TWEEPY_URL = "https://api.twitter.com"
_OLD_SPELLING = re.compile(r"tweet\.fields|referenced_tweets|note_tweet")


class Api:
    def __init__(self, token: str, url: str) -> None:
        self.token, self.url = token, url
        self.account = hashlib.sha256(token.encode()).hexdigest()[:32]
        self.skew = 0.0  # how far X's clock is ahead of ours
        self.respelled: set[str] = set()  # the endpoints that want "post" for "tweet"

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
        client.session = Session(self)
        return client


class Session(requests.Session):
    """Adds the host, the token, a timeout and size limits, and raises DroppedError or TipwireError for any failure."""

    def __init__(self, api: Api) -> None:
        super().__init__()
        self._api = api
        self._latest: requests.Response | None = None
        self.trust_env = not is_loopback(urlsplit(api.url).hostname)  # no proxy is to see the token in the clear

    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        params = options["params"] or {}
        respell = url in self._api.respelled
        if respell:
            params = {_respelled(name): v if name == "query" else _respelled(str(v)) for name, v in params.items()}
        response = self._send(method, self._api.url + url.removeprefix(_TWEEPY_URL), options | {"params": params})
        if 200 <= response.status_code < 300:
            return response
        with response:
            if response.status_code != 400 or respell or not _OLD_SPELLING.search(response.text):
                raise refusal(response, self._api.now(), self._api.token)
        self._api.respelled.add(url)
        return self.request(method, url, **options)

    def interrupt(self) -> None:
        """Ends a read in another thread."""
        with suppress(OSError, RuntimeError, ValueError):  # it has ended already
            if self._latest is not None:
                self._latest.raw.shutdown()

    def _send(self, method: str, url: str, options: dict[str, Any]) -> requests.Response:
        ours: dict[str, Any] = {"auth": self._sign, "timeout": SILENCE, "stream": True, "allow_redirects": False}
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
        return DroppedError(f"X was silent for {SILENCE:g} s")
    while error.__context__:
        error = error.__context__
    cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
    return DroppedError(f"the connection to X failed: {cause}")


def _respelled(text: str) -> str:
    return text.replace("tweet", "post")


def _safe_url(given: str) -> str:
    with suppress(TipwireError):
        url = parse_address(given, ("http", "https"), DEFAULT_URL)
        if (url.scheme == "https" or is_loopback(url.hostname)) and not url.query:
            return url.geturl().rstrip("/")
    raise TipwireError(f"TIPWIRE_X_URL must be like {DEFAULT_URL}; http is allowed for this machine only")
