"""The user's own trusted and distrusted sources."""

import pytest

from tests.credibility.kit import DENIALS, cited, ids, replies, score
from tests.streams import FERRY, post, posts, run
from tipwire import TipwireError


@pytest.mark.parametrize(("page", "disputed"), [("ferry", False), ("correction", True)])
def test_to_deny_a_trusted_sites_report_is_not_that_sites_denial(page, disputed):
    report = post(FERRY[0], links=("https://example.com/ferry",))
    denial = post("This is fake.", 20, links=(f"https://example.com/{page}",))
    assert (score([report, denial], trusted=["example.com"]).verdict == "disputed") == disputed


@pytest.mark.parametrize(
    "text", ["We are checking unconfirmed reports of a capsized ferry", "Has a ferry capsized off Zanzibar?"]
)
def test_a_trusted_account_vouches_only_once_it_reports(text):
    stream = [post(FERRY[0]), post(text, 10, user="port")]
    assert score(stream, trusted=["@port"]).verdict == "not enough evidence"
    report = post(FERRY[3], 20, user="port")
    assert cited(score([*stream, report], trusted=["@port"]), "trusted") == [report.id]


def test_one_report_from_a_trusted_account_opens_a_story():
    report = post(FERRY[4], user="PortDesk")
    opened = run([report], trusted="@portdesk")[0]
    assert (opened.type, opened.posts, opened.credibility.verdict) == ("opened", 1, "from a trusted source")
    assert not run([report])


@pytest.mark.parametrize(
    "item",
    [
        post("Good morning everyone, hope you all have a lovely day", user="portdesk"),
        post(f"RT @portdesk: {FERRY[4]}"),
        post(FERRY[4], user="portdesk", repost_of="1", repost_user="anyone"),
        post(FERRY[4], links=("https://example.com/a",)),
    ],
    ids=["chatter", "a typed credit", "its repost of another", "anyone's link"],
)
def test_what_trust_does_not_open(item):
    assert not run([item], trusted="@portdesk, example.com")


@pytest.mark.parametrize("entry", ["example.com", "https://WWW.Example.com/"])
def test_the_users_sites_cover_their_subdomains(entry):
    stream = [post(text, links=(f"https://news.example.com/{n}",)) for n, text in enumerate(FERRY)]
    assert score(stream[:2], trusted=[entry]).verdict == "from a trusted source"
    scored = score(stream, distrusted=[entry])
    assert (scored.verdict, cited(scored, "distrusted")) == ("suspicious spread", ids(stream[:5]))


def test_distrusted_accounts_cannot_dispute_a_story():
    denials = replies(DENIALS)
    assert score(posts(FERRY) + denials, distrusted=[it.user for it in denials]).verdict.startswith("widely")


def test_a_page_of_a_site_is_refused_as_a_source():
    with pytest.raises(TipwireError, match=r"TRUSTED cannot be \['https://x.com/name'\]: it takes accounts"):
        run([], trusted=["@fine", "https://x.com/name"])
