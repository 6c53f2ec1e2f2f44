"""The cluster stage: groups posts into stories and topics, and decides when to publish a story."""

from collections.abc import Iterable, Iterator, Sequence

from tipwire.cluster.assignments import Assignments
from tipwire.cluster.lane import Lane
from tipwire.cluster.posts import Move, published
from tipwire.cluster.snapshot import packing, unpack
from tipwire.core.messages import End, Filtered, Message, NewsPost, StoryCluster
from tipwire.core.settings import Settings
from tipwire.core.story_posts import PostUpdate


class Cluster:
    """The only stage with state: one `Lane` for each lane that has had a post."""

    def __init__(self, settings: Settings, assignments: Assignments | None = None) -> None:
        self._settings = settings
        self._assignments = assignments
        self._lanes: dict[str, Lane] = {}

    def process(self, batch: Iterable[Message[Filtered]]) -> list[Message[StoryCluster]]:
        return self.take(batch, with_posts=False)[0]

    def process_with_posts(
        self, batch: Iterable[Message[Filtered]]
    ) -> tuple[list[Message[StoryCluster]], list[Message[PostUpdate]]]:
        """The same reports, and the posts that joined or left an opened story."""
        reports, moves = self.take(batch)
        return reports, self.triaged(moves)

    def triaged(self, moves: Sequence[Message[Move]]) -> list[Message[PostUpdate]]:
        """One for each. It reads no state, so the moves of many batches can go together, which is quicker."""
        return published(moves, self._settings)

    def take(
        self, batch: Iterable[Message[Filtered]], *, with_posts: bool = True
    ) -> tuple[list[Message[StoryCluster]], list[Message[Move]]]:
        reports: list[Message[StoryCluster]] = []
        moves: list[Message[Move]] = []
        for message in batch:
            lane = self._lanes.get(message.lane)
            if lane is None:
                if not isinstance(message.body, NewsPost):
                    continue
                lane = self._start(message.lane)
            lane.posts.wanted = with_posts
            for at, story in lane.take(message.body, message.at):
                reports.append(Message(message.lane, message.seq, at, story))
            for move in lane.posts.drain() if with_posts else ():
                moves.append(Message(message.lane, message.seq, message.at, move))
            if isinstance(message.body, End):
                del self._lanes[message.lane]
        return reports, moves

    def live_stories(self) -> dict[str, int]:
        """How many stories are open in each lane. With no lane, the stage has no state."""
        return {name: lane.live_stories for name, lane in self._lanes.items()}

    def snapshot(self) -> bytes:
        return b"".join(self.snapshot_in_steps())

    def snapshot_in_steps(self) -> Iterator[bytes]:
        """The state as it is now, in pieces to be joined. The stage may go on while they are made."""
        return packing({name: lane.state() for name, lane in self._lanes.items()})

    def restore(self, snapshot: bytes) -> None:
        states, self._lanes = unpack(snapshot), {}
        for name, state in states:
            self._start(name).restore(state)

    def _start(self, name: str) -> Lane:
        lane = self._lanes[name] = Lane(name, self._settings, self._assignments)
        return lane
