"""What each post does about a story's claim: makes it, denies it or a detail of it, questions it, or only remarks."""

import re
from collections import Counter
from functools import cache, cached_property, lru_cache
from itertools import filterfalse
from typing import Literal, NamedTuple, get_args
from zlib import crc32

from tipwire.core.messages import TERMS, TOKENS, Member
from tipwire.language import Language
from tipwire.language.patterns import CACHED, READ
from tipwire.language.timeline import is_report
from tipwire.language.tokens import terms_of
from tipwire.models.linear import Weights

Stance = Literal["claim", "denial", "doubt", "correction", "question", "remark"]

DOUBT, QUESTION = 0.17, 0.4  # the probabilities from which a reply counts as one
CLAIM_POSTS = 24  # the first reports, whose common words are the story's claim
COMMON, CENTRAL = 0.25, 0.5  # the shares of them that use a word
SHARED_TERMS = 3
TOLD_WIDELY = 5  # reports
DENIED_TERMS, MOSTLY = 8, 0.6  # of what a post denies: the terms that are read, and the share that must be the claim's
SUBJECT_TERMS = 2  # the first of them, which say what it is about

_PAUSE = re.compile(r"[,;:(]| - ")


class StanceModels(NamedTuple):
    denial: Weights  # does this reply deny?
    question: Weights  # does it ask for evidence?


def by_stance(sample: list[Member], models: StanceModels | None, language: Language) -> dict[Stance, list[Member]]:
    """A denial is outright, and a doubt is what the model takes for one. A correction denies a detail."""
    reader = StanceReader(sample, language)
    stances: dict[Stance, list[Member]] = {stance: [] for stance in get_args(Stance)}
    for member in sample:
        stances[reader.stance(member, models)].append(member)
    return stances


class StanceReader:
    """Reads posts against the claim of one story."""

    def __init__(self, sample: list[Member], language: Language) -> None:
        self._language = language
        self._reports = [member for member in sample if not member.comment]

    def stance(self, member: Member, models: StanceModels | None) -> Stance:
        if not member.comment:
            return self._of_report(member)
        if member.post.is_repost or self._is_debunk:
            return "remark"
        if self._language.claims(member.post.text).denies and (stance := self._of_denial(member)) != "remark":
            return stance
        return self._of_reply(member, models)

    def reply_tokens(self, reply: Member) -> list[int]:
        """What the stance models read."""
        tokens, negated = _reply_tokens(reply.post.text, reply.answers_report, self._language)
        contradicts = any(self._share(term) >= COMMON for term in negated)
        return [*tokens, *_twice("contradiction")] if contradicts else list(tokens)

    def _of_report(self, report: Member) -> Stance:
        if self._is_debunk:
            return "claim"
        if self._language.claims(report.post.text).denies:
            return self._of_denial(report)
        return "denial" if self._contradicts(report) else "claim"

    def _of_reply(self, reply: Member, models: StanceModels | None) -> Stance:
        text, rules = reply.post.text, self._language.rules
        if self._language.claims(text).refutes:
            return "doubt"
        if not models:
            return "question" if rules and rules.voices.asks_for_proof(text) else "remark"
        tokens = self.reply_tokens(reply)
        if models.denial.probability(tokens) >= DOUBT and not (rules and (rules.believes(text) or rules.hopes(text))):
            return "doubt"
        return "question" if models.question.probability(tokens) >= QUESTION else "remark"

    def _of_denial(self, member: Member) -> Stance:
        said, rules = self._language.claims(member.post.text), self._language.rules
        denied = _PAUSE.split(said.denied)[0].lower()
        terms = terms_of(self._language.tokenise(denied))[:DENIED_TERMS]
        if self._is_about_picture(member):
            return "correction"
        if not terms:  # a bare "this is fake", which in a side argument may be about anything
            return "denial" if said.refutes and (member.answers_report or not member.comment) else "remark"
        details = " ".join(rules.voices.detail.pattern.findall(denied)) if rules else ""
        if any(self._share(term) < CENTRAL for term in self._language.tokenise(details)):
            return "correction"
        if not any(map(self._share, terms[:SUBJECT_TERMS])):  # it names the story only as the setting
            return "correction"
        return "denial" if sum(self._share(term) >= COMMON for term in terms) >= MOSTLY * len(terms) else "correction"

    def _is_about_picture(self, denial: Member) -> bool:
        """Fake pictures follow real events. A story that few tell in their own words may be nothing but the picture."""
        picture = self._language.rules and self._language.rules.voices.picture
        if not picture or not picture.search(denial.post.text[:READ].lower()):
            return False
        texts = [it.post.text[:READ].lower() for it in self._claims if not it.copy and not it.post.is_repost]
        return len(texts) >= TOLD_WIDELY and sum(map(bool, map(picture.search, texts))) < COMMON * len(texts)

    def _contradicts(self, report: Member) -> bool:
        """Whether it negates a central word that the story first used plainly: "the bridge has not collapsed"."""
        negated = _negated_terms(report.post.text, self._language)
        central = negated and [term for term in negated if self._share(term) >= CENTRAL]
        if not central or not is_report(report, self._language):
            return False
        first = next(it for it in self._claims if central[0] in it.terms)
        shared = sum(self._share(term) >= COMMON for term in report.terms)
        return shared >= SHARED_TERMS and not _negated_terms(first.post.text, self._language)

    @cached_property
    def _is_debunk(self) -> bool:
        """A story that began as a denial is not denied by those who repeat it."""
        return any(self._language.claims(first.post.text).denies for first in self._reports[:1])

    @cached_property
    def _claims(self) -> list[Member]:
        return [it for it in self._reports[:CLAIM_POSTS] if not self._language.claims(it.post.text).denies]

    @cached_property
    def _uses(self) -> Counter[int]:
        return Counter(token for member in self._claims for token in (*member.terms, *member.style))

    def _share(self, token: int) -> float:
        return self._uses[token] / (len(self._claims) or 1)


@cache
def mark(name: str) -> int:
    """A style token for what the tokeniser drops or cannot see: the shape of a post, or a kind of doubt."""
    return TERMS + crc32(f"<{name}>".encode()) % (TOKENS - TERMS)


def _twice(name: str) -> tuple[int, int]:
    """A kind of doubt stands for many words."""
    return mark(name), mark(name)


@lru_cache(CACHED)
def _reply_tokens(text: str, direct: bool, language: Language) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The tokens of its own words and of its doubts, and the terms that follow a negation."""
    if not language.rules:
        return tuple(language.tokenise(text)), ()
    voices = language.rules.voices
    words = voices.own_words(text)
    doubts = voices.doubts_in(words)
    tokens = language.tokenise(words) + [token for name in doubts for token in _twice(name)]
    if direct:
        tokens += [mark(f"direct {name}") for name in ("reply", *doubts)]
    negation = voices.doubts.get("negation")
    following = [" ".join(rest.split()[:3]) for rest in negation.pattern.split(words.lower())[1:]] if negation else []
    return tuple(tokens), tuple(terms_of(language.tokenise(" ".join(following))))


@lru_cache(CACHED)
def _negated_terms(text: str, language: Language) -> tuple[int, ...]:
    """Details aside."""
    if not language.rules:
        return ()
    voices = language.rules.voices
    negated = " ".join(filterfalse(voices.detail.search, voices.negated(text)))
    return tuple(terms_of(language.tokenise(negated))) if negated else ()
