"""What is said of each TREC-IS crisis, by its largest topic as that last stood: its toll, place and severity.

Also how many of ISSumSet's sub-events have a post in some headline or timeline.
"""

import csv
from collections import Counter, defaultdict
from typing import get_args

from benchmarks.common import print_header, print_row
from tipwire import replay
from tipwire.core.events import Severity
from tipwire.language.gazetteer import distance_km
from tipwire.training.corpora import Corpora

SEVERITIES = get_args(Severity)


def read_table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def last_states(events):
    """The largest story first."""
    last = {event.story_id: event for event in events}
    standing = [story for story in last.values() if story.type != "merged" and story.headline]
    return sorted(standing, key=lambda story: -story.posts)


def main_topic(stories):
    topics = defaultdict(list)
    for story in stories:
        topics[story.topic_id].append(story)
    return max(topics.values(), key=lambda own: sum(story.posts for story in own), default=[])


def judge_toll(topic, fact):
    """The death toll that cites the latest post counts."""
    tolls = [story.toll.dead for story in topic if story.toll.dead]
    dead = max(tolls, key=lambda toll: toll.post.created_at).count if tolls else None
    if int(fact["dead_low"] or 0) <= (dead or 0) <= int(fact["dead_high"] or 0):
        return "right"
    return "unknown" if dead is None else "wrong"


def judge_place(topic, fact):
    place = topic[0].place if topic else None
    if not place or place.kind == "country":
        return "only the country" if place else "unknown"
    is_near = distance_km(float(fact["lat"]), float(fact["lon"]), place) <= float(fact["radius_km"])
    return "right" if is_near else "wrong"


def judge_severity(topic, fact):
    """One level above the label is right too."""
    gravest = max((SEVERITIES.index(story.severity) for story in topic), default=0)
    above = gravest - SEVERITIES.index(fact["severity"])
    if above < 0:
        return "too low"
    return "right" if above <= 1 else "too high"


def shown_posts(stories):
    steps = [step.post for story in stories for step in story.developments]
    return {post.post_id for post in steps + [story.headline for story in stories]}


def main(corpora):
    judges = {"Toll": judge_toll, "Place": judge_place, "Severity": judge_severity}
    totals = {name: Counter() for name in judges}
    shown = {}
    print_header("Crisis", *judges)
    for fact in read_table(corpora.path("crises/facts.csv")):
        stories = last_states(replay(corpora.path(f"crises/{fact['crisis']}.jsonl.gz"), lang="en"))
        shown[fact["crisis"]] = shown_posts(stories)
        verdicts = {name: judge(main_topic(stories), fact) for name, judge in judges.items()}
        for name, verdict in verdicts.items():
            totals[name][verdict] += 1
        print_row(fact["crisis"], *verdicts.values())
    print()
    for name, counts in totals.items():
        print(f"{name}: {dict(counts.most_common())}")
    subevents = read_table(corpora.path("crises/subevents.csv"))
    covered = sum(not shown[row["crisis"]].isdisjoint(row["post_ids"].split()) for row in subevents)
    print(f"Sub-events shown: {covered} of {len(subevents)}")


if __name__ == "__main__":
    main(Corpora())
