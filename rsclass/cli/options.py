"""Options, each spelled once. A command takes a group by annotating a parameter with its class."""

from dataclasses import dataclass
from typing import Annotated, Any


def option(panel: str, help: str, *names: str, **more: Any) -> dict[str, Any]:
    """An option's description. Its type and default, and its name unless given, come from the parameter."""
    return {"names": names, "panel": panel, "help": help, **more}


def argument(metavar: str, help: str) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, "panel": "Input"}


SCENE, ROIS, METHOD, DECISION, OUTPUT, RUNNING = "Scene", "ROIs", "Method", "Decision", "Output", "Running"
TIFF = (".tif", ".tiff", ".gtif")

Scenes = Annotated[
    list[str],
    argument("SCENE", "An image; a Landsat folder, MTL file or archive; or band files."),
]
Map = Annotated[str, argument("MAP", "A raster of class ids.")]
_ROIS = option(ROIS, "Polygons, points, ENVI ROIs or a mask. Repeat for more files.", "--rois", metavar="FILE")
Rois = Annotated[list[str], _ROIS]
MaybeRois = Annotated[list[str] | None, _ROIS]
_REFERENCE = option(ROIS, "Independent ROIs, points or a raster to measure accuracy on.", "--reference", metavar="FILE")
Reference = Annotated[list[str], _REFERENCE]
MaybeReference = Annotated[list[str] | None, _REFERENCE]
Output = Annotated[str, option(OUTPUT, "The file to write.", "--output", "-o", metavar="FILE")]
Cog = Annotated[bool, option(OUTPUT, "Write a cloud-optimised GeoTIFF.", "--cog")]
Seed = Annotated[int, option(METHOD, "The seed of random choices. Default: 0.", min=0, metavar="N")]
Reduce = Annotated[str | None, option(METHOD, "First reduce the bands: pca:N, or fisher:N with ROIs.", metavar="HOW")]
Context = Annotated[bool, option(DECISION, "Blend each pixel's probabilities with its neighbours'.", "--context")]
Nodata = Annotated[
    str | None,
    option(
        SCENE, "Another nodata value. none keeps a scene's all-0 pixels, or overrides a map's tag.", metavar="VALUE"
    ),
]
Encoding = Annotated[str | None, option(ROIS, "The encoding of text that declares none, such as gbk.", metavar="NAME")]
RoiCrs = Annotated[
    str | None, option(SCENE, "The CRS of shapes that have none, such as EPSG:32633, or pixel.", metavar="CRS")
]


class Group:
    @property
    def given(self) -> dict[str, Any]:
        """The options that the user set."""
        return {name: value for name, value in vars(self).items() if value is not None and value is not False}


@dataclass
class SceneGroup(Group):
    bands: Annotated[
        str | None, option(SCENE, "Sensor numbers or roles. Default: TM 1,2,3,4,5,7 or the like.", metavar="LIST")
    ] = None
    window: Annotated[str | None, option(SCENE, "COL,ROW,WIDTH,HEIGHT in pixels, counted from 0.", metavar="BOX")] = (
        None
    )
    clip: Annotated[str | None, option(SCENE, "Crop to these polygons.", metavar="AOI")] = None
    mask: Annotated[
        str | None, option(SCENE, "Keep pixels inside these polygons, or not 0 in this raster.", metavar="FILE")
    ] = None
    nodata: Nodata = None
    keep_clouds: Annotated[
        bool, option(SCENE, "Do not mask the QA band's cloud, cirrus and shadow.", "--keep-clouds")
    ] = False
    reflectance: Annotated[
        bool, option(SCENE, "Convert Level 1 to top-of-atmosphere reflectance.", "--reflectance")
    ] = False
    roi_crs: RoiCrs = None


@dataclass
class MapGroup(Group):
    nodata: Nodata = None
    encoding: Encoding = None


@dataclass
class RoiGroup(Group):
    class_field: Annotated[str | None, option(ROIS, "The field that holds the class, or layer.", metavar="NAME")] = None
    roi_nodata: Annotated[
        str | None, option(ROIS, "The value that means no label; none makes 0 and -1 classes.", metavar="VALUE")
    ] = None
    encoding: Encoding = None


@dataclass
class SupervisedGroup(Group):
    method: Annotated[
        str | None,
        option(
            METHOD,
            "maxlik (default), mindist, mahalanobis, mixture, knn, random-forest, svm or perceptron.",
            "--method",
            "-m",
            metavar="NAME",
        ),
    ] = None
    priors: Annotated[
        str | None, option(METHOD, "maxlik, mixture: equal (default), sample, or water=0.2,forest=0.8.", metavar="HOW")
    ] = None
    metric: Annotated[
        str | None,
        option(
            METHOD,
            "mindist: euclidean (default), manhattan, chebyshev, minkowski:P, angle or tanimoto.",
            metavar="NAME",
        ),
    ] = None
    max_components: Annotated[
        int | None, option(METHOD, "mixture: most Gaussians a class. Default: 5.", metavar="N")
    ] = None
    n_neighbors: Annotated[
        int | None,
        option(METHOD, "knn: how many neighbours vote. Default: 5.", "--neighbors", "--neighbours", metavar="N"),
    ] = None
    reduce: Reduce = None


@dataclass
class ClusteringGroup(Group):
    method: Annotated[
        str | None, option(METHOD, "kmeans (default), fuzzy-kmeans or isodata.", "--method", "-m", metavar="NAME")
    ] = None
    n_clusters: Annotated[
        int | None, option(METHOD, "How many clusters to aim for. Default: 8.", "--clusters", "-k", metavar="N")
    ] = None
    init: Annotated[
        str | None,
        option(
            METHOD, "The start: kmeans++ (default), maxmin, envi, or a CSV file of centres.", "--init", metavar="HOW"
        ),
    ] = None
    n_init: Annotated[int | None, option(METHOD, "How many kmeans++ starts to try.", "--starts", metavar="N")] = None
    max_iter: Annotated[
        int | None, option(METHOD, "Most iterations; 0 only assigns pixels to the start.", metavar="N")
    ] = None
    fuzzifier: Annotated[
        float | None, option(METHOD, "fuzzy-kmeans: above 1; larger is softer. Default: 2.", metavar="M")
    ] = None
    merge_to: Annotated[int | None, option(METHOD, "Join the clusters hierarchically until N remain.", metavar="N")] = (
        None
    )
    reduce: Reduce = None
    min_size: Annotated[
        float | None, option("ISODATA", "Discard below this many fitted pixels, or share. Default: 0.001.", metavar="N")
    ] = None
    max_std: Annotated[
        float | None, option("ISODATA", "Split above this deviation in a band. Default: from the data.", metavar="X")
    ] = None
    min_distance: Annotated[
        float | None, option("ISODATA", "Merge centres nearer than this. Default: from the data.", metavar="X")
    ] = None
    max_merges: Annotated[int | None, option("ISODATA", "Most merges an iteration. Default: 2.", metavar="N")] = None
    split_factor: Annotated[
        float | None, option("ISODATA", "Deviations that a split moves each way. Default: 0.5.", metavar="X")
    ] = None


@dataclass
class DecisionGroup(Group):
    context: Context = False
    loss: Annotated[
        str | None, option(DECISION, "A CSV file of losses: rows are mapped, columns true.", metavar="FILE")
    ] = None
    reject_alpha: Annotated[
        float | None, option(DECISION, "Leave Unclassified this least typical share of a class.", metavar="P")
    ] = None
    min_posterior: Annotated[
        float | None, option(DECISION, "Leave Unclassified below this probability.", metavar="P")
    ] = None
    max_distance: Annotated[float | None, option(DECISION, "Leave Unclassified beyond this distance.", metavar="X")] = (
        None
    )


@dataclass
class ReportGroup(Group):
    report: Annotated[
        list[str] | None, option(OUTPUT, "Write the report as .html, .txt, .csv or .json. Repeatable.", metavar="FILE")
    ] = None
    json: Annotated[bool, option(OUTPUT, "Print the report as JSON.", "--json")] = False


@dataclass
class RunGroup(Group):
    overwrite: Annotated[bool, option(OUTPUT, "Replace outputs that exist.", "--overwrite")] = False
    quiet: Annotated[bool, option(OUTPUT, "Show no progress or notices.", "--quiet", "-q")] = False
    tile_size: Annotated[
        int | None, option(RUNNING, "The side of a tile. Default: from the file's layout.", min=1, metavar="N")
    ] = None
    workers: Annotated[int | None, option(RUNNING, "Threads. Default: one a core.", min=1, metavar="N")] = None
    scheduler: Annotated[str | None, option(RUNNING, "Run on this dask.distributed scheduler.", metavar="ADDRESS")] = (
        None
    )
