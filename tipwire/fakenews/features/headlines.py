"""Whether a text's headline, its first line, is about its body. Bait's often is not."""

import regex

WORDS = range(3, 25)  # in a headline
PIECE = 4  # letters, so that a word still matches in another of its forms
LITTLE = (0.25, 0.5)  # shares of a headline's pieces that the body repeats

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


def mismatch(text: str) -> list[float]:
    """For each share in LITTLE: 1 if the body repeats none of the headline, falling to 0 at that share.

    So a text without a headline is like one whose headline fits, and a model learns nothing from having one.
    """
    repeated = _repeated(text)
    return [max(0.0, 1 - repeated / share) for share in LITTLE]


def _repeated(text: str) -> float:
    headline, _, body = text.partition("\n")
    if len(body) < 2 * len(headline) or len(headline.split()) not in WORDS:
        return 1.0
    words, body = _WORD.findall(headline.lower()), body.lower()
    pieces = [word[at : at + PIECE] for word in words for at in range(len(word) - PIECE + 1)]
    return sum(piece in body for piece in pieces) / len(pieces) if pieces else 1.0
