"""The table of the stages after ingest, which both runtimes follow, and their chain in one process."""

import pkgutil
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tipwire.core.collector import collection_paused
from tipwire.core.events import StoryEvent
from tipwire.core.messages import Filtered, Message, NewsPost, Raw, StoryCluster, StorySummary
from tipwire.core.posts import Post
from tipwire.core.settings import Settings
from tipwire.core.story_posts import PostUpdate
from tipwire.runtime.steps import Steps

if TYPE_CHECKING:
    from tipwire.cluster import Cluster
    from tipwire.cluster.assignments import Assignments

TWEETS, STORIES = "tweets", "breaking-stories"  # the first topic and the last
POSTS = "story-posts"  # the cluster stage writes it too


class StageSpec(NamedTuple):
    name: str
    implementation: str  # imported only when it is built, so that a daemon loads no other stage's libraries
    takes: Any  # the type of its messages
    reads: str  # its topics on Kafka
    writes: str
    stateful: bool = False

    def build(self, settings: Settings, *arguments: Any) -> Any:
        return pkgutil.resolve_name(self.implementation)(settings, *arguments)


STAGES = {
    spec.name: spec
    for spec in (
        StageSpec("filter", "tipwire.filter:Filter", Message[Raw], TWEETS, "news-tweets"),
        StageSpec("cluster", "tipwire.cluster:Cluster", Message[Filtered], "news-tweets", "story-clusters", True),
        StageSpec(
            "summarize", "tipwire.summarize:Summarize", Message[StoryCluster], "story-clusters", "story-summaries"
        ),
        StageSpec("classify", "tipwire.classify:Classify", Message[StorySummary], "story-summaries", STORIES),
    )
}


class Output(NamedTuple):
    events: list[Message[StoryEvent]]
    posts: list[Message[PostUpdate]]


class Pipeline:
    """Every stage in turn, and then the user's steps."""

    def __init__(
        self, settings: Settings, assignments: "Assignments | None" = None, steps: Steps | None = None
    ) -> None:
        self._stages = {
            name: spec.build(settings, assignments) if spec.stateful else spec.build(settings)
            for name, spec in STAGES.items()
        }
        self._assignments = assignments
        self._steps = steps
        self.cluster: Cluster = self._stages["cluster"]
        self.counts: Counter[str] = Counter()  # posts by the filter's verdict, and story events by type

    def process(self, batch: Sequence[Message[Raw]]) -> list[Message[StoryEvent]]:
        return self.run(batch, with_posts=False).events

    def run(self, batch: Sequence[Message[Raw]], *, with_posts: bool = True) -> Output:
        post_ids = [message.body.id for message in batch if isinstance(message.body, Post)]
        if self._assignments:
            self._assignments.enter(post_ids)
        messages: Sequence[Message[Any]] = batch
        posts: list[Message[PostUpdate]] = []
        with collection_paused():
            for name, stage in self._stages.items():
                if with_posts and stage is self.cluster:
                    messages, posts = self.cluster.process_with_posts(messages)
                else:
                    messages = stage.process(messages)
                if name == "filter":
                    self._count_verdicts(len(post_ids), messages)
        events = self._steps.process(messages) if self._steps else list(messages)
        self.counts.update(message.body.type for message in events)
        if len(events) < len(messages):
            self.counts["held"] += len(messages) - len(events)
        return Output(events, posts)

    def _count_verdicts(self, posts: int, filtered: Sequence[Message[Filtered]]) -> None:
        kept = [message.body.role == "news" for message in filtered if isinstance(message.body, NewsPost)]
        self.counts.update(news=kept.count(True), reactions=kept.count(False), dropped=posts - len(kept))
