"""The classify stage: says how likely a story is to be false."""

from collections.abc import Iterable
from functools import cache

from msgspec.structs import replace

from tipwire.classify.model import Model, judge
from tipwire.classify.signals import signals
from tipwire.core.events import Credibility, Reason, StoryEvent
from tipwire.core.messages import Message, StorySummary, lane_language
from tipwire.core.settings import Settings
from tipwire.language import Language, language


class Classify:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._text_model = None
        if settings.text_model:
            from tipwire.classify.text_model import TextModel  # most runs need none of the fake-news library

            self._text_model = TextModel(settings.text_model)

    def process(self, batch: Iterable[Message[StorySummary]]) -> list[Message[StoryEvent]]:
        return [Message(message.lane, message.seq, message.at, self._scored(message.body)) for message in batch]

    def _scored(self, summary: StorySummary) -> StoryEvent:
        return replace(summary.event, credibility=self._credibility(summary))

    def _credibility(self, summary: StorySummary) -> Credibility:
        lang = language(lane_language(summary.event.lane), self._settings)
        model = _model(lang)
        if self._text_model:
            return self._text_model.judge(summary, model, lang)
        if model is None:
            return Credibility(reasons=[Reason(f"no credibility model for the language {lang.code!r}", 0.0, [])])
        found = signals(summary.sample, summary.event.sources, model.readers, lang)
        return judge(found, model) if found else Credibility()


@cache
def _model(lang: Language) -> Model | None:
    path = lang.model("credibility")
    return Model.load(path) if path else None
