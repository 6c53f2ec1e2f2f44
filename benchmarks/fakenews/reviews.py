"""The three review recipes. The last two need spaCy's en_core_web_sm."""

import os
from pathlib import Path

from benchmarks.fakenews import Row, table
from tipwire.training import veracity

SPLITS = 20
LEXICON = Path(os.environ.get("TIPWIRE_DATA", ""), "veracity", "opinion_lexicon")


class ReviewRow(Row):
    changes = ()  # where the lexicon lies is no part of a result


def _many_splits(corpora):
    """One 80/20 split tests only 86 reviews, which leaves five points to chance."""
    reviews = veracity.hotel_reviews(corpora)
    splits = (reviews.split(0.2, seed) for seed in range(SPLITS))
    return [veracity.Split(train, {"test": test}) for train, test in splits]


veracity.CORPORA["hotel-splits"] = veracity.Corpus("en", _many_splits)
table.CORPORA["hotel-splits"] = table.CORPORA["hotels"]

ROWS = [
    ReviewRow(recipe, corpus, published, options=options, note="; ".join(filter(None, [splits, tags])))
    for corpus, published, splits in [
        ("hotel-splits", "0.51-0.60", f"mean of {SPLITS} splits"),
        ("ott", None, "five folds by hotel"),
    ]
    for recipe, options, tags in [
        ("reviews", None, ""),
        ("reviews-pos", None, "each text tagged once"),
        ("reviews-opinion", {"lexicon": LEXICON}, "time without tagging"),
    ]
]
