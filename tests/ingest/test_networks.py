"""Each network's own JSON, one record at a time. Every post here is made up."""

import html
import json
from datetime import UTC, datetime

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tipwire.core.posts import Deletion, Location, Post, Profile
from tipwire.ingest.formats.json_record import parse_record
from tipwire.ingest.formats.values import BadRecordError

NOON = datetime(2023, 5, 4, 12, tzinfo=UTC)
NOON_ISO, NOON_V1, NOON_MS = "2023-05-04T12:00:00.000Z", "Thu May 04 12:00:00 +0000 2023", 1683201600000
LINKS = {"urls": [{"expanded_url": "https://port.example/ferry"}, {"expanded_url": "https://x.com/a/status/1/photo/1"}]}
POINT, PLACE = {"coordinates": [-5.5, 56.4]}, {"id": "p", "full_name": "Oban, Scotland", "country_code": "GB"}

RETWEET = Post(
    "20", NOON, "ana", "Ferry & tug collide off Oban", "en", "https://x.com/ana/status/20",
    links=("https://port.example/ferry",), repost_of="10",
    profile=Profile(followers=5, created_at=NOON), location=Location(56.4, -5.5, "Oban, Scotland", "GB"),
)  # fmt: skip
ESCAPED = "Ferry &amp; tug collide off Oban"

V1 = {
    "id": 20, "id_str": "20", "created_at": NOON_V1, "text": "RT @port: Ferry…", "lang": "en",
    "user": {"screen_name": "ana", "followers_count": 5, "created_at": NOON_V1}, "coordinates": POINT, "place": PLACE,
    "retweeted_status": {"id_str": "10", "text": "Ferry…", "extended_tweet": {"full_text": ESCAPED, "entities": LINKS}},
}  # fmt: skip
V2_USER = {"id": "7", "username": "ana", "public_metrics": {"followers_count": 5}, "created_at": NOON_ISO}
V2_ORIGINAL = {"id": "10", "text": "Ferry…", "note_tweet": {"text": ESCAPED, "entities": LINKS}}
V2_TWEET = {
    "id": "20", "created_at": NOON_ISO, "text": "RT @port: Ferry…", "lang": "en", "author_id": "7",
    "referenced_tweets": [{"type": "retweeted", "id": "10"}], "geo": {"place_id": "p", "coordinates": POINT},
}  # fmt: skip
V2 = {"data": V2_TWEET, "includes": {"users": [V2_USER], "tweets": [V2_ORIGINAL], "places": [PLACE]}}
V2_RESPELLED = json.loads(json.dumps(V2).replace("_tweet", "_post").replace('"tweets"', '"posts"'))
V2_FLATTENED = V2_TWEET | {
    "author": V2_USER, "referenced_tweets": [{"type": "retweeted", **V2_ORIGINAL}],
    "geo": PLACE | {"coordinates": POINT},
}  # fmt: skip
SNSCRAPE = {
    "id": 20, "date": NOON_ISO, "content": "RT @port: Ferry…", "renderedContent": "",
    "user": {"username": "ana", "followersCount": 5, "created": NOON_ISO},
    "coordinates": {"latitude": 56.4, "longitude": -5.5}, "place": {"fullName": "Oban, Scotland", "countryCode": "GB"},
    "retweetedTweet": {
        "id": 10, "date": NOON_ISO, "rawContent": ESCAPED, "lang": "en", "links": [{"url": "https://port.example/ferry"}],
    },
}  # fmt: skip
STATUS = {
    "id": "31", "created_at": NOON_ISO, "language": "en-GB", "url": "https://toots.example/@ana/31",
    "in_reply_to_id": "30", "account": {"acct": "ana", "followers_count": 5}, "spoiler_text": "Crash",
    "content": '<p>It&#39;s <a class="mention hashtag" href="https://toots.example/tags/oban">#<span>Oban</span></a>'
    '<br>See <a href="https://port.example/ferry">port.example</a></p><p>More soon</p>',
}  # fmt: skip
SKEET = {
    "text": "Ferry aground", "createdAt": "2009-01-01T00:00:00Z", "langs": ["en-US"],
    "reply": {"parent": {"uri": "at://did:b/app.bsky.feed.post/1"}},
    "facets": [{"features": [{"uri": "https://port.example/ferry"}, {"tag": "oban"}]}],
    "embed": {
        "record": {"record": {"uri": "at://did:b/app.bsky.feed.post/2"}},
        "media": {"external": {"uri": "https://news.example/1"}},
    },
}  # fmt: skip
SKEET_URI = "at://did:a/app.bsky.feed.post/k"


def parse(value):
    return parse_record(json.dumps(value).encode())


def jetstream_v1(operation="create", collection="app.bsky.feed.post", **record):
    commit = {"operation": operation, "collection": collection, "rkey": "k", **record}
    return {"did": "did:a", "time_us": NOON_MS * 1000, "kind": "commit", "commit": commit}


def jetstream_v2(*args, **record):
    return {"$type": "message", "payload": {"did": "did:a", "time": NOON_ISO} | jetstream_v1(*args, **record)["commit"]}


@pytest.mark.parametrize(
    "value",
    [V1, {"statuses": [V1]}, {"tweet": V1}, V2, V2 | {"data": [V2_TWEET]}, V2_RESPELLED, V2_FLATTENED, SNSCRAPE],
)
def test_every_twitter_format_gives_the_same_post(value):
    assert parse(value) == [RETWEET]


def test_a_retweet_without_its_original_keeps_its_own_text():
    [post] = parse({"data": V2_TWEET})
    assert (post.text, post.user, post.repost_of) == ("RT @port: Ferry…", "7", "10")


@pytest.mark.parametrize(
    "value",
    [
        {"id_str": "3", "in_reply_to_status_id_str": "1", "quoted_status_id_str": "2"},
        {"id": "3", "referenced_tweets": [{"type": "replied_to", "id": "1"}, {"type": "quoted", "id": "2"}]},
    ],
)
def test_replies_and_quotes(value):
    [post] = parse(value | {"created_at": NOON_ISO, "text": "Really?"})
    assert (post.reply_to, post.quote_of, post.repost_of) == ("1", "2", None)


@pytest.mark.parametrize(("history", "edit_of"), [(["20"], None), (["20", "21"], None), (["19", "20"], "19")])
def test_an_edit_names_its_first_version(history, edit_of):
    assert parse(V2_TWEET | {"edit_history_tweet_ids": history})[0].edit_of == edit_of
    assert parse(V1 | {"edit_history": {"edit_tweet_ids": history}})[0].edit_of == edit_of


def test_a_missing_time_comes_from_the_id():
    snowflake = str((NOON_MS - 1288834974657) << 22)
    assert parse({"data": {"id": snowflake, "text": "Fog"}, "matching_rules": []})[0].created_at == NOON


def test_a_tweet_flattened_by_hand_keeps_its_author():
    assert parse({"id_str": "5", "created_at": NOON_V1, "screen_name": "ana", "text": "Fog"})[0].user == "ana"
    assert parse({"id_str": 5, "created_at": NOON_MS, "user": V1["user"], "text": "Fog"})[0].user == "ana"


@pytest.mark.parametrize(
    ("value", "deletion"),
    [
        ({"delete": {"status": {"id_str": "5"}}}, Deletion("5")),
        ({"delete": {"status": {"id": 5}, "timestamp_ms": str(NOON_MS)}}, Deletion("5", NOON)),
        ({"tweet": V1 | {"deleted_at": NOON_V1}}, Deletion("20", NOON)),
        ({"stream": ["public"], "event": "delete", "payload": "31"}, Deletion("31")),
        (jetstream_v1("delete"), Deletion(SKEET_URI, NOON)),
        (jetstream_v2("delete"), Deletion(SKEET_URI, NOON)),
    ],
)
def test_deletions(value, deletion):
    assert parse(value) == [deletion]


@pytest.mark.parametrize(
    "value",
    [
        {"limit": {"track": 3}},
        {"errors": [{"title": "operational-disconnect"}]},
        {"meta": {"result_count": 0}},
        {"did": "did:a", "time_us": 1, "kind": "identity", "identity": {}},
        {"$type": "error", "error": "Slow", "message": "Read faster"},
        {"event": "filters_changed", "stream": ["user"]},
        jetstream_v1(collection="app.bsky.feed.like", record={"text": 1}),
    ],
)
def test_notices_hold_no_records(value):
    assert parse(value) == []


@pytest.mark.parametrize("event", [jetstream_v1, jetstream_v2])
def test_jetstream(event):
    assert parse(event(record=SKEET)) == [
        Post(
            SKEET_URI, NOON, "did:a", "Ferry aground", "en", "https://bsky.app/profile/did:a/post/k",
            links=("https://port.example/ferry", "https://news.example/1"),
            reply_to="at://did:b/app.bsky.feed.post/1", quote_of="at://did:b/app.bsky.feed.post/2",
        )
    ]  # fmt: skip
    assert parse(event("update", record=SKEET))[0].edit_of == SKEET_URI
    [repost] = parse(event("create", "app.bsky.feed.repost", record={"subject": {"uri": SKEET_URI}}))
    assert (repost.text, repost.repost_of) == ("", SKEET_URI)


def test_mastodon():
    text = "Crash\n\nIt's #Oban\nSee port.example\n\nMore soon"
    post = Post("31", NOON, "ana", text, "en", STATUS["url"], ("https://port.example/ferry",), "30", profile=Profile(5))
    assert parse(STATUS) == parse({"event": "update", "payload": json.dumps(STATUS)}) == [post]

    assert parse(STATUS | {"content": "<![x", "spoiler_text": ""})[0].text == "<![x"

    [boost] = parse({"id": "32", "created_at": NOON_ISO, "account": {"acct": "bo"}, "content": "", "reblog": STATUS})
    assert (boost.user, boost.text, boost.repost_of) == ("bo", text, "31")

    [edit] = parse({"event": "status.update", "payload": json.dumps(STATUS | {"edited_at": "2023-05-04T13:00:00Z"})})
    assert (edit.edit_of, edit.created_at.hour) == ("31", 13)


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ("It&#039;s &amp;#039;shut&amp;amp;#x27; &ndash; A &amp;amp; E &lt;3", "It's 'shut' \N{EN DASH} A & E <3"),
        ("AT&T; https://a.example/?b&copy=1", "AT&T; https://a.example/?b&copy=1"),
        (f"&#{'9' * 5000};", f"&#{'9' * 5000};"),
    ],
    ids=["entities", "look-alikes", "no character"],
)
def test_entities_that_a_site_left_in_its_headline_are_unescaped(given, read):
    flat = {"id": 1, "created_at": NOON_ISO, "text": given}
    status = STATUS | {"content": html.escape(given), "spoiler_text": ""}
    assert [parse(record)[0].text for record in (flat, V2_TWEET | {"text": given}, status)] == [read] * 3


@pytest.mark.parametrize("record", [RETWEET, Post("a", NOON, None, " &amp; "), Deletion("5"), Deletion("5", NOON)])
def test_our_own_output_reads_back(record):
    assert parse_record(msgspec.json.encode(record)) == [record]


@pytest.mark.parametrize("value", [V1, V2_TWEET, {"id": 1, "created_at": NOON_ISO}])
def test_half_an_emoji_and_nan_are_mended(value):
    [post] = parse(value | {"text": "Fog \ud83d", "retweeted_status": None, "score": float("nan")})
    assert post.text == "Fog ?"
    [post] = parse(value | {"text": "Fog \ude00", "retweeted_status": None})
    assert post.text == "Fog ?"


SAMPLES = [V1, V2, V2_FLATTENED, SNSCRAPE, STATUS, jetstream_v1(record=SKEET), jetstream_v2(record=SKEET)]
SAMPLES += [{"id": 1, "date": NOON_ISO, "text": "Fog", "lat": 1, "lon": 2, "followers": 3, "usercreated": NOON_ISO}]
ODD = [None, True, -1, 10**30, 1e308, "", "²", "²" * 18, "\ud83d", "<![x", "0001-01-01T00:00+05:00", "13/13/13", [], {}]


def spoiled(value, data):
    if not isinstance(value, dict | list) or not value or data.draw(st.integers(0, 5)) == 5:
        return data.draw(st.sampled_from(ODD))
    copy = value.copy()
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = spoiled(value[key], data)
    return copy


@settings(derandomize=True, max_examples=400, database=None, deadline=None)
@given(st.sampled_from(SAMPLES), st.data())
def test_a_spoiled_record_is_refused_or_reads_back(sample, data):
    try:
        records = parse(spoiled(sample, data))
    except BadRecordError:
        return
    for record in records:
        assert parse_record(msgspec.json.encode(record)) == [record]


def as_sent(**fields):
    """Compact, long, and with its keys in Twitter's order."""
    tweet = {"created_at": NOON_V1, "id": 20, "id_str": "20", "text": "Fog", "source": "x" * 1000} | fields
    return json.dumps(tweet, separators=(",", ":")).encode()


def test_a_tweet_as_twitter_sent_it_is_read_like_any_other():
    assert parse_record(as_sent(**V1)) == [RETWEET]


@pytest.mark.parametrize("author", [{"screen_name": "ana"}, {"user": "ana"}])
def test_a_tweet_that_only_opens_as_twitter_sent_it_keeps_its_author(author):
    assert parse_record(as_sent(**author))[0].user == "ana"


def test_a_status_from_two_servers_counts_once_and_keeps_its_replies_and_deletion(load, stats):
    def status(number, acct, time, address, **more):
        fields = {"id": number, "created_at": f"2025-03-18T09:20:{time}Z", "account": {"acct": acct}}
        return fields | {"content": "<p>Fog</p>", "url": f"https://a.example/@ana/{address}"} | more

    home = [status("11", "ana", "05.789", 11), status("12", "bo", "30.000", 12, in_reply_to_id="11")]
    home.append({"event": "delete", "payload": "11"})
    abroad = [status("71", "ana@a.example", "05.000", 11), status("73", "ana@a.example", "05.000", 13)]
    first, other, reply, deletion = load(home, abroad)
    assert (first.id, other.id, reply.reply_to, deletion.post_id) == ("71", "73", "71", "71")
    assert (stats.posts, stats.repeats) == (3, 1)


def test_posts_that_only_share_a_link_and_a_second_are_no_repeats(load):
    row = {"created_at": 1_700_000_000, "text": "Fog", "url": "https://news.example/fog"}
    users = ["ana", "ana", "bo@a.example", "@cy", "@di", None, None]
    rows = [row | {"id": number, "user": user} for number, user in enumerate(users, 1)]
    rows.append(row | {"id": 8, "user": "bo@a.example", "text": "Fog lifts"})
    assert len(load(rows)) == len(rows)


@pytest.mark.parametrize("bad", [{"id": "21"}, {"id": "21", "text": 5}, "21"])
def test_a_bad_tweet_costs_a_page_only_itself(load, stats, bad):
    assert load([V2 | {"data": [bad, V2_TWEET]}, V2 | {"data": None}]) == [RETWEET]
    assert stats.bad == 1
