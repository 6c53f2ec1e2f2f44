"""How many stories about one event are linked across languages, on streams made from NTREX.

python -m benchmarks.linking [--tune]

Each stream has English and one other language. They tell each article with different sentences, and begin up to a
quarter of an hour apart. Each leaves out a quarter of the articles, so that some stories have no true link.
"""

import re
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from heapq import merge
from itertools import combinations, groupby
from zlib import crc32

from benchmarks.common import print_header, print_row
from tipwire import Post, Replay
from tipwire.desk.linking import BARS, Linker
from tipwire.language import SUPPORTED
from tipwire.training.corpora import Corpora

START = datetime(2018, 9, 30, tzinfo=UTC)
SENTENCES = 4  # for each language
LAG = 900  # seconds
PACES = {"one an hour": timedelta(hours=1), "one a minute": timedelta(minutes=1)}
OPEN_ALL = {"MIN_NEWS_TO_JOIN": 0, "MIN_NEWS_TO_START": 0, "MIN_STORY_NEWS": 0, "ENTITIES": False}
# Model-labelled: the events that several articles cover.
SHARED = re.compile(
    r"Kavanaugh|Ryder Cup|Indonesia|Rosa\b|Sims\b|Livingston|North Korea(?= says)|West Virginia|Warren|Syria"
)


def event_of(article):
    shared = SHARED.search(" ".join(row["en"] for row in article[:SENTENCES]))
    return shared[0] if shared else article[0]["document"]


def story_events(articles, lang, pace):
    """Each post is two of the language's sentences. Its id begins with its article's number."""
    posts = []
    for number, article in enumerate(articles):
        if number % 4 == (lang != "en"):
            continue
        sentences = [row[lang] for row in article[lang != "en" :: 2][:SENTENCES]]
        start = START + number * pace + timedelta(seconds=crc32(f"{number} {lang}".encode()) % LAG)
        for place, pair in enumerate(combinations(sentences, 2)):
            name = f"{number}-{lang}-{place}"
            posts.append(Post(name, start + timedelta(seconds=5 * place), name, " ".join(pair), lang))
    return list(Replay(sorted(posts, key=lambda post: post.created_at), lang=lang, settings=OPEN_ALL))


def links(streams, articles, bar):
    """How many articles both tell, how many of those were linked, and how many links there were, and right ones."""
    linker = Linker({"related_to": bar})
    last = {event.story_id: linker.linked(event) for event in merge(*streams, key=lambda event: event.at)}
    told = {name: _article(event) for name, event in last.items() if event.post_ids}
    pairs = [(told[name], told[event.related_to]) for name, event in last.items() if event.related_to in told]
    right = [pair for pair in pairs if event_of(articles[pair[0]]) == event_of(articles[pair[1]])]
    shared = {number for number in range(len(articles)) if number % 4 > 1}
    found = {one for one, other in pairs if one == other}
    return Counter(shared=len(shared), found=len(found), links=len(pairs), right=len(right))


def _article(event):
    return Counter(int(post_id.partition("-")[0]) for post_id in event.post_ids).most_common(1)[0][0]


def figures(counts):
    return f"{counts['found'] / counts['shared']:.2f}", f"{counts['right'] / max(counts['links'], 1):.2f}"


def main(tune):
    """It tunes on the articles of half of the events, and measures on the others."""
    articles = [list(rows) for _, rows in groupby(Corpora().rows("languages/ntrex"), lambda row: row["document"])]
    articles = [it for it in articles if len(it) >= 2 * SENTENCES and crc32(event_of(it).encode()) % 2 == tune]
    print_header("Articles", "Bar or language", "Recall", "Precision")
    for name, pace in PACES.items():
        events = {lang: story_events(articles, lang, pace) for lang in SUPPORTED}
        for bar in (0.2, 0.24, 0.28, 0.32, 0.4, 0.45) if tune else reversed(BARS.values()):
            each = {lang: links([events["en"], events[lang]], articles, bar) for lang in SUPPORTED[1:]}
            print_row(f"{len(articles)}, {name}", bar, *figures(sum(each.values(), Counter())))
        for lang, counts in () if tune else each.items():
            print_row("", lang, *figures(counts))


if __name__ == "__main__":
    main("--tune" in sys.argv)
