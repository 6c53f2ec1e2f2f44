"""CSV, TSV and flat JSON."""

import json
from datetime import UTC, datetime

import pytest

from tipwire.core.errors import TipwireError
from tipwire.core.posts import Location, Post, Profile
from tipwire.ingest.formats.flat import FlatReader
from tipwire.ingest.formats.json_record import JsonParser
from tipwire.ingest.formats.values import BadRecordError

TIME = datetime(2023, 5, 4, 12, 30, tzinfo=UTC)
SNOWFLAKE = str((1683203400000 - 1288834974657) << 22)
HEADER = "id,created_at,text\n"


@pytest.mark.parametrize(
    "content",
    [
        'id,created_at,user,text\n7,2023-05-04 12:30,ana,"Fog, ""thick""\nat sea &amp; ashore"\n',
        '\ufeffTweet ID; Date; Screen Name; Tweet Text\r\n7;04.05.2023 12:30;ana;"Fog, ""thick""\r\nat sea & ashore"',
        'Harbour posts\n\ntweetId\tdate\ttime\tuser\tcontent\n\t\t\n="7"\t2023-05-04\t12:30\tana\t'
        '"Fog, ""thick""\nat sea & ashore"\n\n',
        'id,created_at,author.username,text,__twarc.url\n7.0,1683203400,ana,"Fog, ""thick""\\nat sea & ashore",\n',
        [{"ID": 7, "timestamp": 1683203400000, "author": {"username": "ana"}, "body": 'Fog, "thick"\nat sea & ashore'}],
    ],
)
def test_one_post_in_many_layouts(load, stats, content):
    assert load(content) == [Post("7", TIME, "ana", 'Fog, "thick"\nat sea & ashore')]
    assert not stats.problems


def test_optional_fields(load):
    [post] = load(
        "id,date,text,lang,url,outlinks,inReplyToTweetId,user_followers,user_verified,lat,lon\n"
        "7,2023-05-04,Fog,PT-br,https://a.example/7,\"['https://b.example/1', 'https://c.example']\",6.0,12,False,1,2\n"
    )
    assert (post.lang, post.url, post.reply_to) == ("pt", "https://a.example/7", "6")
    assert post.links == ("https://b.example/1", "https://c.example")
    assert (post.profile, post.location) == (Profile(followers=12, verified=False), Location(1, 2))


@pytest.mark.parametrize(
    "spelling",
    [
        "2023-05-04T14:30:00+02:00",
        "2023-05-04 12:30:00 UTC",
        "2023/05/04 12:30",
        "Thu May 04 12:30:00 +0000 2023",
        "Thu May 04 05:30:00 PDT 2023",
        "Thu May 04 2023 13:30:00 GMT+0100 (British Summer Time)",
        "4 May 2023 12:30",
        "12:30 PM · May 4, 2023",
        "20230504123000",
        "1683203400.0",
        "45050.520833",
        "1683203400000000",
    ],
)
def test_time_spellings(load, spelling):
    [post] = load(f'{HEADER}1,"{spelling}",Fog\n')
    assert post.created_at == TIME
    assert post.created_at.tzinfo is UTC


@pytest.mark.parametrize("spelling", ["soon", "12:30", "May 4", "17", "1.68E+09", "2023-05-04 12:30 IST", "31/31/2023"])
def test_what_is_not_a_time(load, spelling):
    with pytest.raises(TipwireError, match=r":2: .*is not a time"):
        load(f"{HEADER}1,{spelling},Fog\n")


@pytest.mark.parametrize(
    "rows",
    [
        "1,04/05/2023 12:30,Fog\n2,13/05/2023,Sun\n",
        "2,13/05/2023,Sun\n1,04/05/2023 12:30,Fog\n",
        "1,5/4/23 12:30 PM,Fog\n3,5/5/23,Rain\n2,5/13/23,Sun\n",
        f"{SNOWFLAKE},04/05/2023 12:30,Fog\n",
        f"{SNOWFLAKE},05/04/2023 12:30,Fog\n",
    ],
)
def test_day_and_month_are_told_apart_by_other_rows_or_the_id(load, stats, rows):
    assert load(HEADER + rows)[0].created_at == TIME
    assert (stats.files, stats.bad) == (1, 0)


def test_day_and_month_are_never_guessed(load):
    with pytest.raises(TipwireError, match=r":3: '04/05/2023' is ambiguous"):
        load(f"{HEADER}1,04/04/2023,Sun\n2,04/05/2023,Fog\n")


def test_a_date_in_the_other_order_is_bad(load, stats):
    assert len(load(f"{HEADER}1,13/05/2023,Sun\n2,05/14/2023,Fog\n")) == 1
    assert "another order" in stats.problems[0].cause


def test_time_from_the_id(load, stats):
    assert load(f"tweet id, tweet\n'{SNOWFLAKE}',Fog\n") == [Post(SNOWFLAKE, TIME, None, "Fog")]
    assert stats.authorless == 1


def test_ids_from_content_are_stable(load):
    first, second = load("date,text\n2023-05-04,Fog\n2023-05-05,Sun\n")
    assert load([{"date": "2023-05-05", "text": "Sun"}]) == [second]
    assert first.id != second.id


def test_rounded_ids_are_named_and_stay_apart(load, stats):
    assert len(load(f"{HEADER}1.23457E+17,2023-05-04,Fog\n1.23457E+17,2023-05-04,Sun\n")) == 2
    assert (stats.rounded_ids, stats.bad) == (2, 0)
    assert ["rounded by a spreadsheet" in problem.cause for problem in stats.problems] == [True]


@pytest.mark.parametrize(
    "content", ["text,Said,when\nno,Fog,2023-05-04\n", [{"text": "no", "Said": "Fog", "when": "2023-05-04"}]]
)
def test_chosen_columns(load, content):
    assert load(content, columns={"text": "said", "created_at": "when"})[0].text == "Fog"
    with pytest.raises(TipwireError, match=r"no column 'who'.*'text', 'Said', 'when'"):
        load(content, columns={"user": "who", "created_at": "when"})
    with pytest.raises(TipwireError, match=r"no field 'txt'.*created_at"):
        load(content, columns={"txt": "Said"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,said\n1,Fog\n", "no text column among 'id', 'said'; name it with --columns text=NAME"),
        ([{"id": 1, "said": "Fog"}], "no text column among 'id', 'said'"),
        ("id,text\n1,Fog\n", "--columns created_at=NAME.*'1' holds no time"),
        ("id,text\n1.23457E+17,Fog\n", "rounded by a spreadsheet"),
        (HEADER, "no rows"),
    ],
)
def test_unusable_tables(load, content, message):
    with pytest.raises(TipwireError, match=message):
        load(content)


def test_quotes_in_unquoted_tsv_are_text(load):
    texts = ['"Stay in," they said', '"never closed', "plain", 'a 5" hailstone']
    lines = "".join(f"{n}\t2023-05-04\t{text}\tana\n" for n, text in enumerate(texts))
    assert [post.text for post in load("id\tdate\ttext\tuser\n" + lines)] == texts


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b'2,2023-05-04,"never closed', "quote"),
        (b"2,2023-05-04,Fog, thick", "4 cells"),
        (b"2,2023-05-04,Caf\xe9", "not UTF-8"),
        (b"2,2023-05-04," + b"x" * 120_000, "limit of 100,000"),
        (b"2,2023-05-04," + b"x" * 2_000_000, "limit of 1,000,000"),
        (b"2,2023-05-04", "no text"),
    ],
    ids=range(6),
)
def test_a_bad_row_costs_only_itself(load, stats, row, cause):
    posts = load(HEADER.encode() + b'1,2023-05-04,"a\nb"\n' + row + b'\n3,2023-05-04,c\n4,2023-05-04,"d"\n')
    assert [post.id for post in posts] == ["1", "3", "4"]
    [problem] = stats.problems
    assert problem.line == 4
    assert cause in problem.cause


def test_a_record_reads_the_same_after_others_of_its_shape():
    usual = {
        "id": "7",
        "created_at": "2023-05-04T12:30:00Z",
        "user": "ana",
        "text": "Fog",
        "lang": "en",
        "followers": 1,
    }
    odd = [
        None,
        "",
        " bo ",
        "NA",
        8,
        -8,
        8.0,
        True,
        [],
        {"name": "bo"},
        "a &amp; b pic.x.com/c",
        "x" * 100_001,
        "en|fr",
    ]
    odd += ["2023-05-04T14:30:00+02:00", "2023-05-04 12:30:00", "0001-01-01T00:00:00Z"]
    records = [usual | {key: value} for key in usual for value in odd]
    records += [{key: value for key, value in usual.items() if key != gone} for gone in usual]

    def outcome(*objects):
        texts = [json.dumps(one).encode() for one in objects]
        parser = JsonParser(FlatReader(), print, [json.dumps(usual).encode()])
        try:
            return list(map(parser.parse, texts))[-1]
        except BadRecordError as error:
            return str(error)

    assert [outcome(usual, record) for record in records] == list(map(outcome, records))
