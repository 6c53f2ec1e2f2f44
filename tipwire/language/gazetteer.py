"""The countries, regions and cities that tipwire knows, their file format, and how their names are found in text."""

import gzip
import re
import unicodedata
import zlib
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from math import asin, cos, dist, radians, sin
from pathlib import Path
from typing import Literal, TypeVar

from msgspec import DecodeError, Struct, msgpack

from tipwire.core.errors import TipwireError
from tipwire.core.events import Place
from tipwire.models import GAZETTEER, SHIPPED

FILE = SHIPPED / "en" / GAZETTEER
BIG = 300_000  # people: such a place is widely known
EARTH_KM = 6371
LONGEST_TEXT = 400  # characters: a long post is read by how it begins

_WORD = re.compile(
    r" ?(?:https?:\S*|@\w+|&\w+;"
    r"|([A-Z]\.(?:[A-Z]\.)+|[SFM]t\.|\w+|#\w+|[,.:;!?|()\"/]|(?<= )-))",
)
_ACCENT = re.compile("[\u0300-\u036f]")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|(?:Mc)?[A-Z]?[^\W\dA-Z_]+|\d+")
_SLOGAN = re.compile(
    r"(?:(pray)(?:ers|ing)?(?:for|4)(?:the)?)?(.+?)"
    r"((?:earth)?quakes?|flood(?:s|ing)?|(?:bush|wild)?fires?|storms?|tornado|attacks?|shootings?|bombings?|blasts?"
    r"|explosion|crash|siege|riots?|protests?|relief|strong)?",
    re.IGNORECASE,
)

Span = tuple[int, int, str]  # a name's start and end among words, and its key
Stored = TypeVar("Stored", bound=Struct)


class Site(Struct, array_like=True, gc=False):
    """A place. Its number is its position in the gazetteer."""

    name: str
    kind: Literal["city", "region", "country"]  # a district, an airport or a landmark is a city
    country: str
    parent: int | None  # the smallest region that it lies in, or failing that the country
    lat: float
    lon: float
    population: int


class Trust(IntEnum):
    """How far a name may be taken for a place."""

    WORD = 0  # mostly a word or a person, as "Mobile" is, or a postal code
    PLAIN = 1  # a place where the sentence or the story says so
    DEMONYM = 2
    SURE = 3
    CODE = 4  # sure, but only in capitals, as "LAX" is


class Name(Struct, array_like=True, gc=False):
    trust: Trust
    sites: tuple[int, ...]
    lesser: tuple[int, ...] = ()  # the sites that it is a second name of


class Gazetteer(Struct, dict=True):
    sites: list[Site]
    names: dict[str, Name]  # by `key`
    openers: dict[str, int]  # the first words of longer names, and the most words that such a name has
    countries: dict[str, int]  # by ISO code
    credit: str
    format: Literal[1] = 1

    @cached_property
    def beginnings(self) -> frozenset[str]:
        """The first word of each name, and its first two. A set turns down other words faster than `names` can."""
        longer = [name.rsplit(" ", name.count(" ") - 1)[0] for name in self.names if " " in name]
        return frozenset([*self.names, *self.openers, *longer])

    def lineage(self, number: int) -> tuple[int, ...]:
        """The site and those that hold it, with the country last."""
        line: tuple[int, ...] = (number,)
        while (parent := self.sites[line[-1]].parent) is not None:
            line += (parent,)
        return line


@cache
def gazetteer(path: Path = FILE) -> Gazetteer:
    return unpack(path, Gazetteer)


def pack(path: Path, stored: Struct, order: Literal["deterministic"] | None = None) -> None:
    path.write_bytes(gzip.compress(msgpack.encode(stored, order=order), mtime=0))


def unpack(path: Path, kind: type[Stored]) -> Stored:
    try:
        return msgpack.decode(gzip.decompress(path.read_bytes()), type=kind)
    except (OSError, EOFError, zlib.error, DecodeError) as error:
        raise TipwireError(f"{path} is not a gazetteer that this tipwire reads ({error})") from None


def distance_km(lat: float, lon: float, site: Site | Place) -> float:
    return arc_km(dist(point(lat, lon), point(site.lat, site.lon)))


def point(lat: float, lon: float) -> tuple[float, float, float]:
    """On a sphere of radius 1."""
    north, east = radians(lat), radians(lon)
    return cos(north) * cos(east), cos(north) * sin(east), sin(north)


def arc_km(chord: float) -> float:
    """The distance over the ground between two points that are this far apart in a straight line."""
    return 2 * EARTH_KM * asin(min(chord / 2, 1))


def split(text: str) -> list[str]:
    """Words without accents, and punctuation. A hashtag gives its words, with capitals; "U.S." gives "US"."""
    text = text[:LONGEST_TEXT]
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    words = []
    for word in filter(None, _WORD.findall(text)):
        if word.isalnum() or len(word) == 1:
            words.append(word)
        else:
            words += _hashtag(word[1:]) if word[0] == "#" else [word.replace(".", "")]
    return words


def key(name: str) -> str:
    return " ".join(filter(str.isalnum, split(name))).lower()


def spans(lowered: list[str], known: Gazetteer) -> list[Span]:
    """The start, end and key of each name among lower-case words. The longest wins."""
    names, beginnings = known.names, known.beginnings
    found, reached, last = [], 0, len(lowered) - 1
    for start, name in enumerate(lowered):
        if name in beginnings and start >= reached:
            end = start + 1
            if start < last and f"{name} {lowered[end]}" in beginnings:
                end = min(start + known.openers[name], last + 1)
                while (name := " ".join(lowered[start:end])) not in names and end > start + 1:
                    end -= 1
            if name in names:
                found.append((start, reached := end, name))
    return found


@lru_cache(1 << 12)
def _hashtag(tag: str) -> tuple[str, ...]:
    """Its words, then a mark that keeps them from forming a name with the next."""
    slogan = _SLOGAN.fullmatch(tag)
    parts = filter(None, slogan.groups()) if slogan else ()
    words = [word for part in parts for word in _HUMP.findall(part)]
    return (*map(_capitalised, words), "#")


def _capitalised(word: str) -> str:
    """Three letters may be a code, as in "#yycflood"."""
    return word.upper() if len(word) == 3 else word[0].upper() + word[1:]
