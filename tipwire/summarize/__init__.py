"""The summarize stage: turns a cluster of posts into a story event."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from tipwire.core.events import (
    ENDINGS,
    Category,
    Credibility,
    Development,
    Entity,
    Excerpt,
    Link,
    Place,
    Reach,
    Sentiment,
    StoryEvent,
)
from tipwire.core.memo import StoryMemo
from tipwire.core.messages import Member, Message, StoryCluster, StorySummary, lane_language, mean_scores
from tipwire.core.posts import Post
from tipwire.core.settings import Settings
from tipwire.language import Language, language, timeline, tokens
from tipwire.summarize.category import category
from tipwire.summarize.headline import is_sound, representatives
from tipwire.summarize.place import INCIDENTS, locate
from tipwire.summarize.rank import rank
from tipwire.summarize.reach import reach
from tipwire.summarize.sentiment import crowd_sentiment

MAX_DEVELOPMENTS = 12
ALTERNATIVES = 3
LINKS = 3

_links_in = lru_cache(1 << 13)(tokens.links)  # the same posts come with every update


class Description(Struct):
    """All that is read from a story's sample."""

    headline: Excerpt | None
    alternatives: list[Excerpt]
    first_post: Excerpt | None
    developments: list[Development]
    links: list[Link]
    category: Category | None
    place: Place | None
    reach: Reach | None
    sentiment: Sentiment | None
    scores: tuple[float, float]  # of news and gravity
    sample: list[Member]  # without their weights


class Summarize:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._described = StoryMemo(self._description)

    def process(self, batch: Iterable[Message[StoryCluster]]) -> list[Message[StorySummary]]:
        return [Message(message.lane, message.seq, message.at, self._summary(message)) for message in batch]

    def _summary(self, message: Message[StoryCluster]) -> StorySummary:
        story = message.body
        dead = story.toll.dead.count if story.toll.dead else None
        basis = story.sample, story.centroid, story.first, dead, story.toll_steps, story.entities, story.topic_texts
        told = self._described(story.story_id, message.lane, *basis)
        if story.type in ENDINGS:
            self._described.forget(story.story_id)
        event = StoryEvent(
            type=story.type,
            story_id=story.story_id,
            topic_id=story.topic_id or story.story_id,
            revision=story.revision,
            lane=message.lane,
            at=datetime.fromtimestamp(message.at, UTC),
            first_seen=datetime.fromtimestamp(story.first_seen, UTC),
            last_post_at=story.last_post_at,
            headline=told.headline,
            alternatives=told.alternatives,
            first_post=told.first_post,
            developments=told.developments,
            links=told.links,
            post_ids=story.post_ids,
            posts=story.posts,
            authors=story.authors,
            sources=story.sources,
            posts_per_hour=story.posts_per_hour,
            rank=rank(story, *told.scores, message.at),
            severity="medium" if story.severity == "low" and told.category in INCIDENTS else story.severity,
            toll=story.toll,
            category=told.category,
            entities=story.entities,
            merged_into=story.merged_into,
            place=told.place,
            reach=told.reach,
            sentiment=told.sentiment,
            credibility=Credibility(),
        )
        return StorySummary(event, told.sample)

    def _description(
        self,
        lane: str,
        sample: list[Member],
        centroid: dict[int, float],
        first: Member | None,
        dead: int | None,
        toll_steps: dict[str, str],
        entities: list[Entity],
        topic_texts: list[str],
    ) -> Description:
        lang = language(lane_language(lane), self._settings)
        best = representatives(sample, centroid, dead, 1 + ALTERNATIVES, lang, plain=self._settings.plain_headline)
        beat = category(centroid, sample, best[0] if best else None, lang)
        reports = [member for member in sample if not member.comment]
        return Description(
            headline=Excerpt.of(best[0].post) if best else None,
            alternatives=[Excerpt.of(member.post) for member in best[1:]],
            first_post=Excerpt.of(first.post) if first else None,
            developments=developments(first.post, sample, centroid, toll_steps, entities, lang) if first else [],
            links=most_shared(sample, dead, lang),
            category=beat,
            place=locate(sample, entities, lang.code, beat, topic_texts),
            reach=reach(sample),
            sentiment=crowd_sentiment(sample, lang),
            scores=mean_scores(reports) if reports else (0.0, 0.0),
            sample=[replace(member, weights=()) for member in sample],
        )


def most_shared(sample: list[Member], dead: int | None, language: Language) -> list[Link]:
    """An author counts once for each link. One that only a remark or a wrong toll brings is left out."""
    sharers: defaultdict[str, dict[str, Member]] = defaultdict(dict)
    for member in sample:
        for url in member.post.links or _links_in(member.post.text):
            sharers[url].setdefault(member.post.author, member)
    ranked = sorted(sharers, key=lambda url: -len(sharers[url]))
    sound = (url for url in ranked if any(is_sound(member, dead, language) for member in sharers[url].values()))
    return [Link(url, len(sharers[url])) for url in islice(sound, LINKS)]


def developments(
    first: Post,
    sample: list[Member],
    centroid: dict[int, float],
    toll_steps: dict[str, str],
    entities: list[Entity],
    language: Language,
) -> list[Development]:
    """Oldest first."""
    since = [member for member in sample if member.post.created_at >= first.created_at]
    found, told = [Development("first", None, Excerpt.of(first))], first.text.lower()
    for step in timeline.steps(since, centroid, toll_steps, language, MAX_DEVELOPMENTS - 1):
        post = step.member.post
        if post.id == first.id:
            found[0].adds = step.adds
            continue
        names = [entity.name for entity in entities if entity.name.lower() not in told and entity.name in post.text]
        if step.kind == "detail" and names:
            found.append(Development("name", ", ".join(names), Excerpt.of(post), step.turn))
        else:
            found.append(Development(step.kind, step.adds, Excerpt.of(post), step.turn))
        told += " " + post.text.lower()
    return found
