"""Signed webhooks, as the Standard Webhooks specification has them."""

import hmac
import time
from base64 import b64decode, b64encode
from datetime import UTC, datetime

import requests
from msgspec import json
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from tipwire.alerts.notices import Notice
from tipwire.alerts.outbox import Letter
from tipwire.alerts.sender import Sender, SendError
from tipwire.alerts.targets import Target, expanded
from tipwire.errors import TipwireError

SCHEMA = 1
SHORTEST_KEY = 24  # bytes


class Webhook(Sender):
    seconds = 15

    def __init__(self, target: Target, desk_url: str | None) -> None:
        super().__init__(desk_url)
        self._url = _checked(expanded(target.url))
        self._keys = [_key(secret) for secret in expanded(target.secret or "").split()]

    def _deliver(self, letter: Letter, notice: Notice) -> None:
        body = self._payload(letter, notice)
        headers = self._headers(letter, body)
        with (
            _Session() as session,
            session.post(self._url, body, headers=headers, timeout=self.seconds, stream=True) as answer,
        ):
            if answer.status_code // 100 != 2:
                note = ": redirects are not followed" if answer.is_redirect else ""
                raise SendError(f"HTTP {answer.status_code}{note}", _asked_wait(answer))

    def _payload(self, letter: Letter, notice: Notice) -> bytes:
        data = {"watchlist": notice.watchlist, "why": notice.why, "url": self._page(notice), "story": notice.event}
        queued = datetime.fromtimestamp(int(letter.queued_at), UTC)
        return json.encode({"schema": SCHEMA, "type": f"story.{notice.why}", "timestamp": queued, "data": data})

    def _headers(self, letter: Letter, body: bytes) -> dict[str, str]:
        now = str(int(time.time()))
        signed = f"{letter.id}.{now}.".encode() + body
        signatures = (b64encode(hmac.digest(key, signed, "sha256")).decode() for key in self._keys)
        return {
            "content-type": "application/json",
            "user-agent": "tipwire",
            "webhook-id": letter.id,
            "webhook-timestamp": now,
            "webhook-signature": " ".join(f"v1,{signature}" for signature in signatures),
        }


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """With `allow_redirects=False`, requests would still read a redirect's body, however long."""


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
