"""How English posts give a toll, deny and doubt."""

import re

from tipwire.language.claims import Rules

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
_DOUBTS = {
    "negation": re.compile(r"\b(?:not|no|never|nope|isnt|dont|didnt)\b|n['’]t"),
    "falsehood": re.compile(
        r"\b(?:fake|false|hoax|untrue|lies?|lying|liars?|wrong|incorrect|bullshit|bs|rubbish|nonsense|mislead)"
    ),
    "proof": re.compile(r"\b(?:source|proof|evidence|confirm|unconfirm|verif|rumou?r|specul|facts?\b)"),
}

RULES = Rules(
    cues=_CUES,
    tolls=_TOLLS,
    numbers=_NUMBERS,
    vague=frozenset(_VAGUE),
    denies=_DENIES,
    refutes=_REFUTES,
    wishes=_WISH,
    about_truth=_ABOUT_TRUTH,
    affirms=_BELIEVES,
    doubts=_DOUBTS,
)
