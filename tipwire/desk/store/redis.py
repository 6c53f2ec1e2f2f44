"""The store that several machines share: Redis. It cannot search, so each process keeps a copy in SQLite that does."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from threading import RLock
from typing import Any

import msgspec
import redis
from msgspec.structs import replace

from tipwire.core.redis_errors import ExplainedError, explained
from tipwire.desk.store import FORMAT, PostId, StoredPost, StoreError, Story, check_format
from tipwire.desk.store.base import BaseStore, Plan, decoded
from tipwire.desk.store.catalog import Catalog
from tipwire.desk.store.keys import KEY_BYTES
from tipwire.desk.store.replica import Place, Replica

BATCH = 2000
MOST_DROPS = 200_000  # that are remembered. A copy that has missed more starts again
SHARD_BYTES = 2  # the keys of what stories quote are spread over many small sorted sets, which Redis packs tightly

_CHANGES = """
local ids = redis.call('ZRANGEBYSCORE', KEYS[1], '(' .. ARGV[1], '+inf', 'LIMIT', 0, ARGV[2])
for place, id in ipairs(ids) do ids[place] = redis.call('HGET', KEYS[2], id) end
return ids
"""
_DROPS = """
local first = redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2]
if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[2]) and tonumber(first) > tonumber(ARGV[1]) then return false end
return redis.call('ZRANGEBYSCORE', KEYS[1], '(' .. ARGV[1], '+inf')
"""
_UPDATE_KEYS = f"""
for place = 3, #ARGV do
    local shard = ARGV[1] .. string.sub(ARGV[place], 1, {SHARD_BYTES})
    if ARGV[2] == 'add' then redis.call('ZADD', shard, 0, ARGV[place]) else redis.call('ZREM', shard, ARGV[place]) end
end
"""
_QUOTING = f"""
local found = {{}}
for place = 2, #ARGV do
    local key = ARGV[place]
    local shard = ARGV[1] .. string.sub(key, 1, {SHARD_BYTES})
    for _, entry in ipairs(redis.call('ZRANGEBYLEX', shard, '[' .. key, '(' .. key .. '\\255')) do
        found[#found + 1] = entry
    end
end
return found
"""
_LEASE = """
if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
if ARGV[2] == '0' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) end
return 1
"""

_COUNTERS = ("change", "post", "drop")
_posts = msgspec.json.Decoder(StoredPost)
_dropped = msgspec.json.Decoder(str | PostId)


class RedisOutageError(StoreError, ExplainedError):
    """To a daemon's supervisor, it is an outage to wait out."""


class RedisStore(BaseStore):
    """A `Store` whose keys begin with `prefix`. It keeps its copy in `folder`, and does nothing until it is used."""

    def __init__(self, client: redis.Redis, prefix: str = "tipwire-desk", folder: Path | None = None) -> None:
        super().__init__()
        self._client = client
        self._prefix = prefix
        self._counters = f"{prefix}:counters"
        self._stories = f"{prefix}:stories"
        self._changes = f"{prefix}:changes"
        self._shards = f"{prefix}:citations:"
        self._posts = f"{prefix}:posts"
        self._post_numbers = f"{prefix}:post-numbers"
        self._drops = f"{prefix}:drops"  # the stories and posts that have gone, for the copies
        self._highest = dict.fromkeys(_COUNTERS, 0)  # that it has seen
        self._written: dict[str, int] = {}  # where it last left each counter
        self._copying = RLock()
        self._folder = folder
        self._copy: Replica | None = None

    def many(self, story_ids: Iterable[str]) -> list[Story]:
        return list(map(decoded, self._fields(self._stories, story_ids).values()))

    def changes(self, after: int, limit: int = 500) -> list[Story]:
        return list(map(decoded, self._after(self._changes, self._stories, after, limit)))

    def last_change(self) -> int:
        return self._last("change")

    def posts_after(self, number: int, limit: int = 500) -> list[StoredPost]:
        return list(map(_posts.decode, self._after(self._post_numbers, self._posts, number, limit)))

    def last_post(self) -> int:
        return self._last("post")

    def stored_posts(self, post_ids: Iterable[PostId]) -> list[StoredPost]:
        return list(map(_posts.decode, self._fields(self._posts, map(_field, post_ids)).values()))

    def catalog(self) -> Catalog:
        with self._copying:
            copy = self._copy = self._copy or Replica(self._folder)
            counters = self._counted()
            epoch = counters.get("epoch", b"").decode() or self.epoch()
            last = Place(epoch, *(int(counters.get(name, 0)) for name in _COUNTERS))
            has_drops = copy.place.drop < last.drop
            if not copy.place.leads_to(last) or not self._copy_drops(copy, last.drop):
                copy.start_again(Place(epoch, drop=last.drop))
            while copy.place.change < last.change and (stories := self.changes(copy.place.change, BATCH)):
                place = replace(copy.place, change=stories[-1].change)
                copy.take(place, stories={story.event.story_id: story for story in stories})
            while copy.place.post < last.post and (posts := self.posts_after(copy.place.post, BATCH)):
                copy.take(replace(copy.place, post=posts[-1].number), posts={stored.id: stored for stored in posts})
            if has_drops:
                copy.scrub()
            return copy.catalog()

    def epoch(self) -> str:
        while not (epoch := self._counted().get("epoch")):
            with self._redis() as client, client.pipeline() as pipeline:
                pipeline.hsetnx(self._counters, "epoch", token_hex(8))
                pipeline.hsetnx(self._counters, "format", FORMAT)
                pipeline.execute()
        return epoch.decode()

    def notes(self, shelf: str, keys: Iterable[str] | None = None) -> dict[str, bytes]:
        if keys is not None:
            return self._fields(self._shelf(shelf), keys)
        with self._redis() as client:
            return {key.decode(): value for key, value in client.hgetall(self._shelf(shelf)).items()}

    def write_notes(self, shelves: Mapping[str, Mapping[str, bytes | None]]) -> None:
        with self._redis() as client, client.pipeline() as pipeline:
            self._queue_notes(pipeline, shelves)
            pipeline.execute()

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        with self._redis() as client:
            return bool(client.eval(_LEASE, 1, f"{self._prefix}:lease:{name}", holder, round(1000 * seconds)))

    def close(self) -> None:
        self._client.close()
        if self._copy:
            self._copy.close()

    def _quoting(self, keys: set[bytes]) -> set[str]:
        with self._redis() as client:
            return {entry[KEY_BYTES:].decode() for entry in client.eval(_QUOTING, 0, self._shards, *keys)}

    def _write(self, planning: Callable[[], Plan]) -> Plan:
        """Every write of a story or post changes the counters, so one that came between makes this one start again."""

        def attempt(pipeline: Any) -> Plan:
            plan = planning()
            counters = self._counted()
            last = {name: self._numbered_from(name, int(counters.get(name, 0))) for name in _COUNTERS}
            pipeline.multi()
            self._queue_stories(pipeline, plan, last["change"])
            self._queue_posts(pipeline, plan, last["post"])
            self._queue_drops(pipeline, plan, last["drop"])
            self._queue_notes(pipeline, plan.notes)
            if plan.begins_epoch:
                pipeline.hdel(self._counters, "epoch")
            return plan

        with self._redis() as client:
            done: Plan = client.transaction(attempt, self._counters, value_from_callable=True)
        self._counted()
        return done

    def _numbered_from(self, counter: str, last: int) -> int:
        """Where Redis may have lost writes, numbers leap to the clock's microseconds, so that none is used twice."""
        highest = self._highest[counter]
        return last if last == self._written.get(counter) == highest else max(highest, time.time_ns() // 1000)

    def _queue_count(self, pipeline: Any, counter: str, number: int) -> None:
        pipeline.hset(self._counters, mapping={counter: number, "format": FORMAT})
        self._written[counter] = number

    def _queue_posts(self, pipeline: Any, plan: Plan, last: int) -> None:
        kept = [stored for stored in plan.posts.values() if stored]
        if numbered := {_field(it.id): replace(it, number=number) for number, it in enumerate(kept, last + 1)}:
            pipeline.hset(self._posts, mapping={field: msgspec.json.encode(it) for field, it in numbered.items()})
            pipeline.zadd(self._post_numbers, {field: it.number for field, it in numbered.items()})
            self._queue_count(pipeline, "post", last + len(kept))
        if gone := [_field(post_id) for post_id, stored in plan.posts.items() if not stored]:
            pipeline.hdel(self._posts, *gone).zrem(self._post_numbers, *gone)

    def _queue_drops(self, pipeline: Any, plan: Plan, last: int) -> None:
        gone = [_field(story_id) for story_id, story in plan.after.items() if not story]
        gone += [_field(post_id) for post_id, stored in plan.posts.items() if not stored]
        if gone:
            pipeline.zadd(self._drops, {name: number for number, name in enumerate(gone, last + 1)})
            pipeline.zremrangebyrank(self._drops, 0, -MOST_DROPS - 1)
            self._queue_count(pipeline, "drop", last + len(gone))

    def _queue_stories(self, pipeline: Any, plan: Plan, last: int) -> None:
        for change, (story_id, story) in enumerate(plan.after.items(), last + 1):
            if story:
                pipeline.hset(self._stories, story_id, msgspec.json.encode(replace(story, change=change)))
                pipeline.zadd(self._changes, {story_id: change})
                self._queue_count(pipeline, "change", change)
            else:
                pipeline.hdel(self._stories, story_id).zrem(self._changes, story_id)
            for verb, keys in zip(("remove", "add"), plan.key_changes(story_id), strict=True):
                if keys:
                    pipeline.eval(_UPDATE_KEYS, 0, self._shards, verb, *(key + story_id.encode() for key in keys))

    def _queue_notes(self, pipeline: Any, shelves: Mapping[str, Mapping[str, bytes | None]]) -> None:
        for shelf, notes in shelves.items():
            for key, value in notes.items():
                if value is None:
                    pipeline.hdel(self._shelf(shelf), key)
                else:
                    pipeline.hset(self._shelf(shelf), key, value)

    def _copy_drops(self, copy: Replica, last: int) -> bool:
        """False if some are no longer remembered. What has come back since its drop is copied as it now stands."""
        if last <= copy.place.drop:
            return True
        with self._redis() as client:
            names = client.eval(_DROPS, 1, self._drops, copy.place.drop, MOST_DROPS)
        if names is None:
            return False
        gone = list(map(_dropped.decode, names))
        story_ids = [name for name in gone if isinstance(name, str)]
        post_ids = [name for name in gone if not isinstance(name, str)]
        posts = {stored.id: stored for stored in self.stored_posts(post_ids)}
        stories = dict.fromkeys(story_ids) | self._by_id(story_ids)
        copy.take(replace(copy.place, drop=last), stories, dict.fromkeys(post_ids) | posts)
        return True

    def _after(self, order: str, bodies: str, after: int, limit: int) -> list[bytes]:
        with self._redis() as client:
            return [body for body in client.eval(_CHANGES, 2, order, bodies, after, limit) if body]

    def _last(self, counter: str) -> int:
        return int(self._counted().get(counter, 0))

    def _counted(self) -> dict[str, bytes]:
        counters = self._fields(self._counters, ("format", "epoch", *_COUNTERS))
        check_format(int(counters.get("format", FORMAT)), "the desk's store in Redis")
        self._highest = {name: max(seen, int(counters.get(name, 0))) for name, seen in self._highest.items()}
        return counters

    def _fields(self, name: str, keys: Iterable[str]) -> dict[str, bytes]:
        wanted = list(keys)
        with self._redis() as client:
            values = client.hmget(name, wanted) if wanted else []
        return {key: value for key, value in zip(wanted, values, strict=True) if value is not None}

    def _shelf(self, shelf: str) -> str:
        return f"{self._prefix}:notes:{shelf}"

    @contextmanager
    def _redis(self) -> Iterator[Any]:
        try:
            yield self._client
        except redis.RedisError as error:
            raise RedisOutageError(explained(error)) from None


def _field(name: str | PostId) -> str:
    return msgspec.json.encode(name).decode()
