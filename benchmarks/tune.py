"""Fits the default parameters with `tipwire.tune`, a part at a time. Usage: PART TRIALS [START.toml]

`snow` is labelled by happening, and its topics are held out whole. The other streams are labelled by subject. A
generated day stands in for thin streams labelled by happening, of which there is no public one.
"""

import csv
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import tipwire
from benchmarks.common import labels, print_header, print_row, stream
from tests.synthetic import write_day
from tipwire.core.settings import as_toml
from tipwire.training.tuning import FIGURES

# The parameters of each part, and the streams that bear on them.
PARTS = {
    "stories": ("story,join_chatter", ["snow", "day"]),
    "topics": ("topic,merge,join_idle", ["mixed_en", "dense_en", "events_fr"]),
    "opening": ("open", ["snow", "mixed_en"]),
}
QUICK = {"update_growth": 1000, "update_windows": 100_000, "entities": False}  # these take time, and move no score


def grouped_snow_labels(path):
    with stream("snow").with_name("snow.events.csv").open(encoding="utf-8") as file:
        topics = {row["event"]: row["topic"] for row in csv.DictReader(file)}
    with labels("snow").open(encoding="utf-8") as file:
        rows = [f"{row['id']},{row['event']},{topics.get(row['event'], '')}\n" for row in csv.DictReader(file)]
    path.write_text("id,event,group\n" + "".join(rows), encoding="utf-8")
    return path


def main(part, trials, config=None):
    only, names = PARTS[part]
    with TemporaryDirectory() as folder:
        streams = {name: (stream(name), labels(name), "topic") for name in ("mixed_en", "dense_en", "events_fr")}
        streams["snow"] = stream("snow"), grouped_snow_labels(Path(folder, "snow.csv")), "story"
        streams["day"] = *write_day(Path(folder), seed=0), "story"
        paths, labelled, levels = zip(*(streams[name] for name in names), strict=True)
        tuned = tipwire.tune(
            paths,
            labelled,
            level=levels,
            only=only,
            lang="en,fr",
            trials=int(trials),
            settings=tipwire.load_settings(config=config, overrides=QUICK),
            progress=lambda trial, merit: print(trial, round(merit, 4), file=sys.stderr),
        )
    print_header("Stream", "Events", *FIGURES)
    for result in tuned.results:
        changes = [f"{result.before[name] or 0:.3f} to {result.after[name] or 0:.3f}" for name in FIGURES]
        print_row(Path(result.stream).name, result.events, *changes)
    print(as_toml(tipwire.Settings(detector=tuned.settings.detector)))


if __name__ == "__main__":
    main(*sys.argv[1:])
