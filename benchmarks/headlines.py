"""ROUGE of each event's headline against its description, beside the plain centroid's and the first post's."""

import csv
from collections import Counter, defaultdict
from itertools import pairwise
from statistics import fmean

import Stemmer

import tipwire
from benchmarks.common import labels, print_header, print_row, stream
from tipwire.language.tokens import words
from tipwire.training.evaluation import read_labels

TUNING_SHARE = 0.6  # the weights were chosen on the events that begin first


def final_events(**settings):
    """For each labelled event, the last event of the opened story that has most of its posts."""
    run = tipwire.replay(stream("events_en"), settings=settings, assignments=True)
    last = {event.story_id: event for event in run}
    truth, shares = read_labels(labels("events_en")), defaultdict(Counter)
    for post, story in run.assignments().items():
        if story in last:
            shares[truth[post]][story] += 1
    return {event: last[counts.most_common(1)[0][0]] for event, counts in shares.items()}


def rouge(text, reference, grams):
    """F1 over stems, or over pairs of them."""
    ours, theirs = (Counter(grams(Stemmer.Stemmer("en").stemWords(words(side)))) for side in (text, reference))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def main():
    with stream("events_en").with_name("events_en.descriptions.csv").open(encoding="utf-8") as file:
        descriptions = {row["event"]: row["description"] for row in csv.DictReader(file)}
    default, plain = final_events(), final_events(plain_headline=True)
    events = list(default)
    parts = events, events[int(TUNING_SHARE * len(events)) :]
    print_header(
        "Headline",
        *(
            f"ROUGE-{n}, {title} {len(part)}"
            for title, part in zip(("all", "later"), parts, strict=True)
            for n in (1, 2)
        ),
    )
    for title, pick in {
        "Default": lambda event: default[event].headline,
        "Plain centroid": lambda event: plain[event].headline,
        "First post": lambda event: default[event].first_post,
    }.items():
        means = (
            fmean(rouge(pick(e).text, descriptions[e], grams) for e in part)
            for part in parts
            for grams in (list, pairwise)
        )
        print_row(title, *(f"{mean:.3f}" for mean in means))


if __name__ == "__main__":
    main()
