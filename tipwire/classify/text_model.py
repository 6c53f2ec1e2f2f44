"""Scores a story with the model that TEXT_MODEL names, in place of the built-in reader of wording."""

from functools import lru_cache
from statistics import fmean

import numpy as np

from tipwire import models
from tipwire.classify.model import Head, Model, judge
from tipwire.classify.signals import CITED, WORDED, Readers, Signal, by_stance, first_by_writer, signals
from tipwire.core.errors import TipwireError
from tipwire.core.events import Credibility, Reason
from tipwire.core.messages import TOKENS, Member, StorySummary
from tipwire.fakenews.checking import LONGEST_TEXT, load_model
from tipwire.fakenews.scope import read
from tipwire.language import Language
from tipwire.models.linear import Weights

LARGEST_EFFECT = 4.0  # on the log-odds: it takes a story of 7% to 80%
REMEMBERED = 4096  # texts, as a story's first reports are in each of its events


class TextModel:
    def __init__(self, name: str) -> None:
        try:
            self._model = load_model(name)
        except TipwireError as error:
            raise TipwireError(f"TEXT_MODEL: {error}") from None
        self._read = lru_cache(REMEMBERED)(self._read_text)
        self._wordless = _wordless_model()

    def judge(self, summary: StorySummary, own: Model | None, language: Language) -> Credibility:
        """`own` is the language's credibility model. Without one, replies are not read and rumours not scored."""
        model = own or self._wordless
        found = signals(summary.sample, summary.event.sources, model.readers, language)
        if not found:
            return Credibility()
        claims = first_by_writer(by_stance(summary.sample, model.readers, language).claims)[:WORDED]
        wording = self._wording(claims)
        notes = [] if wording.number else [self._refusal(claims)]
        if not own:
            unread = f"replies are not read: no credibility model for the language {language.code!r}"
            notes.append(Reason(unread, 0.0, []))
            if not wording.number:
                return Credibility(reasons=notes)
        head = Head(model.fake.constant, model.fake.weights | {"wording": 0.0, "text_model": 1.0})
        scored = judge(found | {"text_model": wording}, Model(model.readers, head, model.rumour))
        scored.reasons += notes
        scored.rumour_probability = scored.rumour_probability if own else None
        return scored

    def _wording(self, claims: list[Member]) -> Signal:
        """The mean effect of the reports that the model can judge, with the most telling first."""
        effects = [(self._read(claim.post.text), claim) for claim in claims]
        judged = [(effect, claim) for effect, claim in effects if isinstance(effect, float)]
        value = fmean(effect for effect, _ in judged) if judged else 0.0
        judged.sort(key=lambda pair: pair[0], reverse=value > 0)
        return Signal(value, len(judged), [claim for _, claim in judged])

    def _refusal(self, claims: list[Member]) -> Reason:
        cited = [claim.post.id for claim in claims[:CITED]]
        return Reason(f"the text model can judge no report: {self._read(claims[0].post.text)}", 0.0, cited)

    def _read_text(self, text: str) -> float | str:
        """How far it moves the odds from those that the model assumes, or why it cannot be judged.

        Each text is scored alone, so that no rounding can depend on which others came with it.
        """
        model = self._model
        if refusal := model.scope.refusals([read(text)])[0]:
            return refusal
        effect = model.log_odds([text[:LONGEST_TEXT]])[0] - model.card.prior
        return float(np.clip(effect, -LARGEST_EFFECT, LARGEST_EFFECT))


def _wordless_model() -> Model:
    """The English weights for sources and accounts, which need no words, with readers that find nothing."""
    english = Model.load(models.SHIPPED / "en" / models.FILES["credibility"])
    blank = Weights(np.zeros(TOKENS, np.float32), -20.0)
    return Model(Readers(blank, blank, blank), english.fake, english.rumour)
