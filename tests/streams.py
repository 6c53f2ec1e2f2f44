"""Small invented streams, and short ways to run them."""

import random
from datetime import UTC, datetime, timedelta
from itertools import count

from tipwire import Deletion, Post, Replay, load_settings

START = datetime(2026, 5, 4, 12, tzinfo=UTC)

FERRY = [
    "Ferry capsizes off Zanzibar with 200 passengers aboard, officials say",
    "Rescue boats search for survivors after ferry capsizes near Zanzibar",
    "BREAKING: Zanzibar ferry capsized in rough seas, dozens of passengers missing",
    "Tanzania police confirm ferry capsized off Zanzibar coast, rescue under way",
    "At least 12 dead after passenger ferry capsizes close to Zanzibar port",
    "Navy divers join rescue as Zanzibar ferry lies capsized, minister says",
    "Survivors of capsized Zanzibar ferry brought ashore by fishermen",
    "Zanzibar hospital appeals for blood after ferry capsizes, officials report",
    "Government orders inquiry into Zanzibar ferry that capsized on Monday",
    "Overloading blamed as capsized ferry off Zanzibar is towed to harbour",
]
RATES = [
    "Central bank of Norway raises interest rates to 5 percent, citing inflation",
    "Norway central bank surprises markets as interest rates rise again",
    "Krone jumps after Norway lifts interest rates, central bank signals more",
    "Interest rates in Norway hit highest level since 2008, central bank says",
    "Oslo stocks fall as Norway central bank hikes interest rates",
    "Governor defends Norway interest rates decision at central bank briefing",
    "Mortgage costs to climb in Norway after central bank raises rates",
    "Economists split over Norway central bank interest rates increase",
]

_ids = count(1)


def post(text, second=0, **fields):
    number = next(_ids)
    return Post(
        **{"id": f"p{number}", "user": f"user{number}", **fields},
        text=text,
        created_at=START + timedelta(seconds=second),
    )


def posts(texts, start=0, gap=1, **fields):
    return [post(text, start + gap * place, **fields) for place, text in enumerate(texts)]


def deletion(deleted, second):
    return Deletion(deleted.id, START + timedelta(seconds=second))


def rescue_call():
    """A flood, with one call for help among its reports."""
    reports = [
        "Flooding hits Leeds city centre as the river bursts its banks",
        "Leeds flooding: river bursts banks, roads closed",
        "Severe flooding in Leeds after river bursts its banks, police say",
        "River flooding forces evacuations in Leeds city centre",
        "Leeds flooding closes the station as river keeps rising",
        "Firefighters rescue drivers from river flooding in Leeds",
        "Homes evacuated in Leeds as river flooding spreads",
        "Leeds council opens shelters after river flooding",
    ]
    call = "Please help, my gran is trapped upstairs at 12 Alder Row, Kirkstall, Leeds, flooding is rising, need a boat"
    repeats = [f"{report} {ending}" for ending in ("this morning", "say officials") for report in reports]
    return posts([*reports, call, *repeats], gap=20)


def varied(number, seed=0, start=0, gap=0.01):
    """Newslike posts that have next to nothing in common."""
    pick = random.Random(seed)
    texts = (" ".join("".join(pick.choices("bcdfgklmnprtvz", k=7)) for _ in range(6)) for _ in range(number))
    return posts(texts, start, gap)


def run(records, preset="default", lang="en", **settings):
    return list(Replay(records, lang=lang, settings=load_settings(preset, overrides=settings)))


def of_type(kind, events):
    return [event for event in events if event.type == kind]


def seconds(event):
    return (event.at - START).total_seconds()
