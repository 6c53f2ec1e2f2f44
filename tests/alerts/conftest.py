import pytest
import redis as redis_py
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.alerts.kit import SECRET, Receiver, hook
from tests.daemons.conftest import redis, tools  # noqa: F401
from tipwire.alerts import delivery, load_watchlists
from tipwire.core.backoff import Backoff
from tipwire.desk.store.redis import RedisStore
from tipwire.desk.store.sqlite import SqliteStore


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(delivery, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(delivery, "OUTAGE_SECONDS", 0.05)
    monkeypatch.setattr(delivery, "BACKOFF", Backoff(0.02, 0.1))


@pytest.fixture
def load(tmp_path):
    """One watchlist, from its lines."""

    def load(*lines, name="Desk"):
        path = tmp_path / "watchlists.toml"
        path.write_text("\n".join(["[[watchlist]]", f'name = "{name}"', *lines]), encoding="utf-8")
        return load_watchlists(path)

    return load


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def hooked(load, receiver):
    return load('terms = "ferry"', f"webhooks = {hook(receiver)}")


@pytest.fixture
def sqlite_store(tmp_path):
    store = SqliteStore(tmp_path / "desk.db")
    yield store
    store.close()


@pytest.fixture
def redis_store(redis):  # noqa: F811
    store = RedisStore(redis_py.Redis.from_url(redis.url, retry=Retry(NoBackoff(), 0)))
    yield store
    store.close()


@pytest.fixture(params=["sqlite", "redis"])
def store(request):
    return request.getfixturevalue(f"{request.param}_store")
