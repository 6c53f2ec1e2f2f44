"""Sorts a story's posts by what they do: make its claim, deny it, question it or only remark on it."""

from typing import Literal, NamedTuple

from tipwire.claims import claims
from tipwire.classify.cues import reply_tokens
from tipwire.classify.model import Readers
from tipwire.messages import Member

Stance = Literal["deny", "query", "comment"]
DENIAL, QUESTION = 0.3, 0.4  # the probabilities from which a reply counts as one


class Crowd(NamedTuple):
    claims: list[Member]  # reports that deny nothing, less reposts unless there is nothing else
    denials: list[Member]
    questions: list[Member]
    voices: int  # the authors of the claims, questions and remarks


def sort_crowd(sample: list[Member], readers: Readers) -> Crowd:
    """A story that began by calling something false is not denied by those who do the same."""
    debunks = next((claims(member.post.text).refutes for member in sample if not member.comment), False)
    groups: dict[str, list[Member]] = {role: [] for role in ("claim", "repost", "deny", "query", "comment")}
    for member in sample:
        groups[_role(member, readers, debunks)].append(member)
    reports = groups["claim"] or groups["repost"]
    voices = authors(reports + groups["query"] + groups["comment"])
    return Crowd(reports, groups["deny"], groups["query"], voices)


def stance(reply: Member, readers: Readers) -> Stance:
    tokens, said = reply_tokens(reply), claims(reply.post.text)
    if said.refutes or (not said.believes and readers.denial.probability(tokens) >= DENIAL):
        return "deny"
    return "query" if readers.question.probability(tokens) >= QUESTION else "comment"


def authors(members: list[Member]) -> int:
    return len({member.post.author for member in members})


def _role(member: Member, readers: Readers, debunks: bool) -> str:
    """The stance model learnt from replies, and would take any "not" in a news report for a denial."""
    outright = claims(member.post.text).refutes
    if member.post.is_repost:
        return "comment" if member.comment or (outright and not debunks) else "repost"
    if member.comment:
        return "comment" if outright and debunks else stance(member, readers)
    return "deny" if outright and not debunks else "claim"
