"""Places and names in languages other than English. The texts are model-written."""

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.streams import post, posts
from tests.test_places import sample, where
from tipwire import Replay, TipwireError
from tipwire.cluster import recognisers
from tipwire.cluster.places import place_names
from tipwire.cluster.profiles import Vectoriser
from tipwire.cluster.recognisers import Capitals, recogniser
from tipwire.cluster.vectors import TermWeights
from tipwire.core.posts import Profile
from tipwire.language import SUPPORTED, language
from tipwire.language.gazetteer import pack
from tipwire.language.local_names import SUFFIX, local_names
from tipwire.language.tokens import terms_of
from tipwire.models.countries import NOWHERE
from tipwire.summarize.place import locate
from tipwire.summarize.reach import reach

LANGUAGES = [lang for lang in SUPPORTED if lang != "en"]
# "A fire in {}", and Moscow, Tokyo and Beijing as that takes them.
FIRES = {
    "es": ("Gran incendio en {}", "Moscú", "Tokio", "Pekín"),
    "pt": ("Grande incêndio em {}", "Moscou", "Tóquio", "Pequim"),
    "fr": ("Grand incendie à {}", "Moscou", "Tokyo", "Pékin"),
    "de": ("Großer Brand in {}", "Moskau", "Tokio", "Peking"),
    "it": ("Grande incendio a {}", "Mosca", "Tokyo", "Pechino"),
    "nl": ("Grote brand in {}", "Moskou", "Tokio", "Peking"),
    "ru": ("Крупный пожар в {}", "Москве", "Токио", "Пекине"),
    "uk": ("Велика пожежа в {}", "Москві", "Токіо", "Пекіні"),
    "tr": ("{}'da büyük yangın", "Moskova", "Tokyo", "Pekin"),
    "ar": ("حريق كبير في {}", "موسكو", "طوكيو", "بكين"),
    "fa": ("آتش‌سوزی بزرگ در {}", "مسکو", "توکیو", "پکن"),
    "hi": ("{} में भीषण आग", "मॉस्को", "टोक्यो", "बीजिंग"),
    "bn": ("{} শহরে বড় আগুন", "মস্কো", "টোকিও", "বেইজিং"),
    "id": ("Kebakaran besar di {}", "Moskow", "Tokyo", "Beijing"),
    "ja": ("{}で大規模な火災", "モスクワ", "東京", "北京"),
    "ko": ("{}에서 큰 화재", "모스크바", "도쿄", "베이징"),
    "zh": ("{}发生大火", "莫斯科", "东京", "北京"),
    "th": ("ไฟไหม้ใหญ่ที่{}", "มอสโก", "โตเกียว", "ปักกิ่ง"),
}


def place_of(text, lang):
    return locate(sample(posts([text] * 3)), [], lang)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_city_is_the_same_place_in_every_language(lang):
    frame, *cities = FIRES[lang]
    english = [place_of(f"Big fire in {city}", "en") for city in ("Moscow", "Tokyo", "Beijing")]
    assert [place.kind for place in english] == ["city"] * 3
    assert [place_of(frame.format(city), lang) for city in cities] == english


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("es", "Explosión en una fábrica de Valencia", ("Valencia", "ES")),
        ("es", "Apagón en Valencia, Venezuela", ("Valencia", "VE")),
        ("es", "Sube la inflación en EE. UU.", ("United States", "US")),
        ("es", "Protestas en La Paz", ("La Paz", "BO")),
        ("pt", "Enchentes no Rio Grande do Sul", ("Rio Grande do Sul", "BR")),
        ("fr", "Attentat de Nice : le procès commence", ("Nice", "FR")),
        ("fr", "Un immeuble s'effondre au Caire", ("Cairo", "EG")),
        ("de", "Bei Unfall in Köln Fahrer verletzt", ("Köln", "DE")),
        ("de", "Erdbeben im Süden Italiens", ("Italy", "IT")),
        ("it", "Scossa nella notte a Napoli", ("Naples", "IT")),
        ("nl", "Schietpartij in Den Haag", ("The Hague", "NL")),
        ("ru", "Взрыв газа в Нижнем Новгороде", ("Nizhniy Novgorod", "RU")),
        ("ru", "Паводок в Оренбургской области", ("Orenburg", "RU")),
        ("ru", "Пожар в Ростове-на-Дону", ("Rostov-on-Don", "RU")),
        ("ru", "Землетрясение у берегов Японии", ("Japan", "JP")),
        ("uk", "Вибухи у Харкові", ("Kharkiv", "UA")),
        ("uk", "Тривога в Києві", ("Kyiv", "UA")),
        ("uk", "Повінь у Польщі", ("Poland", "PL")),
        ("tr", "İZMİR'DE DEPREM", ("İzmir", "TR")),
        ("tr", "diyarbakırda sel", ("Diyarbakır", "TR")),
        ("ar", "انفجار كبير في مرفأ بيروت", ("Beirut", "LB")),
        ("ar", "حريق هائل بالإسكندرية", ("Alexandria", "EG")),
        ("ar", "حريق هائل بالاسكندريه", ("Alexandria", "EG")),
        ("ar", "مساعدات عاجلة للسودان", ("Sudan", "SD")),
        ("ar", "الله يستر #سيول_الأردن", ("Jordan", "JO")),
        ("fa", "زلزله شدید در كرمانشاه", ("Kermanshah", "IR")),
        ("hi", "दिल्ली में इमारत गिरी", ("Delhi", "IN")),
        ("hi", "Mumbai mein bhari barish", ("Mumbai", "IN")),
        ("bn", "ঢাকায় ভবনে আগুন", ("Dhaka", "BD")),
        ("bn", "চট্টগ্রামের ডিপোতে বিস্ফোরণ", ("Chittagong", "BD")),
        ("id", "Gempa Guncang Jawa Barat Pagi Ini", ("Jawa Barat", "ID")),
        ("ja", "大阪で震度6の地震", ("Osaka", "JP")),
        ("ja", "東京都内で停電", ("Tokyo", "JP")),
        ("ja", "石川県珠洲市で震度6強", ("Suzu", "JP")),
        ("ko", "포항시에서 규모 5.4 지진", ("Pohang", "KR")),
        ("ko", "부산의 한 공장에 불", ("Busan", "KR")),
        ("zh", "四川省发生6级地震", ("Sichuan", "CN")),
        ("zh", "臺北捷運停駛", ("Taipei", "TW")),
        ("th", "น้ำท่วมหนักที่หาดใหญ่", ("Hat Yai", "TH")),
    ],
)
def test_a_story_is_placed_by_its_local_words(lang, text, expected):
    assert where(text, lang=lang) == expected


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("es", "Queremos vivir en la paz y la libertad"),
        ("es", "Meta despide a miles de empleados"),
        ("es", "Gol de Chile ante un rival cansado"),
        ("pt", "Para muitos, o Natal em família é uma vitória"),
        ("fr", "Le Tour repart demain"),
        ("fr", "François Hollande publie un livre"),
        ("de", "Das Essen in der Halle war kalt"),
        ("it", "Come cambia la sala centrale"),
        ("ru", "Владимир Иванов подписал указ"),
        ("tr", "Ordu yeni silahlar aldı"),
        ("ar", "صباح الخير، شاهد الصور في الخبر"),
        ("ar", "سيول جارفة في المدينة"),
        ("hi", "वह कल घर गया और सागर देखा"),
        ("ja", "タイムセールでパリパリのお菓子"),
        ("ja", "山口さんが結婚を発表"),
        ("ko", "경기 후에 고양이를 봤다"),
        ("zh", "发展中国家在自由中取得胜利"),
        ("th", "ไม่ชอบเลย ตากผ้าไม่แห้ง"),
    ],
)
def test_ordinary_words_are_no_places(lang, text):
    assert where(text, lang=lang) is None


def test_two_reports_are_enough_where_a_name_has_namesakes():
    texts = ["Explosión en una fábrica de Valencia", "Valencia: una explosión causa 80 heridos"]
    assert locate(sample(posts(texts)), [], "es") == place_of("Blast in Valencia, Spain", "en")


def test_a_name_of_two_places_needs_another_behind_it():
    assert where("انفجار في عمان", lang="ar") is None
    assert where("انفجار في عمان", "الأردن يحقق في انفجار في عمان", lang="ar") == ("Amman", "JO")


def test_a_profile_is_read_in_its_own_script():
    homes = ["東京", "大阪府", "北海道札幌市", "日本", "京都", "夢の中で東京を探しています"]
    found = reach(sample(post("地震", lang="ja", profile=Profile(location=home)) for home in homes))
    assert found.countries == {"JP": 5}


def country_in(text, lang):
    vectoriser = Vectoriser(TermWeights(None, 1), place_names(language(lang)))
    return vectoriser.places_in(tuple(terms_of(language(lang).tokenise(text))))["places"][0, 0, 0]


@pytest.mark.parametrize("lang", LANGUAGES)
def test_clustering_tells_countries_apart(lang):
    """A name whose terms are mostly other words' tells nothing, so not every one need be known."""
    english = [country_in(city, "en") for city in ("Moscow", "Tokyo", "Beijing")]
    found = [country_in(city, lang) for city in FIRES[lang][1:]]
    assert any(found)
    assert all(country in (NOWHERE, right) for country, right in zip(found, english, strict=True))


@pytest.mark.parametrize(("other", "stories"), [("Chile", 2), ("Japón", 1)])
def test_two_earthquakes_in_the_same_words_stay_apart_only_in_different_countries(other, stories):
    frame = "Fuerte terremoto de magnitud siete sacude {} y activa la alerta de tsunami {}"
    texts = [frame.format(country, number) for number in range(100, 116) for country in ("Japón", other)]
    assert len(set(Replay(posts(texts), lang="es", assignments=True).assignments().values())) == stories


def names(text, lang):
    return [(entity.name, entity.type) for entity in Capitals(language(lang)).entities([text])]


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        (
            "fr",
            "Hier, Jeanne Morel a quitté Lyon pour la SNCF",
            [("Lyon", "LOC"), ("Jeanne Morel", "MISC"), ("SNCF", "MISC")],
        ),
        ("fr", "Un incendie ravage un entrepôt #TristeJournée", []),
        (
            "de",
            "Die Feuerwehr löscht den Brand in Hamburg, sagt Anna Weber",
            [("Hamburg", "LOC"), ("Anna Weber", "MISC")],
        ),
        ("id", "Banjir Besar Rendam Ribuan Rumah Di Bekasi", [("Bekasi", "LOC")]),
        ("ru", "Пожар в Москве потушили, сообщил Олег Зуев", [("Москве", "LOC"), ("Олег Зуев", "MISC")]),
        ("ja", "大阪で震度6の地震", [("大阪", "LOC")]),
        ("ar", "انفجار في بيروت", [("بيروت", "LOC")]),
        ("sv", "Stor brand i natt, säger Karin Ek", [("Karin Ek", "MISC")]),
    ],
)
def test_without_a_pipeline_names_are_places_and_capitals(lang, text, expected):
    assert names(text, lang) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("⚡\ufe0fUkraine says it has retaken the town", ["Ukraine"]),
        ("Floods kill twelve in \u2068Bangladesh\u2069 today", ["Bangladesh"]),
        ("Floods kill twelve in Kenya\x00 today", ["Kenya"]),
        ("Troops seize the airport #Sevastopol #Crimea", ["Sevastopol", "Crimea"]),
        ("Flights are cancelled in Paris\nLondon is next", ["Paris", "London"]),
        ("Fighting spreads in Syria https://example.org/a Iraq sends troops", ["Syria", "Iraq"]),
        ("Floods kill twelve in Bangla\u00addesh today", ["Bangladesh"]),
        ("Quake shakes the border #Nepal\u200e #India", ["Nepal", "India"]),
        ("Floods kill twelve in #Sri #Lanka today", ["Sri Lanka"]),
        ("Flights are cancelled in Paris\u2028London is next", ["Paris", "London"]),
        ("Calif. wildfire destroys ten homes", ["Calif."]),
    ],
)
def test_the_english_recogniser_sees_where_a_place_name_ends(text, expected):
    found = recogniser(language("en")).entities([text])
    assert [entity.name for entity in found if entity.type == "LOC"] == expected


def ruler(lang, folder):
    nlp = spacy.blank(lang)
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "VESSEL", "pattern": "ferry"}])
    nlp.to_disk(folder)
    return str(folder)


def reads_vessels(reader):
    return [entity.type for entity in reader.entities(["un ferry"])] == ["VESSEL"]


def test_a_named_pipeline_reads_only_its_own_language(tmp_path):
    french, any_language = ruler("fr", tmp_path / "fr"), ruler("xx", tmp_path / "xx")
    assert reads_vessels(recogniser(language("fr"), french))
    assert not reads_vessels(recogniser(language("es"), french))
    assert not reads_vessels(recogniser(language("en"), french))
    assert reads_vessels(recogniser(language("es"), any_language))


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A French pipeline, laid out as pip would install it."""
    package, about = tmp_path / "fr_test_sm", tmp_path / "fr_test_sm-1.0.dist-info"
    ruler("fr", package)
    about.mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: fr_test_sm\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[spacy_models]\nfr_test_sm = fr_test_sm\n")
    (package / "__init__.py").write_text("import spacy\ndef load(**_): return spacy.load(__path__[0])\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(recognisers, "get_installed_models", lambda: ["fr_test_sm"])  # spaCy lists them as it starts
    recognisers.installed_pipeline.cache_clear()
    yield
    recognisers.installed_pipeline.cache_clear()


@pytest.mark.usefixtures("installed")
def test_an_installed_pipeline_of_the_language_is_used():
    assert reads_vessels(recogniser(language("fr")))
    assert isinstance(recogniser(language("it")), Capitals)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.sampled_from(LANGUAGES),
    st.lists(
        st.sampled_from([*"#_, .ー\u200c\u0301ـب", "Paris", "US", "بيروت", "東京", "서울", "에서", "เ"])
        | st.text(max_size=3)
    ),
)
def test_any_text_is_read(lang, pieces):
    text = "".join(pieces)
    members = sample(posts([text] * 5, lang=lang, profile=Profile(location=text)))
    place = locate(members, [], lang)
    assert place is None or place.name
    reach(members)
    assert all(name for name, _ in names(text, lang))


def test_names_for_another_gazetteer_are_refused(tmp_path):
    pack(tmp_path / f"th{SUFFIX}", replace(local_names("th"), sites=1))
    with pytest.raises(TipwireError, match="another gazetteer"):
        local_names("th", tmp_path)
