"""What a field's name says about its content. The names are those of ENVI, ArcGIS and QGIS, and those people type."""

import re


def key(name: str) -> str:
    """A field's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


SURE_NAMES = _words(
    "classname classnames mcname mcinfo macroclassinfo class classes label landcover lulc landuse cover covertype "
    "category reference truth groundtruth grndtruth refclass trueclass klasse classe clase 类别 地类"
)
"""Fields that hold the class, in order of preference. They may hold ids as well as names."""
SURE_IDS = _words("classid classvalue mcid macroclassid classcode classno classnum lcid lccode labelid")
LIKELY_NAMES = _words("cname cinfo name type")
LIKELY_IDS = _words("cid code value gridcode dn")
COLORS = _words("classclrs color colour classcolor rgb fill")
CHANNELS = _words("red green blue")
SUBCLASSES = _words("cid cname cinfo")
"""QGIS SCP's finer level, which is no rival to its macroclass."""
ARCGIS_TRUTH = "grndtruth"
"""In this field, -1 marks a point that has no label yet."""

_ROW_NUMBERS = ("", *_words("id fid objectid oid ogcfid point index systemindex plotid sampleid"))
_OTHER_CONTENT = _words(
    "design area shapearea shapeleng shapelength count scpuid altitudemode tessellate extrude visibility draworder icon"
)
_QUALITY = re.compile(r"confiden|^conf$|certain|quality|probab")
_MAPPED = re.compile(
    r"classified|classification|rastervalu|pred(icted|iction)?(class|label|id)?|map(ped)?(class|label|value|id|code)?"
    r"|(class|label)(map|mapped|pred)|strat(um|a)(id)?|sample\d"
)
_TRUTH = re.compile(r"truth|true|^ref(?!l)|ref$|reference|actual|observed|^obs$|^gt|gt$|valid(ated|ation)|verified")


def is_row_number(name: str) -> bool:
    return key(name) in _ROW_NUMBERS


def holds_no_class(name: str) -> bool:
    return key(name) in _OTHER_CONTENT + COLORS + CHANNELS or bool(_QUALITY.search(key(name)))


def is_mapped_class(name: str) -> bool:
    """Whether the name is one that programs give to the class that they read from a map."""
    return bool(_MAPPED.fullmatch(key(name)))


def hints_at_truth(name: str) -> bool:
    return bool(_TRUTH.search(key(name))) and not holds_no_class(name)


def hints_at_class(name: str) -> bool:
    known = key(name) in SURE_NAMES + SURE_IDS + LIKELY_IDS
    return known or hints_at_truth(name) or bool(re.search("class|label|lulc|landcover", key(name)))
