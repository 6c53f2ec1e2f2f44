"""Which column of a flat file holds which field."""

import re
from collections.abc import Collection, Mapping

from tipwire.errors import TipwireError
from tipwire.ingest.formats.values import shown

# Each field's usual names, the best first, without case, spaces or punctuation.
_NAMES = {
    "id": "tweetid postid statusid idstr id tweetidstr messageid",
    "created_at": "createdat tweetcreatedat tweetcreated datetime timestamp timestampms createdutc tweettime "
    "tweettimestamp postedat publishedat dateutc datecreated creationdate tweetdate postdate date created posted "
    "published time timeutc epoch ts",
    "user": "screenname userscreenname authorusername userusername handle userhandle authorhandle username user "
    "author fromuser account authorname userid useridstr authorid",
    "text": "fulltext text tweettext tweet rawcontent content tweetcontent posttext statustext originaltweet "
    "message body post tweets",
    "lang": "lang language tweetlanguage tweetlang languagecode",
    "url": "tweeturl statusurl posturl permalink url tweetlink link",
    "links": "links outlinks urls entitiesurls expandedurls urlsexpandedurl",
    "reply_to": "inreplytostatusidstr inreplytostatusid inreplytotweetid referencedtweetsrepliedtoid inreplytoid "
    "replytostatusid replytoid replyto parentid",
    "quote_of": "quoteof quotedstatusidstr quotedstatusid quotedtweetid referencedtweetsquotedid",
    "repost_of": "repostof retweetof retweetedstatusid retweetedtweetid referencedtweetsretweetedid retweetid "
    "retweetstatusid retweettweetid",
    "edit_of": "editof",
    "followers": "followers followerscount followercount userfollowers userfollowerscount "
    "authorpublicmetricsfollowerscount",
    "following": "following followingcount friendscount userfriends userfriendscount authorpublicmetricsfollowingcount",
    "user_posts": "userposts statusescount userstatusescount authorpublicmetricstweetcount",
    "verified": "verified userverified authorverified",
    "user_created_at": "usercreatedat usercreated authorcreatedat accountcreatedat accountcreationdate",
    "user_location": "userlocation authorlocation userreportedlocation",
    "lat": "lat latitude",
    "lon": "lon lng long longitude",
    "place": "placefullname geofullname placename place",
    "country": "countrycode geocountrycode placecountrycode",
}
FIELDS = tuple(_NAMES)


def check_fields(chosen: Mapping[str, str]) -> Mapping[str, str]:
    """The user's choice of columns, once every field in it is known to exist."""
    for field in chosen:
        if field not in FIELDS:
            raise TipwireError(f"--columns: there is no field {field!r}; the fields are {', '.join(FIELDS)}")
    return chosen


def match(names: Collection[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """The column of each field that has one: the user's choice, or else the best of the usual names."""
    by_plain = {plain(name): name for name in reversed(list(names))}
    found = {field: name if name in names else by_plain.get(plain(name)) for field, name in chosen.items()}
    free = {key: name for key, name in by_plain.items() if name not in found.values()}
    for field in _NAMES.keys() - chosen.keys():
        found[field] = next((free[key] for key in _NAMES[field].split() if key in free), None)
    if "created_at" not in chosen and plain(found["created_at"] or "").endswith("date"):
        found["time_of_day"] = free.get("time")
    return {field: name for field, name in found.items() if name is not None}


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def no_column(field: str, names: Collection[str], chosen: Mapping[str, str]) -> str:
    """Says that a field's column is missing, which columns there are, and what to do."""
    listed = ", ".join(shown(name) for name in list(names)[:40]) + (", ..." if len(names) > 40 else "")
    if field in chosen:
        return f"no column {chosen[field]!r} for --columns {field}={chosen[field]}; the columns are {listed or 'none'}"
    return f"no {field} column among {listed or 'none'}; name it with --columns {field}=NAME"
