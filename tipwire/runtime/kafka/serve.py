"""`tipwire serve`: the desk and its alerts, over a SQLite file or over Kafka and Redis."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event
from zlib import crc32

from kafka.errors import KafkaConnectionError, KafkaError
from msgspec import Struct
from platformdirs import user_cache_path
from redis import RedisError

from tipwire.alerts import load_watchlists
from tipwire.core.errors import TipwireError
from tipwire.core.redis_errors import explained
from tipwire.core.stopping import wait_until_stopped
from tipwire.desk import HOST, PORT
from tipwire.desk.store import Heartbeat
from tipwire.desk.store.redis import RedisStore
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.runtime.desk import Desk
from tipwire.runtime.kafka.broker import Broker
from tipwire.runtime.kafka.checkpoints import connect
from tipwire.runtime.kafka.deployment import Deployment
from tipwire.runtime.kafka.mirror import Mirror
from tipwire.runtime.kafka.stages import StageMonitor
from tipwire.runtime.kafka.supervisor import run_daemon


def serve(
    *,
    db: Path | None = None,
    watchlist: Path | None = None,
    host: str = HOST,
    port: int = PORT,
    stop: Event | None = None,
    deployment: Deployment | None = None,
    on_ready: Callable[[str], None] | None = None,
) -> None:
    """Serve until `stop` is set. `on_ready` gets the desk's URL. With no `db`, the stories come from Kafka."""
    watchlists = load_watchlists(watchlist) if watchlist else []
    status = _SourceStatus("sqlite" if db else "kafka")
    stages = StageMonitor()
    stop = stop or Event()
    broker = None if db else Broker(deployment or Deployment.from_environment())
    store = redis_store(broker.deployment) if broker else _file(Path(db or ""))

    def caught_up() -> None:
        """Alerts begin only now, so that a new watchlist does not announce all that Kafka holds."""
        if not desk.deliveries:
            desk.alert(watchlists)
        status.connected, status.cause = True, None

    with Desk(store, partial(_with_upstream, status, Heartbeat(store), stages)) as desk:
        url = desk.serve(host, port)
        if not broker:
            caught_up()
        if on_ready:
            on_ready(url)
        if broker:
            job = partial(_mirroring, Mirror(broker, store, caught_up), status)
            run_daemon({"desk": job}, stop, broker, stages)
        else:
            wait_until_stopped(stop)


def redis_store(deployment: Deployment) -> RedisStore:
    """Each Redis database and namespace has a search index of its own."""
    client, prefix = connect(deployment), deployment.group("desk")
    address = [client.get_connection_kwargs().get(part) for part in ("host", "port", "path", "db")]
    folder = Path(deployment.index_folder or user_cache_path("tipwire"))
    return RedisStore(client, prefix, folder / f"{prefix}-{crc32(str(address).encode()):08x}")


class _SourceStatus(Struct):
    source: str
    connected: bool = False
    cause: str | None = "catching up"


def _with_upstream(status: _SourceStatus, heartbeat: Heartbeat, stages: StageMonitor) -> _SourceStatus:
    """To reach the store is not enough, if a stage is down or nothing feeds it."""
    causes = status.connected and "; ".join(filter(None, [*stages.down.values(), heartbeat.silence()]))
    return _SourceStatus(status.source, False, causes) if causes else status


def _file(path: Path) -> SqliteStore:
    if not path.is_file():
        raise TipwireError(f"there is no database at {path}: `tipwire watch SOURCE --db {path}` makes one")
    return SqliteStore(path)


def _mirroring(mirror: Mirror, status: _SourceStatus, stop: Event, beat: Callable[[], None]) -> None:
    try:
        mirror.run(stop, beat)
    except (KafkaError, RedisError) as error:
        status.connected, status.cause = False, _outage_words(error)
        raise


def _outage_words(error: Exception) -> str:
    """For a banner. The Kafka client's own wording goes to the log."""
    if isinstance(error, RedisError):
        return explained(error)
    if isinstance(error, KafkaConnectionError):
        return "cannot connect to the broker (TIPWIRE_KAFKA); the log says why"
    return "reading was interrupted; the log says why"
