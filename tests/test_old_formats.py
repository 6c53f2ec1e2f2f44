"""What earlier versions stored still opens. Their snapshots were taken after the demo's first 220 records."""

from pathlib import Path

import msgspec
import numpy as np
import pytest

from tests.streams import FERRY, of_type, posts, run
from tests.test_stories import QUAKE
from tipwire import DEMO, Deletion, Settings, read_posts
from tipwire.classify import Classify
from tipwire.cluster import Cluster
from tipwire.core import zstd
from tipwire.filter import Filter
from tipwire.ingest.feed import Feed
from tipwire.language import language
from tipwire.language.tokens import terms_of
from tipwire.runtime.pipeline import STAGES
from tipwire.summarize import Summarize

FIXTURES = Path(__file__).parent / "fixtures"
SNAPSHOTS = {
    "0.1.0": zstd.decompress((FIXTURES / "cluster-0.1.0.msgpack.zst").read_bytes()),
    "0.2.0": (FIXTURES / "cluster-0.2.0.msgpack").read_bytes(),
}
TAKEN, LAST_SEQ, CLOCK = 220, 263, 1773499407.0
# Their open stories: the revision last reported, and the posts with which that version went on to close each.
STORIES = {
    "0.1.0": {
        "a330660b2bdd6513": (6, 41),
        "cad924137e32424d": (3, 42),
        "6fa885642b63f83c": (2, 40),
        "90c92541f0b335ce": (1, 32),
    },
    "0.2.0": {
        "a330660b2bdd6513": (6, 40),
        "cad924137e32424d": (3, 42),
        "6fa885642b63f83c": (2, 40),
        "90c92541f0b335ce": (2, 32),
    },
}

every_version = pytest.mark.parametrize("version", SNAPSHOTS)


def reports_after(version, records):
    return reports_from(SNAPSHOTS[version], records)


def reports_from(snapshot, records):
    cluster, feed = Cluster(Settings()), Feed("demo", "en", 60)
    cluster.restore(snapshot)
    feed.resume(LAST_SEQ, CLOCK)
    return [message.body for message in cluster.process(Filter(Settings()).process(feed.messages(records)))]


@every_version
def test_open_stories_go_on_growing_each_as_its_own_topic(version):
    reports = reports_after(version, list(read_posts(DEMO))[TAKEN:])
    for story_id, (revision, size) in STORIES[version].items():
        story = [report for report in reports if report.story_id == story_id]
        assert (story[0].type, story[0].revision, story[-1].type) == ("updated", revision + 1, "closed")
        assert abs(story[-1].posts - size) <= 4
        assert {report.topic_id for report in story} == {story_id}
    assert sum(report.type == "opened" and report.topic_id == report.story_id for report in reports) == 2


@pytest.mark.parametrize("number", [3, 4])
def test_a_snapshot_with_topics_goes_on_as_if_it_had_never_stopped(number):
    records = list(read_posts(DEMO))
    snapshot = (FIXTURES / f"cluster-format-{number}.msgpack").read_bytes()
    unbroken = Cluster(Settings()).process(Filter(Settings()).process(Feed("demo", "en", 60).messages(records)))

    def endings(reports):
        return {report.story_id: (report.topic_id, report.posts) for report in reports if report.type == "closed"}

    assert endings(reports_from(snapshot, records[TAKEN:])) == endings(message.body for message in unbroken) != {}


@every_version
def test_a_snapshots_posts_can_still_be_deleted(version):
    kept, deleted = (
        {member.post.id for report in reports_after(version, records) for member in report.sample}
        for records in ([Deletion("absent")], [Deletion("demo-0166")])
    )
    assert "demo-0166" in kept - deleted


def test_a_story_cluster_of_0_2_0_becomes_an_event():
    """It has 230 posts, and the start of its sample in a field apart."""
    stored = zstd.decompress((FIXTURES / "story-cluster-0.2.0.json.zst").read_bytes())
    message = msgspec.json.decode(stored, type=STAGES["summarize"].takes)
    (event,) = (output.body for output in Classify(Settings()).process(Summarize(Settings()).process([message])))
    assert (event.type, event.posts, event.topic_id) == ("closed", 230, event.story_id)
    assert event.post_ids == [f"p{number}" for number in range(31, 231)]
    assert "Zanzibar" in event.headline.text
    assert "p6" in [step.post.post_id for step in event.developments]


def term(word):
    (hashed,) = terms_of(language("en").tokenise(word))
    return hashed


def test_a_filter_of_format_1_still_decides(tmp_path):
    (tmp_path / "en").mkdir()
    tokens, values = np.array([term("Zanzibar")], np.int32), np.array([60], np.float32)
    np.savez_compressed(tmp_path / "en" / "filter.npz", format=1, tokens=tokens, values=values, constant=-8.0)
    stream = posts(FERRY) + posts([text.format("Chile") for text in QUAKE], start=20)
    assert [event.posts for event in of_type("closed", run(stream, model_folder=str(tmp_path)))] == [len(FERRY)]


@pytest.mark.parametrize(("countries", "sizes"), [((1, 2), [16, 16]), ((1, 1), [32])])
def test_countries_of_format_1_still_keep_stories_apart(countries, sizes, tmp_path):
    (tmp_path / "en").mkdir()
    places = ("Chile", "Japan")
    names = [term(place) << 8 | country for place, country in zip(places, countries, strict=True)]
    np.savez_compressed(tmp_path / "en" / "countries.npz", format=1, names=np.array(names, np.int64))
    stream = posts([text.format(place) for text in QUAKE * 2 for place in places])
    assert [event.posts for event in of_type("closed", run(stream, model_folder=str(tmp_path)))] == sizes
