"""The summarize stage: turns a cluster of posts into a story event."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache

from msgspec.structs import replace

from tipwire.core.events import Credibility, Development, Entity, Excerpt, Link, StoryEvent
from tipwire.core.messages import Member, Message, StoryCluster, StorySummary, lane_language
from tipwire.core.settings import Settings
from tipwire.language import Language, language, timeline, tokens
from tipwire.summarize import place, reach, urgency
from tipwire.summarize.category import category, untipped
from tipwire.summarize.headline import by_wording, representatives
from tipwire.summarize.sentiment import crowd_sentiment

MAX_DEVELOPMENTS = 8
ALTERNATIVES = 3
LINKS = 3

_KEPT_LONGEST = ("first", "denial", "toll", "name", "detail")
_links_in = lru_cache(1 << 13)(tokens.links)  # the same posts come with every update


class Summarize:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def process(self, batch: Iterable[Message[StoryCluster]]) -> list[Message[StorySummary]]:
        return [Message(message.lane, message.seq, message.at, self._summary(message)) for message in batch]

    def _summary(self, message: Message[StoryCluster]) -> StorySummary:
        story, settings = message.body, self._settings
        lang = language(lane_language(message.lane), settings)
        sample = story.sample
        wordings = by_wording(sample)
        best = representatives(wordings, story.centroid, 1 + ALTERNATIVES, lang, plain=settings.plain_headline)
        beat = category(untipped(story.centroid, wordings), lang)
        severity = urgency.severity(sample, story.sources, beat, lang)
        event = StoryEvent(
            type=story.type,
            story_id=story.story_id,
            topic_id=story.topic_id or story.story_id,
            revision=story.revision,
            lane=message.lane,
            at=datetime.fromtimestamp(message.at, UTC),
            first_seen=datetime.fromtimestamp(story.first_seen, UTC),
            last_post_at=sample[-1].post.created_at if sample else None,
            headline=Excerpt.of(best[0].post) if best else None,
            alternatives=[Excerpt.of(member.post) for member in best[1:]],
            first_post=Excerpt.of(story.first.post) if story.first else None,
            developments=developments(story.first, sample, story.centroid, story.entities, lang) if story.first else [],
            links=most_shared(sample, LINKS),
            post_ids=story.post_ids,
            posts=story.posts,
            authors=story.authors,
            sources=story.sources,
            posts_per_hour=story.posts_per_hour,
            rank=urgency.rank(story, severity, message.at),
            severity=severity,
            category=beat,
            entities=story.entities,
            merged_into=story.merged_into,
            place=place.locate(sample, story.entities, lang.code),
            reach=reach.reach(sample),
            sentiment=crowd_sentiment(sample, lang),
            credibility=Credibility(),
        )
        return StorySummary(event, [replace(member, weights=()) for member in sample])


def most_shared(members: list[Member], count: int) -> list[Link]:
    """An author counts once for each link."""
    posts = [member.post for member in members]
    shares = {(url, post.author): url for post in posts for url in post.links or _links_in(post.text)}
    return [Link(*shared) for shared in Counter(shares.values()).most_common()[:count]]


def developments(
    first: Member, sample: list[Member], centroid: dict[int, float], entities: list[Entity], language: Language
) -> list[Development]:
    """Oldest first. Past the limit, details go before names and names before tolls, the older of each first."""
    since = [member for member in sample if member.post.created_at >= first.post.created_at]
    found, told = [Development("first", None, Excerpt.of(first.post))], first.post.text.lower()
    for step in timeline.steps(since, centroid, language):
        post = step.member.post
        if post.id == first.post.id:
            found[0].adds = step.adds
        else:
            names = [name for entity in entities if (name := entity.name).lower() not in told and name in post.text]
            if step.kind == "detail" and names:
                found.append(Development("name", ", ".join(names), Excerpt.of(post)))
            else:
                found.append(Development(step.kind, step.adds, Excerpt.of(post)))
            told += " " + post.text.lower()
    kept = sorted(range(len(found)), key=lambda place: (_KEPT_LONGEST.index(found[place].kind), -place))
    return [found[place] for place in sorted(kept[:MAX_DEVELOPMENTS])]
