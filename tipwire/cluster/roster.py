"""The live stories of a lane, the posts they hold, and the caps on both."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import islice

from tipwire.cluster.neighbours import Neighbours
from tipwire.cluster.profiles import CAPACITY, Profiles
from tipwire.cluster.story import CENTRAL, Story
from tipwire.messages import SAMPLE, Member

MAX_HELD_BY_STORY = 1000
MAX_HELD = 100_000
OPENED_PATIENCE = 100  # when room runs out, an opened story may be idle this many times as long as an unopened one


class Roster:
    def __init__(self, profiles: Profiles, neighbours: Neighbours) -> None:
        self._profiles = profiles
        self._neighbours = neighbours
        self._unopened: OrderedDict[int, Story] = OrderedDict()  # by slot, the longest idle first
        self._opened: OrderedDict[int, Story] = OrderedDict()
        self.homes: dict[str, Story] = {}  # by the id of each held post
        self.free_slots = list(reversed(range(CAPACITY)))

    def __iter__(self) -> Iterator[Story]:
        yield from self._unopened.values()
        yield from self._opened.values()

    def __getitem__(self, slot: int) -> Story:
        return self._opened.get(slot) or self._unopened[slot]

    def restore(self, stories: Iterable[Story], free_slots: list[int]) -> None:
        self.free_slots = free_slots
        for story in stories:
            self.touch(story, story.last_seen)
            self.homes |= dict.fromkeys(story.members, story)

    def start(self, story_id: str, now: float) -> Story:
        return Story(story_id, self.free_slots.pop(), started=now, last_seen=now)

    def touch(self, story: Story, now: float) -> None:
        """Move a story to the back of the queue for closing."""
        story.last_seen = now
        self._unopened.pop(story.slot, None)
        queue = self._opened if story.revision else self._unopened
        queue[story.slot] = story
        queue.move_to_end(story.slot)

    def admit(self, story: Story, member: Member, now: float) -> Story:
        story.hold(member)
        self.homes[member.post.id] = story
        self.touch(story, now)
        if len(story.members) > MAX_HELD_BY_STORY:
            self._trim(story, MAX_HELD_BY_STORY)
        return story

    def withdraw(self, story: Story, post_id: str) -> Member:
        del self.homes[post_id]
        self._neighbours.forget(post_id)
        return story.remove(post_id)

    def merge(self, story: Story, other: Story, now: float) -> None:
        story.absorb(other)
        self.homes |= dict.fromkeys(other.members, story)
        self._profiles.merge(story.slot, other.slot)
        self._vacate(other)
        self._trim(story, MAX_HELD_BY_STORY)
        self.touch(story, now)

    def discard(self, story: Story) -> None:
        for post_id in story.members:
            del self.homes[post_id]
            self._neighbours.forget(post_id)
        self._vacate(story)

    def longest_idle(self) -> list[Story]:
        """The longest idle unopened story and opened story, where there are any."""
        return [next(iter(queue.values())) for queue in (self._unopened, self._opened) if queue]

    @property
    def opened(self) -> int:
        return len(self._opened)

    @property
    def full(self) -> bool:
        return not self.free_slots or len(self.homes) >= MAX_HELD

    def surplus(self, now: float) -> Iterator[Story]:
        """Makes room. Yields the stories that have to go, which the caller discards one by one."""
        limit = MAX_HELD
        if len(self.homes) >= MAX_HELD:
            limit = MAX_HELD * 9 // 10
            for story in self:
                self._trim(story, 2 + CENTRAL + SAMPLE)
        while not self.free_slots or len(self.homes) >= limit:
            yield max(self.longest_idle(), key=lambda s: (now - s.last_seen) / (OPENED_PATIENCE if s.revision else 1))

    def _trim(self, story: Story, held: int) -> None:
        for post_id in list(islice(story.releasable(), max(len(story.members) - held, 0))):
            self.withdraw(story, post_id)
            story.released += 1

    def _vacate(self, story: Story) -> None:
        del (self._opened if story.revision else self._unopened)[story.slot]
        self._profiles.clear(story.slot)
        self.free_slots.append(story.slot)
