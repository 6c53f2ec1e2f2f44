"""For docs/results.md: the defaults on each stream, and what each part of the method adds."""

from datetime import datetime

import tipwire
from benchmarks.common import labels, print_header, print_row, run_peer, stream
from tipwire.training.evaluation import LabelledStream
from tipwire.training.scoring import Alert, score_alerts, score_clusters

FIGURES = ("f1", "ami", "stray", "precision", "recall", "alert_f1", "median_posts_to_alert")
VARIANTS = {
    "classic": ("classic", {}),
    "default": ("default", {}),
    "default without LSH": ("default", {"lsh_tables": 0, "recent_posts": 0}),
    "default without links": ("default", {"detector.story_link": 1}),
    "default without a story's own words": ("default", {"detector.story_ownership": 0}),
    "default with names weighted": ("default", {"detector.name_weight": 1.15}),
    "default without merging": ("default", {"merging": False}),
    "default without the filter": ("default", {"min_news_to_join": 0, "min_news_to_start": 0, "min_story_news": 0}),
}
# The peer's tuned options for clusters, and for alerts.
PEER_OPTIONS = {
    "mixed_en": ("--threshold 0.6 --window 2000", "--threshold 0.6 --authors 14"),
    "dense_en": ("--threshold 0.6 --window 3000", "--threshold 0.6 --authors 14"),
    "events_en": ("", ""),
    "snow": ("--threshold 0.4", "--threshold 0.4"),
    "events_fr": ("--threshold 0.7", "--threshold 0.7"),
}


def tipwire_scores(name, preset="default", overrides=None):
    settings = tipwire.load_settings(preset, overrides=overrides)
    return tipwire.evaluate(
        stream(name),
        labels(name),
        lang="fr" if name.endswith("fr") else "en",
        level="story" if name == "snow" else "topic",
        settings=settings,
    )


def peer_scores(name):
    for_clusters, for_alerts = PEER_OPTIONS[name]
    stories = run_peer(stream(name), for_clusters)["stories"]
    alerts = [Alert(datetime.fromisoformat(at), ids) for at, ids in run_peer(stream(name), for_alerts)["alerts"]]
    truth = LabelledStream(stream(name), labels(name))
    return score_clusters(truth.events, stories) | score_alerts(truth.events, truth.times, alerts)


def cells(scores):
    return [f"{scores[figure]:{'g' if figure.startswith('median') else '.3f'}}" for figure in FIGURES]


def main():
    print_header("Stream", "Detector", *FIGURES)
    for name in PEER_OPTIONS:
        print_row(name, "tipwire", *cells(tipwire_scores(name)))
        print_row(name, "peer", *cells(peer_scores(name)))
    print()
    print_header("snow", *FIGURES)
    for title, variant in VARIANTS.items():
        print_row(title, *cells(tipwire_scores("snow", *variant)))


if __name__ == "__main__":
    main()
