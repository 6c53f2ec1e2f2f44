"""The manual's examples work, its links lead somewhere, and its reference is current. The tutorials have their own."""

import csv
import gzip
import logging
import re
import shlex
import shutil
import tomllib
from pathlib import Path
from urllib.parse import urljoin

import pytest
import requests

from docs import generate
from tests.fakenews.kit import corpus
from tipwire import DEMO, Desk, load_settings, read_posts, train_model
from tipwire.cli.commands import app
from tipwire.cli.options import pairs
from tipwire.fakenews.recipes import checked

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for pattern in ("*.md", "docs/**/*.md", "replay_data/*.md")
    for path in sorted(ROOT.glob(pattern))
}
GUIDES = [page for page in PAGES if "tutorials" not in page]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))

FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^(?:\w+=\S* )*tipwire (.*)", re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")

# Only these run. The rest need a network, a server, the corpora or an extra, or never end.
OFFLINE = re.compile(r"(demo|replay|posts|evaluate|schema|check|model list)\b|model \w+ \S+ \w+\.csv")
NEEDS_MORE = re.compile(r"--serve|--send|--speed")


def blocks(page, language):
    return [code for fenced, code in FENCE.findall(PAGES[page]) if fenced == language]


def commands(page):
    lines = COMMAND.findall("\n".join(blocks(page, "sh")))
    return [[word for word in shlex.split(line, comments=True) if word != "&"] for line in lines]


def offline_commands(page):
    lines = ((" ".join(words), words) for words in commands(page))
    return [words for line, words in lines if OFFLINE.match(line) and not NEEDS_MORE.search(line)]


def write_table(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def write_streams(folder):
    (folder / "dumps").mkdir()
    for name in ("dump.jsonl", "today.jsonl", "dumps/one.jsonl"):
        shutil.copy(DEMO, folder / name)
    (folder / "dump.jsonl.gz").write_bytes(gzip.compress(DEMO.read_bytes()))
    rows = [(post.id, post.created_at, post.user, post.text) for post in read_posts(DEMO) if hasattr(post, "text")]
    write_table(folder / "export.csv", ["id", "created_at", "user", "body"], rows)


def write_texts(folder):
    def labelled(seed, labels):
        data = corpus(60, seed=seed)
        return [(text, labels[fake]) for text, fake in zip(data.texts, data.fake.tolist(), strict=True)]

    for seed, name in enumerate(["labelled.csv", "later.csv", "posts.csv"]):
        write_table(folder / name, ["text", "label"], labelled(seed, ("real", "fake")))
    write_table(folder / "mine.csv", ["text", "label"], labelled(4, ("other", "news")))
    articles = labelled(3, ("True.csv", "Fake.csv"))
    for name in ("True.csv", "Fake.csv"):
        write_table(folder / name, ["title", "text"], (text.split(". ") for text, file in articles if file == name))


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The files that the examples name."""
    folder = tmp_path_factory.mktemp("examples")
    write_streams(folder)
    write_texts(folder)
    watchlists = blocks("docs/how-to/alerts.md", "toml")[0] + '[[watchlist]]\nname = "The demo"\nterms = "Rotterdam"'
    (folder / "watchlists.toml").write_text(watchlists, encoding="utf-8")
    (folder / "checks.csv").write_text(blocks("docs/how-to/credibility.md", "csv")[0], encoding="utf-8")
    (folder / "models").mkdir()
    train_model("wording", folder / "labelled.csv", out=folder / "mine.npz")
    return folder


@pytest.fixture
def _among_examples(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "examples"))
    for name in ("tipwire", "kafka"):  # commands add handlers
        monkeypatch.setattr(logging.getLogger(name), "handlers", [])


@pytest.mark.usefixtures("_among_examples")
@pytest.mark.parametrize("page", [page for page in GUIDES if blocks(page, "python")])
def test_the_python_examples_run(page, capsys):
    exec("\n".join(blocks(page, "python")), {})
    assert "Rotterdam" in capsys.readouterr().out


@pytest.mark.usefixtures("_among_examples")
@pytest.mark.parametrize("number", range(len(blocks("docs/how-to/extend.md", "python"))))
def test_each_example_of_extending_stands_alone(number, capsys):
    exec(blocks("docs/how-to/extend.md", "python")[number], {})
    assert "Rotterdam" in capsys.readouterr().out


@pytest.mark.usefixtures("_among_examples")
@pytest.mark.parametrize("page", list(filter(offline_commands, GUIDES)))
def test_the_offline_commands_run(page, capsys):
    for words in offline_commands(page):
        app(words, result_action="return_none", exit_on_error=False)
        assert any(capsys.readouterr()), words


@pytest.mark.parametrize("page", list(filter(commands, PAGES)))
def test_every_command_names_real_options_and_settings(page):
    for words in commands(page):
        given = app.parse_args(words, exit_on_error=False)[1].arguments
        if "settings" in given and not given["settings"].config:
            given["settings"].load()
        if "recipe" in given and given["recipe"].set:
            checked(given["name"], pairs(given["recipe"].set, "--set", ""))


@pytest.mark.parametrize("page", ["docs/reference/settings.md", "docs/how-to/credibility.md"])
def test_the_example_settings_load(page, tmp_path):
    (path := tmp_path / "settings.toml").write_text(blocks(page, "toml")[0], encoding="utf-8")
    assert load_settings(config=path) != load_settings()


def anchors(path):
    """As GitHub makes them of headings."""
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", path.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    for name, anchor in LINK.findall(FENCE.sub("", PAGES[page])):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@pytest.mark.parametrize("page", generate.PAGES, ids=lambda page: page.name)
def test_the_reference_is_current(page):
    text = page.read_text(encoding="utf-8")
    assert text == generate.current(page), "run: python -m docs.generate"
    assert generate.UNEXPLAINED not in text


def test_the_reference_names_every_route():
    with Desk() as desk:
        routes = requests.get(urljoin(desk.serve(port=0), "openapi.json"), timeout=10).json()["paths"]
    named = set(re.findall(r"(/api/[^\s`]+)`", PAGES["docs/reference/http.md"]))
    assert named == set(routes)


def test_the_index_leads_to_every_page():
    linked = {f"docs/{name}" for name, _ in LINK.findall(PAGES["docs/README.md"])}
    assert {page for page in PAGES if page.startswith("docs/")} - linked == {"docs/README.md"}


def test_the_pages_that_the_code_names_exist():
    code = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tipwire/**/*.py"))
    assert set(re.findall(r"\bdocs/[\w/-]+\.md", code)) <= set(PAGES)


def test_the_contributors_page_lists_the_layers_in_order():
    rows = re.findall(r"^\| (`.+?`) \|", PAGES["docs/contributing.md"], re.MULTILINE)
    contract = PROJECT["tool"]["importlinter"]["contracts"][0]
    assert [" | ".join(re.findall(r"`(\w+)(?:/|\.py)`", row)) for row in rows] == contract["layers"]


def test_the_wheel_has_every_package():
    packages = {".".join(path.parent.relative_to(ROOT).parts) for path in ROOT.glob("tipwire/**/__init__.py")}
    assert set(PROJECT["tool"]["setuptools"]["packages"]) == packages | {"tipwire.replay_data"}
