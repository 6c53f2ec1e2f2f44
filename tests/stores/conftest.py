from contextlib import ExitStack, closing

import pytest
from redis import Redis

from tests.daemons.conftest import redis, tools  # noqa: F401
from tipwire.desk.store.redis import RedisStore
from tipwire.desk.store.sqlite import SqliteStore


@pytest.fixture(params=["sqlite", "redis"])
def reopen(request, tmp_path):
    """Opens one store again and again, as other processes would."""
    url = request.getfixturevalue("redis").url if request.param == "redis" else None
    with ExitStack() as stack:
        yield lambda: stack.enter_context(
            closing(RedisStore(Redis.from_url(url)) if url else SqliteStore(tmp_path / "desk.db"))
        )


@pytest.fixture
def store(reopen):
    return reopen()
