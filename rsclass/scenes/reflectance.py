"""The option `reflectance`."""

from dataclasses import replace

from rsclass.base.errors import listing, require
from rsclass.base.sensors import SENTINEL_2
from rsclass.base.units import SCALED, STORED, SURFACE, TOA
from rsclass.scenes.products.product import Basis
from rsclass.scenes.scene import Scene
from rsclass.scenes.stored_band import StoredBand

UNKNOWN_OFFSET = (
    "Give `scale=0.0001`. If its values still hold the 1000 that ESA adds from baseline 04.00 on, add `offset=-0.1`; "
    "Earth Engine's harmonised collections and Earth Search have taken it off."
)


def _from_sentinel_2(scene: Scene) -> Scene:
    from rsclass.scenes.products.sentinel2.loose import with_likely_reflectance

    product = with_likely_reflectance(scene.product)
    require(product.units != STORED, f"{scene.name} does not declare its scale and offset. {UNKNOWN_OFFSET}")
    by_id = {band.id: band for band in product.bands}
    return replace(scene, product=product).with_bands([by_id[id] for id in scene.bands])


def _is_convertible(band: StoredBand) -> bool:
    return band.to_reflectance is not None or band.is_thermal or band.is_extra


def _converted(band: StoredBand) -> StoredBand:
    return replace(band, scaling=band.to_reflectance, units=TOA) if band.to_reflectance else band


def as_reflectance(scene: Scene) -> Scene:
    """Bands that were not chosen, and have no calibration, are no longer offered."""
    if scene.product.units in (TOA, SURFACE):
        return scene
    is_sentinel = scene.product.sensor == SENTINEL_2
    if scene.product.units == SCALED and (is_sentinel or scene.product.scaling_basis is Basis.GIVEN):
        return scene
    if is_sentinel:
        return _from_sentinel_2(scene)
    lacking = [band.id for band in scene.stored_bands if not _is_convertible(band)]
    require(
        not lacking,
        f"{scene.name} cannot be converted to reflectance: no MTL file gives a calibration and a sun above the "
        f"horizon for band {listing(lacking)}. Give the whole Landsat product, or `sensor='S2'` for Sentinel-2, or "
        "`scale=` and `offset=`; or leave out `reflectance=True`.",
    )
    product = replace(scene.product, bands=tuple(filter(_is_convertible, scene.product.bands)), units=TOA)
    return replace(scene, product=product).with_bands_changed(_converted)
