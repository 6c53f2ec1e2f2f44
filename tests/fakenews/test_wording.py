"""The wording recipe, and the shipped models that it makes."""

import random
from collections import Counter

import numpy as np
import pytest

from tests.fakenews import kit
from tipwire import Labelled, TipwireError, check
from tipwire.fakenews import ngrams, wording
from tipwire.fakenews.checking import SHIPPED, evidence
from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.ngrams import page_of, views_of

NEWS = [
    "Our daily update is published. States reported 734k tests, 39k new cases, and 532 deaths.",
    "Health officials reported 312 new cases on Monday and urged residents to get vaccinated.",
]
HOAXES = [
    "Drinking hot water every hour cures the coronavirus, doctors say",
    "Bill Gates is putting microchips in vaccines to track everyone",
    "URGENTE! Lula confessa tudo e a Globo esconde a verdade, compartilhe antes que apaguem!",
]
ODD = [
    "",
    " \n ",
    "\0",
    "\ud800 😀",
    "İß",
    "a" * 5000,
    "a\nb\r\n\tc",
    "&amp; &#0;",
    "https://t.co/a",
    '"',
    "日本語のテキスト",
]


@pytest.fixture(scope="module", params=[False, True], ids=["cased", "plain"])
def model(request):
    return kit.fitted("wording", plain=request.param)


def test_letter_ngrams_are_counted_within_each_text():
    texts = ["banana band", "", "and an"]
    view = views_of(page_of(texts))["letters"]
    rows, _ = ngrams.counted(ngrams.buckets_of(view, 3), view.bounds, ngrams.BUCKETS)
    for row, text in enumerate(f" {text}" for text in texts):
        wanted = Counter(text[at : at + size] for size in (1, 2, 3) for at in range(len(text) - size + 1))
        assert sorted(rows.values[rows.bounds[row] : rows.bounds[row + 1]]) == sorted(wanted.values())


def test_words_keep_their_vowel_signs_and_ignore_case():
    start, first, comma, second, bangla = views_of(page_of(["Été, éTÉ নির্বাচন"]))["words"].symbols
    assert first == second
    assert len({start, first, comma, bangla}) == 4


def test_a_score_does_not_depend_on_the_batch(model, monkeypatch):
    texts = [*kit.corpus(10, seed=2).texts, *ODD]
    alone = [model.scores([text])[0] for text in texts]
    assert model.scores(texts).tolist() == alone
    monkeypatch.setattr(wording, "PAGE", 100)
    assert model.scores(texts).tolist() == alone


def test_the_words_effects_add_up_to_the_score(model):
    texts = [*kit.corpus(10, seed=2).texts, "Quite other words here\n" + "The council approved the budget. " * 3]
    sums = [sum(clue.effect for clue in clues) for clues in model.features.evidence(texts, model.learner)]
    assert np.add(sums, model.learner.bias) == pytest.approx(model.scores(texts), abs=1e-4)


def test_evidence_names_the_telling_words_whatever_is_beside_them_in_the_batch(model):
    *_, clues = model.features.evidence([*ODD, "Zq  poison\nzq   approved"], model.learner)
    effects = dict(clues)
    assert effects["poison"] > 0 > effects["approved"]
    assert set(sorted(effects, key=lambda word: abs(effects[word]))[-2:]) == {"poison", "approved"}


def test_encodings_of_one_text_score_alike(model):
    assert len(set(model.scores(["the café & the plot", "the cafe\u0301 &amp;\tthe  plot\n"]))) == 1


def test_it_learns_that_a_headline_is_not_about_its_body():
    draw = random.Random(0)
    topics = [" ".join("".join(draw.choices("abcdefghijkl", k=7)) for _ in range(4)) for _ in range(401)]
    bait = np.arange(200) % 2 == 1
    texts = [
        f"{topics[2 * row + fake]}\n{topics[2 * row]} is what the long body tells of" for row, fake in enumerate(bait)
    ]
    model = kit.fitted("wording", data=Labelled.of(texts[:150], bait[:150]))
    assert kit.accuracy(model, Labelled.of(texts[150:], bait[150:])) > 0.95
    assert evidence(model, [texts[151]])[0][0].text == wording.HEADLINE
    assert not any(wording.mismatch(texts[151].replace("\n", " ")))


def test_it_learns_from_texts_that_share_no_word():
    data = Labelled.of(map(chr, range(0x4E00, 0x4E0A)), [True, False] * 5)
    assert np.isfinite(kit.fitted("wording", data=data).scores(["new words"])).all()


@pytest.mark.parametrize("option", ["features", "cost"])
def test_options_of_zero_are_refused(option):
    with pytest.raises(TipwireError, match=option):
        Classifier("wording", options={option: 0})


@pytest.mark.parametrize("text", NEWS + HOAXES, ids=lambda text: ascii(text[:16]))
def test_the_shipped_models_tell_news_from_hoaxes_however_they_are_typed(text):
    typed = [text.upper(), text.lower(), f"“{text}”", text.replace("'", "’").rstrip("."), f"{text} https://t.co/Ab1"]
    typed += [f"RT @BBCNews: {text}", f"@ann {text}…", text.replace(" ", " #", 2)]
    found = check(text)
    assert found.label == ("fake" if text in HOAXES else "real")
    assert {each.fake_probability for each in check(typed)} == {found.fake_probability}


def test_the_shipped_models_are_small_and_need_no_heavy_library():
    assert sum(path.stat().st_size for path in SHIPPED.values()) < 4 * 2**20
    code = f"import tipwire.classify.text_model; tipwire.check({NEWS!r})"
    assert not {"sklearn", "spacy", "tipwire.fakenews.recipes"} & kit.imported_by(code)
