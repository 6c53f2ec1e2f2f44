"""Sorts a story's posts by what they do: make its claim, deny it, question it or only remark on it."""

from typing import Literal, NamedTuple

from tipwire.claims import believes, claims
from tipwire.classify.cues import reply_tokens
from tipwire.classify.model import Readers
from tipwire.messages import Member

Stance = Literal["deny", "query", "comment"]
DENIAL, QUESTION = 0.3, 0.4  # the probabilities from which a reply counts as one


class Crowd(NamedTuple):
    claims: list[Member]  # reports that deny nothing, less reposts unless there is nothing else
    denials: list[Member]
    questions: list[Member]
    remarks: list[Member]

    def share(self, number: int, others: int) -> float:
        """Of the authors of the claims, questions and remarks, and so many others."""
        return number / (authors(self.claims + self.questions + self.remarks) + others) if number else 0.0


def sort_crowd(sample: list[Member], readers: Readers) -> Crowd:
    """A story that began by calling something false is not denied by those who do the same."""
    debunks = next((claims(member.post.text).refutes for member in sample if not member.comment), False)
    crowd = Crowd([], [], [], [])
    reposts: list[Member] = []
    replies = {"deny": crowd.denials, "query": crowd.questions, "comment": crowd.remarks}
    for member in sample:
        post = member.post
        outright = claims(post.text).refutes
        if member.comment:  # the stance model learnt from replies, and would take any "not" in a report for a denial
            replies["comment" if post.is_repost or (outright and debunks) else stance(member, readers)].append(member)
        elif outright and not debunks:
            (crowd.remarks if post.is_repost else crowd.denials).append(member)
        else:
            (reposts if post.is_repost else crowd.claims).append(member)
    return crowd if crowd.claims else crowd._replace(claims=reposts)


def stance(reply: Member, readers: Readers) -> Stance:
    tokens, text = reply_tokens(reply), reply.post.text
    if claims(text).refutes or (readers.denial.probability(tokens) >= DENIAL and not believes(text)):
        return "deny"
    return "query" if readers.question.probability(tokens) >= QUESTION else "comment"


def authors(members: list[Member]) -> int:
    return len({member.post.author for member in members})
