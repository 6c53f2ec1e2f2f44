"""Where notices go. A target holds the names of its secrets, and reads them only to send."""

import os
import re
from hashlib import sha256
from urllib.parse import quote

from msgspec import Struct

from tipwire.core.errors import TipwireError

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")

_PASSWORD = re.compile(r"(://[^:/?@]*):[^/?@]*@")
_SCHEME = re.compile(r"\w+(?=://)")
_HOST = re.compile(r"https?://(?:[^/?#]*@)?([\w.-]+(?::\d+)?)(?:[/?#]|$)", re.IGNORECASE)


class Target(Struct, frozen=True):
    """A signed webhook if it has a secret, and otherwise a service that apprise reaches."""

    label: str  # safe to show
    url: str
    secret: str | None = None

    def __repr__(self) -> str:
        return f"Target({self.label!r})"

    @property
    def key(self) -> str:
        """Names it in the delivery log. A new secret or password does not make it a new target."""
        return digest(_PASSWORD.sub(r"\1@", self.url, count=1))


class SendError(Exception):
    """A target did not take a notice. Its message is safe to show and to store."""

    def __init__(self, cause: str, asked_wait: float = 0) -> None:
        super().__init__(cause)
        self.asked_wait = asked_wait


def digest(*parts: object) -> str:
    return sha256("\n".join(map(str, parts)).encode()).hexdigest()[:24]


def safe_label(url: str, signed: bool) -> str:
    """Any part of a chat service's URL may be a token, as may a webhook's path."""
    if signed:
        found = VARIABLE.match(url) or _HOST.match(url)
        return f"webhook {found[1]}" if found else "webhook"
    if variable := VARIABLE.match(url):
        return variable[1]
    scheme = _SCHEME.match(url)
    return scheme[0].lower() if scheme else "apprise"


def expanded(template: str) -> str:
    """With each ${VARIABLE} filled in. One that stands for a password or a query's value is percent-encoded."""

    def value(variable: re.Match[str]) -> str:
        found = os.environ.get(variable[1], "").strip()
        if not found:
            raise TipwireError(f"the environment variable {variable[1]} is not set")
        before, after = template[: variable.start()], template[variable.end() :]
        return quote(found, safe="") if before.endswith("=") or after.startswith("@") else found

    return VARIABLE.sub(value, template)
