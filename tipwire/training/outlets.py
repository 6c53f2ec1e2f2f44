"""Lists the hosts of news outlets: those of many collected articles, and the short ones that outlets post."""

import csv
from pathlib import Path

from tipwire.models import outlets
from tipwire.training.corpora import Corpora

LEAST_ARTICLES = 3
PLATFORMS = {"apple.com", "google.com", "youtube.com", "twitter.com", "facebook.com", "medium.com", "substack.com"}
# Model-written.
SHORT_HOSTS = """abcn.ws aje.io aje.me apne.ws bbc.in bloom.bg cbsn.ws cnb.cx cnn.it econ.st f24.my fxn.ws gu.com
huff.to ind.pn lat.ms n.pr nbcnews.to nyti.ms politi.co reut.rs ti.me usat.ly wapo.st"""


def train(corpora: Corpora, path: Path) -> None:
    with corpora.path("languages/news_domains.csv").open(encoding="utf-8", newline="") as file:
        hosts = [row["domain"] for row in csv.DictReader(file) if int(row["count"]) >= LEAST_ARTICLES]
    kept = [host for host in hosts if host.isascii() and ".".join(host.split(".")[-2:]) not in PLATFORMS]
    outlets.save({*kept, *SHORT_HOSTS.split()}, path)
