"""The stage's state as compressed bytes with a checksum, ready to be stored.

A full lane is over 100 MB, so it is written in parts, each compressed before the next is made.
Formats 1, which held each lane whole, and 2 are still read. They had no checksum, and were stored inside a zstd frame
that had one.
"""

from collections.abc import Iterator
from io import BytesIO
from itertools import chain, islice
from math import ceil
from typing import TypeVar
from zlib import crc32

from msgspec import Raw, Struct
from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from tipwire.cluster.lane import LaneState
from tipwire.cluster.story import Story
from tipwire.cluster.upgrades import OldLaneState, upgraded
from tipwire.core import zstd
from tipwire.core.errors import TipwireError
from tipwire.core.messages import Member

FORMAT = 6
FIRST_CHECKED, PRESENT_LAYOUT = 3, 5  # formats
STORIES_A_PART, MEMBERS_A_PART = 64, 1024
LEVEL = 1  # the stage waits for this, and level 3 takes half as long again to save 5%
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

State = TypeVar("State", bound=LaneState)


class DamagedSnapshotError(TipwireError):
    def __init__(self) -> None:
        super().__init__("the snapshot is damaged")


class _Snapshot(Struct):
    format: int
    lanes: Raw
    checksum: int | None = None  # of the other two


class _PackedLane(Struct):
    sizes: list[int]  # of its parts: the small fields, each array, the stories, then their members
    parts: memoryview  # one zstd stream
    held: list[int] = []  # members, by story; before format 6, they were within it


def packing(states: dict[str, LaneState]) -> Iterator[bytes]:
    """Captures the states at once, and leaves most of the work to be done in short steps, even by another thread.

    Each step yields nothing but an empty string of bytes, except the last, which yields the snapshot.
    """
    return _finishing({name: _Packer(state) for name, state in states.items()})


class _Packer:
    """A held post never changes, so all else is packed first, and the posts may wait while the lane goes on."""

    def __init__(self, state: LaneState) -> None:
        self._file = BytesIO()
        self._stream = zstd.open(self._file, "wb", level=LEVEL)
        self._sizes = list(map(self._stream.write, _parts(state)))
        self._held = [len(story.members) for story in state.stories]
        self._members = list(chain.from_iterable([story.members.values() for story in state.stories]))

    def step(self) -> bool:
        """Returns whether any posts are left."""
        self._sizes.append(self._stream.write(encode(self._members[:MEMBERS_A_PART])))
        del self._members[:MEMBERS_A_PART]
        return bool(self._members)

    def close(self) -> _PackedLane:
        self._stream.close()
        return _PackedLane(self._sizes, self._file.getbuffer(), self._held)


def _finishing(packers: dict[str, _Packer]) -> Iterator[bytes]:
    for name in packers:
        while packers[name].step():
            yield b""
    lanes = Raw(encode({name: packers.pop(name).close() for name in list(packers)}))
    yield encode(_Snapshot(FORMAT, lanes, _checksum(FORMAT, lanes)))


def unpack(snapshot: bytes) -> Iterator[tuple[str, LaneState]]:
    """Verifies it at once, and unpacks one lane at a time."""
    saved = _verified(snapshot)
    if saved.format == 1:
        return ((name, upgraded(state, 1)) for name, state in decode(saved.lanes, type=dict[str, OldLaneState]).items())
    lanes = decode(saved.lanes, type=dict[str, _PackedLane]).items()
    if saved.format < PRESENT_LAYOUT:
        return ((name, upgraded(_unpacked(lane, OldLaneState), saved.format)) for name, lane in lanes)
    return ((name, _unpacked(lane, LaneState)) for name, lane in lanes)


def is_intact(snapshot: bytes) -> bool:
    try:
        _verified(snapshot)
    except DamagedSnapshotError:
        return False
    return True


def _verified(snapshot: bytes) -> _Snapshot:
    try:
        saved = decode(zstd.decompress(snapshot) if snapshot.startswith(_ZSTD_MAGIC) else snapshot, type=_Snapshot)
    except (ValueError, RecursionError, zstd.ZstdError):
        raise DamagedSnapshotError from None
    checked = FIRST_CHECKED <= saved.format <= FORMAT or saved.checksum is not None
    if checked and saved.checksum != _checksum(saved.format, saved.lanes):
        raise DamagedSnapshotError
    if not 1 <= saved.format <= FORMAT:
        raise TipwireError(f"the snapshot has format {saved.format}, and this tipwire reads up to {FORMAT}")
    return saved


def _checksum(version: int, lanes: Raw) -> int:
    return crc32(lanes, crc32(encode(version)))


def _parts(state: LaneState) -> Iterator[bytes | memoryview]:
    yield encode(replace(state, arrays=dict.fromkeys(state.arrays, b""), stories=[]))
    yield from state.arrays.values()
    for start in range(0, len(state.stories), STORIES_A_PART):
        yield encode([replace(story, members={}) for story in state.stories[start : start + STORIES_A_PART]])


def _unpacked(lane: _PackedLane, kind: type[State]) -> State:
    with zstd.open(BytesIO(lane.parts)) as stream:
        parts = map(stream.read, lane.sizes)
        state = decode(next(parts), type=kind)
        state.arrays = {name: memoryview(next(parts)) for name in state.arrays}
        for part in islice(parts, ceil(len(lane.held) / STORIES_A_PART)) if lane.held else parts:
            state.stories += decode(part, type=list[Story])
        members = chain.from_iterable(decode(part, type=list[Member]) for part in parts)
        for story, held in zip(state.stories, lane.held, strict=False):
            story.members = {member.post.id: member for member in islice(members, held)}
    return state
