"""The names under which tools export each field of a post, in tables and in JSON."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from tipwire.core.errors import TipwireError
from tipwire.ingest.formats.values import shown

_OF = "(tweet|post|status|message)"
_AUTHOR = "(user|author|fromuser|account)"
_HANDLE = "(screenname|username|handle|acct)"
_ORIGINAL = "(retweet|retweeted|repost|reposted|reblog|rt)(status|tweet|post)?"
_PARENT = "(inreplyto|replyto|replyingto|to|parent)"
_QUOTED = "quoted?(status|tweet|post)?"
_COUNTED = f"{_AUTHOR}?(publicmetrics)?"

# Each field's usual names, the best first, as patterns without case, spaces or punctuation.
# A nested key is named by its path, so "authorusername" is also {"author": {"userName": ...}}.
NAMES = {
    "id": "(tweet|post|status)idstr (tweet|post|status)id idstr id messageid (post)?uri",
    "created_at": f"createdat {_OF}created(at)? datetime timestamp timestampms (created|createdat|timestamp)utc "
    f"{_OF}(time|timestamp|datetime) (posted|published)at (date|datetime)(utc|gmt) datecreated creation(date|time) "
    f"{_OF}date date created posted published time time(utc|gmt) (unix|utc)(time|timestamp) dateunixtime epoch ts "
    "localtime recordcreatedat datum fecha",
    "time_of_day": r"time time(utc|gmt) \w*(time|hour|heure|hora|zeit)\w*",
    "zone": "timezone tz",
    "user": f"screenname {_AUTHOR}(screenname|username) {_AUTHOR}?(handle|acct) username user author fromuser(name)? "
    f"account sender from authorname {_AUTHOR}idstr {_AUTHOR}id {_AUTHOR}did",
    "text": f"fulltext text {_OF}(full)?text tweet rawcontent content {_OF}content originaltweet message body post "
    "tweets extendedtweetfulltext note(tweet|post)text recordtext texte texto",
    "lang": f"lang language {_OF}lang(uage)? language(code|guess) (user|record)?langs",
    "url": f"{_OF}url permalink url {_OF}link link twitterurl",
    "links": "links outlinks expandedurls urlsexpanded(url)? urls entitiesurls entitiesurls0expandedurl",
    "media": "medias?urls mediaurl mediaurlhttps media attachmentsmedia photos imageurls imageurl images videourl "
    "(extended)?entitiesmedia media0 (extended)?entitiesmedia0mediaurlhttps",
    "reply_to": f"{_PARENT}{_OF}?idstr {_PARENT}{_OF}(id|uri) referencedtweetsrepliedtoid {_PARENT}id replyto "
    "(record)?replyparenturi replyingtotweet inreplyto",
    "quote_of": f"quoteof {_QUOTED}idstr {_QUOTED}id referencedtweetsquotedid {_QUOTED}uri {_QUOTED}url",
    "repost_of": f"(repost|retweet)of {_ORIGINAL}idstr {_ORIGINAL}id referencedtweetsretweetedid {_ORIGINAL}uri",
    "repost_user": f"{_ORIGINAL}{_AUTHOR}?screenname {_ORIGINAL}{_AUTHOR}{_HANDLE} {_ORIGINAL}{_HANDLE} "
    f"{_ORIGINAL}{_AUTHOR}(name)?",
    "repost_text": f"{_ORIGINAL}(extendedtweet)?(fulltext|text|rawcontent|content)",
    "reposted_by": "repost(ed)?by(user)?(handle)?",  # where a repost is a flag on its original
    "reposted_at": "reposttimestamputc repostedat",
    "edit_of": "editof",
    "followers": f"{_COUNTED}followers?(count)?",
    "following": f"{_COUNTED}(following|follows|friends?)(count)?",
    "user_posts": f"user(posts|tweets) {_COUNTED}statusescount {_AUTHOR}(publicmetrics)?(tweet|post)s?count",
    "verified": f"{_AUTHOR}?(is)?verified",
    "user_created_at": f"{_AUTHOR}created(at)? accountcreationdate",
    "user_location": f"{_AUTHOR}(reported)?location",
    "lat": "(geo)?lat (coordinates)?latitude",
    "lon": "lon (geo)?lng long (coordinates)?longitude",
    "place": "(place|geo)fullname placename place",
    "country": "(geo|place)?countrycode",
}
FIELDS = tuple(NAMES)
HEADER_WITHIN = 30  # lines or rows

_PATTERNS = {field: list(map(re.compile, names.split())) for field, names in NAMES.items()}
_ANY_NAME = re.compile("|".join(" ".join(NAMES.values()).split()))
_REMARK = re.compile(r"[(\[](.*)[)\]]\s*$")  # as in "Time (UTC)"
_NUMBERED_TEXT = re.compile(r"\d+\.\w*text|\w*text\.\d+")
_MOST_LISTED = 40

Candidates = dict[str, tuple[str, ...]]


def check_fields(chosen: Mapping[str, str]) -> None:
    for field in chosen:
        if field not in FIELDS:
            raise TipwireError(f"--columns: there is no field {field!r}; the fields are {', '.join(FIELDS)}")


def candidates(names: Collection[str], chosen: Mapping[str, str]) -> Candidates:
    """The columns that may hold each field, the best first: the user's choice, or those with its usual names."""
    picked = {field: column for field, name in chosen.items() if (column := _named(name, names))}
    free = [name for name in names if name not in picked.values()]
    found = _ranked(free, "")
    text = picked.get("text") or found.get("text", ("",))[0]
    if "." in text:  # a nested text has the other fields beside it
        found = _ranked(free, text.rpartition(".")[0] + ".")
    guessed = {field: names for field, names in found.items() if field not in chosen}
    return guessed | {field: (column,) for field, column in picked.items()}


def distinct(header: Iterable[str]) -> list[str]:
    """A name that comes again, as where two tables were joined, gets a number that leaves its meaning."""
    seen: Counter[str] = Counter()
    names = []
    for name in header:
        seen[name] += 1
        names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
    return names


def first_of(usual: Iterable[str], names: Collection[str]) -> str | None:
    """The column with the best of these names, whatever its case, spaces and punctuation."""
    return next(filter(None, (_named(name, names) for name in usual)), None)


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def remark(name: str) -> str:
    """What a header adds in brackets."""
    found = _REMARK.search(name[:100])
    return found[1].strip() if found else ""


def no_column(field: str, names: Collection[str], chosen: Mapping[str, str]) -> str:
    """Says that a field's column is missing, which columns there are, and what to do."""
    listed = ", ".join(map(shown, list(names)[:_MOST_LISTED])) + (", ..." if len(names) > _MOST_LISTED else "")
    if field in chosen:
        return f"no column {chosen[field]!r} for --columns {field}={chosen[field]}; the columns are {listed or 'none'}"
    if field == "text" and sum(bool(_NUMBERED_TEXT.fullmatch(name[:100])) for name in names) > 1:
        return "the posts are keyed by number; save them as a list, as with to_json(orient='records') in pandas"
    return f"no {field} column among {listed or 'none'}; name it with --columns {field}=NAME"


def _ranked(names: list[str], prefix: str) -> Candidates:
    """Names with the prefix are read without it, and come first."""
    ranked: dict[str, list[tuple[bool, int, int, str]]] = {}
    for place, name in enumerate(names):
        for field, rank in _meanings(name.removeprefix(prefix)):
            ranked.setdefault(field, []).append((not name.startswith(prefix), rank, place, name))
    return {field: tuple(name for *_, name in sorted(entries)) for field, entries in ranked.items()}


def _named(wanted: str, names: Collection[str]) -> str | None:
    if wanted in names:
        return wanted
    return next((name for name in names if plain(name) == plain(wanted)), None)


@lru_cache(maxsize=4096)
def _meanings(name: str) -> list[tuple[str, int]]:
    """The fields that a column may hold, each with the rank of its name."""
    key = plain(_REMARK.sub("", name[:100]))
    if not _ANY_NAME.fullmatch(key):
        return []
    ranks = {field: [bool(pattern.fullmatch(key)) for pattern in patterns] for field, patterns in _PATTERNS.items()}
    return [(field, matches.index(True)) for field, matches in ranks.items() if any(matches)]
