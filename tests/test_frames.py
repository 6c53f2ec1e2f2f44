"""DataFrames and dicts in, and rows out."""

import subprocess
import sys
from collections import Counter
from datetime import UTC, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tipwire
from tests.streams import START
from tests.synthetic import write_day
from tipwire import DEMO, Deletion, Post, Purge, Replay, TipwireError, read_posts
from tipwire.core.display import COLUMNS
from tipwire.runtime.rows import StoryRow, withdrawn

LABELS = DEMO.with_name("demo.labels.csv")
ROWS = [
    {"id": 11 + n, "created_at": START + timedelta(minutes=n), "user": f"u{n}", "text": f"Ferry sinks, report {n}"}
    for n in range(3)
]
POSTS = [Post(str(row["id"]), row["created_at"], row["user"], row["text"]) for row in ROWS]
TEXTS = ["Drinking hot water every hour cures the coronavirus, doctors say", "The ministry reported 1,200 new cases"]


def frame():
    return pd.DataFrame(ROWS)


@pytest.fixture(scope="module")
def demo():
    return pd.read_json(DEMO, lines=True)


@pytest.fixture(scope="module")
def labels():
    return pd.read_csv(LABELS)


@pytest.fixture(scope="module")
def scores():
    return tipwire.evaluate(DEMO, LABELS)


TABLES = {
    "dicts": lambda: ROWS,
    "a generator": lambda: (row for row in ROWS),
    "posts": lambda: POSTS,
    "pandas": frame,
    "unsorted": lambda: frame().iloc[[2, 0, 1]],
    "concatenated": lambda: pd.concat([frame(), frame()]),
    "chunks": lambda: [frame()[:1], frame()[1:]],
    "itertuples": lambda: frame().itertuples(),
    "another zone": lambda: frame().assign(created_at=lambda df: df.created_at.dt.tz_convert("Asia/Tokyo")),
    "no zone": lambda: frame().assign(created_at=lambda df: df.created_at.dt.tz_localize(None)),
    "nanoseconds": lambda: frame().assign(created_at=lambda df: df.created_at + pd.Timedelta(1, "ns")),
    "epoch": lambda: frame().assign(created_at=[row["created_at"].timestamp() for row in ROWS]),
    "float ids": lambda: frame().astype({"id": float}),
    "nullable": lambda: frame().assign(lang=None, reply_to=np.nan).convert_dtypes(),
    "its dicts": lambda: [row | {"user_created_at": pd.NaT, "lang": pd.NA, "id": np.int64(row["id"])} for row in ROWS],
    "categories": lambda: frame().astype({"user": "category"}),
    "bytes": lambda: frame().assign(text=lambda df: df.text.str.encode("utf-8")),
    "id as index": lambda: frame().set_index("id"),
    "id as index and column": lambda: frame().set_index("id", drop=False),
    "both as index": lambda: frame().set_index(["created_at", "id"]),
    "unnamed times as index": lambda: frame().set_index("created_at").rename_axis(None),
    "unnamed ids as index": lambda: frame().astype({"id": str}).set_index("id").rename_axis(None),
    "a numbered column": lambda: pd.concat([frame(), pd.Series([1, 2, 3])], axis=1),
    "polars": lambda: pl.DataFrame(ROWS),
    "lazy": lambda: pl.LazyFrame(ROWS).reverse(),
    "polars, zoned": lambda: pl.DataFrame(ROWS).with_columns(pl.col("created_at").dt.convert_time_zone("Asia/Tokyo")),
    "polars, NaN": lambda: pl.DataFrame(ROWS).with_columns(reply_to=float("nan"), id=pl.col("id").cast(float)),
    "arrow": lambda: pa.Table.from_pylist(ROWS),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_every_kind_of_table_gives_the_same_posts(table):
    assert list(read_posts(table())) == POSTS


def test_columns_can_be_named_and_the_index_is_one():
    posts = read_posts(frame().rename(columns={"text": "words"}), {"text": "words", "id": "index"})
    assert [(post.id, post.text) for post in posts] == [(str(n), post.text) for n, post in enumerate(POSTS)]


def test_a_frame_is_left_as_it_was():
    given = frame().set_index("id")
    list(read_posts(given))
    assert given.equals(frame().set_index("id"))


@pytest.mark.parametrize("hole", [{"text": np.nan}, {"text": pd.NA}, {"created_at": pd.NaT}])
def test_a_row_that_is_lost_gets_a_warning(hole):
    with pytest.warns(UserWarning, match="left out 1 unreadable row of 3, such as row 2: no t"):
        assert list(read_posts(pd.DataFrame([ROWS[0], ROWS[1] | hole, ROWS[2]]))) == POSTS[::2]


@pytest.mark.parametrize(
    ("columns", "doubt"),
    [
        ({"id": [11, 11, 13], "user": ["ana", "bo", "cy"]}, "gave new ids to 1 post"),
        ({"body": "Some other words entirely"}, "either could be the text"),
    ],
)
def test_a_doubt_gets_a_warning(columns, doubt):
    with pytest.warns(UserWarning, match=doubt):
        assert len(list(read_posts(frame().assign(**columns)))) == 3


def test_ids_that_floats_have_rounded_are_never_trusted():
    rounded = frame().assign(id=[438365272429576192.0] * 3, reply_to=[np.nan, 438365272429576192.0, np.nan])
    with pytest.warns(UserWarning, match="holds floats") as caught:
        posts = list(read_posts(rounded))
    assert len(caught) == 2
    assert [post.text for post in posts] == [post.text for post in POSTS]
    assert not any(post.id.startswith("4383") or post.reply_to for post in posts)
    with pytest.raises(TipwireError, match="labels: the column 'id' holds floats"):
        tipwire.evaluate(ROWS, rounded.assign(event="ferry"))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (lambda: frame()[:0], "has no rows"),
        (pl.DataFrame, "has no rows"),
        (lambda: frame().drop(columns="text"), "no text column"),
        (lambda: frame().text, "give the whole DataFrame"),
        (lambda: pd.concat([frame(), frame().text], axis=1), "more than one column named 'text'"),
        (lambda: [ROWS[0], "words"], "row 2 is str"),
        (lambda: {"text": TEXTS}, "not as dict"),
        (lambda: None, "not as NoneType"),
    ],
)
def test_a_table_that_will_not_do_is_refused_with_the_cause(table, cause):
    with pytest.raises(TipwireError, match=cause):
        list(tipwire.replay(table()))


def test_a_frame_gives_the_events_of_its_file(demo):
    assert list(tipwire.replay(demo.sample(frac=1, random_state=0))) == list(tipwire.replay(DEMO))


def test_the_rows_agree_with_the_events_and_with_each_other():
    closed = {event.story_id: event for event in tipwire.replay(DEMO) if event.type == "closed"}
    run = tipwire.replay(DEMO)
    stories, posts = run.stories(), run.posts()
    assert StoryRow._fields[:-2] == tuple(COLUMNS)
    assert {row.story_id: row.headline for row in stories} == {key: it.headline.text for key, it in closed.items()}
    assert Counter(post.story_id for post in posts if post.story_id) == {row.story_id: row.posts for row in stories}
    assert all(post.priority is not None for post in posts if post.story_id)
    assert all(row.first_seen <= row.opened_at <= row.last_event for row in stories)
    assert len(posts) == run.counts["news"] + run.counts["reactions"] + run.counts["dropped"] - run.report.deletions


@pytest.mark.parametrize("library", [pd, pl])
def test_rows_make_a_frame_though_a_column_starts_empty(library):
    run = tipwire.replay(DEMO)
    posts = sorted(run.posts(), key=lambda post: post.story_id is not None)
    stories = [run.stories()[0]._replace(dead=None, lat=None)] * 200 + run.stories()
    assert posts[100].story_id is None
    assert list(library.DataFrame(posts)["story_id"])[-1] == posts[-1].story_id
    assert library.DataFrame(stories)["dead"].max() == max(row.dead or 0 for row in stories) > 0
    assert library.DataFrame(posts)["created_at"][0].replace(tzinfo=UTC) == posts[0].created_at


def test_rows_can_follow_iteration(demo):
    whole = tipwire.replay(DEMO)
    runs = [tipwire.replay(demo), tipwire.replay(DEMO, keep_posts=True), tipwire.replay(DEMO)]
    for run in runs:
        next(iter(run))
        assert run.stories() == whole.stories()
    assert runs[0].posts() == runs[1].posts() == whole.posts()
    with pytest.raises(TipwireError, match="keep_posts=True"):
        runs[2].posts()


def test_a_deleted_post_has_no_row():
    assert [row.post_id for row in Replay([*POSTS, Deletion("12")]).posts()] == ["11", "13"]


def test_what_a_stream_withdraws():
    def post(post_id, user="ana", **fields):
        return Post(post_id, START, user, "words", **fields)

    records = [post("deleted"), post("repost", repost_of="deleted"), post("old"), post("new", edit_of="old")]
    records += [post("purged", "Bo"), Purge("bo"), post("back", "bo"), Deletion("deleted")]
    assert withdrawn(records) == {"deleted", "repost", "old", "purged"}


LABELLINGS = {
    "pandas": lambda demo, labels: (demo, labels),
    "polars": lambda demo, labels: (DEMO, pl.scan_csv(LABELS)),
    "dicts": lambda demo, labels: (demo.to_dict("records"), labels.to_dict("records")),
    "a file": lambda demo, labels: (demo, LABELS),
    "a dict": lambda demo, labels: (DEMO, dict(zip(labels.id, labels.event, strict=True))),
    "a Series by id": lambda demo, labels: (demo, labels.set_index("id").event),
    "one frame": lambda demo, labels: (both := demo.merge(labels, "left", on="id"), both),
    "its column": lambda demo, labels: (both := demo.merge(labels, "left", on="id")[::-1], both.event),
    "its column's name": lambda demo, labels: (demo.merge(labels, "left", on="id"), "event"),
    "a list": lambda demo, labels: (demo, demo.merge(labels, "left", on="id").event.tolist()),
    "a Polars column": lambda demo, labels: (demo, pl.from_pandas(demo[["id"]].merge(labels, "left"))["event"]),
}


@pytest.mark.parametrize("labelling", LABELLINGS.values(), ids=LABELLINGS)
def test_labels_in_any_form_give_the_same_scores(labelling, demo, labels, scores):
    assert tipwire.evaluate(*labelling(demo, labels)) == scores


def test_scores_are_whole_whoever_has_run_the_replay(scores):
    evaluation = tipwire.Evaluation(DEMO, LABELS)
    assert evaluation.run.stories()
    assert evaluation.scores() == scores


def test_posts_with_no_ids_are_labelled_by_row():
    evaluation = tipwire.Evaluation(frame().drop(columns="id"), pd.Series([7, None, 7]))
    assert evaluation.stream.events == {"0": "7", "1": "", "2": "7"}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["a", "b"], "2 labels for 3 rows"),
        (pd.Series({0: "a", 2: "a"}), "ids or the posts' row numbers"),
        (pd.DataFrame({"id": [11], "kind": ["a"]}), "labels: it needs the columns id and event"),
        (pd.DataFrame({"id": [11, 11], "event": ["a", "b"]}), "post 11 is in two events"),
        (pd.DataFrame({"id": [], "event": []}), "labels: the DataFrame has no rows"),
        ({99: "a"}, "labels gives no post of this stream an event"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(given, cause):
    with pytest.raises(TipwireError, match=cause):
        tipwire.evaluate(frame(), given)


def test_tuning_on_frames_is_as_on_their_files(tmp_path):
    stream, labels = write_day(tmp_path, seed=1, events=9)
    posts, events = pl.scan_ndjson(stream), pd.read_csv(labels)
    tuned, expected = tipwire.tune(posts, events, trials=2), tipwire.tune(stream, labels, trials=2)
    assert tuned.settings == expected.settings
    assert [result[1:] for result in tuned.results] == [result[1:] for result in expected.results]
    assert tipwire.evaluate(posts, events, settings=tuned.settings)["f1"] > 0.5
    several = tipwire.tune([posts, stream], [events.to_dict("records"), labels], trials=1)
    assert [result.before for result in several.results] == [result.before for result in expected.results] * 2


@pytest.mark.parametrize(
    "given",
    [
        lambda texts: texts,
        lambda texts: pd.Series(texts, [5, 3, 9]),
        lambda texts: pd.Series(texts, dtype="string"),
        lambda texts: pd.DataFrame({"label": [[1], [0], [1]], "Text": texts}),
        lambda texts: [{"text": text} for text in texts],
        pl.Series,
        lambda texts: pl.LazyFrame({"content": texts}),
    ],
)
def test_check_answers_every_row_in_order(given):
    first, missing, last = tipwire.check(given([TEXTS[0], None, TEXTS[1]]))
    assert [first, last] == list(map(tipwire.check, TEXTS))
    assert (missing.label, missing.reason) == ("unknown", "there is no text")


def test_check_takes_a_column_by_name_and_gives_rows():
    table = pd.DataFrame({"words": TEXTS})
    with pytest.raises(TipwireError, match="no text column among 'words'"):
        tipwire.check(table)
    found = tipwire.check(table, columns={"text": "words"})
    assert pl.DataFrame([answer.row() for answer in found])["label"].to_list() == [answer.label for answer in found]
    assert found == tipwire.check(TEXTS)
    assert tipwire.check(table[:0]) == []


def test_neither_library_is_needed():
    code = "import sys; sys.modules.update(pandas=None, polars=None); import tipwire as t; "
    code += "assert t.replay([{'text': 'Ferry sinks', 'time': '2026-01-01'}]).posts() and t.check([{'text': 'Hi'}])"
    subprocess.run([sys.executable, "-c", code], check=True)
