"""Story categories against those of the labelled events: python -m benchmarks.categories

An event gets the last category of the story that holds most of its posts, and none counts as wrong. Events with no
story are left out. The streams label crime differently: as conflict in `snow`, and with politics in `events_en`.
"""

import csv
from collections import Counter, defaultdict

import tipwire
from benchmarks.common import labels, print_header, print_row, stream
from tipwire.training.evaluation import read_labels

BEATS = {  # by the first word of events_en's category; its miscellaneous events are left out
    "Disasters": "disaster",
    "Armed": "conflict",
    "Law,": "politics",
    "Business": "business",
    "Sports": "sport",
    "Arts,": "entertainment",
    "Science": "science",
}


def table(name, suffix):
    with stream(name).with_name(f"{name}.{suffix}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def true_beats(name):
    """Crime counts as conflict in snow. In events_en it has one label with law and politics."""
    if name == "snow":
        rows = [row for row in table(name, "events") if row["kind"] != "none" and row["category"]]
        return {row["event"]: row["category"].replace("crime", "conflict") for row in rows}
    beats = {row["event"]: BEATS.get(row["category"].split()[0]) for row in table(name, "descriptions")}
    return {event: beat for event, beat in beats.items() if beat}


def largest_stories(name):
    """For each event that has a story: the last category of the one with most of its posts, and whether it leads it."""
    replay = tipwire.replay(stream(name), assignments=True)
    categories = {event.story_id: event.category for event in replay}
    events, stories, members = read_labels(labels(name)), defaultdict(Counter), defaultdict(Counter)
    for post, story in replay.assignments().items():
        members[story][events.get(post)] += 1
        if story in categories and events.get(post):
            stories[events[post]][story] += 1
    largest = {event: held.most_common(1)[0][0] for event, held in stories.items()}
    return {
        event: (categories[story], members[story].most_common(1)[0][0] == event) for event, story in largest.items()
    }


def measure(name):
    truth = true_beats(name)
    found = {event: story for event, story in largest_stories(name).items() if event in truth}
    pairs = Counter((truth[event], given) for event, (given, _) in found.items())
    columns = [*BEATS.values(), None]
    print_header(f"True beat in {name}", *columns)
    for beat in BEATS.values():
        print_row(beat, *(pairs[beat, given] for given in columns))
    right = sum(pairs[beat, beat] for beat in columns)
    leading = [given == truth[event] for event, (given, leads) in found.items() if leads]
    print(f"\nEvents with a story: {len(found)} of {len(truth)}")
    print(f"Accuracy: {right / len(found):.3f} ({right} of {len(found)})")
    print(f"Of those that lead their story: {sum(leading) / len(leading):.3f} ({sum(leading)} of {len(leading)})\n")


if __name__ == "__main__":
    measure("snow")
    measure("events_en")
