"""Which languages a feed follows, and which one each post is in."""

from collections import Counter, OrderedDict
from collections.abc import Sequence

from tipwire import models
from tipwire.core.posts import Post, Record
from tipwire.ingest.formats.values import language
from tipwire.ingest.ordering import REMEMBERED
from tipwire.language import SUPPORTED
from tipwire.language.codes import code_of
from tipwire.language.detection import UNKNOWN, is_detectable, language_of, prose

ALL = "all"
DEFAULT = "en"
SURVEYED, SAMPLE = 50_000, 1000  # a stream's first records, and the posts among them, that give its language
SHORT = 30  # bytes of prose, up to which a reply is in its parent's language
HEAD_START = 3  # posts that the expected language is credited with

# What each adds to the log odds of a language. `benchmarks.detection` measures them.
MAIN_GAIN = 3.0  # times its share of the stream, for the commonest
PARENT_GAIN = 2.0
TAG_GAIN = 1.5


def every_language(model_folder: str) -> list[str]:
    """The supported ones, and those that the user has a filter for."""
    codes = [name for name in models.languages(model_folder) if code_of(name) == name]
    own = [code for code in codes if models.find("filter", code, model_folder)]
    return list(dict.fromkeys([*SUPPORTED, *own]))


def main_language(records: Sequence[Record]) -> str:
    """That of most of the posts that have one, or else the default."""
    posts = [record for record in records if isinstance(record, Post)]
    identifier = Identifier()
    counts = Counter(filter(None, map(identifier.language, posts[:: len(posts) // SAMPLE + 1])))
    return next((code for code, count in counts.items() if count > counts.total() / 2), DEFAULT)


def checked_tag(text: str, tags: Sequence[str | None]) -> str | None:
    """The language of a post whose tags may be those of its author's phone. With no tag, the feed decides."""
    claimed = [tag for tag in tags if tag]
    if not claimed:
        return None
    found = language_of(prose(text), dict.fromkeys(claimed, TAG_GAIN))
    if found == UNKNOWN or (found != DEFAULT and not any(map(is_detectable, claimed))):
        return claimed[0]
    return found


class Identifier:
    """Gives each post of a stream its language: by its tag, or by its words, its parent and the posts before it."""

    def __init__(self, expected: str = DEFAULT) -> None:
        self.main = expected  # the commonest so far
        self._counts = Counter({expected: HEAD_START})
        self._total = HEAD_START
        self._recent: OrderedDict[str, str] = OrderedDict()  # by post id

    def language(self, post: Post) -> str | None:
        """None for a post with nothing to go by."""
        tag = language(post.lang)  # a user's own posts have not been through a parser
        parent = post.edit_of or post.repost_of or post.reply_to or post.quote_of
        inherited = self._recent.get(parent) if parent else None
        if inherited and (inherited == tag or _goes_with_parent(post)):
            code: str | None = inherited
        else:
            code = tag or self._detected(post.text, inherited)
        if code:
            self._remember(post.id, code)
        return code

    def _detected(self, text: str, inherited: str | None) -> str | None:
        expected = {self.main: MAIN_GAIN * self._counts[self.main] / self._total}
        if inherited:
            expected[inherited] = expected.get(inherited, 0) + PARENT_GAIN
        found = language_of(prose(text), expected)
        return inherited if found == UNKNOWN else found

    def _remember(self, post_id: str, code: str) -> None:
        self._recent[post_id] = code
        if len(self._recent) > REMEMBERED:
            self._recent.popitem(last=False)
        self._total += 1
        self._counts[code] += 1
        if code != self.main and self._counts[code] > self._counts[self.main]:
            self.main = code


def _goes_with_parent(post: Post) -> bool:
    """An edit or a repost does, and so does a reply that is too short for a detector, or for Twitter's."""
    if post.edit_of or post.repost_of:
        return True
    return len(prose(post.text).strip().encode("utf-8", "replace")) <= SHORT
