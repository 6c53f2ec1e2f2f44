"""The store that several machines share: Redis."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from secrets import token_hex
from typing import Any

import redis

from tipwire.desk.store import FORMAT, StoreError, Story, check_format
from tipwire.desk.store.base import KEY_BYTES, BaseStore, Plan, decoded, encoded

SHARD_BYTES = 2  # the keys of what stories quote are spread over many small sorted sets, which Redis packs tightly

_CHANGES = """
local ids = redis.call('ZRANGEBYSCORE', KEYS[1], '(' .. ARGV[1], '+inf', 'LIMIT', 0, ARGV[2])
for place, id in ipairs(ids) do ids[place] = redis.call('HGET', KEYS[2], id) end
return ids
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


class RedisOutageError(StoreError, redis.RedisError):
    """To a daemon's supervisor, it is an outage to wait out."""


class RedisStore(BaseStore):
    """A `Store` whose keys begin with `prefix`. It does not touch Redis until it is used."""

    def __init__(self, client: redis.Redis, prefix: str = "tipwire-desk") -> None:
        super().__init__()
        self._client = client
        self._prefix = prefix
        self._counters = f"{prefix}:counters"
        self._stories = f"{prefix}:stories"
        self._changes = f"{prefix}:changes"
        self._shards = f"{prefix}:citations:"
        self._highest = 0  # the highest change that it has seen
        self._has_written = False

    def many(self, story_ids: Iterable[str]) -> list[Story]:
        return list(map(decoded, self._fields(self._stories, story_ids).values()))

    def changes(self, after: int, limit: int = 500) -> list[Story]:
        with self._redis() as client:
            bodies = client.eval(_CHANGES, 2, self._changes, self._stories, after, limit)
        return [decoded(body) for body in bodies if body]

    def last_change(self) -> int:
        last = int(self._counted().get("change", 0))
        self._highest = max(self._highest, last)
        return last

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

    def _quoting(self, keys: set[bytes]) -> set[str]:
        with self._redis() as client:
            return {entry[KEY_BYTES:].decode() for entry in client.eval(_QUOTING, 0, self._shards, *keys)}

    def _write(self, planning: Callable[[], Plan]) -> Plan:
        """Every write of a story changes the counters, so one that came between makes this one start again."""

        def attempt(pipeline: Any) -> Plan:
            last = self._numbered_from()
            plan = planning()
            pipeline.multi()
            self._queue_stories(pipeline, plan, last)
            self._queue_notes(pipeline, plan.notes)
            return plan

        with self._redis() as client:
            done: Plan = client.transaction(attempt, self._counters, value_from_callable=True)
        self._has_written = self._has_written or bool(done.after)
        self.last_change()
        return done

    def _numbered_from(self) -> int:
        """Where Redis may have lost writes, numbers leap to the clock's microseconds, so that none is used twice."""
        last = self.last_change()
        return last if self._has_written and last >= self._highest else max(self._highest, time.time_ns() // 1000)

    def _queue_stories(self, pipeline: Any, plan: Plan, last: int) -> None:
        for change, (story_id, story) in enumerate(plan.after.items(), last + 1):
            if story:
                pipeline.hset(self._stories, story_id, encoded(story, change)).zadd(self._changes, {story_id: change})
                pipeline.hset(self._counters, mapping={"change": change, "format": FORMAT})
            else:
                pipeline.hdel(self._stories, story_id).zrem(self._changes, story_id).hdel(self._counters, "epoch")
                pipeline.hincrby(self._counters, "change", 1)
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

    def _counted(self) -> dict[str, bytes]:
        counters = self._fields(self._counters, ("format", "change", "epoch"))
        check_format(int(counters.get("format", FORMAT)), "the desk's store in Redis")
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
        except RedisOutageError:
            raise
        except redis.RedisError as error:
            raise RedisOutageError(f"cannot use Redis (TIPWIRE_REDIS): {str(error)[-300:]}") from None
