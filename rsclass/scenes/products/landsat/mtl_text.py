"""The three forms of an MTL file, text, XML and JSON, as groups of values."""

import json

from rsclass.base.errors import InputError, require
from rsclass.io.markup import parse_xml

Groups = dict[str, dict[str, str]]

_PADDING = ' \t"\0'


def _from_text(text: str) -> Groups:
    groups: Groups = {}
    group = ""
    for line in text.splitlines():
        key, equals, value = (part.strip(_PADDING) for part in line.partition("="))
        if key.upper() == "GROUP":
            group = value.upper()
        elif equals:
            groups.setdefault(group, {})[key.upper()] = value
    return groups


def _from_xml(text: str, name: str) -> Groups:
    root = parse_xml(text, name)
    require(
        "espa" not in root.tag,
        f"{name} is an ESPA order's metadata, not an MTL file. Give the product's folder instead.",
    )
    return {group.tag: {item.tag: (item.text or "").strip() for item in group} for group in root}


def _from_json(text: str, name: str) -> Groups:
    try:
        (body,) = json.loads(text).values()
        return {group: {key: str(value) for key, value in items.items()} for group, items in body.items()}
    except (ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{name} is not a Landsat MTL file, or it is damaged. Download it again.") from error


def parse_groups(content: bytes, name: str) -> Groups:
    text = content.decode("utf-8-sig", "replace").strip("\0 \t\r\n")
    if text.startswith("<"):
        return _from_xml(text, name)
    if text.startswith("{"):
        return _from_json(text, name)
    return _from_text(text)
