"""Puts records in one order, each once, in bounded memory."""

import heapq
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec

from tipwire.core.collector import collection_paused
from tipwire.core.posts import Deletion, Post, Purge, Record
from tipwire.ingest.formats.values import content_id, unrelated
from tipwire.ingest.stats import ReadStats

RUN_SIZE = 64 << 20  # about the bytes of records that are sorted in memory at once
RECORD_SIZE = 400  # about the bytes of a record without its text
REMEMBERED = 100_000  # by a `Recent`

_SHORT_ID = 10  # characters, below which it may be a row's number or a chat's
_ID_FIELDS = ("id", "reply_to", "quote_of", "repost_of", "edit_of", "post_id")
_SECOND = timedelta(seconds=1)
_NEVER = datetime.max.replace(tzinfo=UTC)
_encoder = msgspec.json.Encoder()
_decode: Callable[[bytes], Record] = msgspec.json.Decoder(Record).decode


def in_order(records: Iterable[Record], stats: ReadStats) -> Iterator[Record]:
    """Drop repeats, then sort by time and id. All of `records` is consumed before the first comes out."""
    ordered = _sorted(chain.from_iterable(_without_repeats(iter(records), stats)), position)
    return _linked(ordered, stats)


def identity(record: Record) -> str:
    """What repeats have in common. Edits that keep their post's id are told apart by their time."""
    if isinstance(record, Post):
        return record.id if record.edit_of != record.id else f"{record.id}\0{record.created_at}"
    if isinstance(record, Purge):
        return f"{record.author}\0purged\0{record.deleted_at}"  # an account can come back, and go again
    return f"{record.post_id}\0deleted"


def position(record: Record) -> tuple[datetime, int, str, int]:
    """Time; then id, numbers in numeric order; then a post before its edit before its deletion."""
    if isinstance(record, Post):
        time, id_, step = record.created_at, record.id, 1 if record.edit_of else 0
    else:
        time, step = record.deleted_at or _NEVER, 2
        id_ = record.post_id if isinstance(record, Deletion) else record.user
    return time, len(id_) if id_.isdigit() else 0, id_, step


class Recent(OrderedDict[object, None]):
    """A set that forgets its oldest members."""

    def add(self, member: object) -> None:
        self[member] = None
        if len(self) > REMEMBERED:
            self.popitem(last=False)


def _preference(record: Record) -> tuple[int, datetime, int, bytes]:
    """Least for the repeat to keep: the fullest, then the earliest. Its bytes settle any tie."""
    encoded = _encoder.encode(record)
    return msgspec.structs.astuple(record).count(None), position(record)[0], -len(encoded), encoded


def _without_repeats(records: Iterator[Record], stats: ReadStats) -> Iterator[list[Record]]:
    """What does not fit in memory is sorted first, so that repeats are neighbours."""
    first: list[Record] = []
    if _fill(first, records):
        return _distinct(_sorted(chain(iter(first), records), identity), 100, stats)
    return _distinct(first, len(first), stats)


def _distinct(records: Iterable[Record], most: int, stats: ReadStats) -> Iterator[list[Record]]:
    """The best record of each identity, in lists of at most `most`. A repeat is seen only within its list."""
    first: dict[str, Record] = {}
    others: dict[str, list[Record]] = {}
    for record in records:
        if (key := identity(record)) not in first:
            if len(first) == most:
                yield _counted(first, others, stats)
            first[key] = record
        elif record == first[key]:
            stats.repeats += 1
        else:
            others.setdefault(key, []).append(record)
    yield _counted(first, others, stats)


def _settled(rivals: list[Record], stats: ReadStats) -> list[Record]:
    """The best copy of the earliest. A different post with its id is no repeat, and is given another."""
    earliest = min(rivals, key=lambda record: (position(record)[0], _preference(record)))
    copies: list[Record] = []
    renamed: dict[str, Post] = {}
    for record in sorted(rivals, key=_preference):
        if isinstance(record, Post) and isinstance(earliest, Post) and _differ(record, earliest):
            new_id = f"{record.id}-{content_id(record, record.id)}"
            renamed.setdefault(new_id, msgspec.structs.replace(record, id=new_id))
            stats.shared_id = stats.shared_id or record.id
            stats.ambiguous_ids.add(record.id)
        else:
            copies.append(record)
    stats.shared_ids += len(renamed)
    stats.repeats += len(rivals) - len(renamed) - 1
    return [copies[0], *renamed.values()]


def _differ(one: Post, other: Post) -> bool:
    """Copies of a post can differ in one way: by an edit, a new handle or a clock."""
    by_text = unrelated(one.text, other.text)
    by_user = bool(one.user and other.user) and one.author != other.author
    by_time = abs(one.created_at - other.created_at) >= _SECOND
    if len(one.id) < _SHORT_ID:
        return by_text + by_user + by_time >= 2
    return by_text and (by_user or by_time)


def _counted(first: dict[str, Record], others: dict[str, list[Record]], stats: ReadStats) -> list[Record]:
    """Takes the records out of both."""
    records = [record for key in others for record in _settled([first.pop(key), *others[key]], stats)]
    records += first.values()
    first.clear()
    others.clear()
    users = [record.user for record in records if isinstance(record, Post)]
    stats.posts += len(users)
    stats.authorless += users.count(None)
    stats.deletions += len(records) - len(users)
    return records


def _linked(records: Iterable[Record], stats: ReadStats) -> Iterator[Record]:
    """Drops a status that a second server gave under an id of its own, and replies' links to ids that posts share."""
    servers = _Federation()
    for record in records:
        if servers.aliases:
            servers.translate(record)
        if isinstance(record, Post):
            if record.url and servers.is_repeat(record):
                stats.posts -= 1
                stats.repeats += 1
                continue
            if record.reply_to in stats.ambiguous_ids:
                record.reply_to = None
        yield record


class _Federation:
    """Servers agree on a status's address, its second and its author's name. All but the author's own add "@host"."""

    def __init__(self) -> None:
        self.aliases: OrderedDict[str, str] = OrderedDict()  # for the id of each repeat, the one that was kept
        self._until = datetime.min.replace(tzinfo=UTC)
        self._of_this_second: dict[tuple[object, ...], Post] = {}

    def is_repeat(self, post: Post) -> bool:
        """Give it the posts in order of time."""
        if post.created_at >= self._until:
            self._until = post.created_at.replace(microsecond=0) + _SECOND
            self._of_this_second.clear()
        name, _, host = (post.user or "").partition("@")
        first_line = post.text.partition("\n")[0]  # a link's card may follow on one server only
        kept = self._of_this_second.setdefault((post.url, name, first_line, post.is_repost, bool(post.edit_of)), post)
        if kept is post or not name or not (host or kept.user != name):
            return False
        self.aliases[post.id] = kept.id
        if len(self.aliases) > REMEMBERED:
            self.aliases.popitem(last=False)
        return True

    def translate(self, record: Record) -> None:
        """What names a repeat is made to name the post that was kept."""
        for field in _ID_FIELDS:
            if kept := self.aliases.get(getattr(record, field, None) or ""):
                setattr(record, field, kept)


def _sorted(records: Iterable[Record], key: Callable[[Record], Any]) -> Iterator[Record]:
    """Merge sort that keeps every run but the last in one temporary file."""
    records = iter(records)
    with ExitStack() as stack:
        spill: IO[bytes] | None = None
        runs: list[Iterable[Record]] = []
        run: list[Record] = []
        while _fill(run, records):
            spill = spill or stack.enter_context(TemporaryFile())
            _sort(run, key)
            runs.append(_write(spill, run))
            run.clear()
        _sort(run, key)
        yield from heapq.merge(*runs, run, key=key) if runs else run


def _sort(run: list[Record], key: Callable[[Record], Any]) -> None:
    with collection_paused():
        run.sort(key=key)


def _fill(run: list[Record], records: Iterator[Record]) -> bool:
    """Move records into `run` until it is full (True) or they end (False)."""
    size = 0
    while batch := list(islice(records, 100)):
        run += batch
        size += RECORD_SIZE * len(batch) + sum([len(post.text) for post in batch if isinstance(post, Post)])
        if size >= RUN_SIZE:
            return True
    return False


def _write(spill: IO[bytes], run: list[Record]) -> Iterator[Record]:
    """Append a run to the file, and return an iterator that reads it back."""
    start = spill.tell()
    spill.writelines(_encoder.encode(record) + b"\n" for record in run)
    return map(_decode, islice(_lines_from(spill, start), len(run)))


def _lines_from(spill: IO[bytes], offset: int) -> Iterator[bytes]:
    """Lines from `offset` on, while other readers move about in the same file."""
    spill.seek(offset)
    while lines := spill.readlines(1 << 15):
        offset = spill.tell()
        yield from lines
        spill.seek(offset)
