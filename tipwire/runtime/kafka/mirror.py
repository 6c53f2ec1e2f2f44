"""Copies the stories and their posts from Kafka into the desk's store."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain, groupby, islice
from threading import Event
from typing import Any

import msgspec
from kafka import KafkaAdminClient
from kafka.errors import KafkaError
from msgspec import Struct
from msgspec.structs import replace

from tipwire.core.events import StoryEvent
from tipwire.core.messages import Message, Raw, lane_feed
from tipwire.desk.store import Heartbeat, Store, excerpts, retire
from tipwire.runtime.desk import put_updates
from tipwire.runtime.kafka.broker import Broker, Layout
from tipwire.runtime.kafka.clients import Consumer
from tipwire.runtime.kafka.reader import post_update, story_event
from tipwire.runtime.kafka.topics import DISCONNECTED
from tipwire.runtime.pipeline import POSTS, STORIES, TWEETS

log = logging.getLogger(__name__)

POLL_MS = 200
BATCH = 500
RECHECK_SECONDS = 5

_POSITION = "kafka"  # the shelf of the store's notes that says how far it has read
_ORIGINS = "kafka.lanes"  # and the one that says from which topics each lane came
_raw = msgspec.json.Decoder(Message[Raw])


class _Position(Struct):
    """The store has everything before these offsets. It is kept there, so it is lost if the stories are."""

    identity: str  # of the topics
    epoch: str  # of the store
    offsets: dict[str, dict[int, int]] = {}  # by topic and partition


class Mirror:
    """Keeps a store up with the published stories and posts, and with deletions that come too late for the pipeline.

    Several may share a store, as reading an event twice changes nothing.
    """

    def __init__(self, broker: Broker, store: Store, caught_up: Callable[[], None]) -> None:
        self._broker = broker
        self._store = store
        self._caught_up = caught_up
        self._heartbeat = Heartbeat(store)
        self._checked = 0.0

    def run(self, stop: Event, beat: Callable[[], None]) -> None:
        self._store.epoch()  # so that Redis's outage is reported even during Kafka's
        layout = self._broker.prepare()
        options = {"auto_offset_reset": "earliest", "fetch_max_wait_ms": POLL_MS}
        with (
            self._broker.admin() as admin,
            self._broker.consumer(**options) as stories,
            self._broker.consumer(**options) as posts,
            self._broker.consumer(**options) as tweets,
        ):
            consumers = {STORIES: stories, POSTS: posts, TWEETS: tweets}
            for topic, consumer in consumers.items():
                consumer.assign(consumer.partitions(self._broker.deployment.named(topic)))
            position = self._resume(consumers, layout)
            while not stop.is_set():
                arrived = list(chain.from_iterable(tweets.poll(POLL_MS).values()))
                for consumer, put in (stories, self._put), (posts, self._put_posts):  # the deletions may be of these
                    unread = consumer.read(list(consumer.assignment()))
                    while batch := list(islice(unread, BATCH)):
                        self._check(admin, layout, within=0)
                        put(batch, layout)
                        beat()
                        if stop.is_set():
                            return
                for feed, records in _deletions(arrived).items():
                    self._store.redact(records, feed)
                self._record_heartbeats(arrived, layout)
                self._check(admin, layout, within=RECHECK_SECONDS)
                position = self._advance(position, consumers) or self._resume(consumers, layout)
                self._caught_up()
                beat()

    def _stored(self, identity: str) -> _Position:
        start = _Position(identity, self._store.epoch())
        note = self._store.notes(_POSITION).get("place")
        position = msgspec.json.decode(note, type=_Position) if note else start
        return position if (position.identity, position.epoch) == (start.identity, start.epoch) else start

    def _resume(self, consumers: dict[str, Consumer], layout: Layout) -> _Position:
        position = self._stored(layout.identity)
        for topic, consumer in consumers.items():
            for partition, first in consumer.beginning_offsets(list(consumer.assignment())).items():
                consumer.seek(partition, max(first, position.offsets.get(topic, {}).get(partition.partition, 0)))
        return position

    def _advance(self, position: _Position, consumers: dict[str, Consumer]) -> _Position | None:
        """None if the store is no longer where this left it: it has lost data, or another mirror is ahead."""
        if self._stored(position.identity) != position:
            return None
        offsets = {
            topic: {it.partition: offset for it, offset in consumer.positions(consumer.assignment()).items()}
            for topic, consumer in consumers.items()
        }
        if (reached := replace(position, offsets=offsets)) != position:
            self._store.write_notes({_POSITION: {"place": msgspec.json.encode(reached)}})
        return reached

    def _check(self, admin: KafkaAdminClient, layout: Layout, *, within: float) -> None:
        if time.monotonic() - self._checked >= within:
            if self._broker.layout(admin) != layout:
                raise KafkaError("the topics have been made anew")
            self._checked = time.monotonic()

    def _record_heartbeats(self, records: list[Any], layout: Layout) -> None:
        """Of live feeds only, as a replay is meant to end."""
        signs = (it for it in records if _is_live(it.partition, layout) and DISCONNECTED not in it.headers)
        last_of_lane = {(it.partition, it.key): it for it in signs}
        for record in last_of_lane.values():
            with suppress(ValueError, RecursionError):
                feed = lane_feed(_raw.decode(record.value or b"").lane)
                self._heartbeat.beat(feed, min(record.timestamp / 1000, time.time()))

    def _put(self, records: list[Any], layout: Layout) -> None:
        events = [
            (record.partition, event) for record in records if (event := story_event(record)) and _is_usable(event)
        ]
        self._enter_lanes({event.lane: partition for partition, event in events}, layout)
        self._store.put(event for _, event in events)

    def _put_posts(self, records: list[Any], layout: Layout) -> None:
        messages = [(record.partition, message) for record in records if (message := post_update(record))]
        self._enter_lanes({message.lane: partition for partition, message in messages}, layout)
        for feed, run in groupby((message for _, message in messages), key=lambda message: lane_feed(message.lane)):
            put_updates(self._store, [message.body for message in run], feed)

    def _enter_lanes(self, partitions: dict[str, int], layout: Layout) -> None:
        """A lane that the store knows from other topics begins again."""
        identity = layout.identity.encode()
        origins = self._store.notes(_ORIGINS, partitions)
        for lane, partition in partitions.items():
            if origins.get(lane, identity) != identity:
                retire(self._store, lane, live=_is_live(partition, layout))
            if origins.get(lane) != identity:
                self._store.write_notes({_ORIGINS: {lane: identity}})


def _is_live(partition: int, layout: Layout) -> bool:
    return partition < layout.partitions // 2


def _is_usable(event: StoryEvent) -> bool:
    """Any client may write to the topic, and a time with no zone cannot be compared with the rest."""
    times = [event.at, event.first_seen, event.last_post_at or event.at]
    times += [excerpt.created_at for excerpt in excerpts(event)]
    usable = all(at.tzinfo and 1 < at.year < 9999 for at in times) and 0 <= event.posts < 2**53
    if not usable:
        log.warning("story %r is left out, as its times or counts are not usable", event.story_id)
    return usable


def _deletions(records: Iterable[Any]) -> dict[str, list[Raw]]:
    """By feed. Most messages are posts, which are passed over undecoded."""
    found = defaultdict(list)
    for record in records:
        if record.value and (b'"deletion"' in record.value or b'"purge"' in record.value):
            with suppress(ValueError, RecursionError):  # the filter sends it to the dead letters
                message = _raw.decode(record.value)
                found[lane_feed(message.lane)].append(message.body)
    return found
