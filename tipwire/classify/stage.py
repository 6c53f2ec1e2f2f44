"""Scores a story by the wording of the posts that represent it."""

from collections.abc import Iterable
from statistics import fmean

from msgspec.structs import replace

from tipwire import models
from tipwire.events import Credibility, StoryEvent
from tipwire.messages import Message, StorySummary, lane_language
from tipwire.settings import Settings

DOUBTFUL = 0.5


class Classify:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def process(self, batch: Iterable[Message[StorySummary]]) -> list[Message[StoryEvent]]:
        return [Message(message.lane, message.seq, message.at, self._scored(message.body)) for message in batch]

    def _scored(self, summary: StorySummary) -> StoryEvent:
        return replace(summary.event, credibility=self._credibility(summary))

    def _credibility(self, summary: StorySummary) -> Credibility:
        lang = lane_language(summary.event.lane)
        model = models.load("credibility", lang, self._settings)
        if model is None:
            return Credibility(reasons=(f"there is no credibility model for language {lang}",))
        if not summary.wordings:
            return Credibility(reasons=("no post with text is left",))
        probability = fmean(map(model.probability, summary.wordings))
        verdict = "doubtful" if probability >= DOUBTFUL else "not enough evidence"
        return Credibility(round(probability, 3), verdict, ("judged only by the wording of its leading posts",))
