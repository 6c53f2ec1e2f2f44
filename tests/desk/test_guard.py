import logging
import socket

import pytest

from tests.desk.client import Client, desk_over
from tests.stores.samples import event
from tipwire import TipwireError
from tipwire.desk.server import MAX_BODY_BYTES, serving
from tipwire.desk.store.sqlite import SqliteStore

TOKEN = "a-token-for-these-tests"


def running(**options):
    store = SqliteStore(None)
    store.put([event()])
    return desk_over(store, **options)


@pytest.fixture(scope="module")
def desk():
    with running() as client:
        yield client


@pytest.fixture(scope="module")
def locked_url():
    with running(token=TOKEN) as client:
        yield client.url


@pytest.fixture
def locked(locked_url):
    with Client(locked_url) as client:
        yield client


@pytest.mark.parametrize(
    ("host", "code"),
    [
        *[(host, 200) for host in ("localhost:9000", "127.0.0.1", "[::1]:8750", "[::1]")],
        *[(host, 421) for host in ("rebound.example", "127.0.0.1.example:80", "localhost:80@other.example", "")],
    ],
)
def test_only_loopback_names_are_answered(desk, host, code):
    assert desk.get("/api/stories.atom", headers={"Host": host}).status_code == code


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_another_site_cannot_write(desk, headers):
    assert desk.put("/api/dismissed/s1", headers=headers).status_code == 403
    assert desk.ids() == ["s1"]
    assert desk.delete("/api/dismissed/s1", headers={"Origin": desk.url}).status_code == 204


@pytest.mark.parametrize("path", ["/", "/api/stories", "/static/icon.svg", "/nothing"])
def test_every_answer_restricts_the_browser(desk, path):
    headers = desk.get(path).headers
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_sizes_are_limited(desk):
    body = b" " * (MAX_BODY_BYTES + 1)
    assert desk.post("/api/check", data=body).status_code == 413
    assert desk.post("/api/check", data=iter([body[:9], body[9:]])).status_code == 413
    assert desk.get("/api/stories?q=" + "a" * 5000).status_code == 414


@pytest.mark.parametrize("path", ["/", "/api/stories", "/api/events", "/openapi.json", "/static/icon.svg"])
def test_a_token_guards_everything(locked, path):
    for options in (
        {},
        {"params": {"token": "wröng"}},
        {"headers": {"Authorization": "Bearer x", "Cookie": "tipwire="}},
    ):
        assert locked.get(path, **options).status_code == 401
    headers = {"Authorization": f"Bearer {TOKEN}", "Host": "desk.example"}
    with locked.get(path, headers=headers, stream=True) as answer:
        assert answer.status_code == 200


def test_a_browser_swaps_the_token_for_a_cookie(locked):
    answer = locked.get(f"//other.example/?q=ferry&token={TOKEN}", allow_redirects=False)
    assert (answer.status_code, answer.headers["Location"]) == (303, "/other.example/?q=ferry")
    assert "HttpOnly" in answer.headers["Set-Cookie"]
    assert TOKEN not in str(answer.headers)
    assert locked.ids() == ["s1"]


def test_a_feed_readers_token_is_neither_repeated_nor_logged(locked, caplog):
    caplog.set_level(logging.DEBUG)
    answer = locked.get(f"/api/stories.atom?token={TOKEN}&q=ferry", allow_redirects=False)
    assert "Ferry capsizes" in answer.text
    assert TOKEN not in answer.text + str([it.getMessage() for it in caplog.records if "urllib3" not in it.name])


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"host": "0.0.0.0"}, "needs TIPWIRE_TOKEN"), ({"token": "short"}, "16 or more"), ({"port": 10**5}, "--port")],
)
def test_it_refuses_to_start_unsafely(options, cause, monkeypatch):
    monkeypatch.delenv("TIPWIRE_TOKEN", raising=False)
    with pytest.raises(TipwireError, match=cause), serving(SqliteStore(None), **{"port": 0} | options):
        pass


def test_the_token_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("TIPWIRE_TOKEN", TOKEN)
    with running() as client:
        assert client.get("/api/stories").status_code == 401


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with (
            pytest.raises(TipwireError, match=f"{port}: Address already in use"),
            serving(SqliteStore(None), port=port),
        ):
            pass


def test_a_token_with_a_plus_works_in_the_address():
    with desk_over(SqliteStore(None), token="sixteen+characters+") as desk:
        assert desk.get("/?token=sixteen+characters+").status_code == 200


@pytest.mark.parametrize("typed", ["one&two=three&sixteen", "one%26two%3Dthree%26sixteen"])
def test_a_token_with_an_ampersand_works_in_the_address(typed):
    with desk_over(SqliteStore(None), token="one&two=three&sixteen") as desk:
        assert desk.get("/?token=one&two").status_code == 401
        assert desk.get(f"/?q=ferry&token={typed}&sort=newest").url == f"{desk.url}/?q=ferry&sort=newest"


def test_two_desks_on_one_host_keep_each_other_signed_in(locked):
    with running(token="another-desks-token") as other:
        other.cookies = locked.cookies
        locked.get(f"/?token={TOKEN}")
        other.get("/?token=another-desks-token")
        assert locked.ids() == other.ids() == ["s1"]
