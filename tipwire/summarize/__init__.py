"""The summarize stage: turns a cluster of posts into a story event."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice

from msgspec.structs import replace

from tipwire.core.events import Credibility, Development, Excerpt, Link, StoryEvent
from tipwire.core.messages import Member, Message, StoryCluster, StorySummary, lane_language
from tipwire.core.settings import Settings
from tipwire.language import Language, language, timeline, tokens
from tipwire.summarize import place, reach
from tipwire.summarize.category import category
from tipwire.summarize.headline import is_sound, representatives
from tipwire.summarize.rank import rank
from tipwire.summarize.sentiment import crowd_sentiment

MAX_DEVELOPMENTS = 12
ALTERNATIVES = 3
LINKS = 3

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
        best = representatives(story, 1 + ALTERNATIVES, lang, plain=settings.plain_headline)
        beat = category(story.centroid, sample, best[0] if best else None, lang)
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
            developments=developments(story, lang),
            links=most_shared(story, lang),
            post_ids=story.post_ids,
            posts=story.posts,
            authors=story.authors,
            sources=story.sources,
            posts_per_hour=story.posts_per_hour,
            rank=rank(story, message.at),
            severity="medium" if story.severity == "low" and beat in ("disaster", "conflict") else story.severity,
            toll=story.toll,
            category=beat,
            entities=story.entities,
            merged_into=story.merged_into,
            place=place.locate(sample, story.entities, lang.code, beat, story.topic_texts),
            reach=reach.reach(sample),
            sentiment=crowd_sentiment(sample, lang),
            credibility=Credibility(),
        )
        return StorySummary(event, [replace(member, weights=()) for member in sample])


def most_shared(story: StoryCluster, language: Language) -> list[Link]:
    """An author counts once for each link. One that only a remark or a wrong toll brings is left out."""
    sharers: defaultdict[str, dict[str, Member]] = defaultdict(dict)
    for member in story.sample:
        for url in member.post.links or _links_in(member.post.text):
            sharers[url].setdefault(member.post.author, member)
    ranked = sorted(sharers, key=lambda url: -len(sharers[url]))
    sound = (url for url in ranked if any(is_sound(member, story.toll, language) for member in sharers[url].values()))
    return [Link(url, len(sharers[url])) for url in islice(sound, LINKS)]


def developments(story: StoryCluster, language: Language) -> list[Development]:
    """Oldest first."""
    if story.first is None:
        return []
    first = story.first.post
    since = [member for member in story.sample if member.post.created_at >= first.created_at]
    found, told = [Development("first", None, Excerpt.of(first))], first.text.lower()
    for step in timeline.steps(since, story.centroid, story.toll_steps, language, MAX_DEVELOPMENTS - 1):
        post = step.member.post
        if post.id == first.id:
            found[0].adds = step.adds
            continue
        names = [
            entity.name for entity in story.entities if entity.name.lower() not in told and entity.name in post.text
        ]
        if step.kind == "detail" and names:
            found.append(Development("name", ", ".join(names), Excerpt.of(post), step.turn))
        else:
            found.append(Development(step.kind, step.adds, Excerpt.of(post), step.turn))
        told += " " + post.text.lower()
    return found
