"""The three review recipes. The last two need spaCy's en_core_web_sm."""

import os
from pathlib import Path

from benchmarks.fakenews import Row
from tipwire.training.corpora import HOTEL_SPLITS

LEXICON = Path(os.environ.get("TIPWIRE_DATA", ""), "veracity", "opinion_lexicon")


class ReviewRow(Row):
    changes = ()  # where the lexicon lies is no part of a result


ROWS = [
    ReviewRow(recipe, corpus, published, options=options, note="; ".join(filter(None, [splits, tags])))
    for corpus, published, splits in [
        ("hotels", "0.51-0.60", f"mean of {HOTEL_SPLITS} splits"),
        ("ott", None, "five folds by hotel"),
    ]
    for recipe, options, tags in [
        ("reviews", None, ""),
        ("reviews-pos", None, "each text tagged once"),
        ("reviews-opinion", {"lexicon": LEXICON}, "time without tagging"),
    ]
]
