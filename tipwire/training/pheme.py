"""PHEME's and RumourEval's threads, as the classify stage meets a story."""

from datetime import UTC, datetime
from html import unescape
from typing import Any, NamedTuple

from tipwire.messages import MAX_TERMS, SAMPLE, Member
from tipwire.posts import Post, Profile
from tipwire.text import style_of, terms_of, tokeniser
from tipwire.training.corpora import Corpora

FIRST_HOUR = 3600


class Thread(NamedTuple):
    sample: list[Member]  # the source tweet, then its first hour's replies
    rumour: bool
    false: bool
    event: str


class Reply(NamedTuple):
    member: Member
    stance: str
    event: str | None


def threads(corpora: Corpora) -> list[Thread]:
    return [
        Thread(_sample(row), row["is_rumour"], row["label"] == "false", row["event"])
        for row in corpora.rows("veracity/pheme/threads")
    ]


def replies(corpora: Corpora) -> list[Reply]:
    return [
        Reply(_member(reply, row["thread_id"]), reply["stance"], row["event"])
        for row in corpora.rows("veracity/rumoureval2019/threads")
        for reply in row["replies"]
        if reply.get("stance")
    ]


def _sample(row: dict[str, Any]) -> list[Member]:
    source = row["source"]
    early = [reply for reply in row["replies"] if 0 <= reply["timestamp"] - source["timestamp"] <= FIRST_HOUR]
    early.sort(key=lambda reply: reply["timestamp"])
    return [_member(source, None), *(_member(reply, source["id_str"]) for reply in early[-SAMPLE:])]


def _member(tweet: dict[str, Any], parent: str | None) -> Member:
    """Retweet and like counts were taken long afterwards, so they are left behind."""
    user = tweet.get("user") or {}
    at = datetime.fromtimestamp(tweet.get("timestamp") or 0, UTC)
    text = unescape(tweet["text"] or "")
    post = Post(tweet["id_str"], at, user.get("screen_name"), text, "en", reply_to=parent, profile=_profile(user))
    tokens = tokeniser("en")(text)
    terms, style = tuple(terms_of(tokens)[:MAX_TERMS]), tuple(style_of(tokens))
    return Member(post, terms, style, (), None, comment=parent is not None)


def _profile(user: dict[str, Any]) -> Profile:
    created = datetime.strptime(user["created_at"], "%a %b %d %H:%M:%S %z %Y") if user.get("created_at") else None
    return Profile(created_at=created)
