"""A story's category, and the training recipe."""

import gzip
import json
from collections import Counter
from importlib import import_module
from math import hypot

import numpy as np
import pytest

from tests.streams import FERRY, RATES, post
from tipwire import Settings
from tipwire.core.messages import Member
from tipwire.language import language
from tipwire.language.tokens import terms_of
from tipwire.summarize.category import category
from tipwire.training import category as recipe
from tipwire.training.corpora import Corpora

STORIES = {
    "disaster": FERRY,
    "conflict": ["Rebels shell army base as ceasefire collapses", "Troops return fire after rebels attack base"],
    "politics": ["Prime minister calls early election", "Parliament dissolved ahead of election"],
    "business": RATES,
    "sport": ["What a disaster! United crash out of the cup", "Late goal knocks United out of the cup"],
    "entertainment": ["Singer announces new album and world tour"],
    "science": ["Astronomers find water on a distant planet"],
}


def centroid(*texts):
    counts = Counter(term for text in texts for term in terms_of(language("en").tokenise(text)))
    return {term: count / hypot(*counts.values()) for term, count in counts.items()}


def beat_of(*texts, lang="en", settings=None):
    headline = Member(post(texts[0]), (), (), (), None, False) if texts else None
    return category(centroid(*texts), [], headline, language(lang, settings or Settings()))


@pytest.mark.parametrize("beat", STORIES)
def test_each_beat_is_recognised(beat):
    assert beat_of(*STORIES[beat]) == beat


@pytest.mark.parametrize(
    ("text", "beat"),
    [
        ("Hundreds laid off as the mine is hit by floods of cheap coal", "business"),
        ("Shipyard kills 300 jobs", "business"),
        ("Flood kills 300, and jobs are at risk", "disaster"),
        ("New film poster for Rebel Soldiers of the Last War", "entertainment"),
        ("Man stabbed in a robbery at a corner shop", "conflict"),
        ("Syria and Iraq agree on a date for talks", "politics"),
    ],
)
def test_misleading_words_do_not_decide(text, beat):
    assert beat_of(text) == beat


@pytest.mark.parametrize(
    ("reports", "beat"),
    [
        (["Blast at a paint factory kills nine", "Nine killed and dozens wounded in paint factory blast"], "disaster"),
        (["Blast at a paint factory kills nine", "Missile killed nine in paint factory blast, army says"], "conflict"),
        (["Grenade blast at a paint factory kills nine", "Gunmen flee after factory blast kills nine"], "conflict"),
        (["Blast at a market kills nine", "Nine killed and dozens wounded in market blast"], "conflict"),
    ],
)
def test_a_blast_at_a_plant_is_an_accident_unless_reports_tell_of_an_attack(reports, beat):
    assert beat_of(*reports) == beat


def test_no_guess_is_made_without_telling_words_or_a_model():
    assert beat_of() is None
    assert beat_of("zorp blick frabjous") is None
    assert beat_of("so tired today, going to bed") is None
    assert beat_of(*FERRY, lang="sw") is None


def embed(texts):
    """Stands in for the transformer, to which "vorpal" is close to the seeds of business."""
    seeds = recipe._seeds() | {"vorpal": recipe.BEATS.index("business")}
    beats = [[seeds.get(word) for word in text.split()] for text in texts]
    return np.array([[found.count(beat) for beat in range(len(recipe.BEATS))] for found in beats], np.float32)


def test_training_spreads_from_seeds_sources_and_the_teacher_and_skips_held_out_sources(tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "_embed", embed)
    monkeypatch.setattr(import_module("tipwire.summarize.category"), "MIN_SCORE", 0.3)
    news = ["troops zorp", "election blick", "earnings", "album", "telescope"]
    files = {
        "news_filter/account_timelines": [
            *({"text": text, "group": "news", "user": "wire"} for text in news),
            {"text": "quidditch", "group": "news_sport", "user": "scores"},
            {"text": "football heldout", "group": "news_sport", "user": "TimesSport"},
            {"text": "football advert", "group": "brand", "user": "shop"},
        ],
        "news_filter/crisislex_t26": [{"text": "frumious", "label": "Related and informative", "event": "flood"}],
        "news_filter/crisislex_t6": [{"text": "chatter", "label": "off-topic", "event": "flood"}],
        "languages/headlines": [{"text": "vorpal", "lang": "en"}],
        "veracity/isot/titles": [{"title": "election hoax", "label": "fake"}],
    }
    for folder in ("news_filter", "languages", "veracity/isot", "en"):
        (tmp_path / folder).mkdir(parents=True)
    for name, rows in files.items():
        lines = "\n".join(map(json.dumps, rows * 20))
        (tmp_path / f"{name}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    recipe.train(Corpora(tmp_path), tmp_path / "en/category.npz")
    learnt = {
        "zorp": "conflict",
        "blick": "politics",
        "quidditch": "sport",
        "frumious": "disaster",
        "vorpal": "business",
    }
    expected = learnt | dict.fromkeys(["heldout", "advert", "chatter", "hoax"])
    own = Settings(model_folder=str(tmp_path))
    assert {word: beat_of(word, settings=own) for word in expected} == expected
    assert recipe.evaluate(Corpora(tmp_path)) == {"mean_recall": 1, "sport_recall": 1}
