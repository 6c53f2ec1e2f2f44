"""How English posts cite officials, bear witness, pass on hearsay, and doubt."""

from tipwire.language.english.reports import AUTHORITIES, AUTHORITY
from tipwire.language.patterns import Rule, any_of
from tipwire.language.voices import VoiceRules

_GAP = r"(?: (?:[\w'#-]+|\w{1,3}(?:\.\w)*\.?)){0,3}?"  # it crosses the dot of "Gov.", and not a sentence's end
_SAYS = any_of(
    "says? said confirms? confirmed announces? announced warns? warned reports? den(?:y|ies|ied) tells? told"
)
_NEWS = r"(?:news|video|pic|photo|footage|tweet|post|report|story|article|tv|movie|film|show|trailer|headline)"

_HOME = any_of("house home apartment flat building office street basement bed room windows? yard porch balcony roof")

_HEARSAY = Rule(
    r"\b(?:unconfirmed|unverified|rumou?r(?:s|ed)?|apparently|supposedly|if (?:this is )?true|is it true|word is"
    r"|(?:i'?m|we'?re|i am|just|i) hear(?:d|ing) (?:that|about|reports?|there)|^hearing|(?:they'?re|people are) saying"
    r"|my (?:\w+ ){1,6}?(?:says|said|told me))\b",
    "unconfirmed unverified rumor rumors rumored rumour rumours rumoured apparently supposedly true word heard hearing "
    "saying my",
)
_OFFICIAL = Rule(
    rf"\b{AUTHORITY}(?:{_GAP} {_SAYS}\b|: )|(?:\b(?:says?|said|according to|confirmed by|per){_GAP}|[:-]) {AUTHORITY}"
    r"\b(?! \w+ (?:is|was|has|will|should)\b)",
    AUTHORITIES,
)
_WITNESS = Rule(
    r"\b(?:(?:i|we) (?:just|can|could|all) (?!heard (?:the|an?) (?:\w+ ){1,2}(?:\w{3,}ed|has|is|was)\b)"
    r"(?:saw|see|heard|hear|smell)"
    rf"(?! (?:you|that (?:you|the|an?|there)|on|why|how|what|if|about|it coming)\b|{_GAP} {_NEWS})"
    r"|(?:^|(?:i|we|just|definitely|def) )(?:felt|experienced|(?:can|could) feel) (?:it|that|the|an?|my first)\b"
    r"|(?:any(?:one|body)|y'?all)(?: else)?(?: just)? (?:feel|felt|hear) (?:that|the|an?)\b"
    rf"|(?:outside|from|out(?: of)?) (?:my|our) (?:\w+ )?{_HOME}"
    rf"|(?:my|our) (?:whole |entire )?{_HOME} (?:\w+ ){{0,2}}"
    r"(?:sh[ao]+k\w*|rattl\w+|sway\w+|flood\w+|under ?water|on fire|burn\w+|evacuated)"
    rf"|(?:shook|rattled|flooded|flooding|water|smoke) (?:\w+ ){{0,3}}(?:my|our) (?:whole )?{_HOME}"
    r"|(?:i'?m|i am|we'?re|we are) (?:\w+ )?(?:at the scene|on the scene|being evacuated|evacuating|on lockdown)"
    r"|(?:i|we) (?:was|were|got|have been|had to be) evacuated|we (?:just )?had an? (?:\w+ )?(?:earth)?quake"
    r"|in front of (?:me|us)|woke (?:me|us) up|woken (?:up )?by)\b",
    "i im we were my our me us felt experienced feel hear woken",
)

_NEGATES = Rule(
    r"(?:\b(?:is|are|was|were|has|have|had|did)(?:n'?t| not| never)|(?<=[a-z]{3}) not(?= \w+(?:ing|ed)\b| dead\b)"
    r"|\bthere(?:'s| is| was| are| were| has been| have been) no)"
    r"(?: (?:been|any|actually|really))* ([\w#-]+)\b(?![^.!|]*(?:\byet\b|\?))",
    "no not never isn aren wasn weren hasn haven hadn didn isnt arent wasnt werent hasnt havent didnt",
)
_DETAIL = Rule(
    r"\b(?:second|third|2nd|3rd|another|other|more|further|additional|multiple|responsib\w+|involve\w+|role|behind"
    r"|link\w*|connect\w+|relat\w+|caus\w+|blame|terror\w*|deliberate\w*|injur\w+|casualt\w+|fatalit\w+|deaths|toll"
    r"|fault|neglig\w+|kn[eo]w(?:ing|ledge)?|unsafe"
    r"|damage|threat|danger|\d+ (?:\w+ )?(?:dead|killed|died|people))\b"
)

_DOUBTS = {
    "negation": r"\b(?:not|no|never|nope|isnt|dont|didnt)\b|n't",
    "falsehood": r"\b(?:fake|false|hoax|untrue|lies?\b|lying|liars?|wrong|incorrect|inaccura|bullshit|bs\b|rubbish"
    r"|nonsense|mislead|debunk|myth|photoshop|fabricat|made up|bogus|crap\b|bollocks|[md]isinform|propaganda)",
    "proof": r"\b(?:source|proof|evidence|confirm|unconfirm|verif|rumou?r|specul|facts?\b)",
    "opens with no": r"^\W*(?:(?:u+[mh]+|er+m?|actually|sorry)\W+)?"
    r"(?:no|nope|nah|not|wrong|false|incorrect)\b(?! words)",
    "is not": r"\b(?:it|that|this|he|she|they|there)(?:'?s|'re)? not\b|\b(?:is|was|are|were|did|has)(?:n'?t| not)\b",
    "stop": r"\b(?:stop|quit|don'?t|do not)\W+(?:\w+ )?(?:spread|report|tweet|post|ly|lie|specul|shar|mak|say|jump)"
    r"|\b(?:retract|(?:delete|correct) (?:this|your)|get your facts|check your|fact.?check|take (?:this|it) down)",
    "bad reporting": r"\b(?:irresponsible|journalis[mt]|reporting|(?:scare|fear.?)mong|sensational|credib)",
    "insult": r"\b(?:idiot|stupid|moron|dumb|shut up|stfu|ridiculous|delusional|shame on|ignorant|pathetic)",
    "unconfirmed": r"\b(?:unconfirmed|unverified)|(?:\b(?:not|no|nothing|zero)|n't)(?: \w+){0,2} "
    r"(?:confirm|verif|evidence|proof|report)",
    "disbelief": r"(?:\bnot|n't|\bisnt) (?:\w+ )?(?:true|real|correct|accurate|the case|what|according|happen|buy)\b"
    r"|\bdon'?t believe|\bdoubt|\byeah right",
    "contrast": r"\b(?:actually|in fact|contradict|different|instead|clearly|only|just an?)\b",
    "feeling": r"\b(?:pray|thoughts|hope|rip|sad|thank|god|omg|safe|horrible|terrible|awful|agree|yes|exactly)",
}

RULES = VoiceRules(
    bases=(("hearsay", _HEARSAY), ("official", _OFFICIAL), ("eyewitness", _WITNESS)),
    negates=_NEGATES,
    detail=_DETAIL,
    picture=Rule(r"\b(?:photos?|photographs?|pics?|pictures?|images?|videos?|footage|clips?)\b"),
    hedges="breaking update developing report reportedly unconfirmed confirmed source claim alleged allegedly "
    "apparently appears possible possibly believed feared rumour rumor hearing witnesses media according says said "
    "told official statement live video photo",
    doubts={name: Rule(pattern) for name, pattern in _DOUBTS.items()},
    quoted=Rule(r"""(?m)["“]@\w+:.*?(?:["”]|$)|\b[RM]T @\w+.*|^>.*|@\w+"""),
)
