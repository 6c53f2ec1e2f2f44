import pytest

from tipwire.language import language
from tipwire.language.claims import NO_CLAIMS

claims, believes = language("en").claims, language("en").rules.believes
turn, remark = language("en").turn, language("en").remark


def totals(text):
    return {it.kind: it.count for it in claims(text).figures if it.count and not (it.partial or it.implied)}


DEAD = {
    "At least 1,200 people feared dead": 1200, "15 children killed": 15, "12 police officers killed": 12,
    "25 people found dead": 25, "Twenty people killed": 20, "Dozens killed": 24, "death toll: 25": 25,
    "Death toll in 7.1 quake climbs to 300": 300, "Storm kills nearly 200": 200, "2000 dead": 2000, "50+ dead": 50,
    "Between 3 and 5 firefighters killed": 3,
    "Flood claims 40 lives": 40, "No one killed": None, "Crash kills 12-year-old": None, "Man aged 85 died": None,
    "Magnitude 6.8 killed the power": None, "Flight 370 passengers dead": None, "COVID 19 deaths rise": None,
    "500 pigs killed": None, "2 defenders killed us": None, "3 strikers killed our hopes": None,
    "4 soldiers killed US says": 4, "The quake in 2009 killed many": None,
}  # fmt: skip


@pytest.mark.parametrize(("text", "dead"), DEAD.items())
def test_tolls_are_counts_of_people(text, dead):
    assert totals(text).get("dead") == dead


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
    assert totals(text).get("injured") == injured


@pytest.mark.parametrize("text", ["Blast kills three and wounds 12", "3 dead,12 injured"])
def test_the_dead_and_the_injured_are_told_apart(text):
    assert totals(text) == {"dead": 3, "injured": 12}


@pytest.mark.parametrize(
    ("text", "refutes", "denies"),
    [
        ("The collapse is a hoax spread by bots", True, True),
        ("Reports are false according to police", True, True),
        ("Mayor denies reports of a collapse", True, True),
        ("Company denies wrongdoing", False, False),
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


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("A man was killed when the wall fell", [("dead", 1)]),
        ("Twenty-three people have died and two dozen are hurt", [("dead", 23), ("injured", 24)]),
        ("1.2 million displaced, 300 unaccounted for", [("displaced", 1200000), ("missing", 300)]),
        ("Fire forces 140k to evacuate", [("displaced", 140000)]),
        ("4,000 are in shelters, and 900 left homeless", [("displaced", 4000), ("displaced", 900)]),
        ("Divers find 6 bodies in the ferry", [("dead", 6)]),
        ("Three people shot at the fair", [("injured", 3)]),
        ("Gunman shoots dead 4, wounding 9", [("dead", 4), ("injured", 9)]),
        ("5 killed 12 injured in pile-up", [("dead", 5), ("injured", 12)]),
        ("Dead: 4 Injured: 12", [("dead", 4), ("injured", 12)]),
        ("2 gunmen killed 12 people", [("dead", 12)]),
        ("Two soldiers and three civilians killed", [("dead", 5)]),
        ("Mine blast kills 2 guards and 3 miners", [("dead", 5)]),
        ("12 people, including 2 children, were killed", [("dead", 12)]),
        ("No injuries reported after the derailment", [("injured", 0)]),
        ("Police raise mall shooting toll to 2 dead", [("dead", 2)]),
        ("Third person dies after the blast", [("dead", 3)]),
        ("3 dead, not 40", [("dead", 3)]),
        ("Worst quake since 1976 kills 48", [("dead", 48)]),
        ("12 killed at a market, two years after a blast there killed 80", [("dead", 12)]),
    ],
)
def test_figures(text, counts):
    assert [(figure.kind, figure.count) for figure in claims(text).figures] == counts


@pytest.mark.parametrize(
    "text",
    [
        "The shooting comes a year after an attack in Ohio which killed 14",
        "It falls on the anniversary of the attack that killed 14",
        "In 2005, 52 people were killed here",
        "Last month a flood killed 30",
        "The storm could kill thousands",
        "Death toll may reach 900",
        "Plant closure kills 500 jobs",
        "200 cattle dead",
        "90 people die on the roads every day",
        "That cat has ten lives",
        "Top 5 Dead or Alive",
        "Driver killed his engine",
        "40 homes evacuated",
        "Reports of 40 dead are false",
        "I hope no one was hurt",
    ],
)
def test_what_is_no_current_toll(text):
    assert claims(text).figures == ()


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("60 to 70 dead", "upper", 70),
        ("2 to 3 million displaced", "count", 2000000),
        ("Dozens missing", "vague", "dozens"),
        ("30 feared dead", "certainty", "estimated"),
        ("30 dead", "certainty", "stated"),
        ("Coroner confirms 3 dead", "certainty", "confirmed"),
        ("Blast kills 3 police", "certainty", "stated"),
        ("Death toll revised down to 3", "corrects", True),
        ("3 dead, not 40", "corrects", True),
        ("Death toll rises to 3", "corrects", False),
        ("3 more dead", "partial", True),
        ("Another 3 killed", "partial", True),
        ("9 dead, including 2 children", "partial", True),
        ("4 nurses among the dead", "partial", True),
        ("2 Americans killed", "partial", True),
        ("Suspect shot dead", "partial", True),
        ("More than 9 dead", "partial", False),
        ("6 children killed", "who", "children"),
        ("Officer killed at the depot", "implied", True),
        ("Leeds is calm. But 40 died in York; roads are shut", "clause", "40 died in York"),
    ],
)
def test_what_is_known_of_a_figure(text, field, value):
    assert getattr(claims(text).figures[-1], field) == value


@pytest.mark.parametrize(
    ("text", "hazards"),
    [
        ("Magnitude 7.7 quake triggers tsunami warning", {"tsunami": None, "magnitude": 7.7}),
        ("6.1 earthquake, no tsunami warning", {"magnitude": 6.1}),
        ("Tsunami warning for the coast has been lifted", {}),
        ("Tsunami warning drill at noon", {}),
        ("Tornado warning for Dale County", {"warning": None}),
        ("Governor declares state of emergency", {"emergency": None}),
        ("Mandatory evacuation, 2,000 homes destroyed", {"evacuation": None, "destruction": 2000}),
        ("Evacuation order cancelled", {}),
        ("2 homes destroyed", {}),
        ("The 9.0 earthquake in 2011 moved the coast", {}),
    ],
)
def test_hazards(text, hazards):
    assert {hazard.kind: hazard.size for hazard in claims(text).hazards} == hazards


@pytest.mark.parametrize(
    ("text", "denied"),
    [
        ("Police say there was no second gunman", "second gunman"),
        ("Reports of a blast at Dale Station are unfounded", "a blast at Dale Station"),
        ("We can confirm that no shots were fired", "shots were fired"),
        ("Contrary to reports, the dam is holding", "the dam is holding"),
        ("Army denies shelling the town", "shelling the town"),
        ("The bridge collapse is a hoax", "The bridge collapse"),
        ("This is fake", ""),
    ],
)
def test_what_is_denied(text, denied):
    assert (claims(text).denies, claims(text).denied) == (True, denied)


@pytest.mark.parametrize(
    "text",
    [
        "Suspect denied bail",
        "Driver denies charges",
        "Access denied",
        "This has never happened before",
        "Some people still deny climate change",
        "Police say there were no injuries",
    ],
)
def test_what_denies_no_report(text):
    assert not claims(text).denies


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Curfew lifted in Dale", "order"),
        ("Dale airport closed until Friday", "order"),
        ("Two men arrested over the fire", "arrest"),
        ("Gunman named as a former guard", "arrest"),
        ("Both missing workers found alive", "rescue"),
        ("Mayor says the water is safe", "statement"),
        ("Toll revised down to 3", "correction"),
        ("Storm makes landfall near Dale", "impact"),
        ("Storm expected to make landfall", None),
        ("No arrests so far", None),
        ("The river is very high", None),
    ],
)
def test_turns(text, kind):
    assert turn(text) == kind


@pytest.mark.parametrize(
    ("text", "is_remark"),
    [
        ("Video from Dale", True),
        ("Latest on the Dale floods", True),
        ("I'm watching Dale Floods", True),
        ("Praying for everyone in Dale tonight", True),
        ("Is the bridge in Dale still open?", True),
        ("Please donate to the Dale flood appeal", True),
        ("#dale #flood", True),
        ("River bursts its banks in Dale", False),
        ("Gunman arrested", False),
        ("At least 9 dead after the river floods Dale. So sad", False),
    ],
)
def test_remarks(text, is_remark):
    assert remark(text) == is_remark


def test_a_language_without_rules_claims_nothing():
    swedish, text = language("sv"), "2015 die Polizei: 3 dead?"
    assert (swedish.claims(text), swedish.turn(text), swedish.remark(text)) == (NO_CLAIMS, None, False)


@pytest.mark.parametrize(
    ("text", "denied"),
    [
        ("No explosion at Leipzig station, police say", "explosion at Leipzig station"),
        ("UPDATE: there was no shooting in the mall, according to officials", "shooting in the mall"),
        ("No injuries in Leipzig station explosion, police say", ""),
    ],
)
def test_a_headline_that_says_nothing_happened_is_a_denial(text, denied):
    assert language("en").claims(text).denied == denied
