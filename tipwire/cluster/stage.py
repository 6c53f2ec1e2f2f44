"""The only stage with state: one `Lane` for each lane that it has met."""

from collections.abc import Iterable
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from tipwire.cluster.lane import Lane, LaneState
from tipwire.cluster.ledger import Ledger
from tipwire.errors import TipwireError
from tipwire.messages import End, Filtered, Message, StoryCluster
from tipwire.settings import Settings

FORMAT = 1

State = TypeVar("State")


class _Snapshot(Struct, Generic[State]):
    format: int
    lanes: dict[str, State]


class Cluster:
    def __init__(self, settings: Settings, ledger: Ledger | None = None) -> None:
        self._settings = settings
        self._ledger = ledger
        self._lanes: dict[str, Lane] = {}

    def process(self, batch: Iterable[Message[Filtered]]) -> list[Message[StoryCluster]]:
        output = []
        for message in batch:
            lane = self._lanes.get(message.lane) or self._start(message.lane)
            for at, report in lane.take(message.body, message.at):
                output.append(Message(message.lane, message.seq, at, report))
            if isinstance(message.body, End):
                del self._lanes[message.lane]
        return output

    def live_stories(self) -> dict[str, int]:
        """How many stories are open in each lane. With no lane, the stage has no state."""
        return {name: lane.live_stories for name, lane in self._lanes.items()}

    def snapshot(self) -> bytes:
        lanes = {name: lane.state() for name, lane in self._lanes.items()}
        return msgspec.msgpack.encode(_Snapshot(FORMAT, lanes))

    def restore(self, snapshot: bytes) -> None:
        saved = msgspec.msgpack.decode(snapshot, type=_Snapshot[msgspec.Raw])  # another format has other lanes
        if saved.format != FORMAT:
            raise TipwireError(f"the snapshot has format {saved.format}, and this tipwire reads {FORMAT}")
        self._lanes = {}
        for name, state in saved.lanes.items():
            self._start(name).restore(msgspec.msgpack.decode(state, type=LaneState))

    def _start(self, name: str) -> Lane:
        lane = self._lanes[name] = Lane(name, self._settings, self._ledger)
        return lane
