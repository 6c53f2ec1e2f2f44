"""The countries, regions and cities that tipwire knows, their names, and their file format."""

import gzip
import zlib
from enum import IntEnum
from functools import cache, cached_property
from math import asin, cos, dist, radians, sin
from pathlib import Path
from typing import Literal

from msgspec import DecodeError, Struct, msgpack

from tipwire.errors import TipwireError
from tipwire.models import GAZETTEER, SHIPPED

FILE = SHIPPED / "en" / GAZETTEER
BIG = 300_000  # people: such a place is widely known
EARTH_KM = 6371


class Site(Struct, array_like=True, gc=False):
    """A place. Its number is its position in the gazetteer."""

    name: str
    kind: Literal["city", "region", "country"]
    country: str
    parent: int | None  # the first-level region that it lies in, or failing that the country
    lat: float
    lon: float
    population: int


class Trust(IntEnum):
    """How far a name may be taken for a place."""

    WORD = 0  # mostly a word or a person, as "Mobile" is, or a postal code
    PLAIN = 1  # a place where the sentence or the story says so
    DEMONYM = 2
    SURE = 3


class Name(Struct, array_like=True, gc=False):
    trust: Trust
    sites: tuple[int, ...]
    lesser: tuple[int, ...] = ()  # the sites that it is a second name of


class Gazetteer(Struct, dict=True):
    sites: list[Site]  # the cities come last, from south to north
    names: dict[str, Name]  # by `spelling.key`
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

    def save(self, path: Path) -> None:
        path.write_bytes(gzip.compress(msgpack.encode(self), mtime=0))


@cache
def gazetteer(path: Path = FILE) -> Gazetteer:
    try:
        return msgpack.decode(gzip.decompress(path.read_bytes()), type=Gazetteer)
    except (OSError, EOFError, zlib.error, DecodeError) as error:
        raise TipwireError(f"{path} is not a gazetteer that this tipwire reads ({error})") from None


def distance_km(lat: float, lon: float, site: Site) -> float:
    return arc_km(dist(point(lat, lon), point(site.lat, site.lon)))


def point(lat: float, lon: float) -> tuple[float, float, float]:
    """On a sphere of radius 1."""
    north, east = radians(lat), radians(lon)
    return cos(north) * cos(east), cos(north) * sin(east), sin(north)


def arc_km(chord: float) -> float:
    """The distance over the ground between two points that are this far apart in a straight line."""
    return 2 * EARTH_KM * asin(min(chord / 2, 1))
