"""Rasters as ROIs or as a reference, and what their 0, 255 and negative values mean."""

from collections import Counter
from collections.abc import Callable

from rsclass.base.errors import InputError, counted, listing
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.sources import MapSource
from rsclass.io.legends import Declared
from rsclass.maps.base import ClassMap
from rsclass.maps.stored import StoredMap, count_values, declared_by
from rsclass.rois.options import RoiOptions
from rsclass.scenes.resampled import resampling_notes
from rsclass.scenes.scene import Scene
from rsclass.scenes.single_band import nodata_of, single_band, with_label_nodata
from rsclass.tiling.runner import Runner

_SCANNED_WHOLE = 2**27
"""A mask with more pixels, such as a country's, is not searched for classes beyond the scene."""
_HIGH_BACKGROUNDS = (255, 65535)


@frozen
class Mask:
    class_map: ClassMap
    notes: list[str]


def _is_mostly_zero(found: Counter[int]) -> bool:
    return 2 * found[0] > found.total()


def _looks_like_background(found: Counter[int]) -> bool:
    """Whether 0 fills the space between patches of several classes, as it does where ROIs were burned in."""
    return _is_mostly_zero(found) and sum(value > 0 for value in found) > 1


def _high_background(raster: Scene, found: Counter[int], declared: Declared, options: RoiOptions) -> int | None:
    """An unnamed 255 or 65535, where it and not 0 lies around the classes. In a mask of 0 and 255, it is the class."""
    if nodata_of(raster) or declared.own or options.keeps_every_value:
        return None
    *others, highest = sorted({0, *found})
    in_the_map = options.map_legend is not None and highest in options.map_legend.ids
    if highest not in _HIGH_BACKGROUNDS or highest in declared.names or in_the_map or max(others) == 0:
        return None
    is_most = 2 * found[highest] > found.total()
    stands_apart = max(others) < highest // 2 and found[highest] > found[0]
    return highest if is_most or stands_apart else None


def _zero_is_class(raster: Scene, found: Counter[int], options: RoiOptions) -> bool:
    """Read an unnamed 0 by the file's nodata tag and by the map. Where the signs conflict, ask."""
    tags = nodata_of(raster)
    in_the_map = options.map_legend is not None and 0 in options.map_legend.ids
    if options.roi_nodata is not None:
        *declared, given = tags
        repeats_the_tag = str(given) in map(str, declared)  # as text, so that NaN equals NaN
        return repeats_the_tag or in_the_map or not _is_mostly_zero(found)
    if not tags and not in_the_map:
        return False
    if tags and in_the_map:
        return True
    missing_from_map = options.is_reference and not in_the_map
    if not (missing_from_map or options.several or _looks_like_background(found)):
        return True
    keeping_zero = f"{tags[0]:.17g}" if tags else "'none'"
    sign = f"declares {tags[0]:g} as its nodata" if tags else "is a reference for a map that has a class 0"
    raise InputError(
        f"{found[0] / found.total():.0%} of {raster.name} is 0, which usually means unlabelled, but it {sign}. "
        f"Add `roi_nodata=0` if those pixels have no label, or `roi_nodata={keeping_zero}` if 0 is a class."
    )


def _classes_below_one(raster: Scene, found: Counter[int], declared: Declared, options: RoiOptions) -> set[int]:
    """The values from 0 down that are classes although the file does not name them."""
    if options.keeps_every_value:
        return set(found)
    kept = {id for id in options.map_legend.ids if id < 0} if options.map_legend else set()
    zero_is_open = found[0] and not declared.own and 0 not in declared.names
    if zero_is_open and _zero_is_class(raster, found, options):
        kept.add(0)
    return kept


def _zero_notes(mask: StoredMap, found: Counter[int], declared: Declared, options: RoiOptions) -> list[str]:
    """Say how an unnamed 0 was read, where its share suggests the other reading."""
    if not found[0] or declared.own or 0 in declared.names:
        return []
    zero = f"In {mask.name}, 0 ({counted(found[0], 'pixel')})"
    if 0 in mask.legend.ids:
        is_doubtful = options.roi_nodata is None and not options.is_reference and _is_mostly_zero(found)
        if not is_doubtful:
            return []
        return [f"{zero} is a class, as the file has another nodata. If not, add `roi_nodata=0`."]
    if options.several or _looks_like_background(found):
        return []
    return [f"{zero} is taken as unlabelled. If it is a class, add `roi_nodata='none'`."]


def _classes_elsewhere(
    mask: StoredMap, raster: Scene, declared: Declared, is_background: Callable[[int], bool]
) -> list[str]:
    """Name the classes that the raster has only beyond the part that is read."""
    whole = raster.product.grid.window
    if raster.extent == whole or whole.width * whole.height > _SCANNED_WHOLE:
        return []
    everywhere = raster.whole()
    legend = StoredMap.of(everywhere, count_values(everywhere), declared, is_background).legend
    outside = [entry.name for entry in legend if entry.id not in mask.legend.ids]
    if not outside:
        return []
    return [f"Left out of {mask.name}: class {listing(outside)}, which lies only outside the scene."]


def open_mask(source: MapSource, grid: Grid, runner: Runner, options: RoiOptions) -> Mask:
    """Open the part of a raster of labels that covers `grid`."""
    if isinstance(source, ClassMap):
        return Mask(source, resampling_notes(source.name, source.grid, grid))
    raster = with_label_nodata(single_band(source, runner, grid), options.roi_nodata)
    declared = declared_by(source, raster, options.encoding)
    found = count_values(raster)
    fill = _high_background(raster, found, declared, options)
    fill_notes = []
    if fill is not None:
        pixels = counted(found.pop(fill), "pixel")
        fill_notes.append(
            f"In {raster.name}, {fill} ({pixels}) is taken as unlabelled. If it is a class, add `roi_nodata=0`."
        )
        raster = with_label_nodata(raster, fill)
    low_classes = _classes_below_one(raster, found, declared, options)

    def is_background(value: int) -> bool:
        return value <= 0 and value not in low_classes

    mask = StoredMap.of(raster, found, declared, is_background)
    notes = [
        *mask.notes,
        *fill_notes,
        *_zero_notes(mask, found, declared, options),
        *resampling_notes(mask.name, mask.grid, grid),
        *_classes_elsewhere(mask, raster, declared, is_background),
    ]
    return Mask(mask, notes)
