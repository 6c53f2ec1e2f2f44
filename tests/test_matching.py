"""One table of terms and texts, through everything that matches a user's words."""

from functools import partial
from types import SimpleNamespace

import pytest
from hypothesis import given, strategies

from tests.desk import browser
from tests.stores.samples import event, ids
from tests.streams import post
from tipwire import TipwireError
from tipwire.alerts import Watchlist
from tipwire.desk.board import Board
from tipwire.desk.mutes import Mute
from tipwire.desk.queries import Query
from tipwire.desk.rendering import render_report
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.ingest.feed import Feed
from tipwire.language.matching import ENDINGS, forms
from tipwire.language.tokens import unaccented

chromium = browser.chromium

ALL, NONE = {"track", "watchlist", "mute", "search", "report"}, set()
ANY_ORDER = ALL - {"watchlist"}  # which wants a phrase's words in a row
PREFIX = {"search", "report"}
MENTION = {"mute", "search", "report"}
LOWER_CASE = {"mute"}  # which is stored without its capitals

CASES = [
    # inflections
    ("en", "flood", "FLOODING closes the motorway", ALL),
    ("en", "flooding", "The river flooded", ALL),
    ("en", "ferry", "Two ferries collide", ALL),
    ("en", "capsized", "Boat capsizes", ALL),
    ("en", "stab", "Two stabbings overnight", ALL),
    ("en", "die", "Fish are dying", ALL),
    ("en", "crash", "Plane crashes", ALL),
    ("en", "bus", "Buses are cancelled", ALL),
    ("en", "gunmen", "A gunman fled", ALL),
    ("en", "mobilizes", "Army mobilized", ALL),
    # derivations and look-alikes
    ("en", "mobilizes", "A mobile phone", NONE),
    ("en", "mobile", "Army mobilizes", NONE),
    ("en", "news", "A new bridge", NONE),
    ("en", "new", "Good news", NONE),
    ("en", "university", "The universe expands", NONE),
    ("en", "universe", "The university closes", NONE),
    ("en", "police", "Foreign policy", NONE),
    ("en", "policies", "Police arrive", NONE),
    ("en", "plan", "Planes are grounded", PREFIX),
    ("en", "car", "Caring nurses", NONE),
    ("en", "US", "Used cars", NONE),
    ("en", "war", "Storm warning", NONE),
    ("en", "flood", "Floodlights fail", PREFIX),
    ("en", "2026", "Flight 20261", NONE),
    # names and exact words
    ("en", "Manning", "A man died", LOWER_CASE),
    ("en", "AIDS", "Foreign aid aided them", LOWER_CASE),
    ("en", "Reading", "Read this", LOWER_CASE),
    ("en", "Hamas", "Attack in Hama", LOWER_CASE),
    ("en", "Boeing", "BoE raises rates", LOWER_CASE),
    ("en", "Mars", "Vote of 3 Mar is marred", LOWER_CASE),
    ("en", "Boeing", "Two Boeings are grounded", ALL),
    ("en", "Hamas", "Talks with hamas", ALL),
    ("en", "floods", "A flood", ALL),
    ("en", "Flood", "More flooding", ALL),
    ("en", "Ferry", "Two ferries collide", ALL),
    ("en", "Lyon floods", "Lyon flood worsens", ALL),
    ("en", '"aids"', "Foreign aid aided them", NONE),
    ("en", '"aids"', "World AIDS Day", ALL),
    ("en", "“flood”", "More flooding", NONE),
    ("en", '"Hamas" attack', "Hamas attacks", ALL),
    ("fr", '"Paris"', "Un pari", NONE),
    # case, accents and punctuation
    ("en", "won", "He won't go", NONE),
    ("en", "Don", "I DON’T know", NONE),
    ("en", "can", "We can't go", NONE),
    ("en", "can’t", "We can't go", ALL),
    ("en", "can't", "We can go", NONE),
    ("en", "Lyon", "Lyon's metro is shut", ALL),
    ("en", "Lyon’s", "Fire in LYON.", ALL),
    ("en", "sao paulo", "São Paulo’s metro is shut", ALL),
    ("fr", "séisme", "SEISME a Nice", ALL),
    ("en", "UN", "The U.N. meets", ALL),
    ("en", "u.n.", "The UN meets", ALL),
    ("en", "obrien", "O'Brien resigns", ALL),
    ("en", "O'Brien", "OBrien resigns", ALL),
    ("en", "7.1", "Magnitude 7.1 quake", ALL),
    ("en", "7.1", "Won 7 to 1", NONE),
    ("en", "ｑｕａｋｅ", "𝐐𝐮𝐚𝐤𝐞 hits", ALL),
    ("en", "flood", "See https://example.org/flood", NONE),
    ("en", "flood", "Thanks @flood", MENTION),
    # phrases and hashtags
    ("en", "storm surge", "Storm surges hit the coast", ALL),
    ("en", "storm surge", "Prices surge after the storm", ANY_ORDER),
    ("en", "storm surge", "Only a storm", NONE),
    ("en", "Lyon mayor", "Lyon's mayor resigns", ALL),
    ("en", "storm surge", "Warning issued #StormSurge", ALL),
    ("en", "storm surge", "Warning issued #stormsurge", ALL),
    ("en", "#StormSurge", "Warning issued #stormsurge", ALL),
    ("en", "#stormsurge", "Warning issued #StormSurge", ALL),
    ("en", "#StormSurge", "A storm surge is coming", {"watchlist"}),
    ("en", "#MeToo", "Too much for me", NONE),
    ("en", "covid-19", "New #COVID19 cases", ALL),
    ("en", "H5N1", "New #H5N1 cases", ALL),
    ("en", "#H5N1", "New H5N1 cases", ALL),
    ("en", "H5N1 cases", "New #flu#h5n1 cases", ALL),
    ("en", "flood", "See (https://example.org/#flood)", NONE),
    # each language has its own endings, and never those of English
    ("fr", "inondation", "Après l'inondation", ALL),
    ("fr", "hôpital", "Les hopitaux débordent", ALL),
    ("fr", "évacuer", "Les familles évacuées", ALL),
    ("fr", "parking", "Linkin Park", NONE),
    ("es", "inundación", "Graves inundaciones", ALL),
    ("es", "universidad", "El universo", NONE),
    ("pt", "explosão", "Duas explosões", ALL),
    ("it", "incendio", "Tre incendi", ALL),
    ("de", "Erdbebens", "Ein Erdbeben", ALL),
    ("de", "Hering", "Komm her", NONE),
    ("ru", "наводнение", "После наводнения", ALL),
    ("ru", "Москва", "Пожар в Москве", ALL),
    ("tr", "istanbul deprem", "İstanbul'da depremler", ALL),
    ("ar", "زلزال", "بعد الزلزال", ALL),
    ("ar", "الانفجار", "انفجارات في المدينة", ALL),
    ("ar", "بيروت", "انفجار ببيروت", ALL),
    ("ar", "حريق", "انفجار وحريق", ALL),
    ("ar", "لبنان", "سوريا وبلبنان", ALL),
    ("ar", "وزير", "قال الوزير", ALL),
    ("ar", "بريد", "فريد في الوريد", NONE),
    ("ar", "إصابة", "اصابات كثيرة", ALL),
    ("ar", "اعصار", "إعصار قوي", ALL),
    ("ar", "زلزال", "زِلْزَال قوي", ALL),
    ("hi", "धमाका", "दो धमाके हुए", ALL),
    ("ko", "서울", "서울에서 화재", ALL),
    ("ko", "부산", "부산에서는 폭우", ALL),
    ("ko", "주민", "주민들이 대피했다", ALL),
    ("ko", "부산", "부산물 처리", PREFIX),
    ("tr", "deprem", "İzmir'de depremde hasar", ALL),
    ("ru", "пожар", "Пострадали при пожаре", ALL),
    ("it", "Aquila", "Scossa vicino all'Aquila", ALL),
    ("sw", "mafuriko", "Mafuriko makubwa", ALL),
    ("sw", "floods", "The flood", NONE),
    # scripts without spaces
    ("ja", "地震", "東京で地震が発生", ALL),
    ("ja", "NHK 地震", "NHKが地震を速報", ALL),
    ("ja", "地震", "地下で震える", NONE),
    ("ja", "東京都", "東京と京都", NONE),
    ("ja", "ニュース", "緊急ニュースです", ALL),
    ("ja", "カス", "ガス漏れ", NONE),
    ("ja", "震度7", "最大震度7を観測", ALL),
    ("zh", "火", "工厂发生火灾", ALL),
    ("th", "น้ำท่วม", "เกิดน้ำท่วมหนัก", ALL),
]


def story(lang, text):
    return event(f"{lang} {text}".encode().hex(), text, lane=f"test/{lang}", user=None)


def board_of(*stories):
    board = Board(SqliteStore(None))
    board.store.put(stories)
    return board


def track(lang, term, text):
    return bool(list(Feed("test", lang, 60, [term]).extend([post(text)])))


def watchlist(lang, term, text):
    return Watchlist("Desk", terms=(term,)).matches(story(lang, text))


def mute(lang, term, text):
    """The alerts ask about one story, and the desk asks its index."""
    board = board_of(story(lang, text))
    board.mute(Mute("term", term))
    hidden = board.mutes.hides(story(lang, text))
    assert board.find(Query(hidden=hidden)).total == 1
    return hidden


def search(board, lang, term, text):
    return story(lang, text).story_id in ids(board.find(Query(q=term, limit=1000)).stories)


def report(page, lang, term, text):
    page.fill("#search", term)
    return page.locator(f"#card-{story(lang, text).story_id}").count() == 1


@pytest.fixture(scope="module")
def everything(chromium, tmp_path_factory):
    """A desk and its report, with a story for every case."""
    board = board_of(*(story(lang, text) for lang, _, text, _ in CASES))
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(render_report(board, title="Cases"), encoding="utf-8")
    with browser.checked_page(chromium) as page:
        page.goto(path.as_uri())
        yield SimpleNamespace(board=board, page=page)


@pytest.mark.parametrize(("lang", "term", "text", "expected"), CASES)
def test_all_five_agree(everything, lang, term, text, expected):
    features = {"track": track, "watchlist": watchlist, "mute": mute}
    features |= {"search": partial(search, everything.board), "report": partial(report, everything.page)}
    assert {name for name, finds in features.items() if finds(lang, term, text)} == expected


def test_a_term_with_no_word_is_refused_or_finds_nothing(everything):
    for refusing in (track, mute):
        with pytest.raises(TipwireError, match="word"):
            refusing("en", "🔥", "Fire 🔥")
    everything.page.fill("#search", "🔥")
    assert everything.page.locator(".card").count() == everything.board.find(Query(q="🔥")).total == 0


def test_each_lane_of_a_feed_goes_by_its_own_language():
    feed = Feed("test", "en,de", 60, "camping")
    kept = feed.extend([post("Camp", lang="de"), post("Camp", lang="en"), post("Camp")])
    assert [message.lane for message in kept] == ["test/en", "test/en"]


def test_mutes_that_were_stored_before_inflections_still_hide():
    board = board_of(event("tag", "Goal! #WorldCup"), event("repost", "RT @spam_bot: Win"), event("kept"))
    stored = dict.fromkeys(["term #worldcup", "term rt @spam_bot"], b"")
    board.store.write_notes({"mutes": stored, "choices": {"version": b"1"}})
    assert ids(board.find().stories) == ["kept"]


@given(strategies.data(), strategies.sampled_from(sorted(ENDINGS)), strategies.text("abnopstü", min_size=1, max_size=5))
def test_inflection_works_both_ways(data, lang, root):
    """The report relies on it: there the text's words are inflected, and elsewhere the user's."""
    ending = data.draw(strategies.sampled_from(ENDINGS[lang].split())).strip("-,")
    word = unaccented(root + ending)
    assert all(word in forms(form, lang) for form in forms(word, lang))
