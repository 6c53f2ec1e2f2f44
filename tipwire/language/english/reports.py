"""How English posts tell of hazards and developments, and how those sound that report nothing."""

from tipwire.core.events import Turn
from tipwire.language.claims import HazardKind
from tipwire.language.english.figures import PAST
from tipwire.language.english.numbers import COUNT
from tipwire.language.patterns import Rule, any_of

AUTHORITIES = (
    "police officials official authorities sheriff mayor governor gov govt government president minister ministry pm "
    "premier prosecutor prosecutors coroner fbi army military pentagon spokesman spokeswoman spokesperson chief "
    "commissioner embassy un usgs fema ntsb nypd lapd rcmp pd council agency department dept hospital secretary"
)
AUTHORITY = any_of(AUTHORITIES)
_GAP = r"(?: [\w'#-]+){0,3}?"

# Hazards

_BUILDINGS = any_of("homes houses buildings structures properties dwellings")
_DESTROYED = any_of("destroyed razed flattened levell?ed gutted burn(?:ed|t) lost collapsed washed_away uninhabitable")
_DESTROYS = any_of("destroy(?:s|ed|ing)? raz(?:es|ed) flatten(?:s|ed)? level(?:s|l?ed) gut(?:s|ted) burn(?:s|ed|t)")
_DESTRUCTION = (
    "destroy destroys destroyed destroying razes razed flatten flattens flattened levels leveled levelled guts gutted "
    "burns burned burnt lost collapsed washed uninhabitable wiped"
)
_PLACES = any_of("towns? city cities villages? neighbou?rhoods? communit(?:y|ies)")
_MAGNITUDE = r"(?<![\d.])(\d\.\d)(?![\d%]|\.\d| ?(?:km|mi|million))"

HAZARDS: tuple[tuple[HazardKind, Rule], ...] = (
    (
        "tsunami",
        Rule(
            r"\btsunami (?:warnings?|alerts?|hits?|strikes|struck|waves? (?:hit|observed))\b"
            rf"|\b(?:trigger(?:s|ed|ing)|warns? of|generated){_GAP} #?tsunami\b(?! watch| advisory| fear| of)",
            "tsunami",
        ),
    ),
    (
        "warning",
        Rule(
            r"\b(?:(?:tornado|hurricane|typhoon|cyclone|flash flood|storm surge|severe flood|red|emergency) warnings?"
            r"|(?:tornado|flash flood) emergency|red alert|(?:danger|risk|threat) to life|shelter[ -]in[ -]place"
            r"|life[ -]threatening (?:storm|flood|flash|surge|situation|condition|wind)\w*"
            r"|(?:seek|move to|get to) (?:higher ground|shelter (?:now|immediately)))\b",
            "warning warnings emergency alert danger risk threat threatening shelter higher",
        ),
    ),
    (
        "emergency",
        Rule(
            r"\b(?:states? of (?:\w+ )?(?:emergency|calamity|disaster)|martial law"
            rf"|declar\w+{_GAP} (?:emergency|disaster)(?! landing)|(?:emergency|disaster) (?:declared|declaration))\b",
            "emergency calamity disaster martial",
        ),
    ),
    (
        "evacuation",
        Rule(
            r"\b(?:(?:mandatory|mass|forced|compulsory) #?evac\w*|evac\w* (?:orders?|ordered)"
            r"|evacuate (?:now|immediately)|(?:^|(?<=[,.:!|] ))(?:please )?evacuate(?= (?:the|all|your|to|\w+s)\b)"
            rf"|(?:order(?:s|ed)?|told|must|forc(?:es|ed|ing)|urged){_GAP} evacuat\w+)\b",
            "evac evacs evacuate evacuated evacuation evacuations",
        ),
    ),
    (
        "destruction",
        Rule(
            rf"(?<![\w.,])(?=\d\d|\d,|[a-z]+s\b)({COUNT})\+?(?: of)?(?: [a-z]+)? {_BUILDINGS}{_GAP} {_DESTROYED}"
            r"(?! power| electr)"
            rf"|\b{_DESTROYS}{_GAP} (?=\d\d|\d,|[a-z]+s\b)({COUNT})\+?(?: of)?(?: [a-z]+)? {_BUILDINGS}",
            _DESTRUCTION,
            "homes houses buildings structures properties dwellings",
        ),
    ),
    (
        "destruction",
        Rule(
            rf"\b(?:(?:entire|whole) {_PLACES}{_GAP} (?:{_DESTROYED}|wiped out)"
            rf"|{_DESTROYS} (?:an? )?(?:entire|whole) {_PLACES}"
            r"|(?<!\d )(?<!two )(?<!three )(?:villages|towns|neighbou?rhoods|homes|houses|buildings) (?:\w+ )?"
            r"(?:destroyed|flattened|razed|wiped out)"
            r"|(?:destroy|flatten|raze)s (?:homes|houses|buildings|villages|towns))",
            _DESTRUCTION,
        ),
    ),
    (
        "magnitude",
        Rule(
            rf"\b(?:magnitude|mag\.?|m)[ :-]{{0,2}}(?:of )?{_MAGNITUDE}|\bmagnitude[ -](\d)\b(?!\.\d)"
            rf"|{_MAGNITUDE}[ -]?(?:magnitude|mag\b|m?w? ?#?(?:earth)?quake|aftershock|(?:on the )?richter)"
            rf"|quake (?:of|measuring|(?:up|down)graded to) {_MAGNITUDE}",
            "earthquake earthquakes quake magnitude aftershock tremor richter",
        ),
    ),
)
NOT_IN_FORCE = Rule(
    r"\b(?:no|not|never|without|lift(?:s|ed|ing)?|cancel\w*|ends?|ended|rescind\w*|withdr[ae]w\w*|calls? off|drops?"
    r"|if|could|might|possible|consider\w*|in case of)(?: [\w'#-]+){0,3} #?§|n't(?: \w+){0,3} §"
    r"|§(?:,? [\w'#-]+){0,7}? (?:lifted|cancell?ed|ended|expired?s?|rescinded|withdrawn|called off|downgraded(?! to \d)"
    r"|is over|no longer|not (?:issued|expected|in effect))\b"
    r"|\b(?:drills?|exercise|simulat\w+|false alarm|(?:is|was|just|only) a test)\b"
    rf"|{PAST}[^.!?|,]*§|§[^.!?|,]{{0,40}}{PAST}"
    r"|\b(?:years?|decades?) (?:after|since)(?: [\w'#-]+){0,4} §|§(?: \w*quake)? will (?:hit|strike)\b"
)

# Developments

_SUSPECT = any_of("suspects? gunm[ae]n shooters? attackers? bombers? killer assailants? terrorists?")
_SAYS = "say says said confirm confirms confirmed announce announces announced warn warns warned urges tells vows"
_SHUT = any_of(
    "airports? schools? roads? highways? hwy bridges? borders? stations? subways? metro flights trains services? "
    "airspace ports? campus(?:es)? tunnels? transit offices markets? exchange terminals?"
)
TURNS: tuple[tuple[Turn, Rule], ...] = (
    (
        "correction",
        Rule(
            r"\b(?:correction ?[:-]|corrects?:|retract(?:s|ed|ion)|clarif(?:ies|ication)|revised (?:down|up|to)"
            r"|(?:up|down)graded to (?:magnitude |m)?\d\.\d"
            r"|(?:wrongly|mistakenly|incorrectly) (?:named|identified|reported))",
            "correction correct corrects retracts retracted retraction clarifies clarification revised upgraded "
            "downgraded wrongly mistakenly incorrectly",
        ),
    ),
    (
        "arrest",
        Rule(
            r"\b(?:arrested|(?<!cardiac )arrests?|detain(?:s|ed)|in(?:to)? (?:police )?custody|apprehended|indicted"
            r"|manhunt"
            r"|charged (?:with|in|over|after)|charges filed|at large|(?:hunt|search)(?:ing)? for (?:\w+ ){0,2}"
            rf"{_SUSPECT}|{_SUSPECT}{_GAP} (?:named|identified|killed(?! \d| at least)|dead|captured|caught|charged"
            rf"|surrenders?|surrendered)|(?:names?|identif(?:y|ies|ied)|kill(?:ed)?|captured?){_GAP} {_SUSPECT})\b",
            "arrested arrest arrests detains detained custody apprehended indicted manhunt charged charges large "
            "suspect suspects gunman gunmen shooter shooters attacker attackers bomber bombers killer assailant "
            "assailants terrorist terrorists",
        ),
    ),
    (
        "rescue",
        Rule(
            r"\b(?:rescued|rescues|(?:crews?|firefighters|police|teams?|rescuers|troops) (?:rescue|save|free|find)"
            r"|airlifted"
            r"|found (?:\w+ )?(?:alive|safe|dead|unharmed)"
            r"|pulled (?:\w+ ){0,2}from (?:the )?(?:rubble|wreck\w*|debris|water)"
            rf"|(?:bod(?:y|ies)|survivors?|missing){_GAP} (?:found|recovered|located)|all accounted for"
            rf"|hostages?{_GAP} (?:freed|released|escaped?)|search (?:\w+ )?called off)\b",
            "rescued rescues rescue save free find airlifted found pulled recovered located accounted hostage hostages "
            "search",
        ),
    ),
    (
        "order",
        Rule(
            r"\b(?:curfew|lock ?down|locked down|martial law|shelter[ -]in[ -]place|all[ -]clear|evacuated|evacuations"
            r"|states? of (?:\w+ )?(?:emergency|calamity|disaster)|(?:mandatory|voluntary) evac\w*"
            r"|evac\w* (?:order|notice|alert)\w*"
            rf"|(?:order(?:s|ed)?|told|must|urg\w+|asked)(?: \w+){{0,9}}? "
            r"(?:evacuat\w+|(?:stay|remain) (?:inside|indoors|home))"
            rf"|declar\w+{_GAP} (?:emergency|disaster)"
            rf"|(?:warnings?|alert|watch|ban|order){_GAP} (?:issued|lifted|cancell?ed)"
            rf"|(?:issues|lifts|cancels){_GAP} (?:warnings?|alert|ban|order)|allowed (?:to return|back|home)"
            rf"|{_SHUT}{_GAP} (?:closed|shut|suspended|cancell?ed|grounded|halted|re-?open(?:s|ed)?|resumes?)"
            rf"|(?:clos(?:es|ed|ing)|shuts?|suspends|cancels|re-?opens){_GAP} {_SHUT})\b",
            "curfew lockdown lock locked martial shelter clear emergency calamity disaster evac evacuate evacuated "
            "evacuation evacuations stay remain issued issues lifted lifts cancelled canceled cancels allowed "
            "closed closes "
            "closing shut shuts suspended suspends grounded halted reopen reopens reopened opens opened resume resumes",
        ),
    ),
    (
        "impact",
        Rule(
            r"\b(?:landfall|(?:comes|came) ashore|touche[sd] down|collapse[sd]|aftershocks?|erupts|erupted|derails"
            r"|(?:second|third|2nd|3rd|another|new|fresh) (?:\w+ )?"
            r"(?:blast|explosion|bomb|quake|earthquake|tremor|shooting)"
            r"|contained|containment|under control|extinguished|crest(?:s|ed)|bursts? (?:its |their )?banks"
            r"|(?:dam|levee|dike)s? (?:\w+ )?(?:breach\w*|bursts?|fail(?:s|ed)|br(?:eaks|oke))"
            r"|without (?:power|electricity))\b",
            "landfall ashore touches touched collapses collapsed aftershock aftershocks erupts erupted derails blast "
            "explosion bomb quake earthquake tremor shooting contained containment control extinguished crests crested "
            "banks dam dams levee levees dike power electricity",
        ),
    ),
    (
        "statement",
        Rule(
            rf"\b(?:{AUTHORITY}(?:{_GAP} {any_of(_SAYS)}|: )"
            rf"|(?:says?|said|according to|confirmed by){_GAP} {AUTHORITY})",
            AUTHORITIES,
        ),
    ),
    ("statement", Rule(r"\bclaim(?:s|ed)? responsibility", "responsibility")),
)
NO_TURN = Rule(
    r"(?:\b(?:no|not|never|if|should|could|would|might|may|hope|hoping|hopefully|pray|praying|wish|needs? to"
    r"|expected to"
    r"|before|ahead of|nears?|will make)|n't)(?: [\w']+){0,3} §|§[^.!|]{0,40}\?"
    rf"|{PAST}[^.!?|,]*§"
)

# Remarks

SENTENCE_BREAK = Rule(r"(?<=[.!?])(?<!\b[a-z]\.) |\|| - ")
ASIDE = Rule(
    r"\bvia @\w+|@\w+|(?:#\w+\W*){2,}$|#\w+$|\b(?:breaking(?: news)?|update|just in|video|photos?|watch|live):"
    r"|(?<!\S)\W+(?!\S)"
)
_MEDIA = any_of(
    "videos? photos? pics? pictures? images? footage maps? gallery slideshow live_(?:blog|stream|coverage|feed|video) "
    "liveblog updates? latest more coverage details story news timeline recap analysis opinion editorial"
)
_WISHES = any_of(
    "pray prays? praying prayers? thoughts_(?:are|and|&|with|go|to) condolences rip r\\.i\\.p rest_in_peace god_bless "
    "bless(?:ings)? (?:stay|be|keep)_(?:safe|strong) hearts?_(?:goes|go|is|are|breaks) heartbr(?:eaking|oken) "
    "hopefully "
    "good_luck thank_you thanks(?!_to) shout_?out sending_love thinking_of"
)
_REACTIONS = any_of(
    "omg omfg wtf lol lmao smh wow ugh damn fuck[a-z]* shit holy haha[a-z]* "
    "so_(?:sad|scary|sorry|awful|surreal|proud) oh_(?:my|no) "
    "can't_believe"
)
REMARKS = (
    Rule(r"\?\W*$"),
    Rule(r"[\U0001F600-\U0001F64F💔❤]"),
    Rule(r":'?-?\("),
    Rule(
        rf"\b(?:{_WISHES}|{_REACTIONS})(?<!friday prayers)",
        "pray prays praying prayer prayers thoughts condolences rip r peace bless blessings safe strong heart hearts "
        "heartbreaking heartbroken hopefully luck thank thanks shout shoutout sending thinking omg omfg wtf lol lmao "
        "smh wow ugh damn fuck fucks fucked fucking fuckin fucker fuckers shit holy haha hahaha hahahaha so oh believe",
    ),
    Rule(
        r"""^[^"':]*(?:(?<![\w#-])(?:i|im|me|my)\b(?![.-]\w)|\b(?:we|you)(?:'re| are| all| need| should| must)\b)""",
        "i im me my we you",
    ),
    Rule(
        r"\b(?:please|pls|plz) (?:help|rt|retweet|share|donate|follow|give|support|read|sign)|\bdonate\b"
        r"|\btext \w+ to \d|\bhow (?:to|you can) help"
        r"|\b(?:click|tune in|check out|follow us|marked safe|be sure to)\b",
        "please pls plz donate text how click tune check follow marked sure",
    ),
    Rule(
        r"^\W*(?:@\w+ )*(?:"
        rf"(?:(?:the|more|new|live|raw|full|amazing|dramatic|incredible|some|\d+) ){{0,2}}{_MEDIA}"
        r" (?:from|of|on|about|here|at)\b(?: [^ :]+){0,6}:?$"
        r"|(?:hope|hoping|wish|wishing|such|that(?:'s| is)|good (?:morning|night)|excellent|great (?:to|job|work)"
        r"|watching|listening|following|follow|join|let's|help|here's|here (?:is|are)"
        r"|what (?:a|we|you|to)|how|why|this is (?:so|just|awful|terrible|horrible|crazy|insane))\b"
        r"|(?:watch|listen|read|see)(?: live| more| now)?(?![\w:]| (?:live|now):))"
    ),
)
CALLS_FOR_HELP = Rule(
    r"\b(?:sos|(?:trapped|stranded|stuck) (?:in|inside|on|under|at)|(?:is|are|am|i'm|we're|still) (?:trapped|stranded)"
    r"|need(?:s|ed|ing)? (?:\w+ ){0,2}(?:rescu\w+|boats?|ambulance|medical|blood|oxygen|evacuat\w+)"
    r"|needs? (?:urgent )?help"
    r"|(?:please|pls|plz) (?:send|rescue|save)|send (?:help|a boat|rescue)"
    r"|(?<!god )(?<!lord )(?<!heaven )help (?:us|me)\b(?! \w)"
    r"|(?:rescue|help) needed)\b"
    r"(?! (?:in )?(?:traffic|my head|with)\b)",
    "sos trapped stranded need needs needed needing please pls plz send help",
)
