"""One stage at work on one partition."""

import logging
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import msgspec
from kafka import OffsetAndMetadata

from tipwire.core.errors import TipwireError
from tipwire.core.messages import Message, Stage
from tipwire.runtime.kafka.broker import Broker, Layout
from tipwire.runtime.kafka.topics import HELD, INCOMING, Outgoing, dead_letter, outgoing
from tipwire.runtime.pipeline import TWEETS, StageSpec
from tipwire.runtime.steps import Held, HeldChange, Step, Steps

log = logging.getLogger(__name__)

AT_ONCE = 500  # records

Result = Message[Any] | str  # or why its record is refused


class PartitionState(NamedTuple):
    """What Kafka knows of a partition when a worker takes it over."""

    topic: str
    partition: int
    committed: OffsetAndMetadata | None
    log_start: int  # the oldest offset that retention has left
    orphaned: bool  # it has been answered, but no offset says how far
    layout: Layout

    @property
    def next_offset(self) -> int:
        """The first message that has not been answered, and is still there."""
        return max(self.committed.offset if self.committed else 0, self.log_start)


class CannotResumeError(TipwireError):
    """Carrying on might repeat or contradict what has been published."""

    def __init__(self, state: PartitionState, cause: str, fix: str = "") -> None:
        self.cause = cause
        super().__init__(
            f"cannot resume partition {state.partition} of {state.topic}: {cause}. {fix}{fix and ' '}"
            "To go on regardless, from its committed offset or else its oldest message, run once with --start-over. "
            "Stories may then be published again, and those that were open never close."
        )


class Task:
    """Messages before `answer_from` were answered by an earlier worker: they only rebuild the stage's state."""

    portion = AT_ONCE  # messages go to the stage together, and again one by one if it fails

    def __init__(self, spec: StageSpec, stage: Stage[Any, Any], state: PartitionState) -> None:
        self.spec = spec
        self.stage = stage
        self.partition = state.partition
        self.position = self.answer_from = state.next_offset
        self._committed: int | None = None
        self._largest_value = state.layout.largest_value
        self._decode = msgspec.json.Decoder(spec.takes).decode
        self._advice = _raw_tweets_advice(state.topic) if spec.reads == TWEETS else ""

    def resume(self, state: PartitionState) -> None:
        """Take up where the last worker left off, or raise CannotResumeError."""
        if state.orphaned:
            cause = "it has been answered, but its committed offset is gone: it has expired, or the topic was deleted"
            raise CannotResumeError(state, cause)
        if state.committed and not state.committed.metadata:
            raise CannotResumeError(state, "its offset has been moved by hand")

    def start_over(self) -> None:
        """In place of `resume`: go on as if nothing had come before."""

    def is_current(self, state: PartitionState) -> bool:
        """Whether the last commit on its partition is its own."""
        return state.committed is not None and state.committed[:2] == (self.position, self._metadata())

    def take(self, records: list[Any], position: int) -> list[Outgoing]:
        """The answers to these records. `position` is the next offset to read."""
        answers: list[Outgoing] = []
        for start in range(0, len(records), AT_ONCE):
            results = list(self._answer(records[start : start + AT_ONCE]))
            answers += [
                self._outgoing(result, record) for result, record in results if record.offset >= self.answer_from
            ]
        self.position = position
        return answers

    def progress(self) -> OffsetAndMetadata | None:
        """What to commit with the answers, if there is anything."""
        due = self.position >= self.answer_from and self.position != self._committed
        return OffsetAndMetadata(self.position, self._metadata()) if due else None

    def committed(self) -> None:
        """Everything taken so far has been committed."""
        if self.position >= self.answer_from:
            self._committed = self.position

    def release(self) -> None:
        """The partition is no longer this worker's."""

    def _metadata(self) -> str:
        """What the next worker needs to know, kept with the offset. An offset without it is not ours."""
        return '{"format":1}'

    def _answer(self, records: list[Any]) -> Iterator[tuple[Result, Any]]:
        """Each result with the record that caused it. To decode them all first is quicker."""
        messages, readable = [], []
        for record in records:
            try:
                messages.append(self._decode(record.value or b""))
                readable.append(record)
            except (ValueError, RecursionError) as error:
                yield f"not a {self.spec.reads} message: {error}{self._advice}", record
        for start in range(0, len(messages), self.portion):
            yield from self._results(messages[start : start + self.portion], readable[start : start + self.portion])

    def _results(self, messages: list[Message[Any]], records: list[Any]) -> list[tuple[Result, Any]]:
        """Only the message at fault is refused."""
        try:
            results = self._process(messages, records)
        except (TipwireError, MemoryError, OSError):  # the set-up is at fault, not the message
            raise
        except Exception as error:
            if len(records) > 1:
                alone = (self._results([message], [record]) for message, record in zip(messages, records, strict=True))
                return list(chain.from_iterable(alone))
            where = {"partition": self.partition, "offset": records[0].offset}
            log.exception("the stage failed on a message", extra=where)
            return [(f"the stage failed: {error!r}", records[0])]
        if not results:
            return []
        causes = {(message.lane, message.seq): record for message, record in zip(messages, records, strict=True)}
        return [(result, causes[result.lane, result.seq]) for result in self._finished(results)]

    def _process(self, messages: list[Message[Any]], records: list[Any]) -> list[Message[Any]]:
        return self.stage.process(messages)

    def _finished(self, results: list[Message[Any]]) -> list[Message[Any]]:
        """What is sent of the stage's results. It is called once for each."""
        return results

    def _outgoing(self, result: Result, record: Any, topic: str | None = None) -> Outgoing:
        if isinstance(result, str):
            return dead_letter(self.spec.name, record, result)
        sent_at = record.timestamp if record.timestamp > 0 else None  # kept, so that delay is measured end to end
        answer = outgoing(topic or self.spec.writes, self.partition, result, sent_at)
        if len(answer.value or b"") <= self._largest_value:
            return answer
        cause = f"its result is over the topics' limit of {self._largest_value} bytes"
        return dead_letter(self.spec.name, record, cause)


class PublishingTask(Task):
    """The last stage, followed by the user's steps. Which stories they hold back is committed with the events."""

    def __init__(
        self, spec: StageSpec, stage: Stage[Any, Any], steps: list[Step], broker: Broker, state: PartitionState
    ) -> None:
        super().__init__(spec, stage, state)
        self._key_prefix = f"{self.partition}/".encode()
        self._changes: list[HeldChange] = []
        self._steps = Steps(steps, self._changes.append)
        self._steps.restore(self._stored_changes(broker))

    def take(self, records: list[Any], position: int) -> list[Outgoing]:
        answers = super().take(records, position)
        for story_id, held in self._changes:
            value = msgspec.json.encode(held) if held else None
            answers.append(Outgoing(HELD, 0, self._key_prefix + story_id.encode(), value))
        self._changes.clear()
        return answers

    def _finished(self, results: list[Message[Any]]) -> list[Message[Any]]:
        return self._steps.process(results)

    def _stored_changes(self, broker: Broker) -> Iterator[HeldChange]:
        """Also for a worker with no steps, which must open what an earlier one held."""
        for record in broker.whole_topic(HELD):
            if record.key.startswith(self._key_prefix):
                yield record.key.removeprefix(self._key_prefix).decode(errors="replace"), _held(record)


def _raw_tweets_advice(topic: str) -> str:
    return (
        f"; write raw tweets to {topic.removesuffix(TWEETS)}{INCOMING}, "
        "or keep a topic of your own apart with TIPWIRE_NAMESPACE and follow it with `tipwire produce kafka:TOPIC`"
    )


def _held(record: Any) -> Held | None:
    try:
        return None if record.value is None else msgspec.json.decode(record.value, type=Held)
    except (ValueError, RecursionError):
        log.warning(
            "passed over a message that is not tipwire's", extra={"topic": record.topic, "offset": record.offset}
        )
        return None
