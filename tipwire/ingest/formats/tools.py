"""The collection tools whose exports are flat: how each is known, and what its columns' names do not tell."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from tipwire.core.posts import Post
from tipwire.ingest.formats import values
from tipwire.ingest.formats.columns import plain
from tipwire.ingest.formats.guessing import Row
from tipwire.ingest.formats.times import snowflake_time
from tipwire.ingest.formats.values import cell, unescaped

Mend = Callable[[Post, Row], Post]

_R_ESCAPE = re.compile(r"<U\+((?!D[89A-F])[0-9A-F]{4}|000[0-9A-F]{5})>")


class Tool(NamedTuple):
    name: str
    signs: tuple[str, ...]  # it has all the columns of one of these
    mend: Mend | None = None
    user_location: str | None = None  # a column whose name would elsewhere mean the post's


def tool(names: Collection[str]) -> Tool | None:
    """The one that wrote these columns, if they tell."""
    present = set(map(plain, names))
    return next((known for known in _TOOLS if any(present >= set(sign.split()) for sign in known.signs)), None)


def titled(kind: str, names: Collection[str]) -> str:
    writer = tool(names)
    return f"{kind} from {writer.name}" if writer else kind


def is_filler(row: Row) -> bool:
    """Apify's scrapers add these to a search that finds too little."""
    return row.get("type") == "mock_tweet" or bool(row.get("noResults"))


def _mend_twarc(post: Post, row: Row) -> Post:
    """It spells line breaks out."""
    post.text = post.text.replace("\\n", "\n")
    return post


def _mend_rtweet(post: Post, row: Row) -> Post:
    """R spells out the characters that its locale lacks, as in <U+0001F30A>."""
    post.text = _R_ESCAPE.sub(lambda code: chr(int(code[1], 16)), post.text)
    return post


def _mend_twint(post: Post, row: Row) -> Post:
    """It names no reply's parent, so the thread's first tweet stands in. Its versions disagree on `user_rt`."""
    named = {plain(name): value for name, value in row.items()}
    thread, user_rt = values.unwrapped(cell(named.get("conversationid"))), cell(named.get("userrt"))
    if user_rt and post.text.startswith("RT @"):  # from 2.1.21, it is the original's text
        post.repost_user, post.text = post.writer, unescaped(user_rt)
    elif user_rt:  # before that, it is the retweeter, and the row is the original's
        return values.reposted(post, user_rt, snowflake_time(post.repost_of or ""), post.repost_of)
    elif thread and thread != post.id and not values.is_zeroed(thread):
        post.reply_to = post.reply_to or thread
    return post


_TOOLS = (
    Tool("twarc-csv", ("twarcurl", "referencedtweetsretweetedid"), _mend_twarc),
    Tool("twitwi or minet", ("timestamputc localtime",)),
    Tool("DMI-TCAT", ("fromusername",), user_location="location"),
    Tool("twint", ("conversationid timezone tweet",), _mend_twint),
    Tool("rtweet", ("statusid screenname isretweet",), _mend_rtweet, user_location="location"),
    Tool("Apify", ("twitterurl",)),
)
