"""Our own recipe and the baseline. Run as a module, it times the shipped English model instead."""

from time import process_time

import tipwire
from benchmarks.common import print_header, print_row
from benchmarks.fakenews import Row
from tipwire.training.corpora import Corpora, constraint_posts

BERT = {"test": 0.96, "G1 custom": 0.93, "G1 covid": 0.83}
PUBLISHED = {"fakebr": BERT, "constraint": 0.988}
TARGETED = ("fakebr", "constraint", "ott", "bangla")

ROWS = [
    *(Row("wording", corpus, PUBLISHED.get(corpus)) for corpus in TARGETED),
    *(Row("wording", corpus) for corpus in ("isot", "covid", "mediaeval")),
    Row("wording", "pheme", note="it catches no fake: the accuracy is that of calling all real"),
    Row("wording", "hotels"),
    *(Row("baseline", corpus) for corpus in TARGETED),
]


def speed():
    texts = constraint_posts(Corpora(), "train", "val", "test").texts
    steps = {
        "Probabilities": tipwire.load_model("fakenews-en").probabilities,
        "With guards and evidence": tipwire.check,
    }
    print_header(f"{len(texts):,} posts", "Texts a CPU second")
    for name, step in steps.items():
        step(texts[:100])  # loads the kernels
        started = process_time()
        step(texts)
        print_row(name, f"{len(texts) / (process_time() - started):,.0f}")


if __name__ == "__main__":
    speed()
