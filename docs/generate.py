"""Brings the reference pages up to date with the code: python -m docs.generate

It rewrites what stands between `<!-- generated: NAME -->` and `<!-- end -->`. Commands come wholly from their help. In
the tables, names and values come from the code, and the last column, the meaning, is written on the page and kept.
"""

import inspect
import re
from pathlib import Path

import msgspec

import tipwire
from tipwire.cli.commands import app
from tipwire.core.events import Excerpt
from tipwire.core.settings import PRESETS

PAGES = sorted(Path(__file__).with_name("reference").glob("*.md"))
UNEXPLAINED = "TO BE WRITTEN"
SHARED_OPTIONS = ("Feed", "Desk", "Settings")

_SECTION = re.compile(r"(<!-- generated: (\w+) -->\n)(.*?)(?=<!-- end -->)", re.DOTALL)
_ROW = re.compile(r"^\| `(\w+).* \| (.*) \|$", re.MULTILINE)


def current(page):
    """The text that the page should have."""

    def rewritten(section):
        marker, name, old = section.groups()
        lines = SECTIONS[name](dict(_ROW.findall(old)))
        return marker + "\n".join(lines) + "\n"

    return _SECTION.sub(rewritten, page.read_text(encoding="utf-8"))


def commands(_):
    lines, shared = [], {}
    described = {}  # an option that reads the same under a later command is only named there
    for name, command in _commands(app):
        arguments = [each for each in command.assemble_argument_collection(parse_docstring=True) if each.show]
        listed, as_above, groups = [], [], []
        for argument in arguments:
            group, line = argument.parameter.group[0].name, _option(argument)
            if group in SHARED_OPTIONS:
                shared.setdefault(group, {})[argument.name] = line
                groups.append(f"[{group.lower()} options](#{group.lower()}-options)")
            elif described.setdefault(line, name) == name:
                listed.append(line)
            else:
                as_above.append(f"`{argument.name}`")
        lines += [f"## tipwire {name}", "", command.help.partition("\n")[0], ""]
        lines += [*listed, ""] if listed else []
        if others := [*as_above, *dict.fromkeys(groups)]:
            lines += [f"It {'also ' * bool(listed)}takes {', '.join(others)}.", ""]
    for group in SHARED_OPTIONS:
        lines += [f"## {group} options", "", *shared[group].values(), ""]
    return lines


def _commands(parent):
    for name in parent:
        if name.startswith("-"):
            continue
        if parent[name].default_command:
            yield name, parent[name]
        else:
            yield from ((f"{name} {inner}", command) for inner, command in _commands(parent[name]))


def _option(argument):
    default = argument.field_info.default
    is_shown = default is not argument.field_info.empty and default not in (None, False, ())
    name = f"{argument.name} {default}" if is_shown else argument.name
    return f"- `{name}`: {argument.parameter.help}"


def settings(meanings):
    default, classic = tipwire.Settings(), tipwire.Settings(**PRESETS["classic"])
    names = [name for name in default.__struct_fields__ if name != "detector"]
    rows = [(name.upper(), _value(getattr(default, name)), _value(getattr(classic, name))) for name in names]
    return _table(["Setting", "default", "classic"], rows, meanings)


def deployment(meanings):
    rows = [(field.name.upper(), _value(field.default)) for field in msgspec.structs.fields(tipwire.Deployment)]
    return _table(["After `TIPWIRE_`", "Default"], rows, meanings)


def event(meanings):
    rows = [(field.name, _shape(field.type)) for field in msgspec.inspect.type_info(tipwire.StoryEvent).fields]
    return _table(["Field", "Holds"], rows, meanings)


def _shape(kind):
    """A field's own fields, or the values that it can have."""
    match kind:
        case msgspec.inspect.UnionType(types=[first, *_]):
            return _shape(first)
        case msgspec.inspect.ListType(item_type=item):
            return f"list: {_shape(item)}"
        case msgspec.inspect.StructType(cls=cls) if cls is Excerpt:
            return "excerpt"
        case msgspec.inspect.StructType(fields=fields):
            return ", ".join(f"`{field.name}`" for field in fields)
        case msgspec.inspect.LiteralType(values=values):
            return ", ".join(f'`"{value}"`' if isinstance(value, str) else str(value) for value in values)
    return type(kind).__name__.removesuffix("Type").lower()


def python(meanings):
    return _table(["Name"], [(_call(name),) for name in sorted(tipwire.__all__, key=str.lower)], meanings)


def _call(name):
    """With its parameters, unless it is a value, a protocol, or a record that has a table of its own."""
    thing = getattr(tipwire, name)
    if not callable(thing) or name in ("Deployment", "Settings", "Sink", "Source", "StoryEvent", "TipwireError"):
        return name
    parameters = inspect.signature(thing).parameters.values()
    return f"{name}({', '.join('**' * (each.kind is each.VAR_KEYWORD) + each.name for each in parameters)})"


def _value(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return ", ".join(value)
    return "" if value is None else str(value)


def _table(header, rows, meanings):
    lines = [_row([*header, "Meaning"]), "|---" * (len(header) + 1) + "|"]
    for name, *cells in rows:
        lines.append(_row([f"`{name}`", *cells, meanings.get(name.partition("(")[0], UNEXPLAINED)]))
    return lines


def _row(cells):
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)


SECTIONS = {section.__name__: section for section in (commands, settings, deployment, event, python)}

if __name__ == "__main__":
    for page in PAGES:
        page.write_text(current(page), encoding="utf-8")
