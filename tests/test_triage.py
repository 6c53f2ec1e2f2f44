"""Priority and tags. Every post here is made up."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.streams import START
from tipwire.core.posts import Media, Post
from tipwire.ingest import read_posts
from tipwire.language import SUPPORTED, language
from tipwire.language.signs import sign_reader
from tipwire.language.triage import CALL_FOR_HELP, URGENT, judge, read, triage
from tipwire.training.triage import Lesson, fit

# A call for help, a report of deaths, and chatter.
POSTS = {
    "en": ("We are trapped on the roof, please send a boat", "Four people killed in a fire", "What a lovely lunch"),
    "es": ("Estamos atrapados en el techo, ayuda por favor", "Cuatro muertos en un incendio", "Qué rico almuerzo"),
    "pt": ("Socorro, estamos ilhados no telhado", "Quatro mortos em incêndio", "Que almoço gostoso"),
    "fr": ("Au secours, nous sommes coincés sur le toit", "Quatre morts dans un incendie", "Quel bon déjeuner"),
    "de": ("Wir sind im Keller eingeschlossen und brauchen Hilfe", "Vier Tote bei Brand", "Was für ein Mittagessen"),
    "it": ("Aiutateci, siamo intrappolati sul tetto", "Quattro morti in un incendio", "Che buon pranzo"),
    "nl": ("Help ons, we zitten vast op het dak", "Vier doden bij brand", "Wat een heerlijke lunch"),
    "ru": ("Помогите, мы застряли на крыше", "При пожаре погибли четыре человека", "Какой вкусный обед"),
    "uk": ("Врятуйте, ми під завалами, потрібна допомога", "У пожежі загинули четверо людей", "Який смачний обід"),
    "tr": ("Çatıda mahsur kaldık, lütfen yardım edin", "Yangında 4 kişi öldü", "Ne güzel bir yemek"),
    "ar": ("أنقذونا نحن محاصرون على السطح", "مقتل 4 أشخاص في حريق", "يا له من غداء لذيذ"),
    "fa": ("کمک کنید، زیر آوار گیر کرده ایم", "۴ کشته در آتش سوزی", "چه ناهار خوشمزه ای"),
    "hi": ("हम छत पर फंसे हैं, कृपया मदद करें", "आग में 4 लोगों की मौत", "कितना अच्छा खाना है"),
    "bn": ("আমরা ছাদে আটকে আছি, আমাদের বাঁচান", "আগুনে ৪ জন নিহত", "কী সুন্দর খাবার"),
    "id": ("Tolong kami, kami terjebak di atap", "Empat orang tewas dalam kebakaran", "Makan siangnya enak sekali"),
    "ja": ("助けてください。二階に閉じ込められています", "火事で4人が死亡", "おいしいお昼ごはん"),
    "ko": ("살려주세요 옥상에 갇혀 있어요", "화재로 4명 사망", "점심이 정말 맛있다"),
    "zh": ("救命，我们被困在屋顶", "火灾造成4人死亡", "午饭真好吃"),
    "th": ("ช่วยด้วย เราติดอยู่บนหลังคา", "ไฟไหม้ เสียชีวิต 4 ราย", "ข้าวเที่ยงอร่อยมาก"),
}


def triaged(*texts, lang="en", **fields):
    return triage([Post("1", START, "made_up", text, **fields) for text in texts], language(lang))


@pytest.mark.parametrize("lang", SUPPORTED)
def test_a_call_for_help_comes_before_a_report_and_that_before_chatter(lang):
    call, report, chatter = triaged(*POSTS[lang], lang=lang)
    assert 1 >= call.priority >= CALL_FOR_HELP > report.priority > chatter.priority >= 0
    assert ("help" in call.tags, report.tags, chatter.tags) == (True, ("casualties",), ())


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("The death toll from the quake keeps climbing", "casualties"),
        ("Thousands evacuated as the wildfire nears the town", "evacuation"),
        ("The storm has damaged the school and destroyed a bridge", "damage"),
        ("Tornado warning for Dale county until 9pm", "warning"),
        ("Police say the station has reopened", "official"),
        ("I just felt the whole house shake", "eyewitness"),
    ],
)
def test_each_tag(text, tag):
    assert tag in triaged(text)[0].tags


@pytest.mark.parametrize(
    "text", ["Active shooter at the mall, avoid the area", "Tsunami warning issued for the coast", "Evacuate now!"]
)
def test_present_danger_is_urgent(text):
    assert triaged(text)[0].priority >= URGENT


@pytest.mark.parametrize(
    "text",
    [
        "Please help by donating to the flood relief fund",
        "Our thoughts and prayers are with Dale",
        "Help me pick a name for my puppy",
        "I love my new phone",
        "Minister resigns over expenses",
    ],
)
def test_other_posts_are_neither_urgent_nor_tagged(text):
    [found] = triaged(text)
    assert found.priority < URGENT
    assert found.tags == ()


def test_the_one_call_for_help_in_a_flood_is_first():
    posts = list(read_posts([Path(__file__).parent / "cases" / "rescue_call.csv"]))
    found = dict(zip((post.id for post in posts), triage(posts, language("en")), strict=True))
    assert max(found, key=lambda post_id: found[post_id].priority) == "p9"
    assert [post_id for post_id, each in found.items() if "help" in each.tags] == ["p9"]


def test_an_unsupported_language_borrows_no_words_but_has_its_media():
    assert triaged(POSTS["en"][0], lang="cy", media=(Media("image"),)) == [(0, ("media",))]


def test_a_phrase_is_found_in_capitals_and_around_one_word_but_no_more():
    counts = sign_reader(language("en")).count(["NEED HELP", "need urgent help", "need a lot of help"])
    assert [signs.get("plea", 0) for signs in counts] == [1, 1, 0]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.text(st.characters(), max_size=80), st.sampled_from(["en", "ar", "ja"]))
def test_any_text_gets_a_priority(text, lang):
    assert 0 <= triaged(text, lang=lang)[0].priority <= 1


def test_what_english_teaches_of_a_sign_serves_other_languages():
    """These labels are the reverse of the shipped model's."""
    taught = {"we pray for them": 1.0, "an explosion there": 0.0}
    readings = read(list(taught), language("en"))
    lessons = [
        Lesson("trec", "a", it, {"priority": label}) for it, label in zip(readings, taught.values(), strict=True)
    ]
    model = fit(lessons * 50, ["priority"])
    prayer, blast = judge(read(["oremos", "una explosión"], language("es")), model)
    assert prayer.priority > blast.priority


def test_a_post_is_triaged_alike_whatever_comes_with_it():
    texts = ["", *POSTS["en"], "", *POSTS["en"]]
    assert triaged(*texts) == [triaged(text)[0] for text in texts]


def test_an_order_to_evacuate_is_urgent_and_an_oath_is_no_call_for_help():
    order, oath = triaged("After the quake, evacuate beaches and low ground", "We won the cup. God help us")
    assert (order.priority >= URGENT, oath.tags) == (True, ())


def test_a_headline_is_no_eyewitness_account():
    headline, account = triaged(
        "BREAKING: Strong earthquake strikes off central Chile, buildings shake in capital Santiago",
        "Strong earthquake here in Santiago, my building is shaking",
    )
    assert ("eyewitness" in headline.tags, "eyewitness" in account.tags) == (False, True)
