"""A floor under the detector's quality, and the tuner that fits it."""

import json

import pytest
from msgspec.structs import asdict

from tests.processes import command
from tests.synthetic import write_day
from tests.test_topics import CASES
from tipwire import Settings, TipwireError, evaluate, load_settings, read_posts
from tipwire.training import tuning
from tipwire.training.evaluation import LabelledStream

FLOOR = {"f1": 0.93, "alert_f1": 0.93}
DAMAGED = {"detector.story_merge_bar": 0.0, "detector.merge_gap": 0.02}


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    folder = tmp_path_factory.mktemp("days")
    return [write_day(folder, seed) for seed in (1, 2)]


def shortfalls(days, settings):
    runs = [evaluate(*day, settings=settings) for day in days]
    means = {name: sum(run[name] for run in runs) / len(runs) for name in FLOOR}
    return {name: mean for name, mean in means.items() if mean < FLOOR[name]}


def test_the_defaults_stay_above_the_floor(days):
    assert shortfalls(days, {}) == {}


@pytest.mark.parametrize(
    "damage",
    [DAMAGED, {"detector.story_bar": 0.3}, {"detector.open_doubt": 1}, {"merging": False}],
    ids=str,
)
def test_damage_breaks_the_floor(days, damage):
    assert shortfalls(days, damage)


def test_tuning_mends_damage_on_events_that_it_did_not_see(days, tmp_path):
    (stream, labels), out = days[0], tmp_path / "tuned.toml"
    damage = [f"--set={name}={value}" for name, value in DAMAGED.items()]
    result = command(
        "tune",
        stream,
        "--labels",
        labels,
        "--trials",
        30,
        "--only",
        "story_merge,merge",
        "--out",
        out,
        "--json",
        *damage,
    )
    tuned, held_out = json.loads(result.stdout)
    assert (tuned["events"], held_out["events"]) == ("tuned", "held out")
    assert held_out["after"]["f1"] > held_out["before"]["f1"] + 0.03
    assert "Trial 30 of 30" in result.stderr
    assert evaluate(*days[1], settings=load_settings(config=out))["f1"] > evaluate(*days[1], settings=DAMAGED)["f1"]


def test_the_held_out_events_do_not_steer_the_search(days, monkeypatch):
    first = tuning.tune(*days[0], trials=8, settings=DAMAGED)
    honest = tuning._Bench.run

    def spoilt(bench, settings):
        return honest(bench, settings) | {"held out": dict.fromkeys(tuning.FIGURES, settings.detector.story_bar)}

    monkeypatch.setattr(tuning._Bench, "run", spoilt)
    assert tuning.tune(*days[0], trials=8, settings=DAMAGED).settings == first.settings


def test_each_stream_is_reported_with_its_own_labels(days):
    streams, labels = zip(*days, strict=True)
    results = tuning.tune(streams, labels, trials=1).results
    assert [result.stream for result in results] == [str(path) for path in labels for _ in range(2)]


def test_only_the_parameters_that_are_asked_for_move(tmp_path):
    (stream, labels), out = write_day(tmp_path, 3, events=18), tmp_path / "tuned.toml"
    options = ("--only", "story_merge,merge_gap", "--set=detector.story_merge_bar=0", "--set=detector.merge_gap=0")
    command("tune", stream, "--labels", labels, "--trials", 6, "--out", out, *options)
    start = asdict(Settings().detector) | {"story_merge_bar": 0, "merge_gap": 0}
    moved = {name for name, value in asdict(load_settings(config=out).detector).items() if value != start[name]}
    assert moved
    assert moved <= {"story_merge_bar", "story_merge_density", "merge_gap"}


def test_at_the_level_of_topics_a_follow_up_is_no_second_alert(tmp_path):
    stream, labels = CASES / "event_inside_topic.csv", tmp_path / "labels.csv"
    labels.write_text("id,event\n" + "".join(f"{post.id},Ukraine\n" for post in read_posts(stream)))
    stories = evaluate(stream, labels)
    topics = json.loads(command("evaluate", stream, "--labels", labels, "--level", "topic", "--json").stdout)
    assert topics["alerts"] < topics["stories"] == stories["alerts"]
    assert topics["f1"] > stories["f1"]


def test_tuning_scores_each_stream_at_its_own_level(tmp_path):
    stream, labels = CASES / "event_inside_topic.csv", tmp_path / "labels.csv"
    events = ["Ukraine"] * 130 + ["second", "third"]
    rows = (f"{post.id},{event}\n" for post, event in zip(read_posts(stream), events, strict=True))
    labels.write_text("id,event\n" + "".join(rows))
    stories, _, topics, _ = tuning.tune([stream] * 2, [labels] * 2, level="story,topic", trials=1).results
    assert topics.before["f1"] > stories.before["f1"]


def test_the_events_of_a_group_are_held_out_together(tmp_path):
    stream, labels = write_day(tmp_path, 3, events=9)
    rows = [line.split(",") for line in labels.read_text().splitlines()[1:]]
    groups = {f"event {number}": f"group {number % 3}" for number in range(9)}
    labels.write_text("id,event,Group\n" + "".join(f"{post},{event},{groups.get(event, '')}\n" for post, event in rows))
    sides = tuning._Bench(LabelledStream(stream, labels), "story", Settings(), (), ())._side_of
    held = [groups[event] for event, side in sides.items() if side == "held out"]
    assert held == [held[0]] * 3
    labels.write_text(labels.read_text().replace("group 2", "group 1"))
    with pytest.raises(TipwireError, match="too few events"):
        tuning.tune(stream, labels, trials=1)


def test_what_cannot_be_tuned_is_refused_with_the_cause(days, tmp_path):
    stream, labels = days[0]
    with pytest.raises(TipwireError, match="once for each"):
        tuning.tune(stream, [labels, labels])
    with pytest.raises(TipwireError, match="too few events"):
        tuning.tune(*write_day(tmp_path, 3, events=2))
    with pytest.raises(TipwireError, match="--trials"):
        tuning.tune(stream, labels, trials=0)
    with pytest.raises(TipwireError, match="--only must begin"):
        tuning.tune(stream, labels, only="absent")
    with pytest.raises(TipwireError, match="--level is story or topic"):
        tuning.tune(stream, labels, level="subject")
    assert "would overwrite" in command("tune", stream, "--labels", labels, "--out", labels, code=1).stderr
