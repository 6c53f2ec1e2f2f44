"""Topics: the running subjects that hold related stories. A topic lasts for as long as one of its stories is live."""

from msgspec import Struct

from tipwire.cluster.assignments import Assignments
from tipwire.cluster.profiles import Profiles, Vector
from tipwire.cluster.story import Story
from tipwire.core.parameters import Parameters


class Topic(Struct, eq=False, gc=False):
    key: str  # the id of the cluster that began it
    slot: int
    stories: dict[int, None] = {}  # the slots of the live ones, opened or not
    id: str | None = None  # that of its first story to open
    since: float = 0.0  # when that opened or, until then, when it began
    merge_check_size: int = 2


class Topics:
    """A story's words are its topic's too, so both profiles change here."""

    def __init__(self, parameters: Parameters, assignments: Assignments | None) -> None:
        self.profiles = Profiles(parameters)
        self.story_profiles = Profiles(parameters, self.profiles)
        self.by_slot: dict[int, Topic] = {}
        self._slot_of = self.story_profiles.topic_of
        self._assignments = assignments

    def of(self, story: Story) -> Topic:
        return self.by_slot[self._slot_of[story.slot]]

    def enter(self, story: Story) -> None:
        """Take in a new story, whose topic's slot has been set. The topic may be new too."""
        slot = self._slot_of[story.slot]
        topic = self.by_slot.get(slot)
        if topic is None:
            topic = self.by_slot[slot] = Topic(story.id, slot, since=story.started)
        topic.stories[story.slot] = None
        if self._assignments:
            self._assignments.file(story.id, topic.key)

    def leave(self, story: Story) -> None:
        topic = self.by_slot[self._slot_of[story.slot]]
        del topic.stories[story.slot]
        if not topic.stories:
            self._vacate(topic)

    def open(self, story: Story, at: float) -> None:
        topic = self.of(story)
        self.story_profiles.opened[story.slot] = self.profiles.opened[topic.slot] = True
        if topic.id is None:
            topic.id, topic.since = story.id, at
            if self._assignments:
                self._assignments.name(topic.key, story.id)

    def add(self, story: Story, post: Vector) -> None:
        self.story_profiles.add(story.slot, post, 0)
        if story.closed:
            self.story_profiles.hide(story.slot)
        else:
            self.profiles.add(self._slot_of[story.slot], post, 0)

    def remove(self, story: Story, post: Vector) -> None:
        self.story_profiles.remove(story.slot, post, 0)
        if not story.closed:
            self.profiles.remove(self._slot_of[story.slot], post, 0)

    def merge_stories(self, story: Story, other: Story) -> None:
        self.story_profiles.add(story.slot, self.story_profiles.rows, other.slot)
        if self.of(other) is not self.of(story):
            self.profiles.remove(self.of(other).slot, self.story_profiles.rows, other.slot)
            self.profiles.add(self.of(story).slot, self.story_profiles.rows, other.slot)
        if self._assignments:
            self._assignments.merge_stories(other.id, story.id)

    def merge_converged(self, story: Story) -> list[int]:
        """A topic with an opened story survives, then the older. Returns the stories whose topic's id has changed."""
        topic = self.by_slot[self._slot_of[story.slot]]
        moved: list[int] = []
        if self.profiles.sizes[topic.slot] < topic.merge_check_size:
            return moved
        while (slot := self.profiles.best_to_merge(topic.slot)) is not None:
            topic, other = sorted((topic, self.by_slot[slot]), key=lambda it: (it.id is None, it.since, it.key))
            self._merge(topic, other)
            moved += other.stories if other.id else ()
        topic.merge_check_size = self.profiles.sizes[topic.slot] * 9 // 8 + 1
        return moved

    def adopt(self, story: Story) -> None:
        """Give a story from a snapshot that has no topics a topic of its own."""
        self._slot_of[story.slot] = self.profiles.take()
        self.enter(story)
        self.profiles.add(self.of(story).slot, self.story_profiles.rows, story.slot)
        if story.revision:
            self.open(story, story.started)

    def _merge(self, topic: Topic, other: Topic) -> None:
        self.profiles.add(topic.slot, self.profiles.rows, other.slot)
        for slot in other.stories:
            topic.stories[slot], self._slot_of[slot] = None, topic.slot
        self._vacate(other)
        if self._assignments:
            self._assignments.merge_topics(other.key, topic.key)

    def _vacate(self, topic: Topic) -> None:
        del self.by_slot[topic.slot]
        self.profiles.free(topic.slot)
