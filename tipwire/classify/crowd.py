"""Sorts a story's posts by what they do: make its claim, deny it, question it or only remark on it."""

from typing import Literal, NamedTuple

from tipwire.classify.cues import calls_false, reply_tokens
from tipwire.classify.model import Readers
from tipwire.messages import Member
from tipwire.posts import Post

Stance = Literal["deny", "query", "comment"]
DENIAL, QUESTION = 0.3, 0.4  # the probabilities from which a reply counts as one


class Crowd(NamedTuple):
    claims: list[Member]  # reports that deny nothing, less reposts unless there is nothing else
    denials: list[Member]
    questions: list[Member]
    voices: int  # the authors of the claims, questions and remarks


def sort_crowd(sample: list[Member], readers: Readers) -> Crowd:
    """A story that began by calling something false is not denied by those who do the same."""
    debunks = next((calls_false(member.post.text) for member in sample if not member.comment), False)
    groups: dict[str, list[Member]] = {role: [] for role in ("claim", "repost", "deny", "query", "comment")}
    for member in sample:
        groups[_role(member, readers, debunks)].append(member)
    claims = groups["claim"] or groups["repost"]
    voices = authors(claims + groups["query"] + groups["comment"])
    return Crowd(claims, groups["deny"], groups["query"], voices)


def stance(reply: Member, readers: Readers) -> Stance:
    tokens = reply_tokens(reply)
    if calls_false(reply.post.text) or readers.denial.probability(tokens) >= DENIAL:
        return "deny"
    return "query" if readers.question.probability(tokens) >= QUESTION else "comment"


def authors(members: list[Member]) -> int:
    return len({member.post.author for member in members})


def is_repost(post: Post) -> bool:
    return bool(post.repost_of or post.repost_user) or post.text.startswith("RT @")


def _role(member: Member, readers: Readers, debunks: bool) -> str:
    """The stance model learnt from replies, and would take any "not" in a news report for a denial."""
    outright = calls_false(member.post.text)
    if member.comment:
        return "comment" if outright and debunks else stance(member, readers)
    if outright and not debunks:
        return "deny"
    return "repost" if is_repost(member.post) else "claim"
