"""What the tokeniser drops or cannot see: phrases that deny, and the shape of a post."""

import re
from functools import lru_cache
from zlib import crc32

from tipwire.messages import Member
from tipwire.text import TERMS, TOKENS

CACHED = 1 << 13
READ = 600  # characters: a long post is judged by how it begins

_DENIAL_WORD = re.compile("fake|false|hoax|true|truth|real|debunk|fabricat|happen|lie|rumo")
_DENIAL = re.compile(
    r"""
    (?:\b(?:is|are|was|were|its|thats)|['’]s)\ (?:(?:an?|all|just|totally|completely|clearly)\ ){0,2}
        (?:fake|false|hoax|untrue|lie|fabricated)(?:\ (?:news|alarm|reports?))?(?:\ ?[^\w\s?]|$|\ (?:and|but|says?)\b)
    | (?:^|[.!]\ )(?:@\w+\ )*\#?(?:fake|false|hoax)(?:\ news)?(?:[.,:!]|$)
    | (?:\bnot|n['’]t|\bisnt)\ (?:true|real)\b(?!\ ?\?)
    | \b(?:no\ truth|debunked|never\ happened|(?:false|fake)\ rumou?rs?)\b
    """,
    re.VERBOSE,
)
_WISH = re.compile(r"\b(?:hop(?:e|ing)|wish|pray|tell me|please (?:say|let)|if|whether)[^.!?]{0,30}$")


def _marks(**patterns: str) -> dict[int, re.Pattern[str]]:
    """Each mark is one more style token."""
    return {TERMS + crc32(f"<{name}>".encode()) % (TOKENS - TERMS): re.compile(it) for name, it in patterns.items()}


_SHAPES = _marks(link="https?:", number=r" \d", quotation='["“]', colon=": ", label=r"^\W*[A-Z]{4}", brief="^.{0,80}$")
_DOUBTS = _marks(
    negation=r"\b(?:not|no|never|nope|isnt|dont|didnt)\b|n['’]t",
    falsehood=r"\b(?:fake|false|hoax|untrue|lies?|lying|liars?|wrong|incorrect|bullshit|bs|rubbish|nonsense|mislead)",
    proof=r"\b(?:source|proof|evidence|confirm|unconfirm|verif|rumou?r|specul|facts?\b)",
)


@lru_cache(CACHED)
def calls_false(text: str) -> bool:
    """Whether it says outright that something is false. A report of fake passports does not, nor does a hope."""
    lowered = text[:READ].lower()
    denial = _DENIAL_WORD.search(lowered) and _DENIAL.search(lowered)
    return denial is not None and not _WISH.search(lowered, 0, denial.start())


def claim_tokens(member: Member) -> list[int]:
    return [*member.terms, *member.style, *_shapes(member.post.text)]


def reply_tokens(member: Member) -> list[int]:
    return [*member.terms, *member.style, *_doubts(member.post.text)]


@lru_cache(CACHED)
def _shapes(text: str) -> tuple[int, ...]:
    return tuple(token for token, pattern in _SHAPES.items() if pattern.search(text, 0, READ))


@lru_cache(CACHED)
def _doubts(text: str) -> tuple[int, ...]:
    """Twice over, as each stands for many words."""
    lowered = text[:READ].lower()
    return 2 * tuple(token for token, pattern in _DOUBTS.items() if pattern.search(lowered))
