"""A seeded day of invented news among chatter. Events of one kind share much of their wording."""

import random

import msgspec

from tests.streams import post

KINDS = [
    "earthquake magnitude tremor buildings collapsed rubble aftershock rescuers trapped strikes",
    "fire blaze warehouse firefighters smoke flames evacuated burning destroyed crews",
    "shooting gunman shots wounded suspect police manhunt lockdown victims arrested",
    "train derailed crash carriages passengers injured railway track collision hospital",
    "floods river rain homes evacuated submerged rescue banks storm warning",
    "minister resigns government scandal parliament coalition cabinet corruption vote opposition",
    "strike workers union talks wages walkout protest factory dispute negotiations",
    "court jury guilty verdict trial sentenced fraud judge prosecutors charges",
]
CITIES = """Dallas Houston Chicago Denver Boston Seattle Atlanta Miami Leeds Glasgow Bristol Liverpool Lyon
Marseille Toulouse Hamburg Munich Milan Naples Osaka Tokyo Mumbai Delhi Karachi Lahore
Lagos Nairobi Sydney Brisbane Toronto"""
NEWS = "officials say reports confirm latest update authorities local people today state national news city according"
CHATTER = """i love my cat so much lol cant wait for tonight pizza bed tired best friend omg you are cute happy birthday
miss school weekend coffee song mom haha need sleep bored game"""


def day(seed, events=48):
    """The posts in order of time, and the event of each."""
    pick = random.Random(seed)
    labelled = [(post(_text(pick, CHATTER.split(), 8), pick.uniform(0, 86_400), lang="en"), "") for _ in range(1500)]
    for number, place in enumerate(_places(pick, events)):
        labelled += [
            (report, f"event {number}") for report in _reports(pick, KINDS[number % len(KINDS)].split(), place)
        ]
    return sorted(labelled, key=lambda pair: pair[0].created_at)


def write_day(folder, seed, events=48):
    """Returns the paths of the stream and its labels."""
    labelled = day(seed, events)
    stream, labels = folder / f"day{seed}.jsonl", folder / f"day{seed}.csv"
    stream.write_bytes(msgspec.json.Encoder().encode_lines([item for item, _ in labelled]))
    labels.write_text("id,event\n" + "".join(f"{item.id},{event}\n" for item, event in labelled))
    return stream, labels


def _places(pick, events):
    """Half are cities that tipwire knows, and half villages that it does not."""
    places = pick.sample(CITIES.split(), events // 2) + [_name(pick) for _ in range(events - events // 2)]
    return pick.sample(places, events)


def _reports(pick, kind, place):
    start, names = pick.uniform(0, 80_000), [place, *(_name(pick) for _ in range(7))]
    for _ in range(pick.randint(12, 45)):
        words = [
            name
            for name, share in zip(names, (0.9, 0.6, 0.4, 0.3, 0.3, 0.2, 0.2, 0.2), strict=True)
            if pick.random() < share
        ]
        words += [*pick.sample(kind, 3), *(_name(pick).lower() for _ in range(5))]
        yield post(_text(pick, NEWS.split(), 1, words), start + pick.expovariate(1 / 1800), lang="en")


def _text(pick, vocabulary, length, words=()):
    words = [*words, *pick.sample(vocabulary, length)]
    return " ".join(pick.sample(words, len(words)))


def _name(pick):
    return "".join(pick.choice("bdgklmnprtvz") + pick.choice("aeiou") for _ in range(4)).title()
