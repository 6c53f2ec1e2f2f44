"""How English posts count the dead, injured, missing and displaced. In a pattern, § is the number in question."""

from tipwire.language.english.numbers import COUNT, EXACT, ORDINALS, amount
from tipwire.language.figures import FigureRules, Kind
from tipwire.language.patterns import Rule, any_of

# What a number counts instead

_UNIT = any_of(
    "years? yrs? yo y/o months? weeks? days? hours? hrs? minutes? mins? seconds? miles? km kms feet ft meters? metres? "
    r"percent per_cent pct am pm a\.m p\.m magnitude mag quake earthquake times billion"
)
_LABEL = any_of(
    "aged? flight covid terminal route highway hwy line magnitude category cat level channel chapter season "
    "episode apollo"
)

# People

_ATTACKER = "suspect gunman shooter attacker bomber terrorist militant assailant killer perpetrator hijacker robber"
_PERSON = any_of(
    f"{_ATTACKER} man woman person child boy girl baby toddler infant teen teenager student officer cop policeman "
    "policewoman deputy trooper agent guard soldier marine firefighter fireman pilot driver passenger worker teacher "
    "mother father mom dad son daughter wife husband resident tourist journalist protester civilian pedestrian cyclist "
    "peacekeeper prisoner inmate patient hiker farmer fisherman miner nurse doctor hostage bystander employee motorist"
)
_NOT_PEOPLE = any_of(
    "turnovers errors fingers shoulders quarters corners numbers computers servers cars? trailers towers rivers "
    "centers centres shelters tigers deers? flowers plants elephants ants pelicans lobsters oysters beavers otters "
    "alligators characters monsters answers letters orders papers posters chapters matters disasters factors sectors "
    "doors floors motors tractors generators reactors helicopters fighters_jets? events accidents incidents moments "
    "comments points restaurants apartments documents payments plans fans_of means vans cans bans loans lists "
    "followers specimen jobs homes houses buildings businesses lives"
)
_PEOPLE = (
    rf"(?!{_NOT_PEOPLE})(?:"
    + any_of(
        "people ppl persons victim children kids police crew crewmembers members others troops victims pupils staff "
        "personnel "
        "adults babies youths locals nationals citizens foreigners refugees rebels guests individuals souls officials "
        "deputies employees evacuees athletes relatives pilgrims britons brits french japanese chinese israelis iraqis "
        "pakistanis syrians filipinos saudis yemenis somalis kurds turks muslims jews folks medics inmates nuns monks"
    )
    + rf"|{_PERSON[:-2]}s?\b|[a-z]*men\b|[a-z]{{2,}}(?:[eo]r|ian|ist|[ae]nt|an)s\b)"
)
_FUNCTION_WORD = any_of(
    "a an the and or but as at by for from in into of on to with after before who that which when while if is are was "
    "were be been has have had will would could may might not no says? said i we you he she it they my your his her "
    "dead killed kills? injured wounded hurt missing died shot dies? ways things reasons leaves left several "
    "multiple many"
)
_MODIFIER = rf"(?: (?!{_FUNCTION_WORD})#?[a-z][\w'.-]*)"
_WHO = rf"(?:(?: of(?: the| its| their| our)?)?{_MODIFIER}{{0,3}}? #?{_PEOPLE}| of (?:them|whom|those))"
_WHERE = rf"(?: (?:in|of|from|at|across|on|aboard|near)(?: the| an?)?{_MODIFIER}{{1,3}}?)"
_ASIDE = (
    r"(?:(?:,| -)? \(?(?:including|incl\.?|mostly|among them|many of them|most of them) [^.;:§]{1,45}?[,)-]?|, \d\d?,)"
)
_LINK = any_of(
    "more other now are were is was has have had been being reported confirmed feared believed presumed thought said "
    "known to_be to_have may_be may_have found left still remains? already also just so_far pronounced declared "
    "listed_as reported_as "
    "and_counting gets? got total new additional alone"
)
_LINKS = rf"(?: ['\"]?(?:{_LINK}|[a-z]+ly\b)){{0,5}} ['\"#]?"
_SUBJECT = rf"§(?: or (?:more|so))?(?:{_WHO}(?: (?:and|&) {_PEOPLE})?{_WHERE}?)?{_ASIDE}?{_LINKS}"
_ROUGHLY = (
    r"['\"]?(?:(?:at ?least|over|more than|nearly|almost|about|around|up to|some|as many as|close to|roughly"
    r"|approx\w*\.?"
    r"|another|the|all|only|just|now|upwards of|~|>) ?){0,2}(?:an? (?:[a-z][\w-]* ){0,2})?"
    r"(?:(?:police|elderly|young|teenage|pregnant|[\w]+-year-old) )?['\"]?"
)
_PREPOSITION = any_of(
    "in at by on as after and or when while during from near across but so since with following amid due over inside "
    "outside including today tonight yesterday overnight this last after via per according says? said for because "
    "before of to off into under out here there now already trying [a-z]+day [a-z]+ly"
)
_ENDS = rf"(?=$| ?[^\w\s'-]| -|'(?!s)| {_PREPOSITION})"
_HARM = r"(?:dead|killed|injur|wounded|hurt|missing|displaced|critical)"
_NO_OBJECT = (  # "2 gunmen killed 12" and "2 fouls hurt them" count no victims
    rf"\b(?!: ?\d+\b(?!{_WHO}?{_LINKS}{_HARM}))(?:{_ENDS}|(?= (?:\w+ ){{1,2}}sa(?:y|ys|id)\b)"
    rf"|(?= {_ROUGHLY}(?:{COUNT}|several|many)\+?{_WHO}?{_LINKS}{_HARM}))"
)
_OBJECT = rf"{_ROUGHLY}§(?:(?={_WHO})|(?= (?:more|others?|[a-z]+ing|injures|wounds|hurts|leaves)\b| \w+:)|{_ENDS})"
_REACHES = any_of(
    "to hits? reach(?:es|ed)? tops? topped pass(?:es|ed)? surpass(?:es|ed)? exceeds? exceeded nears nearing "
    "approach(?:es|ing) cross(?:es|ed)? past risen stands_at now(?:_at)?"
)
_FROM_HOME = r"(?:from|out of) (?:\S+ ){0,2}homes?"


def _passive(participles: str) -> str:
    """A bare number needs no proof that the verb is passive, nor does one with "were"."""
    verb = f"(?:{participles})"
    bare = rf"§ #?{verb}\b(?!: ?\d+\b(?! [a-z])| (?:the|it|me|you|them|him|my|your)\b)"
    return rf"{bare}|{_SUBJECT}(?:(?:was|were|been|are|is) (?:\w+ly )?{verb}\b|{verb}{_NO_OBJECT})"


def _total(names: str) -> str:
    """As in "the death toll has risen to 14" and "death toll: 14"."""
    reaches = rf"[^§]{{0,120}}? {_REACHES} {_ROUGHLY}§(?! (?:\w+ )?{_NOT_PEOPLE})"
    stands = rf"(?: ?[:=-]? ?| of |[^§]{{0,70}}?(?: (?:at|is|was|into|above|over|near)|:) ){_OBJECT}"
    return rf"\b(?:{names})\b(?:{reaches}|{stands})"


_KILLS = "kill kills killed killing"
_READINGS: tuple[tuple[Kind, Rule], ...] = (
    ("dead", Rule(rf"\bkilled {_ROUGHLY}§(?= (?:injured|wounded) {COUNT}\b(?! [a-z]+(?:ed|ing)))", "killed")),
    (
        "dead",
        Rule(
            _passive(
                r"killed|murdered|slain|massacred|slaughtered|executed|gunned down|shot (?:and|&) killed"
                r"|fatally (?:shot|stabbed|wounded|injured)"
            ),
            "killed murdered slain massacred slaughtered executed gunned fatally",
        ),
    ),
    (
        "dead",
        Rule(
            rf"{_SUBJECT}(?:(?:shot |stabbed |among (?:the )?)?dead\b"
            r"(?!: ?\d+\b(?! [a-z])|-| (?:or alive|ends?|space|heat|wrong|serious"
            r"|fish|birds?|pigs?|dogs?|cats?|animals?|whales?|dolphins?|cows?|cattle|trees?|batter\w+|tired|last)\b)"
            r"|(?:die[ds]?|perish(?:ed)?|drown(?:s|ed)?|deceased)\b(?! hard|-)|\w+ to death"
            r"|los[et]s? (?:their|his|her) li(?:fe|ves)|lives (?:\w+ ){0,2}(?:lost|claimed|taken))",
            "dead die dies died perish perished drown drowns drowned deceased death life lives",
        ),
    ),
    (
        "dead",
        Rule(
            rf"§(?: (?:{_LINK}|civilian|\w+[ -]related|flood|storm|fire)){{0,3}} "
            r"(?:deaths?|fatalit(?:y|ies)|casualt(?:y|ies))\b"
            r"(?! (?:toll|threat|penalt|row|sentence|certificate|metal|star|eater|note))(?!: ?\d)"
            r"|\b(?:deaths?|murders?|killings?|massacre|bodies) of " + _OBJECT,
            "death deaths fatality fatalities casualty casualties murder murders killings massacre bodies",
        ),
    ),
    (
        "dead",
        Rule(
            rf"§(?: more)?(?:{_MODIFIER}? bodies| body){_LINKS}"
            r"(?:found|recovered|pulled|retrieved|discovered|identified)"
            rf"|\b(?:f[io]u?nds?|recover(?:s|ed)?|pull(?:s|ed)?|retrieved?|discover(?:s|ed)?) {_ROUGHLY}§ "
            r"(?:\w+ )?bodies"
            rf"|\b(?:claim(?:s|ed|ing)?|t(?:akes?|ook|aken)|costs?) (?:{_ROUGHLY}§ (?:more )?li(?:ves|fe)\b"
            rf"|(?:the )?li(?:ves|fe) of {_OBJECT})",
            "bodies body lives life",
            "found find finds recover recovers recovered pull pulls pulled retrieve retrieved discover discovers "
            "discovered identified claim claims claimed claiming take takes took taken cost costs",
        ),
    ),
    (
        "injured",
        Rule(
            _passive(r"injured|wounded|hurt|hospitali[sz]ed|shot(?! dead| down| (?:and|&) killed)|stabbed")
            + rf"|{_SUBJECT}(?:injur(?:ies|y)\b(?! time)|(?:taken|rushed|sent|transported) to (?:\w+ )?hospital"
            r"|treated (?:for|at|in)\b|suffer(?:s|ed)? (?:\w+ )?injuries|in (?:a )?(?:critical|serious) condition)"
            r"|§ (?:minor|serious|reports? of) injur(?:ies|y)",
            "injured wounded hurt hospitalised hospitalized shot stabbed injuries injury hospital hospitals treated "
            "condition",
        ),
    ),
    (
        "missing",
        Rule(
            rf"{_SUBJECT}(?:(?:go(?:es|ne)? |went )?missing(?:{_NO_OBJECT}|(?= {_PEOPLE}| presumed| feared))"
            r"|unaccounted)",
            "missing unaccounted",
        ),
    ),
    (
        "displaced",
        Rule(
            rf"{_SUBJECT}(?:displaced|evacuated|evacuees|evacuat(?:e|ing)\b|homeless{_ENDS}"
            r"|(?:made|rendered) (?:homeless|displaced)|ordered evacuated"
            r"|fle(?:es?|d|eing)\b(?! the scene| police| on foot)|uprooted|(?:forced|ordered|told|urged|asked) to "
            rf"(?:flee|evacuate|leave)|(?:forced|driven) (?:{_FROM_HOME}|out)|under (?:\w+ )?evacuation"
            r"|(?:(?:staying|living|sheltering|moved) )?(?:in|into|to) (?:\w+ )?(?:shelters?\b|evacuation cent)"
            r"|los[et] (?:their )?homes)"
            rf"|\b(?:forc(?:es?|ed|ing)|driv(?:es?|ing)|drove|orders?|ordered) {_ROUGHLY}§{_WHO}? "
            rf"(?:to (?:flee|evacuate|leave)|{_FROM_HOME})"
            rf"|\b(?:displac(?:es?|ed|ing)|evacuat(?:es?|ed|ing|ions? (?:of|for))) {_OBJECT}",
            "displace displaces displaced displacing evacuate evacuates evacuated evacuating evacuation evacuations "
            "evacuees homeless flee flees fled fleeing uprooted shelter shelters homes forced ordered",
        ),
    ),
    (
        "dead",
        Rule(
            r"\b(?:kill(?:s|ed|ing)?|murder(?:s|ed)|massacred|slaughter(?:s|ed)|execute[sd]|gun(?:s|ned) down"
            rf"|sho(?:ots?|t) dead|fatally (?:sho(?:ots?|t)|stab(?:s|bed))) {_OBJECT}",
            f"{_KILLS} murders murdered massacred slaughters slaughtered executes executed guns gunned dead fatally",
        ),
    ),
    (
        "injured",
        Rule(
            r"\b(?:injur(?:es?|ed|ing)|wound(?:s|ed|ing)?|hurt(?:s|ing)|shoots|(?<!was )(?<!were )shot"
            rf"|stab(?:s|bed)) {_OBJECT}"
            + "|"
            + _total("number of (?:people )?(?:injured|wounded)|injury (?:toll|count)|injur(?:ed|ies)(?=:| rises?)"),
            "injure injures injured injuring injuries injury wound wounds wounded wounding hurts hurting shoots shot "
            "stabs stabbed",
        ),
    ),
    (
        "missing",
        Rule(
            _total("number of (?:people )?(?:missing|unaccounted)|missing(?=: ?§| rises| drops)"),
            "missing unaccounted",
        ),
    ),
    (
        "dead",
        Rule(
            _total(
                r"(?:death|dead|body|fatality) ?(?:tolls?|count)|number (?:of (?:people )?)?(?:dead|deaths|killed)"
                r"|(?<!takes )(?<!its )(?<!a )toll(?! (?:road|free|booth|plaza|hike|fee|rate|bridge|on)|-)"
                r"|(?:dead|deaths|fatalities|killed)(?=: ?§| (?:rises?|climbs?|reach|hits?|now|tops?))"
            ),
            "toll tolls deathtoll count dead deaths fatalities killed",
        ),
    ),
)

# What surrounds a figure

_YEAR = r"(?:19|20)\d\d\b"
_LATER = r"(?:an?|\d+|\w+) (?:years?|months?|weeks?|decades?) (?:after|since)"
_EVENT = any_of(
    r"attacks? shootings? massacre bombings? quake earthquake tsunami floods? fires? storm hurricane typhoon cyclone "
    "crash disaster blast explosion riots? war"
)
PAST = (
    rf"(?:\b(?:in|the|from|during|circa|back in|of the) (?:[a-z]+\.? (?=\d{{4}}\b(?! at)))?{_YEAR}"
    rf"|(?<!since )\b{_YEAR} (?:[\w'#-]+ ){{0,2}}{_EVENT}(?! (?:kills|leaves|hits))|\({_YEAR}\)|^{_YEAR} ?[:,-]"
    r"|\b(?:last (?:year|month|decade|summer|winter|spring|autumn|fall)"
    r"|(?:years?|yrs|months?|decades?|weeks) (?:ago|earlier)"
    r"|anniversary|on ?this ?day|otd|today in history|earlier this year)\b)"
)
_NOT_CURRENT = "|".join(
    [
        PAST,
        rf"\b{_LATER}\b(?:[^,:§]|, (?:which|where|killing))*§",
        r"\b(?:could|may|might|will|would|can|should|'ll"
        r"|(?:expected|likely|set|going|threat\w*|plot\w*|plan\w*|tr[yi]\w+"
        r"|want\w*|enough|attempt\w*|vow\w*|hir\w+|conspir\w+) to|gonna|wanna)"
        r"(?! have| be (?:§|at least|as many| confirm))"
        r"(?! confirm| report)(?: (?!as |after |and |with )[\w']+){1,4} §",
        r"\b(?:if|unless|imagine|hope|hoping|hopefully|pray|praying|wish)(?: that)?(?: [\w']+){0,2} §",
        r"\b(?:(?:every|each|per) (?:\w+ )?(?:day|year|week|month|hour|minute|second)s?|annually|yearly|everyday"
        r"|on average"
        r"|this year)\b",
        r"§[^,]*(?<!st) (?:daily$|an? (?:day|year)\b(?! after| before| later))"
        rf"|(?:killed|died|dead|deaths) since {_YEAR}",
        r"(?:\bnot|n't|instead of|rather than|(?:down|up|revised|lowered) from) (?:kill )?(?:the |an? )?§",
        r"\b(?:earlier|previous\w*|initial\w*) (?:\w+ ){1,3}§|\b(?:den(?:y|ies|ied)|false|rumou?rs? of) (?:\w+ ){0,3}§",
        r"§[^,]{0,50} (?:are|is|was|were) (?:false|untrue|unfounded|incorrect|wrong|not true)",
        rf"\b{_LABEL} §|^top §",
        r"\b(?:jury|sentenced|convicted|guilty|jailed|on trial|at (?:the )?age|prevent(?:s|ed)?|golf|birdies?"
        r"|on target)\b",
        r"\bin §|\b(?:the|for|just) § shot\b|§ by (?:one|1)\b|birds with|walking dead"
        r"|\b(?:lol|lmao|haha\w*|laughing|zombies? (?:mode|game)|killstreak)\b",
    ]
)
_NATIONALS = any_of(
    "americans? britons? brits? british canadians? australians? aussies? germans? french italians? spaniards? dutch "
    "belgians? swedes mexicans? chileans? malaysians? indians? chinese japanese koreans? irish foreign foreigners? "
    "nationals? citizens?"
)
_ATTACKERS = any_of(" ".join(f"{word}s?" for word in _ATTACKER.split()) + " gunmen jihadists? insurgents?")
_OFFICIAL = any_of(
    "officials? police authorities coroner prosecutors? sheriff minist(?:er|ry) government govt "
    "governor mayor president chief spokes[a-z]+ medical_examiner red_cross un"
)


RULES = FigureRules(
    opens_range=Rule(r"^between "),
    number=Rule(
        r"(?<![\w/#@$£€'-])(?:"
        rf"(?P<ordinal>{'|'.join(ORDINALS)}|\d\d?(?:nd|rd|th))(?= (?:person|victim|death|fatality|body)\b)"
        r"|(?P<none>no(?:[ -]one|body| reports? of(?: any)?)?|zero)\b"
        rf"|(?<!\d[.,:])(?:between (?=\S+ and))?(?P<low>{COUNT})"
        rf"(?:(?: ?- ?| to | or |(?<=\d) and (?=\d+ (?:people|dead)))(?P<high>{EXACT}))?"
        rf"(?:\+|-plus)?(?![\w%']|[.,:/]\d|-\w| {_UNIT}| casualt)|(?P<implied>{_PERSON})(?!'|-| {_PEOPLE}))"
    ),
    amount=amount,
    clause_break=Rule(
        r"(?<!\b[a-z])(?<!\b(?:st|mt|dr|mr|ft|lt))(?<!gov)[.!?]+(?= |$)|\.\.\.|[;|]| -(?= (?!§|\d|including|mostly))"
        r"| (?:but|whereas|meanwhile|yet|vs|versus|compared (?:to|with)|com(?:es|ing) after)\b|, while\b"
        rf"| (?={_LATER}|\w+ (?:days?|hours) (?:after|before)|\w+ (?:weeks|months|years) before"
        r"|on (?:the )?(?:\w+ )?anniversary"
        r"|(?:near|at) (?:the )?(?:site|scene) of|(?:worst|deadliest)[\w ]* since)"
    ),
    adds=Rule(rf"{_WHO}? (?:and|&) (?:(?:an?|his|her|their) )?"),
    readings=_READINGS,
    continues=Rule(rf"^[^§]{{0,60}}\b(?:including|incl\.?|among them) {_ROUGHLY}§(?={_WHO})"),
    last_item=Rule(rf"^§{_WHO}?{_ENDS}"),
    not_current=Rule(_NOT_CURRENT),
    estimated=Rule(
        r"\b(?:fear\w*|estimat\w+|unconfirmed|possibl[ey]|perhaps|up to|as many as|(?:may|might|could) (?:have|be))\b"
        r"[^,;§]{0,40}§|§[^,;\d]{0,30}\b(?:feared|believed|presumed|thought|estimated|possibly)|\bunconfirmed\b"
    ),
    confirmed=Rule(
        r"\b(?:confirm(?:s|ed)?\b|official(?:ly| (?:death )?(?:toll|count|figure))"
        rf"|{_OFFICIAL}(?::|(?: \w+){{0,3}}? (?:sa(?:y|ys|id)|reports?|raises?|puts?|states|updates|announces?)\b)"
        rf"|(?:sa(?:y|ys|id)|according to)(?: \w+){{0,3}}? {_OFFICIAL})|[,:] {_OFFICIAL}$"
    ),
    corrects=Rule(
        r"\b(?:revis(?:e[sd]?|ing)|lower(?:s|ed)|correct(?:s|ed|ion)|downgrad\w+|double.count\w*|down from \d"
        r"|correct (?:\w+ ){0,5}(?:toll|figure|count)"
        r"|(?:toll|count) (?:\w+ ){0,3}(?:drops|dropped|falls|down|reduced) to"
        r"|(?:earlier|previous|initial) (?:\w+ ){1,2}(?:was|were) (?:wrong|incorrect)"
        r"|(?:not|instead of|rather than) \d)"
    ),
    partial=Rule(
        r"§ (?:more|additional|new|further|of (?:the|them|those|whom))\b(?! than)"
        r"|\b(?:another|further|additional|including|incl\.?|among them|of (?:them|whom|which),?) (?:at least |\w+ )?§"
        r"|§[^,.]{0,40}\b(?:among (?:the|those)|alone\b|in (?:a )?(?:critical|serious) condition)"
        r"|\bamong (?:the|those) \w+ (?:\w+ ){0,2}§"
        rf"|§{_MODIFIER}{{0,3}}? {_ATTACKERS}|§ (?:(?:us|u\.s\.|uk) (?=citizen|national|student|tourist)|{_NATIONALS})"
        rf"|\b{_NATIONALS} §(?= {_PERSON})"
    ),
    who=Rule(rf"§(?: of)?{_MODIFIER}{{0,3}}? (?!people|ppl|persons?|others|victims?)({_PEOPLE})(?! {_PEOPLE})"),
)
