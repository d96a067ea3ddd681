"""What the jobs on finished maps cost beside `classify`. Run it as `python benchmarks/maps.py FOLDER`.

It makes a full scene, two maps of it and some zones in that folder.
"""

import argparse
from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import shapely
from make_scene import TRAINING, make_scene
from programs import RSCLASS, Timing, timed

ZONES = 5000
VERTEX_SPACING = 200
"""In metres, which gives a zone about 60 vertices."""
ROUNDS = 5


def make_zones(scene, path):
    """Districts that tile the scene."""
    with rasterio.open(scene) as source:
        frame = shapely.box(*source.bounds)
        crs = source.crs.to_wkt()
    left, bottom, right, top = frame.bounds
    seats = np.random.default_rng(0).uniform((left, bottom), (right, top), (ZONES, 2))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seats)))
    shapes = shapely.segmentize(shapely.intersection(cells, frame), VERTEX_SPACING)
    names = np.array([f"district {number}" for number in range(ZONES)], object)
    pyogrio.raw.write(str(path), shapely.to_wkb(shapes), [names], ["name"], crs=crs, geometry_type="Polygon")
    return path


def jobs_in(folder):
    scene = make_scene(folder / "full.tif")
    zones = make_zones(scene, folder / "zones.gpkg")
    first = folder / "first.tif"
    second = folder / "second.tif"
    output = ["-o", folder / "output.tif", "--overwrite"]
    classify = [*RSCLASS, "classify", scene, "--rois", TRAINING]
    timed([*classify, "-o", first, "--overwrite"], repeats=1)
    timed([*classify, "-m", "mindist", "-o", second, "--overwrite"], repeats=1)
    return {
        "`classify`": [*classify, *output],
        "`recode`": [*RSCLASS, "recode", first, "--classes", "green=forest,grass; other=*", *output],
        "`areas`": [*RSCLASS, "areas", first],
        f"`areas`, {ZONES:,} zones": [*RSCLASS, "areas", first, "--zones", zones],
        "`change` of two maps": [*RSCLASS, "change", first, second, *output],
    }


def main(folder):
    """The jobs take turns, so that a busy moment slows all alike."""
    jobs = jobs_in(folder)
    rounds = [{name: timed(command, repeats=1) for name, command in jobs.items()} for _ in range(ROUNDS)]
    best = {
        name: Timing(min(run[name].seconds for run in rounds), max(run[name].megabytes for run in rounds[1:]))
        for name in jobs
    }
    print("| Job | Seconds | Of `classify`'s time | Peak MB |\n|---|---|---|---|")
    for name, (seconds, megabytes) in best.items():
        print(f"| {name} | {seconds:.2f} | {seconds / best['`classify`'].seconds:.2f} | {megabytes:.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
