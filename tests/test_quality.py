"""A floor under the detector's quality, and the tuner that fits it."""

import json

import pytest

from tests.processes import command
from tests.synthetic import write_day
from tipwire import TipwireError, evaluate, load_settings
from tipwire.training import tuning

FLOOR = {"f1": 0.87, "alert_f1": 0.88}
DAMAGED = {"detector.merge_bar": 0.0, "detector.merge_gap": 0.02}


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
    [DAMAGED, {"detector.post_bar": 0.3}, {"merging": False}],
    ids=str,
)
def test_damage_breaks_the_floor(days, damage):
    assert shortfalls(days, damage)


def test_tuning_mends_damage_on_events_that_it_did_not_see(days, tmp_path):
    (stream, labels), out = days[0], tmp_path / "tuned.toml"
    damage = [f"--set={name}={value}" for name, value in DAMAGED.items()]
    result = command("tune", stream, "--labels", labels, "--trials", 30, "--out", out, "--json", *damage)
    tuned, held_out = json.loads(result.stdout)
    assert (tuned["events"], held_out["events"]) == ("tuned", "held out")
    assert held_out["after"]["f1"] > held_out["before"]["f1"] + 0.03
    assert "Trial 30 of 30" in result.stderr
    assert evaluate(*days[1], settings=load_settings(config=out))["f1"] > evaluate(*days[1], settings=DAMAGED)["f1"]


def test_the_held_out_events_do_not_steer_the_search(days, monkeypatch):
    first = tuning.tune(*days[0], trials=8, settings=DAMAGED)
    honest = tuning._Bench.run

    def spoilt(bench, settings):
        return honest(bench, settings) | {"held out": dict.fromkeys(tuning.FIGURES, settings.detector.post_bar)}

    monkeypatch.setattr(tuning._Bench, "run", spoilt)
    assert tuning.tune(*days[0], trials=8, settings=DAMAGED).settings == first.settings


def test_each_stream_is_reported_with_its_own_labels(days):
    streams, labels = zip(*days, strict=True)
    results = tuning.tune(streams, labels, trials=1).results
    assert [result.stream for result in results] == [str(path) for path in labels for _ in range(2)]


def test_what_cannot_be_tuned_is_refused_with_the_cause(days, tmp_path):
    stream, labels = days[0]
    with pytest.raises(TipwireError, match="once for each"):
        tuning.tune(stream, [labels, labels])
    with pytest.raises(TipwireError, match="too few events"):
        tuning.tune(*write_day(tmp_path, 3, events=2))
    with pytest.raises(TipwireError, match="--trials"):
        tuning.tune(stream, labels, trials=0)
    assert "would overwrite" in command("tune", stream, "--labels", labels, "--out", labels, code=1).stderr
