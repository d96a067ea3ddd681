"""XML in and out."""

import re
from xml.etree import ElementTree

from rsclass.base.errors import InputError, require


def parse_xml(data: bytes | str, source: object) -> ElementTree.Element:
    """Parse a document that declares no entities, as none of the formats read here does."""
    has_entity = "<!ENTITY" in data if isinstance(data, str) else b"<!ENTITY" in data
    require(not has_entity, f"{source} declares XML entities, which its format never has. Export it again.")
    try:
        return ElementTree.fromstring(data.strip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{source} is not readable XML ({error}). Export it again.") from error


def add(parent: ElementTree.Element, tag: str, text: object = None, **attributes: str) -> ElementTree.Element:
    """Append an element. Control characters, which XML cannot hold, become spaces."""
    element = ElementTree.SubElement(parent, tag, attributes)
    element.text = None if text is None else re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", str(text))
    return element
