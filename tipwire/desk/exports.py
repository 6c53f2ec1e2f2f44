"""Stories as Atom, GeoJSON or CSV, and posts as CSV."""

import io
import re
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, tostring

from tipwire.core import display
from tipwire.core.events import Excerpt, StoryEvent
from tipwire.core.story_posts import StoryPost
from tipwire.desk.queries import Page
from tipwire.desk.store import Story, active_at
from tipwire.language.tokens import is_web_address

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")

POST_COLUMNS: dict[str, Callable[[StoryPost], object]] = {
    "story_id": lambda post: post.story_id,
    "post_id": lambda post: post.post_id,
    "created_at": lambda post: post.created_at.isoformat(),
    "user": lambda post: post.user,
    "text": lambda post: post.text,
    "url": lambda post: _original(post),
    "copies": lambda post: post.copies,
    "priority": lambda post: post.priority,
    "tags": lambda post: "; ".join(post.tags),
    "media": lambda post: " ".join(it.url for it in post.media if it.url and is_web_address(it.url)),
    "related": lambda post: post.related,
}


def as_csv(stories: list[Story]) -> str:
    file = io.StringIO()
    display.write_rows(file, [display.COLUMNS, *(_values(story.event).values() for story in stories)])
    return file.getvalue()


def posts_as_csv(posts: Iterable[StoryPost]) -> str:
    file = io.StringIO()
    display.write_rows(file, [POST_COLUMNS])
    display.write_rows(file, ([cell(post) for cell in POST_COLUMNS.values()] for post in posts))
    return file.getvalue()


def as_geojson(stories: list[Story]) -> dict[str, Any]:
    """A story with no place has a null geometry."""
    return {"type": "FeatureCollection", "features": [_feature(story.event) for story in stories]}


def as_atom(page: Page, desk_url: str, own_url: str, next_url: str, now: datetime) -> bytes:
    """A feed that leaves stories out says so, and links to the next of them as RFC 5005 has it."""
    stories = page.stories
    feed = Element("feed", {"xmlns": "http://www.w3.org/2005/Atom", "xmlns:georss": "http://www.georss.org/georss"})
    _add(feed, "title", "tipwire: breaking stories")
    _add(feed, "id", own_url)
    _add(feed, "updated", max((story.event.at for story in stories), default=now).isoformat())
    _add(feed, "link", rel="self", href=own_url)
    _add(feed, "link", href=desk_url)
    if len(stories) < page.total:
        _add(feed, "subtitle", f"{len(stories):,} of the {page.total:,} stories that match")
    if page.offset + page.limit < page.total:
        _add(feed, "link", rel="next", href=next_url)
    for story in stories:
        _fill(SubElement(feed, "entry"), story, desk_url)
    written: bytes = tostring(feed, "utf-8", xml_declaration=True)
    return written


def _original(post: Excerpt | StoryPost | None) -> str | None:
    return post.url if post and is_web_address(post.url) else None


def _values(event: StoryEvent) -> dict[str, object]:
    values = dict(zip(display.COLUMNS, display.row(event), strict=True))
    return values | {"url": _original(event.headline)}


def _feature(event: StoryEvent) -> dict[str, Any]:
    point = event.place and {"type": "Point", "coordinates": [event.place.lon, event.place.lat]}
    return {"type": "Feature", "id": event.story_id, "geometry": point, "properties": _values(event)}


def _fill(entry: Element, story: Story, desk_url: str) -> None:
    event = story.event
    name = quote(event.story_id, safe="")
    headline = event.headline
    _add(entry, "id", f"urn:tipwire:story:{name}")
    _add(entry, "title", display.plain(headline.text) if headline else "(its posts were deleted)", type="text")
    _add(entry, "published", story.opened_at.isoformat())
    _add(entry, "updated", (active_at(story) if event.type == "closed" else event.at).isoformat())
    _add(SubElement(entry, "author"), "name", (headline and headline.user) or "unknown")
    _add(entry, "link", href=f"{desk_url}stories/{name}")
    _add(entry, "summary", _summary(event), type="text")
    if original := _original(headline):
        _add(entry, "link", rel="via", href=original)
    if event.category:
        _add(entry, "category", term=event.category)
    if event.place:
        _add(entry, "georss:point", f"{event.place.lat} {event.place.lon}")


def _summary(event: StoryEvent) -> str:
    counts = (f"posts: {event.posts}", f"sources: {event.sources}", f"severity: {event.severity}")
    place = [display.place_name(event.place)] if event.place else []
    claim = display.doubted_claim(event)
    doubted = [f"the claim in doubt: {display.plain(claim.text)}"] if claim else []
    return " · ".join([*place, *counts, event.credibility.verdict, *doubted])


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> None:
    child = SubElement(parent, tag, {name: _NOT_XML.sub("", value) for name, value in attributes.items()})
    child.text = _NOT_XML.sub("", text)
