"""Seeded streams of replies, reposts, edits, deletions and purges, in a lane so small that it is always full."""

import random
import re
from datetime import timedelta
from itertools import pairwise

import pytest

from tests.streams import FERRY, RATES, START, post
from tests.synthetic import KINDS
from tipwire import Deletion, Purge, load_settings
from tipwire.cluster import Cluster
from tipwire.core.messages import NewsPost
from tipwire.filter import Filter
from tipwire.ingest.feed import Feed
from tipwire.summarize import Summarize

SMALL = {
    "registry.ITEMS": 24,
    "registry.MAX_HELD": 120,
    "registry.MAX_HELD_BY_STORY": 12,
    "registry.TRIM_STEP": 2,
    "registry.MAX_CLOSED": 3,
    "story.LISTED": 4,
    "sample.LISTED": 4,
    "sample.NEWEST_REPORTS": 3,
    "sample.EARLIEST": 1,
    "sample.CENTRAL": 1,
}
SETTINGS = [
    ("default", {}),
    ("default", {"min_uniques": 1, "min_story_news": 0, "update_windows": 1}),
    ("default", {"min_uniques": 2, "min_story_news": 0, "update_windows": 3, "quiet_windows": 20}),
    ("default", {"trusted": ("@user0", "@user1"), "quiet_windows": 20}),
    ("classic", {"min_uniques": 2, "min_entropy": 0}),
]


@pytest.fixture(autouse=True)
def _small_lane(monkeypatch):
    for name, value in SMALL.items():
        monkeypatch.setattr(f"tipwire.cluster.{name}", value)


def report(pick):
    if pick.random() < 0.4:
        return pick.choice(FERRY + RATES)
    words = " ".join(pick.sample(pick.choice(KINDS).split(), 5))
    ending = pick.choice(["officials say", "this is a hoax", f"at least {pick.randint(2, 30)} dead"])
    return f"{pick.choice(['Leeds', 'Osaka', 'Lagos'])} {words}, {ending}"


def turmoil(seed, length=500):
    """Each text ends in a mention of the id of the post that it was written for."""
    pick, second, standing = random.Random(seed), 0, []
    for number in range(length):
        second += pick.choice([0, 1, 5, 20, 70]) if pick.random() < 0.98 else 1500
        user, kind = f"user{pick.randrange(40)}", pick.random() if standing else 1
        earlier = standing and pick.choice(standing[-pick.choice([3, 30, length]) :])
        fields = {"text": f"{report(pick)} @n{number}", "id": f"n{number}", "user": user}
        if kind < 0.2:
            yield Deletion(earlier.id, START + timedelta(seconds=second))
            standing = [it for it in standing if earlier.id not in (it.id, it.repost_of, it.edit_of)]
            continue
        if kind < 0.22:
            yield Purge(user, START + timedelta(seconds=second))
            standing = [it for it in standing if user not in (it.user, it.repost_user)]
            continue
        if kind < 0.3 and not earlier.repost_of:
            fields |= {"edit_of": earlier.edit_of or earlier.id, "user": earlier.user}
        elif kind < 0.4 and not earlier.repost_of:
            fields |= {"repost_of": earlier.id, "repost_user": earlier.user, "text": pick.choice(["", earlier.text])}
        elif kind < 0.6:
            fields |= {"reply_to": earlier.id, "text": pick.choice([f"Oh no, how awful @n{number}", fields["text"]])}
        standing.append(post(second=second, **fields))
        yield standing[-1]


def prepared(seed):
    preset, changes = SETTINGS[seed % len(SETTINGS)]
    settings = load_settings(preset, overrides=changes | {"entities": False})
    return settings, Filter(settings).process(Feed("test", "en", 60).messages(turmoil(seed)))


every_seed = pytest.mark.parametrize("seed", range(2 * len(SETTINGS)))


@every_seed
def test_no_event_shows_a_deleted_post(seed):
    settings, messages = prepared(seed)
    cluster, summarize = Cluster(settings), Summarize(settings)
    seen, deleted, events = [], set(), 0
    for message in messages:
        for cluster_report in cluster.process([message]):
            (summary,) = summarize.process([cluster_report])
            assert [summary] == Summarize(settings).process([cluster_report])
            assert not deleted & set(re.findall(r"@(n\d+)", repr((cluster_report, summary))))
            assert not deleted & set(summary.body.event.post_ids)
            events += 1
        match message.body:
            case NewsPost():
                seen.append(message.body.post)
            case Deletion():
                deleted.add(message.body.post_id)
            case Purge():
                deleted |= {it.id for it in seen if it.user == message.body.user}
    assert min(events, len(deleted)) > 10


@every_seed
def test_restarts_change_nothing(seed):
    settings, messages = prepared(seed)
    cuts = sorted(random.Random(seed).sample(range(len(messages)), 6))
    cluster, reports, posts = Cluster(settings), [], []
    for start, end in pairwise([0, *cuts, len(messages)]):
        snapshot, cluster = cluster.snapshot(), Cluster(settings)
        cluster.restore(snapshot)
        output = cluster.process_with_posts(messages[start:end])
        reports, posts = reports + output[0], posts + output[1]
    assert (reports, posts) == Cluster(settings).process_with_posts(messages)
