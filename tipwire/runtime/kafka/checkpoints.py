"""The cluster stage's checkpoints in Redis: one for each partition."""

import time
from typing import cast

import msgspec
import redis
from msgspec import Struct
from redis.backoff import NoBackoff
from redis.retry import Retry

from tipwire.core.errors import TipwireError
from tipwire.runtime.kafka.deployment import Deployment

FORMAT = 2  # format 1 compressed the snapshot again, and is still read
TIMEOUT_SECONDS = 5

# The state at an offset follows from the committed log, whoever computed it. So the higher offset always wins.
_SAVE_IF_NEWER = """
if tonumber(ARGV[1]) <= tonumber(redis.call('HGET', KEYS[1], 'offset') or -1) then return 0 end
redis.call('HSET', KEYS[1], 'offset', ARGV[1], 'header', ARGV[2], 'state', ARGV[3])
return 1
"""


class Header(Struct, kw_only=True):
    format: int = FORMAT
    offset: int  # the state is that after every message before this one
    live_stories: dict[str, int]  # by lane
    saved_at: float = msgspec.field(default_factory=time.time)


class Checkpoint:
    """One partition's key in Redis."""

    def __init__(self, client: redis.Redis, topics_identity: str, partition: int) -> None:
        self._redis = client
        self._key = f"tipwire:checkpoint:{topics_identity}:{partition}"

    def header(self) -> Header | None:
        return _header(cast(bytes | None, self._redis.hget(self._key, "header")))

    def load(self) -> tuple[Header, bytes] | None:
        """A damaged checkpoint is dropped, as if Redis had lost it."""
        from tipwire.cluster.snapshot import is_intact  # `status` and `serve` do without the stage's libraries

        raw, state = cast(list[bytes | None], self._redis.hmget(self._key, ["header", "state"]))
        header = _header(raw)
        if header and state and is_intact(state):
            return header, state
        if raw or state:
            self.delete()
        return None

    def save(self, header: Header, state: bytes) -> bool:
        """Returns False, and writes nothing, if the stored checkpoint is as new or newer."""
        arguments = (str(header.offset), msgspec.json.encode(header), state)
        return bool(self._redis.eval(_SAVE_IF_NEWER, 1, self._key, *arguments))

    def delete(self) -> None:
        self._redis.delete(self._key)


def connect(deployment: Deployment) -> redis.Redis:
    """The client does not retry: its callers back off, and say so."""
    if deployment.redis_ca_file and not deployment.redis.startswith("rediss:"):
        raise TipwireError("TIPWIRE_REDIS_CA_FILE is set, so TIPWIRE_REDIS must begin with rediss://")
    tls = {"ssl_ca_certs": deployment.redis_ca_file} if deployment.redis_ca_file else {}
    try:
        return redis.Redis.from_url(
            deployment.redis,
            password=deployment.redis_password,
            retry=Retry(NoBackoff(), 0),
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            **tls,
        )
    except ValueError:
        raise TipwireError("TIPWIRE_REDIS is not a URL such as redis://host:6379") from None


def _header(raw: bytes | None) -> Header | None:
    try:
        header = msgspec.json.decode(raw or b"", type=Header)
    except msgspec.DecodeError:  # missing or damaged
        return None
    if header.format > FORMAT:
        raise TipwireError(f"a checkpoint in Redis has format {header.format}, and this tipwire reads up to {FORMAT}")
    return header
