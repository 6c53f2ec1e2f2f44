"""`tipwire serve`: the desk and its alerts, over a SQLite file or over Kafka and Redis."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Event

from kafka.errors import KafkaError
from msgspec import Struct
from redis import RedisError

from tipwire.alerts import Deliveries, TargetStatus, Watchlist, delivering, load_watchlists
from tipwire.daemons.broker import Broker
from tipwire.daemons.checkpoints import connect
from tipwire.daemons.deployment import Deployment
from tipwire.daemons.mirror import Mirror
from tipwire.daemons.supervisor import supervise
from tipwire.desk.server import HOST, PORT, serving
from tipwire.errors import TipwireError
from tipwire.stores.redis import RedisStore
from tipwire.stores.sqlite import SqliteStore
from tipwire.stores.store import Store


class Standing(Struct):
    source: str
    connected: bool
    cause: str | None
    alerts: list[TargetStatus]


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
    source = _file(Path(db)) if db else deployment or Deployment.from_environment()
    with ExitStack() as stack:
        store = stack.enter_context(closing(redis_store(source) if isinstance(source, Deployment) else source))
        desk = _Desk(store, watchlists, "sqlite" if db else "kafka")
        desk.url = stack.enter_context(serving(store, host=host, port=port, status=desk.standing))
        stack.enter_context(desk.running)
        if db:
            desk.caught_up()
        if on_ready:
            on_ready(desk.url)
        if isinstance(source, Deployment):
            desk.follow(source, stop or Event())
        else:
            (stop or Event()).wait()


def redis_store(deployment: Deployment) -> RedisStore:
    return RedisStore(connect(deployment), deployment.group("desk"))


def _file(path: Path) -> SqliteStore:
    if not path.is_file():
        raise TipwireError(f"there is no database at {path}: `tipwire watch SOURCE --db {path}` makes one")
    return SqliteStore(path)


class _Desk:
    def __init__(self, store: Store, watchlists: list[Watchlist], source: str) -> None:
        self._store, self._watchlists, self._source = store, watchlists, source
        self._deliveries: Deliveries | None = None
        self._trouble: str | None = "catching up"
        self.url, self.running = "", ExitStack()

    def standing(self) -> Standing:
        alerts = self._deliveries.status() if self._deliveries else []
        return Standing(self._source, not self._trouble, self._trouble, alerts)

    def caught_up(self) -> None:
        """Alerts begin only now, so that a new watchlist does not announce all that Kafka holds."""
        if not self._deliveries:
            self._deliveries = self.running.enter_context(delivering(self._store, self._watchlists, desk_url=self.url))
        self._trouble = None

    def follow(self, deployment: Deployment, stop: Event) -> None:
        mirror = Mirror(Broker(deployment), self._store, self.caught_up)

        def job(halt: Event, beat: Callable[[], None]) -> None:
            try:
                mirror.run(halt, beat)
            except (KafkaError, RedisError) as error:
                self._trouble = str(error)
                raise

        supervise({"desk": job}, stop, deployment.metrics)
