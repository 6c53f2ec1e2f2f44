"""The cluster stage's task: it warms up, restores its state, catches up in silence, and checkpoints."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace
from redis import Redis, RedisError
from spacy.util import get_installed_models, get_package_version

from tipwire import models
from tipwire.cluster import Cluster
from tipwire.cluster.posts import Move
from tipwire.core.messages import Message
from tipwire.core.parameters import Parameters
from tipwire.core.posts import Deletion, Post, Record
from tipwire.core.redis_errors import explained
from tipwire.core.settings import MODEL_SETTINGS, Settings
from tipwire.ingest.feed import Feed
from tipwire.language import language
from tipwire.runtime.kafka import monitoring
from tipwire.runtime.kafka.checkpoints import Checkpoint, Header, connect
from tipwire.runtime.kafka.deployment import Deployment
from tipwire.runtime.kafka.task import CannotResumeError, PartitionState, Task
from tipwire.runtime.kafka.topics import Outgoing
from tipwire.runtime.pipeline import POSTS, STAGES, StageSpec

log = logging.getLogger(__name__)

Fingerprint = dict[str, Any]

_OTHER_STAGES = {
    "plain_headline",
    "min_tokens",
    "ignore",
    "min_news_to_join",
    "min_news_to_start",
    "steps",
    "distrusted",
}

# Invented. The first two start two stories, which the third brings together.
_WARM_UP_TEXTS = (
    "Ferry sinks off Norway with 40 passengers missing, police say",
    "Coast guard helicopters rescue 12 survivors near Bergen harbour",
    "Ferry sinks off Norway: coast guard helicopters rescue survivors near Bergen, passengers missing",
)
_WARM_UP_ASIDE = "Ferry company shares fall on the Oslo stock exchange"  # in their topic, and left to fold
_WARM_UP_SETTINGS: dict[str, Any] = {
    "min_tokens": 0,
    "ignore": (),
    "min_news_to_join": 0,
    "min_news_to_start": 0,
    "min_uniques": 2,
    "min_entropy": 0,
    "min_story_news": 0,
    "min_tweets_in_slice": 0,
    "quiet_windows": 60,
    "window_size_in_seconds": 60,
    "detector": Parameters(topic_bar=0, topic_one_word=0, topic_size=0, topic_elsewhere=0, join_chatter=0),
}

PAUSE_FACTOR = 10  # after a failure, Redis is left alone for this many times as long as it kept us waiting


class History(Struct):
    """Committed with each offset, so that it outlives Redis."""

    empty_at: int  # the last offset at which the stage had no state
    fingerprint: Fingerprint
    since: int  # the offset from which that fingerprint has been in use
    format: Literal[1] = 1


@dataclass
class _Store:
    """Shared by a worker's partitions, so that they do not each wait for a Redis that does not answer."""

    redis: Redis
    interval: float
    paused_until: float = 0.0
    writer: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))  # waits for Redis's disk


def cluster_tasks(spec: StageSpec, settings: Settings, deployment: Deployment) -> Callable[[PartitionState], Task]:
    warm_up(settings)
    store = _Store(connect(deployment), deployment.checkpoint_seconds)
    current = fingerprint(settings)
    return lambda state: ClusterTask(spec, spec.build(settings), state, store, current)


def warm_up(settings: Settings) -> None:
    """Loads the models and compiles the kernels, so that a bad set-up shows at once and no partition waits.

    A few posts go through a story's whole life, under settings that let any cluster open.
    """
    lenient = replace(settings, **_WARM_UP_SETTINGS)
    start = datetime(2020, 1, 1, tzinfo=UTC)
    texts = [text for text in _WARM_UP_TEXTS for _ in range(10)]
    records: list[Record] = [
        Post(str(n), start + timedelta(seconds=n), f"user{n}", text, links=("https://example.org/",))
        for n, text in enumerate([*texts, _WARM_UP_ASIDE])
    ]
    records.append(Deletion("0"))
    records += [Post(f"later{n}", start + timedelta(days=30), None, text) for n, text in enumerate(_WARM_UP_TEXTS)]
    messages = Feed("warm-up", "en", lenient.window_size_in_seconds).messages(records)
    Cluster(lenient).process_with_posts(STAGES["filter"].build(lenient).process(messages))


class ClusterTask(Task):
    portion = 1  # a stage with state cannot take a message twice

    stage: Cluster

    def __init__(
        self, spec: StageSpec, stage: Cluster, state: PartitionState, store: _Store, fingerprint: Fingerprint
    ) -> None:
        super().__init__(spec, stage, state)
        self._store = store
        self._saved = Checkpoint(store.redis, state.layout.identity, state.partition)
        self._history = History(self.position, fingerprint, self.position)
        self._checkpoint_due = 0.0
        self._saving: Future[None] | None = None
        self._moves: list[Message[Move]] = []  # of the posts in this turn, to be triaged together
        self._causes: list[Any] = []  # the record behind each

    def resume(self, state: PartitionState) -> None:
        """Restore the newest state there is, and set `position` to the message after it."""
        super().resume(state)
        checkpoint = self._saved.load()
        if checkpoint and (not state.committed or checkpoint[0].offset > state.committed.offset):
            raise CannotResumeError(state, "Kafka's committed offset has expired, or been moved back")
        if not state.committed:
            return
        history = _history(state)
        start = max(history.empty_at, checkpoint[0].offset if checkpoint else 0)
        if start < state.committed.offset:
            self._check_catching_up(state, history, start)
            self.position = start
        if checkpoint and start > history.empty_at:
            self.stage.restore(checkpoint[1])
        self._history.empty_at = history.empty_at
        if changed := _differences(history.fingerprint, self._history.fingerprint):
            log.info("the settings have changed", extra={"partition": self.partition, "changes": changed})
        else:
            self._history.since = history.since

    def start_over(self) -> None:
        self._saved.delete()

    def _check_catching_up(self, state: PartitionState, history: History, start: int) -> None:
        if start < state.log_start:
            raise CannotResumeError(
                state,
                f"Redis has no checkpoint after offset {start}, and Kafka's log now begins at {state.log_start}",
                "Restore Redis from a recent backup.",
            )
        if start < history.since:
            cause = "Redis has lost the checkpoint from which the present settings took over"
            raise CannotResumeError(state, cause, "Restore Redis from a recent backup.")
        if changed := _differences(history.fingerprint, self._history.fingerprint):
            raise CannotResumeError(
                state,
                f"it has to catch up after an unclean stop or a lost checkpoint, but {changed}",
                "Run with the old values, stop with SIGTERM, and then change them.",
            )

    def take(self, records: list[Any], position: int) -> list[Outgoing]:
        answers = super().take(records, position)
        for update, record in zip(self.stage.triaged(self._moves), self._causes, strict=True):
            answers.append(self._outgoing(update, record, POSTS))
        self._moves, self._causes = [], []
        lanes = self.stage.live_stories()
        if not lanes:
            self._history.empty_at = max(self._history.empty_at, position)
        monitoring.LIVE_STORIES.labels(self.spec.name, self.partition).set(sum(lanes.values()))
        return answers

    def _process(self, messages: list[Message[Any]], records: list[Any]) -> list[Message[Any]]:
        (record,) = records
        reports, moves = self.stage.take(messages, with_posts=record.offset >= self.answer_from)
        self._moves += moves
        self._causes += [record] * len(moves)
        return reports

    def committed(self) -> None:
        super().committed()
        if time.monotonic() >= self._checkpoint_due:
            self._checkpoint()

    def release(self) -> None:
        self._checkpoint()
        self._finish_saving()

    def _metadata(self) -> str:
        return msgspec.json.encode(self._history).decode()

    def _checkpoint(self) -> None:
        """The stage waits for its state to be captured, and goes on while that is packed and sent."""
        self._finish_saving()
        if time.monotonic() < self._store.paused_until:
            return
        self._checkpoint_due = time.monotonic() + self._store.interval
        with self._despite_redis():
            stored = self._saved.header()
            if self.position > (stored.offset if stored else 0):
                lanes = self.stage.live_stories()
                header = Header(offset=self.position, live_stories=lanes)
                self._saving = self._store.writer.submit(self._save, header, self.stage.snapshot_in_steps())

    def _save(self, header: Header, pieces: Iterator[bytes]) -> None:
        snapshot = b"".join(pieces)
        with self._despite_redis():
            self._saved.save(header, snapshot)

    def _finish_saving(self) -> None:
        if self._saving:
            self._saving.result()

    @contextmanager
    def _despite_redis(self) -> Iterator[None]:
        """A failure only means more to catch up later, so the stories keep flowing."""
        began = time.monotonic()
        try:
            yield
        except RedisError as error:
            self._store.paused_until = began + PAUSE_FACTOR * (time.monotonic() - began)
            monitoring.CHECKPOINT_FAILURES.inc()
            log.warning("cannot checkpoint to Redis", extra={"partition": self.partition, "cause": explained(error)})


def fingerprint(settings: Settings) -> Fingerprint:
    """Everything besides its input that decides the stage's output."""
    values = asdict(settings)
    values |= {f"detector_{name}": value for name, value in asdict(values.pop("detector")).items()}
    found = {name.upper(): value for name, value in values.items() if name not in _OTHER_STAGES | MODEL_SETTINGS}
    found["TRUSTED"] = blake2b(" ".join(sorted(settings.trusted)).encode(), digest_size=6).hexdigest()  # may be long
    found["the tipwire version"] = version("tipwire")
    for name in ("idf", "countries", "entities"):
        paths = {language(code, settings).model(name) for code in models.languages(settings.model_folder)}
        found[f"the {name} model"] = " ".join(sorted(f"{path.parent.name}:{_digest(path)}" for path in paths if path))
    found["the installed spaCy pipelines"] = " ".join(sorted(get_installed_models()))
    if named := settings.entity_model:
        release = get_package_version(named)
        found["the entities model"] = f"{named} {release}" if release else _digest(Path(named))
    return found


def _differences(old: Fingerprint, new: Fingerprint) -> str:
    differing = (name for name in old | new if old.get(name) != new.get(name))
    return "; ".join(f"{name} was {old.get(name)}, and is now {new.get(name)}" for name in differing)


def _digest(path: Path) -> str:
    digest = blake2b(digest_size=6)
    for file in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def _history(state: PartitionState) -> History:
    try:
        return msgspec.json.decode(state.committed.metadata if state.committed else "", type=History)
    except msgspec.DecodeError:
        raise CannotResumeError(state, "its offset was committed by another version of tipwire") from None
