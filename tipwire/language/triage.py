"""Which posts to read first: a priority and tags for each, from the post alone.

A linear model reads the post's signs and what its language's rules find, with the same weights in every language.
In English it also reads the words.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import repeat
from math import sqrt
from typing import NamedTuple, get_args

from tipwire import models
from tipwire.core.posts import Post
from tipwire.core.story_posts import Tag
from tipwire.language import Language
from tipwire.language.claims import HazardKind
from tipwire.language.figures import Kind
from tipwire.language.patterns import READ, cue_words
from tipwire.language.signs import SIGNS, sign_reader
from tipwire.language.voices import Basis
from tipwire.models.linear import Classes, logistic

URGENT = 0.5  # the priority from which a post is urgent
CALL_FOR_HELP = 0.9  # the least priority of one, and the most of any other post
REPORT = 0.35  # the least priority of a post with one of these tags:
REPORT_TAGS = ("casualties", "evacuation", "damage", "warning")
HEADLINE = 0.6  # the news score from which a post reads like one
FIRST_PERSON = frozenset(b"i im me my here".split())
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

_SIGN_TOKENS = {sign: token for token, sign in enumerate(SIGNS)}
_FINDING_TOKENS = {finding: token for token, finding in enumerate(FINDINGS, len(SIGNS))}


class Triage(NamedTuple):
    priority: float  # from 0 to 1
    tags: tuple[Tag, ...]


class Reading(NamedTuple):
    findings: set[str]
    features: dict[int, float]  # by the model's token
    may_witness: bool  # the model knows eyewitnesses only of natural hazards, and only by their words


def triage(posts: Sequence[Post], language: Language) -> list[Triage]:
    """One for each post, whatever others come with it. Many at once are quicker."""
    found = dict.fromkeys([post.text for post in posts], Triage(0.0, ()))  # most of a large story's posts are copies
    if posts and sign_reader(language):
        found = dict(zip(found, judge(read(list(found), language), _shipped()), strict=True))
    return [_with_media(post, found[post.text]) for post in posts]


def read(texts: Sequence[str], language: Language) -> list[Reading]:
    texts = [text[:READ] for text in texts]
    reader = sign_reader(language)
    signs = reader.count(texts) if reader else [{} for _ in texts]
    findings = [_findings(text, language) for text in texts]
    words = map(language.tokenise, texts) if language.code == "en" else [None] * len(texts)
    return list(map(_reading, texts, signs, findings, words, repeat(language)))


def judge(readings: Sequence[Reading], model: Classes) -> list[Triage]:
    return list(map(_judged, readings, model.many_scores([reading.features for reading in readings])))


def _reading(
    text: str, signs: Mapping[str, int], findings: set[str], words: list[int] | None, language: Language
) -> Reading:
    features = {_SIGN_TOKENS[sign]: sqrt(count) for sign, count in sorted(signs.items())}
    for finding in sorted(findings):
        features[_FINDING_TOKENS[finding]] = 1.0
    if tokens := [token for token in words or () if token >= SHARED]:
        features.update(zip(tokens, repeat(1 / sqrt(len(tokens)))))
    return Reading(findings, features, words is not None and "hazard" in signs and _is_personal(text, words, language))


def _is_personal(text: str, words: list[int], language: Language) -> bool:
    """A headline tells of the same things as a witness does, but not in the first person."""
    news = language.weights("filter")
    return not FIRST_PERSON.isdisjoint(cue_words(text)) or news is None or news.probability(words) < HEADLINE


def _judged(reading: Reading, log_odds: list[float]) -> Triage:
    tags = _tags(reading, log_odds)
    score = logistic(log_odds[0])
    least = _least_priority(tags, reading.findings) + (1 - CALL_FOR_HELP) * score  # the score breaks ties
    return Triage(round(max(least, CALL_FOR_HELP * score), 4), tags)


def _tags(reading: Reading, log_odds: list[float]) -> tuple[Tag, ...]:
    likely = {name for name, odds in zip(SCORES, log_odds, strict=True) if odds > 0}
    if not reading.may_witness:
        likely.discard("eyewitness")
    if not (likely or reading.findings):
        return ()
    return tuple([tag for tag, sure in SETTLED_BY.items() if tag in likely or sure & reading.findings])


def _least_priority(tags: tuple[Tag, ...], findings: set[str]) -> float:
    if "help" in tags:
        return CALL_FOR_HELP
    if findings & IN_FORCE:
        return URGENT
    return REPORT if any(map(REPORT_TAGS.__contains__, tags)) else 0.0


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
