"""The addresses that users and servers give."""

import os
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

import requests

from tipwire.core.errors import TipwireError

_SECURE = {"https": True, "wss": True, "http": False, "ws": False}


def parse_address(address: str, schemes: tuple[str, str], example: str) -> SplitResult:
    """A host, or a URL of either kind, under one of `schemes`: the plain one and the secure one."""
    try:
        url = urlsplit(address if "://" in address else f"https://{address}")
        (url.hostname or "").encode("idna")
        valid = url.hostname and url.port != 0 and url.scheme in _SECURE and "@" not in url.netloc
    except ValueError:
        valid = False
    if not valid or not address.isprintable() or " " in address:  # it is not repeated, as it may hold a password
        raise TipwireError(f"that is not a server's address: give a host or a URL with no user name, as in {example}")
    return url._replace(scheme=schemes[_SECURE[url.scheme]], fragment="")


def is_loopback(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def authorities() -> str:
    """The file of the certificates to trust: the user's own, or else the usual ones."""
    named = (os.environ.get(name, "") for name in ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"))
    return next((path for path in named if Path(path).is_file()), requests.utils.DEFAULT_CA_BUNDLE_PATH)


def session_for(url: SplitResult) -> requests.Session:
    session = requests.Session()
    session.trust_env = not is_loopback(url.hostname)  # a proxy has no business with this machine's own traffic
    session.verify = authorities()
    session.headers["User-Agent"] = "tipwire"
    return session
