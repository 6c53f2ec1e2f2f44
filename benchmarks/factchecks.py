"""How often a text finds its fact-check, and how often others find one.

`--languages` measures that in other languages, `--speed` times it, and `--tune` fits the weights.
Weights and threshold are fitted on half of the claims' tweets, half of `snow`'s topics and half of the other texts.
The first table is of the other halves.
"""

import csv
import json
import random
import sys
import time
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from zlib import crc32

import numpy as np
from msgspec.structs import replace

from benchmarks.common import labels, print_header, print_row, run_json, stream
from tipwire.core.events import FactCheck
from tipwire.factchecks import load_factchecks
from tipwire.factchecks.index import FactChecks
from tipwire.factchecks.scoring import Signs
from tipwire.language.tokens import words
from tipwire.training.corpora import Corpora
from tipwire.training.evaluation import read_labels

FALSE_SHARE = 0.006  # of snow's tuning half: well under the 1% that is aimed at, as other news differs
SAMPLE = 3000
rows = Corpora().rows


def in_half(key, tuning):
    return (crc32(key.encode()) % 2 == 0) == tuning


def claims():
    """Without `url` and `date`, which give the answer away."""
    return [FactCheck(row["id"], row["claim"], row["title"]) for row in rows("factchecks/claims")]


def untitled(checks):
    return [replace(check, title=None) for check in checks]


def tweets(tuning):
    return [row for row in rows("factchecks/tweets") if in_half(row["claim_ids"][0], tuning)]


def distinct(texts):
    return list({" ".join(words(text)): text for text in texts}.values())


def sampled(texts, tuning):
    half = [text for text in distinct(texts) if in_half(text, tuning)]
    return random.Random(0).sample(half, min(SAMPLE, len(half)))


def unchecked(tuning):
    """Texts that count as matching no claim, though a few do repeat one."""
    with stream("snow").with_name("snow.events.csv").open(encoding="utf-8") as file:
        topics = {row["event"]: row["topic"] for row in csv.DictReader(file)}
    events = read_labels(labels("snow"))
    keys = {row["text"]: topics.get(events.get(row["id"]), row["text"]) for row in rows("streams/snow")}
    return {
        "snow": [text for text in distinct(keys) if in_half(keys[text], tuning)],
        "events_en": sampled((row["text"] for row in rows("streams/events_en")), tuning),
        "headlines": sampled((row["text"] for row in rows("languages/headlines") if row["lang"] == "en"), tuning),
        "chatter": sampled((row["text"] for row in rows("news_filter/humour_accounts")), tuning),
        "a claim's first 3 words": sampled((" ".join(check.claim.split()[:3]) for check in claims()), tuning),
    }


def tune():
    from sklearn.linear_model import LogisticRegression

    indexes = FactChecks(claims()), FactChecks(untitled(claims()))
    others = unchecked(tuning=True)
    cases = [(row["text"], row["claim_ids"]) for row in tweets(tuning=True)]
    cases += [(text, []) for texts in others.values() for text in texts]
    pairs = [
        (found.signs, check.id in right)
        for index in indexes
        for text, right in cases
        for check, found in index.candidates(text)
    ]
    weights = LogisticRegression(solver="newton-cholesky").fit(*zip(*pairs, strict=True)).coef_[0].round(2)
    best = [
        max((weights @ found.signs for _, found in indexes[0].candidates(text)), default=0) for text in others["snow"]
    ]
    print("WEIGHTS =", Signs(*weights.tolist()))
    print(f"CONSTANT = {-np.quantile(best, 1 - FALSE_SHARE):.1f}")


def first_id(index, text):
    return next((check.id for check in index.matches(text)), None)


def matching(index, texts):
    return f"{fmean(bool(index.matches(text)) for text in texts):.2%}"


def quality():
    """A small file has a tweet's claim and random others. The other texts meet one random file of that size."""
    checks, cases, others = claims(), tweets(tuning=False), unchecked(tuning=False)
    by_id, pick = {check.id: check for check in checks}, random.Random(0)
    print_header(
        "Claims", f"Right first, of {len(cases)}", "Wrong first", *(f"{n}, {len(t)}" for n, t in others.items())
    )

    def report(title, firsts, shares):
        right = fmean(first in case["claim_ids"] for first, case in zip(firsts, cases, strict=True))
        print_row(title, f"{right:.3f}", f"{fmean(map(bool, firsts)) - right:.3f}", *shares)

    for title, listed in {f"{len(checks):,}": checks, "The same, without titles": untitled(checks)}.items():
        index = FactChecks(listed)
        firsts = [first_id(index, case["text"]) for case in cases]
        report(title, firsts, [matching(index, texts) for texts in others.values()])
    for size in (50, 5, 1):
        files = ([by_id[case["claim_ids"][0]], *pick.sample(checks, size - 1)] for case in cases)
        firsts = [first_id(FactChecks(file), case["text"]) for file, case in zip(files, cases, strict=True)]
        index = FactChecks(pick.sample(checks, size))
        report(size, firsts, [matching(index, texts) for texts in others.values()])
    whole, firsts = FactChecks(checks), []
    for case in cases:
        rivals = [check for check, _ in whole.candidates(case["text"])]
        firsts.append(first_id(FactChecks([by_id[case["claim_ids"][0]], *rivals]), case["text"]))
    report("A tweet's own and its closest rivals", firsts, [""] * len(others))


def targets():
    """On both halves, and with every text of `snow` that differs by a character."""
    index, cases = FactChecks(claims()), list(rows("factchecks/tweets"))
    texts = {row["text"] for row in rows("streams/snow")}
    right = fmean(first_id(index, case["text"]) in case["claim_ids"] for case in cases)
    print_header(f"Right first, of all {len(cases)}", f"snow, all {len(texts)}")
    print_row(f"{right:.3f}", matching(index, texts))


def short_texts():
    """A title stands for what an editor would type, and is looked up among the claims without their titles."""
    index = FactChecks(untitled(claims()))
    checks = random.Random(0).sample(claims(), 1000)
    firsts = [first_id(index, check.title) for check in checks]
    right = fmean(first == check.id for first, check in zip(firsts, checks, strict=True))
    print_header(f"Right first, of {len(checks)} titles", "Wrong first")
    print_row(f"{right:.3f}", f"{fmean(map(bool, firsts)) - right:.3f}")


def other_languages():
    """NTREX's sentences as claims. A text is two thirds of one, beside a third of another article's sentence."""
    sentences = list(rows("languages/ntrex"))
    checked = [row for row in sentences if in_half(row["document"], True)]
    others = [row for row in sentences if in_half(row["document"], False)]
    print_header("Language", f"Right first, of {len(checked)}", f"Other articles, {len(others)}", "With 50 claims")
    for lang in list(sentences[0])[1:]:
        checks = [FactCheck(str(number), row[lang]) for number, row in enumerate(checked)]
        texts, index = [row[lang] for row in others], FactChecks(checks)
        right = fmean(
            first_id(index, f"{check.claim[len(check.claim) // 3 :]} {text[: len(text) // 3]}") == check.id
            for check, text in zip(checks, texts, strict=False)
        )
        print_row(lang, f"{right:.2f}", matching(index, texts), matching(FactChecks(checks[::20]), texts))


def speed():
    """The real claims, and headlines and tweets up to 100,000. They are loaded in a new process."""
    checks = claims()
    news = distinct(row["text"] for row in rows("news_filter/account_timelines"))
    checks += [FactCheck(f"n{number}", text) for number, text in enumerate(news)]
    print_header("Claims", "CPU seconds to load", "Peak MB", "CPU ms a text", "99th percentile", "Right first")
    with TemporaryDirectory() as folder:
        path = Path(folder, "claims.jsonl")
        for size in (50, len(claims()), 100_000):
            lines = (
                json.dumps({"id": check.id, "claim": check.claim, "title": check.title}) for check in checks[:size]
            )
            path.write_text("\n".join(lines))
            print_row(f"{size:,}", *run_json(sys.executable, "-m", "benchmarks.factchecks", "--time", path))


def timed(path):
    start = time.process_time()
    index = load_factchecks(path)
    loading, times, right = time.process_time() - start, [], []
    for row in tweets(tuning=False):
        start = time.process_time()
        right.append(first_id(index, row["text"]) in row["claim_ids"])
        times.append(1000 * (time.process_time() - start))
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    megabytes = int(peak.split()[1]) >> 10
    costs = [round(cost, 1) for cost in (loading, megabytes, fmean(times), np.quantile(times, 0.99))]
    print(json.dumps([*costs, round(fmean(right), 3)]))


def main():
    match sys.argv[1:]:
        case ["--tune"]:
            tune()
        case ["--time", path]:
            timed(path)
        case ["--languages"]:
            other_languages()
        case ["--speed"]:
            speed()
        case _:
            quality()
            targets()
            short_texts()


if __name__ == "__main__":
    main()
