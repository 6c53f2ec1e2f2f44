"""A text finds the claim that it repeats, and no other. The claims and texts are invented."""

import pytest

from tipwire.core.events import FactCheck
from tipwire.factchecks.index import FactChecks

WALRUS = FactCheck(
    "walrus", "A trained walrus sank the Oban ferry by biting through its hull.", "Did a Walrus Sink the Oban Ferry?"
)
ENGLISH = [
    WALRUS,
    FactCheck("mayor", "Mayor Edith Quill banned umbrellas from all public parks in Dunmore."),
    FactCheck("garlic", "Garlic cures measles."),
    FactCheck("kettle", "The Brio kettle causes hiccups in children."),
    FactCheck("flat", "The Earth is flat."),
]
REPEATED = "OMG a walrus bit through the hull of the Oban ferry and sank it!! Who trained it?"
OTHERS = {  # a claim, a text that repeats it, and one that does not
    "pt": (
        "A prefeitura de Olinda vai cobrar uma taxa de quem tiver mais de dois gatos em casa",
        "Absurdo! Prefeitura de Olinda cobra taxa de quem tem mais de dois gatos em casa, compartilhem",
        "A prefeitura de Olinda vai abrir mais uma escola para quem mora em frente da praia",
    ),
    "ru": (
        "Мэрия Твери запретила жителям кормить голубей на городских площадях",
        "Срочно: в Твери мэрия запретила кормить голубей на площадях, жители возмущены",
        "Мэрия Твери открыла новую школу на окраине города",
    ),
    "ar": (
        "بلدية صيدا تمنع السكان من إطعام الحمام في الساحات العامة",
        "عاجل: بلدية صيدا تمنع إطعام الحمام في الساحات العامة والسكان غاضبون",
        "بلدية صيدا تفتتح مدرسة جديدة في المدينة",
    ),
    "zh": (
        "苏州市政府禁止居民在广场上喂鸽子",
        "快转发！苏州市政府下周起禁止居民在广场喂鸽子了",
        "苏州市政府今天宣布新建三所小学",
    ),
    "ja": (
        "金沢市が公園でのハトの餌やりに罰金十万円を科すと発表した",
        "【拡散希望】金沢市、公園でハトの餌やりをすると罰金十万円と発表",
        "金沢市が新しい小学校を来年開校すると発表した",
    ),
    "ko": (
        "전주시가 광장에서 비둘기에게 먹이를 주는 시민에게 벌금을 부과한다",
        "속보 전주시, 광장서 비둘기 먹이 주는 시민에 벌금 부과",
        "전주시가 내년에 새로운 초등학교를 연다고 밝혔다",
    ),
    "th": (
        "เทศบาลลำปางห้ามประชาชนให้อาหารนกพิราบในสวนสาธารณะ",
        "ด่วน เทศบาลลำปางประกาศห้ามประชาชนให้อาหารนกพิราบในสวนสาธารณะแล้ว",
        "เทศบาลลำปางเปิดโรงเรียนแห่งใหม่ในปีหน้า",
    ),
}
ALL = ENGLISH + [FactCheck(lang, claim) for lang, (claim, _, _) in OTHERS.items()]


def found(text, checks=ALL):
    return [check.id for check in FactChecks(checks).matches(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (REPEATED, "walrus"),
        ("#ObanFerry sunk by #TrainedWalrus, hull bitten https://t.co/x", "walrus"),
        ("So @EdithQuill is banning umbrellas in Dunmore's parks now", "mayor"),
        ("BREAKING: garlic cures measles", "garlic"),
        ("the earth is FLAT", "flat"),
        ("Dunmore banned umbrellas", "mayor"),
        ("Kettles cause hiccups", "kettle"),
        ("The weather stayed mild, and the market opened late on Tuesday. " * 15 + REPEATED, "walrus"),
        ("\ud83d " + REPEATED, "walrus"),
    ],
)
def test_a_repeated_claim_is_found(text, expected):
    assert found(text) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "🙂 !!",
        "Is this true?",
        "Oban ferry",
        "Mayor Edith Quill",
        "Dunmore banned bicycles",
        "Public parks in Dunmore",
        "Mayor Edith Quill opened a library on Tuesday",
        "The Oban ferry leaves at nine tomorrow",
        "Flat for rent, the best view on earth, two bedrooms and a garden",
        "See https://news.example/trained-walrus-sank-oban-ferry-biting-hull",
        "Umbrellas in parks! — Mayor Edith Quill, Dunmore (@quill) May 3, 2021",
    ],
)
def test_a_vague_or_other_text_finds_nothing(text):
    assert found(text) == []


@pytest.mark.parametrize("lang", OTHERS)
@pytest.mark.parametrize("alone", [True, False])
def test_other_languages(lang, alone):
    claim, repeated, other = OTHERS[lang]
    checks = [FactCheck(lang, claim)] if alone else ALL
    assert found(repeated, checks) == [lang]
    assert found(other, checks) == []


def test_a_few_unrelated_claims_leave_the_score_alone():
    filler = [FactCheck(str(n), f"The council of district {n} has raised the price of bread.") for n in range(50)]
    alone = FactChecks([WALRUS]).matches(REPEATED)
    assert 0.5 < alone[0].score <= 1
    assert FactChecks([*filler, WALRUS]).matches(REPEATED) == alone


def test_the_best_three_of_a_much_checked_claim():
    looser = FactCheck("looser", "A video from last winter shows a trained walrus biting the hull of the Oban ferry.")
    copies = [FactCheck(str(number), WALRUS.claim, WALRUS.title) for number in range(20)]
    assert found(REPEATED, [looser, WALRUS]) == ["walrus", "looser"]
    assert found(REPEATED, [looser, *copies]) == ["0", "1", "2"]


def test_claims_without_words():
    assert found(REPEATED, [FactCheck("1", "?"), FactCheck("2", "The")]) == []
    assert found(REPEATED, [FactCheck("1", "?", WALRUS.claim)]) == ["1"]
