"""rsclass beside its peers: from file to file, and on arrays in memory."""

import time

import numpy as np
import rasterio
from make_scene import DEFLATE, FULL, TRAINING, make_scene
from programs import ours, peers, timed

import rsclass

SCENES = {"full": {}, "full_deflate": DEFLATE, "small": {"size": (1024, 1024), "footprint": False}}
JOBS = [  # name, method, scene, least agreement
    ("Floor: read and write only, uncompressed", "floor", "full", None),
    ("Floor: read and write only, deflate", "floor", "full_deflate", None),
    ("Maximum likelihood, uncompressed", "maxlik", "full", 0.99),
    ("Maximum likelihood, deflate", "maxlik", "full_deflate", 0.99),
    ("Minimum distance", "mindist", "full", 0.99),
    ("Mahalanobis", "mahalanobis", "full", 0.99),
    ("k-means, deflate", "kmeans", "full_deflate", 0.7),
    ("ISODATA", "isodata", "full", 0.4),
    ("Mixture with context", "context", "full", 0.7),
    ("Maximum likelihood, 1024 × 1024", "maxlik", "small", 0.99),
]


def agreement(first, second, by_overlap):
    """The share of equal pixels. Clusters have no fixed numbers, so each stands for the one it overlaps most."""
    with rasterio.open(first) as a, rasterio.open(second) as b:
        a, b = (source.read(1)[::3, ::3].astype(int) for source in (a, b))
    a, b = a[a > 0], b[a > 0]
    if not by_overlap:
        return float(np.mean(a == b))
    return float(sum(np.bincount(a[b == value]).max() for value in np.unique(b)) / len(a))


def _row(job, program, seconds, megabytes=None, ratio=None, agrees=None):
    return {
        "Job": job,
        "Program": program,
        "Seconds": f"{seconds:.3g}",
        "Peak MB": f"{megabytes:.0f}" if megabytes else "",
        "rsclass is faster by": f"{ratio:.1f}×" if ratio else "",
        "Agreement": "" if agrees is None else f"{agrees:.2%}",
    }


def files(data, only_script=False):
    mine, theirs, faults = data / "ours.tif", data / "theirs.tif", []
    for job, method, name, least in JOBS:
        scene = make_scene(data / f"{name}.tif", **SCENES[name])
        commands = peers(method, scene, theirs)
        if only_script or name == "full_deflate":  # the others, far slower, are timed on the plain file
            commands = {peer: command for peer, command in commands.items() if "script" in peer}
        if method == "floor":
            yield _row(job, "rasterio", *timed(commands["scikit-learn script"]))
            continue
        timed(ours(method, scene, mine), 1)  # compiles the loops, and warms the file cache
        base = timed(ours(method, scene, mine), 5)
        yield _row(job, "rsclass", *base)
        for peer, command in commands.items():
            theirs.unlink(missing_ok=True)
            timing = timed(command, patience=10)
            agrees = agreement(mine, theirs, by_overlap=method in ("kmeans", "isodata") or peer == "SAGA")
            faults += [f"{job}: {peer} agrees on only {agrees:.2%} of the pixels"] * (agrees < least)
            yield _row("", peer, *timing, timing.seconds / base.seconds, agrees)
    if faults:
        raise AssertionError("; ".join(faults))


def _close_share(first, second):
    """The share of values within 0.02 of each other, as scikit-learn's covariances have another divisor."""
    with rasterio.open(first) as a, rasterio.open(second) as b:
        a, b = (source.read(out_shape=(source.height // 8, source.width // 8)) for source in (a, b))
    if not np.array_equal(np.isnan(a), np.isnan(b)):
        return 0.0
    return float(np.mean(abs(a - b)[~np.isnan(a)] < 0.02))


def evidence(data):
    """Maximum likelihood with a file of float32 beside the map, both deflated."""
    scene = make_scene(data / "full.tif")
    mine, theirs = data / "ours.evidence.tif", data / "theirs.evidence.tif"
    for kind in ("probabilities", "confidence"):
        command = [*ours("maxlik", scene, data / "ours.tif"), f"--{kind}", mine]
        timed(command, 1)
        base = timed(command)
        yield _row(f"`--{kind}`", "rsclass", *base) | {"File MB": f"{mine.stat().st_size / 1e6:.0f}"}
        script = peers("maxlik", scene, data / "theirs.tif")["scikit-learn script"]
        timing = timed([*script, kind, theirs], patience=10)
        agrees = _close_share(mine, theirs)
        row = _row("", "scikit-learn script", *timing, timing.seconds / base.seconds, agrees)
        yield row | {"File MB": f"{theirs.stat().st_size / 1e6:.0f}"}
        if agrees < 0.99:
            raise AssertionError(f"--{kind}: the script agrees on only {agrees:.2%} of the values")
    mine.unlink()
    theirs.unlink()


def _best(function, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def _per_pass(run, few, many):
    """The cost of one pass without the set-up: the slope between two iteration counts."""
    run(few)
    (short, _), (long, result) = _best(lambda: run(few)), _best(lambda: run(many))
    return (long - short) / (many - few), result


def memory(data):
    import skfuzzy
    from sklearn.cluster import KMeans
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

    scene = rsclass.open_scene(make_scene(data / "full.tif", FULL))
    values, valid = scene.read()
    X = np.ascontiguousarray(values[:, valid].T, np.float32)
    del values, valid
    start = rsclass.KMeans(max_iter=1, n_init=1).fit_quietly(X[::200]).cluster_centers_

    job = f"One k-means pass, {len(X) / 1e6:.1f} M pixels"
    seconds, model = _per_pass(lambda n: rsclass.KMeans(init=start, max_iter=n, tol=0).fit_quietly(X), 1, 9)
    theirs, peer = _per_pass(lambda n: KMeans(8, init=start, max_iter=n, tol=0, copy_x=False).fit(X), 1, 9)
    same = np.argsort(np.argsort(peer.cluster_centers_.sum(axis=1)))[peer.predict(X[::50])] == model.predict(X[::50])
    yield _row(job, "rsclass", seconds)
    yield _row("", "scikit-learn", theirs, None, theirs / seconds, same.mean())

    part = X[:: len(X) // 1_000_000][:1_000_000].astype(float)
    first = rsclass.FuzzyKMeans(init=start, max_iter=0).fit_quietly(part).predict_proba(part).T
    seconds, _ = _per_pass(lambda n: rsclass.FuzzyKMeans(init=start, max_iter=n, tol=0).fit_quietly(part), 1, 41)
    theirs, peer = _per_pass(lambda n: skfuzzy.cmeans(part.T, 8, 2, 0, n + 1, init=first), 1, 3)
    model = rsclass.FuzzyKMeans(init=start, max_iter=peer[5], tol=0).fit_quietly(part)
    same = np.argsort(np.argsort(peer[0].sum(axis=1)))[peer[1].argmax(axis=0)] == model.predict(part)
    yield _row("One fuzzy pass, 1 M pixels", "rsclass", seconds)
    yield _row("", "scikit-fuzzy", theirs, None, theirs / seconds, same.mean())

    samples, part = rsclass.read_samples(scene, TRAINING), X[::8].astype(float)
    model = rsclass.MaximumLikelihood().fit(samples)
    peer = QuadraticDiscriminantAnalysis(priors=[0.2] * 5).fit(samples.X, samples.y)
    (seconds, labels), (theirs, others) = _best(lambda: model.predict(part), 5), _best(lambda: peer.predict(part))
    yield _row(f"`predict`, {len(part) / 1e6:.1f} M pixels", "rsclass", seconds)
    yield _row("", "scikit-learn", theirs, None, theirs / seconds, np.mean(labels == others))
