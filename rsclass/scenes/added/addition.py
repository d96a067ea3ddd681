"""What a user asks to add, and the record that a scene keeps of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rsclass.base.bands import BandId
from rsclass.base.frozen import frozen

if TYPE_CHECKING:
    from rsclass.scenes.added.warp import Warp
    from rsclass.scenes.layer import Layer
    from rsclass.scenes.products.product import Product
    from rsclass.scenes.scene import Scene


@frozen
class FormulaRequest:
    """`formula` is an index, a texture, a slope or an expression. Without a `name`, it names itself."""

    formula: str
    name: str | None = None


@frozen(eq=False)
class RasterRequest:
    """A raster as it was described, or a scene as the user opened it. `is_named` if the user chose the name."""

    source: Product | Scene
    name: str
    is_named: bool


Request = FormulaRequest | RasterRequest


@frozen(eq=False, kw_only=True)
class Addition:
    """One added thing: how to add it again, its layers, and what it is in words. A raster has a `warp`."""

    request: Request
    name: str
    layers: tuple[Layer, ...]
    description: str
    warp: Warp | None = None

    @property
    def ids(self) -> tuple[BandId, ...]:
        return tuple(layer.id for layer in self.layers)
