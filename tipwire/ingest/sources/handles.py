"""Bluesky's profiles, and their handles. These are for display only: an author is a DID, which never changes."""

import logging
import re
import time
from collections import OrderedDict
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from threading import Lock, Thread
from urllib.parse import urlsplit

import msgspec
import requests
import urllib3
from msgspec import Struct

from tipwire.core.network import session_for
from tipwire.ingest.formats.bluesky import Label
from tipwire.ingest.formats.json_text import leniently
from tipwire.ingest.formats.values import BadRecordError
from tipwire.ingest.sources.base import HTTP_ERROR, DroppedError

log = logging.getLogger(__name__)

APPVIEW = "https://public.api.bsky.app"
PUBLIC_FEED = "bluesky"  # the name of a feed from Bluesky's own hosts
WEB_DID = "did:web:"  # a domain follows
REMEMBERED = 50_000
MAX_WANTED = 1000
PER_REQUEST = 25  # the AppView's limit
AT_ONCE = 4  # requests
MAX_ANSWER_BYTES = 1 << 20
PAUSE_SECONDS, FAILED_PAUSE_SECONDS = 0.5, 60.0
FRESH_SECONDS = 6 * 3600

_DID = re.compile(r"did:[a-z]+:[\w.:%-]{0,200}[\w.-]", re.ASCII)
_HANDLE = re.compile(r"(?=.{1,253}\Z)([a-z0-9-]+\.)+(?!invalid\Z)[a-z0-9-]+")


class Profile(Struct):
    did: str
    handle: str
    labels: tuple[Label, ...] = ()


class _Profiles(Struct):
    profiles: list[Profile]


_decode_profiles = msgspec.json.Decoder(_Profiles).decode


class Handles:
    """The desk's `Names` for Bluesky. Safe to share between threads.

    With no AppView, it knows only what it is told. `by_feed` is for a desk that reads no source itself: it asks
    Bluesky's AppView only while some stories came from Bluesky's own hosts.
    """

    def __init__(self, appview: str | None, *, by_feed: bool = False) -> None:
        self._appview = appview
        self._by_feed = by_feed
        self._lock = Lock()
        self._known: OrderedDict[str, tuple[str | None, float]] = OrderedDict()  # with when to ask again
        self._shown: dict[str, str] = {}
        self._wanted: dict[str, None] = {}  # a thread is at work while there are any

    def shown(self, user: str) -> str:
        """The handle if it is known, or else `user` itself. It never waits: a DID is looked up for the next time."""
        with self._lock:
            handle, stale_at = self._known.get(user, (None, 0.0))
            if handle:
                self._known.move_to_end(user)
                self._shown[user] = handle
            if self._appview and stale_at <= time.monotonic() and _DID.fullmatch(user):
                self._want(user, self._appview)
        return handle or user.removeprefix(WEB_DID)

    def is_name(self, text: str) -> bool:
        return bool(_HANDLE.fullmatch(text))

    def owner(self, name: str, is_quoted: Callable[[str], bool]) -> str | None:
        """The DID that is this domain, or else the one that was last known to have the handle."""
        if is_quoted(WEB_DID + name):
            return WEB_DID + name
        with self._lock:
            return next((did for did, (handle, _) in reversed(self._known.items()) if handle == name), None)

    def use_feeds(self, feeds: Collection[str]) -> None:
        if self._by_feed:
            with self._lock:
                self._appview = APPVIEW if PUBLIC_FEED in feeds else None

    def in_use(self) -> dict[str, str]:
        with self._lock:
            return dict(self._shown)

    def recall(self, handles: Mapping[str, str]) -> None:
        """They are shown at once, and looked up again."""
        with self._lock:
            for did in handles.keys() - self._known.keys():
                self._known[did] = handles[did], 0.0
                self._shown[did] = handles[did]

    def learn(self, did: str, handle: str | None) -> None:
        valid = handle.lower() if handle and self.is_name(handle.lower()) else None
        with self._lock:
            self._known[did] = valid, time.monotonic() + FRESH_SECONDS
            self._known.move_to_end(did)
            if not valid:
                self._shown.pop(did, None)
            elif did in self._shown:
                self._shown[did] = valid
            if len(self._known) > REMEMBERED:
                oldest, _ = self._known.popitem(last=False)
                self._shown.pop(oldest, None)

    def _want(self, did: str, appview: str) -> None:
        if not self._wanted:
            Thread(target=self._work, args=[appview], name="handles", daemon=True).start()
        if len(self._wanted) < MAX_WANTED:
            self._wanted[did] = None

    def _work(self, appview: str) -> None:
        while True:
            time.sleep(PAUSE_SECONDS)  # which also gathers the authors of one page into one request
            with self._lock:
                dids = list(islice(self._wanted, PER_REQUEST))
            self._look_up(appview, dids)
            with self._lock:
                for did in dids:
                    del self._wanted[did]
                if not self._wanted:
                    return

    def _look_up(self, appview: str, dids: list[str]) -> None:
        try:
            with session_for(urlsplit(appview)) as session:
                found = {profile.did: profile.handle for profile in profiles(session, appview, dids)}
        except DroppedError as error:
            log.info("cannot look up handles", extra={"cause": str(error)})
            time.sleep(FAILED_PAUSE_SECONDS)
        else:
            for did in dids:
                self.learn(did, found.get(did))


def profiles(session: requests.Session, appview: str, dids: list[str]) -> list[Profile]:
    """Those that the AppView knows. Raises DroppedError."""
    pages = [dids[start : start + PER_REQUEST] for start in range(0, len(dids), PER_REQUEST)]
    with ThreadPoolExecutor(AT_ONCE, "profiles") as pool:
        return list(chain.from_iterable(pool.map(partial(_page, session, appview), pages)))


def _page(session: requests.Session, appview: str, dids: list[str]) -> list[Profile]:
    url, host = f"{appview}/xrpc/app.bsky.actor.getProfiles", urlsplit(appview).netloc
    if not (actors := list(filter(_DID.fullmatch, dids))):
        return []
    try:
        with session.get(url, params={"actors": actors}, timeout=10, stream=True, allow_redirects=False) as response:
            if response.status_code != 200:
                raise DroppedError.of_status(host, response.status_code)
            return leniently(_decode_profiles, response.raw.read(MAX_ANSWER_BYTES, decode_content=True)).profiles
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise DroppedError.of_failure(host, error) from None
    except BadRecordError:
        raise DroppedError(f"{host} does not answer as an AppView does", HTTP_ERROR) from None
