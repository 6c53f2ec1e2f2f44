"""The exports of collection tools. `tests/cases/files` has an invented look-alike of each, with its right values."""

import csv
import io
import json
from datetime import UTC, date, datetime, time
from pathlib import Path

import msgspec
import pandas as pd
import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow import parquet

from tipwire import TipwireError, read_posts
from tipwire.core.posts import Media, Post
from tipwire.ingest import records

CASES = Path(__file__).parents[1] / "cases" / "files"
EXPORTS = sorted(path for path in CASES.iterdir() if path.with_suffix(".expected.json").exists())
TIME = datetime(2025, 3, 18, 9, 20, 5, tzinfo=UTC)
ORIGINAL, RETWEET = "1901926569866166285", "1901926867661754382"


def case(name):
    text = (CASES / name).read_text(encoding="utf-8")
    return json.loads(text) if name.endswith(".json") else list(map(json.loads, text.splitlines()))


def table(*rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def part_of(found, like):
    return {key: part_of(found[key], value) for key, value in like.items()} if isinstance(like, dict) else found


@pytest.mark.parametrize("path", EXPORTS, ids=lambda path: path.name)
def test_an_export_gives_the_right_values(path, stats):
    expected = case(f"{path.stem}.expected.json")
    posts = msgspec.to_builtins(list(read_posts(path, report=stats)))
    assert [part_of(post, like) for post, like in zip(posts, expected, strict=True)] == expected
    assert not stats.problems + stats.doubts


@pytest.mark.parametrize("name", ["twscrape.jsonl", "zeeschuimer.ndjson", "apify.json"])
def test_nested_records_read_the_same_from_parquet_and_memory(name, tmp_path):
    items = case(name)
    parquet.write_table(pa.Table.from_struct_array(pa.array(items)), tmp_path / "posts")
    assert list(read_posts(tmp_path / "posts")) == list(read_posts(items)) == list(read_posts(CASES / name))


def test_parquet_times_and_gaps(tmp_path):
    times = pa.array([1742289605_000000001] * 2, pa.timestamp("ns", "Asia/Tokyo"))
    table = pa.table({"id": [1, 2], "date": times, "text": ["Fog", "Sun"], "user": [b"ana", None]})
    parquet.write_table(table, tmp_path / "posts")
    assert list(read_posts(tmp_path / "posts")) == [Post("1", TIME, "ana", "Fog"), Post("2", TIME, None, "Sun")]
    with records.opened(tmp_path / "posts") as stream:
        assert [row.text for row in records.rows(stream, {})] == ["Fog", "Sun"]


@pytest.mark.parametrize("name", ["posts.xlsx", "posts.parquet"])
def test_a_cut_off_table_is_an_error(load, tmp_path, name):
    parquet.write_table(pa.table({"text": ["Fog"]}), tmp_path / "posts.parquet")
    whole = (CASES / name if name.endswith("xlsx") else tmp_path / name).read_bytes()
    with pytest.raises(TipwireError, match=r"damaged|zip"):
        load(whole[:-50])


def test_a_workbook_gives_every_sheet_of_posts(tmp_path, stats):
    book = Workbook()
    book.active.append(["Collected by the harbour desk"])
    for title, rows in {
        "Monday": [["Posts"], [], ["ID", "Date", "Time", "Text"], [1, date(2025, 3, 18), time(9, 20, 5), "Fog"], []],
        "Tuesday": [["tweet", "id", "created_at"], ["Sun", 2, TIME.replace(tzinfo=None)], ["Hail", 3, "soon"]],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "posts")
    assert list(read_posts(tmp_path / "posts", report=stats)) == [
        Post("1", TIME, None, "Fog"),
        Post("2", TIME, None, "Sun"),
    ]
    assert stats.bad == 1
    assert len(list(read_posts(CASES / "posts.xlsx"))) == 10


def graphql_entry(tweet, **more):
    return {"content": {"itemContent": {"tweet_results": {"result": tweet}, **more}}}


def test_promoted_posts_are_left_out_and_counted(load, stats):
    first, second, *_ = case("zeeschuimer.ndjson")
    entries = [graphql_entry(first["data"]), graphql_entry(second["data"], promotedMetadata={"disclosureType": "No"})]
    second["data"] = second["data"] | {"promoted": True}
    page = {"data": {"home": {"instructions": [{"entries": entries}]}}}
    assert [post.id for post in load([page], [first, second])] == [ORIGINAL]
    assert (stats.left_out, stats.bad, stats.notices) == ({"promoted post": 2}, 0, 0)


def test_graphql_in_its_newer_shape(load, stats):
    retweet = case("zeeschuimer.ndjson")[1]["data"]
    result = retweet["legacy"]["retweeted_status_result"]
    account = result["result"]["core"]["user_results"]["result"]
    account["core"] = {"screen_name": account["legacy"].pop("screen_name")}
    result["result"] = {"__typename": "TweetWithVisibilityResults", "tweet": result["result"]}
    items = [graphql_entry({"tweet": retweet}), graphql_entry({"__typename": "TweetTombstone"})]
    last_page = {"data": {"search": {"instructions": [{"type": "TimelineReplaceEntry"}]}}}
    [post] = load([{"data": {"thread": {"entries": [{"content": {"items": items}}]}}}, last_page])
    assert (post.id, post.user, post.repost_of, post.repost_user) == (RETWEET, "mirelle_q7", ORIGINAL, "quaywatch_zz")
    assert post.text.endswith("north basin.")
    assert (stats.bad, stats.notices) == (0, 1)


def test_apify_retweets_and_fillers(load, stats):
    original, reply, _ = case("apify.json")
    retweet = reply | {"id": RETWEET, "text": "RT @quaywatch_zz: The foot…", "fullText": None, "retweet": original}
    filler = {"type": "mock_tweet", "id": -1, "text": "Nothing was found"}
    [post] = load([retweet, filler, {"noResults": True}])
    assert (post.text, post.repost_of, post.repost_user) == (original["text"], ORIGINAL, "quaywatch_zz")
    assert (stats.bad, stats.notices) == (0, 2)


def test_rtweet_marks_its_ids(load):
    [post] = load(
        "status_id,created_at,screen_name,text,is_retweet,quoted_status_id,retweet_status_id,retweet_screen_name\n"
        f"x{RETWEET},2025-03-18 09:21:16,bo,Fog,TRUE,x1901000000000000001,x{ORIGINAL},ana\n"
    )
    assert (post.id, post.repost_of, post.repost_user, post.quote_of) == (RETWEET, ORIGINAL, "ana", None)


def test_an_id_in_wide_digits_is_the_same_id(load):
    [post] = load("id,created_at,user,text,reply_to\n１２,2025-03-18 09:21:16,bo,Fog,１１\n")
    assert (post.id, post.reply_to) == ("12", "11")


def test_rtweet_from_a_locale_without_emoji(load):
    row = {"status_id": ORIGINAL, "screen_name": "ana", "is_retweet": "FALSE", "location": "Oban"}
    [post] = load(table(row | {"text": "<U+6D2A><U+6C34> <U+0001F30A> <U+D83C>"}))
    assert (post.text, post.profile.location) == ("洪水 🌊 <U+D83C>", "Oban")


def test_apify_fillers_in_a_table(load, stats):
    tweet = {"type": "tweet", "id": ORIGINAL, "text": "Fog", "twitterUrl": ""}
    assert len(load(table({"type": "mock_tweet", "id": -1, "text": "Pay"}, tweet, {"noResults": "true"}))) == 1
    assert (stats.bad, stats.notices) == (0, 2)


TWINT = {"id": ORIGINAL, "conversation_id": ORIGINAL, "timezone": "UTC", "username": "ana", "tweet": "Fog on the quay"}


@pytest.mark.parametrize(
    "retweet",
    [
        {"user_rt": "bo", "retweet_id": RETWEET},
        {"id": RETWEET, "username": "bo", "tweet": "RT @ana: Fo…", "user_rt": TWINT["tweet"], "retweet_id": ORIGINAL},
    ],
    ids=["2.1.20", "2.1.21"],
)
def test_twint_retweets(load, retweet):
    original, post = load(table(TWINT, TWINT | retweet))
    assert not original.is_repost
    assert (post.id, post.user, post.repost_of, post.repost_user) == (RETWEET, "bo", ORIGINAL, "ana")
    assert (post.text, post.reply_to) == (original.text, None)


def test_a_twint_reply_goes_to_the_start_of_its_thread(load):
    reply = TWINT | {"id": RETWEET, "reply_to": [{"screen_name": "ana"}], "place": {"type": "Point"}}
    assert [(post.reply_to, post.location) for post in load(table(TWINT, reply))] == [(None, None), (ORIGINAL, None)]


def test_twarc_csv_spells_line_breaks_out_in_a_frame_too():
    [post] = read_posts([{"id": ORIGINAL, "text": "Fog\\nRain", "__twarc.url": ""}])
    assert post.text == "Fog\nRain"


def test_a_flattened_retweet_has_its_writers_handle_and_whole_text(load):
    row = {"id": RETWEET, "text": "RT @ana: Fog…", "retweeted_status.id": ORIGINAL, "retweeted_status.text": "Fog on…"}
    row |= {"retweeted_status.user.name": "Ana M", "retweeted_status.user.screen_name": "ana"}
    whole = {"id": "1" * 19, "retweeted_status.extended_tweet.full_text": "Fog on the quay"}
    assert {(post.repost_user, post.text) for post in load(table(row, row | whole))} == {
        ("ana", "Fog on…"),
        ("ana", "Fog on the quay"),
    }


@pytest.mark.parametrize("spell", [repr, json.dumps])
def test_objects_in_cells_are_read_as_objects(load, spell):
    original = {"id_str": ORIGINAL, "full_text": "{'Fog': 'on the quay'}", "user": {"screen_name": "ana"}}
    retweet = {"id_str": RETWEET, "full_text": "RT", "user": {"screen_name": "bo"}, "retweeted_status": original}
    rows = [
        {name: spell(cell) if isinstance(cell, dict) else cell for name, cell in tweet.items()}
        for tweet in (original, retweet)
    ]
    assert load(table(*rows)) == list(read_posts(rows)) == load([original, retweet])


def test_no_cell_is_run_or_taken_for_a_handle(load, tmp_path):
    users = [f"{{'username': 'ana', 'since': open({str(tmp_path / 'x')!r}, 'w')}}", "{'username': <User>}"]
    posts = load(table(*({"id": n, "date": TIME, "text": "Fog", "user": user} for n, user in enumerate(users))))
    assert [post.user for post in posts] == ["ana", None]
    assert not (tmp_path / "x").exists()


def test_of_two_columns_with_one_name_the_data_decide(load):
    [post] = load(f"created_at,id,text,id,created_at\n{TIME},{ORIGINAL},Fog,770001,2011-01-01 10:00:00\n")
    assert (post.id, post.created_at) == (ORIGINAL, TIME)


def test_posts_keyed_by_number_are_refused_with_the_fix(load):
    with pytest.raises(TipwireError, match="orient='records'"):
        load([{"id": {"0": 1, "1": 2}, "text": {"0": "Fog", "1": "Sun"}}])


def test_python_callers_hear_of_doubts_in_their_own_terms(write):
    with pytest.warns(UserWarning, match=r"dump0: 'date' has no time.*columns=\{'time_of_day': 'NAME'}"):
        list(read_posts(write("date,text\n2025-03-18,Fog\n2025-03-19,Sun\n")))
    with pytest.raises(TipwireError, match=r"name it with columns=\{'text': 'NAME'}"):
        list(read_posts([{"id": ORIGINAL, "said": "Fog"}]))


def test_twitwi_flags_a_bluesky_repost_on_its_original(load):
    header, first, *_ = (CASES / "twitwi_bluesky.csv").read_text().splitlines()
    original, repost = load(
        f"{header},repost_by_user_handle,repost_timestamp_utc\n{first},,\n{first},bo.example.com,1742290000\n"
    )
    assert (repost.user, repost.repost_of, repost.repost_user) == ("bo.example.com", original.id, original.user)
    assert repost.created_at.timestamp() == 1742290000


def test_apify_csv_may_have_thousands_of_columns(load):
    extra = [f"author/entities/description/urls/{n}/expanded_url" for n in range(2000)]
    [post] = load(",".join([*extra, "author/userName", "id", "text"]) + "\n" + "," * 2000 + f"ana,{ORIGINAL},Fog\n")
    assert (post.id, post.user) == (ORIGINAL, "ana")


def test_twscrape_media(load):
    media = {"photos": [{"url": "https://pbs.example/a.jpg"}], "videos": [{"duration": 1}], "animated": []}
    [post] = load([case("twscrape.jsonl")[0] | {"media": media}])
    assert post.media == (Media("image", "https://pbs.example/a.jpg"), Media("video"))


def test_bluesky_feeds_and_threads(load, stats):
    first, reply, quote = case("bluesky_postview.json")["posts"]
    reason = {"by": reply["author"], "indexedAt": "2025-03-18T10:00:00Z"}
    hidden = quote | {"author": quote["author"] | {"labels": [{"val": "!no-unauthenticated"}]}}
    feed = {"feed": [{"post": first, "reason": reason}, {"post": hidden}], "cursor": "c"}
    thread = {"thread": {"post": reply, "parent": {"post": first}, "replies": [{"notFound": True}]}}
    original, answer, repost = load([feed, thread])
    assert (repost.user, repost.repost_of, repost.repost_user) == (answer.user, original.id, original.user)
    assert (stats.left_out.total(), stats.bad) == (1, 0)


def test_a_bluesky_repository_has_reposts(load):
    original = case("bluesky_postview.json")["posts"][0]["uri"]
    value = {"subject": {"uri": original}, "createdAt": "2025-03-18T10:00:00Z"}
    kinds = ("feed.repost", "feed.like", "actor.profile")
    listed = [{"uri": f"at://did:plc:bo/app.bsky.{kind}/1", "cid": "c", "value": value} for kind in kinds]
    [post] = load([{"records": listed}])
    assert (post.user, post.repost_of) == ("did:plc:bo", original)


def test_bluesky_and_mastodon_read_the_same_when_spread_over_columns(load):
    views = case("bluesky_postview.json")["posts"]
    views[1]["author"]["labels"] = [{"val": "!no-unauthenticated"}]
    status = {"id": "1", "created_at": "2025-03-18T10:00:00Z", "account": {"acct": "ana"}, "content": "<p>Fog</p>"}
    boost = status | {"id": "2", "content": "", "reblog": status}
    for items in views, [{"post": view} for view in views], [status | {"reblog": None}, boost]:
        frame = pd.json_normalize(items)
        assert len(whole := load(items)) == 2
        assert list(read_posts(frame)) == load(frame.to_csv()) == whole


def test_a_text_that_was_added_to_a_known_format_may_be_chosen(load):
    status = {"id": "1", "created_at": "2025-03-18T10:00:00Z", "account": {"acct": "ana"}, "content": "<p>Nebel</p>"}
    [post] = load([status | {"translated": "Fog"}], columns={"text": "translated"})
    assert (post.user, post.text) == ("ana", "Fog")


def test_bluesky_as_its_python_sdk_dumps_it(load):
    views = json.dumps(case("bluesky_postview.json"))
    assert load(views.replace("edAt", "ed_at").replace("$type", "py_type")) == load(views)


def test_mastodon_archive_has_boosts_and_keeps_private_posts_out(load, stats):
    archive = case("mastodon_outbox.json")
    public, private = archive["orderedItems"]
    private["to"] = ["https://toots.example/users/bo"]
    archive["orderedItems"].append(public | {"type": "Announce", "object": "https://b.example/users/cy/statuses/1"})
    _, boost = load(json.dumps(archive) + "\n")
    assert (boost.user, boost.repost_user) == ("quaywatch_zz@toots.example", "cy@b.example")
    assert (stats.left_out, stats.bad) == ({"private post": 1}, 0)


def test_mastodon_archive_with_alt_text_and_a_quote_of_a_deleted_post(load):
    activity = case("mastodon_outbox.json")["orderedItems"][0]
    picture = {"mediaType": "image/png", "url": "/a.png", "name": "A barge under a bridge"}
    activity["object"] |= {"content": "<p>Look</p>", "quote": {"type": "Tombstone"}, "attachment": [picture]}
    [post] = load([activity])
    assert (post.text, post.quote_of) == ("Look\n\nA barge under a bridge", None)


@pytest.mark.parametrize("indent", [None, 1])
def test_telegram_export_of_a_whole_account_may_be_larger_than_a_record(load, stats, monkeypatch, indent):
    monkeypatch.setattr("tipwire.ingest.formats.json_record.MAX_RECORD_BYTES", 2000)
    contacts = {"list": [{"first_name": "Ana", "date": "2020-01-01T00:00:00"}] * 3000}
    account = {"about": "Here is the data you requested.", "contacts": contacts}
    account |= {"chats": {"list": [case("telegram.json")] * 500}, "left_chats": {"list": [case("telegram.json")]}}
    assert len(load(json.dumps(account, indent=indent))) == 3
    assert (stats.repeats, stats.bad, stats.notices) == (1500, 0, 0)


def test_telegram_replies_forwards_and_notices(load, stats):
    chat = case("telegram.json")
    first, second, third = chat["messages"]
    second |= {"reply_to_message_id": 1, "text": [{"type": "text_link", "text": "Map", "href": "https://a.example"}]}
    third["forwarded_from"] = "Harbour office"
    chat["messages"].append({"id": 4, "type": "service", "date": first["date"], "action": "pin_message", "text": ""})
    _, reply, forward = load(json.dumps({"about": "Your data", "chats": {"about": "Chats", "list": [chat]}}))
    assert (reply.reply_to, reply.links, forward.writer) == ("1", ("https://a.example",), "harbour office")
    assert not stats.bad


@pytest.mark.parametrize(("name", "key"), [("telegram.json", "messages"), ("mastodon_outbox.json", "orderedItems")])
@pytest.mark.parametrize("indent", [None, 1])
def test_an_archive_may_be_larger_than_a_record(load, stats, monkeypatch, name, key, indent):
    monkeypatch.setattr("tipwire.ingest.formats.json_record.MAX_RECORD_BYTES", 2000)
    archive = case(name)
    count = len(archive[key])
    archive[key] *= 100
    assert len(load(json.dumps(archive, indent=indent))) == count
    assert (stats.repeats, stats.bad) == (99 * count, 0)


def test_a_reply_never_goes_to_another_telegram_chat(load):
    chat = case("telegram.json")
    first, second, _ = chat["messages"]
    earlier = first | {"date_unixtime": "1742200000", "from": "Bakers", "text": "Rye loaves are back on Fridays"}
    chat["messages"] = [first, second | {"reply_to_message_id": 1}]
    assert load(json.dumps(chat))[-1].reply_to == "1"
    assert load(json.dumps(chat), json.dumps(chat | {"id": 7, "messages": [earlier]}))[-1].reply_to is None
