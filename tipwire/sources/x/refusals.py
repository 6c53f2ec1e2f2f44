"""What X's error statuses and messages mean."""

from contextlib import suppress

import msgspec
import requests

from tipwire.errors import TipwireError
from tipwire.sources.reconnect import HTTP_ERROR, RATE_LIMITED, Backoff, DroppedError

ENDED = Backoff(0.0, 320.0, step=5.0)  # for streams that X closes; it allows 50 connects in 15 minutes

_FIXES = {
    400: "X refused the request{}: check --track and --lang",
    401: "X refused the token{}: set TIPWIRE_X_TOKEN to your app's current bearer token",
    402: "X wants payment{}: buy credit in its developer console for the app of TIPWIRE_X_TOKEN",
    403: "X denied access{}: TIPWIRE_X_TOKEN must be the bearer token of an app whose plan includes this endpoint",
}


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


def refusal(response: requests.Response, now: float, token: str) -> TipwireError | DroppedError:
    status, said = response.status_code, ""
    with suppress(msgspec.DecodeError, RecursionError):
        said = str(msgspec.json.decode(response.text.replace(token, "[token]"), type=Problem))
    reason = f" (HTTP {status}: {said})" if said else f" (HTTP {status})"
    if status in _FIXES:
        return TipwireError(_FIXES[status].format(reason))
    if status == 429:
        return DroppedError(f"X is limiting this app{reason}", _rate_backoff(response, now))
    return DroppedError(f"X answered with an error{reason}", HTTP_ERROR)


def disconnection(notice: Problem) -> DroppedError | None:
    """The error to raise, if a stream's message of errors alone says that the connection is over."""
    said = str(notice)
    if "TooManyConnections" in said:
        return DroppedError(f"X is limiting this app ({said})", RATE_LIMITED)
    if any(word in said.lower() for word in ("disconnect", "connection")):
        return DroppedError(f"X ended the stream ({said})", ENDED)
    return None


def _rate_backoff(response: requests.Response, now: float) -> Backoff:
    """The reset time comes with every answer, but matters only when no request is left."""
    reset, left = (response.headers.get(f"x-rate-limit-{name}", "0") for name in ("reset", "remaining"))
    wait = float(reset) + 1 - now if left == "0" and reset.isdecimal() else 0
    return RATE_LIMITED._replace(first=max(wait, RATE_LIMITED.first))
