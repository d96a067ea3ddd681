"""The options that a scene was opened with, which hold for the dates that are added to it too."""

from __future__ import annotations

from dataclasses import field, replace

from rsclass.base.frozen import frozen
from rsclass.scenes.products.given import Given
from rsclass.scenes.products.product import Kind


@frozen(kw_only=True)
class Choices:
    """`nodata` has the value of that option each time that it was given. `kind` is as the files declared it."""

    kind: Kind | None = None
    given: Given = field(default_factory=Given)
    nodata: tuple[float | str, ...] = ()
    keep_clouds: bool = False
    reflectance: bool = False

    def followed_by(self, later: Choices) -> Choices:
        return replace(
            self,
            nodata=(*self.nodata, *later.nodata),
            keep_clouds=self.keep_clouds or later.keep_clouds,
            reflectance=self.reflectance or later.reflectance,
        )
