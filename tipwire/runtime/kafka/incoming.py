"""The topic for users' own producers of raw tweets. The filter stage reads it, so it needs no process of its own."""

import logging
from collections.abc import Callable
from threading import Event

from kafka.errors import KafkaError, TopicAuthorizationFailedError

from tipwire.core.settings import Settings
from tipwire.ingest.feed import Feed, named_languages
from tipwire.runtime.kafka.broker import Broker
from tipwire.runtime.kafka.clients import DisplacedError
from tipwire.runtime.kafka.relay import NoTopicError, Relay
from tipwire.runtime.kafka.topics import INCOMING

log = logging.getLogger(__name__)

IDLE_SECONDS = 1.0


class Incoming:
    """A feed has one writer, so of several workers only the one that `is_elected` relays the topic."""

    def __init__(self, broker: Broker, settings: Settings, is_elected: Callable[[], bool]) -> None:
        self._broker = broker
        self._is_elected = is_elected
        self._topic = broker.deployment.named(INCOMING)
        languages = named_languages(broker.deployment.incoming_lang, settings.model_folder)
        self._relay = Relay(broker, Feed(INCOMING, languages, settings.window_size_in_seconds), self._topic)

    def run(self, stop: Event, beat: Callable[[], None]) -> None:
        try:
            self._broker.prepare(INCOMING)
        except TopicAuthorizationFailedError:
            log.warning("raw tweets are not read", extra={"cause": f"Kafka's ACLs do not allow {self._topic}"})
            while not stop.wait(IDLE_SECONDS):
                beat()
        while self._wait_for_turn(stop, beat):
            try:
                self._relay.run(stop, beat, as_long_as=self._is_elected)
            except (DisplacedError, NoTopicError) as error:  # either would end the process, but a new session mends it
                raise KafkaError(f"{self._topic} has been deleted, or another worker has taken it over") from error

    def _wait_for_turn(self, stop: Event, beat: Callable[[], None]) -> bool:
        """False if it is stopped first. There is no feed until the topic has had a message."""
        if stop.is_set():
            return False
        with self._broker.consumer() as consumer:
            while not (self._is_elected() and any(consumer.end_offsets(consumer.partitions(self._topic)).values())):
                beat()
                if stop.wait(IDLE_SECONDS):
                    return False
        return True
