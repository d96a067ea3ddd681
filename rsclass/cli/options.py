"""The options and arguments that several commands or groups share, each spelled once."""

from typing import Annotated

from rsclass.cli.parameters import Argument, Option

# The panels of a command's help.
SCENE = "Scene"
ROIS = "ROIs"
METHOD = "Method"
DECISION = "Decision"
OUTPUT = "Output"
RUNNING = "Running"

OUTPUT_FLAGS = ("--output", "-o")
METHOD_FLAGS = ("--method", "-m")
CLUSTERS_FLAGS = ("--clusters", "-k")
TIFF_SUFFIXES = (".tif", ".tiff", ".gtif")

Scenes = Annotated[list[str], Argument("SCENE", "An image; a Landsat folder, MTL file or archive; or band files.")]
Map = Annotated[str, Argument("MAP", "A raster of class ids.")]

_ROIS = Option(ROIS, "Polygons, points, ENVI ROIs or a mask; FILE:LAYER for one layer. Repeatable.", metavar="FILE")
Rois = Annotated[list[str], _ROIS]
MaybeRois = Annotated[list[str] | None, _ROIS]
_REFERENCE = Option(ROIS, "Independent ROIs, points or a raster to measure accuracy on.", metavar="FILE")
Reference = Annotated[list[str], _REFERENCE]
MaybeReference = Annotated[list[str] | None, _REFERENCE]
Encoding = Annotated[str | None, Option(ROIS, "The encoding of text that declares none, such as gbk.", metavar="NAME")]

Output = Annotated[str, Option(OUTPUT, "The file to write.", flags=OUTPUT_FLAGS, metavar="FILE")]
Cog = Annotated[bool, Option(OUTPUT, "Write a cloud-optimised GeoTIFF.")]
Probabilities = Annotated[
    str | None,
    Option(OUTPUT, "Also write a band for each class.", flags=("--probabilities", "--memberships"), metavar="FILE"),
]
Confidence = Annotated[
    str | None, Option(OUTPUT, "Also write the winner's posterior, margin and typicality.", metavar="FILE")
]

Seed = Annotated[int, Option(METHOD, "The seed of random choices. Default: 0.", min=0, metavar="N")]
Reduce = Annotated[str | None, Option(METHOD, "First reduce the bands: pca:N, or fisher:N with ROIs.", metavar="HOW")]
Context = Annotated[bool, Option(DECISION, "Blend each pixel's probabilities with its neighbours'.")]

Nodata = Annotated[
    str | None,
    Option(
        SCENE, "Another nodata value. none keeps a scene's all-0 pixels, or overrides a map's tag.", metavar="VALUE"
    ),
]
RoiCrs = Annotated[
    str | None, Option(SCENE, "The CRS of shapes that have none, such as EPSG:32633, or pixel.", metavar="CRS")
]
