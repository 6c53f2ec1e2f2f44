"""A snapshot that tipwire 0.1.0 wrote, after the demo's first 220 records, still restores and carries on."""

from pathlib import Path

from tipwire import DEMO, Deletion, Settings, read_posts
from tipwire.cluster import Cluster
from tipwire.core import zstd
from tipwire.filter import Filter
from tipwire.ingest.feed import Feed

SNAPSHOT = Path(__file__).parent / "fixtures" / "cluster-0.1.0.msgpack.zst"
TAKEN, LAST_SEQ, CLOCK = 220, 263, 1773499407.0
# Its open stories: the revision last reported, and the posts with which that version went on to close each.
STORIES = {
    "a330660b2bdd6513": (6, 41),
    "cad924137e32424d": (3, 42),
    "6fa885642b63f83c": (2, 40),
    "90c92541f0b335ce": (1, 32),
}


def reports_after(records):
    cluster, feed = Cluster(Settings()), Feed("demo", "en", 60)
    cluster.restore(zstd.decompress(SNAPSHOT.read_bytes()))
    feed.resume(LAST_SEQ, CLOCK)
    return [message.body for message in cluster.process(Filter(Settings()).process(feed.messages(records)))]


def test_its_stories_go_on_growing_and_do_not_open_again():
    reports = reports_after(list(read_posts(DEMO))[TAKEN:])
    for story_id, (revision, posts) in STORIES.items():
        story = [report for report in reports if report.story_id == story_id]
        assert (story[0].type, story[0].revision, story[-1].type) == ("updated", revision + 1, "closed")
        assert abs(story[-1].posts - posts) <= 4
    assert sum(report.type == "opened" for report in reports) == 2


def test_its_posts_can_still_be_deleted():
    kept, deleted = (
        {post.post.id for report in reports_after(records) for post in report.newest}
        for records in ([Deletion("absent")], [Deletion("demo-0166")])
    )
    assert "demo-0166" in kept - deleted
