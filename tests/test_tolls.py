"""What a story says must be true and current: its toll, severity, headline, links and timeline."""

from pathlib import Path

import pytest

from tests.streams import FERRY, RATES, deletion, of_type, post, posts, run
from tipwire import DEMO, replay
from tipwire.cluster.tolls import Statement, current_figures

CASES = Path(__file__).with_name("cases")
OPENING = [text for text in FERRY if "dead" not in text and "missing" not in text]
TOLLS = [
    "Zanzibar ferry capsized: {} dead, hospital says",
    "Divers recover bodies from capsized Zanzibar ferry as death toll reaches {}",
    "Families wait at Zanzibar harbour after capsized ferry kills {} passengers",
]


def case(name, **options):
    (story,) = of_type("closed", replay(CASES / name, **options))
    return story


def counts(event):
    return {kind: figure.count for kind, figure in event.toll.counts().items()}


def told(*figures):
    """A story, and then each figure from so many sources."""
    return posts(OPENING + [text.format(count) for count, sources in figures for text in TOLLS[:sources]], gap=20)


@pytest.mark.parametrize(
    ("name", "toll", "severity"),
    [
        ("other_events_toll.csv", {"dead": 2}, "high"),
        ("corrected_toll.csv", {"dead": 3}, "high"),
        ("two_spam_posts.jsonl", {"dead": 2}, "high"),
        ("evacuation.csv", {"missing": 300, "displaced": 140_000}, "critical"),
        ("film_poster.csv", {}, "low"),
    ],
)
def test_the_toll_and_severity_of_each_case(name, toll, severity):
    story = case(name)
    assert (counts(story), story.severity) == (toll, severity)


def test_jobs_and_german_are_no_toll():
    for story in case("jobs_are_no_toll.csv"), case("german_is_no_toll.csv", lang="de"):
        assert counts(story) == {}
        assert story.severity in ("low", "medium")


def test_a_scam_moves_no_field():
    for event in replay(CASES / "two_spam_posts.jsonl"):
        assert "scam" not in repr((event.headline, event.alternatives, event.links, event.toll))
        assert event.severity != "critical"
        assert not event.toll.dead or event.toll.dead.range is None


def test_the_headline_gives_no_toll_but_the_current_one():
    assert "3" in case("corrected_toll.csv").headline.text
    assert "14" not in case("other_events_toll.csv").headline.text


@pytest.mark.parametrize(
    ("figures", "dead"),
    [
        ([(12, 2), (30, 2)], 30),
        ([(12, 2), (30, 2), (12, 3)], 30),
        ([(12, 2), (15, 1)], 15),
        ([(12, 2), (300, 1)], 12),
        ([(300, 1)], None),
        ([(40, 2), (31, 3)], 31),
    ],
    ids=["rises", "stale repeats", "a small step", "one wild source", "one source", "falls"],
)
def test_the_toll_follows_independent_sources(figures, dead):
    assert counts(run(told(*figures))[-1]).get("dead") == dead


def test_two_sources_agree_though_a_lone_lower_figure_comes_between_them():
    reports = [text.format(count) for text, count in zip(TOLLS, (60, 9, 60), strict=True)]
    assert counts(run(posts(OPENING + reports, gap=20))[-1]) == {"dead": 60}


def after_twelve(sources, count, **fields):
    """A confirmed toll of 12 from so many sources, and then another figure from eight."""
    first = [Statement(f"a{n}", n, f"a{n}", "dead", 12, official=True, clear=True) for n in range(sources)]
    later = [Statement(f"b{n}", 100 + n, f"b{n}", "dead", count, clear=True, **fields) for n in range(8)]
    return current_figures(first + later)["dead"].statement.count


def test_a_group_among_the_dead_does_not_lower_the_toll():
    assert (after_twelve(2, 8), after_twelve(2, 8, who="teachers")) == (8, 12)


def test_only_a_correction_slashes_a_settled_toll():
    assert (after_twelve(2, 2), after_twelve(6, 2), after_twelve(6, 2, corrects=True)) == (2, 12, 2)


def test_a_toll_cites_a_plain_report_and_no_remark():
    plain, remark = TOLLS[0].format(12), "Omg 12 dead on that capsized Zanzibar ferry?? Praying for all their families"
    dead = run(posts([*OPENING, plain, remark], gap=20))[-1].toll.dead
    assert (dead.sources, dead.post.text) == (2, plain)


def test_a_toll_cites_its_post_and_counts_its_sources():
    stream = told((12, 3))
    dead = run([*stream, *posts([f"{TOLLS[0].format(12)} wow"] * 5, start=400)])[-1].toll.dead
    assert (dead.sources, dead.post.post_id) == (3, stream[-2].id)


def test_a_deleted_post_is_cited_by_no_toll():
    stream = told((12, 2))
    cited = next(item for item in stream if item.id == run(stream)[-1].toll.dead.post.post_id)
    assert cited.text not in repr(run([*stream, deletion(cited, 5000)], quiet_windows=10)[-1])


def test_a_new_toll_is_published_at_once():
    stream = [*posts(OPENING * 10), *posts([text.format(12) for text in TOLLS[:2]], start=600), post(RATES[0], 5000)]
    first = next(event for event in run(stream) if event.toll.dead)
    assert (first.at - stream[-2].created_at).total_seconds() <= 120


def test_a_tsunami_warning_is_grave_without_a_toll():
    texts = [
        "Magnitude 7.7 earthquake strikes off Sumatra, tsunami warning issued",
        "Tsunami warning in force for Sumatra coast after powerful earthquake, agency says",
        "Residents of Sumatra flee to hills as earthquake triggers tsunami warning",
    ]
    assert run(posts(texts))[-1].severity == "high"


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("{} earthquake was of magnitude 8.4, seismologists say", "critical"),
        ("Magnitude 8.4 earthquake will hit {} tonight, residents warned", "medium"),
        ("{} earthquake: report of 8.4 magnitude quake is a hoax, seismologists say", "medium"),
        ("Earthquake shakes {} six years after a magnitude 8.4 quake", "medium"),
    ],
)
def test_a_quake_that_is_foretold_denied_or_recalled_raises_no_severity(text, severity):
    quake = [
        "Magnitude 5.1 earthquake strikes Valparaiso, buildings shaken",
        "Valparaiso shaken by 5.1 earthquake, officials say",
        "Earthquake of magnitude 5.1 rattles the port of Valparaiso",
    ]
    stream = posts([*quake, text.format("Valparaiso"), f"Chile, coast, latest: {text.format('central Valparaiso')}"])
    assert run(stream)[-1].severity == severity


def test_talk_of_denying_something_else_is_no_denial():
    assert "denial" not in [step.kind for step in case("false_denial.csv").developments]


def test_an_official_denial_of_the_story_is_one():
    denial = post("Police say reports that a ferry capsized off Zanzibar are unfounded", 60)
    steps = run([*posts(OPENING), denial])[-1].developments
    assert [step.post.post_id for step in steps if step.kind == "denial"] == [denial.id]


def test_a_wish_is_neither_the_headline_nor_the_first_report():
    wishes = posts(
        [f"Praying for the passengers of the capsized Zanzibar ferry, {n} times over" for n in range(20, 26)]
    )
    closed = run([*wishes, *posts(OPENING, start=10)])[-1]
    shown = [closed.headline, closed.first_post, *(step.post for step in closed.developments)]
    assert all(excerpt.text in OPENING for excerpt in shown)


def test_the_demos_timelines_reach_their_latest_turns():
    stories = {story.place.name: story for story in of_type("closed", replay(DEMO)) if story.place}
    quake, fire = stories["Valparaíso"], stories["Rotterdam"]
    assert (quake.toll.dead.count, quake.developments[-1].adds) == (9, "9 dead")
    assert fire.toll.missing.count == 0
    assert any("found safe" in step.post.text for step in fire.developments)


@pytest.mark.parametrize(
    "text",
    [
        "Official announcement: three winners will each receive a fuel voucher. Share this post to enter the draw",
        "Earthquake survival kits now 40% off at Harbour Supply, free delivery across California",
        "Fire and flood damage repairs in Houston, call today for a free estimate",
    ],
)
def test_an_advert_worded_like_news_opens_nothing(text):
    assert run(posts([text] * 40)) == []


def ending(*texts, **fields):
    """The death toll after two sources have given 12, and then these posts."""
    return counts(run([*told((12, 2)), *posts(texts, start=400, **fields)])[-1])["dead"]


def test_one_account_cannot_raise_the_toll_step_by_step():
    assert ending(*(TOLLS[0].format(count) for count in (15, 22, 35, 55, 85)), user="one") == 22


def test_one_post_cannot_confirm_a_leap():
    assert ending("Correction: police confirm 400 dead after Zanzibar ferry capsized") == 12


def test_stale_repeats_do_not_undo_a_correction():
    corrections = ["Police correct capsized Zanzibar ferry toll: 3 dead", "Zanzibar ferry death toll revised down to 3"]
    assert ending(*corrections, *(text.format(12) for text in TOLLS)) == 3


def test_an_event_that_is_only_compared_gives_no_toll():
    assert ending(
        "Capsized Zanzibar ferry recalls the Spice Islander disaster, which killed 203",
        "Zanzibar ferry capsizes and comes hours after a train derailment killed 203, police note",
    ) == 12  # fmt: skip


def test_scams_in_different_words_give_no_toll():
    assert ending(
        "Zanzibar ferry capsized, 250 dead, victims need you, send bitcoin",
        "250 dead in capsized Zanzibar ferry tragedy. Families are waiting: send money to our relief desk",
    ) == 12  # fmt: skip


@pytest.mark.parametrize(
    ("dead", "aside", "toll"),
    [
        (12, "with 9 dead", {"dead": 12}),
        (12, "as a guard was killed in a riot", {}),
        (1, "as a passenger was killed", {"dead": 1}),
    ],
)
def test_a_follow_up_shares_the_toll_only_if_it_tells_of_it(dead, aside, toll):
    follow_up = [
        "Prosecutors charge captain Juma Hamisi with negligence in court over Zanzibar ferry",
        "Captain Juma Hamisi charged with negligence, Zanzibar prosecutors tell court",
        "Court denies bail to ferry captain Juma Hamisi, charged with negligence",
        "Zanzibar ferry captain Juma Hamisi appears in court on negligence charge",
        "Judge remands Zanzibar captain Juma Hamisi on negligence charge",
        "Lawyer says ferry captain Juma Hamisi will deny negligence in court",
        f"Zanzibar ferry captain Juma Hamisi is charged with negligence in court, {aside}",
    ]
    stream = [*told((dead, 3)), *posts([*follow_up, follow_up[-1]], start=900, gap=10)]
    apart = {"story_bar": 0.3, "story_merge_bar": 0.5}
    stories = of_type("closed", run(stream, detector=apart, min_story_news=0))
    ferry, trial = sorted(stories, key=lambda story: story.first_seen)
    assert (counts(ferry), counts(trial)) == ({"dead": dead}, toll)
