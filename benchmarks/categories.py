"""Story categories against those of the labelled events: python -m benchmarks.categories"""

import csv
from collections import Counter, defaultdict

import tipwire
from benchmarks.common import labels, print_header, print_row, stream
from tipwire.training.evaluation import read_labels

STREAM = "events_en"
BEATS = {  # by the first word of the corpus's category
    "Disasters": "disaster",
    "Armed": "conflict",
    "Law,": "politics",
    "Business": "business",
    "Sports": "sport",
    "Arts,": "entertainment",
    "Science": "science",
    "Miscellaneous": "miscellaneous",
}


def true_beats():
    with stream(STREAM).with_name(f"{STREAM}.descriptions.csv").open(encoding="utf-8", newline="") as file:
        return {row["event"]: BEATS[row["category"].split()[0]] for row in csv.DictReader(file)}


def given_beats():
    """For each event that has a story, the last category of the story that holds most of its posts."""
    replay = tipwire.replay(stream(STREAM), assignments=True)
    categories = {event.story_id: event.category for event in replay}
    events, stories = read_labels(labels(STREAM)), defaultdict(Counter)
    for post, story in replay.assignments().items():
        if story in categories and events.get(post):
            stories[events[post]][story] += 1
    return {event: categories[held.most_common(1)[0][0]] for event, held in stories.items()}


def main():
    truth = true_beats()
    pairs = Counter((truth[event], given) for event, given in given_beats().items())
    columns = [*list(BEATS.values())[:-1], None]
    print_header("True beat", *columns)
    for beat in BEATS.values():
        print_row(beat, *(pairs[beat, given] for given in columns))
    right, found = sum(pairs[beat, beat] for beat in columns), pairs.total()
    placed = found - sum(pairs["miscellaneous", given] for given in columns)
    sport = sum(pairs["sport", given] for given in columns)
    print(f"\nEvents with a story: {found} of {len(truth)}")
    print(f"Accuracy, Miscellaneous left out: {right / placed:.3f} ({right} of {placed})")
    print(f"Accuracy, Miscellaneous counted wrong: {right / found:.3f} ({right} of {found})")
    print(f"Sport called disaster: {pairs['sport', 'disaster']} of {sport}")


if __name__ == "__main__":
    main()
