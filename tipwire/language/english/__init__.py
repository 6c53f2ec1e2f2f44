"""The rules of English."""

from tipwire.language.claims import Rules
from tipwire.language.english import denials, figures, numbers, reports, voices
from tipwire.language.patterns import Rule

_OFFERS = Rule(
    r"\b(?:(?:re-?tweet|repost|rt|share|follow|like|comment|reply|tag|enter|subscribe|sign up|register)"
    r"\b[^.!?]{0,40}"
    r"\b(?:to (?:win|enter|claim|qualify)|for (?:a|your) chance)"
    r"|chance to win|enter (?:the|our) (?:prize )?(?:draw|competition|contest|raffle)|prize draw|giveaway|sweepstakes"
    r"|(?:we(?:'re| are)|i(?:'m| am)) giving away|(?:winners?|entrants?) will (?:each )?(?:receive|get|be drawn)"
    r"|entries close|(?:terms(?: and conditions)?|t&(?:amp;)?cs?) apply"
    r"|(?<!shares )(?<!stocks )\d+% (?:off|discount)\b(?! (?:its|their|the|a)\b)|(?:use|promo|discount|coupon) code"
    r"|free (?:delivery|shipping|trial|quote|estimate|consultation)|while (?:stocks?|supplies) lasts?"
    r"|(?:shop|buy|order|book|apply|register|enrol+|subscribe|call(?: us)?|sign up|switch|join(?: us)?|download"
    r"|open (?:one|yours|an account)) (?:now|today|online|here)\b(?! (?:for|to) (?:an? )?(?:end|ceasefire|calm))"
    r"|registration (?:is |now )+open|(?:tickets|places|seats) (?:are |now )*(?:on sale|available|limited)|early.bird"
    r"|(?:reserve|book|secure|get) your (?:place|seat|spot|tickets?|copy)|we(?:'re| are) hiring"
    r"|send (?:us )?(?:bitcoin|btc|crypto|eth|money|cash)|(?:bitcoin|btc|crypto) (?:wallet|address)|cash ?app"
    r"|limited.time|link in bio|our (?:new|latest) (?:range|collection|product|account))\b",
    "win enter claim qualify chance draw giveaway sweepstakes giving winner winners entrant entrants entries apply off "
    "discount code free supplies stock stocks shop buy order book register enrol enroll subscribe call sign switch "
    "join download open registration tickets places seats bird earlybird your hiring send bitcoin btc crypto cash "
    "cashapp limited bio our",
)

_ALL_FOUND = Rule(
    r"(?<!not )\b(?:(?:both|all|last|final)(?: of)?(?: the)?(?: \w+)? missing(?: \w+){0,2}"
    r" (?:(?:have|has) been |are |were |is |was )?(?:now )?(?:found|rescued|located|accounted for)"
    r"|(?:everyone|everybody|all(?: \w+)?) (?:(?:have|has) been |are |is )?(?:now )?accounted for)\b",
    "missing accounted",
)

_COMPARES = Rule(
    r"\b(?:recall(?:s|ing)|reminiscent of|echo(?:es|ing)|reminds?|memories of|compared? (?:to|with)|similar to|like the"
    r"|(?:worst|deadliest|largest|biggest)(?: \w+){0,4} since|comes? (?:\w+ ){0,3}after|separate|unrelated|meanwhile"
    r"|the last time|(?:previous|earlier|last) (?:\w+ )?(?:attack|crash|quake|earthquake|shooting|fire|flood))\b"
)

RULES = Rules(
    compares=_COMPARES,
    all_found=_ALL_FOUND,
    offers=_OFFERS,
    figures=figures.RULES,
    hazards=reports.HAZARDS,
    size=numbers.value,
    not_in_force=reports.NOT_IN_FORCE,
    denials=denials.DENIALS,
    refutes=denials.REFUTES,
    no_effect=denials.NO_EFFECT,
    wishes=denials.WISH,
    about_truth=denials.ABOUT_TRUTH,
    affirms=denials.BELIEVES,
    voices=voices.RULES,
    turns=reports.TURNS,
    no_turn=reports.NO_TURN,
    remarks=reports.REMARKS,
    aside=reports.ASIDE,
    sentence_break=reports.SENTENCE_BREAK,
    calls_for_help=reports.CALLS_FOR_HELP,
)
