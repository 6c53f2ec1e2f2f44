import pytest

from tipwire.language import language

claims, believes = language("en").claims, language("en").rules.believes

DEAD = {
    "At least 1,200 people feared dead": 1200, "15 children killed": 15, "12 police officers killed": 12,
    "25 people found dead": 25, "Twenty people killed": 20, "Dozens killed": 24, "death toll: 25": 25,
    "Death toll in 7.1 quake climbs to 300": 300, "Storm kills nearly 200": 200, "2000 dead": 2000, "50+ dead": 50,
    "Flood claims 40 lives": 40, "No one killed": None, "Crash kills 12-year-old": None, "Man aged 85 died": None,
    "Magnitude 6.8 killed the power": None, "Flight 370 passengers dead": None, "COVID 19 deaths rise": None,
    "500 pigs killed": None, "2 defenders killed us": None, "3 strikers killed our hopes": None,
    "4 soldiers killed US says": 4, "The quake in 2009 killed many": None,
}  # fmt: skip


@pytest.mark.parametrize(("text", "dead"), DEAD.items())
def test_tolls_are_counts_of_people(text, dead):
    assert dict(claims(text).tolls).get("dead") == dead


@pytest.mark.parametrize(
    ("text", "injured"),
    [
        ("4 turnovers hurt them", None),
        ("4 turnovers really hurt", None),
        ("3 defenders hurt the team", None),
        ("4 climbers hurt in a fall", 4),
        ("4 hurt, 2 of them badly", 4),
    ],
)
def test_those_who_hurt_others_are_not_the_injured(text, injured):
    assert dict(claims(text).tolls).get("injured") == injured


@pytest.mark.parametrize("text", ["Blast kills three and wounds 12", "3 dead,12 injured"])
def test_the_dead_and_the_injured_are_told_apart(text):
    assert claims(text).tolls == (("dead", 3), ("injured", 12))


@pytest.mark.parametrize(
    ("text", "refutes", "denies"),
    [
        ("The collapse is a hoax spread by bots", True, True),
        ("Reports are false according to police", True, True),
        ("Mayor denies reports of a collapse", True, True),
        ("Company denies wrongdoing", False, True),
        ("I was denied entry", False, False),
        ("I hope this is not true", False, False),
    ],
)
def test_denials(text, refutes, denies):
    assert (claims(text).refutes, claims(text).denies) == (refutes, denies)


@pytest.mark.parametrize(
    "text",
    [
        "This is not a hoax.",
        "It is real, not fake.",
        "People saying it's fake, come look",
        "I can't believe it, this is not real",
    ],
)
def test_affirming_and_grieving_are_not_denials(text):
    assert (believes(text), claims(text).denies) == (True, False)
