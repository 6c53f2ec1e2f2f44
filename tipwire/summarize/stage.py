"""Turns a cluster of posts into a story event."""

from collections.abc import Iterable
from datetime import UTC, datetime

from tipwire.events import Credibility, Excerpt, StoryEvent
from tipwire.messages import Member, Message, StoryCluster, StorySummary, lane_language
from tipwire.settings import Settings
from tipwire.summarize import geo, urgency
from tipwire.summarize.category import category, untipped
from tipwire.summarize.developments import developments
from tipwire.summarize.links import most_shared
from tipwire.summarize.representatives import by_wording, representatives
from tipwire.summarize.sentiment import crowd_sentiment

ALTERNATIVES = 3
LINKS = 3


class Summarize:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def process(self, batch: Iterable[Message[StoryCluster]]) -> list[Message[StorySummary]]:
        return [Message(message.lane, message.seq, message.at, self._summary(message)) for message in batch]

    def _summary(self, message: Message[StoryCluster]) -> StorySummary:
        story, lang, settings = message.body, lane_language(message.lane), self._settings
        sample = story.older + story.newest
        wordings = by_wording(sample)
        best = representatives(wordings, story.centroid, 1 + ALTERNATIVES, plain=settings.plain_headline)
        growth = urgency.posts_per_hour(story, message.at)
        beat = category(untipped(story.centroid, wordings), lang, settings)
        event = StoryEvent(
            type=story.type,
            story_id=story.story_id,
            revision=story.revision,
            lane=message.lane,
            at=datetime.fromtimestamp(message.at, UTC),
            first_seen=datetime.fromtimestamp(story.first_seen, UTC),
            headline=Excerpt.of(best[0].post) if best else None,
            alternatives=[Excerpt.of(member.post) for member in best[1:]],
            first_post=Excerpt.of(story.first.post) if story.first else None,
            developments=developments(story.first, sample, story.centroid, story.entities) if story.first else [],
            links=most_shared(sample, LINKS),
            post_ids=[member.post.id for member in story.newest],
            posts=story.posts,
            authors=story.authors,
            sources=story.sources,
            posts_per_hour=growth,
            rank=urgency.rank(sample, story.sources, growth),
            severity=urgency.severity(sample, story.sources, beat),
            category=beat,
            entities=story.entities,
            merged_into=story.merged_into,
            place=geo.locate(sample, story.entities, lang),
            reach=geo.reach(sample),
            sentiment=crowd_sentiment(sample, lang, settings),
            credibility=Credibility(),
        )
        return StorySummary(event, [Member(it.post, it.terms, it.style, (), it.news, it.comment) for it in sample])
