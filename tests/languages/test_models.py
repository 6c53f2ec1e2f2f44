"""The multilingual models, and filters from a desk's own labels."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tipwire
from tests.streams import FERRY, RATES, posts, run
from tipwire import TipwireError, models
from tipwire.cli.commands import app
from tipwire.core.messages import TERMS
from tipwire.core.settings import as_settings
from tipwire.language import SUPPORTED, language
from tipwire.language.subwords import packed_subwords, subwords, vocabulary
from tipwire.language.tokens import terms_of
from tipwire.runtime.annotation import annotated
from tipwire.training.multilingual import Student

CASES = Path(__file__).parents[1] / "cases"
# A report, and then chatter. None is among the training texts.
PAIRS = {
    "es": (
        "Un tren descarrila cerca de Zamora y causa once muertos",
        "jajaja qué sueño tengo hoy, no quiero ir a clase",
    ),
    "pt": ("Ponte desaba em Recife e deixa sete mortos, dizem bombeiros", "kkkk eu amo demais a minha cachorra"),
    "fr": (
        "Un car se renverse près de Dijon : six morts, selon la préfecture",
        "mdr j'ai trop faim là je vais craquer",
    ),
    "de": ("Zug entgleist bei Kassel: Polizei meldet vier Tote", "ich hab heute echt keine Lust aufzustehen haha"),
    "it": ("Crolla un ponte a Parma, tre morti secondo i vigili del fuoco", "raga ho troppa voglia di pizza stasera"),
    "nl": ("Trein ontspoord bij Zwolle, politie meldt drie doden", "ik heb zo'n zin in het weekend haha"),
    "ru": ("Под Тверью сошёл с рельсов поезд, погибли пять человек", "как же я хочу спать, ахаха"),
    "uk": ("Під Полтавою зійшов з рейок потяг, загинули четверо людей", "як же я люблю свого котика, ахаха"),
    "tr": ("Konya'da yolcu treni raydan çıktı: 6 kişi hayatını kaybetti", "canım çok sıkılıyor ya uykum da var"),
    "ar": ("مصرع ثمانية أشخاص في خروج قطار عن القضبان قرب طنطا", "صباح الخير يا حبايبي اشتقت لكم"),
    "fa": ("خروج قطار از ریل در نزدیکی یزد هفت کشته برجای گذاشت", "وای چقدر دلم برات تنگ شده عزیزم"),
    "hi": ("कानपुर के पास ट्रेन पटरी से उतरी, सात लोगों की मौत", "यार आज तो बहुत नींद आ रही है मुझे"),
    "bn": ("কুমিল্লায় ট্রেন লাইনচ্যুত হয়ে সাতজন নিহত", "আজ আমার মনটা খুব ভালো লাগছে বন্ধু"),
    "id": ("Kereta anjlok di Cirebon, enam penumpang tewas", "wkwk aku laper banget pengen makan bakso"),
    "ja": ("長野県で列車が脱線、乗客5人が死亡", "今日めっちゃ眠いんだけど、早く帰りたいなあ"),
    "ko": ("대전서 열차 탈선 사고로 승객 4명 사망", "아 진짜 너무 배고프다 ㅋㅋㅋ"),
    "zh": ("湖南一列火车脱轨，造成5人死亡", "哈哈哈我今天真的好困啊"),
    "th": ("รถไฟตกรางที่ลำปาง มีผู้เสียชีวิต 5 ราย", "หิวข้าวมากเลยอ่ะ อยากกินชาบู 555"),
}


@pytest.mark.parametrize("lang", SUPPORTED[1:])
def test_each_language_tells_a_report_from_chatter(lang):
    report, chatter = annotated(posts(PAIRS[lang], lang=lang), as_settings(None))
    assert report.news > 0.5 > 0.15 > chatter.news
    assert report.priority > chatter.priority


@pytest.mark.parametrize(
    ("name", "lang", "place"),
    [("spanish_no_lang", "es", "Valencia"), ("arabic", "ar", "Beirut"), ("japanese", "ja", "Osaka")],
)
def test_an_untagged_file_gives_its_disaster(name, lang, place):
    (story,) = {event.story_id: event for event in tipwire.replay(CASES / f"{name}.csv")}.values()
    assert (story.lane, story.place.name, story.category) == (f"replay/{lang}", place, "disaster")
    assert (story.toll.dead.count, story.severity) == (30, "critical")


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("es", "Sorteo: sígueme y da RT para ganar un móvil nuevo, suerte a todos {}"),
        ("ar", "اللهم اغفر لنا وارحمنا وارزقنا الجنة يا رب العالمين {}"),
        ("ja", "フォロー＆RTで抽選で{}名様にギフト券をプレゼント！"),
    ],
)
def test_giveaways_and_prayers_open_no_story(lang, text):
    assert not run(posts([text.format(number) for number in range(1, 41)], lang=lang), lang=lang)


@pytest.mark.parametrize(
    ("words", "mood"),
    [("Qué horror, qué vergüenza, es terrible", "negative"), ("Qué alegría, gracias, me encanta", "positive")],
)
def test_a_crowd_has_a_mood(words, mood):
    reports = list(tipwire.read_posts(CASES / "spanish_no_lang.csv"))
    replies = posts([f"{words} {number}" for number in range(20)], reply_to=reports[0].id)
    for reply in replies:
        reply.created_at = reports[-1].created_at
    assert getattr(run(reports + replies, lang="es")[-1].sentiment, mood) > 0.8


@pytest.mark.parametrize(
    ("lang", "word", "text"),
    [
        ("th", "แผ่นดินไหว", "เกิดแผ่นดินไหวที่เชียงใหม่"),
        ("zh", "地震", "云南发生地震"),
        ("ko", "지진", "경주에서 지진이 발생했다"),
        ("uk", "землетрус", "після землетрусу"),
        ("ar", "30", "مقتل ٣٠ شخصا"),
    ],
)
def test_a_word_has_the_same_terms_within_a_sentence(lang, word, text):
    alone, within = (set(terms_of(language(lang).tokenise(it))) for it in (word, text))
    assert set() < alone <= within


@given(st.text(st.characters()))
def test_any_text_has_subwords_in_range_alone_or_in_a_batch(text):
    packed = np.frombuffer(*packed_subwords([text]), np.int32).tolist()
    assert subwords(text) == list(dict.fromkeys(packed))
    assert all(0 <= number < TERMS for number in packed)


def test_the_shipped_models_stay_under_45_megabytes():
    files = [path for path in models.SHIPPED.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    assert sum(path.stat().st_size for path in files) < 45e6


def test_a_student_reads_a_word_that_it_never_saw_by_its_vector():
    vectors = np.zeros((len(vocabulary()), 2), np.float32)
    vectors[subwords("fire fuego"), 0] = vectors[subwords("love amor"), 1] = 1
    model = Student(vectors, ["fire", "love"] * 20, np.ones(40)).weights(np.array([0.9, 0.1] * 20))
    assert model.probability(subwords("fuego")) > 0.7 > 0.3 > model.probability(subwords("amor"))


def labelled(path, news, others, labels=("news", "other")):
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [(text, labels[0]) for text in news] + [(text, labels[1]) for text in others]
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


def varied(texts):
    return [f"{text} {place}" for text in texts for place in ("today", "again", "tonight", "now")]


def test_a_desk_adapts_the_filter_to_its_beat(tmp_path, capfd):
    path = labelled(tmp_path / "mine.csv", varied(RATES), varied(FERRY))
    app(["model", "train", "filter", str(path), "--out", str(tmp_path), "--json"], result_action="return_none")
    scores = json.loads(capfd.readouterr().out)
    assert (scores["lang"], scores["auc"]) == ("en", 1)
    assert scores["auc_before"] < 0.9
    events = run(posts(FERRY) + posts(RATES, start=20), model_folder=str(tmp_path))
    assert {"Norway" in event.headline.text for event in events} == {True}


def test_labels_add_a_language(tmp_path):
    towns = ["Mombasa", "Arusha", "Kisumu", "Dodoma", "Nakuru", "Mwanza", "Tanga", "Moshi", "Lamu", "Thika", "Meru"]
    news = [f"Watu kadhaa wamefariki katika ajali ya basi mjini {town}, polisi wamesema" for town in towns]
    chatter = [f"Habari za asubuhi rafiki yangu wa {town}, nakupenda sana" for town in towns]
    path = labelled(tmp_path / "mine.csv", news, chatter, ("keep me", "no"))
    tipwire.train_filter(path, out=tmp_path, lang="Swahili", news="keep me")
    settings = as_settings({"MODEL_FOLDER": str(tmp_path)})
    report, greeting = annotated(posts([news[0].replace("Mombasa", "Voi"), chatter[0]], lang="sw"), settings)
    assert report.news > 0.8 > 0.12 > greeting.news
    assert "sw" in tipwire.Replay([], lang="all", settings=settings).feed.languages


@pytest.mark.parametrize(
    ("labels", "others", "cause"),
    [(("a", "b"), FERRY, "--news LABEL"), (("yes", "no"), FERRY[:3], "there are 32 and 3")],
)
def test_labels_that_cannot_teach_are_refused(tmp_path, labels, others, cause):
    with pytest.raises(TipwireError, match=cause):
        tipwire.train_filter(labelled(tmp_path / "mine.csv", varied(RATES), others, labels), out=tmp_path)
    assert not (tmp_path / "en").exists()


def test_scores_on_a_few_held_out_rows_come_with_a_warning(tmp_path):
    news, others = ([f"{text} {letter * 3}" for letter in "abcdefghijkl"] for text in (RATES[0], "good night my love"))
    path, warnings = labelled(tmp_path / "mine.csv", news, others, ("news", "other")), []
    tipwire.train_filter(path, out=tmp_path, lang="en", on_warning=warnings.append)
    assert any("the scores say little" in warning for warning in warnings)
