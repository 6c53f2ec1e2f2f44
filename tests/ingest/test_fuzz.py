"""Seeded fuzzing of our own parsers: whatever comes in, the result is sound or the refusal is one of ours."""

import csv
import gzip
import io
import json
import tomllib
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from threading import Event
from types import SimpleNamespace

import msgspec
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.ingest.test_exports import case
from tests.ingest.test_networks import SAMPLES, SKEET, STATUS, jetstream_v1, jetstream_v2, spoiled
from tipwire import Post, TipwireError, load_settings, load_watchlists, read_posts
from tipwire.ingest import read_stream
from tipwire.ingest.formats import bluesky, mastodon
from tipwire.ingest.formats.json_record import parse_record
from tipwire.ingest.formats.json_text import leniently
from tipwire.ingest.formats.times import DateOrder
from tipwire.ingest.formats.values import BadRecordError
from tipwire.ingest.recording import feed_for
from tipwire.ingest.sources.mastodon import server_sent_events
from tipwire.ingest.stats import ReadStats
from tipwire.training.evaluation import read_labels
from tipwire.training.text_models import read_rows

pytestmark = pytest.mark.filterwarnings("ignore:tipwire")  # of the flaws that these tests make

TABLE = (
    b"id,date,user,text,label,lat,lon,followers,links,user_created_at\n"
    b'1654100007919123457,13/05/2023 12:30,ana,"Fog, ""thick""\nat sea",fake,55.9,-4.3,"1,200",http://a.example,45050\n'
    b'2,"May 4, 2023 5:30 AM PDT",bo,Caf\xc3\xa9 fire,real,,,,,\n'
)
RECORDING = (
    b'{"tipwire_recording":1,"feed":"f","languages":["en"],"run":"r","after":0}\n'
    b'{"lane":"f/en","seq":1,"at":1.7e9,"schema":1,"body":'
    b'{"kind":"post","id":"1","created_at":"2023-11-14T22:13:20Z","user":"ana","text":"Fog"}}\n'
    b'{"lane":"f/en","seq":2,"at":1.7e9,"schema":1,"body":{"kind":"deletion","post_id":"1"}}\n'
)
WATCHLIST = b"""[[watchlist]]
name = "Ferries"
terms = ["ferry", "coast guard"]
places = [{ lat = 45.7, lon = 4.8, radius_km = 80 }]
severity = "high"
max_fake_probability = 0.3
webhooks = { url = "https://cms.example.org:8/a", secret = "${HOOK}" }
notify = "mailtos://desk:${MAIL}@example.org"
"""
SETTINGS = b'MIN_UNIQUES = 5\nIGNORE = ["lottery"]\nMIN_ENTROPY = 2.5\nMERGING = false\n'
DUMPS = [TABLE, RECORDING, json.dumps(SAMPLES[:3], indent=1).encode(), *(json.dumps(one).encode() for one in SAMPLES)]
SPLINTERS = [bytes([byte]) for byte in b'"\\,;\t\r\n{}[]:.-/=#@ 09\0\xff']
SPLINTERS += [word.encode() for word in ("", "²", "٣", "\ufeff", "\\ud83d", "nan", "1e999", "9" * 30, "9" * 5000)]
TIME_PARTS = [*"0123456789/.-:+TZ ,²٣", "2023", "05", "13", "99", "May", "Thu", "PM", "UTC", "GMT", "PDT", "9" * 12]


@st.composite
def mangled(draw, *samples):
    data = bytearray(draw(st.sampled_from(samples)))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(data)))
        data[at : at + draw(st.sampled_from([0, 1, 1, 4, 30]))] = draw(st.sampled_from(SPLINTERS))
    return bytes(data)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "file"

    def save(content):
        path.write_bytes(content)
        return path

    return save


def reads_back(records):
    return all(parse_record(msgspec.json.encode(record)) == [record] for record in records)


@given(mangled(*DUMPS))
def test_a_mangled_dump_is_refused_or_reads_back(saved, content):
    with suppress(TipwireError):
        assert reads_back(read_posts(saved(content)))


EXPORTS = [*case("zeeschuimer.ndjson"), *case("twscrape.jsonl"), *case("apify.json"), case("x_graphql.json")]
EXPORTS += [*case("bluesky_postview.json")["posts"], case("mastodon_outbox.json"), case("telegram.json")]
EXPORTS += [{"Date": "2023-05-04", "Time (CET)": "12.30", "tz": "+02", "text": "Fog", "body": "Fog at sea", "url": ""}]


@given(st.sampled_from(EXPORTS), st.data())
def test_a_spoiled_export_is_refused_or_reads_back(saved, export, data):
    with suppress(TipwireError):
        assert reads_back(read_posts(saved(json.dumps(spoiled(export, data)).encode())))


@given(mangled(RECORDING))
@example(RECORDING.replace(b"20Z", b"20"))
def test_a_mangled_recording_is_refused_or_gives_sound_messages(saved, content):
    with suppress(TipwireError):
        stream = read_stream(saved(content), None, ReadStats())
        for message in feed_for(stream, None, (), 60, ()).messages(stream):
            assert not isinstance(message.body, Post) or message.body.created_at.utcoffset() == timedelta(0)


@pytest.mark.parametrize(
    ("read", "samples"),
    [
        (read_labels, [TABLE, b'{"id": 1, "event": "fog"}\n{"id": 2, "event": null}\n']),
        (lambda path: read_rows([path], {}, lambda warning: None), [TABLE, b'[{"text": "Fog", "label": 1}]']),
        (lambda path: load_settings(config=path), [SETTINGS]),
        (load_watchlists, [WATCHLIST]),
    ],
    ids=["labels", "training data", "settings", "watchlists"],
)
@given(data=st.data())
def test_any_other_mangled_file_is_read_or_refused(saved, read, samples, data):
    assert all(read(saved(sample)) for sample in samples)
    with suppress(TipwireError):
        assert read(saved(data.draw(mangled(*samples))))


@given(st.data())
def test_a_watchlist_with_a_spoiled_value_is_read_or_refused(saved, data):
    document = {"watchlist": spoiled(tomllib.loads(WATCHLIST.decode())["watchlist"], data)}
    toml = json.dumps(document, separators=(",", " = "))[1:-1]
    with suppress(TipwireError):
        assert load_watchlists(saved(toml.encode()))


@given(
    st.lists(st.text('ab ,;|\t"\n#`{é', max_size=12).map("x{}x".format), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_table_gives_back_the_texts_that_were_written(saved, texts, delimiter, ending):
    table = io.StringIO()
    rows = [("id", "text", "date"), *((number, text, "2023-05-04") for number, text in enumerate(texts))]
    csv.writer(table, delimiter=delimiter, lineterminator=ending).writerows(rows)
    assert [post.text for post in read_posts(saved(table.getvalue().encode()))] == texts


@given(st.lists(st.text('a ,"\\\n{}[]#/', max_size=12), min_size=1, max_size=5), st.sampled_from([None, 0, 2]))
def test_json_gives_back_the_texts_that_were_written(saved, texts, indent):
    rows = [{"id": number, "text": text, "date": "2023-05-04", "x": float("nan")} for number, text in enumerate(texts)]
    assert [post.text for post in read_posts(saved(json.dumps(rows, indent=indent).encode()))] == texts


@given(st.floats(0.2, 0.99))
def test_a_table_that_is_cut_anywhere_gives_only_whole_posts(saved, share):
    texts = [f"Gauge {number} reads {number**5} mm" for number in range(200)]
    rows = "".join(f"{number},2023-05-04,{text}\n" for number, text in enumerate(texts))
    packed, stats = gzip.compress(f"id,date,text\n{rows}".encode()), ReadStats()
    read = [post.text for post in read_posts(saved(packed[: int(share * len(packed))]), report=stats)]
    assert stats.truncated
    assert read == texts[: len(read)]


@given(st.lists(st.sampled_from(TIME_PARTS), max_size=14).map("".join))
def test_any_text_is_a_time_in_utc_or_is_refused(text):
    with suppress(BadRecordError):
        assert DateOrder().parse(text, "").utcoffset() == timedelta(0)


@given(
    st.integers(1_200_000_000, 2_000_000_000),
    st.sampled_from([-11, -3.5, 0, 1, 5.75, 12]),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S%z", "%a %b %d %H:%M:%S %z %Y", "%d %B %Y %I:%M:%S %p %z", "%d.%m.%Y %X %z"]),
)
def test_a_time_reads_the_same_in_each_spelling(seconds, zone, spelling):
    text = datetime.fromtimestamp(seconds, timezone(timedelta(hours=zone))).strftime(spelling)
    assert DateOrder().parse(text, "") == datetime.fromtimestamp(seconds, UTC)


@pytest.mark.parametrize(
    ("read", "sample"),
    [
        (bluesky.read_v1, jetstream_v1(record=SKEET)),
        (bluesky.read_v2, jetstream_v2(record=SKEET)),
        (lambda frame: mastodon.read_event("status.update", frame), STATUS),
    ],
    ids=["jetstream 1", "jetstream 2", "mastodon"],
)
@given(data=st.data())
def test_a_mangled_frame_is_refused_or_reads_back(read, sample, data):
    frame = data.draw(mangled(json.dumps(sample).encode()) | st.just(json.dumps(spoiled(sample, data)).encode()))
    with suppress(BadRecordError):
        event = leniently(read, frame)
        assert reads_back(event.timely().records if isinstance(event, bluesky.Event) else event.records)


@given(
    mangled(b':thump\n\nevent: update\r\ndata: {"id":\ndata: 1}\r\n\r\nevent: delete\ndata: 7\n\n'), st.integers(1, 9)
)
def test_server_sent_events_do_not_depend_on_how_they_arrive(content, size):
    def events(size):
        stream = io.BytesIO(content)
        response = SimpleNamespace(raw=SimpleNamespace(read1=lambda *_, **__: stream.read(size)))
        return list(server_sent_events(response, Event()))

    assert events(size) == events(len(content))


def test_a_claimed_time_that_is_no_text_costs_only_its_frame():
    frame = json.dumps(jetstream_v1(record=SKEET)).encode().replace(b"2009", b"\xff")
    with pytest.raises(BadRecordError, match="UTF-8"):
        bluesky.read_v1(frame).timely()
