"""The stage's state as bytes.

A full lane is over 100 MB, so it is written in parts, each compressed before the next is made.
Format 1 held each lane whole, and is still read.
"""

from collections.abc import Iterator
from io import BytesIO
from typing import Generic, TypeVar

from msgspec import Raw, Struct
from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from tipwire.cluster.lane import LaneState
from tipwire.cluster.story import Story
from tipwire.core import zstd
from tipwire.core.errors import TipwireError

FORMAT = 2
STORIES_A_PART = 8
LEVEL = 1  # the stage waits for this, and level 3 takes half as long again to save 5%

State = TypeVar("State")


class _Snapshot(Struct, Generic[State]):
    format: int
    lanes: dict[str, State]


class _PackedLane(Struct):
    sizes: list[int]  # of its parts: the small fields, each array, then the stories
    parts: memoryview  # one zstd stream


def pack(states: dict[str, LaneState]) -> bytes:
    return encode(_Snapshot(FORMAT, {name: _packed(state) for name, state in states.items()}))


def unpack(snapshot: bytes) -> dict[str, LaneState]:
    saved = decode(snapshot, type=_Snapshot[Raw])
    if saved.format == 1:
        return {name: decode(whole, type=LaneState) for name, whole in saved.lanes.items()}
    if saved.format != FORMAT:
        raise TipwireError(f"the snapshot has format {saved.format}, and this tipwire reads up to {FORMAT}")
    return {name: _unpacked(decode(lane, type=_PackedLane)) for name, lane in saved.lanes.items()}


def _packed(state: LaneState) -> _PackedLane:
    packed = BytesIO()
    with zstd.open(packed, "wb", level=LEVEL) as stream:
        sizes = [stream.write(part) for part in _parts(state)]
    return _PackedLane(sizes, packed.getbuffer())


def _parts(state: LaneState) -> Iterator[bytes | memoryview]:
    yield encode(replace(state, arrays=dict.fromkeys(state.arrays, b""), stories=[]))
    yield from state.arrays.values()
    for start in range(0, len(state.stories), STORIES_A_PART):
        yield encode(state.stories[start : start + STORIES_A_PART])


def _unpacked(lane: _PackedLane) -> LaneState:
    with zstd.open(BytesIO(lane.parts)) as stream:
        parts = map(stream.read, lane.sizes)
        state = decode(next(parts), type=LaneState)
        state.arrays = {name: memoryview(next(parts)) for name in state.arrays}
        state.stories = [story for part in parts for story in decode(part, type=list[Story])]
    return state
