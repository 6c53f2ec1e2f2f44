import pytest

from tipwire import Settings, TipwireError, load_settings
from tipwire.core.parameters import Parameters
from tipwire.core.settings import as_toml


def test_later_layers_win_in_any_letter_case(tmp_path, monkeypatch):
    config = tmp_path / "settings.toml"
    config.write_text('MIN_UNIQUES = 3\nmin_tokens = 4\nMin_Entropy = 1\nIGNORE = ["a"]\n', encoding="utf-8-sig")
    monkeypatch.setenv("min_tokens", "5")
    monkeypatch.setenv("TIPWIRE_MIN_ENTROPY", "2")
    settings = load_settings("classic", config, {"MIN_ENTROPY": "2.25"})
    assert (settings.lsh_tables, settings.min_uniques, settings.min_tokens) == (36, 3, 5)
    assert (settings.min_entropy, settings.ignore) == (2.25, ("a",))


def test_only_the_seven_classic_names_work_without_a_prefix(monkeypatch):
    monkeypatch.setenv("PROFILES", "work")
    monkeypatch.setenv("IGNORE", "i, me")
    assert load_settings() == Settings(ignore=("i", "me"))


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"MIN_UNIQUE": 3}, "did you mean MIN_UNIQUES"),
        ({"min_uniques": "many"}, "MIN_UNIQUES cannot be 'many'"),
        ({"min_cossim_for_existing": "1.5"}, "<= 1"),
        ({"min_entropy": "nan"}, "MIN_ENTROPY cannot"),
        ({"ignore": "flood, japan airlines"}, "single words"),
        ({"ignore": "@wire"}, "single words"),
        ({"tipwire": {"min_uniques": 3}}, "top of the file"),
        ({"detector": {"post_bra": 0.2}}, "did you mean DETECTOR_STORY_BAR"),
        ({"detector.story_bar": 7}, "DETECTOR_STORY_BAR cannot be 7"),
        ({"window_size_in_seconds": 0}, ">= 1"),
    ],
)
def test_a_bad_setting_is_named(overrides, cause):
    with pytest.raises(TipwireError, match=cause):
        load_settings(overrides=overrides)


def test_a_misspelt_variable_is_refused_and_an_empty_one_is_unset(monkeypatch):
    monkeypatch.setenv("MIN_TOKENS", "")
    monkeypatch.setenv("TIPWIRE_KAFKA", "elsewhere")
    assert load_settings() == Settings()
    monkeypatch.setenv("TIPWIRE_MIN_UNIQUE", "3")
    with pytest.raises(TipwireError, match=r"environment.*did you mean MIN_UNIQUES"):
        load_settings()


def test_a_bad_file_is_named(tmp_path):
    (tmp_path / "bad.toml").write_text("min_uniques: 3")
    with pytest.raises(TipwireError, match=r"bad\.toml is not TOML.*line 1"):
        load_settings(config=tmp_path / "bad.toml")
    with pytest.raises(TipwireError, match="cannot read"):
        load_settings(config=tmp_path / "absent.toml")


def test_each_layer_changes_only_the_parameters_that_it_names(tmp_path, monkeypatch):
    (config := tmp_path / "tuned.toml").write_text(
        "[Detector]\nstory_bar = 0.3\nstory_merge_bar = 0.3\nMERGE_GAP = 0.3"
    )
    monkeypatch.setenv("TIPWIRE_DETECTOR_STORY_MERGE_BAR", "0.2")
    settings = load_settings(config=config, overrides={"detector.merge_gap": "0.1"})
    assert settings.detector == Parameters(story_bar=0.3, story_merge_bar=0.2, merge_gap=0.1)


def test_settings_written_as_toml_read_back_the_same(tmp_path):
    settings = load_settings("classic", overrides={"model_folder": 'C:\\my "models"', "detector": {"story_bar": 0.25}})
    (config := tmp_path / "out.toml").write_text(as_toml(settings), encoding="utf-8")
    assert load_settings(config=config) == settings
