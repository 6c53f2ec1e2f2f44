"""Turns the evidence about a story into a verdict, and into reasons that a reader can check."""

from collections.abc import Mapping

from tipwire.classify.model import Head
from tipwire.classify.origins import COMPARED, MOST_REPORTS
from tipwire.classify.signals import Evidence, Signal
from tipwire.core.display import counted
from tipwire.core.events import Credibility, Excerpt, Reason, Verdict
from tipwire.core.messages import Member

LIKELY = 0.5
DENIERS, DENIED_SHARE = 3, 0.08
REPORTS, OUTLETS = 4, 3  # either is wide
MOSTLY = 0.5  # of its reports are from distrusted sources
SLIGHT = 0.05  # a smaller effect is not worth a reason, unless the evidence speaks for itself
CITED, QUOTED = 5, 3  # the posts that a reason names, and those that it gives whole
NAMED = 4  # outlets

_WEAK = {"wording", "text_model", "questions", "new_accounts"}
_COUNTED_TO = {"sources": MOST_REPORTS, "coordination": COMPARED}
_PHRASES = {  # each with the noun that it counts
    "sources": ("{}", "independent report"),
    "outlets": ("sourced to {}", "news outlet"),
    "officials": ("officials are the source of {}", "report"),
    "eyewitnesses": ("{}", "eyewitness account"),
    "trusted": ("{} from accounts or sites that you trust", "post"),
    "distrusted": ("{} from accounts or sites that you distrust", "post"),
    "one_origin": ("it all traces to one origin", ""),
    "denials": ("denied or doubted by {}", "author"),
    "official_denials": ("denied in {} from officials, outlets or sources that you trust", "post"),
    "corrections": ("a detail is denied by {}", "author"),
    "questions": ("questioned by {}", "author"),
    "coordination": ("near-copies in a burst from {} that are new or have next to no followers", "account"),
    "flooding": ("the same accounts post one text again and again", ""),
    "new_accounts": ("claimed by {} under a month old", "account"),
}


def judge(evidence: Evidence, fake: Head, rumour: Head | None) -> Credibility:
    values = evidence.values
    false = fake.probability(values)
    unverified = round(max(rumour.probability(values), false), 3) if rumour else None  # a false story is a rumour too
    return Credibility(round(false, 3), unverified, _verdict(evidence, false), _reasons(evidence, fake.weights))


def reason(text: str, kind: str | None, members: list[Member], effect: float = 0.0) -> Reason:
    posts = [member.post for member in members[:CITED]]
    return Reason(text, round(effect, 2) + 0.0, [post.id for post in posts], kind, [*map(Excerpt.of, posts[:QUOTED])])


def _verdict(evidence: Evidence, false: float) -> Verdict:
    """Wording alone accuses no story, and nothing confirms one."""
    count = evidence.count
    established = count("trusted") or count("outlets") >= OUTLETS
    wide = count("sources") >= REPORTS or count("outlets") >= OUTLETS
    if count("official_denials") or (evidence.deniers >= DENIERS and evidence.values["denials"] >= DENIED_SHARE):
        return "likely false" if false >= LIKELY and not established else "disputed"
    if not established and _is_pushed(evidence, wide):
        return "suspicious spread"
    if wide and false < LIKELY:
        return "widely reported, not verified"
    if count("trusted"):
        return "from a trusted source"
    return "sourced to a news outlet" if count("outlets") and false < LIKELY else "not enough evidence"


def _is_pushed(evidence: Evidence, wide: bool) -> bool:
    """Spam trails real news, so a story that is widely reported is suspect only if it began with the suspects."""
    signals = evidence.signals
    suspects = signals["coordination"].members + signals["flooding"].members
    if signals["distrusted"].value >= MOSTLY:
        suspects += signals["distrusted"].members
    return evidence.claims[0] in suspects if wide else bool(suspects)


def _reasons(evidence: Evidence, weights: Mapping[str, float]) -> list[Reason]:
    reasons = []
    for name, signal in evidence.signals.items():
        effect = weights.get(name, 0.0) * signal.value
        if abs(effect) >= SLIGHT or (signal.members and name not in _WEAK):
            reasons.append(reason(_phrase(name, signal), name, signal.members, effect))
    if not evidence.count("sources") and not evidence.count("one_origin"):
        reasons.append(reason("no independent report among its posts", "sources", evidence.claims))
    return sorted(reasons, key=lambda it: -abs(it.effect))


def _phrase(name: str, signal: Signal) -> str:
    if name == "wording":
        return f"worded {'like' if signal.value > 0 else 'unlike'} early, unverified reports"
    if name == "text_model":
        return f"worded like the text model's {'fake' if signal.value > 0 else 'real'} examples"
    phrase, noun = _PHRASES[name]
    number = counted(len(signal.members), noun)
    text = phrase.format(f"at least {number}" if len(signal.members) == _COUNTED_TO.get(name) else number)
    if not signal.names:
        return text
    others = " and others" if len(signal.names) > NAMED else ""
    return f"{text}: {', '.join(signal.names[:NAMED])}{others}"
