"""ISODATA's range, its stopping rule, its error and its account of clusters."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import OLINDA, ROOT, read, write_raster
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans

import rsclass
from rsclass.scenes.pixels import draw_pixels

ENVI = {"max_std": 1, "min_distance": 5, "min_size": 1}
SEEDS = st.integers(0, 9999)


def landscape(seed, count=900, bands=3):
    """Overlapping covers of unequal size and spread, and a few bright pixels."""
    random = np.random.default_rng(seed)
    cover = random.choice(6, count, p=random.dirichlet(np.full(6, 2)))
    means = random.uniform(30, 120, (6, bands))
    spreads = random.uniform(2, 15, (6, 1))
    pixels = means[cover] + spreads[cover] * random.normal(size=(count, bands))
    pixels[:5] += random.uniform(80, 130, (5, bands))
    return pixels


def fitted(X, n_clusters, **options):
    return rsclass.Isodata(n_clusters, **options).fit_quietly(X)


def error_against_kmeans(model, X):
    ours = cdist(X, model.cluster_centers_, "sqeuclidean").min(axis=1).sum()
    return ours / KMeans(len(model.cluster_centers_), n_init=10, random_state=0).fit(X).inertia_


@given(
    seed=SEEDS,
    k=st.integers(1, 20),
    fewest=st.integers(1, 14),
    width=st.integers(0, 12),
    whole_numbers=st.booleans(),
    options=st.fixed_dictionaries(
        {
            "init": st.sampled_from(["kmeans++", "envi", "maxmin"]),
            "max_std": st.sampled_from([None, 0, 4, 1e6]),
            "min_distance": st.sampled_from([None, 0, 25, 1e6]),
            "min_size": st.sampled_from([None, 0, 1, 12]),
            "max_merges": st.sampled_from([0, 2, 9]),
            "change_threshold": st.sampled_from([0, 0.02, 0.3]),
        }
    ),
)
@settings(max_examples=120)
def test_any_thresholds_converge_in_range_and_add_up(seed, k, fewest, width, whole_numbers, options):
    X = landscape(seed) // 8 * 8 if whole_numbers else landscape(seed)
    model = fitted(X, k, min_clusters=fewest, max_clusters=fewest + width, **options)
    sizes = np.bincount(cdist(X, model.cluster_centers_).argmin(axis=1), minlength=len(model.sizes_))
    assert model.converged_
    assert fewest <= len(sizes) <= fewest + width
    assert sizes.min() >= (options["min_size"] or 1)
    count = model.n_start_
    for step in model.history_:
        count += step["split"] - step["merged"] - step["discarded"]
        assert step["clusters"] == count
        assert fewest <= count <= fewest + width
    assert count == len(sizes)


@given(SEEDS, st.sampled_from([8, 16, 25, 40]), st.sampled_from([{}, ENVI]))
@settings(max_examples=16)
def test_error_is_near_that_of_kmeans(seed, k, thresholds):
    X = landscape(seed, count=2000)
    model = fitted(X, k, **thresholds)
    assert model.converged_
    assert k / 2 <= len(model.sizes_) <= 2 * k
    assert error_against_kmeans(model, X) < 1.05


@given(SEEDS, st.sampled_from([0, 0.005, 0.02, 0.1]))
def test_it_stops_on_the_share_of_pixels_that_changed(seed, threshold):
    X = landscape(seed)
    centres = X[10:16]
    model = fitted(X, 6, init=centres, max_std=1e6, min_distance=0, min_size=1, change_threshold=threshold)
    assume(not model.changes_["discarded"])
    labels = cdist(X, centres).argmin(axis=1)
    shares = []
    while len(shares) < 2 or max(shares[-2:]) > threshold:
        centres = np.array([X[labels == cluster].mean(axis=0) for cluster in range(6)])
        earlier = labels
        labels = cdist(X, centres).argmin(axis=1)
        shares.append(np.mean(labels != earlier))
    assert model.changed_shares_ == [None, *shares]
    assert model.converged_


def test_a_run_that_is_cut_short_says_so():
    model = fitted(landscape(0), 8, max_iter=2, **ENVI)
    assert not model.converged_
    assert "still changing after 2 iterations" in model.notes_[-1]


def test_the_default_range_holds_thresholds_back_with_a_notice():
    narrow = fitted(landscape(0), 7, max_std=0.1, min_distance=0)
    assert len(narrow.sizes_) == 14
    assert "Raise `max_clusters=`" in narrow.notes_[0]
    distant = fitted(landscape(0), 7, max_std=1e6, min_distance=1e6)
    assert len(distant.sizes_) == 4
    assert "Lower `min_clusters=`" in distant.notes_[0]


def test_thresholds_steer_within_the_range():
    X = landscape(1)
    models = [fitted(X, 12, min_clusters=1, max_std=1e6, min_distance=gap) for gap in (10, 30, 60)]
    counts = [len(model.sizes_) for model in models]
    assert counts[0] > counts[1] > counts[2]
    assert all(pdist(model.cluster_centers_).min() > 0.95 * model.min_distance for model in models)
    counts = [len(fitted(X, 6, max_clusters=200, max_std=width, min_distance=0).sizes_) for width in (30, 9, 6)]
    assert counts[0] < counts[1] < counts[2]


def test_splits_that_keep_being_undone_end():
    model = fitted(landscape(0), 8, max_clusters=200, max_std=1, min_distance=25, max_merges=9)
    assert model.converged_
    assert "kept being undone" in model.notes_[0]


def test_k_moves_into_the_range_and_to_the_number_of_spectra():
    raised = fitted(landscape(0), 8, min_clusters=20)
    assert (raised.n_start_, raised.min_clusters_, raised.max_clusters_) == (20, 20, 40)
    assert "takes `n_clusters=` as 20, not 8" in raised.notes_[0]
    plain = fitted(np.tile([[1, 2], [3, 4], [9, 9]], (50, 1)), 8)
    assert plain.sizes_.tolist() == [50, 50, 50]
    assert "no more distinct spectra" in plain.notes_[0]


def test_a_given_least_size_outranks_only_the_default_range():
    X = np.repeat([[0.0], [10], [20], [30]], [97, 1, 1, 1], axis=0)
    model = fitted(X, 4, min_size=10)
    assert model.sizes_.tolist() == [100]
    assert "found only 1 cluster of 10 pixels or more" in model.notes_[0]
    with pytest.raises(rsclass.InputError, match="found no 2 clusters of 10 pixels"):
        fitted(X, 4, min_size=10, min_clusters=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--min-clusters", 9, "--max-clusters", 4], "is above --max-clusters"),
        (["--min-clusters", 0], "whole number from 1"),
        (["--max-clusters", 9999], "whole number from 1"),
        (["--change-threshold", 5], "For 2%, give 0.02"),
        (["--change-threshold", 1], "For 2%, give 0.02"),
        (["--change-threshold", -0.1], "share from 0"),
        (["--change-threshold", "nan"], "share from 0"),
        (["--min-clusters", 5, "--min-size", 0.3], "too few pixels for 5 clusters"),
        (["--init", "centres.csv", "--min-clusters", 4], "starting centres number 3"),
        (["--init", "centres.csv", "--max-clusters", 2], "there are 3 starting centres"),
        (["--init", "kmean++"], "no start 'kmean++'"),
    ],
)
def test_settings_that_cannot_be_applied_are_refused(cli, stripes, options, message):
    Path("centres.csv").write_text("20,20,20,20,20,20\n70,70,70,70,70,70\n120,120,120,120,120,120\n")
    scene = write_raster("s.tif", stripes[0])
    assert message in cli.fails("cluster", scene, "-m", "isodata", *options, "-o", "c.tif")


@pytest.mark.parametrize("option", [("--min-clusters", 2), ("--max-clusters", 9), ("--change-threshold", 0)])
def test_other_methods_refuse_the_options(cli, option):
    assert "belongs to -m isodata" in cli("cluster", OLINDA, *option, "-o", "c.tif", status=2).stderr


def account_in(text):
    """The change and the running total on each row of a text report's account, by cause."""
    table = text.split("Clusters gained and lost")[1].split("\n\n")[0]
    rows = re.findall(r"^  (\S.*?)  +([+-]?\d+)  +(\d+)$", table, re.M)
    return {cause: (int(change), int(total)) for cause, change, total in rows}


def test_every_form_of_the_report_accounts_for_every_cluster(cli):
    thresholds = ("--max-std", 5, "--min-distance", 30, "--min-size", 0.03, "--change-threshold", 0.03)
    counts = ("-k", 14, "--min-clusters", 9, "--max-clusters", 16, "--merge-to", 5)
    reports = ("--report", "r.txt", "--report", "r.html", "--report", "r.json")
    cli("cluster", OLINDA, "-m", "isodata", "--sample", 5000, *thresholds, *counts, *reports, "-o", "c.tif")
    run = json.loads(Path("r.json").read_text())["clustering"]["isodata"]
    assert min(run["splits"], run["merges"], run["discards"], run["joined"]) > 0
    assert run["start"] == 14
    assert run["start"] + run["splits"] - run["merges"] - run["discards"] == run["found"]
    assert run["found"] - run["joined"] == len(np.unique(read("c.tif"))) == 5
    assert (run["min_clusters"], run["max_clusters"], run["change_threshold"]) == (9, 16, 0.03)
    assert run["changed_shares"][-1] <= 0.03

    account = account_in(Path("r.txt").read_text())
    changes, totals = zip(*account.values())
    assert np.cumsum(changes).tolist() == list(totals)
    assert account["Discarded as too small"] == (-run["discards"], run["found"])
    assert totals[-1] == 5
    page = " ".join(re.sub(r"<[^>]*>", " ", Path("r.html").read_text()).split())
    for cause, (change, total) in account.items():
        assert re.search(rf"{cause} \+?{change} {total} ", page)


def test_clusters_added_after_discards_have_their_own_row(cli, stripes):
    Path("centres.csv").write_text("".join(",".join([str(level)] * 6) + "\n" for level in (70, 900, 950)))
    options = ("--init", "centres.csv", "-k", 3, "--min-clusters", 3, "--max-clusters", 3)
    printed = cli(
        "cluster", write_raster("s.tif", stripes[0]), "-m", "isodata", *options, "-o", "c.tif", "--full"
    ).stdout
    assert account_in(printed) == {
        "At the start": (3, 3),
        "Split": (0, 3),
        "Added to reach --min-clusters": (2, 5),
        "Merged": (0, 5),
        "Discarded as too small": (-2, 3),
    }


def test_a_saved_model_reports_as_the_fitted_one(cli):
    class_map = rsclass.cluster(OLINDA, rsclass.Isodata(5, max_clusters=7, **ENVI), sample=3000)
    rsclass.save_model(class_map.model, "m.json")
    again = cli.json("classify", OLINDA, "--model", "m.json", "-o", "c.tif")
    assert again["clustering"] == rsclass.summarize(class_map)["clustering"]


def test_a_released_model_file_has_an_account_but_no_range(cli):
    stored = ROOT / "tests/data/stored/0.1.0/isodata.json"
    printed = cli("classify", OLINDA, "--model", stored, "-o", "c.tif", "--report", "r.json", "--full").stdout
    assert account_in(printed)["At the start"] == (8, 8)
    assert account_in(printed)["Joined by --merge-to"] == (-2, 6)
    run = json.loads(Path("r.json").read_text())["clustering"]["isodata"]
    assert (run["min_clusters"], run["max_clusters"], run["change_threshold"]) == (None, None, None)


@pytest.mark.parametrize("thresholds", [{}, ENVI], ids=["default", "envi"])
def test_25_clusters_of_a_real_tm_scene(real, thresholds):
    scene = rsclass.open_scene(real / "tm_envi_isodata/before.img")
    model = rsclass.cluster(scene, rsclass.Isodata(25, **thresholds), sample=30_000).model
    assert model.converged_
    assert len(model.sizes_) == (50 if thresholds else 25)
    assert error_against_kmeans(model, draw_pixels(scene, 30_000).X.astype(float)) < 1.05
