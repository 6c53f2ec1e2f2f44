"""Turns a story's signals into probabilities, a verdict and reasons."""

from tipwire.classify.model import Head, Model
from tipwire.classify.signals import CITED, Signal, values
from tipwire.core.events import Credibility, Reason

LIKELY = 0.5
LOW = 0.15
DENIERS, DENIED_SHARE = 3, 0.08
WIDELY = 1.38  # four sources with no copies, or eight if a third of the reports are copies
SLIGHT = 0.05  # a smaller effect is not worth a reason

_PHRASES = {
    "denials": "denied by {} author{}",
    "questions": "questioned by {} author{}",
    "sources": "reported by at least {} independent source{}",
    "coordination": "near-copies from {} new account{} in a burst",
    "new_accounts": "claimed by {} account{} under a month old",
}


def judge(found: dict[str, Signal], model: Model) -> Credibility:
    evidence = values(found)
    fake = model.fake.probability(evidence)
    rumour = max(model.rumour.probability(evidence), fake)  # a false story is a rumour too
    return Credibility(round(fake, 3), round(rumour, 3), _verdict(fake, found), _reasons(found, model.fake))


def _verdict(fake: float, found: dict[str, Signal]) -> str:
    """Wording alone accuses no story, and nothing confirms one."""
    if found["denials"].number >= DENIERS and found["denials"].value >= DENIED_SHARE:
        return "likely false" if fake >= LIKELY else "disputed"
    if found["coordination"].number:
        return "suspicious spread"
    if found["sources"].value >= WIDELY and fake < LOW:
        return "widely reported, not verified"
    return "not enough evidence"


def _reasons(found: dict[str, Signal], head: Head) -> list[Reason]:
    reasons = [
        Reason(_phrase(name, signal), round(effect, 2), [member.post.id for member in signal.members[:CITED]])
        for name, signal in found.items()
        if abs(effect := head.weights[name] * signal.value) >= SLIGHT
    ]
    return sorted(reasons, key=lambda reason: -abs(reason.effect))


def _phrase(name: str, signal: Signal) -> str:
    if name == "wording":
        return f"worded {'like' if signal.value > 0 else 'unlike'} early, unverified reports"
    if name == "text_model":
        return f"worded like the text model's {'fake' if signal.value > 0 else 'real'} examples"
    return _PHRASES[name].format(signal.number, "" if signal.number == 1 else "s")
