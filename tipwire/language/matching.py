"""The one word matcher, for --track, watchlists, mutes and search.

A user's word finds itself and its inflections, whatever their case or accents, and no word that is only derived from
the same root. In a script without spaces it is found anywhere. Text is never stemmed: the user's few words are
inflected instead, which keeps a stream and an index quick.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain
from os.path import commonprefix
from typing import NamedTuple

import regex

from tipwire.language.tokens import MEMO_LENGTH, UNSPACED, WORD, sanitise, stemmer, unaccented

SHORTEST_ROOT = 3
SHORTEST_PREFIX = 4  # a search for "war" should not find "warning"
MEMO_SIZE = 1 << 18
NAME_ENDINGS = ("s", "ed", "ing")  # an English word with a capital keeps these: "Hamas" is not "Hama"

# Between commas are the endings that one word may take, where "-" is none. In other languages words match as written.
ENDINGS = {
    "ar": "- ة ات ان ين ون ا ه ها هم نا تان تين ته تها تهم, ى ي",
    "bn": "- র ের ে য় তে কে রা দের টি টা গুলো",
    "ca": "- s os, a es, ca ques, ga gues, ó ons, ar a en at ats ada ades ant",
    "cs": "- a u e em y ů ům ech, a y e u ou ám ách ami, í ím ích ími",
    "da": "- en et er erne ene s ens ets, e en et er erne ede",
    "de": "- e en er ern es s, e en n em er es, en t te ten, l ln, r rn, in innen",
    "el": "ος ου ο οι ων ους, ός ού ό οί ών ούς, α ας ες η ης ων, ά άς ές ή ής ών, μα ματος ματα",
    "en": "- s es ed ing ings, e es ed ing ings, ee ees eed eeing, y ies ied ying, ie ies ied ying, "
    + ", ".join(f"{last} {last}s {last}{last}ed {last}{last}ing {last}{last}ings" for last in "bdglmnprt"),
    "eo": "o oj on ojn, a aj an ajn, i as is os",
    "es": "- s es, z ces, ar a an ó aron ando ado ada ados adas, er ir e en ió ieron iendo ido ida idos idas",
    "et": "- d t s st sse l le lt ks ga de te, - i it is ist il ile id, - u ut us ust ul ule ud",
    "eu": "- a ak ek ari aren en an ean ko eko ra tik etan etako, a ak ek en etan etako",
    "fa": "- ها های ی ان ات",
    "fi": "- n t a ta ssa sta lla lta lle ksi an en in issa ista, s ksen kset sta ksessa ksesta, nen sen set sta",
    "fr": "- s x, al aux ale ales, er e es ent é ée ées ait aient ant, ir it issent i ie is ies",
    "ga": "- a e í anna acha",
    "hi": "- ों ें, ा े ी ों, ा ाएं ाएँ ाओं, ी ियां ियाँ ियों",
    "hu": "- k ok ek ak t ot et at ban ben ba be ból ből on en n ra re ról ről nak nek tól től hoz hez",
    "hy": "- ը ն ի ից ով ում եր երը երի ներ ները ների",
    "id": "- nya lah kah pun",
    "it": "o i, e i, a e, io i, co chi, go ghi, ca che, ga ghe, are a ano ando ato ata ati ate",
    "ko": "- 이 가 은 는 을 를 의 에 에서 으로 로 과 와 도 만 까지 부터 보다 에게 에는 에도 에선 에서는 에서도 에서의 "
    "으로는 로는 으로부터 로부터 이나 이다 입니다 들 들이 들은 들을 들의 들도 들에게",
    "lt": "as o ui ą u e ai ų ams us ais uose, a os ai oje ų oms as omis ose, is ys io iui į iai ių",
    "ne": "- को का की मा ले लाई बाट हरू हरु",
    "nl": "- s en e, en t de den te ten d, f ven, s zen",
    "no": "- en et a er ene s ens ets, e en et a er ene",
    "pl": "- a u owi em ie y i ów om ami ach, a y i ie ę ą om ami ach, e o a u em ami ach",
    "pt": "- s es, ão ões ães, m ns, al ais, el eis, ar a am ou aram ando ado ada ados adas, er ir e em eu iu ido",
    "ro": "- ul ului i ii ilor e ele elor uri urile urilor, a e ei ele elor, ie ia iei ii iile iilor",
    "ru": "- а у ом е ы и ов ам ами ах, а ы и е у ой ам ами ах, е я ю ем и й ей ям ями ях, о а у ом е, "
    "ь я ю ем е и ей ью ям ями ях, ый ий ой ая ое ые ие ого ому ым им ом ую ых их ыми ими, ть л ла ло ли ет ют",
    "sr": "- a u om e i ima ovi ova, a e i u om ama, - а у ом е и има ови ова, а е и у ом ама",
    "sv": "- en et n ar er arna erna s ens ets, a an or orna ar ade at",
    "ta": "- கள் களை களில் களின், ம் ங்கள் த்தை த்தில் த்தின் த்தால், ் ை ில் ின் ால் ுக்கு, ு ை ில் ின் ால்",
    "tr": "- i ı u e a de da te ta den dan ten tan in ın un ler lar leri ları lerde larda lerin ların, "
    "- yi yı yu ye ya nin nın nun si sı su",
    "uk": "- а у ом і и ів ам ами ах, а и і у ою ам ами ах, я ю ям і ї ь ей ею ями ях, ий а е і ого ому им ої их",
    "yi": "- ן ען ס ער ע",
}
ENDINGS |= {"nb": ENDINGS["no"], "hr": ENDINGS["sr"], "bs": ENDINGS["sr"]}
IRREGULAR_ENGLISH = "bus buses, gas gases, crisis crises, child children, man men, woman women, gunman gunmen"

# What parts words or clings to one: an apostrophe, with its "s" but not in "n't", and the Arabic article.
_CLITIC = regex.compile(r"['’](?!(?<=[nN].)[tT](?!\p{L}))(?:[sS](?!\p{L}))?|(?<!\p{L})(?:[وبفك]?ال|لل)(?=\p{L}{3})")
# In a text, an Arabic word is also read without the "and", "with", "for" or "so" that may open it, and without vowels.
_PROCLITIC = regex.compile(r"^[وبلف](?=\p{L}{3})")
_VOWELS = regex.compile("[\u0640\u064b-\u0652]")
_ALIF = regex.compile("^ا[\u0653-\u0655]?")  # decomposed, with or without the hamza that is often left out
_QUOTE = regex.compile(r'["“”„]')
_HASH = regex.compile(r"(?<!&)[#＃]")  # but not that of an HTML entity
_READ_TWO_WAYS = re.compile(r"[#&'@]|rt\b|http|www|pic\.", re.IGNORECASE)  # in ASCII: clitics, and what is sanitised
_RUN = regex.compile(rf"((?:{UNSPACED.pattern}|[\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}ー])+)")  # text with no spaces


class Word(NamedTuple):
    """A word of a user's term."""

    text: str  # in lower case and without accents
    capital: bool  # it was typed with one
    exact: bool  # it was typed in quotes

    def forms(self, lang: str | None) -> frozenset[str]:
        """The words that it finds."""
        if self.exact:
            return frozenset([self.text])
        inflections = forms(self.text, lang)
        if lang == "en" and self.capital and self.text.endswith(NAME_ENDINGS):
            return frozenset(form for form in inflections if form.startswith(self.text))
        return inflections


Spelling = tuple[Word, ...]


class Matcher:
    """Finds terms in texts of one language. With no language, words match without inflection.

    A term's words may stand anywhere, or with `in_a_row` must follow each other in one text.
    """

    def __init__(self, terms: Iterable[str], lang: str | None, *, in_a_row: bool = False) -> None:
        self._in_a_row = in_a_row
        self._forms: dict[Word, frozenset[str]] = {}
        self._by_first_form: dict[str, list[tuple[str, Spelling]]] = {}
        for term in terms:
            for spelling in spellings(term, split_hashtags=in_a_row):
                self._forms |= {word: word.forms(lang) for word in spelling}
                for form in self._forms[spelling[0]]:
                    self._by_first_form.setdefault(form, []).append((term, spelling))
        self._runs = {word.text for word in self._forms if is_run(word.text)}

    def found_in(self, texts: Sequence[str]) -> set[str]:
        """The terms that the texts have."""
        words = words_in(texts)
        if self._runs:
            passage = " ".join(words)
            words.update(run for run in self._runs if run in passage)
        return {
            term
            for form in self._by_first_form.keys() & words
            for term, spelling in self._by_first_form[form]
            if all(self._forms[word] & words for word in spelling)
            and (not self._in_a_row or self._has_phrase(texts, spelling))
        }

    def _has_phrase(self, texts: Sequence[str], phrase: Spelling) -> bool:
        readings = (read(text) for text in texts for read in (_parted, _whole))
        rows = (words[start : start + len(phrase)] for words in readings for start in range(len(words)))
        return any(len(row) == len(phrase) and all(map(self._finds, phrase, row)) for row in rows)

    def _finds(self, asked: Word, word: str) -> bool:
        if asked.text in self._runs:
            return asked.text in word
        return not self._forms[asked].isdisjoint(_readings(word))


@lru_cache(1 << 10)
def matcher(terms: tuple[str, ...], lang: str | None, *, in_a_row: bool = False) -> Matcher:
    """A matcher that is made once."""
    return Matcher(terms, lang, in_a_row=in_a_row)


def words_in(texts: Iterable[str]) -> set[str]:
    """In lower case and without accents, links or mentions. "#StormSurge" and "O'Brien" count parted and whole."""
    return set(chain.from_iterable(map(_chunk_words, " ".join(texts).split())))


@lru_cache(1 << 12)
def spellings(term: str, *, split_hashtags: bool = False) -> tuple[Spelling, ...]:
    """A term's words, and the same run together as in a hashtag. There are none if it has no words."""
    words = tuple(
        Word(text, capital=chunk != chunk.lower(), exact=quotes_before % 2 == 1)
        for quotes_before, part in enumerate(_QUOTE.split(term))
        for chunk in part.split()
        for text in _parted(chunk if split_hashtags else chunk.lower())
    )
    if len(words) > 1:
        joined = words[-1]._replace(text="".join(word.text for word in words))
        return words, (joined,)
    return (words,) if words else ()


@lru_cache(1 << 14)
def forms(word: str, lang: str | None) -> frozenset[str]:
    """The word and its inflections, of which many are no real words. Each of them has this word among its own."""
    if lang == "ar" and _ALIF.match(word):
        alifs = map(unaccented, "اأإآ")
        inflections = _inflected(_ALIF.sub("ا", word), ENDINGS["ar"], SHORTEST_ROOT)
        return frozenset(alif + form[1:] for alif in alifs for form in inflections) | {word}
    if lang != "en":
        return frozenset(_inflected(word, ENDINGS.get(lang or "", ""), SHORTEST_ROOT))
    stem = stemmer("en")  # it knows that "news" is not "new", nor "hoping" "hop"
    regular = {form for form in _inflected(word, ENDINGS["en"], 1) if stem(form) == stem(word)}
    return frozenset(regular | _swaps(IRREGULAR_ENGLISH).get(word, set()))


def for_browser(vocabularies: dict[str, set[str]]) -> dict[str, object]:
    """What a script needs to search these words, by language, as the desk would.

    Words are grouped by how they inflect: without its last `cut` letters, each takes any of the group's `endings`.
    """
    groups = defaultdict(list)
    for lang, words in sorted(vocabularies.items()):
        for word in sorted(words):
            inflections = sorted(forms(word, lang))
            root = len(commonprefix(inflections))  # noqa: RUF071
            groups[lang, len(word) - root, tuple(form[root:] for form in inflections)].append(word)
    patterns = {"clitic": _CLITIC, "quote": _QUOTE, "word": WORD, "run": _RUN}
    return {
        "patterns": {name: _javascript(pattern) for name, pattern in patterns.items()},
        "nameEndings": NAME_ENDINGS,
        "shortestPrefix": SHORTEST_PREFIX,
        "groups": [
            {"lang": lang, "cut": cut, "endings": endings, "words": " ".join(words)}
            for (lang, cut, endings), words in groups.items()
        ],
    }


class _ChunkWords(dict[str, tuple[str, ...]]):
    """The words of what stands between two spaces, remembered until there are too many."""

    __slots__ = ()

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        if chunk.startswith(("http://", "https://")) or (chunk[0] == "@" and chunk[1:].isidentifier()):
            return ()  # links and mentions seldom come again
        if _is_plain(chunk):
            words: tuple[str, ...] = (sys.intern(chunk.lower()),)
        elif chunk.isascii() and not _READ_TWO_WAYS.search(chunk):
            words = tuple(map(sys.intern, _words(chunk)))
        else:
            read = chain.from_iterable(map(_readings, (*_parted(chunk), *_whole(chunk))))
            words = tuple(map(sys.intern, set(read)))
        if len(self) >= MEMO_SIZE:
            self.clear()
        if len(chunk) <= MEMO_LENGTH:
            self[chunk] = words
        return words


_chunk_words = _ChunkWords().__getitem__


def _parted(text: str) -> tuple[str, ...]:
    """Its words in order, with hashtags split and clitics taken off."""
    return _words(_CLITIC.sub(" ", _sanitised(text)))


def _whole(text: str) -> tuple[str, ...]:
    """Its words in order, with hashtags and clitics left whole. A space for "#" would cut a link in two."""
    return _words(_sanitised(_HASH.sub("-", text.lower())))


def _readings(word: str) -> tuple[str, ...]:
    """Of a word in a text. A user's own word keeps its first letter: "بيروت" is not "in Yrut"."""
    if not "\u0621" <= word[:1] <= "\u064a":
        return (word,)
    plain = _VOWELS.sub("", word)
    once = _PROCLITIC.sub("", plain)
    return word, plain, once, _PROCLITIC.sub("", once) if plain.startswith("و") else once


def _sanitised(text: str) -> str:
    return " ".join(chunk if _is_plain(chunk) else sanitise(chunk) for chunk in text.split())


def _words(text: str) -> tuple[str, ...]:
    found = WORD.findall(text.lower())
    if not text.isascii():
        found = [part for word in found for part in _RUN.split(word) if part]
    return tuple(map(_folded, found))


def _folded(word: str) -> str:
    if is_run(word):
        return word
    if word.endswith("."):  # "U.N."
        word = word.replace(".", "")
    return unaccented(word.replace("'", "").replace("’", ""))


def _is_plain(chunk: str) -> bool:
    return chunk.isascii() and chunk.isalnum()


def is_run(word: str) -> bool:
    return not word.isascii() and bool(_RUN.match(word))


def _inflected(word: str, endings: str, shortest_root: int) -> set[str]:
    swaps = _swaps(endings)
    roots = ((word.removesuffix(ending), ending) for ending in swaps if word.endswith(ending))
    return {word, *(root + other for root, ending in roots if len(root) >= shortest_root for other in swaps[ending])}


@cache
def _swaps(endings: str) -> dict[str, set[str]]:
    """For each ending, those that may take its place."""
    swaps: dict[str, set[str]] = {}
    for listed in endings.split(","):
        group = {unaccented(ending).strip("-") for ending in listed.split()}
        for ending in group:
            swaps.setdefault(ending, set()).update(group)
    return swaps


def _javascript(pattern: regex.Pattern[str]) -> str:
    """JavaScript wants scripts to be named as such, and its digits are ASCII."""
    return regex.sub(r"\\p\{(?=\w{3})", r"\\p{Script=", pattern.pattern).replace(r"\d", r"\p{Nd}")
