"""`tipwire serve`: the desk and its alerts, over a SQLite file or over Kafka and Redis."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event

from kafka.errors import KafkaError
from msgspec import Struct
from redis import RedisError

from tipwire.alerts import load_watchlists
from tipwire.daemons.broker import Broker
from tipwire.daemons.checkpoints import connect
from tipwire.daemons.deployment import Deployment
from tipwire.daemons.mirror import Mirror
from tipwire.daemons.supervisor import supervise
from tipwire.desk import HOST, PORT
from tipwire.errors import TipwireError
from tipwire.runners.desk import Desk
from tipwire.stores.pulse import Pulse
from tipwire.stores.redis import RedisStore
from tipwire.stores.sqlite import SqliteStore


class Standing(Struct):
    source: str
    connected: bool = False
    cause: str | None = "catching up"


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
    standing, stop = Standing("sqlite" if db else "kafka"), stop or Event()
    broker = None if db else Broker(deployment or Deployment.from_environment())
    store = redis_store(broker.deployment) if broker else _file(Path(db or ""))

    def caught_up() -> None:
        """Alerts begin only now, so that a new watchlist does not announce all that Kafka holds."""
        if not desk.deliveries:
            desk.alert(watchlists)
        standing.connected, standing.cause = True, None

    with Desk(store, partial(_heard, standing, Pulse(store))) as desk:
        url = desk.serve(host, port)
        if not broker:
            caught_up()
        if on_ready:
            on_ready(url)
        if broker:
            job = partial(_mirroring, Mirror(broker, store, caught_up), standing)
            supervise({"desk": job}, stop, broker.deployment.metrics)
        else:
            stop.wait()


def redis_store(deployment: Deployment) -> RedisStore:
    return RedisStore(connect(deployment), deployment.group("desk"))


def _heard(standing: Standing, pulse: Pulse) -> Standing:
    """To reach the store is not enough, if nothing feeds it."""
    silence = standing.connected and pulse.silence()
    return Standing(standing.source, False, silence) if silence else standing


def _file(path: Path) -> SqliteStore:
    if not path.is_file():
        raise TipwireError(f"there is no database at {path}: `tipwire watch SOURCE --db {path}` makes one")
    return SqliteStore(path)


def _mirroring(mirror: Mirror, standing: Standing, stop: Event, beat: Callable[[], None]) -> None:
    try:
        mirror.run(stop, beat)
    except (KafkaError, RedisError) as error:
        standing.connected, standing.cause = False, str(error)
        raise
