"""Commands that make a map with each program, and how a command is timed."""

import json
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import rasterio
from make_scene import TRAINING
from rasterio.features import rasterize
from rasterio.warp import transform_geom

HERE = Path(__file__).parent
RSCLASS = [sys.executable, "-m", "rsclass"]

# A child's peak memory starts at its parent's, so a small process stands between this one and the command.
_STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Timing(NamedTuple):
    seconds: float
    megabytes: float


def best_of(runs):
    return Timing(min(run.seconds for run in runs), max(run.megabytes for run in runs))


def timed(command, repeats=3, patience=4.0):
    """The best wall time and the largest peak memory. A command slower than `patience` seconds runs once."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command)], capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{shlex.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
        seconds, peak = map(float, done.stdout.split())
        runs.append(Timing(seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)))
        if seconds > patience:
            break
    return best_of(runs)


def projected_rois(scene):
    """The training polygons in the scene's CRS, and as a mask, for the programs that need either."""
    shapes, mask = scene.with_suffix(".rois.geojson"), scene.with_suffix(".mask.tif")
    if not mask.exists():
        layer = json.loads(TRAINING.read_text(encoding="utf-8"))
        with rasterio.open(scene) as source:
            for feature in layer["features"]:
                feature["geometry"] = transform_geom("EPSG:4326", source.crs, feature["geometry"])
            shapes.write_text(json.dumps(layer | {"crs": {"type": "name", "properties": {"name": str(source.crs)}}}))
            burn = [(feature["geometry"], feature["properties"]["class_id"]) for feature in layer["features"]]
            with rasterio.open(mask, "w", **source.profile | {"count": 1, "compress": "deflate"}) as out:
                out.write(rasterize(burn, source.shape, transform=source.transform, dtype="uint8"), 1)
    return shapes, mask


def _shell(*steps):
    return ["sh", "-ec", "\n".join(steps)]


def grass(method, scene, mask, output):
    """GRASS reads the scene in place, through r.external, which is its quickest way in."""
    with rasterio.open(scene) as source:
        bands = ",".join(f"scene.{band}" for band in source.indexes)
    group = "group=g subgroup=g signaturefile=s"
    train, apply = {"maxlik": ("i.gensig", "i.maxlik"), "context": ("i.gensigset", "i.smap")}[method]
    steps = _shell(
        f"r.external -o input={shlex.quote(str(scene))} output=scene",
        f"r.external -o input={shlex.quote(str(mask))} output=rois",
        "g.region raster=scene.1",
        f"i.group group=g subgroup=g input={bands}",
        f"{train} trainingmap=rois {group}",
        f"{apply} {group} output=map",
        f"r.out.gdal -cf --overwrite input=map output={shlex.quote(str(output))} type=Byte nodata=0",
    )
    return ["grass", "--tmp-location", "XY", "--exec", *steps]


def _saga(method, scene, shapes, output):
    if method == "isodata":
        tool = [
            "imagery_isocluster",
            "0",
            f"-FEATURES={scene}",
            f"-CLUSTER={output}",
            "-CLUSTER_INI=8",
            "-CLUSTER_MAX=16",
        ]
    else:
        tool = ["imagery_classification", "0", f"-GRIDS={scene}", f"-CLASSES={output}", f"-TRAINING={shapes}"]
        tool += ["-TRAINING_CLASS=class_id", f"-METHOD={ {'mindist': 2, 'maxlik': 4}[method] }"]
    return ["saga_cmd", "-f=q", *tool]


def _orfeo(scene, shapes, output):
    scene, shapes, model, output = (shlex.quote(str(p)) for p in (scene, shapes, output.with_suffix(".model"), output))
    return _shell(
        f"otbcli_TrainImagesClassifier -io.il {scene} -io.vd {shapes} -sample.vfn class_id -sample.vtr 0 "
        f"-sample.bm 0 -sample.mt -1 -classifier bayes -io.out {model}",
        f"otbcli_ImageClassifier -in {scene} -model {model} -out {output} uint8",
    )


def peers(method, scene, output):
    """The command of each installed peer that offers the method."""
    (shapes, mask), found = projected_rois(scene), {}
    if method in ("maxlik", "mahalanobis", "mindist", "kmeans", "floor"):
        found["scikit-learn script"] = [
            sys.executable,
            HERE / "peers/sklearn_script.py",
            method,
            scene,
            TRAINING,
            output,
        ]
    if method in ("maxlik", "mahalanobis") and find_spec("spectral"):
        found["Spectral Python"] = [sys.executable, HERE / "peers/spectral_script.py", method, scene, mask, output]
    if method in ("maxlik", "context") and shutil.which("grass"):
        found["GRASS"] = grass(method, scene, mask, output)
    if method in ("maxlik", "mindist", "isodata") and shutil.which("saga_cmd"):
        found["SAGA"] = _saga(method, scene, shapes, output)
    if method == "maxlik" and shutil.which("otbcli_ImageClassifier"):
        found["Orfeo ToolBox"] = _orfeo(scene, shapes, output)
    return found


def ours(method, scene, output):
    if method in ("kmeans", "isodata"):
        return [*RSCLASS, "cluster", scene, "-m", method, "-o", output, "--overwrite"]
    options = ["-m", "mixture", "--context"] if method == "context" else ["-m", method]
    return [*RSCLASS, "classify", scene, "--rois", TRAINING, *options, "-o", output, "--overwrite"]
