"""Writing vector layers."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

DRIVERS = {".gpkg": "GPKG", ".geojson": "GeoJSON", ".json": "GeoJSON"}


def write_layer(path: Path, layer: str, wkb: np.ndarray, columns: dict[str, np.ndarray], crs: Any, kind: str) -> None:
    """Create the layer, or add to it if `path` exists. GeoJSON gets longitude and latitude, as its standard asks."""
    import pyogrio.raw
    from pyogrio.errors import DataLayerError, DataSourceError

    driver = DRIVERS[path.suffix.lower()]
    options = {"layer_options": {"RFC7946": "YES", "COORDINATE_PRECISION": 9}} if driver == "GeoJSON" and crs else {}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pyogrio.raw.write(
                str(path),
                wkb,
                list(columns.values()),
                list(columns),
                layer=layer,
                driver=driver,
                geometry_type=kind,
                crs=crs.to_wkt() if crs else None,
                append=path.exists(),
                **options,
                dataset_options={"VERSION": "1.2"} if driver == "GPKG" else None,
            )
    except (DataSourceError, DataLayerError) as error:
        raise OSError(str(error)) from None
