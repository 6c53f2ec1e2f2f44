"""Files as people, spreadsheets and data frames leave them."""

import json

import pytest

from tests.ingest.test_limits import read_texts
from tests.ingest.test_networks import SKEET, SNSCRAPE, STATUS, V2, jetstream_v1, parse
from tipwire import TipwireError, evaluate, load_settings
from tipwire.training.evaluation import read_labels
from tipwire.training.text_models import labelled, read_rows

ROWS = [{"id": 1, "date": "2023-05-04", "text": "Fog,}"}, {"id": 2, "date": "2023-05-04", "text": "Hail"}]
TWEET_IDS = [str(1654100007919123457 + 7919123457 * step) for step in range(3)]


def table(ids):
    return "id,date,text,event\n" + "".join(f"{one},2023-05-04,Fog {row},fog\n" for row, one in enumerate(ids))


@pytest.mark.parametrize(
    "content",
    [
        f"```json\n{json.dumps(ROWS, indent=2)}\n```\n",
        f"// exported by hand\n{json.dumps(ROWS[0])}\n# and\n{json.dumps(ROWS[1])}",
        json.dumps(ROWS, indent=2).replace('"\n', '",\n'),
        '```\nid,date,text\n1,2023-05-04,"Fog,}"\n2,2023-05-04,Hail\n```\n',
    ],
    ids=["fence", "comments", "last commas", "fenced table"],
)
def test_what_hands_add_is_passed_over(load, write, stats, content):
    assert (
        [post.text for post in load(content)] == [row.text for row in read_texts(write(content))] == ["Fog,}", "Hail"]
    )
    assert not stats.problems


@pytest.mark.parametrize("value", [V2, SNSCRAPE, STATUS, jetstream_v1(record=SKEET)])
@pytest.mark.parametrize("spelled", [str, float])
def test_counts_may_be_quoted_or_have_a_point(value, spelled):
    def respelled(digits):
        return spelled(digits) if int(digits) < 2**53 else int(digits)

    assert parse(json.loads(json.dumps(value), parse_int=respelled)) == parse(value)


@pytest.mark.parametrize(
    "content",
    [
        '"","id","event"\n"1",1,"fire"\n"2",2,NA\n',
        "id,event\n1.0,fire\n'2,nan\n",
        '{"id": 1, "event": "Fire"}\n{"id": 2, "event": NaN}',
    ],
)
def test_labels_from_data_frames(write, content):
    assert read_labels(write(content)) == {"1": "fire", "2": ""}


def test_a_stray_quote_in_labels_does_not_swallow_the_rest(write):
    with pytest.raises(TipwireError, match="line 2: a quote is not closed"):
        read_labels(write('id,event\n1,"fire\n2,flood\n'))


def test_ids_that_lost_their_last_digits_are_named_as_rounded(write, load, stats):
    whole, zeroed = table(TWEET_IDS), table(one[:15] + "0000" for one in TWEET_IDS)
    load(whole)
    assert not stats.problems
    assert len(load(zeroed)) == 3
    assert "rounded by a spreadsheet" in stats.problems[0].cause
    for stream, labels in (whole, zeroed), (zeroed, whole), (table(["1.6541E+18"] * 3), whole):
        with pytest.raises(TipwireError, match="rounded by a spreadsheet"):
            evaluate(write(stream), write(labels))


def test_a_missing_training_label_is_no_class(write):
    warnings = []
    rows = read_rows([write("text,label\na,1.000e+00\nb,NaN\nc,0.000e+00\n")], {}, warnings.append)
    assert labelled([rows], 1, (), warnings.append)[0].fake.tolist() == [True, False]
    assert "no label, as line 3" in warnings[0]


def test_settings_pasted_from_a_web_page(write):
    assert load_settings(config=write("MIN_UNIQUES\xa0=\xa05\n")).min_uniques == 5
