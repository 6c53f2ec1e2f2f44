"""The evidence about a story: each item as a number, with its posts. Training and the stage both get it from here."""

import re
from collections.abc import Iterable
from functools import lru_cache
from math import log
from typing import NamedTuple

from msgspec import Struct

from tipwire.classify import origins
from tipwire.classify.stance import Stance, StanceModels, by_stance, mark
from tipwire.core.messages import Member
from tipwire.core.posts import Post
from tipwire.core.trust import SourceList
from tipwire.language import Language
from tipwire.language.patterns import CACHED, READ
from tipwire.models.linear import Weights

WORDED = 12  # the claims whose wording is read
TYPICAL = 0.3  # what the wording model gives an average report, which counts neither way
QUIET = 8  # authors added to every story, so that one reply of two is not half of it
MANY = 8  # more sources or coordinated accounts than this add nothing
CITED_DENIAL = 2  # the deniers that one counts as, who cites officials or an outlet
COPIES = 3  # the posts that can be said to trace to one origin

_SHAPES = {
    "link": re.compile("https?:"),
    "number": re.compile(r" \d"),
    "quotation": re.compile('["“]'),
    "colon": re.compile(": "),
    "label": re.compile(r"^\W*[A-Z]{4}"),
    "brief": re.compile("^.{0,80}$"),
}


class Readers(NamedTuple):
    """The models that read one post."""

    wording: Weights  # is this report worded like a rumour?
    denial: Weights
    question: Weights


class Signal(Struct):
    value: float  # zero when there is no evidence
    members: list[Member]  # one for each author, source or outlet behind it
    names: list[str] = []  # of the outlets


class Evidence(Struct):
    signals: dict[str, Signal]
    claims: list[Member]  # the first from each writer
    deniers: float  # weighed

    def count(self, name: str) -> int:
        return len(self.signals[name].members)

    @property
    def values(self) -> dict[str, float]:
        return {name: signal.value for name, signal in self.signals.items()}


class Investigator:
    """Gathers the evidence about stories in one language."""

    def __init__(
        self, language: Language, readers: Readers | None, trusted: Iterable[str] = (), distrusted: Iterable[str] = ()
    ) -> None:
        self._language = language
        self._wording_model = readers.wording if readers else None
        self._stance_models = StanceModels(readers.denial, readers.question) if readers else None
        self._trusted = SourceList(trusted)
        self._distrusted = SourceList(distrusted)

    def evidence(self, sample: list[Member], *, repetitive: bool = False) -> Evidence | None:
        """None if no post makes a claim. A denial moves no other signal down, so it always raises the score."""
        stances = by_stance(sample, self._stance_models, self._language)
        claims = _first_by_writer(stances["claim"])
        if not claims:
            return None
        spread = self._spread(stances["claim"], claims, repetitive)
        backers = self._reputable(stances["claim"])
        if flooders := {member.post.writer for member in spread["flooding"].members}:
            backers = [member for member in backers if member.post.writer not in flooders]
        signals = self._backing(backers, claims if backers == stances["claim"] else _first_by_writer(backers)) | spread
        signals["wording"] = self._wording(claims[:WORDED], len(signals["sources"].members))
        against, deniers = self._dispute(stances, len(claims))
        return Evidence(signals | against, claims, deniers)

    def _dispute(self, stances: dict[Stance, list[Member]], claims: int) -> tuple[dict[str, Signal], float]:
        """Also the weighed number of deniers."""
        denials = self._speakers(stances["denial"])
        doubts = self._speakers(self._aimed_at_claim(stances))
        corrections = self._speakers(stances["correction"])
        questions = self._speakers(stances["question"])
        official = [it for it in denials if self._is_official_denial(it.post, stances["claim"])]
        deniers = _first_by_writer(denials + doubts)
        weight = sum(map(self._denial_weight, denials)) + len(deniers) - len(denials)
        heard = stances["claim"] + stances["question"] + stances["remark"] if deniers or questions else []
        voices = QUIET + len({member.post.author for member in heard})
        signals = {
            "denials": Signal(weight / (voices + weight), deniers),
            "official_denials": Signal(bool(official), official),
            "corrections": Signal(0.0, corrections if len(corrections) < claims else []),  # or they are the story
            "questions": Signal(len(questions) / voices, questions),
        }
        return signals, weight

    def _is_official_denial(self, post: Post, claims: list[Member]) -> bool:
        """A link to a trusted site counts, unless it is the very page that reports the story."""
        if origins.is_authority(post) or self._trusted.wrote(post):
            return True
        return self._trusted.is_linked(post) and not any(set(post.links) & set(it.post.links) for it in claims)

    def _aimed_at_claim(self, stances: dict[Stance, list[Member]]) -> list[Member]:
        """A doubt in a side argument, or in answer to a denial, may be about anything."""
        denials = {member.post.id for member in stances["denial"]}
        return [
            it
            for it in stances["doubt"]
            if self._language.claims(it.post.text).refutes or (it.answers_report and it.post.parent not in denials)
        ]

    def _backing(self, backers: list[Member], claims: list[Member]) -> dict[str, Signal]:
        """`claims` has the first post of each writer among the `backers`."""
        reports = origins.independent(claims, self._language)
        by_outlet: dict[str, Member] = {}
        for member in claims:
            for site in origins.outlets_behind(member.post)[:1]:  # a list of links is still one post
                by_outlet.setdefault(site, member)
        bases = [(origins.basis(member.post, self._language), member) for member in reports]
        from_trusted = [member for member in backers if self._trusted.has(member.post)] if self._trusted else []
        trusted = _first_by_writer([it for it in from_trusted if not origins.is_unsure(it.post, self._language)])
        return {
            "sources": _counted(reports),
            "outlets": _counted(list(by_outlet.values()), list(by_outlet)),
            "officials": _counted([member for basis, member in bases if basis == "official"]),
            "eyewitnesses": _counted([member for basis, member in bases if basis == "eyewitness"]),
            "trusted": Signal(bool(trusted), trusted),
        }

    def _spread(self, every: list[Member], claims: list[Member], repetitive: bool) -> dict[str, Signal]:
        """`every` post that makes the claim, of which `claims` has the first from each writer."""
        throwaway = [member for member in claims if member.post.is_from_throwaway]
        campaign = origins.campaign(self._suspects(claims)) if len(throwaway) >= origins.CAMPAIGN else []
        new = [member for member in throwaway if member.post.is_from_new_account and not member.post.is_repost]
        distrusted = [member for member in claims if self._is_distrusted(member.post)] if self._distrusted else []
        copied = len(every) >= COPIES and origins.has_one_origin(every)
        flooders = _first_by_writer(self._suspects(origins.flood(every))) if repetitive else []
        flooding = len(flooders) >= origins.CAMPAIGN
        return {
            "one_origin": Signal(0.0, every[:1] if copied else []),
            "coordination": Signal(min(len(campaign), MANY) / MANY, campaign),
            "flooding": Signal(flooding, flooders if flooding else []),
            "new_accounts": Signal(len(new) / len(claims), new),
            "distrusted": Signal(len(distrusted) / len(claims), distrusted),
        }

    def _suspects(self, members: list[Member]) -> list[Member]:
        """Those that could be pushing a story. Reposting is no push, and nor is the word of a known source."""
        own = [member for member in members if not member.post.is_repost]
        return [it for it in own if not self._trusted.wrote(it.post) and not origins.is_authority(it.post)]

    def _wording(self, claims: list[Member], reports: int) -> Signal:
        """It says what to expect of a lone report, so it fades as independent ones come. It has a ceiling."""
        if self._wording_model is None:
            return Signal(0.0, [])
        chances = [self._wording_model.probability(claim_tokens(member)) for member in claims]
        value = log(max(sum(chances) / len(chances), 0.001) / TYPICAL)
        order = sorted(range(len(claims)), key=chances.__getitem__, reverse=value > 0)
        return Signal(value / max(reports, 1), [claims[place] for place in order])

    def _speakers(self, members: list[Member]) -> list[Member]:
        """One post from each. A repost stands in for its original, if that is not here."""
        if not members:
            return []
        reputable = self._reputable(members)
        own = [it for it in reputable if not it.post.is_repost]
        reposts = {it.terms: it for it in reputable if it.post.is_repost}
        return _first_by_writer(own + [it for it in reposts.values() if not any(map(it.repeats, own))])

    def _denial_weight(self, denial: Member) -> float:
        post = denial.post
        cites = origins.basis(post, self._language) == "official" or origins.outlets_behind(post)
        return CITED_DENIAL if cites else 1

    def _reputable(self, members: list[Member]) -> list[Member]:
        """Those whose word counts for or against a story."""
        kept = [it for it in members if not it.post.is_from_throwaway or self._trusted.wrote(it.post)]
        if self._distrusted:
            return [it for it in kept if not self._is_distrusted(it.post) or self._trusted.wrote(it.post)]
        return kept

    def _is_distrusted(self, post: Post) -> bool:
        return self._distrusted.has(post) or post.writer in self._distrusted.accounts


def claim_tokens(member: Member) -> list[int]:
    return [*member.terms, *member.style, *_shapes(member.post.text)]


@lru_cache(CACHED)
def _shapes(text: str) -> tuple[int, ...]:
    return tuple(mark(name) for name, pattern in _SHAPES.items() if pattern.search(text, 0, READ))


def _first_by_writer(members: list[Member]) -> list[Member]:
    first: dict[str, Member] = {}
    for member in members:
        first.setdefault(member.post.writer, member)
    return list(first.values())


def _counted(members: list[Member], names: Iterable[str] = ()) -> Signal:
    """One alone corroborates nothing."""
    return Signal(log(min(len(members) or 1, MANY)), members, list(names))
