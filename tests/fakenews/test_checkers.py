"""Rebuilding the shipped checkers, from small look-alikes of the corpora."""

import csv
import gzip
import json
import random

import pytest

from tests.fakenews import kit
from tipwire import check, load_model, training
from tipwire.fakenews.labelled import without
from tipwire.training import checkers
from tipwire.training.corpora import Corpora, isot_titles, pheme_tweets


def labelled(size, lang="en", seed=0):
    data = kit.corpus(size, lang, seed)
    return [(row, text, bool(fake)) for row, (text, fake) in enumerate(zip(data.texts, data.fake, strict=True))]


def other(lang, seed=0):
    """Texts of another kind: the words of both labels, in no order."""
    draw, words = random.Random(seed), " ".join(kit.corpus(20, lang).texts).split()
    return [" ".join(draw.choices(words, k=10)) for _ in range(40)]


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(f"{path}.jsonl.gz", "wt") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    veracity, word, draw = folder / "veracity", {True: "fake", False: "real"}, random.Random(0)
    titles = (
        {"title": f"{text} [video]" if fake else f"factbox: {text}: sources", "label": word[fake]}
        for _, text, fake in labelled(200, seed=1)
    )
    threads = (
        {"source": {"text": f"#{text} @a"}, "label": str(not fake).lower(), "event": row % 5}
        for row, text, fake in labelled(60, seed=2)
    )
    tweets = [{"text": kit.sentence(False, draw=draw), "group": "news", "user": row % 7} for row in range(40)]
    tweets += [{"text": f"Virus: {text}", "group": "news", "user": row % 10} for row, text in enumerate(other("en", 2))]
    tweets += [{"text": text, "group": "brand", "user": row % 5} for row, text in enumerate(other("en", 3))]
    pairs = ({"text": text, "label": word[fake], "pair_id": row // 2} for row, text, fake in labelled(100, "pt"))
    articles = (
        {"headline": "", "description": text, "label": int(fake), "split": "test" if row < 30 else "validation"}
        for row, text, fake in labelled(100, "bn")
    )
    write_rows(veracity / "isot/titles", titles)
    write_rows(veracity / "bangla/banfakenews_fakes", ({"headline": "", "content": text} for text in other("bn")))
    write_rows(folder / "languages/tweets", ({"text": text, "lang": "pt"} for text in other("pt")))
    headlines = ({"text": text, "lang": "en", "outlet": row % 5} for row, text in enumerate(other("en")))
    write_rows(folder / "languages/headlines", headlines)
    translated = zip(other("en", 1), other("pt", 1), other("bn", 1), strict=True)
    write_rows(
        folder / "languages/ntrex",
        ({"en": en, "pt": pt, "bn": bn, "document": row % 5} for row, (en, pt, bn) in enumerate(translated)),
    )
    write_rows(veracity / "fakebr/g1_validation", [])
    write_rows(veracity / "pheme/threads", threads)
    write_rows(folder / "news_filter/account_timelines", tweets)
    write_rows(veracity / "fakebr/size_normalized", pairs)
    write_rows(veracity / "bangla/multibanfake", articles)
    (veracity / "constraint2021").mkdir()
    for seed, part in enumerate(("train", "val", "test"), 3):
        with (veracity / f"constraint2021/{part}.csv").open("w", newline="") as file:
            rows = [(f"COVID update: {text}", word[fake]) for _, text, fake in labelled(40, seed=seed)]
            csv.writer(file).writerows([("tweet", "label"), *rows])
    return folder


@pytest.mark.parametrize("lang", ["en", "pt", "bn"])
def test_each_is_rebuilt_into_its_languages_folder(lang, data, tmp_path):
    path = training.train(f"fakenews-{lang}", tmp_path, data)
    assert path == tmp_path / lang / "fakenews.npz"
    assert kit.accuracy(load_model(path), kit.corpus(60, lang, seed=9)) > 0.9


def test_titles_lose_their_house_style_for_training_only(data):
    train, test, *_ = checkers.sources("en", Corpora(data))["isot"]
    for mark in ("video", "factbox", "sources"):
        assert mark not in " ".join(train.texts)
        assert mark in " ".join(test.texts)


def test_the_english_one_knows_its_training_texts_as_they_were_published(data, tmp_path):
    corpora, seen = Corpora(data), load_model(training.train("fakenews-en", tmp_path, data)).seen
    sources, titles = checkers.sources("en", corpora), isot_titles(corpora)
    assert len(without(titles, seen)) == len(titles) - len(sources["isot"].train)
    assert set(without(pheme_tweets(corpora), seen).texts) == set(sources["pheme"].test.texts)


def test_the_english_one_answers_only_on_the_kind_of_text_that_has_gates(data, tmp_path):
    model, new = load_model(training.train("fakenews-en", tmp_path, data)), kit.corpus(60, seed=9)
    labels = [found.label for found in check([f"COVID update: {text}" for text in new.texts], model=model)]
    right = [label == ("fake" if fake else "real") for label, fake in zip(labels, new.fake, strict=True)]
    assert sum(right) > 40
    assert sum(right) + labels.count("unknown") == len(new)
    assert {found.label for found in check(new.texts, model=model)} == {"unknown"}


def test_the_english_one_is_measured_within_and_across_corpora(data):
    scores = training.evaluate("fakenews-en", data)
    assert min(scores["constraint: accuracy"], scores["isot, unseen: accuracy"], scores["news: accuracy"]) > 0.9
    assert scores["constraint: unknown"] < 0.5 < scores["isot: unknown"]
