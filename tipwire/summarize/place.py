"""Where a story happened: the place that its posts' words agree on."""

from collections import defaultdict
from functools import lru_cache

from tipwire.core.events import Entity, Place
from tipwire.core.messages import Member
from tipwire.language.gazetteer import Trust, gazetteer, key
from tipwire.language.toponyms import CUED, Reading, Toponym, mentions, resolve

ROUNDS = {16: 0.3, 64: 0.0, 128: 0.0}  # the posts to read, and the votes for each with which a winner ends the search
HOPELESS = 0.1  # votes a post, for all names together: with fewer, reading on would find no place
QUORUM = 0.12  # the votes that a place needs for each post read; twice this if no post words a name as a place
FEWEST = 1.25  # votes in all: more than one post's "in Peru"
LEAD = 1.5  # how many times its rival's votes it needs
SHARE = 0.3  # of its country's votes, for a region or city to be named
CUES = 0.25  # of its weight, for a name that may be no place
TOWN = 20_000  # people: a smaller place needs a second name to back it


def locate(sample: list[Member], entities: list[Entity], lang: str) -> Place | None:
    """The narrowest place that is not in doubt. Most stories show it in a few posts, and the others get more read."""
    for most, clear in ROUNDS.items():
        texts = _texts(sample, most)
        weights, cued = _toponyms(texts, lang)
        if sum(weights.values()) < HOPELESS * len(texts):
            return None
        votes = _votes(_without_surnames(weights, cued, entities), cued)
        quorum = max(QUORUM * len(texts) * (1 if cued else 2), FEWEST)
        country = _winner(votes, None, quorum)
        if len(sample) <= most or (country is not None and votes[country] >= max(clear * len(texts), 2 * FEWEST)):
            break
    return None if country is None else _place(_narrowed(votes, country, max(SHARE * votes[country], quorum)))


def _texts(sample: list[Member], most: int) -> list[str]:
    """Evenly spaced reports. The step doubles as the story grows, so most were read for its last event."""
    step = 1 << (max(len(sample) - 1, 0) // most).bit_length()
    reports = [member for member in sample[::step] if not member.comment]
    if len(reports) * 4 < min(len(sample), most):  # replies have flooded the sample
        reports = [member for member in sample if not member.comment][:most]
    return [member.post.text for member in reports]


def _toponyms(texts: list[str], lang: str) -> tuple[dict[Toponym, float], set[Toponym]]:
    """The weight of each name, and the names that are worded as places often enough."""
    weights: dict[Toponym, float] = defaultdict(float)
    cues: dict[Toponym, float] = defaultdict(float)
    for text in texts:
        for toponym, weight in mentions(text, lang).items():
            weights[toponym] += weight
            if weight == CUED:
                cues[toponym] += weight
    cued = {toponym for toponym, weight in cues.items() if weight >= CUES * weights[toponym] or _is_sure(toponym)}
    for name, within in sorted(cued):  # one "Paris, Texas" settles every "Paris"
        if within:
            weights[name, within] += weights.pop((name, ""), 0)
    return weights, cued


def _without_surnames(weights: dict[Toponym, float], cued: set[Toponym], names: list[Entity]) -> dict[Toponym, float]:
    people = [entity.name for entity in names if entity.type in ("PER", "PERSON")]
    surnames = {(word, "") for person in people for word in _surnames(person)} - cued
    return {toponym: weight for toponym, weight in weights.items() if toponym not in surnames}


@lru_cache(1 << 10)
def _surnames(person: str) -> list[str]:
    """A lone word tagged as a person is too often a mistake, so only full names count."""
    return key(person).split()[1:]


def _votes(weights: dict[Toponym, float], cued: set[Toponym]) -> dict[int, float]:
    """A name votes for the sites that it may mean, and for those that hold them."""
    votes: dict[int, float] = defaultdict(float)
    lineage = gazetteer().lineage
    for toponym, readings in resolve(weights).items():
        for reading in readings:
            if reading.chance > 0.05 and _counts(toponym, reading, toponym in cued):
                for site in lineage(reading.site):
                    votes[site] += weights[toponym] * reading.chance
    return votes


def _counts(toponym: Toponym, reading: Reading, cued: bool) -> bool:
    site = gazetteer().sites[reading.site]
    if toponym[1] or reading.backed:
        return True
    if cued:
        return site.population >= TOWN or site.kind == "country"
    return site.kind != "city" and _is_sure(toponym)


def _is_sure(toponym: Toponym) -> bool:
    return gazetteer().names[toponym[0]].trust == Trust.SURE


def _winner(votes: dict[int, float], parent: int | None, needed: float) -> int | None:
    """The clear leader among the sites directly within the parent."""
    sites = gazetteer().sites
    ranked = sorted([(vote, site) for site, vote in votes.items() if sites[site].parent == parent], reverse=True)
    if not ranked or ranked[0][0] < needed or (len(ranked) > 1 and ranked[0][0] < LEAD * ranked[1][0]):
        return None
    return ranked[0][1]


def _narrowed(votes: dict[int, float], site: int, needed: float) -> int:
    inner = _winner(votes, site, needed)
    return site if inner is None else _narrowed(votes, inner, needed)


def _place(number: int) -> Place:
    known = gazetteer()
    site, regions = known.sites[number], known.lineage(number)[:-1]
    region = known.sites[regions[-1]] if regions else site
    return Place(
        site.name, site.kind, region.name if region.kind == "region" else None, site.country, site.lat, site.lon
    )
