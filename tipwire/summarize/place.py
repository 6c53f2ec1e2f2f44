"""Where a story happened: the place that its posts' words agree on."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import frexp, ldexp
from typing import NamedTuple
from zlib import crc32

from tipwire.core.events import Category, Entity, Place
from tipwire.core.messages import Member
from tipwire.language.gazetteer import BIG, Trust, distance_km, gazetteer, key
from tipwire.language.resolution import Reading, resolve
from tipwire.language.toponyms import BARE, CUED, PERSON, Toponym, entry_of, mentions

INCIDENTS = ("disaster", "conflict")  # these happen on one spot, though most posts name only its country
FIRST_READ, FEW = 10, 15  # posts: most stories show their place in the first, and so few are read at once
CLEAR = 0.3  # votes a post, with which a winner ends the search
HOPELESS = 0.05  # votes a post, for all names together: so far short of a quorum that reading on would hardly help
ASIDE = 0.1  # of the commonest name's weight: a rarer one can matter only in an incident
QUORUM = 0.12  # the votes that a place needs for each post read; twice this if no post words a name as a place
FEWEST = 1.25  # votes in all: more than one post's "in Peru", unless there are hardly any other posts
LEAD = 1.5  # how many times its rival's votes it needs
SHARE = 0.3  # of its country's votes, for a region or city to be named
INCIDENT_SHARE, INCIDENT_FEWEST = 0.08, 2.5  # what is enough for that in an incident
CUES, MANY_CUES = 0.25, 3  # for a name that may be no place: a share of its weight, or so many posts
OFTEN = 2  # the weight at which bare uses of a town's name count, if other names point to its country
TOWN = 20_000  # people: a smaller place needs a second name to back it
CITY = 100_000  # people: for a smaller place whose name is a word, that name must point to its region
NEAR_KM = {"city": 50, "region": 200}  # places this close are no rivals

Votes = dict[int, float]  # by site; a vote for a site is also one for those that hold it


class _Poll(NamedTuple):
    votes: Votes
    site: int | None  # the winner
    posts: int
    hopeless: bool = False  # the posts name too few places for more to help


def locate(
    sample: list[Member],
    entities: list[Entity],
    lang: str,
    beat: Category | None = None,
    topic_texts: Sequence[str] = (),
) -> Place | None:
    """The narrowest place that is not in doubt. A story that does not show it in a few posts gets more read."""
    texts, incident = _texts(sample), beat in INCIDENTS
    people = [entity.name for entity in entities if entity.type in ("PER", "PERSON")]
    surnames = frozenset([word for person in people for word in _surnames(person)])
    poll = _poll(texts if len(texts) <= FEW else texts[:FIRST_READ], lang, surnames, beat)
    if poll.posts < len(texts) and not _is_settled(poll, incident):
        poll = _poll(texts, lang, surnames, beat)
    site = poll.site
    if incident and topic_texts and (site is None or _ranked(poll.votes, site)):
        site = _with_topic(poll, _poll((*texts, *topic_texts), lang, surnames, beat).site)
    return None if site is None else _place(site)


def _texts(sample: list[Member]) -> tuple[str, ...]:
    """The reports, without copies. Their order is arbitrary but lasting, so the first were read for the last event."""
    texts = [member.post.text for member in sample if not member.comment and not member.copy]
    if not texts:
        texts = [member.post.text for member in sample if not member.comment][:1]
    return tuple(sorted(texts, key=_checksum))


@lru_cache(1 << 13)
def _checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))


@lru_cache(1 << 10)
def _surnames(person: str) -> list[str]:
    """A lone word tagged as a person is too often a mistake, so only full names count."""
    return key(person).split()[1:]


def _is_settled(poll: _Poll, incident: bool) -> bool:
    """Whether more posts are unlikely to change the result."""
    if poll.site is None:
        return poll.hopeless and not incident
    return max(poll.votes.values()) >= CLEAR * poll.posts and (_is_city(poll.site) or not incident)


def _is_city(site: int | None) -> bool:
    return site is not None and gazetteer().sites[site].kind == "city"


def _with_topic(own: _Poll, site: int | None) -> int | None:
    """A topic may narrow a story's place to one that the story names too, or place a story that names none."""
    if site is None:
        return own.site
    if max(own.votes.values(), default=0) < CUED and own.site is None:
        return site
    lineage = gazetteer().lineage
    named = next((holder for holder in lineage(site) if holder in own.votes), None)
    return named if named is not None and own.site in (None, *lineage(named)) else own.site


@lru_cache(1 << 10)
def _poll(texts: tuple[str, ...], lang: str, surnames: frozenset[str], beat: Category | None) -> _Poll:
    least = CUED if beat == "sport" else PERSON  # in sport, a bare name is a team
    uses = Counter([use for text in texts for use in mentions(text, lang).items() if use[1] >= least])
    weights, cued = _toponyms(uses, surnames)
    if not weights or sum(weights.values()) < HOPELESS * len(texts):
        return _Poll({}, None, len(texts), hopeless=True)
    if beat not in INCIDENTS:
        aside = ASIDE * max(weights.values())
        weights = {toponym: weight for toponym, weight in weights.items() if weight > aside}
    votes = _votes(weights, cued)
    quorum = max(QUORUM * len(texts) * (1 if cued else 2), min(FEWEST, BARE * len(texts)))
    ranked = _ranked(votes, None)
    if not ranked or votes[ranked[0]] < max([quorum, *(LEAD * votes[rival] for rival in ranked[1:2])]):
        return _Poll(votes, None, len(texts))
    site = ranked[0]
    needed = max(SHARE * votes[site], quorum)
    if beat in INCIDENTS:
        needed = min(needed, max(INCIDENT_SHARE * votes[site], INCIDENT_FEWEST))
    while (inner := _inner_winner(votes, site, needed)) is not None:
        site = inner
    return _Poll(votes, site, len(texts))


def _toponyms(
    uses: Counter[tuple[Toponym, float]], surnames: frozenset[str]
) -> tuple[dict[Toponym, float], set[Toponym]]:
    """The weight of each name that is not mostly a person's, and the names that are worded as places often enough."""
    weights: dict[Toponym, float] = {}
    for (toponym, weight), count in uses.items():
        if weight != PERSON:
            weights[toponym] = weights.get(toponym, 0) + weight * count
    cued = set()
    for toponym, weight in list(weights.items()):
        cues = uses.get((toponym, CUED), 0)
        surname = toponym[0] in surnames and 2 * cues <= weight
        if surname or uses.get((toponym, PERSON), 0) > max(cues / 2, CUES * weight):
            del weights[toponym]
        elif cues >= min(CUES * weight, MANY_CUES) or _trust(toponym) >= Trust.SURE:
            cued.add(toponym)
    for name, within, lang in sorted(cued):  # one "Paris, Texas" settles every "Paris"
        if within:
            weights[name, within, lang] += weights.pop((name, "", lang), 0)
    return weights, cued


def _votes(weights: dict[Toponym, float], cued: set[Toponym]) -> Votes:
    """A name votes for the sites that it may mean, and for those that hold them."""
    rough = frozenset([(toponym, _rough(weight), toponym in cued) for toponym, weight in weights.items()])
    votes: Votes = {}
    for toponym, site, chance in _shares(rough):
        votes[site] = votes.get(site, 0) + weights[toponym] * chance
    return votes


def _rough(weight: float) -> float:
    """To a power of two, so that a story's names are resolved again only when they have changed much."""
    return ldexp(0.5, frexp(weight)[1])


@lru_cache(1 << 12)
def _shares(names: frozenset[tuple[Toponym, float, bool]]) -> list[tuple[Toponym, int, float]]:
    """Each site that a name votes for, and with what share of its weight."""
    listed, lineage = sorted(names), gazetteer().lineage
    resolved = resolve({toponym: weight for toponym, weight, _ in listed})
    return [
        (toponym, site, reading.chance)
        for toponym, weight, cued in listed
        for reading in resolved[toponym]
        if reading.chance > 0.05 and _counts(toponym, reading, cued, weight)
        for site in lineage(reading.site)
    ]


def _counts(toponym: Toponym, reading: Reading, cued: bool, weight: float) -> bool:
    """The less a name looks like a place, the more it needs the story's other names."""
    site = gazetteer().sites[reading.site]
    if toponym[1] or reading.local:
        return True
    if _trust(toponym) == Trust.WORD:  # "in Nice"
        return reading.backed and site.population >= CITY
    if cued:
        return reading.backed or site.population >= TOWN or site.kind == "country"
    return reading.backed and (site.population >= BIG or site.kind != "city" or weight >= OFTEN)


def _trust(toponym: Toponym) -> Trust:
    name, _, lang = toponym
    return entry_of(name, lang).trust


def _ranked(votes: Votes, parent: int | None) -> list[int]:
    """The sites directly within the parent, the leader first."""
    sites = gazetteer().sites
    return sorted([site for site in votes if sites[site].parent == parent], key=votes.__getitem__, reverse=True)


def _inner_winner(votes: Votes, parent: int, needed: float) -> int | None:
    """The leader within the parent, if it and its neighbours are well ahead of all the rest together."""
    ranked = _ranked(votes, parent)
    if not ranked or 2 * votes[ranked[0]] < needed:
        return None
    if len(ranked) == 1:
        return ranked[0] if votes[ranked[0]] >= needed else None
    sites = gazetteer().sites
    leader = sites[ranked[0]]
    reach_km = NEAR_KM["city" if _is_city(ranked[0]) or sites[parent].kind == "region" else "region"]
    near = [ranked[0], *(site for site in ranked[1:] if distance_km(leader.lat, leader.lon, sites[site]) <= reach_km)]
    support = sum(votes[site] for site in near)
    if support < max(needed, LEAD * (sum(votes[site] for site in ranked) - support)):
        return None
    if leader.kind != "city":
        return ranked[0]
    # "Mati, near Athens": of the neighbours that are often named, the smallest says most.
    often = [site for site in near[1:] if votes[site] >= max(SHARE * votes[ranked[0]], needed)]
    return min([ranked[0], *often], key=lambda site: sites[site].population)


def _place(number: int) -> Place:
    known = gazetteer()
    site, regions = known.sites[number], known.lineage(number)[:-1]
    region = known.sites[regions[-1]] if regions else site
    return Place(
        site.name, site.kind, region.name if region.kind == "region" else None, site.country, site.lat, site.lon
    )
