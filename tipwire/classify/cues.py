"""What the tokeniser drops or cannot see: the shape of a post, and words of doubt."""

import re
from functools import lru_cache
from zlib import crc32

from tipwire.claims import READ
from tipwire.messages import Member
from tipwire.text import TERMS, TOKENS

CACHED = 1 << 13


def _marks(**patterns: str) -> dict[int, re.Pattern[str]]:
    """Each mark is one more style token."""
    return {TERMS + crc32(f"<{name}>".encode()) % (TOKENS - TERMS): re.compile(it) for name, it in patterns.items()}


_SHAPES = _marks(link="https?:", number=r" \d", quotation='["“]', colon=": ", label=r"^\W*[A-Z]{4}", brief="^.{0,80}$")
_DOUBTS = _marks(
    negation=r"\b(?:not|no|never|nope|isnt|dont|didnt)\b|n['’]t",
    falsehood=r"\b(?:fake|false|hoax|untrue|lies?|lying|liars?|wrong|incorrect|bullshit|bs|rubbish|nonsense|mislead)",
    proof=r"\b(?:source|proof|evidence|confirm|unconfirm|verif|rumou?r|specul|facts?\b)",
)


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
