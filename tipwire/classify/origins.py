"""Who is behind a story's reports: how many are independent, and which outlets, officials and witnesses.

Posts that share a writer, a link, a credit or most of their words are one report. The list of outlets says who
publishes news, and not who is honest.
"""

import re
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from functools import lru_cache
from itertools import combinations

from tipwire.core.messages import Member
from tipwire.core.posts import Post
from tipwire.language import Language
from tipwire.language.patterns import CACHED, READ, cue_words
from tipwire.language.voices import Basis
from tipwire.models.outlets import is_government, outlet_named, outlets

MOST_REPORTS = 8  # the count stops here, as more change no score
LEAST_NEWS = 0.4  # the score of a report, as against talk
RETOLD = 0.7  # the share of the shorter post's terms that one origin's posts have in common

BURST = timedelta(minutes=15)
CAMPAIGN, SWARM = 3, 6  # accounts that copy each other
COMPARED = 16  # posts
FLOODED = 0.75  # the share of a story's posts that one text must have, to flood it

_AGENCIES = {  # by the name that one has in other scripts
    **dict.fromkeys(
        ["ロイター", "路透", "로이터", "رويترز", "رویترز", "Рейтер", "รอยเตอร์", "रॉयटर्स", "রয়টার্স"], "Reuters"
    ),
    **dict.fromkeys(["法新社", "فرانس برس", "Франс Пресс"], "AFP"),
    "美联社": "AP",
    "أسوشيتد برس": "AP",
    "ТАСС": "TASS",
    "共同通信": "Kyodo",
    "新华社": "Xinhua",
    "연합뉴스": "Yonhap",
}
_CREDITED = re.compile(r"""(?a)(?:\b[Vv][ií]a|\b[RM]T|\bh/t|["“]) ?@(\w+)""")
_WIRES = "Reuters|AFP|AP|BBC|CNN|EFE|ANSA|dpa|TASS|NHK|Lusa|ANP|PTI|Kyodo|Xinhua|Yonhap"
_WIRE_CUES = frozenset(_WIRES.lower().encode().split(b"|"))
_AGENCY = re.compile(rf"(?a)\b(?:{_WIRES})\b|{'|'.join(_AGENCIES)}")
_OFFICIAL_HANDLE = re.compile(
    r"poli(?:c(?!y|ies)|z)|sheriff|rcmp|gendarm|gov(?:t|_|$)|^gov(?!a)|gouv|ministry|mayor|embassy|emergency|coastguard"
    r"|fire_?(?:dep|service|rescue|brigade)|bomber[oi]s|pompiers|feuerwehr|^(?:nws|usgs|fema|fbi|cityof)|(?<=\w\w)[pf]d$"
    r"|^gob(?:_|ierno)|governo|regierung|minist(?:er[ei]|ra|ro)|emergenci|prote\w{3,5}civil|defen?sacivil|guardiacivil"
    r"|bombeiros|vigilidelfuoco|brandweer|politie|prefe[ci]?tt?ur|^prefet|kantei|bousai|^(?:bmkg|bnpb|afad|ingv|jma_)"
)


def independent(claims: list[Member], language: Language) -> list[Member]:
    """The first report from each origin. Reports that share a writer, link, credit or most of their words are one."""
    found: list[Member] = []
    worded: list[set[int]] = []
    seen: set[str] = set()
    for member in claims:
        if member.copy or not _is_first_hand(member, language):
            continue
        post, terms = member.post, set(member.terms)
        origins = {*_origins(post), *outlets_behind(post)}
        if seen.isdisjoint(origins) and not _retells(terms, worded):
            found.append(member)
            worded.append(terms)
        seen |= origins
        if len(found) == MOST_REPORTS:
            break
    return found


def has_one_origin(claims: list[Member]) -> bool:
    return all(map(_traces_to(claims[0]), claims))


def flood(claims: list[Member]) -> list[Member]:
    """The posts that trace to the commonest text, if nearly all do."""
    uses = Counter(member.terms for member in claims)
    commonest = max(claims, key=lambda member: uses[member.terms])
    copies = list(filter(_traces_to(commonest), claims))
    return copies if len(copies) >= FLOODED * len(claims) else []


def outlets_behind(post: Post) -> list[str]:
    """The site of the one whose own account it is from, then those that it links to."""
    own = _own_outlet(post) if post.profile else None
    return [own, *outlets(post)] if own else outlets(post)


def is_authority(post: Post) -> bool:
    """Whether it is from the account of an outlet or a public body, going by its name and following."""
    return _is_official(post) or _own_outlet(post) is not None


def basis(post: Post, language: Language) -> Basis | None:
    if _is_official(post) or (post.links and any(map(is_government, post.hosts))):
        return "official"
    return _stated_basis(post, language)


def is_unsure(post: Post, language: Language) -> bool:
    """Whether it only passes on hearsay, or asks."""
    asks = "?" in post.text and language.remark(post.text)
    return asks or _stated_basis(post, language) == "hearsay"


def campaign(claims: list[Member]) -> list[Member]:
    """The copies from a few new accounts, or from many with no followers. A few of those copy most real headlines."""
    new = _coordinated([member for member in claims if member.post.is_from_new_account])
    throwaway = _coordinated([member for member in claims if member.post.is_from_throwaway])
    is_swarm = len(throwaway) >= SWARM and 2 * sum(member.post.is_from_throwaway for member in claims) >= len(claims)
    return throwaway if is_swarm else new


def _coordinated(members: list[Member]) -> list[Member]:
    """Those of these posts that nearly copy another account's within minutes, if enough accounts do."""
    copies: dict[str, Member] = {}
    for one, other in combinations(members[:COMPARED], 2):
        if one.repeats(other) and abs(one.post.created_at - other.post.created_at) <= BURST:
            copies |= {one.post.id: one, other.post.id: other}
    return list(copies.values()) if len(copies) >= CAMPAIGN else []


def _is_first_hand(member: Member, language: Language) -> bool:
    """Whether it tells the news, or what its author saw. Talk and hearsay corroborate nothing."""
    post = member.post
    if post.is_repost or (stated := _stated_basis(post, language)) == "hearsay":
        return False
    if stated == "eyewitness":
        return True
    reads_like_news = member.news >= LEAST_NEWS if member.news is not None else language.rules is not None
    return reads_like_news and not language.remark(post.text)


def _stated_basis(post: Post, language: Language) -> Basis | None:
    return language.rules.voices.basis(post.text) if language.rules else None


def _traces_to(source: Member) -> Callable[[Member], bool]:
    """Whether a post repeats this one, or shares its writer, its link or the source that it credits."""
    origins, terms = _origins(source.post), set(source.terms)
    return lambda it: not origins.isdisjoint(_origins(it.post)) or _retells(set(it.terms), [terms])


def _origins(post: Post) -> set[str]:
    return {post.writer, *_credits(post.text), *post.links}


def _retells(terms: set[int], others: list[set[int]]) -> bool:
    """Whether it has most of the terms of one of the others, or one of them most of its own."""
    enough = RETOLD * len(terms)
    for other in others:
        shared = len(terms & other)
        if shared >= enough or shared >= RETOLD * len(other):
            return True
    return False


@lru_cache(CACHED)
def _credits(text: str) -> list[str]:
    """The accounts and agencies that it names as its source. An outlet goes by its site."""
    names = _CREDITED.findall(text, 0, READ) if "@" in text else []
    if not text.isascii() or not _WIRE_CUES.isdisjoint(cue_words(text)):
        names += [_AGENCIES.get(agency, agency) for agency in _AGENCY.findall(text, 0, READ)]
    return [outlet_named(name) or name for name in map(str.lower, names)]


def _is_official(post: Post) -> bool:
    """Without a following, a handle proves nothing."""
    return post.is_from_prominent_account and bool(_OFFICIAL_HANDLE.search(post.author))


def _own_outlet(post: Post) -> str | None:
    return outlet_named(post.author) if post.is_from_prominent_account else None
