"""Place: the country of each CrisisLex and Kawarith crisis, IDRISI's mentions within 161 km, and how far other
languages agree with English on NTREX.

TIPWIRE_DATA=... python -m benchmarks.places [--split train] [--only ntrex]

NTREX gives agreement with English, not accuracy. Most of its news is from the US and the UK, so it says little about a
language's own towns.
"""

import argparse
from collections import Counter, defaultdict
from datetime import UTC, datetime

from benchmarks.common import print_header, print_row
from tipwire import Post, Replay
from tipwire.core.messages import Member
from tipwire.language.gazetteer import distance_km, gazetteer, key
from tipwire.language.local_names import local_names
from tipwire.language.resolution import resolve
from tipwire.language.toponyms import meanings, mentions
from tipwire.summarize.place import locate
from tipwire.training.corpora import Corpora

NEAR_KM = 161
# Each crisis's country, as crisislex_t26_events.json gives it, and its main language.
CRISES = {
    ("US", "en"): "2012_Colorado_wildfires 2013_Boston_bombings 2013_Colorado_floods 2013_LA_airport_shootings"
    " 2013_NY_train_crash 2013_West_Texas_explosion",
    ("PH", "en"): "2012_Philipinnes_floods 2012_Typhoon_Pablo 2013_Bohol_earthquake 2013_Manila_floods"
    " 2013_Typhoon_Yolanda",
    ("AU", "en"): "2013_Australia_bushfire 2013_Queensland_floods",
    ("CA", "en"): "2013_Alberta_floods 2013_Lac_Megantic_train_crash",
    ("BD", "en"): "2013_Savar_building_collapse",
    ("GB", "en"): "2013_Glasgow_helicopter_crash",
    ("RU", "en"): "2013_Russia_meteor",
    ("SG", "en"): "2013_Singapore_haze",
    ("CR", "es"): "2012_Costa_Rica_earthquake",
    ("ES", "es"): "2013_Spain_train_crash",
    ("GT", "es"): "2012_Guatemala_earthquake",
    ("VE", "es"): "2012_Venezuela_refinery",
    ("IT", "it"): "2012_Italy_earthquakes 2013_Sardinia_floods",
    ("BR", "pt"): "2013_Brazil_nightclub_fire",
}
# Kawarith's seventh crisis, covid_2019, is a pandemic: it has no one country, so its stories are only listed.
KAWARITH = {
    "jordan_floods_2018": "JO",
    "kuwait_floods_2018": "KW",
    "hafr_albatin_floods_2019": "SA",
    "cairo_bombing_2019": "EG",
    "dragon_storms_2020": "EG",
    "beirut_explosion_2020": "LB",
    "covid_2019": None,
}


def by_event(rows, column="event"):
    events = defaultdict(list)
    for row in rows:
        events[row[column]].append(row)
    return events


def as_posts(rows):
    posts = [Post(row["id"], datetime.fromisoformat(row["created_at"]), None, row["text"]) for row in rows]
    return sorted(posts, key=lambda post: post.created_at)


def crises(corpora):
    rows, verdicts = by_event(corpora.rows("news_filter/crisislex_t26")), Counter()
    print_header("Crisis", "Posts in its largest story", "Place", "Country")
    for (country, lang), names in CRISES.items():
        for name in names.split():
            closed = [event for event in Replay(as_posts(rows[name]), lang=lang) if event.type == "closed"]
            largest = max(closed, key=lambda event: event.posts, default=None)
            place = largest and largest.place
            verdict = "no place" if not place else "right" if place.country == country else "wrong"
            verdicts[verdict] += 1
            print_row(name, largest and largest.posts, place and f"{place.name}, {place.country}", verdict)
    print(f"\n{verdicts['right']} right, {verdicts['wrong']} wrong, {verdicts['no place']} with no place\n")


def known_names(row):
    """The post's marked mentions that the gazetteer has, each with the name that the post puts it within."""
    within = {name: holder for name, holder, _ in mentions(row["text"], "en") if holder}
    names = (key(mention["text"]) for mention in row["mentions"])
    return [(name, within.get(name, ""), "en") for name in names if name in gazetteer().names and meanings(name)]


def most_populous(toponym, _context):
    """Of the sites with this as their main name; failing those, of the sites with it as a second name."""
    entry = gazetteer().names[toponym[0]]
    return max(entry.sites or entry.lesser, key=lambda site: gazetteer().sites[site].population)


def in_context(toponym, context):
    return resolve(Counter(context))[toponym][0].site


def story_names(rows):
    """For each post, the names in the story that a replay of its event puts it in."""
    contexts = {}
    for event in by_event(rows).values():
        stories, names = Replay(as_posts(event), assignments=True).assignments(), defaultdict(list)
        for row in event:
            contexts[row["id"]] = names[stories.get(row["id"]) or row["id"]]
            contexts[row["id"]] += known_names(row)
    return contexts


def hits(rows, choose, contexts):
    for row in rows:
        sites = {toponym[0]: gazetteer().sites[choose(toponym, contexts[row["id"]])] for toponym in known_names(row)}
        for mention in row["mentions"]:
            site = sites.get(key(mention["text"]))
            yield bool(site) and distance_km(mention["lat"], mention["lon"], site) <= NEAR_KM


def idrisi(corpora, split):
    rows = [row for row in corpora.rows("places/idrisi_disambiguation") if row["split"] == split]
    own = {row["id"]: known_names(row) for row in rows}
    print_header(f"IDRISI {split}", "Mentions", f"Within {NEAR_KM} km", "Share")
    for label, choose, contexts in [
        ("Most populous name", most_populous, own),
        ("tipwire, by the post's other names", in_context, own),
        ("tipwire, by the story's other names", in_context, story_names(rows)),
    ]:
        near = list(hits(rows, choose, contexts))
        print_row(label, len(near), sum(near), f"{sum(near) / len(near):.3f}")
    print(f"\nThe gazetteer has the names of {sum(map(len, own.values()))}.")


def kawarith(corpora):
    rows = by_event(corpora.rows("languages/kawarith"), "crisis")
    print_header("Crisis", "Place of its largest story", "Country", "Its stories' countries")
    for name, country in KAWARITH.items():
        closed = [event for event in Replay(as_posts(rows[name]), lang="ar") if event.type == "closed"]
        place = max(closed, key=lambda event: event.posts).place if closed else None
        verdict = "no place" if not place else "" if not country else "right" if place.country == country else "wrong"
        countries = Counter(event.place and event.place.country for event in closed)
        print_row(name, place and f"{place.name}, {place.country}", verdict, dict(countries.most_common()))
    print()


def place_of(texts, lang):
    posts = [Post(str(number), datetime.now(UTC), None, text) for number, text in enumerate(texts)]
    return locate(
        [Member(post=post, terms=(), style=(), weights=(), news=None, comment=False) for post in posts], [], lang
    )


def agreement(english, other):
    """The shares of English's places that get the same country and the same place, and of the other's that clash."""
    pairs = [(ours, theirs) for ours, theirs in zip(english, other, strict=True) if ours]
    same_country = sum(bool(theirs) and ours.country == theirs.country for ours, theirs in pairs)
    clashes = sum(bool(theirs) for _, theirs in pairs) - same_country
    same_place = sum(ours == theirs for ours, theirs in pairs)
    extra = sum(map(bool, other)) - same_country - clashes
    shares = [count / len(pairs) for count in (same_country, same_place, clashes)]
    return [f"{share:.2f}" for share in (*shares, extra / (len(english) - len(pairs)))]


def ntrex(corpora):
    """Each sentence is placed as a story of its own, and each article as a story of its sentences."""
    rows = list(corpora.rows("languages/ntrex"))
    for unit, stories in ("Sentences", [[row] for row in rows]), ("Articles", by_event(rows, "document").values()):
        places = {
            lang: [place_of([row[lang] for row in story], lang) for story in stories]
            for lang in rows[0]
            if lang == "en" or local_names(lang)
        }
        english = places.pop("en")
        print(f"NTREX: English places {sum(map(bool, english))} of {len(english)} {unit.lower()}\n")
        print_header(unit, "Same country", "Same place", "Another country", "Placed where English is not")
        for lang, found in places.items():
            print_row(lang, *agreement(english, found))
        print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["train", "dev"], default="dev", help="of IDRISI: tune on train only")
    measures = {
        "crisislex": crises,
        "idrisi": lambda corpora: idrisi(corpora, arguments.split),
        "kawarith": kawarith,
        "ntrex": ntrex,
    }
    parser.add_argument("--only", choices=measures)
    arguments = parser.parse_args()
    for name, measure in measures.items():
        if arguments.only in (None, name):
            measure(Corpora())
