"""What an English post claims: a toll, or that something is false."""

import re
from functools import lru_cache

from msgspec import Struct

READ = 600  # characters: a long post is read by how it begins

_WORDS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_NUMBERS = {word: number for number, word in enumerate(f"{_WORDS} eighteen nineteen twenty".split(), 1)}
_VAGUE = {"dozens": 24, "hundreds": 200, "thousands": 2000}  # at the least
_NUMBERS |= {"thirty": 30, "forty": 40, "fifty": 50} | _VAGUE
_NUMBER = (
    r"(?=[\ddefhnost])(?<![/:#@$-])(?<!\d[.,])(?<!\bno )(?<!aged )(?<!flight )(?<!covid )(?<!\bin (?=\d{4}))"
    rf"(\d{{1,3}}(?:,\d{{3}})+|\d{{1,6}}|{'|'.join(_NUMBERS)})\+?(?![\w%]|[.,:/]\d|-\w)"
    r"(?! (?:years?|yrs?|months?|weeks?|days?|hours?|minutes?|miles?|km|percent|[ap]m|\w*quake)\b)"
)
_PEOPLE = (
    r"people|persons|children|kids|(?:wo|police|fire|gun|fisher)?men|police|crew|others|troops|victims|pupils"
    r"|(?!turnovers|errors|fingers|shoulders|quarters|corners)\w+(?:[eo]r|ian|ist|[ae]nt|im|el|an)s"
)
_BETWEEN = (
    rf"(?: (?:{_PEOPLE}|of|more|now|are|were|is|was|ha(?:s|ve)|been|found|\w+ly|reported|confirmed|feared)){{0,4}}"
)
_ROUGHLY = r"(?:at least |over |more than |nearly |about |up to |some )?"
_REACHES = r".{0,50}? (?:to|at|hits|reaches|tops|passes|is|now|of)"
_NO_OBJECT = r"(?! (?:them|him|me|you|it|my|y?our|their|his|her|us(?! (?:\w+ )?sa[yi]))\b)"  # "2 fouls hurt them"
_TOLLS = {
    "dead": re.compile(
        rf"\b(?:{_NUMBER}(?:{_BETWEEN} (?:dead|killed{_NO_OBJECT}|died?|deaths|fatalities)| lives)\b"
        rf"|(?:kill(?:s|ed|ing)?|death toll(?::|{_REACHES})?) {_ROUGHLY}{_NUMBER})"
    ),
    "injured": re.compile(
        rf"\b(?:{_NUMBER}{_BETWEEN} (?:injured|wounded|hurt(?! the\b))\b{_NO_OBJECT}"
        rf"|(?:injur|wound)(?:e?s|ed|ing) {_ROUGHLY}{_NUMBER})"
    ),
}

# A pattern is tried only on a text that has one of its cues, which are far quicker to find.
_CUES = {
    **dict.fromkeys(["dead", "death", "kill", "die", "fatal", "lives"], "dead"),
    **dict.fromkeys(["injur", "wound", "hurt"], "injured"),
    **dict.fromkeys(["fake", "false", "hoax", "true", "truth", "t real", " lie", "deny", "denie"], "denial"),
    **dict.fromkeys(["debunk", "fabricat", "never happ"], "denial"),
}

_DENIES = re.compile(r"\bden(?:y|ies)\b|(?<!was )(?<!were )\bdenied\b")
_REFUTES = re.compile(
    r"""
    (?:\b(?:is|are|was|were|its|thats)|['’]s)\ (?:(?:an?|all|just|totally|completely|clearly)\ ){0,2}
        (?:(?:hoax|untrue|fabricated)\b(?!\ ?\?)
        | (?:fake|false|lie)(?:\ (?:news|alarm|reports?))?(?:\ ?[^\w\s?]|$|\ (?:and|but|says?|according)\b))
    | (?:^|[.!]\ )(?:@\w+\ )*\#?(?:fake|false|hoax)(?:\ news)?(?:[.,:!]|$)
    | (?:\bnot|n['’]t|\bisnt)\ (?:true|real)\b(?!\ ?\?)
    | \bden(?:y|ies|ied)\ (?:the\ |\w+\ )?(?:reports?|rumou?rs?)\b
    | \b(?:no\ truth|debunked|never\ happened|(?:false|fake)\ rumou?rs?)\b
    """,
    re.VERBOSE,
)
_WISH = re.compile(r"\b(?:hop(?:e|ing)|wish|pray|tell me|please (?:say|let)|if|whether)[^.!?]{0,30}$")
_ABOUT_TRUTH = re.compile("fake|false|hoax|tru[et]|real|den[iy]|debunk|fabricat|happen|lie")
_BELIEVES = re.compile(
    r"(?:\bnot?|n['’]t) (?:a )?(?:hoax|fake|false)\b"
    r"|\b(?:people|they|who|those) sa(?:y|ys|ying|id)\b"
    r"|\bcan(?:['’]?t|not) (?:be (?:true|real)|believe)"
)


class Claims(Struct, frozen=True, gc=False):
    tolls: tuple[tuple[str, int], ...] = ()  # such as ("dead", 12)
    vague: tuple[tuple[str, str], ...] = ()  # the tolls that were only a word, such as ("dead", "dozens")
    refutes: bool = False  # says outright that something is false; a report of fake passports does not, nor does a hope
    denies: bool = False  # refutes, or reports that someone denies something


_NOTHING = Claims()


class Toll(Struct, gc=False):
    """The two highest figures that different writers give."""

    highest: dict[str, int] = {}

    @property
    def agreed(self) -> int:
        """The highest that two writers reach, so that one post can neither raise an alarm nor hide later ones."""
        return min(self.highest.values()) if len(self.highest) == 2 else 0

    def hear(self, writer: str, count: int) -> bool:
        """Returns whether the figure is one of the two."""
        if count <= self.highest.get(writer, self.agreed):
            return False
        self.highest = dict(sorted((self.highest | {writer: count}).items(), key=lambda item: item[1])[-2:])
        return True


@lru_cache(1 << 14)
def claims(text: str) -> Claims:
    text = text[:READ].lower()
    cued = [kind for cue, kind in _CUES.items() if cue in text]
    if not cued:
        return _NOTHING
    found = [(kind, it[1] or it[2]) for kind in _TOLLS if kind in cued and (it := _TOLLS[kind].search(text))]
    refutes = "denial" in cued and _refutes(text)
    return Claims(
        tolls=tuple([(kind, _count(number)) for kind, number in found]),
        vague=tuple([toll for toll in found if toll[1] in _VAGUE]),
        refutes=refutes,
        denies=refutes or ("denial" in cued and bool(_DENIES.search(text))),
    )


def believes(text: str) -> bool:
    """Whether it sounds like a denial, but affirms or grieves: "not a hoax", "this can't be real"."""
    text = text[:READ].lower()
    return bool(_ABOUT_TRUTH.search(text) and _BELIEVES.search(text))


def _refutes(text: str) -> bool:
    refusal = _REFUTES.search(text)
    return refusal is not None and not believes(text) and not _WISH.search(text, 0, refusal.start())


def _count(number: str) -> int:
    return _NUMBERS.get(number) or int(number.replace(",", ""))
