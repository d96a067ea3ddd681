"""The colours of classes, as "#rrggbb"."""

import colorsys
import itertools
import math
import re
from collections.abc import Iterator, Sequence

_MOST_SET_APART = 24
"""Beyond this many colours there is no room to keep each far from all others."""
_LEAST_GAP = 45
_GOLDEN_TURN = 0.618034

# The first pattern that matches a name gives its colour.
_NATURAL = {
    r"wetland|marsh|swamp|mangrove|湿地": "#3fb5a3",
    r"\b(non|not|no)\b|deforest": "#d9a441",
    r"water|river|lake|\bsea\b|ocean|wasser|\beau\b|[aá]gua|水": "#2b6cb0",
    r"forest|tree|wood|wald|forêt|bosque|floresta|林": "#1b6b34",
    r"urban|built|city|town|settle|impervious|resid|城|建": "#c8412f",
    r"crop|agri|farm|arable|耕|农": "#e8c840",
    r"grass|pasture|meadow|herb|veget|草|植": "#9ccc65",
    r"shrub|scrub|heath|灌": "#8a8f3c",
    r"sand|beach|desert|沙": "#f3e5b5",
    r"bare|barren|soil|rock|cleared|裸": "#b08a5e",
    r"road|路": "#5b5b66",
    r"snow|\bice\b|glacier|cloud|雪|云": "#e4eef5",
}
_DISTINCT = [
    "#3567c4",
    "#f08a24",
    "#2e9e4a",
    "#d2302f",
    "#8e5cc2",
    "#f2d530",
    "#22bcd0",
    "#ee7fc0",
    "#7d4b2e",
    "#a6d854",
    "#8c8c8c",
    "#16306e",
    "#ffc9a0",
    "#0f5c4c",
    "#a8ccf5",
    "#80143c",
    "#d9c2f0",
    "#8a8500",
    "#b5f0d0",
    "#d418c8",
    "#3c3c3c",
    "#e8e2d0",
    "#ff6f61",
    "#5a189a",
    "#00f07a",
    "#5f9ea0",
    "#c49a6c",
    "#7b83ff",
]


def rgb(color: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(color.removeprefix("#"))
    return red, green, blue


def parse_color(value: object) -> str | None:
    """Read "#rrggbb", "r,g,b" or three numbers; anything else is no colour."""
    if isinstance(value, str):
        if found := re.fullmatch(r"#?(?P<rgb>[0-9a-f]{6})([0-9a-f]{2})?", value.strip().lower()):
            return f"#{found['rgb']}"
        value = re.findall(r"\d{1,9}", value)
    if not isinstance(value, Sequence) or len(value) < 3:
        return None
    try:
        return "#" + bytes(int(part) for part in value[:3]).hex()
    except (TypeError, ValueError, OverflowError):
        return None


def _natural_color(name: str) -> str | None:
    return next((color for words, color in _NATURAL.items() if re.search(words, name)), None)


def _spare_colors() -> Iterator[str]:
    yield from _DISTINCT
    saturations = itertools.cycle((0.9, 0.55, 0.7))
    brightnesses = itertools.cycle((0.95, 0.8, 0.6, 0.45))
    for turn, saturation, brightness in zip(itertools.count(), saturations, brightnesses):
        shade = colorsys.hsv_to_rgb(turn * _GOLDEN_TURN % 1, saturation, brightness)
        yield "#" + bytes(int(255 * part) for part in shade).hex()


def _stands_out(color: str, used: Sequence[str]) -> bool:
    gap = _LEAST_GAP if len(used) < _MOST_SET_APART else 0
    return all(math.dist(rgb(color), rgb(other)) > gap for other in used)


def complete_colors(names: Sequence[str], given: Sequence[str | None]) -> list[str]:
    """A colour for each class: the one given, or else one that suits its name, in lower case, or else a spare one."""
    chosen = list(given)
    for position, name in enumerate(names):
        natural = _natural_color(name)
        if not chosen[position] and natural not in chosen:
            chosen[position] = natural
    used = [color for color in chosen if color]
    spares = _spare_colors()
    colors = []
    for color in chosen:
        if not color:
            color = next(spare for spare in spares if _stands_out(spare, used))
            used.append(color)
        colors.append(color)
    return colors
