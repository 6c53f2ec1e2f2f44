"""The templates and static files that the live page and the report share."""

import gzip
from base64 import b64encode
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import get_args

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from tipwire.cells import counted
from tipwire.desk import wording
from tipwire.desk.growth import growth
from tipwire.events import Category, Severity, Verdict
from tipwire.posts import account
from tipwire.sources.handles import Handles
from tipwire.text import is_web_address

STATIC = Path(__file__).with_name("static")
STYLES = ["base.css", "board.css", "story.css"]
SCRIPTS = ["page.js", "map.js"]  # after theme.js, and in this order: later ones call earlier ones
LIVE_SCRIPTS = ["patch.js", "news.js", "live.js", "editor.js", "check.js"]

_FILTERS = (
    *(account, counted, growth, wording.address, wording.age, wording.cited, wording.doubt, wording.figure),
    *(wording.headline, wording.moment, wording.mood, wording.percent, wording.tone),
)


def render(template: str, handles: Handles | None = None, **values: object) -> str:
    return _environment(handles).get_template(template).render(values)


@cache
def static(name: str) -> Markup:
    return Markup((STATIC / name).read_text(encoding="utf-8"))


@cache
def _edition() -> str:
    """Changes with the static files, so that no browser runs old ones after an upgrade."""
    return sha256("".join(static(path.name) for path in sorted(STATIC.iterdir())).encode()).hexdigest()[:8]


@lru_cache(4)
def _environment(handles: Handles | None) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(STATIC.with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update({function.__name__: function for function in _FILTERS})
    environment.filters["handle"] = lambda user: wording.handle(handles.shown(user) if handles else user)
    environment.filters["packed"] = lambda html: b64encode(gzip.compress(html.encode(), mtime=0)).decode()
    environment.filters["paired"] = lambda values: [(value, value) for value in values]
    environment.tests["web_address"] = is_web_address
    environment.globals.update(
        CATEGORIES=get_args(Category),
        SEVERITIES=get_args(Severity),
        VERDICTS=get_args(Verdict),
        DEVELOPMENTS=wording.DEVELOPMENTS,
        STYLES=STYLES,
        SCRIPTS=SCRIPTS,
        LIVE_SCRIPTS=LIVE_SCRIPTS,
        edition=_edition,
        static=static,
    )
    return environment
