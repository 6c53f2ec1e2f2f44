"""Tolls in languages other than English: against the English of parallel sentences, in raw streams, and in real crises.

TIPWIRE_DATA=... python -m benchmarks.tolls [--show LANG]
"""

import argparse
import bz2
import json
import re
from collections import Counter, defaultdict
from time import process_time
from zlib import crc32

from benchmarks.common import print_header, print_row
from benchmarks.places import CRISES, as_posts, by_event
from tipwire import Replay
from tipwire.language import language, vocabulary
from tipwire.training.corpora import Corpora


def counts(text, lang):
    """Those that are written out, as translators differ over "a man" and "dozens"."""
    figures = language(lang).claims(text).figures
    return {(figure.kind, figure.count) for figure in figures if figure.count > 1 and not figure.vague}


def present(corpora):
    """A sentence that names a year is history, whose tolls English is not a fair judge of."""
    return [row for row in corpora.rows("languages/ntrex") if not re.search(r"\b(?:19|20)\d\d\b", row["en"])]


def half(row):
    """The vocabularies were corrected on half of the articles."""
    return "held out" if crc32(row["document"].encode()) % 2 else "read"


def parallel(corpora, shown):
    rows = [(row, counts(row["en"], "en")) for row in present(corpora)]
    print_header("Language", "English's figures found: read", "Held out", "Other figures: read", "Held out")
    for lang in vocabulary.codes():
        tally = Counter()
        for row, english in rows:
            found = counts(row[lang], lang)
            tally[half(row), "wanted"] += len(english)
            tally[half(row), "found"] += len(found & english)
            tally[half(row), "other"] += len(found - english)
            if lang == shown and found != english:
                print(half(row), sorted(english), sorted(found), row["en"], row[lang], sep="\n  ")
        recall = [f"{tally[part, 'found']} of {tally[part, 'wanted']}" for part in ("read", "held out")]
        print_row(lang, *recall, tally["read", "other"], tally["held out", "other"])
    print()


def crises(corpora):
    crisislex = by_event(corpora.rows("news_filter/crisislex_t26"))
    named = [(name, lang) for (_, lang), names in CRISES.items() if lang != "en" for name in names.split()]
    streams = [(name, lang, crisislex[name]) for name, lang in named]
    kawarith = by_event(row | {"event": row["crisis"]} for row in corpora.rows("languages/kawarith"))
    streams += [(name, "ar", rows) for name, rows in kawarith.items()]
    print_header(
        "Crisis", "Language", "Posts with a figure", "Death tolls that its stories end on, largest story first"
    )
    for name, lang, rows in streams:
        stating = sum(bool(language(lang).claims(row["text"]).figures) for row in rows)
        closed = [event for event in Replay(as_posts(rows), lang=lang) if event.type == "closed"]
        tolls = [event.toll.dead.count for event in sorted(closed, key=lambda it: -it.posts) if event.toll.dead]
        print_row(name, lang, f"{stating} of {len(rows)}", ", ".join(map(str, dict.fromkeys(tolls))) or "none")


def everyday(corpora, shown):
    """Few of these posts are news, so most false tolls show here. They are to be read."""
    texts = defaultdict(set)
    for path in sorted(corpora.path("streams").glob("raw_*/*.bz2")):
        with bz2.open(path) as file:
            for tweet in map(json.loads, filter(bytes.strip, file)):
                tweet = tweet.get("retweeted_status", tweet)
                tag = tweet.get("lang")
                texts["id" if tag == "in" else tag].add(
                    tweet.get("extended_tweet", {}).get("full_text") or tweet.get("text")
                )
    print_header("Language", "Distinct raw posts", "With a written figure", "Microseconds a post")
    for lang in vocabulary.codes():
        claims = language(lang).claims
        start = process_time()
        said = {text: claims(text) for text in texts[lang]}
        each = (process_time() - start) / max(len(said), 1)
        stating = sorted(text for text in said if any(it.count and not it.implied for it in said[text].figures))
        print_row(lang, len(said), len(stating), round(each * 1e6))
        if lang == shown:
            print(*stating, sep="\n")
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--show", metavar="LANG", help="print this language's sentences that differ, and its raw posts with a figure"
    )
    corpora = Corpora()
    shown = parser.parse_args().show
    parallel(corpora, shown)
    everyday(corpora, shown)
    crises(corpora)


if __name__ == "__main__":
    main()
