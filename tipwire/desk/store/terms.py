"""What the full-text index holds for a story or a post, and the FTS5 expressions that find it.

The words are the matcher's, so a search agrees with watchlists and mutes. They are stored as hashes, since FTS5
leaves a deleted entry on the disk until it next merges. An entry is deleted by giving its terms again, so a change
to them needs a new `FORMAT`.
"""

import re
import string
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import repeat
from operator import attrgetter

from msgspec import Raw, Struct, msgpack

from tipwire.core.events import StoryEvent
from tipwire.core.messages import lane_language
from tipwire.core.posts import account
from tipwire.core.story_posts import StoryPost
from tipwire.desk import is_id
from tipwire.desk.mutes import card_texts, sole_author, with_mentions
from tipwire.desk.store.keys import account_key, hashed, keys_of
from tipwire.language.gazetteer import FILE, Site, unpack
from tipwire.language.matching import SHORTEST_PREFIX, Word, is_run, spellings, words_in
from tipwire.language.tokens import URL

ANY_ID = "ids"  # the term of a story with an author who is given by an id
NOTHING = "nothing"  # no entry has this term

LONGEST_WORD = 40  # letters that count
LONGEST_GRAM = 3  # text without spaces is filed by its runs of up to so many characters

_AROUND_A_COPY = re.compile(rf"^(?:\s*rt @\S+)+|{URL}|\bvia @\S+")
_SEARCHED = attrgetter("lane", "headline", "alternatives", "entities", "place")
_PUNCTUATION = string.punctuation.encode()
_TYPOGRAPHIC = re.compile("[…“”‘’]")


def story_terms(event: StoryEvent) -> str:
    lang = lane_language(event.lane)
    authors = set(map(account, _authors(event)))
    terms = [_filed(word, lang) for word in searched_words(event)]
    terms += [_filed(word, _on_card(lang)) for word in words_in(card_texts(event))]
    terms += map(quoting, authors)
    if any(map(is_id, authors)):
        terms.append(ANY_ID)
    if author := sole_author(event):
        terms.append(only_by(author))
    return " ".join(sorted(terms))


def has_same_terms(old: StoryEvent, new: StoryEvent) -> bool:
    """Most updates change only a story's counts. This is quicker than making the terms twice."""
    return _SEARCHED(old) == _SEARCHED(new) and sole_author(old) == sole_author(new)


def post_terms(post: StoryPost) -> str:
    words = map(_filed, post_words(post), repeat(lane_language(post.lane)))
    return " ".join([*words, *map(bytes.hex, keys_of(post))])


def post_words(post: StoryPost) -> set[str]:
    """What a search looks through in a post."""
    author = post.user if post.user and not is_id(post.user) else ""
    return words_in([with_mentions(f"{post.text} {author}")])


def searched_words(event: StoryEvent) -> set[str]:
    """What a search looks through besides a story's posts. An author's id has no words."""
    texts = [excerpt.text for excerpt in (event.headline, *event.alternatives) if excerpt]
    texts += [user for user in _authors(event) if not is_id(user)]
    texts += [entity.name for entity in event.entities]
    if event.place:
        texts += [event.place.name, event.place.region or "", _countries().get(event.place.country, "")]
    return words_in([with_mentions(" ".join(texts))])


def copy_key(text: str) -> str:
    """The same for a post and its copies, whatever their links, credits, case and punctuation."""
    letters = "".join(_TYPOGRAPHIC.sub("", _AROUND_A_COPY.sub("", text.lower())).split())
    return letters.encode(errors="replace").translate(None, _PUNCTUATION).decode() or text


def searching(q: str, languages: Iterable[str]) -> str:
    """Finds what has all the words and authors' ids. What has no word, such as an emoji, finds nothing."""
    parts = [quoting(chunk) for chunk in q.split() if is_id(account(chunk))]
    if term := with_mentions(" ".join(chunk for chunk in q.split() if not is_id(account(chunk)))):
        parts.append(any_of(_having(term, lang, lang, prefixes=True) for lang in languages))
    return _all_of(parts)


def muting(term: str, languages: Iterable[str]) -> str:
    """Finds the stories that a muted term hides."""
    return any_of(_having(term, lang, _on_card(lang), prefixes=False) for lang in languages)


def quoting(user: str) -> str:
    return account_key(user).hex()


def only_by(user: str) -> str:
    """Finds the stories that a muted account hides."""
    return f"only{quoting(user)}"


def any_of(expressions: Iterable[str]) -> str:
    return f"({' OR '.join(expressions) or NOTHING})"


def _all_of(expressions: Iterable[str]) -> str:
    return f"({' AND '.join(expressions) or NOTHING})"


def _having(term: str, lang: str, section: str, *, prefixes: bool) -> str:
    return any_of(_all_of(_finding(word, lang, section, prefixes) for word in words) for words in spellings(term))


def _finding(word: Word, lang: str, section: str, prefixes: bool) -> str:
    if is_run(word.text):
        return _all_of(_term(gram, section) for gram in _grams(word.text, min(len(word.text), LONGEST_GRAM)))
    forms = word.forms(lang)
    if not prefixes or word.exact or word.text.isdigit() or len(word.text) < SHORTEST_PREFIX:
        return any_of(_term(form, section) for form in forms)
    others = (form for form in forms if form == word.text or not form.startswith(word.text))
    # FTS5 reads all of a prefix's entries at once. So the word itself, which may be very common, is not among them.
    return any_of([f"{_term(word.text, section)}x*", *(_term(form, section) for form in others)])


@lru_cache(1 << 16)
def _filed(word: str, section: str) -> str:
    if not is_run(word):
        return _term(word, section)
    grams = (gram for length in range(1, LONGEST_GRAM + 1) for gram in _grams(word, length))
    return " ".join(_term(gram, section) for gram in grams)


def _term(word: str, section: str) -> str:
    """A hash of the word's start, and a short one for each further letter, so that a prefix has a prefix."""
    ends = range(SHORTEST_PREFIX + 1, min(len(word), LONGEST_WORD) + 1)
    start = hashed(f"{section} {word[:SHORTEST_PREFIX]}", 5)
    return "x".join([start.hex(), *(hashed(word[:end], 2).hex() for end in ends)])


def _grams(run: str, length: int) -> list[str]:
    return [run[start : start + length] for start in range(len(run) - length + 1)]


def _on_card(lang: str) -> str:
    return f"{lang} card"


def _authors(event: StoryEvent) -> list[str]:
    return [excerpt.user for excerpt in (event.headline, *event.alternatives) if excerpt and excerpt.user]


class _Countries(Struct):
    """The little of the gazetteer that names them. The whole would take a fifth of a desk's memory."""

    sites: list[Raw]
    countries: dict[str, int]


@cache
def _countries() -> dict[str, str]:
    stored = unpack(FILE, _Countries)
    return {code: msgpack.decode(stored.sites[number], type=Site).name for code, number in stored.countries.items()}
