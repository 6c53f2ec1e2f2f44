"""Every setting, its default, and how users change it."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict

from tipwire.core.errors import TipwireError
from tipwire.core.parameters import Parameters
from tipwire.core.trust import SOURCE

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Positive = Annotated[int, Meta(ge=1, le=10**9)]
Amount = Annotated[float, Meta(ge=0, le=10**9)]
Word = Annotated[str, Meta(pattern=r"^[^\s@]+$")]
Source = Annotated[str, Meta(pattern=SOURCE)]


class Settings(Struct, frozen=True, kw_only=True):
    """docs/reference/settings.md explains each one."""

    # filter
    min_tokens: Count = 2
    ignore: tuple[Word, ...] = ()
    min_news_to_join: Share = 0.03
    min_news_to_start: Share = 0.12
    # matching
    min_cossim_for_existing: Share = 0.8
    lsh_bits: Annotated[int, Meta(ge=1, le=16)] = 10
    lsh_tables: Annotated[int, Meta(ge=0, le=64)] = 4
    lsh_bucket_size: Annotated[int, Meta(ge=1, le=64)] = 4
    recent_posts: Annotated[int, Meta(ge=0, le=16_000)] = 8
    profiles: bool = True
    merging: bool = True
    entities: bool = True
    # reporting
    min_uniques: Annotated[int, Meta(ge=1, le=1000)] = 3
    min_entropy: Amount = 1.5
    min_tweets_in_slice: Count = 1
    min_story_news: Share = 0.5
    window_size_in_seconds: Positive = 60
    open_at_window_end: bool = False
    update_growth: Amount = 0.5
    update_windows: Positive = 60
    quiet_windows: Positive = 1080
    detector: Parameters = Parameters()
    # summarizing
    plain_headline: bool = False
    # credibility
    trusted: tuple[Source, ...] = ()
    distrusted: tuple[Source, ...] = ()
    factchecks: str = ""
    # models
    entity_model: str = ""
    model_folder: str = ""
    text_model: str = ""
    # the user's own code
    steps: tuple[str, ...] = ()


MODEL_SETTINGS = {"entity_model", "model_folder", "text_model", "factchecks"}  # these name files, which may move

SettingsLike = Settings | Mapping[str, Any] | str | None

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "classic": {
        "min_tokens": 2,
        "ignore": ("i", "im", "me", "mine", "you", "yours"),
        "min_news_to_join": 0.5,
        "min_news_to_start": 0.5,
        "min_cossim_for_existing": 0.5,
        "lsh_bits": 13,
        "lsh_tables": 36,
        "lsh_bucket_size": 20,
        "recent_posts": 2000,
        "profiles": False,
        "merging": False,
        "entities": False,
        "min_uniques": 8,
        "min_entropy": 3.5,
        "min_tweets_in_slice": 1,
        "min_story_news": 0,
        "window_size_in_seconds": 60,
        "open_at_window_end": True,
        "update_growth": 0,
        "quiet_windows": 3,
        "plain_headline": True,
    },
}

_DETECTOR = "detector_"  # before a parameter's name, where settings are listed flat
_TYPES = {field.name: field.type for field in msgspec.structs.fields(Settings) if field.name != "detector"}
_TYPES |= {_DETECTOR + field.name: field.type for field in msgspec.structs.fields(Parameters)}
_SOURCES = "it takes accounts, as in @name, and whole sites, as in example.com"
_LISTS = {  # and what each takes
    "ignore": "it takes single words, not phrases or mentions",
    "steps": "it takes names, as in module:function",
    "trusted": _SOURCES,
    "distrusted": _SOURCES,
}
_LONGEST_TOML = 1_000_000
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}""")  # slow for tomllib
_PREFIX = "tipwire_"
_UNPREFIXED = {  # the environment may name these with or without the prefix
    *("min_cossim_for_existing", "min_entropy", "min_tokens", "ignore"),
    *("min_tweets_in_slice", "min_uniques", "window_size_in_seconds"),
}


def load_settings(
    preset: str = "default",
    config: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Settings:
    """A preset, changed by a TOML file, then by the environment, then by `overrides`."""
    if preset.lower() not in PRESETS:
        raise TipwireError(f"there is no preset {preset!r}: choose {' or '.join(PRESETS)}")
    layers = {
        "the preset": PRESETS[preset.lower()],
        str(config): read_toml(Path(config)) if config else {},
        "the environment": dict(_environment()),
        "settings": overrides or {},
    }
    return _merged(layers)


def as_settings(given: SettingsLike) -> Settings:
    """Checked settings, from whole ones, a preset's name or changes to the defaults."""
    if isinstance(given, Settings):
        return _merged({"settings": asdict(given)})
    return load_settings(given) if isinstance(given, str) else load_settings(overrides=given)


def as_toml(settings: Settings) -> str:
    """A file for `config`: the settings that are not at their defaults, and all of the detector's parameters."""
    defaults = asdict(Settings())
    changed = {name: value for name, value in asdict(settings).items() if value != defaults[name]}
    changed.pop("detector", None)
    lines = [f"{name.upper()} = {msgspec.json.encode(value).decode()}" for name, value in changed.items()]
    lines += ["[detector]", *(f"{name} = {value}" for name, value in asdict(settings.detector).items())]
    return "\n".join(lines) + "\n"


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LONGEST_TOML + 1)
        if len(text) > _LONGEST_TOML:
            raise TipwireError(f"{path} is larger than the limit of {_LONGEST_TOML:,} characters")
        if _DEEP_KEY.search(text):
            raise RecursionError
        return tomllib.loads(text.replace("\N{NO-BREAK SPACE}", " "))  # as in text pasted from a web page
    except OSError as error:
        raise TipwireError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise TipwireError(f"{path} is not TOML in UTF-8: {error}") from None
    except RecursionError:
        raise TipwireError(f"{path} is nested too deeply: the limit is 50 levels") from None


def _environment() -> Iterator[tuple[str, str]]:
    """An empty variable is unset. Other parts of tipwire share the prefix, so only a near miss counts as a setting."""
    for variable, value in sorted(os.environ.items(), key=lambda item: (item[0].lower().startswith(_PREFIX), item)):
        name = variable.lower().removeprefix(_PREFIX)
        meant = name in _UNPREFIXED or (name != variable.lower() and get_close_matches(name, _TYPES, cutoff=0.85))
        if meant and (value or name == "ignore"):
            yield name, value


def _merged(layers: Mapping[str, Mapping[str, Any]]) -> Settings:
    """Each layer, named by its origin, changes those before it."""
    values = dict(_checked(*item, origin) for origin, layer in layers.items() for item in _flat(layer))
    parameters = {name.removeprefix(_DETECTOR): values.pop(name) for name in list(values) if name.startswith(_DETECTOR)}
    return Settings(**values, detector=Parameters(**parameters))


def _flat(layer: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in layer.items():
        table = asdict(value) if isinstance(value, Parameters) else value
        if name.lower() == "detector" and isinstance(table, Mapping):
            yield from ((f"detector.{parameter}", number) for parameter, number in table.items())
        else:
            yield name, value


def _checked(given: str, value: Any, origin: str) -> tuple[str, Any]:
    name = given.strip().lower().replace("-", "_").replace(".", "_")
    if name not in _TYPES:
        raise TipwireError(f"{origin}: there is no setting {given!r}; {_hint(name, value)}")
    if isinstance(value, str):
        value = _words(value) if name in _LISTS else value.strip()
    try:
        return name, msgspec.convert(value, _TYPES[name], strict=False)
    except msgspec.ValidationError as error:
        shown = _first_misfit(value, _TYPES[name]) if name in _LISTS else value
        raise TipwireError(f"{origin}: {name.upper()} cannot be {shown!r}: {_LISTS.get(name) or error}") from None


def _first_misfit(value: Any, kind: Any) -> Any:
    """In a list, which may be long."""
    for item in value if isinstance(value, list | tuple) else ():
        try:
            msgspec.convert([item], kind)
        except msgspec.ValidationError:
            return [item]
    return value


def _words(listed: str) -> list[str]:
    return [word.strip() for word in listed.split("," if "," in listed else None) if word.strip()]


def _hint(name: str, value: Any) -> str:
    if isinstance(value, dict):
        return f"put the settings at the top of the file, without [{name}]"
    if name == "preset":
        return "choose one with --preset"
    close = get_close_matches(name, _TYPES, n=1)
    if close:
        return f"did you mean {close[0].upper()}?"
    kin = [known for known in _TYPES if known.startswith(_DETECTOR) == name.startswith(_DETECTOR)]
    return f"the settings are {', '.join(kin).upper()}"
