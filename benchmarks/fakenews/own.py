"""Our own recipe and the baseline."""

from benchmarks.fakenews import Row

BERT = {"test": 0.96, "G1 custom": 0.93, "G1 covid": 0.83}
PUBLISHED = {"fakebr": BERT, "constraint": 0.988}
TARGETED = ("fakebr", "constraint", "ott", "bangla")

ROWS = [
    *(Row("wording", corpus, PUBLISHED.get(corpus)) for corpus in TARGETED),
    *(Row("wording", corpus) for corpus in ("isot", "covid", "mediaeval", "pheme", "hotels")),
    *(Row("baseline", corpus) for corpus in TARGETED),
]
