"""A story's short timeline."""

from tipwire import timeline
from tipwire.events import Development, Entity, Excerpt
from tipwire.messages import Member

MAX_DEVELOPMENTS = 8
_KEPT_LONGEST = ("first", "denial", "toll", "name", "detail")


def developments(
    first: Member, sample: list[Member], centroid: dict[int, float], entities: list[Entity]
) -> list[Development]:
    """Oldest first. Past the limit, details go before names and names before tolls, the older of each first."""
    since = [member for member in sample if member.post.created_at >= first.post.created_at]
    found, told = [Development("first", None, Excerpt.of(first.post))], first.post.text.lower()
    for step in timeline.steps(since, centroid):
        post = step.member.post
        if post.id == first.post.id:
            found[0].adds = step.adds
        else:
            names = [name for entity in entities if (name := entity.name).lower() not in told and name in post.text]
            if step.kind == "detail" and names:
                found.append(Development("name", ", ".join(names), Excerpt.of(post)))
            else:
                found.append(Development(step.kind, step.adds, Excerpt.of(post)))
            told += " " + post.text.lower()
    kept = sorted(range(len(found)), key=lambda place: (_KEPT_LONGEST.index(found[place].kind), -place))
    return [found[place] for place in sorted(kept[:MAX_DEVELOPMENTS])]
