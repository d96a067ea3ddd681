"""The colours of classes, as "#rrggbb"."""

import colorsys
import itertools
import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

_LEAST_GAP = 45
"""Colours that are nearer than this in red, green and blue are hard to tell apart."""
_PALE = 225
_OPAQUE = 255
_SHADE_LIGHTNESSES = (0.2, 0.28, 0.36, 0.44, 0.52, 0.6, 0.68, 0.76)
_SHADE_TURNS = (-0.06, -0.03, 0, 0.03)
"""How far round the colour wheel a shade may lie from its colour."""

# The first pattern that matches a name gives its colour.
_NATURAL = {
    r"\bloss\b": "#d2302f",
    r"^others?$": "#b9b4a8",
    r"wetland|marsh|swamp|mangrove|湿地": "#3fb5a3",
    r"\b(non|not\b|no\b)|deforest": "#d9a441",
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


def are_alike(first: str, second: str) -> bool:
    return math.dist(rgb(first), rgb(second)) <= _LEAST_GAP


def is_pale(color: str) -> bool:
    """Whether it could pass for bare paper."""
    return min(rgb(color)) >= _PALE


def paint(positions: np.ndarray, colors: Sequence[str]) -> np.ndarray:
    """Bytes of red, green, blue and opacity, in a new last axis. The position after the last colour is transparent."""
    palette = np.array([*((*rgb(color), _OPAQUE) for color in colors), (0, 0, 0, 0)], np.uint8)
    return palette[positions]


def _from_hls(hue: float, lightness: float, saturation: float) -> str:
    return "#" + bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue % 1, lightness, saturation)).hex()


def _farthest_first(candidates: Sequence[str], used: Sequence[str]) -> Iterator[str]:
    """Each time, the candidate that is farthest from black, white, the colours in use and those that came before."""
    points = np.array([rgb(color) for color in candidates])
    avoided = np.array([rgb(color) for color in ("#000000", "#ffffff", *used)])
    gaps = np.square(points[:, None] - avoided).sum(axis=-1).min(axis=1)
    while True:
        best = int(gaps.argmax())
        yield candidates[best]
        gaps = np.minimum(gaps, np.square(points - points[best]).sum(axis=-1))


def shade_of(color: str, used: Sequence[str]) -> str:
    """A colour of nearly the same hue, as unlike those in use as it can be."""
    hue, _, saturation = colorsys.rgb_to_hls(*(part / 255 for part in rgb(color)))
    saturations = (0.6 * saturation, saturation, min(1, 1.3 * saturation))
    shades = itertools.product(_SHADE_TURNS, _SHADE_LIGHTNESSES, saturations)
    return next(_farthest_first([_from_hls(hue + turn, light, vivid) for turn, light, vivid in shades], used))


def _spare_colors(used: list[str]) -> Iterator[str]:
    """Colours unlike those in `used`, to which the caller adds each that it takes."""
    for color in _DISTINCT:
        if not any(are_alike(color, other) for other in used):
            yield color
    wheel = itertools.product(range(36), _SHADE_LIGHTNESSES, (0.3, 0.55, 0.8))
    yield from _farthest_first([_from_hls(hue / 36, light, vivid) for hue, light, vivid in wheel], used)


def complete_colors(names: Sequence[str], given: Sequence[str | None]) -> list[str]:
    """A colour for each class: the one given, or else one that suits its name, in lower case, or else a spare one."""
    chosen = list(given)
    for position, name in enumerate(names):
        natural = _natural_color(name)
        if not chosen[position] and natural not in chosen:
            chosen[position] = natural
    used = [color for color in chosen if color]
    spares = _spare_colors(used)
    colors = []
    for color in chosen:
        if not color:
            color = next(spares)
            used.append(color)
        colors.append(color)
    return colors
