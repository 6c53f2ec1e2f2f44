"""Each post's language, and following many languages. The posts are model-written."""

import json
import shutil
from datetime import UTC, datetime

import msgspec
import numpy as np
import pytest
from py3langid.langid import MODEL_FILE, LanguageIdentifier

import tipwire
from tests.processes import command
from tests.streams import FERRY, deletion, of_type, post, posts, varied
from tipwire import Deletion, Post, Purge, Replay, Settings, TipwireError, models
from tipwire.cluster import Cluster
from tipwire.cluster.snapshot import unpack
from tipwire.filter import Filter
from tipwire.ingest.feed import Feed, languages_of
from tipwire.ingest.formats import bluesky, mastodon
from tipwire.ingest.formats.values import language
from tipwire.ingest.sources.feed import Bookmark
from tipwire.ingest.sources.x.rules import queries
from tipwire.language import SUPPORTED
from tipwire.language.detection import UNKNOWN, language_of, prose
from tipwire.language.detector import Detector
from tipwire.runtime.annotation import annotated

BRIDGE = {
    "en": "Police have closed the bridge after a lorry caught fire this morning",
    "es": "La policía ha cerrado el puente tras incendiarse un camión esta mañana",
    "pt": "A polícia fechou a ponte depois de um caminhão pegar fogo nesta manhã",
    "fr": "La police a fermé le pont après qu'un camion a pris feu ce matin",
    "de": "Die Polizei hat die Brücke gesperrt, nachdem ein Lastwagen in Brand geriet",
    "it": "La polizia ha chiuso il ponte dopo che un camion ha preso fuoco stamattina",
    "nl": "De politie heeft de brug afgesloten nadat vanochtend een vrachtwagen vlam vatte",
    "ru": "Полиция перекрыла мост после того, как утром загорелся грузовик",
    "uk": "Поліція перекрила міст після того, як уранці загорілася вантажівка",
    "tr": "Polis bu sabah bir kamyonun alev alması üzerine köprüyü kapattı",
    "ar": "أغلقت الشرطة الجسر بعد اشتعال النار في شاحنة صباح اليوم",
    "fa": "پلیس پس از آتش گرفتن یک کامیون در صبح امروز پل را بست",
    "hi": "आज सुबह एक ट्रक में आग लगने के बाद पुलिस ने पुल बंद कर दिया",
    "bn": "আজ সকালে একটি ট্রাকে আগুন লাগার পর পুলিশ সেতুটি বন্ধ করে দিয়েছে",
    "id": "Polisi menutup jembatan setelah sebuah truk terbakar tadi pagi",
    "ja": "今朝トラックが炎上したため、警察は橋を通行止めにしました",
    "ko": "오늘 아침 트럭에 불이 나 경찰이 다리를 통제했습니다",
    "zh": "今天早上一辆卡车起火后，警方封闭了这座桥",
    "th": "ตำรวจปิดสะพานหลังรถบรรทุกเกิดไฟไหม้เมื่อเช้านี้",
}
POLISH = "Policja zamknęła most po tym, jak dziś rano zapaliła się ciężarówka"
SPANISH = [
    "Explosión en una fábrica de Valencia deja 30 muertos, según la policía",
    "Al menos 30 muertos tras la explosión en una fábrica de Valencia",
    "Valencia: la explosión en una fábrica causa 30 muertos y 80 heridos",
    "Los bomberos confirman 30 muertos por la explosión de la fábrica de Valencia",
    "Última hora: explosión en una fábrica de Valencia, hay 30 muertos",
] * 2
GERMAN = [
    "Zug bei Kassel entgleist: Polizei meldet zwölf Tote und viele Verletzte",
    "Zwölf Tote, nachdem ein Zug bei Kassel entgleist ist, sagt die Polizei",
    "Eilmeldung: Bei Kassel ist ein Zug entgleist, es gibt zwölf Tote",
    "Feuerwehr bestätigt zwölf Tote, Zug am Morgen bei Kassel entgleist",
    "Kassel: Zug entgleist, mindestens zwölf Tote und Dutzende Verletzte",
] * 2


def mixed():
    """Three events in three languages, with no tags."""
    return posts([text for texts in zip(FERRY, SPANISH, GERMAN, strict=True) for text in texts], gap=2)


def lanes(records, lang="all", feed=None):
    """The languages of the lanes that each record went to."""
    messages = list((feed or Feed("f", lang, 60)).extend(records))
    return [[message.lane[2:] for message in messages if message.body is record] for record in records]


def opened(events):
    return sorted(event.lane.rpartition("/")[2] for event in of_type("opened", events))


def written(path, records):
    path.write_bytes(msgspec.json.Encoder().encode_lines(records))
    return path


def test_every_supported_language_is_detected_and_has_a_lane():
    assert lanes(posts([BRIDGE[code] for code in SUPPORTED])) == [[code] for code in SUPPORTED]


def test_the_compiled_loop_scores_as_the_library_does():
    ours, theirs = Detector(), LanguageIdentifier.from_model_file(MODEL_FILE)
    for text in map(str.lower, [BRIDGE["en"] * 3, BRIDGE["ja"], POLISH]):
        expected = (theirs._raw_score(text.encode()) - theirs.nb_pc) / np.sqrt(len(text.encode()))
        assert ours.likelihoods(text) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("text", ["", "12:30 😂", "@someone https://example.org/a", "lol", "\ud800"])
def test_a_text_that_tells_nothing_has_no_language(text):
    assert language_of(prose(text)) == UNKNOWN


@pytest.mark.parametrize(
    ("tag", "code"),
    [
        ("English", "en"), (" ESPAÑOL ", "es"), ("espanol", "es"), ("Brazilian Portuguese", "pt"), ("日本語", "ja"),
        ("Chinese (Simplified)", "zh"), ("Bahasa Indonesia", "id"), ("in", "id"), ("iw", "he"), ("deu", "de"),
        ("pt_BR", "pt"), ("ckb", "ckb"), ("jp", "ja"), ("nb-NO", "no"), ("fil", "tl"),
    ],
)  # fmt: skip
def test_names_and_old_codes_are_read_in_files_and_options(tag, code):
    assert (language(tag), languages_of([tag])) == (code, [code])


@pytest.mark.parametrize("tag", ["und", "Undetermined", "Not known", "qme", "?"])
def test_a_tag_that_names_no_language_leaves_it_to_detection(tag, tmp_path):
    (path := tmp_path / "a.csv").write_text(f"date,text,language\n2026-05-04T12:00Z,{BRIDGE['fr']},{tag}", "utf-8")
    assert [item.lang for item in annotated(tipwire.read_posts(path), Settings())] == ["fr"]


@pytest.mark.parametrize(
    ("text", "tags", "code"),
    [
        (FERRY[0], ["tr"], "en"),
        (FERRY[0], ["de", "en"], "en"),
        (FERRY[0], ["gsw"], "en"),
        (BRIDGE["de"], ["gsw"], "gsw"),  # which the detector does not know
        (BRIDGE["ja"], ["en"], "ja"),
        (POLISH, ["pl"], "pl"),
        ("Hamburg", ["de"], "de"),
        ("🔥", ["pt-BR"], "pt"),
    ],
)
def test_the_tags_of_bluesky_and_mastodon_are_only_a_hint(text, tags, code):
    commit = {"collection": "app.bsky.feed.post", "rkey": "1", "record": {"text": text, "langs": tags}}
    event = {"did": "did:plc:a", "time_us": 1_790_000_000_000_000, "commit": commit}
    status = {"id": 1, "created_at": "2026-05-04T12:00:00Z", "account": {"acct": "a"}, "content": text}
    assert bluesky.Screen().parse_v1(json.dumps(event).encode())[0].lang == code
    assert mastodon.parse_status(json.dumps(status | {"language": tags[0]}).encode())[0].lang == code


def test_twitters_tag_is_believed():
    assert lanes([post(FERRY[0], lang="fr")]) == [["fr"]]


def test_what_is_unsure_goes_to_the_streams_main_language():
    unsure = ["Real Madrid 2 Barcelona 1", "Obama in Berlin", "Tsunami alert: Chile", "😱😱"]
    assert lanes(posts(FERRY + unsure))[-4:] == [["en"]] * 4
    assert lanes(posts(SPANISH * 2 + unsure[::3]))[-2:] == [["es"]] * 2


def test_short_replies_reposts_and_edits_go_with_their_parent():
    parent = post(BRIDGE["de"])
    followers = [
        post("@user1 oh no!", reply_to=parent.id),
        post("RIP", lang="et", quote_of=parent.id),
        post("", repost_of=parent.id),
        post("Update", edit_of=parent.id),
    ]
    assert lanes([parent, *followers, post(BRIDGE["es"], reply_to=parent.id)]) == [["de"]] * 5 + [["es"]]


def test_a_repost_finds_an_original_that_is_no_longer_remembered(monkeypatch):
    monkeypatch.setattr("tipwire.ingest.languages.REMEMBERED", 1)
    german, french = posts([BRIDGE["de"], BRIDGE["fr"]])
    repost = post("", 2, repost_of=german.id)
    assert lanes([german, french, repost, deletion(repost, 3)])[2:] == [["en", "de"]] * 2


def test_a_deletion_reaches_the_reposts_of_a_post_that_was_never_seen():
    assert lanes([post(BRIDGE["fr"], repost_of="old"), Deletion("old"), Purge("user")])[1:] == [["en", "fr"]] * 2


def test_after_a_restart_every_lane_may_hold_a_post():
    feed, repost = Feed("f", "en,fr", 60), post("", repost_of="old")
    feed.resume(9, repost.created_at.timestamp())
    assert lanes([repost, Deletion("old")], feed=feed) == [["en", "fr"]] * 2


def test_a_language_that_the_detector_does_not_know_takes_the_untagged_posts():
    assert lanes([post("ሰላም ከመይ ኣለኹም ሎሚ ንግሆ"), post(FERRY[0]), post(POLISH, lang="pl")], "ti,en") == [
        ["ti"],
        ["en"],
        [],
    ]


@pytest.mark.parametrize(
    ("texts", "followed"),
    [(SPANISH + FERRY[:5], "es"), ([POLISH] * 3, "pl"), (SPANISH + GERMAN + FERRY[:2], "en"), (["😱"], "en")],
)
def test_with_no_language_given_that_of_most_posts_is_followed(texts, followed):
    assert list(Replay(posts(texts)).missing_models) == [followed]


def test_the_summary_says_what_was_followed_and_left_out(tmp_path):
    path = written(tmp_path / "a.jsonl", posts([*SPANISH, FERRY[0], FERRY[1], POLISH]))
    said = " ".join(command("replay", path).stderr.split())
    assert "Followed Spanish, the language of most posts. Left out 3 posts in other languages (en 2, pl 1)" in said
    said = " ".join(command("replay", path, "--lang", "ALL").stderr.split())
    assert "Followed 2 languages (es 10, en 2). Left out 1 post in other languages (pl 1)" in said


def test_all_is_replayed_and_evaluated(tmp_path):
    stream = mixed()
    path = written(tmp_path / "a.jsonl", stream)
    assert opened(tipwire.replay(path, lang="all")) == ["de", "en", "es"]
    (labels := tmp_path / "a.csv").write_text("id,event\n" + "".join(f"{p.id},{n % 3}\n" for n, p in enumerate(stream)))
    assert tipwire.evaluate(path, labels, lang="all")["f1"] > 0.9


def test_all_is_watched_recorded_and_resumed(tmp_path):
    stream = [msgspec.structs.replace(item, created_at=datetime.now(UTC)) for item in mixed()]
    events = []
    for part in stream[:4], stream[4:]:
        with tipwire.Watch(part, db=tmp_path / "w.db", port=None, lang="all", record=tmp_path / "r.jsonl") as run:
            events += run
    assert opened(events) == ["de", "en", "es"]
    assert of_type("opened", tipwire.replay(tmp_path / "r.jsonl")) == of_type("opened", events)
    assert opened(tipwire.replay(tmp_path / "r.jsonl", lang="Spanish")) == ["es"]


def test_all_includes_the_languages_that_the_user_has_a_filter_for(tmp_path):
    for code in "pl", "sv", "my old models":
        (tmp_path / code).mkdir()
    for code in "pl", "my old models":
        shutil.copy(models.find("filter", "en", ""), tmp_path / code)
    assert Replay([], lang="all", settings={"MODEL_FOLDER": str(tmp_path)}).feed.languages == [*SUPPORTED, "pl"]


def test_all_fits_in_xs_queries_and_in_a_bookmark_on_kafka():
    (query,) = queries(["flood"], languages_of("all"), 512)
    assert query.count("lang:") == len(SUPPORTED) + 1
    assert all(f"lang:{code}" in query for code in ("in ", "zh-CN", "zh-TW"))
    name = "n" * 100
    every = tuple(Feed(name, "all", 60).lanes)
    bookmark = Bookmark(source="x", feed=name, lanes=every, followed=every, cursor="c" * 1000)
    assert len(bookmark.encode()) < 4096
    assert Bookmark.decode(bookmark.encode(), "x", name) == bookmark


def test_all_is_no_language_for_check():
    with pytest.raises(TipwireError, match="language code"):
        tipwire.check(FERRY[0], lang="all")


def test_a_lanes_state_grows_with_its_use():
    def rows_saved(count):
        cluster, stream = Cluster(Settings()), varied(count, gap=1)
        messages = Feed("f", "all", 60).extend(msgspec.structs.replace(item, lang="en") for item in stream)
        cluster.process(Filter(Settings(min_news_to_join=0)).process(messages))
        ((_, state),) = unpack(cluster.snapshot())
        return len(state.arrays["profiles"]) + len(state.arrays["ring_posts"])

    assert rows_saved(200) == 20 * rows_saved(10)


def test_an_idle_lane_gets_no_ticks_and_has_no_state():
    feed = Feed("f", "all", 60)
    assert {message.lane for message in feed.extend(posts(FERRY, gap=100))} == {"f/en"}
    feed.resume(feed.seq, feed.clock.now)
    messages = list(feed.extend(posts(FERRY, start=1000, gap=100)))
    cluster = Cluster(Settings())
    cluster.process(Filter(Settings()).process(messages))
    assert {message.lane for message in messages if not isinstance(message.body, Post)} == set(feed.lanes)
    assert list(cluster.live_stories()) == ["f/en"]
