"""How often `check` answers, and wrongly, and how fast it is through Python, the command line and HTTP."""

import argparse
import csv
import json
import random
import resource
import string
import subprocess
import sys
import tarfile
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import requests

import tipwire
from benchmarks.common import print_header, print_row
from tipwire.fakenews.checking import SHIPPED, checks
from tipwire.fakenews.labelled import digests, distinct, without
from tipwire.training.corpora import (
    Corpora,
    constraint_posts,
    covid_claims,
    g1_sets,
    isot_titles,
    mediaeval_posts,
    ott_reviews,
)

SAMPLE, BATCH, PER_REQUEST = 1000, 30_000, 400
COOKING = ("Whisk|Chop|Simmer|Roast|Stir", "the eggs|two onions|the lentils|the flour|a ripe tomato")
COOKING += (
    "with butter|in a hot pan|with salt and pepper|in the oven",
    "until golden.|for ten minutes.|and serve warm.",
)


def labelled(corpora):
    g1, constraint = g1_sets(corpora), constraint_posts(corpora, "train", "val", "test")
    headlines = [row["text"] for row in corpora.rows("languages/headlines") if row["lang"] == "en"]
    return {
        "Constraint's test set": constraint_posts(corpora, "test"),
        "Other ISOT titles": sample(unseen(isot_titles(corpora))),
        "Other headlines, taken as real": sample(unseen(real(headlines))),
        "COVID claims that are not in Constraint": without(covid_claims(corpora), digests(constraint.texts)),
        "MediaEval 2016's development set": distinct(mediaeval_posts(corpora, "dev"))[0],
        "MediaEval 2016's test set": distinct(mediaeval_posts(corpora, "test"))[0],
        "Ott's hotel reviews": ott_reviews(corpora),
        "HumAID's crisis tweets, taken as real": sample(real([row["text"] for row in corpora.rows("triage/humaid")])),
        "SNOW's tweets, taken as real": sample(real([row["text"] for row in corpora.rows("streams/snow")])),
        "The G1 sets, in Portuguese": g1["G1 custom"] + g1["G1 covid"],
        "Model-written hoaxes and true reports": written(),
    }


def other_texts(corpora):
    timelines, draw = list(corpora.rows("news_filter/account_timelines")), random.Random(0)
    yield "News accounts' tweets", [row["text"] for row in timelines if row["group"] == "news"]
    yield "Celebrities' tweets", [row["text"] for row in timelines if row["group"] == "celebrity"]
    yield "Brands' tweets", [row["text"] for row in timelines if row["group"] == "brand"]
    yield "Humour accounts' tweets", [row["text"] for row in corpora.rows("news_filter/humour_accounts")]
    yield "Cooking steps, generated", list({" ".join(draw.choice(s.split("|")) for s in COOKING) for _ in range(999)})
    code = Path(tarfile.__file__).read_text().splitlines()
    yield "Python source, five lines at a time", ["\n".join(code[at : at + 5]) for at in range(0, len(code), 5)]
    words = ["".join(draw.choices(string.ascii_lowercase, k=draw.randint(2, 9))) for _ in range(8000)]
    yield "Random letters", [" ".join(words[at : at + 8]) for at in range(0, len(words), 8)]
    raw = [post for post in tipwire.read_posts(corpora.path("streams/raw_v1")) if isinstance(post, tipwire.Post)]
    for lang, name in {"en": "English", "pt": "Portuguese", "es": "Spanish"}.items():
        yield f"{name} tweets of the raw stream", [post.text for post in raw if post.lang == lang]


def written():
    with Path(__file__).with_name("check_texts.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return tipwire.Labelled.of((row["text"] for row in rows), (row["label"] == "fake" for row in rows))


def unseen(data):
    """The texts that no shipped model learnt from."""
    for model in SHIPPED:
        data = without(data, tipwire.load_model(model).seen)
    return data


def answers(corpora):
    print_header("Texts", "Checked", "`fake`", "`real`", "`unknown`", "Wrong")
    for name, data in labelled(corpora).items():
        found = labels(data.texts)
        wrong = found == np.where(data.fake, "real", "fake")
        print_row(name, f"{len(data):,}", *shares(found), f"{wrong.mean():.1%}")
    for name, texts in other_texts(corpora):
        found = labels(sample(unseen(real(texts))).texts)
        print_row(name, f"{len(found):,}", *shares(found), "")


def labels(texts):
    return np.array([found.label for found in checks(texts, explain=False)])


def shares(found):
    return [f"{(found == label).mean():.1%}" for label in ("fake", "real", "unknown")]


def real(texts):
    return tipwire.Labelled.of(texts, [False] * len(texts))


def sample(data):
    return data.take(np.random.default_rng(0).permutation(len(data))[:SAMPLE])


def speed(corpora):
    """In CPU seconds. Nearly all of these texts are scored, and those that are answered are explained."""
    posts = constraint_posts(corpora, "train", "val", "test").texts
    texts = random.Random(0).sample(posts + isot_titles(corpora).texts, BATCH)
    print_header("Through", "Texts a second")
    tipwire.check(texts[:100])
    print_row("Python", rate(texts, lambda: tipwire.check(texts)))
    with tipwire.Desk() as desk, requests.Session() as client:
        url, client.trust_env = f"{desk.serve(port=0)}/api/check/batch", False
        parts = [texts[at : at + PER_REQUEST] for at in range(0, BATCH, PER_REQUEST)]
        sent = rate(texts, lambda: [client.post(url, json=part).raise_for_status() for part in parts])
        print_row(f"HTTP, {PER_REQUEST} to a request, with the client", sent)
    with TemporaryDirectory() as folder:
        path = Path(folder, "texts.jsonl")
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        print_row("The command line, with its start", rate(texts, lambda: command(path, "--json")))
    print(f"\nOne text takes {seconds(lambda: command(posts[0])):.2f} seconds on the command line.")


def command(*arguments):
    subprocess.run([sys.executable, "-m", "tipwire", "check", *arguments], check=True, stdout=subprocess.DEVNULL)


def rate(texts, work):
    return f"{len(texts) / seconds(work):,.0f}"


def seconds(work):
    def used():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started = used()
    work()
    return used() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["answers", "speed"])
    {"answers": answers, "speed": speed}[parser.parse_args().what](Corpora())
