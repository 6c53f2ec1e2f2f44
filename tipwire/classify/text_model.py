"""Scores a story with the model that TEXT_MODEL names, in place of the built-in reader of wording."""

from functools import lru_cache
from statistics import fmean

import numpy as np
from msgspec.structs import replace

from tipwire.classify.model import Head
from tipwire.classify.signals import WORDED, Evidence, Signal
from tipwire.classify.verdict import judge, reason
from tipwire.core.errors import TipwireError
from tipwire.core.events import Credibility
from tipwire.core.messages import Member
from tipwire.fakenews.checking import LONGEST_TEXT, load_model
from tipwire.fakenews.scope import read

LARGEST_EFFECT = 4.0  # on the log-odds: it takes a story of 7% to 80%
REMEMBERED = 4096  # texts, as a story's first reports are in each of its events


class TextModel:
    def __init__(self, name: str) -> None:
        try:
            self._model = load_model(name)
        except TipwireError as error:
            raise TipwireError(f"TEXT_MODEL: {error}") from None
        self._read = lru_cache(REMEMBERED)(self._read_text)

    def judge(self, evidence: Evidence, fake: Head, rumour: Head | None) -> Credibility:
        """`rumour` is None in a language with no credibility model, where only this one can give a probability."""
        claims = evidence.claims[:WORDED]
        wording = self._wording(claims)
        head = Head(fake.constant, fake.weights | {"wording": 0.0, "text_model": 1.0})
        scored = judge(replace(evidence, signals=evidence.signals | {"text_model": wording}), head, rumour)
        if not wording.members:
            refusal = f"the text model can judge no report: {self._read(claims[0].post.text)}"
            scored.reasons.append(reason(refusal, None, claims))
            scored.fake_probability = scored.fake_probability if rumour else None
        return scored

    def _wording(self, claims: list[Member]) -> Signal:
        """The mean effect of the reports that the model can judge, with the most telling first."""
        effects = [(self._read(claim.post.text), claim) for claim in claims]
        judged = [(effect, claim) for effect, claim in effects if isinstance(effect, float)]
        value = fmean(effect for effect, _ in judged) if judged else 0.0
        judged.sort(key=lambda pair: pair[0], reverse=value > 0)
        return Signal(value, [claim for _, claim in judged])

    def _read_text(self, text: str) -> float | str:
        """How far it moves the odds from those that the model assumes, or why it cannot be judged.

        Each text is scored alone, so that no rounding can depend on which others came with it.
        """
        model = self._model
        if refusal := model.scope.refusals([read(text)])[0]:
            return refusal
        effect = model.log_odds([text[:LONGEST_TEXT]])[0] - model.card.prior
        return float(np.clip(effect, -LARGEST_EFFECT, LARGEST_EFFECT))
