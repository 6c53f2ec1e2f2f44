"""Scores a pasted text."""

from datetime import UTC, datetime
from functools import cache
from typing import Literal

from msgspec import Struct

from tipwire import models
from tipwire.classify.model import Model
from tipwire.classify.signals import signals
from tipwire.classify.verdicts import LIKELY, LOW
from tipwire.messages import Member
from tipwire.posts import Post
from tipwire.text import style_of, terms_of, tokeniser

FEWEST_TERMS = 3


class Evidence(Struct):
    text: str
    effect: float  # on the log-odds that the text is fake


class Check(Struct):
    label: Literal["fake", "real", "unknown"]
    fake_probability: float | None = None
    reason: str | None = None  # why it is unknown
    evidence: list[Evidence] = []
    note: str = "This judges how the text is worded, not whether it is true. It checks no facts."


def check(text: str) -> Check:
    tokens, model = tokeniser("en")(text), _model()
    post = Post("pasted", datetime.now(UTC), None, text)
    member = Member(post, tuple(terms_of(tokens)), tuple(style_of(tokens)), (), None, comment=False)
    if len(member.terms) < FEWEST_TERMS or not (found := signals([member], 1, model.readers)):
        return Check("unknown", reason="the text makes too little of a claim to judge")
    wording = found["wording"].value
    fake = round(model.fake.probability({"wording": wording}), 3)
    phrase = f"worded {'like' if wording > 0 else 'unlike'} early, unverified reports"
    evidence = [Evidence(phrase, round(model.fake.weights["wording"] * wording, 2))]
    if LOW <= fake < LIKELY:
        return Check("unknown", reason="its wording does not settle it either way", evidence=evidence)
    return Check("fake" if fake >= LIKELY else "real", fake, evidence=evidence)


@cache
def _model() -> Model:
    return Model.load(models.SHIPPED / "en" / models.FILES["credibility"])
