"""A story's posts, from the cluster stage to their readers in one process."""

import csv
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from msgspec.structs import replace

from tests.processes import command
from tests.sources.jetstream import Jetstream
from tests.streams import FERRY, RATES, START, deletion, post, posts, rescue_call
from tests.synthetic import day
from tests.test_contract import batches, cuts, eventful_messages
from tipwire import DROP, Deletion, Desk, Purge, Replay, Settings, StoryEvent, StoryPost, Watch
from tipwire.cluster import Cluster
from tipwire.core.posts import Media


def kept(records, **options):
    with Desk() as desk:
        desk.put(Replay(records, lang="en", **options))
        return list(desk.posts())


def texts(found):
    return Counter({it.text: it.copies for it in found})


def test_each_post_of_an_opened_story_is_published_once_and_the_events_stay_as_they_are():
    records = [report for report, _ in day(seed=2, events=12)]
    run = Replay(records, lang="en", assignments=True)
    updates = [update for batch in run.with_posts() for update in batch]
    events = [update for update in updates if isinstance(update, StoryEvent)]
    assert events == list(Replay(records, lang="en"))
    opened = {event.story_id for event in events}
    expected = [post_id for post_id, story_id in run.assignments().items() if story_id in opened]
    assert sorted(
        update.post_id for update in updates if isinstance(update, StoryPost) and not update.related
    ) == sorted(expected)


def test_the_desk_has_as_many_posts_as_each_story_counts_after_merges_and_deletions():
    others = [text.replace("Norway", "Nordic") for text in RATES]
    bridges = [f"{ferry} as {rates}" for ferry in FERRY[:6] for rates in others[:5]]
    records = posts(FERRY) + posts(others, start=20) + posts(bridges, start=40)
    records += [Deletion(report.id) for report in records[::12]]
    events = list(Replay(records, lang="en"))
    assert any(event.type == "merged" for event in events)
    with Desk() as desk:
        desk.put(Replay(records, lang="en"))
        counts = Counter()
        for found in desk.posts():
            counts[found.story_id] += found.copies
    assert counts == {event.story_id: event.posts for event in events if event.type == "closed"}


def test_a_desk_keeps_the_same_of_a_list_as_of_its_updates_one_by_one():
    records = posts(FERRY)
    records += [
        Deletion(records[1].id),
        Purge(records[0].user),
        replace(posts(FERRY[:1], start=30)[0], user=records[0].user),
    ]
    updates = [update for batch in Replay(records, lang="en").with_posts() for update in batch]
    with Desk() as together, Desk() as singly:
        together.put(updates)
        for update in updates:
            singly.put([update])
        assert records[-1].id in [found.post_id for found in together.posts()]
        assert list(together.posts()) == list(singly.posts())


@pytest.fixture(scope="module")
def eventful():
    messages = eventful_messages()
    return messages, Cluster(Settings()).process_with_posts(messages)[1]


@settings(max_examples=4)
@given(shares=cuts)
def test_restarts_change_no_post(eventful, shares):
    (messages, expected), stage, output = eventful, Cluster(Settings()), []
    for batch in batches(messages, shares):
        stage, stopped = Cluster(Settings()), stage
        stage.restore(stopped.snapshot())
        output += stage.process_with_posts(batch)[1]
    assert output == expected != []


def test_a_post_does_not_wait_for_its_storys_next_event():
    stream = posts(FERRY, media=(Media("image", "https://example.org/ferry.jpg"),))
    *updates, closing = [update for batch in Replay(stream, lang="en").with_posts() for update in batch]
    assert [update.type for update in updates if isinstance(update, StoryEvent)] == ["opened"]
    assert (updates[-1].post_id, updates[-1].story_id) == (stream[-1].id, closing.story_id)
    assert (updates[-1].media, "media" in updates[-1].tags) == (stream[-1].media, True)


@pytest.mark.parametrize("crowd", [0, 1400], ids=["held", "let go"])
def test_deletions_edits_and_purges_are_honoured(crowd):
    opening = posts([FERRY[0]] * 300)  # so that the rest are in no sample
    deleted, edited, purged = early = posts([f"{FERRY[0]} {word}" for word in ("alpha", "beta", "gamma")], start=300)
    repost = post(deleted.text, 304, repost_of=deleted.id, repost_user=deleted.user)
    later = posts([FERRY[0]] * crowd, start=305, gap=0.1)
    edit = post(f"{FERRY[0]} delta", 500, edit_of=edited.id, user=edited.user)
    stream = [*opening, *early, repost, *later]
    assert texts(kept(stream)) == {FERRY[0]: 300 + crowd, deleted.text: 2, edited.text: 1, purged.text: 1}
    stream += [edit, deletion(deleted, 501), Purge(purged.user)]
    assert texts(kept(stream)) == {FERRY[0]: 300 + crowd, edit.text: 1}


def test_an_edit_under_the_same_id_replaces_the_text():
    stream = posts(FERRY)
    edit = replace(stream[4], text=FERRY[4].replace("12", "14"), edit_of=stream[4].id, created_at=stream[-1].created_at)
    assert texts(kept([*stream, edit])).keys() == {*FERRY, edit.text} - {FERRY[4]}


def test_a_bare_repost_is_a_copy_of_its_original():
    stream = posts(FERRY)
    assert texts(kept([*stream, post("", 20, repost_of=stream[0].id)]))[FERRY[0]] == 2


def test_a_story_that_a_step_holds_back_shows_no_posts_until_it_opens():
    def large(event):
        return DROP if event.posts < 10 else None

    stream = [*posts(FERRY), *posts(RATES, start=20), post(FERRY[0], 500)]
    assert texts(kept(stream, steps=large)).keys() == set(FERRY)


def test_the_call_for_help_is_first_by_priority():
    with Desk() as desk:
        desk.put(Replay(rescue_call(), lang="en"))
        first, *rest = desk.posts(sort="priority")
        assert "trapped" in first.text
        assert first.priority > max(it.priority for it in rest)
        assert list(desk.posts(first.story_id, tag="help")) == list(desk.posts(q="trapped")) == [first]


def test_only_an_urgent_post_is_listed_with_a_story_that_it_did_not_join():
    stream = rescue_call()
    [call] = [it for it in stream if "trapped" in it.text]
    aside = post("My cousin sells vintage umbrellas at Kirkstall market, Leeds, pity about the flooding", 500)
    run = Replay([*stream, aside], lang="en", assignments=True)
    assert run.topics()[aside.id] == run.topics()[call.id] == run.topics()[stream[0].id]
    found = kept([*stream, aside])
    assert [it.post_id for it in found if it.related] == [call.id]
    assert aside.text not in texts(found)
    assert call.text not in texts(kept([*stream, deletion(call, 500)]))


def test_a_call_that_came_before_its_topics_first_story_is_listed_when_that_opens():
    stream = rescue_call()[:9]
    assert [
        it.related
        for it in kept([*stream, *posts([stream[0].text], start=200)], settings={"MIN_UNIQUES": 9})
        if "trapped" in it.text
    ] == [True]


def test_replay_writes_the_posts_as_csv_or_json_lines(tmp_path):
    dump = tmp_path / "dump.jsonl"
    stream = [{"id": n, "created_at": START.isoformat(), "text": text} for n, text in enumerate([*FERRY, FERRY[0]])]
    dump.write_text("\n".join(map(json.dumps, stream)))
    events = command("replay", dump, "--json", "--posts", tmp_path / "posts.csv").stdout
    assert events == command("replay", dump, "--json", "--posts", tmp_path / "posts.jsonl").stdout
    story_id = json.loads(events.splitlines()[0])["story_id"]
    rows = csv.DictReader((tmp_path / "posts.csv").read_text("utf-8-sig").splitlines())
    for found in rows, map(json.loads, (tmp_path / "posts.jsonl").read_text().splitlines()):
        expected = {(story_id, text, 2 if text == FERRY[0] else 1) for text in FERRY}
        assert {(it["story_id"], it["text"], int(it["copies"])) for it in found} == expected
    assert "is an input" in command("replay", dump, "--posts", dump, code=1).stderr
    same = ("--posts", tmp_path / "out.csv", "--assignments", tmp_path / "out.csv")
    assert "name the same file" in command("replay", dump, *same, code=1).stderr


def test_watch_keeps_each_post_once_across_a_restart(tmp_path):
    ferry, rates = posts(FERRY), posts(RATES, start=200)
    for stream in ferry, [*ferry, deletion(ferry[9], 100), *rates]:
        with Jetstream(stream) as server, Watch(server.source, db=tmp_path / "w.db", port=None) as run:
            next(event for event in run if event.headline.text in (FERRY if stream is ferry else RATES))
            found = texts(run.desk.posts(q="Zanzibar"))
    assert found == Counter(FERRY[:9])
