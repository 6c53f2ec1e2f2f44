"""Which posts to read first: a priority and tags for each, from the post alone.

A linear model reads the post's signs and what its language's rules find, with the same weights in every language.
In English it also reads the words.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from math import sqrt
from typing import NamedTuple, get_args

import numpy as np

from tipwire import models
from tipwire.core.posts import Post
from tipwire.core.story_posts import Tag
from tipwire.language import Language
from tipwire.language.claims import HazardKind
from tipwire.language.figures import Kind
from tipwire.language.patterns import CACHED, READ
from tipwire.language.signs import SIGNS, sign_reader
from tipwire.language.voices import Basis
from tipwire.models.linear import Classes, logistic

URGENT = 0.5  # the priority from which a post is urgent
CALL_FOR_HELP = 0.9  # the least priority of one, and the most of any other post
REPORT = 0.35  # the least priority of a post with one of these tags:
REPORT_TAGS = ("casualties", "evacuation", "damage", "warning")
IN_FORCE = {"tsunami", "warning", "evacuation"}  # a post with such a finding is urgent

# What the rules find that settles a tag, whatever the model says.
SETTLED_BY: dict[Tag, set[str]] = {
    "help": set(),
    "casualties": {"dead", "injured", "missing"},
    "evacuation": {"displaced", "evacuation"},
    "damage": {"destruction"},
    "warning": {"tsunami", "warning"},
    "official": {"official"},
    "eyewitness": {"eyewitness"},
}
FINDINGS = ("help", *get_args(Kind), *get_args(HazardKind), *get_args(Basis))
SHARED = len(SIGNS) + len(FINDINGS)  # the model's first tokens stand for these
SCORES = ("priority", "help", *REPORT_TAGS, "eyewitness")


class Triage(NamedTuple):
    priority: float  # from 0 to 1
    tags: tuple[Tag, ...]


class Reading(NamedTuple):
    findings: set[str]
    features: dict[int, float]  # by the model's token
    may_witness: bool  # the model knows eyewitnesses only of natural hazards, and only by their words


def triage(posts: Sequence[Post], language: Language) -> list[Triage]:
    """One for each post, whatever others come with it."""
    return [_with_media(post, _of_text(post.text[:READ], language)) for post in posts]


def read(text: str, language: Language) -> Reading:
    reader = sign_reader(language)
    signs = reader.count(text) if reader else {}
    findings = _findings(text, language)
    features = {SIGNS.index(sign): sqrt(count) for sign, count in sorted(signs.items())}
    features |= {len(SIGNS) + place: 1.0 for place, finding in enumerate(FINDINGS) if finding in findings}
    if language.code == "en":
        tokens = [token for token in language.tokenise(text) if token >= SHARED]
        features |= dict.fromkeys(tokens, 1 / sqrt(len(tokens) or 1))
    return Reading(findings, features, may_witness=language.code == "en" and "hazard" in signs)


def judge(reading: Reading, model: Classes) -> Triage:
    tokens, values = np.fromiter(reading.features, np.intp), np.fromiter(reading.features.values(), float)
    log_odds = dict(zip(SCORES, model.scores(tokens, values), strict=True))
    if not reading.may_witness:
        del log_odds["eyewitness"]
    tags = tuple(tag for tag, sure in SETTLED_BY.items() if sure & reading.findings or log_odds.get(tag, 0) > 0)
    score = logistic(log_odds["priority"])
    least = _least_priority(tags, reading.findings) + (1 - CALL_FOR_HELP) * score  # the score breaks ties
    return Triage(round(max(least, CALL_FOR_HELP * score), 4), tags)


def _least_priority(tags: tuple[Tag, ...], findings: set[str]) -> float:
    if "help" in tags:
        return CALL_FOR_HELP
    if findings & IN_FORCE:
        return URGENT
    return REPORT if any(tag in REPORT_TAGS for tag in tags) else 0.0


@lru_cache(CACHED)
def _of_text(text: str, language: Language) -> Triage:
    """Most of a large story's posts are copies."""
    return judge(read(text, language), _shipped()) if sign_reader(language) else Triage(0.0, ())


def _with_media(post: Post, found: Triage) -> Triage:
    return Triage(found.priority, (*found.tags, "media")) if post.media else found


def _findings(text: str, language: Language) -> set[str]:
    said, rules = language.claims(text), language.rules
    findings: set[str] = {figure.kind for figure in said.figures if figure.count}
    findings.update(hazard.kind for hazard in said.hazards)
    if rules and rules.asks_for_help(text):
        findings.add("help")
    if rules and (basis := rules.voices.basis(text)):
        findings.add(basis)
    return findings


@cache
def _shipped() -> Classes:
    return Classes.load(models.SHIPPED / "en" / models.TRIAGE, SCORES)
