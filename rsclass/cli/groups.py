"""Options that go together. A command takes a group by annotating a parameter with its class.

A group's `options` are the keywords that the library takes for it.
"""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, TypedDict, dataclass_transform

import rich_click as click

from rsclass.cli.options import (
    CLUSTERS_FLAGS,
    DECISION,
    METHOD,
    METHOD_FLAGS,
    OUTPUT,
    ROIS,
    RUNNING,
    SCENE,
    Context,
    Encoding,
    Nodata,
    Reduce,
    RoiCrs,
)
from rsclass.cli.parameters import Option, default_flag

if TYPE_CHECKING:
    from rsclass.maps.opening import MapOptions
    from rsclass.maps.rules import DecisionOptions
    from rsclass.scenes.opening import SceneOptions

_ISODATA = "ISODATA"
_UNDECLARED = "What the scene does not declare"


class LabelOptions(TypedDict):
    class_field: str | None
    coordinates: str | None
    exclude_class: list[str] | None
    roi_nodata: str | None
    encoding: str | None


@dataclass_transform()
class Group:
    """A subclass is a dataclass whose fields are options."""

    def __init_subclass__(cls) -> None:
        dataclass(cls, repr=False)


class SceneGroup(Group):
    bands: Annotated[
        str | None, Option(SCENE, "Sensor numbers or roles. Default: TM 1,2,3,4,5,7 or the like.", metavar="LIST")
    ] = None
    add: Annotated[
        list[str] | None,
        Option(
            SCENE,
            "Add a layer: ndvi, evi, savi, ndwi, mndwi, ndbi, ndmi, nbr, texture, NAME=EXPRESSION, a raster or another "
            "date, or slope after a raster of heights. Repeatable.",
            metavar="X",
        ),
    ] = None
    window: Annotated[
        str | None,
        Option(SCENE, "COL,ROW,WIDTH,HEIGHT in pixels, counted from 0.", metavar="BOX"),
    ] = None
    clip: Annotated[str | None, Option(SCENE, "Crop to these polygons.", metavar="AOI")] = None
    mask: Annotated[
        str | None, Option(SCENE, "Keep pixels inside these polygons, or not 0 in this raster.", metavar="FILE")
    ] = None
    nodata: Nodata = None
    keep_clouds: Annotated[bool, Option(SCENE, "Do not mask the QA band's cloud, cirrus and shadow.")] = False
    reflectance: Annotated[bool, Option(SCENE, "Convert Level 1 to top-of-atmosphere reflectance.")] = False
    resolution: Annotated[
        float | None, Option(SCENE, "The side of a pixel. Default: that of the finest band.", metavar="SIZE")
    ] = None
    cloud_buffer: Annotated[float | None, Option(SCENE, "Mask this far around clouds too.", metavar="METRES")] = None
    sensor: Annotated[
        str | None, Option(_UNDECLARED, "TM, ETM+, OLI, MSS, Sentinel-2, L30 or S30.", metavar="NAME")
    ] = None
    band_names: Annotated[
        str | None, Option(_UNDECLARED, "A number, role or name for each band, in order.", metavar="LIST")
    ] = None
    scale: Annotated[float | None, Option(_UNDECLARED, "Multiply the stored values by this.", metavar="X")] = None
    offset: Annotated[float | None, Option(_UNDECLARED, "Add this after scaling.", metavar="X")] = None
    cloud_band: Annotated[str | None, Option(_UNDECLARED, "The band that marks cloud.", metavar="BAND")] = None
    cloud_values: Annotated[
        str | None, Option(_UNDECLARED, "Its values that mark cloud or shadow, such as 2,4.", metavar="LIST")
    ] = None
    roi_crs: RoiCrs = None

    @property
    def options(self) -> "SceneOptions":
        return {
            "bands": self.bands,
            "add": self.add,
            "window": self.window,
            "clip": self.clip,
            "mask": self.mask,
            "nodata": self.nodata,
            "keep_clouds": self.keep_clouds,
            "reflectance": self.reflectance,
            "resolution": self.resolution,
            "sensor": self.sensor,
            "band_names": self.band_names,
            "scale": self.scale,
            "offset": self.offset,
            "cloud_band": self.cloud_band,
            "cloud_values": self.cloud_values,
            "cloud_buffer": self.cloud_buffer,
            "roi_crs": self.roi_crs,
        }


class MapGroup(Group):
    nodata: Nodata = None
    encoding: Encoding = None

    @property
    def options(self) -> "MapOptions":
        return {"nodata": self.nodata, "encoding": self.encoding}


class RoiGroup(Group):
    class_field: Annotated[str | None, Option(ROIS, "The field that holds the class, or layer.", metavar="NAME")] = None
    coordinates: Annotated[
        str | None, Option(ROIS, "A table's coordinate columns, such as east,north.", metavar="X,Y")
    ] = None
    exclude_class: Annotated[
        list[str] | None, Option(ROIS, "Leave out this class, by name or id. Repeatable.", metavar="CLASS")
    ] = None
    roi_nodata: Annotated[
        str | None, Option(ROIS, "The value that means no label; none makes 0 and -1 classes.", metavar="VALUE")
    ] = None
    encoding: Encoding = None

    @property
    def options(self) -> LabelOptions:
        return {
            "class_field": self.class_field,
            "coordinates": self.coordinates,
            "exclude_class": self.exclude_class,
            "roi_nodata": self.roi_nodata,
            "encoding": self.encoding,
        }

    def require_files(self, files: list[str] | None) -> None:
        given = [name for name, value in asdict(self).items() if value and name != "encoding"]
        if given and not files:
            raise click.UsageError(f"{default_flag(given[0])} says how ROIs are read, but none are given.")


class TrainingGroup(RoiGroup):
    """For ROIs whose pixels are read. Its `options` suit a reference too."""

    max_roi_pixels: Annotated[
        str | None, Option(ROIS, "Of more ROI pixels, draw so many; or all. Default: 1000000.", metavar="N")
    ] = None


class MethodGroup(Group):
    """A method's name and settings. Each setting has the name that the model gives it."""

    method: str | None = None

    @property
    def settings(self) -> dict[str, object]:
        """The settings that the user gave."""
        return {name: value for name, value in asdict(self).items() if name != "method" and value is not None}


class SupervisedGroup(MethodGroup):
    method: Annotated[
        str | None,
        Option(
            METHOD,
            "maxlik (default), mindist, mahalanobis, mixture, knn, random-forest, extra-trees, svm or perceptron.",
            flags=METHOD_FLAGS,
            metavar="NAME",
        ),
    ] = None
    priors: Annotated[
        str | None, Option(METHOD, "maxlik, mixture: equal (default), sample, or water=0.2,forest=0.8.", metavar="HOW")
    ] = None
    metric: Annotated[
        str | None,
        Option(
            METHOD,
            "mindist: euclidean (default), manhattan, chebyshev, minkowski:P, angle or tanimoto.",
            metavar="NAME",
        ),
    ] = None
    max_components: Annotated[
        int | None, Option(METHOD, "mixture: most Gaussians a class. Default: 5.", metavar="N")
    ] = None
    n_neighbors: Annotated[
        int | None,
        Option(
            METHOD, "knn: how many neighbours vote. Default: 5.", flags=("--neighbors", "--neighbours"), metavar="N"
        ),
    ] = None
    n_estimators: Annotated[
        int | None, Option(METHOD, "Forests: how many trees. Default: 100.", flags=("--trees",), metavar="N")
    ] = None
    min_samples_leaf: Annotated[
        int | None,
        Option(METHOD, "Forests: fewest training pixels in a leaf. Default: 1.", flags=("--leaf-size",), metavar="N"),
    ] = None
    reduce: Reduce = None


class ClusteringGroup(MethodGroup):
    method: Annotated[
        str | None, Option(METHOD, "kmeans (default), fuzzy-kmeans or isodata.", flags=METHOD_FLAGS, metavar="NAME")
    ] = None
    n_clusters: Annotated[
        int | None, Option(METHOD, "How many clusters to aim for. Default: 8.", flags=CLUSTERS_FLAGS, metavar="N")
    ] = None
    init: Annotated[
        str | None,
        Option(METHOD, "The start: kmeans++ (default), maxmin, envi, or a CSV file of centres.", metavar="HOW"),
    ] = None
    n_init: Annotated[
        int | None, Option(METHOD, "How many kmeans++ starts to try.", flags=("--starts",), metavar="N")
    ] = None
    max_iter: Annotated[
        int | None, Option(METHOD, "Most iterations; 0 only assigns pixels to the start.", metavar="N")
    ] = None
    fuzzifier: Annotated[
        float | None, Option(METHOD, "fuzzy-kmeans: above 1; larger is softer. Default: 2.", metavar="M")
    ] = None
    merge_to: Annotated[
        int | None,
        Option(METHOD, "Join the clusters hierarchically until N remain.", metavar="N"),
    ] = None
    reduce: Reduce = None
    min_clusters: Annotated[
        int | None, Option(_ISODATA, "Fewest clusters to keep. Default: half of -k.", metavar="N")
    ] = None
    max_clusters: Annotated[
        int | None,
        Option(_ISODATA, "Most clusters to keep. Default: twice -k.", metavar="N"),
    ] = None
    change_threshold: Annotated[
        float | None,
        Option(_ISODATA, "Stop when at most this share of pixels changes cluster. Default: 0.01.", metavar="P"),
    ] = None
    min_size: Annotated[
        float | None,
        Option(_ISODATA, "Discard below this many fitted pixels, or share. Default: from the data.", metavar="N"),
    ] = None
    max_std: Annotated[
        float | None, Option(_ISODATA, "Split above this deviation in a band. Default: from the data.", metavar="X")
    ] = None
    min_distance: Annotated[
        float | None, Option(_ISODATA, "Merge centres nearer than this. Default: from the data.", metavar="X")
    ] = None
    max_merges: Annotated[int | None, Option(_ISODATA, "Most merges an iteration. Default: 2.", metavar="N")] = None
    split_factor: Annotated[
        float | None, Option(_ISODATA, "Deviations that a split moves each way. Default: 0.5.", metavar="X")
    ] = None


class DecisionGroup(Group):
    context: Context = False
    loss: Annotated[
        str | None, Option(DECISION, "A CSV file of losses: rows are mapped, columns true.", metavar="FILE")
    ] = None
    reject_alpha: Annotated[
        float | None,
        Option(DECISION, "Leave Unclassified the outliers: with 0.05, those beyond 95% of their class.", metavar="P"),
    ] = None
    min_posterior: Annotated[
        float | None, Option(DECISION, "Leave Unclassified below this probability.", metavar="P")
    ] = None
    max_distance: Annotated[
        float | None,
        Option(DECISION, "Leave Unclassified beyond this distance.", metavar="X"),
    ] = None

    @property
    def options(self) -> "DecisionOptions":
        return {
            "context": self.context,
            "loss": self.loss,
            "reject_alpha": self.reject_alpha,
            "min_posterior": self.min_posterior,
            "max_distance": self.max_distance,
        }


class ReportGroup(Group):
    report: Annotated[
        list[str] | None, Option(OUTPUT, "Write the report as .html, .txt, .csv or .json. Repeatable.", metavar="FILE")
    ] = None
    json: Annotated[bool, Option(OUTPUT, "Print the report as JSON.")] = False
    full: Annotated[bool, Option(OUTPUT, "Print every table of the report, and not only a screen of them.")] = False


class RunGroup(Group):
    overwrite: Annotated[bool, Option(OUTPUT, "Replace outputs that exist.")] = False
    quiet: Annotated[bool, Option(OUTPUT, "Show no progress or notices.", flags=("--quiet", "-q"))] = False
    tile_size: Annotated[
        int | None, Option(RUNNING, "The side of a tile. Default: from the file's layout.", min=1, metavar="N")
    ] = None
    workers: Annotated[int | None, Option(RUNNING, "Threads. Default: one a core.", min=1, metavar="N")] = None
    scheduler: Annotated[
        str | None,
        Option(RUNNING, "Run on this dask.distributed scheduler.", metavar="ADDRESS"),
    ] = None
