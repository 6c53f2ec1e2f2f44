"""What a browser is shown when something is wrong."""

from unittest.mock import Mock

from tests.desk.client import desk_over
from tipwire.alerts.delivery import TargetStatus
from tipwire.desk.store import StoreError
from tipwire.desk.store.sqlite import SqliteStore


def test_a_browser_gets_pages_and_a_program_json():
    with desk_over(store := SqliteStore(None)) as desk:
        assert "No such page" in desk.get("/nowhere").text
        assert desk.get("/api/nowhere").json() == {"detail": "Not Found"}
        store.epoch = Mock(side_effect=StoreError("cannot use <Redis>"))
        page = desk.get("/")
        assert (page.status_code, "<p>cannot use &lt;Redis&gt;</p>" in page.text) == (503, True)
        assert desk.get("/api/stories").json() == {"detail": "cannot use <Redis>"}


def test_a_failing_alert_target_has_a_banner():
    targets = [TargetStatus("Quakes", "cms", 1, 0, 0, "HTTP 500"), TargetStatus("Floods", "mail", 0, 1, 0, None)]
    with desk_over(SqliteStore(None), status=lambda: {"alerts": targets}) as desk:
        page = desk.get("/").text
    assert "Quakes are not reaching cms: HTTP 500" in page
    assert "Floods" not in page
