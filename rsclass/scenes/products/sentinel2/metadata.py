"""A Sentinel-2 product's own metadata file."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element

from rsclass.base import limits
from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.base.sensors import SENTINEL_2_BANDS
from rsclass.base.units import SURFACE, TOA
from rsclass.io.markup import parse_xml
from rsclass.scenes.products.product import Acquisition
from rsclass.scenes.stored_band import Scaling

METADATA_NAMES = ("MTD_MSIL2A.xml", "MTD_MSIL1C.xml")
NODATA = 0
SATURATED = 65535
FIRST_BASELINE_WITH_OFFSET = 4.0


def read_xml(path: str, most_bytes: int) -> Element:
    name = Path(path).name
    try:
        require(os.path.getsize(path) <= most_bytes, f"{name} is larger than the limit of {most_bytes >> 20} MiB.")
        return parse_xml(Path(path).read_bytes(), name)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error


def _text(root: Element, *tags: str) -> str:
    """The text of the first element with any of these names."""
    texts = (root.findtext(f".//{{*}}{tag}", "").strip() for tag in tags)
    return next(filter(None, texts), "")


def _number(text: str | None, what: str, name: str) -> float:
    try:
        number = float(text or "")
    except ValueError:
        number = math.nan
    require(abs(number) < 1e9, f"{name} gives no {what}: it is damaged, or not Sentinel-2's. Download it again.")
    return number


def _offsets(root: Element, name: str) -> dict[str, float]:
    """From baseline 04.00 on, every band has one. Before, none has."""
    elements = [*root.iterfind(".//{*}BOA_ADD_OFFSET"), *root.iterfind(".//{*}RADIO_ADD_OFFSET")]
    baseline = _number(_text(root, "PROCESSING_BASELINE"), "processing baseline", name)
    if not elements and baseline < FIRST_BASELINE_WITH_OFFSET:
        return dict.fromkeys(SENTINEL_2_BANDS, 0.0)
    texts = {element.get("band_id"): element.text for element in elements}
    return {
        band: _number(texts.get(str(position)), f"offset for band {band}", name)
        for position, band in enumerate(SENTINEL_2_BANDS)
    }


@frozen(kw_only=True)
class Metadata:
    """`images` are paths within the product, without their suffix."""

    name: str
    acquisition: Acquisition
    quantification: float
    offsets: Mapping[str, float]
    images: tuple[str, ...]
    cloud_percent: float

    @classmethod
    def read(cls, path: str) -> Metadata:
        name = Path(path).name
        root = read_xml(path, limits.METADATA_BYTES)
        tags = ("BOA_QUANTIFICATION_VALUE", "L2A_BOA_QUANTIFICATION_VALUE", "QUANTIFICATION_VALUE")
        quantification = _number(_text(root, *tags), "quantification value", name)
        require(quantification >= 1, f"{name} gives a quantification value of {quantification:g}. Download it again.")
        acquisition = Acquisition(
            satellite=_text(root, "SPACECRAFT_NAME") or "Sentinel-2",
            date=_text(root, "PRODUCT_START_TIME").partition("T")[0],
            level=2 if "Level-2A" in root.tag else 1,
            collection=None,
        )
        listed = (element for element in root.iter() if re.search(r"\bIMAGE_FILE(_2A)?$", element.tag))
        return cls(
            name=name,
            acquisition=acquisition,
            quantification=quantification,
            offsets=_offsets(root, name),
            images=tuple((element.text or "").strip() for element in listed),
            cloud_percent=_number(_text(root, "Cloud_Coverage_Assessment") or "100", "cloud cover", name),
        )

    @property
    def units(self) -> str:
        return SURFACE if self.acquisition.level == 2 else TOA

    def scaling(self, band: str) -> Scaling:
        return Scaling.of_counts(self.quantification, self.offsets[band])
