"""Language detection against Twitter's tags, with the tags taken away or made wrong.

Those tags are a detector's too, and the hints' weights were chosen on these same streams.
"""

import gzip
import json
import random
import time
from collections import Counter

from msgspec.structs import replace

import tipwire
from benchmarks.common import labels, print_header, print_row, stream
from tipwire.ingest.feed import Feed
from tipwire.ingest.languages import Identifier, checked_tag
from tipwire.language import SUPPORTED
from tipwire.training.evaluation import read_labels

WRONG_TAGS = 0.2


def tagged_posts(*paths):
    return [post for post in tipwire.read_posts(paths) if isinstance(post, tipwire.Post) and post.lang]


def news_test():
    with gzip.open(stream("snow").parents[1] / "languages" / "news_test.jsonl.gz") as file:
        rows = list(map(json.loads, file))
    return [tipwire.Post(row["id"], None, None, row["text"], row["lang"]) for row in rows]


def detected(posts):
    """As a feed finds them, in order."""
    identifier = Identifier()
    return [identifier.language(replace(post, lang=None)) for post in posts]


def agreement(sets):
    found = {name: detected(posts) for name, posts in sets.items()}
    groups = {"All": None, "Supported": SUPPORTED} | {code: (code,) for code in SUPPORTED}
    print_header("Tagged as", *sets)
    for group, codes in groups.items():
        cells = []
        for name, posts in sets.items():
            pairs = zip(posts, found[name], strict=True)
            agreed = [post.lang == code for post, code in pairs if not codes or post.lang in codes]
            cells.append(f"{sum(agreed) / len(agreed):.3f} of {len(agreed):,}" if agreed else "")
        print_row(group, *cells)


def kept():
    """What a stream of one language loses when its tags are gone."""
    print_header("Stream", "Followed", "Posts", "Left out", "Of those in events", "Mostly as")
    for name in ("snow", "mixed_en", "events_en", "events_fr"):
        posts = [replace(post, lang=None) for post in tagged_posts(stream(name))]
        feed = Feed("test", (), 60)
        followed = {message.body.id for message in feed.messages(posts) if isinstance(message.body, tipwire.Post)}
        events = {post for post, event in read_labels(labels(name)).items() if event}
        lost = feed.other_languages
        commonest = ", ".join(f"{code} {count}" for code, count in lost.most_common(3))
        print_row(name, *feed.languages, f"{len(posts):,}", lost.total(), len(events - followed), commonest)


def phone_tags(posts):
    """A share of the posts get the tag of another post, as if from a phone in that language."""
    pick = random.Random(0)
    right = Counter()
    for post in posts:
        tag = pick.choice(posts).lang if pick.random() < WRONG_TAGS else post.lang
        right[tag == post.lang, checked_tag(post.text, [tag]) == post.lang] += 1
    print_header("Tag", "Posts", "End with Twitter's language")
    for name, was_right in ("Right", True), ("Wrong", False):
        count = right[was_right, True] + right[was_right, False]
        print_row(name, f"{count:,}", f"{right[was_right, True] / count:.3f}")


def speed(posts):
    posts, identifier = [replace(post, lang=None) for post in posts], Identifier()
    start = time.process_time()
    for post in posts:
        identifier.language(post)
    print(f"{len(posts) / (time.process_time() - start):,.0f} posts per CPU second")


if __name__ == "__main__":
    raw = {name: tagged_posts(stream(name).with_name(name)) for name in ("raw_v1", "raw_2021")}
    agreement(raw | {"news_test": news_test()})
    print()
    kept()
    print()
    phone_tags(raw["raw_v1"])
    print()
    speed(raw["raw_v1"])
