"""Keeps each page's results, and prints them all as one table."""

import json
from importlib import import_module
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock

HERE = Path(__file__).parent
PAGES = ["own", "hashing", "portuguese", "graphs", "neural", "ldavae", "reviews"]
HEADER = ["Recipe", "Tested on", "Accuracy", "Published", "Baseline", "F1", "Calibration error", "CPU seconds", "Notes"]

# Each corpus's name, and the accuracy of TF-IDF with a linear model on its test sets.
CORPORA = {
    "fakebr": ("Fake.br", {"test": 0.919, "G1 custom": 0.93, "G1 covid": 0.80}),
    "constraint": ("Constraint", 0.945),
    "bangla": ("MultiBanFake", 0.68),
    "isot": ("ISOT titles", 0.96),
    "covid": ("COVID claims", 0.97),
    "mediaeval": ("MediaEval 2016", 0.66),
    "pheme": ("PHEME", None),
    "ott": ("Ott", 0.888),
    "hotels": ("Small hotel set", 0.52),
}
_LOCK = FileLock(Path(gettempdir(), "tipwire-recipes.lock"))


def rows(page):
    return import_module(f"benchmarks.fakenews.{page}").ROWS


def results(page):
    path = _path(page)
    return json.loads(path.read_text()) if path.exists() else {}


def record(page, row, result):
    """Other runs may be recording too."""
    with _LOCK:
        kept = results(page) | {row.key: result}
        lines = (f"{json.dumps(key)}: {json.dumps(kept[key])}" for key in sorted(kept))
        _path(page).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def print_all():
    print(_line(HEADER), _line(["---"] * len(HEADER)), sep="\n")
    for page in PAGES:
        found = results(page)
        for row in rows(page):
            if row.key in found:
                print(line(row, found[row.key]))


def line(row, result):
    name, baseline = CORPORA[row.corpus]
    tests = result["tests"]
    sizes = [f"learnt from {result['train_texts']:,} texts"] if row.train_size else []
    sizes += [f"tested on {tests['test']['test_texts']:,}"] if row.test_size else []
    return _line(
        [
            " ".join([f"`{row.recipe}`", *row.changes]),
            " / ".join(name if test == "test" else test for test in tests),
            _figures({test: scores["accuracy"] for test, scores in tests.items()}, tests, "{:.3f}"),
            _figures(row.published, tests),
            _figures(row.baseline or baseline, tests),
            f"{tests['test']['f1']:.3f}",
            f"{tests['test']['calibration_error']:.3f}",
            f"{result['train_cpu']:g} + {result['predict_cpu']:.1f}",
            "; ".join(filter(None, [*sizes, row.note])),
        ]
    )


def _figures(given, tests, form="{}"):
    if not isinstance(given, dict):
        return "-" if given is None else form.format(given)
    return " / ".join(form.format(given[test]) if test in given else "-" for test in tests)


def _line(cells):
    return "| " + " | ".join(cells) + " |"


def _path(page):
    return HERE / "results" / f"{page}.json"
