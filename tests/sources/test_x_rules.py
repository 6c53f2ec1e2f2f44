"""What tipwire asks X for, and how it shares an app's rules."""

import pytest

from tests.sources import x_server
from tests.sources.x_server import RULES, STREAM, Reading, spent, tweet, until
from tipwire.core.errors import TipwireError
from tipwire.ingest.sources.x import open_x
from tipwire.ingest.sources.x.rules import queries
from tipwire.language import SUPPORTED

x, hurried = x_server.x, x_server.hurried

FLOOD = '"flood" lang:en'


def test_phrases_and_languages():
    assert queries(["Storm surge, #Flood", "flood"], ["en-GB", "id"], 512) == [
        '("flood" OR ("storm" "surge")) (lang:en OR lang:in)'
    ]


def test_phrases_stay_text():
    assert queries(['a" OR from:bbc -b\\") (\n@c'], ["en"], 512) == ['("a" "or" "from:bbc" "-b") lang:en']


def test_many_phrases_are_spread_over_queries_within_the_limit():
    phrases = [f"word{n}" for n in range(300)]
    found = queries(phrases, ["en"], 512)
    assert 480 < max(map(len, found)) <= 512
    assert all(" ".join(found).count(f'"{phrase}"') == 1 for phrase in phrases)


@pytest.mark.parametrize(
    ("track", "lang", "message"),
    [
        ([], "en", "--track"),
        (['""'], "en", "needs words"),
        (["long " * 100], "en", "too long"),
        ([f"word{n}" for n in range(9000)], "en", "fewer phrases"),
        (["flood"], "en OR a", "--lang"),
    ],
)
def test_what_cannot_be_asked_is_refused(x, track, lang, message):
    with pytest.raises(TipwireError, match=message):
        open_x("x", track, [lang], "x", None)


def test_only_tipwires_own_rules_are_deleted(x, caplog):
    others = [{"id": "a", "value": "cats"}, {"id": "b", "value": "dogs", "tag": "tipwire notes"}]
    x.rules += [*others, {"id": "c", "value": "old", "tag": "tipwire:x"}, {"id": "d", "value": "e", "tag": "tipwire:y"}]
    x.send({"data": tweet()})
    with Reading() as reading:
        until(lambda: reading.records)
    assert x.rules[:2] == others
    assert [(rule["value"], rule["tag"]) for rule in x.rules[2:]] == [(FLOOD, "tipwire:x")]
    assert "'cats'" in caplog.text


def test_another_feeds_rules_stay_while_it_holds_the_connection(x):
    x.rules += [theirs := {"id": "d", "value": "gale", "tag": "tipwire:y"}]
    x.fail(STREAM, 429)
    with Reading() as reading:
        until(lambda: reading.drops)
    assert theirs in x.rules


def test_posts_for_other_rules_are_billed_left_out_and_warned_of(x, caplog):
    x.rules += [{"id": "a", "value": "cats"}, {"id": "b", "value": FLOOD}]
    x.send({"data": tweet("Cat"), "matching_rules": [{"id": "a"}]})
    x.send({"data": tweet("Wet cat"), "matching_rules": [{"id": "a"}, {"id": "b"}]})
    with Reading() as reading:
        until(lambda: reading.records)
    assert (reading.texts, spent()) == (["Wet cat"], 2)
    assert "most for rule 'a'" in caplog.text
    assert x.asked(RULES) == [{}]


def test_a_refused_rule_stops_with_xs_reason(x):
    x.fail(RULES, 200, {"meta": {}})
    x.fail(RULES, 200, {"errors": [{"title": "RulesCapExceeded"}]})
    with Reading() as reading:
        until(lambda: reading.error)
    assert "RulesCapExceeded" in reading.error


def test_a_second_stream_on_the_machine_is_refused_before_it_changes_a_rule(x):
    with Reading() as first:
        until(lambda: first.connects)
        with Reading(track=["gale"]) as second:
            until(lambda: second.error)
    assert "x-search" in second.error
    assert [rule["value"] for rule in x.rules] == [FLOOD]


def test_x_takes_every_supported_language(x):
    with Reading(lang=SUPPORTED) as reading:
        until(lambda: reading.connects or reading.error)
    assert reading.error is None
