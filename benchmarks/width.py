"""Every command and its API twin, small and large; what users vary; and a scene ten times the size."""

import itertools
import logging
import shutil
import sys
import tarfile

import numpy as np
import rasterio
from layers import make_heights
from make_scene import DEFLATE, FULL, TRAINING, VALIDATION, make_scene, relabel
from programs import RSCLASS, best_of, ours, timed

import rsclass

MIDDLE = (3000, 3000)
_FIT = "r.classify(S, m := r.{}.fit(s := r.read_samples(S, R)){})"
_ML = _FIT.format("MaximumLikelihood()", "")
_VALIDATED = ".write(O + '.tif', overwrite=True{}); r.cross_validate(s, m{})"
_ADDED = (
    "s = r.read_samples(r.open_scene(S, add={}), R); r.classify(s.scene, m := r.MaximumLikelihood().fit(s))"
    + _VALIDATED.format("", "")
)
_WRITTEN = ".write(O + '.tif', overwrite=True)"
# S and T are scenes, D heights, R and V the ROIs, M and C maps, and O the start of an output's name.
COMMANDS = {
    "info S": "r.info(S)",
    "preview S -o O.png": "r.preview(S).write(O + '.png', overwrite=True)",
    "preview S --rois R -o O.png": "r.preview(S, rois=R).write(O + '.png', overwrite=True)",
    "preview S -o O.tif": "r.preview(S).write(O + '.tif', overwrite=True)",
    "stack S -o O.tif": "r.stack(S, O + '.tif', overwrite=True)",
    "check S --rois R": "r.check(S, R)",
    "train S --rois R -o O.json": "r.save_model(m := r.MaximumLikelihood().fit(s := r.read_samples(S, R)), "
    "O + '.json', overwrite=True); r.cross_validate(s, m)",
    "classify S --rois R -o O.tif": _ML + _VALIDATED.format("", ""),
    "classify S --rois R -o O.tif --cog": _ML + _VALIDATED.format(", cog=True", ""),
    "classify S --rois R -o O.tif --report O.html": f"r.summarize({_ML}.write(O + '.tif', overwrite=True), "
    "r.cross_validate(s, m), s).write(O + '.html', overwrite=True)",
    "classify S --rois R -o O.tif --probabilities O.p.tif": _ML + _VALIDATED.format(", probabilities=O + '.p.tif'", ""),
    "classify S --rois R -o O.tif --confidence O.c.tif": _ML + _VALIDATED.format(", confidence=O + '.c.tif'", ""),
    "classify S --rois R -m mixture --context -o O.tif": _FIT.format("GaussianMixture()", ", context=True")
    + _VALIDATED.format("", ", context=True"),
    "classify S --rois R -m random-forest -o O.tif": _FIT.format("RandomForest()", "") + _VALIDATED.format("", ""),
    "classify S --rois R -m knn -o O.tif": _FIT.format("NearestNeighbors()", "") + _VALIDATED.format("", ""),
    "classify S --rois R -m svm -o O.tif": _FIT.format("SupportVectorMachine()", "") + _VALIDATED.format("", ""),
    "classify S --rois R --add ndvi --add texture -o O.tif": _ADDED.format("['ndvi', 'texture']"),
    "classify S --rois R --add D -o O.tif": _ADDED.format("D"),
    "composite S T -o O.tif": "r.stack(r.composite([S, T]), O + '.tif', overwrite=True)",
    "cluster S -o O.tif": "r.cluster(S).write(O + '.tif', overwrite=True)",
    "cluster S --sample all -o O.tif": "r.cluster(S, sample='all').write(O + '.tif', overwrite=True)",
    "cluster S -m fuzzy-kmeans -o O.tif": "r.cluster(S, 'fuzzy-kmeans').write(O + '.tif', overwrite=True)",
    "cluster S -m isodata -o O.tif": "r.cluster(S, 'isodata').write(O + '.tif', overwrite=True)",
    "compare S --rois R": "r.compare(S, R)",
    "sample M -o O.gpkg": "r.sample(M).write(O + '.gpkg', overwrite=True)",
    "assess M --reference V": "r.assess(M, V)",
    "assess M --reference M": "r.assess(M, M)",
    "filter M --majority 3 -o O.tif": "r.filter_map(M, majority=3).write(O + '.tif', overwrite=True)",
    "filter M --sieve 10 -o O.tif": "r.filter_map(M, sieve=10).write(O + '.tif', overwrite=True)",
    "vectorize C -o O.gpkg": "r.vectorize(C, O + '.gpkg', overwrite=True)",
    "recode M --classes green=forest,grass;other=* -o O.tif": "r.recode(M, 'green=forest,grass;other=*')" + _WRITTEN,
    "areas M": "r.areas(M)",
    "areas M --zones V --zone-field class": "r.areas(M, V, zone_field='class')",
    "change M C -o O.tif": "r.change(M, C)" + _WRITTEN,
    "change S T -o O.tif": "r.change(S, T)" + _WRITTEN,
    "change M C --scenes S T -o O.tif": "r.change(M, C, scenes=[S, T])" + _WRITTEN,
    "plot M -o O.pdf": "r.plot(M, O + '.pdf', overwrite=True)",
}


def _cell(command, warm_up):
    if warm_up:  # compiles any new loop
        timed(command, 1)
    return "{:.2f} s, {:.0f} MB".format(*timed(command, 2, patience=2.5))


def commands(data):
    logging.getLogger("rsclass").setLevel(logging.ERROR)
    inputs = {}
    for title, name, size in (("300 × 300", "s300", (300, 300)), ("Full", "full", FULL)):
        scene = make_scene(data / f"{name}.tif", size, footprint=size == FULL)
        model = rsclass.MaximumLikelihood().fit(rsclass.read_samples(scene, TRAINING))
        made = rsclass.classify(scene, model).write(raw := data / f"{name}.map.tif", overwrite=True)
        rsclass.filter_map(made, sieve=10).write(clean := data / f"{name}.clean.tif", overwrite=True)
        inputs[title] = {"S": scene, "R": TRAINING, "V": VALIDATION, "M": raw, "C": clean, "O": data / "out"}
        inputs[title]["T"] = make_scene(data / f"{name}.later.tif", size, footprint=size == FULL, seed=1)
        inputs[title]["D"] = data / f"{name}.heights.tif"
        make_heights(scene, inputs[title]["D"])
    for command, code in COMMANDS.items():
        row = {"Command": f"`{command}`"}
        for title, names in inputs.items():
            words = [f"{names[word[0]]}{word[1:]}" if word[0] in names else word for word in command.split()]
            setup = "import rsclass as r; " + "".join(f"{key} = {str(path)!r}; " for key, path in names.items())
            row[f"{title}, command"] = _cell([*RSCLASS, *words, "--overwrite"], warm_up=title != "Full")
            row[f"{title}, API"] = _cell([sys.executable, "-c", setup + code], warm_up=title != "Full")
        yield row


def _band_files(scene, folder):
    folder.mkdir(exist_ok=True)
    with rasterio.open(scene) as source:
        for index, number in enumerate("123457", 1):
            with rasterio.open(folder / f"band_B{number}.TIF", "w", **source.profile | {"count": 1}) as out:
                out.write(source.read(index), 1)
    with tarfile.open(archive := folder.with_suffix(".tar.gz"), "w:gz", compresslevel=1) as tar:
        tar.add(folder, folder.name)
    return folder, archive


def _cluster_mask(scene, classes, path):
    """Training labels for any number of classes: the clusters of a patch in the middle."""
    window = (MIDDLE[0] // 2 - 150, MIDDLE[1] // 2 - 150, 300, 300)
    patch = rsclass.open_scene(scene, window=window)
    rsclass.cluster(patch, rsclass.KMeans(classes, n_init=1)).write(path, overwrite=True)
    return path


def variety(data):
    def scene(name, size=MIDDLE, **layout):
        return make_scene(data / f"{name}.tif", size, **layout)

    plain, out = scene("middle"), data / "out.tif"
    folder, archive = _band_files(plain, data / "bands")
    base = [*RSCLASS, "classify", plain, "-o", out, "--overwrite", "--rois"]
    from_array = (
        f"import rsclass as r, rioxarray as x; a = x.open_rasterio({str(plain)!r}, chunks={{'y': 512}}, lock=False); "
        f"r.classify(a, r.MaximumLikelihood().fit(r.read_samples(a, {str(TRAINING)!r}))).write({str(out)!r}, "
        "overwrite=True)"
    )
    cases = {
        "uint8, 6 bands, 5 classes, strips": ours("maxlik", plain, out),
        **{kind: ours("maxlik", scene(kind, dtype=kind), out) for kind in ("uint16", "float32")},
        **{f"{n} bands": ours("maxlik", scene(f"bands{n}", bands=n), out) for n in (4, 13)},
        "200 bands, a ninth of the pixels": ours("maxlik", scene("bands200", (1000, 1000), bands=200), out),
        **{f"{n} classes, from a mask": [*base, _cluster_mask(plain, n, data / f"mask{n}.tif")] for n in (3, 50)},
        "Deflate tiles": ours("maxlik", scene("tiles", **DEFLATE), out),
        "LZW strips": ours("maxlik", scene("lzw", compress="lzw"), out),
        "Band files": ours("maxlik", folder, out),
        "`.tar.gz`": ours("maxlik", archive, out),
        "DataArray from rioxarray": [sys.executable, "-c", from_array],
        **{
            f"`-m mindist --metric {m}`": [*base, TRAINING, "-m", "mindist", "--metric", m]
            for m in ("angle", "minkowski:3")
        },
        "`--reduce pca:3`": [*base, TRAINING, "--reduce", "pca:3"],
        "`--reject-alpha 0.05`": [*base, TRAINING, "--reject-alpha", "0.05"],
        **{f"`-m {method}`": [*base, TRAINING, "-m", method] for method in ("mixture", "knn", "random-forest")},
        **{
            f"Fuzzy k-means, fuzzifier {m}": [
                *RSCLASS,
                "cluster",
                plain,
                "-m",
                "fuzzy-kmeans",
                "--fuzzifier",
                m,
                "-o",
                out,
                "--overwrite",
            ]
            for m in (2, 1.5)
        },
    }
    for name, command in cases.items():
        timing = timed(command, 3, patience=12)
        yield {"Case": name, "Seconds": f"{timing.seconds:.2f}", "Peak MB": f"{timing.megabytes:.0f}"}


def _in_each_crs(scene, data, rounds):
    """The timings of maximum likelihood by CRS. They take turns, so that a busy moment slows all alike."""
    with rasterio.open(scene) as source:
        home = source.profile
    systems = {
        "UTM": home["crs"],
        "degrees": "EPSG:4326",
        "Web Mercator": "EPSG:3857",
        "the next UTM zone": "EPSG:31984",
    }
    runs = {name: [] for name in systems}
    try:
        for _, (name, crs) in itertools.product(range(rounds), systems.items()):
            runs[name].append(timed(ours("maxlik", relabel(scene, crs, home), data / "out.tif"), 1))
    finally:
        relabel(scene, home["crs"], home)
    return {name: best_of(timings) for name, timings in runs.items()}


def scale(data):
    """In the next UTM zone, the full scene's pixels have their nominal area, but the large scene's vary."""
    large = tuple(np.round(np.array(FULL) * 10**0.5).astype(int).tolist())
    for layout_name, layout in (("Uncompressed strips", {}), ("Deflate tiles", DEFLATE)):
        suffix = "_deflate" * bool(layout)
        full = shutil.copy(make_scene(data / f"full{suffix}.tif", **layout), data / "relabelled.tif")
        timed(ours("maxlik", full, data / "out.tif"), 1)  # compiles any new loop
        ones = _in_each_crs(full, data, rounds=5)
        tens = _in_each_crs(make_scene(data / f"large{suffix}.tif", large, **layout), data, rounds=2)
        for name, one in ones.items():
            yield {
                "Layout": f"{layout_name}, {name}",
                "Full scene": "{:.2f} s, {:.0f} MB".format(*one),
                "Of UTM's time": f"{one.seconds / ones['UTM'].seconds:.2f}",
                "Ten times the pixels": "{:.2f} s, {:.0f} MB".format(*tens[name]),
                "Time ratio": f"{tens[name].seconds / one.seconds:.1f}",
                "Memory ratio": f"{tens[name].megabytes / one.megabytes:.2f}",
            }
