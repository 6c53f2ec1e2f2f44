"""Turns a cluster of posts into a story event."""

from collections.abc import Iterable
from datetime import UTC, datetime

from tipwire.events import Credibility, Excerpt, StoryEvent
from tipwire.messages import Member, Message, StoryCluster, StorySummary
from tipwire.summarize.links import most_shared
from tipwire.summarize.representatives import representatives

ALTERNATIVES = 3
LINKS = 3


class Summarize:
    def process(self, batch: Iterable[Message[StoryCluster]]) -> list[Message[StorySummary]]:
        return [Message(message.lane, message.seq, message.at, _summarise(message)) for message in batch]


def _summarise(message: Message[StoryCluster]) -> StorySummary:
    story = message.body
    sample = story.central + story.newest
    best = representatives(sample, story.centroid, 1 + ALTERNATIVES)
    event = StoryEvent(
        type=story.type,
        story_id=story.story_id,
        revision=story.revision,
        lane=message.lane,
        at=datetime.fromtimestamp(message.at, UTC),
        first_seen=datetime.fromtimestamp(story.first_seen, UTC),
        headline=_excerpt(best[0]) if best else None,
        alternatives=[_excerpt(member) for member in best[1:]],
        first_post=_excerpt(story.first) if story.first else None,
        links=most_shared(sample, LINKS),
        post_ids=[member.post.id for member in story.newest],
        posts=story.posts,
        authors=story.authors,
        sources=story.sources,
        entities=story.entities,
        merged_into=story.merged_into,
        credibility=Credibility(),
    )
    return StorySummary(event, [member.terms + member.style for member in best])


def _excerpt(member: Member) -> Excerpt:
    post = member.post
    return Excerpt(post.id, post.text, post.user, post.url, post.created_at)
