"""Scores a story by the wording of the posts that represent it."""

from collections.abc import Iterable
from statistics import fmean

from msgspec.structs import replace

from tipwire import models
from tipwire.events import Credibility, StoryEvent
from tipwire.messages import Message, lane_language
from tipwire.settings import Settings
from tipwire.text import tokeniser

DOUBTFUL = 0.5


class Classify:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def process(self, batch: Iterable[Message[StoryEvent]]) -> list[Message[StoryEvent]]:
        return [Message(message.lane, message.seq, message.at, self._scored(message.body)) for message in batch]

    def _scored(self, event: StoryEvent) -> StoryEvent:
        return replace(event, credibility=self._credibility(event))

    def _credibility(self, event: StoryEvent) -> Credibility:
        lang = lane_language(event.lane)
        model = models.load("credibility", lang, self._settings)
        if model is None:
            return Credibility(reasons=(f"there is no credibility model for language {lang}",))
        if event.headline is None:
            return Credibility(reasons=("no post with text is left",))
        tokenise = tokeniser(lang)
        probability = fmean(model.probability(tokenise(post.text)) for post in (event.headline, *event.alternatives))
        verdict = "doubtful" if probability >= DOUBTFUL else "not enough evidence"
        return Credibility(round(probability, 3), verdict, ("judged only by the wording of its leading posts",))
