"""The verdicts on real events, which should not be doubted, and on labelled threads with their event left out.

python -m benchmarks.credibility
"""

import csv
from collections import Counter, defaultdict
from typing import get_args

from benchmarks.common import labels, print_header, print_row, stream
from tipwire import replay
from tipwire.classify.verdict import judge
from tipwire.core.events import Verdict
from tipwire.language import language
from tipwire.training import credibility
from tipwire.training.corpora import Corpora

SOURCES = 15
VERDICTS = [verdict for verdict in get_args(Verdict) if verdict != "not scored"]
BEATS = {"disaster": "grave", "conflict": "grave", "sport": "light", "entertainment": "light"}


def large_stories(path, real=None):
    """The last event of each story with many sources, and with most of its posts among any `real` ones given."""
    last = {event.story_id: event for event in replay(path)}
    large = [event for event in last.values() if event.sources >= SOURCES and not event.merged_into]
    return [it for it in large if real is None or 2 * len(real.intersection(it.post_ids)) > len(it.post_ids)]


def labelled_posts(name):
    with labels(name).open(newline="") as file:
        return {post_id for post_id, event, *_ in csv.reader(file) if event}


def real_events(corpora):
    for name in ("mixed_en", "snow"):
        by_beat = defaultdict(list)
        for event in large_stories(stream(name), labelled_posts(name)):
            by_beat[BEATS.get(event.category)].append(event)
        yield f"{name}: disaster, conflict", by_beat["grave"]
        yield f"{name}: sport, entertainment", by_beat["light"]
    crises = sorted(corpora.path("crises").glob("*.jsonl.gz"))
    yield "crises", [event for path in crises for event in large_stories(path)]
    yield "PHEME, with replies", list(conversations(corpora))


def conversations(corpora):
    """PHEME's five real events. Their stories also hold rumours, some of them false."""
    tweets = defaultdict(list)
    for thread in corpora.rows("veracity/pheme/threads"):
        tweets[thread["event"]] += [thread["source"], *thread["replies"]]
    for rows in tweets.values():
        yield from large_stories(rows)


def thread_verdicts(corpora):
    """RumourEval's threads with all their replies, but for those about PHEME's events, which taught the wording."""
    pheme, replies = credibility.read_threads(corpora), credibility.read_replies(corpora)
    seen = {thread.event for thread in pheme}
    rows = [row for row in corpora.rows("veracity/rumoureval2019/threads") if row["event"] not in seen]
    verdicts = defaultdict(Counter)
    for event in {row["event"] for row in rows}:
        model, _ = credibility.fit(pheme, [reply for reply in replies if reply.event != event])
        for row in rows:
            if row["event"] == event:
                found = credibility.evidence(credibility.sample_of(row, float("inf")), model.readers)
                verdicts[row["label"]][judge(found, model.fake, model.rumour).verdict] += 1
    return verdicts


def print_eyewitnesses(corpora):
    basis = language("en").rules.voices.basis
    rows = [row for row in corpora.rows("triage/eyewitness") if row["label"] != "dont_know"]
    right = [row["label"] == "direct_eyewitness" for row in rows if basis(row["text"]) == "eyewitness"]
    witnesses = sum(row["label"] == "direct_eyewitness" for row in rows)
    print(f"\nEyewitnesses: precision {sum(right) / len(right):.2f}, recall {sum(right) / witnesses:.2f}")


def main():
    corpora = Corpora()
    print_header("Stories or threads", *VERDICTS)
    for name, events in real_events(corpora):
        counts = Counter(event.credibility.verdict for event in events)
        print_row(name, *(counts[verdict] for verdict in VERDICTS))
    for label, counts in sorted(thread_verdicts(corpora).items()):
        print_row(f"RumourEval: {label}", *(counts[verdict] for verdict in VERDICTS))
    print_eyewitnesses(corpora)


if __name__ == "__main__":
    main()
