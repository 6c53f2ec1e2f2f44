"""What a Bluesky post says, and whether it may be shown."""

import json
from pathlib import Path

import pytest

import tipwire
from tests.streams import START
from tipwire import Deletion
from tipwire.core.posts import Purge
from tipwire.ingest.formats import bluesky

CASES = Path(__file__).parents[1] / "cases" / "bluesky"
LINK = "https://www.harbourgazette.example/news/2026/ferry"
NEWS = "Ferry aground near Oban"


def frame(collection="app.bsky.feed.post", operation="create", did="did:plc:ana", **record):
    commit = {"operation": operation, "collection": collection, "rkey": "k", "record": {"text": ""} | record}
    return json.dumps({"did": did, "time_us": int(START.timestamp() * 1e6), "commit": commit}).encode()


def text_of(**record):
    return bluesky.Screen().parse_v1(frame(**record))[0].text


def linked(text, *spans):
    starts = [text.encode().index(span.encode()) for span in spans]
    indexes = [{"byteStart": at, "byteEnd": at + len(span.encode())} for at, span in zip(starts, spans, strict=True)]
    return {"text": text, "facets": [{"index": index, "features": [{"uri": LINK}]} for index in indexes]}


def card(title, description="", uri=LINK):
    return {"external": {"uri": uri, "title": title, "description": description}}


def labelled(*values):
    return {"values": [{"val": value} for value in values]}


@pytest.mark.parametrize("path", sorted(CASES.iterdir()), ids=lambda path: path.stem)
def test_the_stories_in_a_dump(path, tmp_path):
    mixed = tmp_path / "dump.jsonl"
    mixed.write_bytes(path.read_bytes().rstrip() + b"\n" + frame(text="Lovely weather for ducks"))
    stories = {event.story_id for event in tipwire.replay(mixed, lang="en")}
    assert len(stories) == (0 if path.stem in ("short-links", "self-labelled") else 1)


@pytest.mark.parametrize(
    ("record", "text"),
    [
        (linked("🔥 &amp; a.example/2..., b.example", "a.example/2...", "b.example"), f"🔥 & {LINK}, {LINK}"),
        (linked("速報a.example/news...大阪で火災", "a.example/news..."), f"速報{LINK} 大阪で火災"),
        (linked(NEWS, NEWS), NEWS),
        (linked("a.example/news", "a.example/news", "example/news") | {"text": "short"}, "short"),
    ],
)  # fmt: skip
def test_a_shortened_link_is_made_whole(record, text):
    assert text_of(**record) == text


@pytest.mark.parametrize(
    ("own", "embed", "text"),
    [
        ("Oh no.", card(NEWS, NEWS), f"Oh no.\n\n{NEWS}"),
        (f"{NEWS}!", card(f"{NEWS} | The Harbour Gazette"), f"{NEWS}!"),
        ("", card(f"{NEWS} - two missing"), f"{NEWS} - two missing"),
        ("", card(NEWS, "Two are missing from the ferry."), f"{NEWS}\n\nTwo are missing from the ferry."),
        ("", card(NEWS, "The latest news, sport and weather."), NEWS),
        ("", card("What we know so far", NEWS), f"What we know so far\n\n{NEWS}"),
        (NEWS, card("Harbour Gazette", "The latest news, sport and weather."), NEWS),
        ("Wow", card("House on fire", "ALT: a house burns", "https://media.tenor.com/a.gif"), "Wow"),
        ("", {"record": {"record": {}}, "media": card(NEWS)}, NEWS),
        ("Look", {"images": [{"alt": NEWS}, {"alt": NEWS}, {"alt": ""}]}, f"Look\n\n{NEWS}"),
        ("", {"video": {}, "alt": NEWS}, NEWS),
        (f"{NEWS} {LINK}", {"images": [{"alt": "Our logo, white on blue"}]}, f"{NEWS} {LINK}"),
        ("", {"images": [{"alt": "smoke " * 400}]}, "smoke " * 49 + "smoke…"),
    ],
)
def test_cards_and_alt_text_add_what_is_about_the_post(own, embed, text):
    assert text_of(text=own, embed=embed) == text


def test_adult_posts_are_counted_and_left_out_unless_asked_for(monkeypatch):
    withheld = []
    screen = bluesky.Screen(lambda: withheld.append(1))
    frames = [frame(labels=labelled(label)) for label in ("porn", "sexual", "nudity", "graphic-media")]
    assert ([len(screen.parse_v1(data)) for data in frames], len(withheld)) == ([0, 0, 0, 1], 3)
    assert [type(record) for record in screen.parse_v1(frame(operation="update", labels=labelled("porn")))] == [
        Deletion
    ]
    monkeypatch.setenv(bluesky.KEEP, "Porn, nudity")
    assert [len(bluesky.Screen().parse_v1(data)) for data in frames] == [1, 0, 1, 1]


def test_an_account_is_hidden_while_its_profile_asks_for_that():
    parse = bluesky.Screen().parse_v1
    assert parse(frame("app.bsky.actor.profile", labels=labelled("!no-unauthenticated"))) == [
        Purge("did:plc:ana", START)
    ]
    assert (len(parse(frame())), len(parse(frame(did="did:plc:bo")))) == (0, 1)
    assert parse(frame("app.bsky.actor.profile", "update")) == []
    assert len(parse(frame())) == 1
