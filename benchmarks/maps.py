"""The jobs on finished maps: the sieve and polygons beside GDAL's, and the others beside `classify`."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pyogrio.raw
import rasterio
import shapely
from make_scene import DEFLATE, TRAINING, make_scene, relabel
from programs import HERE, RSCLASS, best_of, timed

ZONES = 5000
VERTEX_SPACING = 200
"""In metres, which gives a zone about 60 vertices."""
CIRCLE_RADIUS = 20_000
ROUNDS = 3


def _write_zones(path, shapes, crs):
    names = np.array([f"zone {number}" for number in range(len(shapes))], object)
    pyogrio.raw.write(str(path), shapely.to_wkb(shapes), [names], ["name"], crs=crs, geometry_type="Polygon")
    return path


def _make_zones(scene, data):
    """Districts that tile the scene, and circles around their seats."""
    with rasterio.open(scene) as source:
        frame = shapely.box(*source.bounds)
        crs = source.crs.to_wkt()
    left, bottom, right, top = frame.bounds
    seats = np.random.default_rng(0).uniform((left, bottom), (right, top), (ZONES, 2))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seats)))
    districts = shapely.segmentize(shapely.intersection(cells, frame), VERTEX_SPACING)
    circles = shapely.buffer(shapely.points(seats), CIRCLE_RADIUS)
    return _write_zones(data / "districts.gpkg", districts, crs), _write_zones(data / "circles.gpkg", circles, crs)


def _make_map(data, method="maxlik"):
    scene = make_scene(data / "full.tif")
    path = data / f"{method}.map.tif"
    job = ["cluster", scene] if method == "kmeans" else ["classify", scene, "--rois", TRAINING]
    timed([*RSCLASS, *job, "-m", method, "-o", path, "--overwrite"], repeats=1)
    return path


def _in_degrees(path):
    with rasterio.open(path) as source:
        return relabel(shutil.copy(path, path.with_suffix(".degrees.tif")), "EPSG:4326", source.profile)


def _in_turns(commands):
    """Each command's best timing. They take turns, so that a busy moment slows all alike, after one to compile."""
    _, *rounds = ({name: timed(command, 1) for name, command in commands.items()} for _ in range(ROUNDS + 1))
    return {name: best_of([timings[name] for timings in rounds]) for name in commands}


def _gdal_script(*arguments):
    """The command for a Python that has GDAL's bindings, which is often the system's. None without one."""
    for python in filter(shutil.which, (sys.executable, "/usr/bin/python3")):
        if not subprocess.run([python, "-c", "import osgeo.gdal"], capture_output=True).returncode:
            return [python, HERE / "peers/gdal_script.py", *arguments]
    return None


def _beside_gdal(job, ours, theirs, agreement):
    return {
        "Job": job,
        "rsclass": "{:.2f} s, {:.0f} MB".format(*ours),
        "GDAL": "{:.2f} s, {:.0f} MB".format(*theirs),
        "rsclass is faster by": f"{theirs.seconds / ours.seconds:.1f}×",
        "Agreement": agreement,
    }


def _read(path):
    with rasterio.open(path) as source:
        return source.read(1)


def sieve(data):
    """GDAL takes the largest neighbour's class, not that of the longest border, so the maps differ a little."""
    ours, theirs = data / "out.tif", data / "peer.tif"
    for title, method in (("Five classes", "maxlik"), ("Eight clusters", "kmeans")):
        path = _make_map(data, method)
        for size in (10, 1000, 10_000):
            peer = _gdal_script("sieve", path, theirs, size)
            if not peer:
                return
            command = [*RSCLASS, "filter", path, "--sieve", size, "-o", ours, "--overwrite"]
            timings = _in_turns({"ours": command, "theirs": peer})
            agreement = np.mean(_read(ours) == _read(theirs), where=_read(path) > 0)
            yield _beside_gdal(f"{title}, `--sieve {size}`", timings["ours"], timings["theirs"], f"{agreement:.2%}")


def _polygons_by_class(path):
    with closing(sqlite3.connect(path)) as database:
        return dict(database.execute("SELECT class, count(*) FROM regions GROUP BY class"))


def polygons(data):
    path = _make_map(data)
    ours, theirs = data / "regions.gpkg", data / "peer.gpkg"
    peer = _gdal_script("polygonize", path, theirs)
    if not peer:
        return
    for output in (ours, theirs):
        output.unlink(missing_ok=True)
    timings = timed([*RSCLASS, "vectorize", path, "-o", ours], 1), timed(peer, 1)
    counts = _polygons_by_class(ours)
    agreement = "Equal counts by class" if counts == _polygons_by_class(theirs) else "The counts differ"
    yield _beside_gdal(f"`vectorize`, {sum(counts.values()):,} polygons", *timings, agreement)


def finishing(data):
    scene = make_scene(data / "full.tif")
    later = make_scene(data / "full_deflate.tif", **DEFLATE)
    first, second = _make_map(data), _make_map(data, "mindist")
    in_degrees = _in_degrees(first)
    districts, circles = _make_zones(scene, data)
    output = ["-o", data / "out.tif", "--overwrite"]
    jobs = {
        "`classify`": ["classify", scene, "--rois", TRAINING, *output],
        "`recode`": ["recode", first, "--classes", "green=forest,grass; other=*", *output],
        "`areas`": ["areas", first],
        f"`areas`, {ZONES:,} zones": ["areas", first, "--zones", districts],
        "The same with `--json`": ["areas", first, "--zones", districts, "--json"],
        "The same, of a map in degrees": ["areas", in_degrees, "--zones", districts],
        f"`areas`, {ZONES:,} circles of 40 km": ["areas", first, "--zones", circles],
        "`change` of two maps": ["change", first, second, *output],
        "`change --scenes`": ["change", first, second, "--scenes", scene, later, *output],
        "`plot`": ["plot", first, "-o", data / "out.png", "--overwrite"],
        "`sample`": ["sample", first, "-o", data / "out.csv", "--overwrite"],
        "`assess` against a map": ["assess", first, "--reference", second],
    }
    timings = _in_turns({name: [*RSCLASS, *words] for name, words in jobs.items()})
    for name, (seconds, megabytes) in timings.items():
        yield {
            "Job": name,
            "Seconds": f"{seconds:.2f}",
            "Of `classify`'s time": f"{seconds / timings['`classify`'].seconds:.2f}",
            "Peak MB": f"{megabytes:.0f}",
        }
