"""The classify stage: gives the evidence for and against a story, and a verdict."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tipwire import models
from tipwire.classify.model import Model
from tipwire.classify.signals import Investigator
from tipwire.classify.verdict import judge
from tipwire.core.errors import TipwireError
from tipwire.core.events import Credibility, FactCheck, StoryEvent
from tipwire.core.messages import Message, StorySummary, lane_language
from tipwire.core.settings import Settings
from tipwire.factchecks import load_factchecks
from tipwire.language import Language, language

if TYPE_CHECKING:
    from tipwire.classify.text_model import TextModel
    from tipwire.factchecks import FactChecks

REMEMBERED = 4096  # texts, as a story's headline is in many of its events


class Classify:
    def __init__(self, settings: Settings) -> None:
        self._text_model = None
        if settings.text_model:
            from tipwire.classify.text_model import TextModel  # most runs need none of the fake-news library

            self._text_model = TextModel(settings.text_model)
        self._matches = lru_cache(REMEMBERED)(_factchecks(settings).matches) if settings.factchecks else None
        self._judge = cache(lambda code: _Judge(language(code, settings), settings, self._text_model))

    def process(self, batch: Iterable[Message[StorySummary]]) -> list[Message[StoryEvent]]:
        return [Message(message.lane, message.seq, message.at, self._scored(message.body)) for message in batch]

    def _scored(self, summary: StorySummary) -> StoryEvent:
        credibility = self._judge(lane_language(summary.event.lane)).credibility(summary)
        credibility.factchecks = self._leads(summary.event)
        return replace(summary.event, credibility=credibility)

    def _leads(self, event: StoryEvent) -> list[FactCheck]:
        """The fact-checks that its headline repeats, or else its first report."""
        if self._matches is None:
            return []
        found = (self._matches(post.text) for post in (event.headline, event.first_post) if post)
        return list(next(filter(None, found), []))


class _Judge:
    """Judges the stories of one language. Without a model of its own, it has the evidence but no probabilities."""

    def __init__(self, language: Language, settings: Settings, text_model: "TextModel | None") -> None:
        path = language.model("credibility")
        own = _model(path) if path else None
        self._fake = (own or _model(models.SHIPPED / "en" / models.FILES["credibility"])).fake
        self._rumour = own.rumour if own else None
        self._text_model = text_model
        self._investigator = Investigator(language, own.readers if own else None, settings.trusted, settings.distrusted)

    def credibility(self, summary: StorySummary) -> Credibility:
        evidence = self._investigator.evidence(summary.sample, summary.event.posts / max(summary.event.authors, 1))
        if evidence is None:
            return Credibility()
        if self._text_model:
            return self._text_model.judge(evidence, self._fake, self._rumour)
        scored = judge(evidence, self._fake, self._rumour)
        return scored if self._rumour else replace(scored, fake_probability=None)


def _factchecks(settings: Settings) -> "FactChecks":
    try:
        return load_factchecks(settings.factchecks)
    except TipwireError as error:
        raise TipwireError(f"FACTCHECKS: {error}") from None


_model = cache(Model.load)
