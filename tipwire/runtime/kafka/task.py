"""One stage at work on one partition."""

import logging
from typing import Any, NamedTuple

import msgspec
from kafka import OffsetAndMetadata

from tipwire.core.errors import TipwireError
from tipwire.core.messages import Message, Stage
from tipwire.runtime.kafka.broker import Layout
from tipwire.runtime.kafka.topics import TWEETS, VALUES, Outgoing, Step, dead_letter, outgoing

log = logging.getLogger(__name__)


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

    def __init__(self, standing: PartitionState, cause: str, fix: str = "") -> None:
        self.cause = cause
        super().__init__(
            f"cannot resume partition {standing.partition} of {standing.topic}: {cause}. {fix}{fix and ' '}"
            "To go on regardless, from its committed offset or else its oldest message, run once with --start-over. "
            "Stories may then be published again, and those that were open never close."
        )


class Task:
    """Messages before `answer_from` were answered by an earlier worker: they only rebuild the stage's state."""

    portion = 500  # messages go to the stage together, and again one by one if it fails

    def __init__(self, step: Step, stage: Stage[Any, Any], standing: PartitionState) -> None:
        self.step = step
        self.stage = stage
        self.partition = standing.partition
        self.position = self.answer_from = standing.next_offset
        self._committed: int | None = None
        self._largest_value = standing.layout.largest_value
        self._decode = msgspec.json.Decoder(VALUES[step.reads]).decode

    def resume(self, standing: PartitionState) -> None:
        """Take up where the last worker left off, or raise CannotResumeError."""
        if standing.orphaned:
            raise CannotResumeError(standing, "it has been answered, but its committed offset is gone")
        if standing.committed and not standing.committed.metadata:
            raise CannotResumeError(standing, "its offset has been moved by hand")

    def start_over(self) -> None:
        """In place of `resume`: go on as if nothing had come before."""

    def is_current(self, standing: PartitionState) -> bool:
        """Whether the last commit on its partition is its own."""
        return standing.committed is not None and standing.committed[:2] == (self.position, self._note())

    def take(self, records: list[Any], position: int) -> list[Outgoing]:
        """The answers to these records. `position` is the next offset to read."""
        answers: list[Outgoing] = []
        for start in range(0, len(records), self.portion):
            answer = self._answer(records[start : start + self.portion])
            if records[start].offset >= self.answer_from:
                answers += answer
        self.position = position
        return answers

    def progress(self) -> OffsetAndMetadata | None:
        """What to commit with the answers, if there is anything."""
        due = self.position >= self.answer_from and self.position != self._committed
        return OffsetAndMetadata(self.position, self._note()) if due else None

    def committed(self) -> None:
        """Everything taken so far has been committed."""
        if self.position >= self.answer_from:
            self._committed = self.position

    def release(self) -> None:
        """The partition is no longer this worker's."""

    def _note(self) -> str:
        """What the next worker needs to know, kept with the offset. An offset without it is not ours."""
        return '{"format":1}'

    def _answer(self, records: list[Any]) -> list[Outgoing]:
        try:
            messages = [self._decode(record.value or b"") for record in records]
        except (ValueError, RecursionError) as error:
            hint = "; raw tweets come in through `tipwire produce kafka:TOPIC`" if self.step.reads == TWEETS else ""
            return self._refuse(records, f"not a {self.step.reads} message: {error}{hint}")
        try:
            results = self.stage.process(messages)
        except (TipwireError, MemoryError, OSError):  # the set-up is at fault, not the message
            raise
        except Exception as error:
            if len(records) == 1:
                where = {"partition": self.partition, "offset": records[0].offset}
                log.exception("the stage failed on a message", extra=where)
            return self._refuse(records, f"the stage failed: {error!r}")
        causes = {(message.lane, message.seq): record for message, record in zip(messages, records, strict=True)}
        return [self._outgoing(result, causes[result.lane, result.seq]) for result in results]

    def _refuse(self, records: list[Any], cause: str) -> list[Outgoing]:
        """Only the message at fault becomes a dead letter."""
        if len(records) == 1:
            return [dead_letter(self.step.name, records[0], cause)]
        return [answer for record in records for answer in self._answer([record])]

    def _outgoing(self, result: Message[Any], record: Any) -> Outgoing:
        sent_at = record.timestamp if record.timestamp > 0 else None  # kept, so that delay is measured end to end
        answer = outgoing(self.step.writes, self.partition, result, sent_at)
        return answer if len(answer.value) <= self._largest_value else self._too_large(record)

    def _too_large(self, record: Any) -> Outgoing:
        return dead_letter(
            self.step.name, record, f"its result is over the topics' limit of {self._largest_value} bytes"
        )
