"""How English posts say that something is untrue."""

from tipwire.language.english import reports
from tipwire.language.patterns import Rule

_STRETCH = r"(?:[^.!?|;]|\.(?! |$)){3,140}"  # to the end of the sentence
_SHORT = r"(?:[^.!?|;:]|\.(?! |$)){3,100}?"
_START = r"(?:^|(?<=[.!?|;:] ))"
_REPORT_WORDS = "report reports rumor rumors rumour rumours claim claims speculation story stories suggestions"
_REPORTS = rf"(?:{_REPORT_WORDS.replace(' ', '|')})"
_UNTRUE = (
    r"(?:(?:\w+ly|all|just|an?) ){0,2}['\"#]?"
    r"(?:false|untrue|unfounded|baseless|incorrect|inaccurate|fake|hoax|bogus|fabricated|erroneous|debunked"
    r"|not (?:true|correct|accurate))\b(?! ?\?| flag)"
)
_UNTRUE_WORDS = (
    "false untrue unfounded baseless incorrect inaccurate fake hoax bogus fabricated erroneous debunked "
    "true correct accurate"
)
_IS = r"(?:is|are|was|were|ha(?:s|ve) (?:been|proved)|proved|(?:turn(?:s|ed) out|appears?|found|confirmed) to be)"
_NOT_A_CLAIM = (  # what is refused, or is a charge in court
    r"(?:(?:an?|the|all|any|his|her|their|its|\w+) )?(?:bail|entry|access|visas?|asylum|parole|negligence"
    r"|blame|liability|charges?|counts?"
    r"|wrongdoing|guilt|murder\w*|manslaughter|rap(?:e|ing)|assault\w*|abus\w+|fraud|requests?|appeals?|motions?"
    r"|permi\w+|rights?|justice|service|aid|help|care|treatment|fund\w+|benefits|coverage|climate|warming|science"
    r"|holocaust|goals?|penalty|win|victory|chance|insurance|people|ppl|their|either|anything)\b"
)
_NOT_A_DENIAL = (  # "no injuries" and "no word yet" contradict nobody
    r"(?:(?:\w+ ){0,2}(?:injur|death|casualt|fatalit|damage|tsunami|threat|danger|risk|arrest)"
    r"|one\b|word|news|info|detail|comment|need|plan|way|more|longer|further|new\b|immediate|time|reason|power|school"
    r"|reports?|survivor|signs?|change|doubt|motive|decision|deal|problem|place|room|excuse|justif)"
)
_HAPPENING = r"(?:explosion|blast|bomb|attack|shooting|shooter|gunman|shots fired|fire|crash|collapse|earthquake)"
_AUTHORITY_SAYS = rf"\b(?:{reports.AUTHORITY}(?: now)?(?::| sa(?:y|ys|id)| insists?)|confirm(?:s|ed)?)(?: that)?"

DENIALS = (
    Rule(
        rf"\b{_REPORTS} (?:of|that|about|on|regarding|saying|claiming) ({_SHORT}) {_IS} {_UNTRUE}",
        _UNTRUE_WORDS,
        _REPORT_WORDS,
    ),
    Rule(
        rf"{_START}(?:@\w+ )*(?:(?:[^.!?|;:]{{0,80}}\b(?:the|these|those|this|that|says?) )?"
        rf"((?:[\w'#-]+ ){{0,4}}?)){_REPORTS} (?:{_IS} |['\"]){_UNTRUE}",
        _UNTRUE_WORDS,
        _REPORT_WORDS,
    ),
    Rule(
        r"(?<!was )(?<!were )(?<!been )\b(?:den(?:y|ies|ied|ying)|dismiss(?:es|ed)?|refut(?:es?|ed)|debunks?|quash\w*"
        rf"|reject(?:s|ed)?|retract(?:s|ed)?) (?:[\w'-]+ ){{0,2}}?(?:reports|rumou?rs?|(?:report|claims?)(?= of| that))"
        rf"\b(?: (?:of|that|about))?({_STRETCH})?",
        "deny denies denied denying dismiss dismisses dismissed refute refutes refuted debunk debunks quash quashes "
        "quashed reject rejects rejected retract retracts retracted",
        _REPORT_WORDS,
    ),
    Rule(
        rf"\b(?:denies|{reports.AUTHORITY} (?:ha(?:s|ve) |\w+ly )?den(?:y|ied)|denied(?= that| there))"
        rf" (?!{_NOT_A_CLAIM}|(?:to|by|in|for|at|him|them|me|us|you)\b|(?:it|this)\W*$)(?:that )?({_STRETCH})",
        "deny denies denied",
    ),
    Rule(
        rf"\b(?:contrary to|despite) (?:[\w'-]+ ){{0,3}}?(?:reports|rumou?rs)\b(?: to the contrary)?"
        rf"(?=[^.!?|]*(?:\bnot?\b|n't))({_STRETCH})"
        rf"|\bcontrary to (?:[\w'-]+ ){{0,3}}?(?:reports|rumou?rs)\b({_STRETCH})?",
        "contrary despite",
        "reports rumors rumours",
    ),
    Rule(
        rf"\b(?:no truth (?:to|in) (?:the )?{_REPORTS} |(?:false|erroneous|incorrect) (?:reports?|rumou?rs?) "
        rf"(?:circulating )?(?:online |on social media )?(?=of|that|about)|not true (?=that))"
        rf"(?:of |that |about )?({_STRETCH})",
        "truth false erroneous incorrect true",
    ),
    Rule(
        rf"{_AUTHORITY_SAYS} (?:there (?:is|was|are|were|has been|have been) no|there's no"
        r"|no(?= second| other (?:shoot|gun|bomb)| (?:shots|bomb|explosi\w+|gunman|shooter|shooting|hostages?)\b))"
        rf" (?!{_NOT_A_DENIAL})(?:evidence (?:of|that) )?({_STRETCH})"
        rf"|\bcan confirm (?:that )?(?:there (?:is|was|are|were) )?no (?!{_NOT_A_DENIAL})({_STRETCH})",
        "say says said insist insists confirm confirms confirmed police officials",
        "no",
    ),
    Rule(
        rf"{_START}(?:there (?:is|was|has been) )?no ({_HAPPENING} (?:at|in|on|near)\b{_SHORT})"
        rf", (?:(?:\w+ )?{reports.AUTHORITY} (?:sa(?:y|ys|id)|confirms?)|(?:says?|according to) {reports.AUTHORITY})\b",
        "say says said confirm confirms according",
        "no",
    ),
    Rule(
        rf"{_START}(?:@\w+ )*(?:[^.!?|;:]{{0,60}} (?:says?|said) )?"
        rf"((?:(?!(?:this|that|it|i|your?|we)\b)[\w'#-]+ ){{1,14}}?){_IS} (?:an? )?"
        r"(?:hoax|false alarm|unfounded|untrue)\b(?! ?\?)",
        "hoax false unfounded untrue",
    ),
    Rule(rf"\b(toll(?: {_SHORT})?) {_IS} {_UNTRUE}", _UNTRUE_WORDS, "toll"),
)
REFUTES = Rule(
    r"""(?x)
    (?:\b(?:is|are|was|were|its|thats)|['’]s)\ (?:(?:an?|all|just|totally|completely|clearly)\ ){0,2}
        (?:(?:hoax|untrue|fabricated)\b(?!\ ?\?)
        | (?:fake|false|lie)(?:\ (?:news|alarm|reports?))?(?:\ ?[^\w\s?]|$|\ (?:and|but|says?|according)\b))
    | (?:^|[.!]\ )(?:@\w+\ )*\#?(?:fake|false|hoax)(?:\ news)?(?:[.,:!]|$)
    | (?:\bnot|n['’]t|\bisnt)\ (?:true\b(?!\ ?\?|\ \#?(?:love|friends?|fans?|muslims?|christians?|islam))
        |real(?:\ ?[^\w\s?]|$|\ (?:and|but|though|people|guys)\b))
    | \bden(?:y|ies|ied)\ (?:the\ |\w+\ )?(?:reports?|rumou?rs?)\b
    | \b(?:no\ truth(?!\ in\ (?!th|it|rumo|report))|(?<!not\ )(?<!who\ )debunked
        |never\ happened(?!\ (?:before|to|in|here|since|until|again|if|without)\b)|(?:false|fake)\ rumou?rs?)\b
    """,
    "fake false hoax untrue fabricated lie true real deny denies denied truth debunked happened",
)
WISH = Rule(r"\b(?:hop(?:e|ing)|wish|pray|tell me|please (?:say|let)|if|whether|confirm n?or)[^.!?]{0,30}$")
ABOUT_TRUTH = Rule("fake|false|hoax|tru[et]|real|den[iy]|debunk|fabricat|happen|lie")
BELIEVES = Rule(
    r"(?:\bnot?|n['’]t) (?:a )?(?:hoax|fake|false)\b"
    r"|\b(?:people|they|who|those) sa(?:y|ys|ying|id)\b"
    r"|\bcan(?:['’]?t|not) (?:be (?:true|real)|believe)"
)
NO_EFFECT = Rule(
    r"(?:\b(?:do|does|did|can|could|will|would|is|are) ?not|n't|\bnever|\bno (?:\w+ )?(?:evidence|proof)\b[^.!?]{0,80})"
    r" (?!only)(?:\w+ )?(?:cur(?:e|ing)|prevent|protect|kill|treat|spread|caus|transmit|carr[yi]|contain|alter)"
)
