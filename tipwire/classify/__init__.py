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
from tipwire.core.events import ENDINGS, Credibility, FactCheck, StoryEvent
from tipwire.core.memo import StoryMemo
from tipwire.core.messages import Member, Message, StorySummary, lane_language
from tipwire.core.settings import Settings
from tipwire.factchecks import load_factchecks
from tipwire.language import Language, language

if TYPE_CHECKING:
    from tipwire.classify.text_model import TextModel
    from tipwire.factchecks import FactChecks

FLOOD = 4  # posts for each author, from which a story may have been flooded
REMEMBERED = 4096  # texts, as a story's headline is in many of its events


class Classify:
    def __init__(self, settings: Settings) -> None:
        self._text_model = None
        if settings.text_model:
            from tipwire.classify.text_model import TextModel  # most runs need none of the fake-news library

            self._text_model = TextModel(settings.text_model)
        self._matches = lru_cache(REMEMBERED)(_factchecks(settings).matches) if settings.factchecks else None
        self._judge = cache(lambda code: _Judge(language(code, settings), settings, self._text_model))
        self._judged = StoryMemo(self._credibility)

    def process(self, batch: Iterable[Message[StorySummary]]) -> list[Message[StoryEvent]]:
        return [Message(message.lane, message.seq, message.at, self._scored(message.body)) for message in batch]

    def _scored(self, summary: StorySummary) -> StoryEvent:
        event = summary.event
        repetitive = event.posts >= FLOOD * event.authors
        credibility = self._judged(event.story_id, event.lane, summary.sample, repetitive)
        if event.type in ENDINGS:
            self._judged.forget(event.story_id)
        return replace(event, credibility=replace(credibility, factchecks=self._leads(event)))

    def _credibility(self, lane: str, sample: list[Member], repetitive: bool) -> Credibility:
        return self._judge(lane_language(lane)).credibility(sample, repetitive)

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

    def credibility(self, sample: list[Member], repetitive: bool) -> Credibility:
        evidence = self._investigator.evidence(sample, repetitive=repetitive)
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
