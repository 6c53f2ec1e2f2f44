"""What arrives at webhooks, chat and mail, and what never leaves."""

import logging
import re
import time
from base64 import b64encode
from pathlib import Path

import pytest
from apprise import Apprise

from tests.alerts.kit import SECRET, Mailbox, event, hook, until
from tipwire import TipwireError
from tipwire.alerts import delivering
from tipwire.alerts.senders import Webhook
from tipwire.core.events import Excerpt
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.ingest.sources.handles import Handles
from tipwire.runtime.desk import Desk
from tipwire.runtime.kafka.deployment import Deployment

MARKUP = (
    "/kick Ferry @everyone <!channel> <@U123> <at>boss</at> [bank](https://example.org) **bold** <b>x</b>\x1b[2J\u202e"
    " `code` ~~gone~~ _slant_ &#64;all\r\nBcc: thief@example.org"
)
DISCORD = f"discord://{'1' * 24}/{'t' * 64}"
LOADED = event(headline=Excerpt("1", MARKUP, "@here", "https://example.org/@everyone/1 <!here>", event().at))


def send(watchlists, story=LOADED, **options):
    store = SqliteStore(None)
    with delivering(store, watchlists, **options) as deliveries:
        store.put([story])
        assert deliveries.drain(20) == 0


def cause_of_failure(store, watchlists):
    with delivering(store, watchlists) as deliveries:
        store.put([event()])
        until(lambda: all(status.cause for status in deliveries.status()))
        return [status.cause for status in deliveries.status()]


def test_the_documented_check_accepts_a_webhook_and_no_forgery(hooked, receiver, monkeypatch):
    newer = b64encode(b"the key that will replace the first").decode()
    monkeypatch.setenv("HOOK_SECRET", f"{SECRET} {newer}")
    send(hooked, desk_url="http://127.0.0.1:8750/?token=hunter2")
    docs = (Path(__file__).parents[2] / "docs/how-to/alerts.md").read_text()
    exec(re.search(r"```python\n(import base64.*?)```", docs, re.DOTALL)[1], snippet := {})
    [request], verified = receiver.requests, snippet["verified"]
    assert verified(SECRET, request.headers, request.body)
    assert verified(newer, request.headers, request.body)
    assert not verified(SECRET, request.headers, request.body + b" ")
    assert not verified(b64encode(b"another key" * 3).decode(), request.headers, request.body)
    assert (request.json["schema"], request.json["type"]) == (1, "story.new")
    assert request.json["data"]["url"] == "http://127.0.0.1:8750/stories/a"
    assert request.json["data"]["story"]["headline"]["text"] == MARKUP


def test_retry_after_is_obeyed(hooked, receiver):
    answers = iter([(503, {"Retry-After": "soon"}), (429, {"Retry-After": "1"}), 200])
    receiver.answer = lambda request: next(answers)
    send(hooked)
    assert receiver.requests[2].at - receiver.requests[1].at >= 1


def test_a_redirect_is_not_followed(sqlite_store, load, receiver):
    receiver.answer = lambda request: (307, {"Location": f"{receiver.url}/elsewhere"})
    watchlists = load(f"webhooks = {hook(receiver)}", f'notify = "json://{receiver.address}/hook"')
    assert cause_of_failure(sqlite_store, watchlists) == ["HTTP 307: redirects are not followed", "HTTP 307"]
    assert {request.path for request in receiver.requests} == {"/hook"}


def trickle(start):
    def answer(request):
        request.socket.sendall(start)
        for _ in range(100):
            request.socket.sendall(b"x")
            time.sleep(0.03)

    return answer


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        (b"HTTP/1.1 200 OK\r\nSlow: ", "no answer in 1 s"),
        (b"HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n", "HTTP 302: redirects are not followed"),
        (b"HTTP/1.1 500 Oops\r\n\r\n", "HTTP 500"),
    ],
)
def test_an_answer_that_trickles_is_not_waited_for(sqlite_store, hooked, receiver, monkeypatch, start, cause):
    monkeypatch.setattr(Webhook, "seconds", 1)
    receiver.answer = trickle(start)
    assert cause_of_failure(sqlite_store, hooked) == [cause]


def test_no_url_secret_or_text_reaches_logs_status_or_the_store(sqlite_store, load, receiver, caplog, monkeypatch):
    caplog.set_level(1)
    monkeypatch.setenv("CHAT", f"json://desk:hunter2@{receiver.address}/hunter2?key=hunter2")
    receiver.answer = lambda request: (401, {"Broken header": request.path})
    watchlists = load(f"webhooks = {hook(receiver, '/hunter2')}", 'notify = "${CHAT}"')
    assert cause_of_failure(sqlite_store, watchlists) == ["HTTP 401", "HTTP 401"]
    with sqlite_store.transaction() as connection:
        notes = connection.execute("SELECT * FROM notes").fetchall()
    kept = str([notes, [vars(record) for record in caplog.records]])
    assert "msg_" in kept
    assert [record.cause for record in caplog.records if record.levelno == logging.WARNING] == ["HTTP 401"] * 2
    assert not re.search(f"hunter2|Zanzibar|{SECRET[6:20]}", kept)


def test_a_password_from_the_environment_may_hold_any_sign(load, receiver, monkeypatch):
    monkeypatch.setenv("PASSWORD", "p@ss/w#rd?")
    send(load(f'notify = "json://desk:${{PASSWORD}}@{receiver.address}"'))
    assert receiver.requests[0].headers["authorization"] == "Basic " + b64encode(b"desk:p@ss/w#rd?").decode()


@pytest.mark.parametrize("url", ["json://{}", "mmost://{}/token", DISCORD, "json://{}?format=markdown"])
def test_a_post_stays_text_in_chat(load, receiver, url, monkeypatch):
    monkeypatch.setattr(type(Apprise.instantiate(DISCORD)), "notify_url", receiver.url)
    send(load(f'notify = "{url.format(receiver.address)}"'))
    [request] = receiver.requests
    message = next(request.json[field] for field in ("message", "text", "content") if field in request.json)
    assert "“/kick Ferry" in message
    assert not re.search(r"@\w|[<>\x1b\u202e]|\]\(|^Bcc|[*`]|~~| _|&#", message, re.MULTILINE)


@pytest.mark.parametrize("form", ["text", "html"])
def test_a_post_stays_text_in_mail(load, form):
    with Mailbox() as mailbox:
        send(load(f'notify = "mailto://{mailbox.address}?from=desk@example.org&to=ed@example.org&format={form}"'))
    [mail] = mailbox.mails
    assert (mail["subject"], mail["to"], mail["bcc"]) == ("Desk: new story", "ed@example.org", None)
    assert "‹b›x‹/b›" in mail.get_body().get_content()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "nowhere to send"),
        ('notify = "${UNSET_URL}"', "watchlist 'Desk': UNSET_URL: the environment variable UNSET_URL is not set"),
        ('notify = "nosuch://hunter2"', "apprise cannot read"),
        ('notify = "mailto://127.0.0.1?from=a@example.org&to=b@example.org,c@example.org"', "each recipient"),
        ('webhooks = { url = "ftp://127.0.0.1/hunter2", secret = "${HOOK_SECRET}" }', "needs an http"),
        ('webhooks = { url = "http://127.0.0.1:hunter2", secret = "${HOOK_SECRET}" }', "needs an http"),
        ('webhooks = { url = "http://127.0.0.1", secret = "${WEAK}" }', "openssl rand"),
    ],
)
def test_a_target_that_cannot_work_is_refused_at_the_start(sqlite_store, load, line, message, monkeypatch, caplog):
    monkeypatch.setenv("WEAK", "hunter2")
    with pytest.raises(TipwireError, match=message) as refusal, delivering(sqlite_store, load(line)):
        pass
    assert "hunter2" not in str(refusal.value) + caplog.text


@pytest.mark.parametrize(("handle", "line"), [("ana.example", "“Ferry” (ana.example)"), (None, "“Ferry”")])
def test_chat_names_an_author_by_handle_or_not_at_all(load, receiver, handle, line):
    handles = Handles(None)
    handles.learn("did:plc:ana", handle)
    story = event(headline=Excerpt("1", "Ferry", "did:plc:ana", None, event().at))
    send(load(f'notify = "json://{receiver.address}"'), story, names=handles)
    assert receiver.requests[0].json["message"].splitlines()[0] == line


def test_links_lead_to_the_desks_public_address(hooked, receiver, monkeypatch):
    monkeypatch.setenv("TIPWIRE_DESK_URL", "https://desk.example.org/")
    Deployment.from_environment()  # which refuses what looks like a misspelling of its own variables
    with Desk() as desk:
        desk.serve(port=0)
        deliveries = desk.alert(hooked)
        desk.put([event()])
        assert deliveries.drain(20) == 0
    assert b"https://desk.example.org/stories/" in receiver.requests[0].body
    monkeypatch.setenv("TIPWIRE_DESK_URL", "desk.example.org")
    with pytest.raises(TipwireError, match="whole address"):
        Desk()
