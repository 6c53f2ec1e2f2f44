"""The stage's state as bytes.

A full lane is over 100 MB, so it is written in parts, each compressed while the next is encoded.
Format 1 held each lane whole, and is still read.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from msgspec import Raw, Struct
from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from tipwire import zstd
from tipwire.cluster.lane import LaneState
from tipwire.cluster.story import Story
from tipwire.errors import TipwireError

FORMAT = 2
STORIES_A_PART = 32

State = TypeVar("State")


class _Snapshot(Struct, Generic[State]):
    format: int
    lanes: dict[str, State]


def pack(states: dict[str, LaneState]) -> bytes:
    with ThreadPoolExecutor(1) as helper:
        lanes = {name: list(helper.map(zstd.compress, _parts(state))) for name, state in states.items()}
    return encode(_Snapshot(FORMAT, lanes))


def unpack(snapshot: bytes) -> dict[str, LaneState]:
    saved = decode(snapshot, type=_Snapshot[Raw])
    if saved.format == 1:
        return {name: decode(whole, type=LaneState) for name, whole in saved.lanes.items()}
    if saved.format != FORMAT:
        raise TipwireError(f"the snapshot has format {saved.format}, and this tipwire reads up to {FORMAT}")
    return {name: _joined(*decode(parts, type=list[memoryview])) for name, parts in saved.lanes.items()}


def _parts(state: LaneState) -> Iterator[bytes]:
    yield encode(replace(state, stories=[]))
    for start in range(0, len(state.stories), STORIES_A_PART):
        yield encode(state.stories[start : start + STORIES_A_PART])


def _joined(first: memoryview, *others: memoryview) -> LaneState:
    state = decode(zstd.decompress(first), type=LaneState)
    for part in others:
        state.stories += decode(zstd.decompress(part), type=list[Story])
    return state
