"""What a watchlist asks of a story."""

from collections.abc import Iterator
from typing import get_args

from msgspec import Struct

from tipwire.alerts.phrases import mentions
from tipwire.alerts.places import Area
from tipwire.alerts.targets import Target
from tipwire.events import Category, Credibility, Severity, StoryEvent, Verdict
from tipwire.messages import lane_language

SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the mildest first
UNSCORED = Credibility().verdict
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


class Watchlist(Struct, frozen=True):
    """A story must meet every condition that is given, and any one item of a list."""

    name: str
    terms: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    categories: tuple[Category, ...] = ()
    places: tuple[Area, ...] = ()
    min_severity: Severity = "low"
    min_fake_probability: float = 0
    max_fake_probability: float = 1
    verdicts: tuple[str, ...] = ()
    targets: tuple[Target, ...] = ()

    def matches(self, event: StoryEvent) -> bool:
        return (
            SEVERITIES.index(event.severity) >= SEVERITIES.index(self.min_severity)
            and (not self.categories or event.category in self.categories)
            and self._credits(event.credibility)
            and (not self.places or any(area.holds(event.place) for area in self.places))
            and (not self.entities or mentions([entity.name for entity in event.entities], self.entities))
            and (not self.terms or mentions(_texts(event), self.terms, stem_as=lane_language(event.lane)))
        )

    def _credits(self, credibility: Credibility) -> bool:
        """Nothing speaks against a story that has no score."""
        within = self.min_fake_probability <= (credibility.fake_probability or 0) <= self.max_fake_probability
        return within and (not self.verdicts or credibility.verdict in self.verdicts)


def _texts(event: StoryEvent) -> Iterator[str]:
    cited = [event.headline, event.first_post, *event.alternatives, *(step.post for step in event.developments)]
    return (post.text for post in cited if post)
