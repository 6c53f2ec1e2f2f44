"""How a story's crowd feels: its replies, quotes and reactions, at one vote an author."""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import pairwise
from zlib import crc32

import Stemmer

from tipwire.core.events import Sentiment
from tipwire.core.messages import TERMS, Member
from tipwire.language import Language
from tipwire.language.subwords import subwords
from tipwire.models.linear import Classes

MOODS = ("negative", "neutral", "positive")
MIN_VOTERS, MAX_VOTERS = 15, 100  # one vote in three is wrong, so fewer show no mood
MAX_NEWS = 0.5  # a post that scores less as news is a reaction
MAX_LENGTH = 400  # characters: a long post is judged by how it begins
NEGATED = 1 << 19  # flipped in the token of a word that follows a negation
NEGATION_SPAN = 3  # words
NEGATIONS = """not no never nothing nobody without cannot cant dont doesnt didnt isnt arent wasnt werent wont aint
wouldnt couldnt shouldnt havent hasnt"""

_WORD = re.compile(r"(?:https?:|www\.)\S*|@\w+|&\w+;|([a-z][a-z']*|[:;=]-?[()dp/](?!\w)|[!?.,]|[☀-➿🌀-🫿])")
_WISH = re.compile(
    r"(?<!s)pray|🙏|\b(?:condolences?|sympath(?:y|ies)|r\.?i\.?p|rest in peace|god (?:bless|help|be with)|godspeed"
    r"|get well|(?:stay|keep|be|are|is) (?:safe|strong)|(?:my|our|and) (?:thoughts|hearts?)|thoughts (?:are|go|with|to)"
    r"|thinking (?:of|about) (?:you|all|every\w+|th\w+)|(?:hope|hoping) (?:that )?(?:every\w+|all|they|you|no ?one)"
    r"|sending (?:\w+ ){0,3}(?:love|hugs|strength)|(?:best|good|well) wishes|speedy recovery)\b"
)
_stem = Stemmer.Stemmer("en", 0).stemWord


def crowd_sentiment(sample: list[Member], language: Language) -> Sentiment | None:
    """None in a language with no model, and for a crowd too small to have shares."""
    judge = _judge(language)
    if judge is None or len(texts := _latest_words(sample)) < MIN_VOTERS:
        return None
    votes = list(map(judge, texts))
    positive, neutral, negative = (round(votes.count(vote) / len(votes), 3) for vote in (1, 0, -1))
    return Sentiment(positive, neutral, negative, len(votes), _shift(votes))


def vote(model: Classes, text: str) -> int:
    """-1 for a negative text, 0 for a neutral one and 1 for a positive one. A prayer or a wish is not positive."""
    tokens = subwords(text) if model.subwords else features(text)
    if not tokens:
        return 0
    scores = model.text_scores(tokens)
    mood = scores.index(max(scores)) - 1
    return 0 if mood > 0 and _WISH.search(text[:MAX_LENGTH].lower()) else mood


def features(text: str) -> list[int]:
    """The text's distinct hashed stems, marks and emoji, and pairs of them."""
    words = list(map(word_token, filter(None, _WORD.findall(text[:MAX_LENGTH].lower().replace("’", "'")))))
    pairs = [(first * 1_000_003 + second) % TERMS for first, second in pairwise(words)]
    return list(dict.fromkeys((words if _NEGATIONS.isdisjoint(words) else _negate(words)) + pairs))


@lru_cache(1 << 15)
def word_token(word: str) -> int:
    return crc32(_stem(word.replace("'", "")).encode()) % TERMS


_NEGATIONS = frozenset(map(word_token, NEGATIONS.split()))
_STOPS = frozenset(map(word_token, [*"!?.,", "but"]))


def _negate(words: list[int]) -> list[int]:
    marked, left = [], 0
    for word in words:
        left = 0 if word in _STOPS else left
        marked.append(word ^ NEGATED if left > 0 else word)
        left = NEGATION_SPAN if word in _NEGATIONS else left - 1
    return marked


def _latest_words(sample: list[Member]) -> list[str]:
    """The last text of each of the crowd's latest authors, newest first."""
    reactions = [member.post for member in reversed(sample) if not member.copy and _reacts(member)]
    texts: dict[str, str] = {}
    for post in reactions:
        if post.text and not post.is_repost:
            texts.setdefault(post.author, post.text)
    return list(texts.values())[:MAX_VOTERS]


def _reacts(member: Member) -> bool:
    return bool((member.news is not None and member.news < MAX_NEWS) or member.post.reply_to or member.post.quote_of)


def _shift(votes: list[int]) -> float:
    """The mean of the later half of the votes, which come first, less that of the earlier half."""
    half = len(votes) // 2
    return round((sum(votes[:half]) - sum(votes[-half:])) / half, 3)


@cache
def _judge(language: Language) -> Callable[[str], int] | None:
    """A text's vote, cached as the same posts come with every update."""
    path = language.model("sentiment")
    return lru_cache(1 << 14)(partial(vote, Classes.load(path, MOODS))) if path else None
