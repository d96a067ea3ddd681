"""Worked examples from the literature; data/published.json has the citations."""

import numpy as np
import pytest
from helpers import floats, pairs_as_rasters, point, published, write_raster, write_shapes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.metrics import confusion_matrix

import rsclass
from rsclass.accuracy.estimates import StratifiedSample
from rsclass.accuracy.mcnemar import mcnemar
from rsclass.accuracy.separability import Gaussian, separability
from rsclass.models.decision import Decision

IRIS, SPECIES = load_iris(return_X_y=True)


def test_iris_discriminants():
    _, expected = published("iris_lda_qda")
    lda, qda, nearest = (
        kind().fit(IRIS, SPECIES) for kind in (rsclass.Mahalanobis, rsclass.MaximumLikelihood, rsclass.MinimumDistance)
    )
    for model, key in ((lda, "lda_table"), (qda, "qda_table"), (nearest, "minimum_distance_table")):
        assert_array_equal(confusion_matrix(SPECIES, model.predict(IRIS)), expected[key])
    assert_allclose(lda.predict_proba(IRIS[[0, 70, 83, 133]]), expected["lda_posterior_rows_1_71_84_134"], 1e-8)
    assert_allclose(qda.predict_proba(IRIS[:3]), expected["qda_posterior_rows_1_2_3"], 1e-8)
    left_out = [qda.fit(np.delete(IRIS, i, 0), np.delete(SPECIES, i)).predict(IRIS[[i]])[0] for i in range(150)]
    assert np.mean(left_out != SPECIES) == pytest.approx(expected["qda_leave_one_out_error"])


@pytest.mark.parametrize("init", ["kmeans++", IRIS[[0, 50, 100]]])
def test_iris_kmeans(init):
    _, expected = published("iris_kmeans")
    model = rsclass.KMeans(3, init=init).fit(IRIS)
    assert model.inertia_ == pytest.approx(expected["sse"], abs=1e-6)
    assert_allclose(model.cluster_centers_, expected["centres"], atol=1e-8)
    assert_array_equal(confusion_matrix(SPECIES, model.predict(IRIS)), expected["table"])


def test_iris_fuzzy_kmeans():
    _, expected = published("iris_fuzzy_cmeans")
    model = rsclass.FuzzyKMeans(3).fit(IRIS)
    assert model.objective_ == pytest.approx(expected["objective"], abs=1e-6)
    assert_allclose(model.cluster_centers_, expected["centres"], atol=1e-4)
    assert_allclose(model.predict_proba(IRIS[:1])[0], expected["membership_row1"], atol=1e-6)
    assert_array_equal(confusion_matrix(SPECIES, model.predict(IRIS)), expected["table"])


def test_tou_and_gonzalez_isodata():
    given, expected = published("isodata_tou_gonzalez")
    model = rsclass.Isodata(
        given["K"],
        init=given["initial_centres"],
        min_size=given["theta_N"],
        max_std=given["theta_S"],
        min_distance=given["theta_C"],
        max_merges=given["L"],
        max_iter=given["I"],
    ).fit(given["points"])
    assert_allclose(model.cluster_centers_[::-1], expected["trace"][-1]["centres"])
    assert_array_equal(1 - model.predict(given["points"]), expected["final_labels"])
    assert [step["split"] for step in model.history_] == [1, 0, 0, 0]


def test_duda_boundary():
    given, expected = published("duda_ml_boundary")
    model = rsclass.MaximumLikelihood().fit(given["class1"] + given["class2"], [1] * 4 + [2] * 4)
    x = np.linspace(-2, 8, 11)
    boundary = np.column_stack([x, np.polynomial.polynomial.polyval(x, expected["boundary_with_divisor_n_minus_1"])])
    assert_allclose(model.predict_proba(boundary), 0.5, atol=1e-7)


def test_fukunaga_minimum_risk():
    from scipy.stats import norm

    given, expected = published("fukunaga_threshold")
    unit = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]]) * 1.5**0.5  # covariance exactly the identity
    model = rsclass.MaximumLikelihood().fit(
        np.vstack([unit + given["mean1"], unit + given["mean2"]]), [1] * 4 + [2] * 4
    )
    x = norm.ppf((np.arange(20_000) + 0.5) / 20_000) + 1
    pixels = np.array([[x], [0 * x]])
    for mu, error in zip(given["mu"], expected["class2_error"]):
        outcome = Decision(loss=np.array([[0, mu], [1, 0.0]])).decide(model, pixels, x[None] < 99)
        assert np.mean(outcome.codes == 1) == pytest.approx(error, abs=1e-4)


def column(report, key):
    return floats([entry[key] for entry in report["classes"]])


def test_congalton_and_green_from_rasters(cli):
    given, expected = published("congalton_green")
    class_map, reference = pairs_as_rasters(given["matrix1"])
    found = cli.json("assess", class_map, "--reference", reference)["accuracy"]
    assert (found["matrix"], found["n"], found["basis"]) == (given["matrix1"], 434, "reference")
    assert_allclose(
        [found[key] for key in ("overall", "kappa", "kappa_variance")],
        [expected[key][0] for key in ("oa", "kappa", "kappa_variance")],
    )
    assert_allclose(column(found, "users"), expected["ua1"])
    assert_allclose(column(found, "producers"), expected["pa1"])
    assert_allclose(1 - column(found, "commission"), expected["ua1"])
    assert_allclose(1 - column(found, "omission"), expected["pa1"])
    assert_allclose(column(found, "users_kappa"), expected["conditional_kappa_users1"])
    assert_allclose(column(found, "producers_kappa"), expected["conditional_kappa_producers1"])
    second = rsclass.ErrorMatrix(given["matrix2"])
    z = (found["kappa"] - second.kappa) / (found["kappa_variance"] + second.kappa_variance) ** 0.5
    assert z == pytest.approx(expected["z_between"])


def test_grass_r_kappa(cli):
    given, expected = published("grass_r_kappa")
    class_map, reference = pairs_as_rasters(given["matrix1"])
    found = cli.json("assess", class_map, "--reference", reference)["accuracy"]
    assert_allclose(
        [100 * found["overall"], found["kappa"], found["kappa_variance"]],
        [expected[key] for key in ("oa_percent", "kappa", "kappa_variance")],
    )
    assert_allclose(100 * column(found, "producers"), floats(expected["pa_percent"]))
    assert_allclose(100 * column(found, "users"), floats(expected["ua_percent"]))
    assert_allclose(column(found, "users_kappa"), floats(expected["conditional_kappa_users"]))
    disjoint = rsclass.ErrorMatrix(given["matrix2"])
    assert_allclose(
        [disjoint.overall, disjoint.kappa, disjoint.kappa_variance], expected["m2_oa_kappa_variance"], atol=1e-15
    )
    for values, key in (
        (disjoint.producers, "m2_pa"),
        (disjoint.users, "m2_ua"),
        (disjoint.users_kappa, "m2_conditional_kappa"),
    ):
        assert_allclose(values, floats(expected[key]))


def test_kappa_standard_errors():
    given, expected = published("kappa_standard_errors")
    fleiss, vassar, stata = (rsclass.ErrorMatrix(given[name]) for name in ("fleiss", "vassar", "stata"))
    found = {
        "fleiss_kappa": fleiss.kappa,
        "fleiss_se_book": fleiss.kappa_variance**0.5,
        "fleiss_se_null": fleiss.kappa_null_se,
        "vassar_kappa": vassar.kappa,
        "vassar_se": vassar.kappa_variance**0.5,
        "stata_kappa": stata.kappa,
        "stata_se_null": stata.kappa_null_se,
        "stata_z": stata.kappa_z,
    }
    assert found == pytest.approx({key: expected[key] for key in found})


def test_pci_counts_unclassified_as_errors():
    given, expected = published("pci_unclassified_report")
    counts = np.roll(np.array(given["percent"]) * np.array(given["row_pixels"])[:, None] / 100, -1, axis=1).T
    matrix = rsclass.ErrorMatrix(np.column_stack([counts, np.zeros(9)]))
    assert [100 * matrix.overall, 100 * matrix.average] == pytest.approx(
        [expected["oa"], expected["average_accuracy"]], abs=0.05
    )
    assert [matrix.kappa, matrix.kappa_variance**0.5] == pytest.approx(
        [expected["kappa"], expected["kappa_sd"]], rel=2e-3
    )


def units(counts):
    counts = np.array(counts)
    return np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(counts))


def test_pontius_disagreement():
    given, expected = published("pontius2011")
    mapped, truth = units(given["counts"])
    matrix = rsclass.ErrorMatrix(
        StratifiedSample(mapped, mapped, truth, floats(given["map_class_population"])).proportions(4)
    )
    assert [matrix.quantity_disagreement, matrix.allocation_disagreement] == pytest.approx(
        [expected["quantity"], expected["allocation"]]
    )
    small = rsclass.ErrorMatrix(expected["diffeR_counts"])
    assert [16 * small.quantity_disagreement, 16 * small.allocation_disagreement] == [2, 7]


def test_olofsson_from_a_raster_and_points(cli):
    given, expected = published("olofsson2014")
    write_raster(
        "map.tif",
        np.repeat(np.arange(1, 5, dtype="u1"), given["mapped_pixels"]).reshape(4000, 2500),
        compress="deflate",
    )
    mapped, truth = units(given["counts"])
    places = np.cumsum([0, *given["mapped_pixels"]])[mapped] + np.arange(len(mapped)) * 101
    write_shapes("points.gpkg", [point(at % 2500, at // 2500) for at in places], label=truth + 1)
    assert "estimates" not in cli.json("assess", "map.tif", "--reference", "points.gpkg")
    report = cli.json("assess", "map.tif", "--reference", "points.gpkg", "--design", "stratified")
    found = report["estimates"]
    assert report["accuracy"]["matrix"] == given["counts"]
    assert [found["overall"]["value"], found["overall"]["se"]] == pytest.approx(
        [expected["oa"], expected["mapaccuracy_oa_se"]]
    )
    assert_allclose(found["matrix"], expected["table9_proportions"])
    for ours, theirs in (("users", "ua"), ("producers", "pa"), ("area_ha", "area_ha")):
        assert_allclose([c[ours]["value"] for c in found["classes"]], expected[theirs])
        assert_allclose([1.96 * c[ours]["se"] for c in found["classes"]], expected[f"{theirs}_ci"])
    sized = cli.json(
        "sample", "map.tif", "--target-se", "0.01", "--expected-accuracy", "0.7,0.6,0.9,0.95", "-o", "s.csv"
    )
    assert sized["sample"]["n"] == 641


def test_stehman_from_another_maps_strata(cli):
    given, expected = published("stehman2014")
    strata = np.repeat(np.arange(1, 5, dtype="u1"), given["stratum_pixels"]).reshape(250, 400)
    drawn = rsclass.sample(write_raster("strata.tif", strata), 40, allocation="equal")
    order = np.argsort(strata[drawn.rows, drawn.cols], kind="stable")
    rows, cols, other = drawn.rows[order], drawn.cols[order], strata.copy()
    other[rows, cols] = ["_ABCD".index(name) for name in given["map"]]
    labels, records = ["_ABCD".index(name) for name in given["reference"]], [drawn.records[i] for i in order]
    write_shapes("points.gpkg", list(map(point, cols, rows)), label=labels, design=records)
    found = cli.json("assess", write_raster("map.tif", other), "--reference", "points.gpkg")["estimates"]
    assert found["estimator"] == "Stehman 2014"
    assert [found["overall"]["value"], found["overall"]["se"]] == pytest.approx([expected["oa"], expected["oa_se"]])
    assert found["matrix"][1][2] == pytest.approx(expected["cell_mapB_refC"])
    for ours, theirs in (("proportion", "area"), ("users", "ua"), ("producers", "pa")):
        assert_allclose([[c[ours]["value"], c[ours]["se"]] for c in found["classes"]], list(expected[theirs].values()))


def test_mcnemar():
    _, expected = published("mcnemar")
    a, b, r = mcnemar(11, 1), mcnemar(25, 15), mcnemar(150, 86)
    found = {
        "A_p_exact": a.p,
        "B_chi2_corrected": b.chi2_corrected,
        "B_p": b.p_chi2_corrected,
        "r_chi2": r.chi2,
        "r_p": r.p_chi2,
        "r_chi2_corrected": r.chi2_corrected,
        "r_p_corrected": r.p_chi2_corrected,
    }
    assert found == pytest.approx(expected)


def bhattacharyya(first_mean, first_covariance, second_mean, second_covariance):
    first = Gaussian(floats(first_mean), first_covariance)
    second = Gaussian(floats(second_mean), second_covariance)
    return separability(first, second).bhattacharyya


def test_separability():
    from scipy.stats import norm

    given, expected = published("separability")
    fpc = [bhattacharyya(given[name][0], np.eye(2), given[name][1], np.eye(2)) for name in ("fpc1", "fpc2", "fpc3")]
    assert_allclose(
        [fpc[0], *np.exp(np.negative(fpc[1:]))],
        [expected[k] for k in ("fpc1_B", "fpc2_exp_minus_B", "fpc3_exp_minus_B")],
    )
    one = np.eye(1)
    assert bhattacharyya([0], one, [2 * norm.isf(0.1)], one) == pytest.approx(expected["fukunaga_mean_shift_B"])
    assert bhattacharyya([0], one, [0], 4 * one) == pytest.approx(expected["fukunaga_variance_B"])
    scene, mask = (
        write_raster("iris.tif", IRIS.T.reshape(4, 15, 10)),
        write_raster("m.tif", (SPECIES + 1).astype("u1").reshape(15, 10)),
    )
    for pair in rsclass.check(scene, mask)["separability"]:
        known = expected["iris_fisher_{}_{}".format(*(int(name) - 1 for name in pair["classes"]))]
        keys = {
            "bhattacharyya": "B",
            "jeffries_matusita": "JM_0_2",
            "divergence": "D",
            "transformed_divergence": "TD_0_2",
        }
        assert_allclose([pair[key] for key in keys], [known[key] for key in keys.values()])
