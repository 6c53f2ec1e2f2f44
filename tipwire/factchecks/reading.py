"""Reads a file of fact-checks: ClaimReview JSON in its usual wrappings, or plain rows."""

import html
import logging
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from msgspec.json import Decoder

from tipwire.core.errors import TipwireError
from tipwire.core.events import FactCheck
from tipwire.ingest.formats.columns import plain
from tipwire.ingest.formats.json_text import leniently
from tipwire.ingest.formats.values import MAX_DEPTH, TOO_DEEP, BadRecordError, cell, shown, unwrapped
from tipwire.ingest.records import JSON, MOST_NAMED, opened, records
from tipwire.ingest.unpack import Content
from tipwire.language.tokens import is_web_address

log = logging.getLogger(__name__)

MOST_FACTCHECKS = 1_000_000
MAX_DOCUMENT_BYTES = 256 << 20

# Each field's usual names, the best first, without case, spaces or punctuation.
NAMES = {
    "id": ["id", "claimid", "factcheckid"],
    "claim": ["claim", "claimreviewed", "claimtext"],
    "title": ["title", "headline", "name"],
    "url": ["url", "link", "reviewurl"],
    "verdict": ["verdict", "textualrating", "reviewrating", "rating"],
    "publisher": ["publisher", "author"],
}
WRAPPERS = ("@graph", "dataFeedElement", "itemListElement", "mainEntity", "item", "claims")
_WRAPPED = re.compile(rb'"(?:%b)"\s*:\s*\[\s*(?:\{|\])' % "|".join(WRAPPERS).encode())
_JSON_LINES = re.compile(rb'\}\r?\n\{"')
_BOM = b"\xef\xbb\xbf"

Entry = dict[str, Any]


def read_factchecks(path: Path) -> list[FactCheck]:
    """Those that cannot be read are left out, with a warning."""
    found: list[FactCheck] = []
    problems: list[str] = []
    first: dict[str, tuple[str, str]] = {}  # by id: its place and its claim
    with opened(path) as stream:
        for place, entry in _entries(stream):
            try:
                check, given_id = _factcheck(entry, place)
            except BadRecordError as error:
                problems.append(f"{place}: {error}")
                continue
            earlier, claim = first.setdefault(check.id, (place, check.claim))
            if given_id and claim != check.claim:
                raise TipwireError(f"{earlier} and {place} give the id {shown(check.id)} to different claims")
            found.append(check)
            if len(found) > MOST_FACTCHECKS:
                raise TipwireError(f"it has more than the limit of {MOST_FACTCHECKS:,} fact-checks")
        if not found:
            raise TipwireError(": ".join(["it has no fact-checks", *problems[:1]]))
    if problems:
        total = len(problems) + len(found)
        log.warning("%s: left out %d of %d fact-checks; the first is %s", path, len(problems), total, problems[0])
    return list(dict.fromkeys(found))


def _entries(stream: Content) -> Iterator[tuple[str, Entry | str]]:
    """Each with its place in the file, and as the reason if it cannot be read."""
    head = stream.peek()
    if head.removeprefix(_BOM).strip() in (b"[]", b"{}"):
        return
    is_one_document = JSON.match(head) and _WRAPPED.search(head) and not _JSON_LINES.search(head)
    if is_one_document:  # it may be far larger than a record
        entries = _unwrapped(leniently(Decoder().decode_lines, _whole(stream)), {})
        yield from ((f"entry {number}", entry) for number, entry in enumerate(entries, 1))
        return
    for line, record in records(stream, [name for names in NAMES.values() for name in names]):
        found: Iterable[Entry | str] = [record] if isinstance(record, str) else _unwrapped(record, {})
        yield from ((f"line {line}", entry) for entry in found)


def _whole(stream: Content) -> bytes:
    chunks = []
    size = 0
    for chunk in stream.metered(iter(partial(stream.read, 1 << 20), b"")):
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_DOCUMENT_BYTES:
            raise TipwireError(f"it is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB: give its entries as JSON lines")
    return b"".join(chunks).removeprefix(_BOM)


def _unwrapped(node: object, graph: dict[str, Entry], depth: int = 0) -> Iterator[Entry]:
    """The fact-checks within some JSON. `graph` has the nodes to which these may refer by `@id`."""
    if depth > MAX_DEPTH:
        raise BadRecordError(TOO_DEEP)
    if isinstance(node, list):
        for item in node:
            yield from _unwrapped(item, graph, depth + 1)
    if not isinstance(node, dict):
        return
    if isinstance(node.get("@graph"), list):
        graph = {item["@id"]: item for item in node["@graph"] if _has_id(item)}
    wrapped = [node[name] for name in WRAPPERS if isinstance(node.get(name), dict | list)]
    has_claim = "claim" in _columns(tuple(node))
    if isinstance(node.get("claimReview"), list):  # as Google's API gives them
        reviews = (review for review in node["claimReview"] if isinstance(review, dict))
        yield from ({"claim": node.get("text"), **review} for review in reviews)
    elif wrapped and not has_claim:
        yield from _unwrapped(wrapped, graph, depth + 1)
    elif has_claim or "@type" not in node or "ClaimReview" in str(node["@type"]):
        linked = {name: graph.get(value["@id"], {}) | value for name, value in node.items() if _has_id(value)}
        yield node | linked


def _has_id(node: object) -> bool:
    return isinstance(node, dict) and isinstance(node.get("@id"), str)


def _factcheck(entry: Entry | str, place: str) -> tuple[FactCheck, bool]:
    """With whether the user gave its id. Publishers may review several claims under one `@id` or link."""
    if isinstance(entry, str):
        raise BadRecordError(entry)
    columns = _columns(tuple(entry))
    if "claim" not in columns:
        names = ", ".join(map(shown, list(entry)[:MOST_NAMED]))
        raise BadRecordError(f"no claim column among {names or 'none'}; name it 'claim' or 'claimReviewed'")
    values = {field: _text([entry[name] for name in names]) for field, names in columns.items()}
    claim, title, verdict, publisher = (
        _prose(values.get(field)) for field in ("claim", "title", "verdict", "publisher")
    )
    if not claim:
        raise BadRecordError("its claim is empty")
    given_id, url = values.get("id"), values.get("url")
    link = url if is_web_address(url) else None
    check = FactCheck(unwrapped(given_id) or given_id or link or place, claim, title, link, verdict, publisher)
    return check, bool(given_id) and "@id" not in entry


@lru_cache(256)
def _columns(names: tuple[str, ...]) -> dict[str, list[str]]:
    """The columns of each field that has any, the best first."""
    by_plain = {plain(name): name for name in reversed(names)}
    found = {field: [by_plain[name] for name in usual if name in by_plain] for field, usual in NAMES.items()}
    return {field: columns for field, columns in found.items() if columns}


def _text(value: object) -> str | None:
    """A plain value, the name of a rating or an organisation, or the first of several."""
    if isinstance(value, list):
        return next(filter(None, map(_text, value)), None)
    if isinstance(value, dict):
        return _text([value.get(name) for name in _named_by(value)])
    return cell(value)


def _named_by(node: Entry) -> tuple[str, ...]:
    """A rating's words are its `alternateName`, which for an organisation is only the second best."""
    if "Rating" in str(node.get("@type")) or "ratingValue" in node:
        return "alternateName", "name"
    return "name", "alternateName", "@value", "text", "site"


def _prose(text: str | None) -> str | None:
    """On one line, and without the HTML entities that web pages leave in."""
    return " ".join(html.unescape(text).split()) if text else None
