"""What users may give as a scene, a map, ROIs or a model. These names are for annotations only."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from rasterio.crs import CRS
    from sklearn.base import BaseEstimator
    from xarray import DataArray, Dataset

    from rsclass.maps.base import ClassMap
    from rsclass.models.model import Model
    from rsclass.scenes.scene import Scene

PathLike: TypeAlias = str | os.PathLike[str]
RasterSource: TypeAlias = "PathLike | DataArray | Dataset"
SceneSource: TypeAlias = "RasterSource | Sequence[PathLike] | Scene"
Added: TypeAlias = "str | RasterSource | Scene"
AddSources: TypeAlias = "Added | Mapping[str, SceneSource] | Sequence[Added | Mapping[str, SceneSource]]"
"""Formulas and rasters. A mapping gives them names."""
MapSource: TypeAlias = "PathLike | DataArray | ClassMap"
MapSources: TypeAlias = "MapSource | Sequence[MapSource]"
ShapeSource: TypeAlias = "PathLike | GeoDataFrame"
RoiSource: TypeAlias = "ShapeSource | MapSource"
RoiSources: TypeAlias = "RoiSource | Sequence[RoiSource]"
ColumnNames: TypeAlias = str | Sequence[str]
"""The columns of x and y, as "east,north" or a pair; or one column of shapes."""
ClassChoice: TypeAlias = str | int | Sequence[str | int]
"""One class or several, each by its name or id."""
MethodSource: TypeAlias = "str | Model | BaseEstimator"
"""A method's name, or a model whose settings are to be used."""
FittedSource: TypeAlias = "PathLike | Model | BaseEstimator"
CrsSource: TypeAlias = "str | int | CRS"


def as_list(one_or_many: Any) -> list[Any]:
    """The items of a list or tuple. Anything else, even a text or an array, is one item."""
    return list(one_or_many) if isinstance(one_or_many, list | tuple) else [one_or_many]
