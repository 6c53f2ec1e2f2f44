"""Which posts and accounts a story quotes, and the story without some of them.

Each is known by a key, a hash that keeps the index small and names nobody.
"""

from collections.abc import Iterable, Iterator, Set
from hashlib import blake2b

from msgspec.structs import replace

from tipwire.events import Excerpt, StoryEvent
from tipwire.posts import Deletion, Purge, account

KEY_BYTES = 8


def excerpts(event: StoryEvent) -> list[Excerpt]:
    quoted = (event.headline, *event.alternatives, event.first_post, *(step.post for step in event.developments))
    return [excerpt for excerpt in quoted if excerpt]


def cited(event: StoryEvent) -> set[bytes]:
    return set(map(_key, {name for excerpt in excerpts(event) for name in _names(excerpt)}))


def cited_posts(event: StoryEvent) -> set[bytes]:
    return {_key(f"post {excerpt.post_id}") for excerpt in excerpts(event)}


def withdrawn(records: Iterable[object]) -> set[bytes]:
    """The keys of what the deletions and purges among these name."""
    return {
        _key(f"post {record.post_id}" if isinstance(record, Deletion) else f"account {account(record.user)}")
        for record in records
        if isinstance(record, Deletion | Purge)
    }


def without(event: StoryEvent, keys: Set[bytes]) -> StoryEvent:
    """The next best post takes a lost headline's place. The counts are the pipeline's to correct."""
    gone = {excerpt.post_id for excerpt in excerpts(event) if not keys.isdisjoint(map(_key, _names(excerpt)))}
    best = [excerpt for excerpt in (event.headline, *event.alternatives) if excerpt and excerpt.post_id not in gone]
    reasons = [replace(reason, post_ids=_less(reason.post_ids, gone)) for reason in event.credibility.reasons]
    rest = replace(
        event,
        headline=best[0] if best else None,
        alternatives=best[1:],
        first_post=None if event.first_post and event.first_post.post_id in gone else event.first_post,
        developments=[step for step in event.developments if step.post.post_id not in gone],
        post_ids=_less(event.post_ids, gone),
        credibility=replace(event.credibility, reasons=reasons),
    )
    return rest if excerpts(rest) else replace(rest, links=[], entities=[])


def _less(post_ids: list[str], gone: set[str]) -> list[str]:
    return [post_id for post_id in post_ids if post_id not in gone]


def _names(excerpt: Excerpt) -> Iterator[str]:
    yield f"post {excerpt.post_id}"
    if excerpt.user:
        yield f"account {account(excerpt.user)}"
    if excerpt.post_id.startswith("at://"):  # a Bluesky id holds its author's DID, which outlasts a handle
        yield f"account {account(excerpt.post_id.split('/')[2])}"


def _key(name: str) -> bytes:
    return blake2b(name.encode(errors="replace"), digest_size=KEY_BYTES).digest()
