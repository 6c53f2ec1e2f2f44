"""Invented story events and posts."""

from datetime import UTC, datetime, timedelta

from tipwire.core.events import Credibility, Excerpt, Place, StoryEvent
from tipwire.core.story_posts import StoryPost

START = datetime(2026, 5, 4, 12, tzinfo=UTC)  # as in tests.streams, which would load the whole pipeline
ZANZIBAR = Place("Zanzibar", "city", "Zanzibar Urban/West", "TZ", -6.16, 39.2)


def excerpt(post_id, text, user="reporter", url=None, at=START):
    return Excerpt(post_id, text, user, url, at)


def event(story_id="s1", text="Ferry capsizes off Zanzibar", *, hours=0, revision=1, user="reporter", **fields):
    """Its headline is the post "ID-1"."""
    at = START + timedelta(hours=hours)
    usual = {
        "type": "opened" if revision == 1 else "updated",
        "lane": "replay/en",
        "first_seen": START,
        "headline": excerpt(f"{story_id}-1", text, user),
        "alternatives": [],
        "first_post": None,
        "links": [],
        "post_ids": [f"{story_id}-1"],
        "posts": 7,
        "authors": 7,
        "sources": 5,
        "entities": [],
        "merged_into": None,
        "rank": 4.0,
        "credibility": Credibility(0.1, 0.2, "not enough evidence"),
    }
    return StoryEvent(story_id=story_id, revision=revision, at=at, **usual | fields)


def merger(story_id, into, revision=2):
    return event(story_id, revision=revision, type="merged", merged_into=into)


def story_post(post_id, text="Ferry capsizes", story_id="s1", *, minutes=0, **fields):
    usual = {"lane": "replay/en", "user": "witness", "url": None, "created_at": START + timedelta(minutes=minutes)}
    return StoryPost(story_id=story_id, post_id=post_id, text=text, **usual | fields)


def ids(stories):
    return [story.event.story_id for story in stories]
