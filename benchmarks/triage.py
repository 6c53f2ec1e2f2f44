"""What triage costs, and how much of an ordinary stream it marks. It has learnt from none of these posts.

python -m benchmarks.triage
"""

import time
from collections import defaultdict

from tipwire.core.posts import Post
from tipwire.ingest import read_posts
from tipwire.language import SUPPORTED, language
from tipwire.language.triage import URGENT, triage
from tipwire.training.corpora import Corpora

STREAMS = ("streams/raw_v1", "streams/events_en.jsonl.gz", "streams/events_fr.jsonl.gz")
FEWEST = 300  # posts in a language


def main() -> None:
    print("stream, language, posts, posts a CPU second, urgent, calls for help")
    for stream in STREAMS:
        by_language: defaultdict[str, list[Post]] = defaultdict(list)
        for post in read_posts([Corpora().path(stream)]):
            if isinstance(post, Post) and post.lang in SUPPORTED:
                by_language[post.lang].append(post)
        for code, posts in sorted(by_language.items()):
            if len(posts) >= FEWEST:
                print(stream, code, *_measured(posts, code), sep=", ")


def _measured(posts: list[Post], code: str) -> list[str]:
    triage(posts[:1], language(code))  # loads the model and the rules
    start = time.process_time()
    found = triage(posts, language(code))
    speed = len(posts) / (time.process_time() - start)
    urgent = sum(each.priority >= URGENT for each in found) / len(posts)
    calls = sum("help" in each.tags for each in found) / len(posts)
    return [str(len(posts)), f"{speed:.0f}", f"{urgent:.2%}", f"{calls:.2%}"]


if __name__ == "__main__":
    main()
