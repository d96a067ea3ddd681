"""What a scene is read by, and who says so."""

from rsclass.base.errors import listing
from rsclass.base.frozen import frozen
from rsclass.base.rescale import pixel_side
from rsclass.scenes.products.product import Basis, Product
from rsclass.scenes.scene import Scene
from rsclass.scenes.stored_band import UNSCALED


@frozen
class Fact:
    label: str
    value: str
    basis: Basis

    @property
    def key(self) -> str:
        return self.label.lower().replace(" ", "_")


def _band_names(product: Product) -> Fact:
    is_declared = product.acquisition is not None or any(band.id.text for band in product.bands)
    basis = product.bands_basis or (Basis.DECLARED if is_declared else Basis.ASSUMED)
    if product.bands[0].id.by_position:
        return Fact("Band names", "by position", basis)
    return Fact("Band names", listing((band.id.name for band in product.bands), 20), basis)


def _sensor(product: Product) -> Fact:
    if product.sensor is None:
        is_taken_for_tm = any(band.id.role and not band.id.text for band in product.bands)
        return Fact("Sensor", "TM" if is_taken_for_tm else "not known", Basis.ASSUMED)
    basis = product.bands_basis or (Basis.DECLARED if product.acquisition else Basis.ASSUMED)
    return Fact("Sensor", product.sensor, basis)


def _scaling(scene: Scene) -> list[Fact]:
    scalings = [band.scaling for band in scene.stored_bands or scene.product.bands]
    basis = scene.product.scaling_basis
    if basis is None:
        is_declared = scene.product.acquisition is not None or set(scalings) != {UNSCALED}
        basis = Basis.DECLARED if is_declared else Basis.ASSUMED
    gains = dict.fromkeys(f"{scaling.gain:g}" for scaling in scalings)
    offsets = dict.fromkeys(f"{scaling.offset:g}" for scaling in scalings)
    return [Fact("Scale", listing(gains), basis), Fact("Offset", listing(offsets), basis)]


def _clouds(product: Product) -> list[Fact]:
    quality = product.quality
    if quality is None:
        return [Fact("Cloud band", "none", Basis.ASSUMED)]
    return [
        Fact("Cloud band", quality.title, product.quality_basis),
        Fact("Cloud buffer", f"{quality.buffer:g} m", Basis.GIVEN if quality.buffer else Basis.ASSUMED),
    ]


def _resolution(scene: Scene) -> Fact:
    side = f"{pixel_side(scene.grid):.6g}"
    moved = [layer.id.name for layer in scene.band_layers if layer.stored_bands[0].grid != layer.grid]
    value = f"{side}, with band {listing(moved)} resampled" if moved else side
    return Fact("Resolution", value, Basis.DECLARED if scene.resolution is None else Basis.GIVEN)


def facts_of(scene: Scene) -> list[Fact]:
    product = scene.product
    added = [Fact(f"Layer {addition.name}", addition.description, Basis.GIVEN) for addition in scene.additions]
    return [_sensor(product), _band_names(product), *_scaling(scene), *_clouds(product), _resolution(scene), *added]
