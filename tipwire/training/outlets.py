"""Lists the hosts of news outlets: those of many collected articles, and the short ones that outlets post."""

import re
from pathlib import Path

from tipwire.models import outlets
from tipwire.training.corpora import Corpora

LEAST_ARTICLES = 3
PLATFORMS = {"apple", "google", "youtube", "twitter", "facebook", "medium", "substack"}
# Model-written: outlets that the collection lacks, and other hosts with the sites that they stand for.
MORE = """abcnews.com abs-cbn.com afp.com afpbb.com ahram.org.eg alarabiya.net aljazeera.net asahi.com cbc.ca chosun.com
clarin.com ctvnews.ca dawn.com detik.com elmundo.es elpais.com eltiempo.com eluniversal.com.mx estadao.com.br
france24.com globalnews.ca globo.com gmanetwork.com haaretz.com hurriyet.com.tr infobae.com inquirer.net irna.ir
kompas.com kyivindependent.com kyivpost.com lanacion.com.ar mainichi.jp news24.com nhk.or.jp pravda.com.ua
prothomalo.com publico.pt rappler.com rt.com rtve.es straitstimes.com thairath.co.th theatlantic.com time.com
yna.co.kr yomiuri.co.jp"""
ALIASES = """abcn.ws=abcnews.com abcnews.go.com=abcnews.com aje.io=aljazeera.com aje.me=aljazeera.com apne.ws=apnews.com
bbc.in=bbc.co.uk bloom.bg=bloomberg.com cbsn.ws=cbsnews.com cnb.cx=cnbc.com cnn.it=cnn.com econ.st=economist.com
f24.my=france24.com fxn.ws=foxnews.com glo.bo=globo.com gu.com=theguardian.com huff.to=huffpost.com
ind.pn=independent.co.uk itv.co=itv.com lat.ms=latimes.com mirr.im=mirror.co.uk n.pr=npr.org nbcnews.to=nbcnews.com
nyti.ms=nytimes.com politi.co=politico.com reut.rs=reuters.com slate.me=slate.com tcrn.ch=techcrunch.com
theatln.tc=theatlantic.com thetim.es=thetimes.co.uk ti.me=time.com usat.ly=usatoday.com vrge.co=theverge.com
wapo.st=washingtonpost.com wrd.cm=wired.com"""

_SITE = re.compile(r"([\w-]+)\.(?:(?:co|com|net|org|or|ne)\.\w\w|\w+)$")
_ACADEMIC = re.compile(r"\.(?:edu|ac)(?:\.\w\w)?$")


def train(corpora: Corpora, path: Path) -> None:
    """An outlet with several sites, such as bbc.com and bbc.co.uk, goes by the one with the most articles."""
    hosts = [row["domain"] for row in corpora.table("languages/news_domains") if int(row["count"]) >= LEAST_ARTICLES]
    main: dict[str, str] = {}
    sites: dict[str, str] = {}
    for host in [*hosts, *MORE.split()]:
        site = _SITE.search(host)
        if site and host.isascii() and site[1] not in PLATFORMS and not _is_institution(host):
            sites[host] = main.setdefault(site[1], site[0])
    outlets.save(sites | dict(alias.split("=") for alias in ALIASES.split()), path)


def _is_institution(host: str) -> bool:
    return outlets.is_government(host) or bool(_ACADEMIC.search(host))
