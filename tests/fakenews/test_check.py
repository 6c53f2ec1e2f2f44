"""`check`: its guards and evidence, with users' models and the shipped ones."""

import csv
import random
from math import log
from pathlib import Path

import numpy as np
import pytest

from tests.fakenews import kit
from tipwire import Labelled, TipwireError, check, load_model, train_model
from tipwire.fakenews import checking
from tipwire.fakenews.classifier import Calibration
from tipwire.fakenews.rule import CLOSE, LEAST_MARGIN, OFF_SUBJECT, learn_margin

NEWS = {
    "en": "The health ministry reported 1,200 new cases and 14 deaths on Tuesday",
    "pt": "O ministro da Justiça afirmou nesta terça-feira que o governo não vai mudar a proposta",
    "bn": "প্রধানমন্ত্রী আজ ঢাকায় এক সংবাদ সম্মেলনে বলেছেন যে নির্বাচন যথাসময়ে অনুষ্ঠিত হবে",
}
FOREIGN = {
    "Spanish": "El presidente del gobierno dijo este martes que no va a cambiar la propuesta de ley",
    "French": "Le président a déclaré mardi que le gouvernement ne changera pas la proposition",
    "German": "Der Präsident sagte am Dienstag, dass die Regierung den Vorschlag nicht ändern wird",
}


@pytest.fixture(scope="module")
def own():
    return kit.fitted("bag-of-words")


@pytest.mark.parametrize("lang", NEWS)
def test_the_shipped_model_of_a_texts_language_judges_it(lang):
    found = check(NEWS[lang])
    assert found == check(NEWS[lang], model=f"fakenews-{lang}") == check(NEWS[lang], lang=lang.upper())
    assert found.label == "real" if lang == "en" else load_model(f"fakenews-{lang}").gates.kinds in found.reason
    assert "no facts" in found.note


@pytest.mark.parametrize(
    "text",
    [
        "The World Health Organization declared the coronavirus outbreak a pandemic on Wednesday",
        "Preheat the oven, mix the flour with the sugar and eggs, and bake the cake for forty minutes.",
        "The Federal Reserve said on Wednesday that it will replace the dollar with gold coins next month.",
        "The total number of confirmed deaths in the earthquake is 1,401, and 3 people are in hospital.",
        "Hillary Clinton visited a school in Ohio on Monday",
        "Hoje o trânsito está parado na avenida e eu vou chegar atrasado no trabalho de novo",
    ],
    ids=lambda text: ascii(text[:16]),
)
def test_the_shipped_models_give_no_answer_outside_their_kinds_of_text(text):
    found = check(text)
    assert (found.label, found.fake_probability, found.evidence) == ("unknown", None, [])
    assert found.reason


def test_few_hoaxes_and_true_reports_on_new_subjects_get_a_wrong_answer():
    with (Path(__file__).parents[2] / "benchmarks/check_texts.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    wrong = [row for row in rows if check(row["text"]).label not in (row["label"], "unknown")]
    assert len(wrong) <= 0.05 * len(rows)


@pytest.mark.parametrize(("chance", "label"), [(0.51, "unknown"), (0.4, "unknown"), (0.9, "fake"), (0.1, "real")])
def test_near_even_odds_are_no_ruling(own, monkeypatch, chance, label):
    monkeypatch.setattr(own, "calibration", Calibration(slope=0, shift=log(chance / (1 - chance))))
    found = check(kit.corpus().texts[0], model=own)
    assert (found.label, found.reason) == (label, CLOSE if label == "unknown" else None)


def test_a_users_model_gives_no_answer_on_another_subject(own):
    assert check("The council approved the cake in the oven at the bakery", model=own).reason == OFF_SUBJECT


def test_a_margin_widens_until_few_held_out_texts_get_a_wrong_answer():
    log_odds = np.linspace(1, 5, 100)
    assert learn_margin(log_odds, log_odds > 0) == LEAST_MARGIN
    assert learn_margin(log_odds, np.arange(100) >= 30) == log_odds[24]


def test_evidence_is_meaningful_words_as_they_were_typed(own):
    shipped = check("At The Hospital, GARLIC cures the #Coronavirus, a viral video shows")
    assert (
        {"GARLIC", "#Coronavirus"}
        <= set(dict(shipped.evidence))
        <= {*("Hospital", "GARLIC", "cures", "#Coronavirus", "viral", "video", "shows")}
    )
    users = check("At The School, EVIL doctors hide The Miracle cure!", model=own)
    assert {"Miracle"} <= set(dict(users.evidence)) <= {"School", "EVIL", "doctors", "hide", "Miracle", "cure"}


def test_a_model_that_0_2_0_saved_gives_the_same_scores_and_has_a_margin():
    model = load_model(Path(__file__).parents[1] / "fixtures/wording-0.2.0.npz")
    texts = kit.corpus(20, seed=5).texts[:2]
    assert model.probabilities(texts) == pytest.approx([0.1309, 0.9012], abs=1e-4)
    assert [found.label for found in check(texts, model=model)] == ["real", "fake"]
    assert model.rule.margin == LEAST_MARGIN
    assert "the" in model.card.stop_words


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        *((text, name) for name, text in FOREIGN.items()),
        *((text, "too short") for text in ("", "lol", "fake fake fake fake fake", "🔥🔥 1 2 3 https://t.co/a @a @b")),
        ("\0 \ud800", "too short"),
        ("asdf qwer zxcv hjkl uiop vbnm", "unlike"),
        ("def main(argv): parser = ArgumentParser(); args = parser.parse_args(argv)", "unlike"),
        ("I love you so much, happy birthday my dear friend!", "chatter"),
        (NEWS["en"] * 2000, "limit of 100,000"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_what_cannot_be_judged_is_unknown(text, reason):
    found = check(text)
    assert (found.label, found.fake_probability, found.evidence) == ("unknown", None, [])
    assert reason in found.reason


def test_a_batch_gives_what_single_checks_do():
    texts = [*NEWS.values(), "lol", *FOREIGN.values(), NEWS["en"].upper()]
    assert check(iter(texts)) == [check(text) for text in texts]
    assert check([]) == []


@pytest.mark.parametrize(
    ("keywords", "message"), [({"lang": "fr"}, "no model is shipped"), ({"model": "no"}, "no model")]
)
def test_a_model_that_is_not_there_is_an_error(keywords, message):
    with pytest.raises(TipwireError, match=message):
        check(NEWS["en"], **keywords)


def test_a_users_model_has_guards_of_its_own(own):
    assert check("Evil doctors hide the miracle cure from everyone near the harbour", model=own).label == "fake"
    assert "German" in check(FOREIGN["German"], model=own).reason
    assert "unlike" in check(NEWS["en"], model=own).reason


def test_guards_work_in_a_script_without_spaces():
    draw, openings = random.Random(0), (["政府今天公布", "委员会批准了"], ["震惊内幕曝光", "神秘偏方治愈"])
    middles = ["北京的", "上海的", "南方的", "学校的", "医院的", "港口的"]
    endings = ["年度预算", "交通问题", "住房计划", "调查结果", "天气情况", "市场价格"]
    texts = [draw.choice(openings[row % 2]) + draw.choice(middles) + draw.choice(endings) for row in range(200)]
    model = train_model("bag-of-words", Labelled.of(texts, [0, 1] * 100)).model
    found = check(["震惊内幕曝光医院的新市场价格", "你好", "我的小猫喜欢睡在沙发上", NEWS["en"]], model=model)
    assert (model.card.lang, [each.label for each in found]) == ("zh", ["fake", "unknown", "unknown", "unknown"])


@pytest.mark.parametrize("recipe", ["wording", "bag-of-words"])
def test_evidence_in_a_script_without_spaces_is_short(recipe):
    texts = [f"{('政府公布', '震惊内幕')[row % 2]}北京市场价格{chr(0x4E00 + row)}" for row in range(60)]
    model = kit.fitted(recipe, "zh", Labelled.of(texts, [0, 1] * 30))
    _, clues, _ = checking.evidence(model, ["你好 ok", "北京市场震惊内幕 BBC价格", ""])
    assert clues[0].text in ("震惊", "内幕")
    assert {clue.text for clue in clues} <= {"北京", "市场", "震惊", "内幕", "BBC", "价格"}


def test_leaving_words_out_finds_those_that_tell(own):
    effects = dict(*checking.evidence(own, ["The council approved the miracle cure in the city"]))
    assert max(effects, key=effects.get) in ("miracle", "cure")
    assert min(effects, key=effects.get) in ("council", "approved")


def test_a_long_text_costs_a_bounded_number_of_trials(own, monkeypatch):
    scored, scores = [], own.scores
    monkeypatch.setattr(own, "scores", lambda texts: scored.extend(texts) or scores(texts))
    found = check(" ".join(kit.corpus(40).texts), model=own)
    assert len(scored) <= 2 * checking.MOST_TRIALS + 3
    assert all(len(clue.text) <= checking.LONGEST for clue in found.evidence)


def test_a_model_is_read_again_once_its_file_changes(tmp_path, own):
    data, path = kit.corpus(), tmp_path / "model.npz"
    own.save(path)
    before = check(data.texts[0], model=path).label
    train_model("bag-of-words", Labelled.of(data.texts, ~data.fake), out=path)
    assert {before, check(data.texts[0], model=path).label} == {"fake", "real"}


@pytest.mark.parametrize(
    "text",
    [
        "Drinking hot water does not cure the coronavirus, doctors say",
        "5G networks do not spread the coronavirus, scientists confirm",
        "Claims that bleach cures covid are false and dangerous",
    ],
)
def test_a_debunk_is_not_called_fake(text):
    found = check(text)
    assert (found.label, "debunk" in found.reason) == ("unknown", True)
