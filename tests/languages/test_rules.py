"""Denials, hazards and voices in the languages that have a vocabulary, and the stories that they make."""

import subprocess
import sys
from time import process_time

import pytest
from hypothesis import given, settings, strategies
from msgspec.structs import astuple

from tests.streams import of_type, post, posts, run
from tipwire.classify.origins import independent
from tipwire.classify.stance import by_stance
from tipwire.core.messages import Member
from tipwire.language import language, vocabulary
from tipwire.language.tokens import style_of, terms_of
from tipwire.language.vocabulary.phrases import forms

CODES = vocabulary.codes()


def rows(table):
    """Each line is a language and a text, and after "=" what is expected."""
    return [(*left.split(" ", 1), right.strip()) for left, _, right in map(split, table.strip().splitlines())]


def split(line):
    return line.strip().rpartition(" =")


# The stretch that is denied, "-" for a bare denial, or nothing for none.
DENIALS = """
    es Es falso que el puente se haya derrumbado = el puente se haya derrumbado
    es El Gobierno desmiente la explosión en el puerto = la explosión en el puerto
    es La policía niega que haya un tiroteo = haya un tiroteo
    es Los rumores sobre el cierre del metro son falsos = el cierre del metro
    es El ataque al aeropuerto es un bulo = El ataque al aeropuerto
    es No es cierto que evacuaran la ciudad = evacuaran la ciudad
    es El alcalde niega el derrumbe del puente = derrumbe del puente
    es No hubo ningún atentado en Barcelona, confirma la policía = atentado en Barcelona
    es No hubo ningún herido, confirma la policía =
    es El Gobierno niega la entrada a un barco =
    es Esto es falso, dejen de compartirlo = -
    es Ojalá me digan que es falso =
    es ¿Es falso que cayó el puente? =
    es No es un bulo, lo estoy viendo =
    es Le niegan la entrada al país =
    es Detenido con un pasaporte falso =
    pt É falso que a barragem rompeu = a barragem rompeu
    pt Prefeitura desmente boato de ataque em escola = ataque em escola
    pt Polícia nega tiroteio no shopping = tiroteio no shopping
    pt Isso é fake, parem de espalhar = -
    pt Juiz nega habeas corpus =
    pt Não é fake, eu vi =
    fr La préfecture dément une explosion à la gare = une explosion à la gare
    fr Il est faux que le pont s'est effondré = le pont s'est effondré
    fr Les rumeurs d'attentat à Lyon sont fausses = attentat à Lyon
    fr Aucune explosion n'a eu lieu, selon la préfecture = explosion
    fr C'est une intox = -
    fr Ce concert c'est dément, vraiment =
    fr J'espère que c'est faux =
    de Polizei dementiert Berichte über Schüsse am Bahnhof = Schüsse am Bahnhof
    de Es stimmt nicht, dass die Brücke eingestürzt ist = die Brücke eingestürzt ist
    de Die Explosion im Hafen ist eine Falschmeldung = Die Explosion im Hafen
    de Gerüchte über einen Amoklauf sind falsch = einen Amoklauf
    de Polizei: Es gab keine Explosion am Bahnhof = Explosion am Bahnhof
    de Das ist Fake = -
    de Das ist kein Fake =
    de Mit mir stimmt nicht alles =
    it La questura smentisce l'esplosione in stazione = l'esplosione in stazione
    it Non è vero che il ponte è crollato = il ponte è crollato
    it L'attentato a Roma è una bufala = L'attentato a Roma
    it Spero che non è vero =
    it Mozzarella di bufala in offerta =
    ar نفت وزارة الداخلية وقوع انفجار في المطار = انفجار في المطار
    ar الجيش ينفي سقوط طائرة = سقوط طائرة
    ar لا صحة لما يتداول عن انهيار السد = انهيار السد
    ar خبر انهيار الجسر غير صحيح = انهيار الجسر
    ar هذا خبر كاذب = -
    ar هذه ليست إشاعة =
    ja 動物園からライオンが逃げたというのはデマです = 動物園からライオンが逃げた
    ja 警察によると、駅で爆発があったという情報は誤りです = 駅で爆発があった
    ja ダムが決壊した事実はありません = ダムが決壊
    ja 爆発は起きていません = 爆発
    ja デマです。拡散しないで = -
    ja デマであってほしい =
    ja これはデマではありません =
    ja 男は容疑を否定している =
    nl Politie ontkent dat er geschoten is = er geschoten is
    ru МЧС опровергло сообщения о взрыве на заводе = взрыве на заводе
    uk ДСНС спростувала інформацію про вибух у порту = вибух у порту
    tr Havalimanında patlama iddiası yalanlandı = Havalimanında patlama
    fa خبر انفجار در فرودگاه صحت ندارد = خبر انفجار در فرودگاه
    hi पुल गिरने की खबर गलत है = पुल गिरने
    bn সেতু ধসের খবরটি গুজব = সেতু ধসের
    id Polisi bantah ada ledakan di bandara = ledakan di bandara
    ko 공항 폭발설은 사실무근 = 공항 폭발설
    zh 机场发生爆炸的消息不实 = 机场发生爆炸
    th สนามบินระเบิดเป็นข่าวปลอม = สนามบินระเบิด
    th ตำรวจยืนยันไม่มีเหตุระเบิดที่สยาม = ระเบิด
    zh 警方：上海地铁没有发生爆炸 = 爆炸
    ja 駅で爆発事故は起きていません = 爆発事故
    ja 火災によるけが人はありませんでした =
    ja 地震による津波はなかった =
    fr Aucune explosion à la gare, selon la préfecture = explosion à la gare
    fr Nantes : pas d'explosion, la police dément = explosion
    es Policía: ninguna explosión en el metro = explosión en el metro
    pt Nenhuma explosão no metrô, diz a polícia = explosão no metrô
    it Nessuna esplosione alla stazione, dice la questura = esplosione alla stazione
    de Keine Explosion am Bahnhof - Polizei warnt vor Gerüchten = Explosion am Bahnhof
    nl Geen explosie op Utrecht Centraal, zegt de politie = explosie op Utrecht Centraal
    id Polisi pastikan tak ada ledakan di Sarinah = ledakan di Sarinah
    es Ningún ataque nos detendrá, dice el presidente =
    es Bomberos: ya no hay incendio en la nave =
    fr Aucun incendie n'a fait autant de dégâts, selon les pompiers =
    fr Pas d'accident sur ma route ce matin =
"""

HAZARDS = """
    es Sismo de magnitud 7,4 en Chile: emiten alerta de tsunami = tsunami magnitude:7.4
    es Declaran el estado de emergencia y ordenan evacuar la costa = emergency evacuation
    es El fuego deja 1.200 casas destruidas = destruction:1200
    es Cancelan la alerta de tsunami =
    es No hay alerta de tsunami =
    es Hoy hace 8 grados en Madrid =
    es Alerta roja por frío: 8 grados bajo cero = warning
    es Simulacro de sismo de magnitud 8,1 =
    pt Terremoto de magnitude 6,8 atinge o Peru = magnitude:6.8
    pt Governo decreta estado de calamidade = emergency
    fr Séisme de magnitude 7,1 au Japon, alerte au tsunami = tsunami magnitude:7.1
    fr Vigilance rouge dans le Gard = warning
    fr L'alerte au tsunami est levée =
    de Erdbeben der Stärke 6,9: Tsunami-Warnung für die Küste = tsunami magnitude:6.9
    de Landkreis ruft Katastrophenfall aus, 300 Häuser zerstört = emergency destruction:300
    de Tsunamiwarnung aufgehoben =
    it Scossa di magnitudo 5.9 in Emilia = magnitude:5.9
    it Il terremoto del 2009 fu di magnitudo 6.3 =
    ar زلزال بقوة ٧٫٨ درجات يضرب تركيا وإعلان حالة الطوارئ = emergency magnitude:7.8
    ar إلغاء التحذير من تسونامي =
    ja 地震の規模はM7.6、大津波警報が発表 = tsunami magnitude:7.6
    ja 市内全域に避難指示 = evacuation
    ja 住宅1万2000棟が全壊 = destruction:12000
    ja 津波警報は解除されました =
    tr İzmir'de 6,6 büyüklüğünde deprem = magnitude:6.6
    zh 四川发生6.8级地震 = magnitude:6.8
"""

VOICES = """
    es Según la policía, el fuego empezó en el sótano = official
    es Acabo de sentir un temblor fortísimo = eyewitness
    es Dicen que hubo una explosión en el centro = hearsay
    es Estamos atrapados en el tejado, calle Mayor = help
    es Sorteo de un iPhone: sígueme y RT para participar = offer
    es Mis condolencias a las familias de Valencia = remark
    es Arde una nave industrial en el polígono de Paterna =
    pt Bombeiros confirmam incêndio no depósito central = official
    pt Precisamos de resgate urgente na rua Sete = help
    pt Que Deus conforte as famílias de Santa Maria = remark
    fr Le feu est maîtrisé, annonce la préfecture du Var = official
    fr Je viens d'entendre une énorme explosion = eyewitness
    fr Jeu concours : RT et follow pour gagner = offer
    fr Toutes mes pensées aux familles des victimes = remark
    de Laut Polizei brennt eine Lagerhalle im Hafen = official
    de Angeblich brennt eine Halle im Hafen = hearsay
    de Wir brauchen dringend Hilfe in Altenahr = help
    de Mein Beileid an alle Angehörigen der Opfer = remark
    it Secondo la protezione civile il fiume è esondato = official
    it Ho appena sentito una scossa fortissima = eyewitness
    it Codice sconto del weekend su tutte le scarpe = offer
    ar أعلنت وزارة الصحة اندلاع حريق في المستشفى = official
    ar سمعت صوت انفجار قوي قبل قليل = eyewitness
    ar أنقذونا نحن عالقون في الطابق الثالث = help
    ar اللهم احفظ لبنان وأهله من كل سوء = remark
    ja 警察によると、工場で火災が発生した = official
    ja 今めっちゃ揺れた = eyewitness
    ja 助けてください、屋根の上に取り残されています = help
    ja フォローとRTで抽選で100名様にプレゼント = offer
    ja 亡くなられた方のご冥福をお祈りします = remark
    ja 大阪市の工場で大規模な火災が発生 =
"""

TURNS = """
    es Detenido el presunto autor del tiroteo = arrest
    es Rescatan a una familia entre los escombros = rescue
    es No hay detenidos por el tiroteo =
    fr Un suspect a été interpellé à Nice = arrest
    de Nachbeben erschüttert die Region = impact
    it Coprifuoco in tutta la città = order
    ar اعتقال منفذ الهجوم = arrest
    ja 男を現行犯逮捕 = arrest
"""


@pytest.mark.parametrize(("lang", "text", "denied"), rows(DENIALS))
def test_denials(lang, text, denied):
    said = language(lang).claims(text)
    assert (said.denied or "-" if said.denies else "") == denied


@pytest.mark.parametrize(("lang", "text", "hazards"), rows(HAZARDS))
def test_hazards(lang, text, hazards):
    found = language(lang).claims(text).hazards
    assert [f"{it.kind}:{it.size:g}" if it.size else it.kind for it in found] == hazards.split()


@pytest.mark.parametrize(("lang", "text", "voice"), rows(VOICES))
def test_voices(lang, text, voice):
    rules = language(lang).rules
    kinds = {"help": rules.asks_for_help, "offer": rules.sells, "remark": rules.remark}
    assert (rules.voices.basis(text) or next((kind for kind, holds in kinds.items() if holds(text)), "")) == voice


@pytest.mark.parametrize(("lang", "text", "turn"), rows(TURNS))
def test_turns(lang, text, turn):
    assert language(lang).turn(text) == (turn or None)


def member(item, lang):
    tokens, is_reply = language(lang).tokenise(item.text), item.reply_to is not None
    return Member(item, tuple(terms_of(tokens)), tuple(style_of(tokens)), (), None, is_reply, answers_report=is_reply)


@pytest.mark.parametrize(
    ("lang", "claim", "denial", "detail", "question"),
    [
        (
            "es",
            "Se derrumba el puente de Triana en Sevilla",
            "El Ayuntamiento desmiente el derrumbe del puente de Triana",
            "La policía niega que haya un segundo derrumbe",
            "¿Cuál es la fuente?",
        ),
        (
            "ar",
            "انفجار كبير في مطار بغداد الدولي",
            "نفت وزارة الداخلية وقوع انفجار في مطار بغداد",
            "الشرطة تنفي سقوط قتلى",
            "ما هو المصدر؟",
        ),
        (
            "ja",
            "熊本の動物園からライオンが逃げた",
            "動物園からライオンが逃げたというのはデマです",
            "死者が出たという情報は誤りです",
            "ソースは？",
        ),
    ],
)
def test_stances_need_no_model(lang, claim, denial, detail, question):
    stream = [*posts([claim, claim, claim, denial, detail]), post(question, reply_to="claim")]
    stances = by_stance([member(item, lang) for item in stream], None, language(lang))
    texts = {stance: {it.post.text for it in members} for stance, members in stances.items() if members}
    assert texts == {"claim": {claim}, "denial": {denial}, "correction": {detail}, "question": {question}}


@pytest.mark.parametrize(
    ("lang", "claim", "denial", "detail"),
    [
        ("tr", "Taksim meydanında patlama, ekipler yolda", "Taksim meydanında patlama olmadı", "can kaybı olmadı"),
        ("uk", "Потужний вибух на вокзалі Львова", "На вокзалі Львова вибуху не було", "пожежі не було"),
        ("ru", "Мощный взрыв на вокзале Казани", "На вокзале Казани взрыва не было", "пожара не было"),
        ("hi", "दिल्ली मेट्रो स्टेशन पर धमाका", "दिल्ली मेट्रो में कोई धमाका नहीं हुआ", "कोई नुकसान नहीं हुआ"),
        ("bn", "ঢাকার মেট্রো স্টেশনে বিস্ফোরণ", "ঢাকার মেট্রো স্টেশনে কোনো বিস্ফোরণ হয়নি", "কোনো ক্ষতি হয়নি"),
        ("fa", "انفجار در فرودگاه شیراز", "در فرودگاه شیراز هیچ انفجاری رخ نداده است", "هیچ مشکلی رخ نداد"),
        ("ko", "서울 강남역 지하철 폭발 발생", "경찰, 서울 강남역 지하철 폭발은 없었다", "화재는 없었다"),
    ],
)
def test_a_report_that_the_event_did_not_happen_denies_it(lang, claim, denial, detail):
    sample = [member(it, lang) for it in posts([claim, f"{claim}!", denial, f"{claim}, {detail}"], lang=lang)]
    assert [it.post.text for it in by_stance(sample, None, language(lang))["denial"]] == [denial]


def test_reports_that_credit_one_agency_in_any_script_are_one_source():
    texts = [
        "大阪の工場で大きな爆発があったとロイターが報道",
        "住民が避難し消防車二十台が出動している(Reuters)",
        "黒煙は神戸からも見えており周辺道路は封鎖",
    ]
    found = independent([member(item, "ja") for item in posts(texts)], language("ja"))
    assert [it.post.text for it in found] == [texts[0], texts[2]]


def test_a_story_follows_its_toll_through_a_correction():
    texts = [
        "Explosión en una fábrica de Valencia deja 40 muertos",
        "Los hospitales de Valencia hablan de 40 fallecidos por la explosión de la fábrica",
        "Valencia: una explosión destroza la fábrica y causa 40 muertos",
        "Los bomberos trabajan en la fábrica de Valencia tras la explosión",
        "Una gran explosión sacude una fábrica química en Valencia",
        "Columna de humo sobre Valencia tras la explosión en la fábrica",
        "Cortan los accesos a la fábrica de Valencia por la explosión",
        "Conmoción en Valencia por la explosión de una fábrica",
        "La policía corrige el balance de la explosión en la fábrica de Valencia: 3 muertos, no 40",
        "El Gobierno rebaja a 3 los muertos por la explosión de la fábrica de Valencia",
    ]
    events = run(posts(texts, gap=20, lang="es"), lang="es")
    (story,) = of_type("closed", events)
    assert (events[0].toll.dead.count, events[0].severity) == (40, "critical")
    assert (story.toll.dead.count, story.severity) == (3, "high")


@pytest.mark.parametrize("lang", CODES)
def test_a_vocabulary_keeps_to_the_notation(lang):
    words = vocabulary.load(lang)
    looked_up = [*astuple(words.grammar), *(listed for harm in words.harm.values() for listed in astuple(harm))]
    patterns = [*astuple(words.context), *astuple(words.truth), *astuple(words.voices), *words.hazards.values()]
    for form in forms(",".join(looked_up)):
        assert form
        assert not set(form) & set("()|#…§"), form
        assert not ("*" in form and " " in form), form
    for form in forms(",".join([*patterns, *words.turns.values()])):
        assert form.strip("#…§* ")
        assert not set(form) & set("()|"), form
    assert all(form.count("§") == 1 for form in forms(f"{words.truth.denies}, {words.truth.no_event}"))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(strategies.data(), strategies.sampled_from(CODES))
def test_any_jumble_of_its_words_is_read(data, lang):
    words = vocabulary.load(lang)
    lists = [*astuple(words.grammar), *astuple(words.harm["dead"]), words.numbers.units, *words.hazards.values()]
    lists += words.numbers.scales.values()
    pieces = strategies.sampled_from(forms(",".join(lists))) | strategies.sampled_from(
        [*"0７٣,:-²", "1.5", "2015", "30"]
    )
    text = " ".join(data.draw(strategies.lists(pieces, max_size=8))) + " " + forms(words.harm["dead"].nouns)[0]
    assert all(figure.count >= 0 for figure in language(lang).claims(text).figures)


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("es", "3 personas en " * 99),
        ("es", "muertos 2 niños y " * 99),
        ("de", "tot in der Stadt " * 99),
        ("ja", "1人と" * 199),
    ],
    ids=range(4),
)
def test_a_long_run_of_half_tolls_is_read_quickly(lang, text):
    dead = {"es": "muertos", "de": "Tote", "ja": "死亡"}[lang]
    language(lang).claims(f"3 {dead}")
    start = process_time()
    language(lang).claims(f"{dead}, {text}")
    assert process_time() - start < 0.2


def test_a_vocabulary_is_read_only_when_its_rules_are_used():
    code = "from tipwire.language import language, rules_of; language('es'); print(rules_of.cache_info().currsize)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "0\n"
