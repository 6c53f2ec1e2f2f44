"""Brings a lane from a snapshot of format 1 to 4 into the present layout."""

import numpy as np
from msgspec import Struct, field

from tipwire.cluster.lane import LaneState
from tipwire.cluster.layout import NONE, PROFILE, TALLIED
from tipwire.cluster.neighbours import CAPACITY, digest
from tipwire.cluster.storage import ITEMS, as_bytes
from tipwire.core.compiled import Records
from tipwire.models.countries import LEVELS

_UNPLACED_PROFILE = np.dtype(PROFILE.descr[:-2])


class _Ring(Struct):
    ids: list[str] = []  # of the post in each row
    next_row: int = 0


class _Traffic(Struct):
    posts: float = 0.0
    time: float = 0.0
    density: float = 0.0


class OldLaneState(LaneState, kw_only=True):
    ring: _Ring
    traffic: _Traffic
    free_slots: list[int]
    free_topic_slots: list[int] = field(default_factory=list)
    slots_used: int = ITEMS  # before format 4, the free slots were all listed
    topic_slots_used: int = ITEMS


def upgraded(state: OldLaneState, version: int) -> LaneState:
    old = state.arrays
    new = _ring(state) | _profiles(old, "") | _profiles(old, "topic_")
    new |= {"traffic": np.array([state.traffic.posts, state.traffic.time]), "density": np.array(state.traffic.density)}
    new |= _slots("", state.free_slots, state.slots_used)
    if state.topics is not None:
        new |= _slots("topic_", state.free_topic_slots, state.topic_slots_used)
    if version < 4:  # buckets held their items as they are
        buckets = [name for name in old if name.endswith("by_term") or name.startswith("lsh_")]
        new |= {name: np.frombuffer(old[name], np.int16) + 1 for name in buckets}
    old |= {f"ring_{name}": old[name] for name in ("posts", "links", "by_link") if name in old}
    old |= {name: as_bytes(array).data for name, array in new.items()}
    return state


def _ring(state: OldLaneState) -> dict[str, Records]:
    """It named each row's post, and not its story."""
    ids = state.ring.ids
    slots = {post_id: story.slot for story in state.stories for post_id in story.members}
    return {
        "ring_added": np.array(state.ring.next_row + CAPACITY * (len(ids) == CAPACITY), np.int64),
        "ring_stories": np.array([slots.get(post_id, NONE) for post_id in ids], np.int16),
        "ring_ids": np.array([digest(post_id) for post_id in ids], np.uint32),
    }


def _slots(prefix: str, free: list[int], used: int) -> dict[str, Records]:
    arrays = {"vacancies": np.array(free, np.int16), "vacant": np.array(len(free), "i8"), "used": np.array(used, "i8")}
    return {prefix + name: array for name, array in arrays.items()}


def _profiles(arrays: dict[str, memoryview], prefix: str) -> dict[str, Records]:
    """Their places were an array apart. Before format 3, those were only countries, and there were no topics."""
    if f"{prefix}profiles" not in arrays:
        return {}
    old = np.frombuffer(arrays[f"{prefix}profiles"], _UNPLACED_PROFILE)
    profiles = np.zeros(len(old), PROFILE)
    profiles[list(_UNPLACED_PROFILE.names or ())] = old
    for name, levels in ("countries", 1), (f"{prefix}places", LEVELS):
        if name in arrays:
            tallies = np.frombuffer(arrays[name], np.int32).reshape(len(old), levels, 2, TALLIED)
            profiles["places"][:, :levels], profiles["place_posts"][:, :levels] = tallies[:, :, 0], tallies[:, :, 1]
    return {f"{prefix}profiles": profiles}
