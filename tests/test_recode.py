"""Recoding by rules, naming clusters, and the mapping unit."""

import csv
import pickle
from pathlib import Path

import geopandas
import numpy as np
import pyogrio.raw
import pytest
import rasterio
from affine import Affine
from helpers import MASK, OLINDA, TRAINING, VALIDATION, read, write_raster
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import rsclass
from rsclass.io.class_rules import read_rules
from rsclass.maps.recoding import recoding_of
from rsclass.maps.whereabouts import whereabouts

COVERS = ["water", "forest", "grass", "urban", "sand"]


def legend_of(names):
    return rsclass.Legend.of(rsclass.LandClass(id, name) for id, name in enumerate(names, 1))


def outcome(rules, names=COVERS):
    """Each new class as "id name", with its old ids."""
    recoding = recoding_of(legend_of(names), read_rules(rules), "map.tif")
    ids = {entry.name: f"{entry.id} {entry.name}" for entry in recoding.legend}
    return {ids.get(name, name): old for name, old in recoding.to_json().items()}


MERGED = {"1 green": [2, 3], "2 other": [1, 4, 5]}


@pytest.mark.parametrize(
    "rules",
    [
        "green=2,3; other=1,4,5",
        " green = Forest , GRASS ;other=*;",
        "green=2-3\nother=1,4 to 5",
        "green='forest'; Green=3.0; other=*",
        "green=*r*s*; other=*",
        {"green": [2, "grass"], "other": "*"},
        {"green": range(2, 4), "other": np.array([1, 4, 5])},
        {2: "green", 3: "green", 1: "other", 4: "other", 5: "other"},
    ],
)
def test_spellings_of_one_set_of_rules(rules):
    assert outcome(rules) == MERGED


@pytest.mark.parametrize(
    "text",
    [
        "from,to\n2,green\n3,green\n*,other\n",
        '\ufeffMy classes;;\r\n;;\r\nTo;Note;From\r\ngreen;a, b;"2;3"\r\n;;\r\nother ;;1,4-5\r\n',
        'FROM\tTO\tColour\n"forest, grass"\tgreen\tdark green\n1.0\tother\t\n4.0\tother\n5.0\tother\n',
    ],
)
def test_tables_as_spreadsheets_save_them(text):
    Path("rules.csv").write_text(text, encoding="utf-8", newline="")
    assert outcome("rules.csv") == outcome(Path("rules.csv")) == MERGED


def test_a_workbook():
    columns = [np.array(["2,3", "*"], object), np.array(["green", "other"], object)]
    pyogrio.raw.write("rules.xlsx", None, columns, ["from", "to"], driver="XLSX")
    assert outcome("rules.xlsx") == MERGED


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("open=sand,grass", {"1 water": [1], "2 forest": [2], "3 open": [3, 5], "4 urban": [4]}),
        ("sand=grass", {"1 water": [1], "2 forest": [2], "4 urban": [4], "5 sand": [3, 5]}),
        ("4=5; nodata=1; unclassified=2", {"nodata": [1], "Unclassified": [2], "3 grass": [3], "4 urban": [4, 5]}),
        ("e=5; d=4; c=3; b=2; a=1", {"1 a": [1], "2 b": [2], "3 c": [3], "4 d": [4], "5 e": [5]}),
        ("land=*; 1:sea=1", {"1 sea": [1], "2 land": [2, 3, 4, 5]}),
        ("10=1,2; 20=3-5", {"10 10": [1, 2], "20 20": [3, 4, 5]}),
        ("a=1,2; b=3-5,9", {"1 a": [1, 2], "2 b": [3, 4, 5]}),
    ],
)
def test_ids(rules, expected):
    assert outcome(rules) == expected


def test_transitions_become_three_strata():
    names = [f"stable {a}" if a == b else f"{a} to {b}" for a in COVERS for b in COVERS]
    strata = outcome("other=*; loss=forest -> *; forest=stable forest", names)
    assert strata["2 loss"] == [6, 8, 9, 10]
    assert strata["3 forest"] == [7]
    assert len(strata["1 other"]) == 20
    assert outcome("change=* to *; gain=* → forest; stable=stable *", names)["2 gain"] == [2, 12, 17, 22]


def test_names_with_commas_and_brackets():
    names = ["Beaches, dunes, sands", "dunes", "bog [wet]"]
    assert outcome("a=Beaches,dunes, sands, bog [*; b=dunes", names) == {"1 a": [1, 3], "2 b": [2]}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("a=forst", "Did you mean 'forest'"),
        ("a=1,9; b=*", "no class '9'"),
        ("a=1-3; b=3-5", "Class 3 .* falls under two rules"),
        ("a=*a*; b=*r*", "Name it in the rule"),
        ("a=1, b=2", "Put ';' between"),
        ("a=1; b", "has no '='"),
        ("1,2=forest", "place of the new class"),
        ("=1", "nodata to drop"),
        ("a=", "names no class"),
        ("nodata=*", "drop every class"),
        ("2:a=1", "would have the id 2"),
        ("1:a=1; 2:a=2", "both 1 and 2"),
        ("a #12=1", "not a colour"),
        ("9999999999:a=1", "32 bits"),
        ("missing.csv", "neither a file"),
        ({1: 2}, "or the reverse"),
        ({}, "no rules"),
        (None, "neither a file"),
    ],
)
def test_bad_rules(rules, message):
    with pytest.raises(rsclass.InputError, match=message):
        outcome(rules)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to\n1,2,green\n", "Line 2 .* more cells"),
        ("from,to\n1,\n", "'to' .* is empty"),
        ("from,to\n03-Jan,green\n", "no class '03-Jan'"),
        ("from,to,id\n1,a,x\n", "not a whole number"),
        ("from,to,color\n1,a,plots 1 2 and 3\n", "not a colour"),
        ("old,new\n1,a\n", "'from' and 'to'"),
    ],
)
def test_bad_tables(text, message):
    Path("rules.csv").write_text(text)
    with pytest.raises(rsclass.InputError, match=message):
        outcome("rules.csv")


@given(st.text("ab12-,;=*:# '", max_size=14))
def test_any_text_is_applied_or_refused(text):
    try:
        held = outcome(text)
    except rsclass.InputError:
        return
    assert sorted(id for ids in held.values() for id in ids) == [1, 2, 3, 4, 5]


@given(st.lists(st.sampled_from(["a", "b", "nodata", None]), min_size=4, max_size=4), st.sampled_from([0, 300, -50]))
def test_pixels_against_a_lookup(targets, first_id):
    values = np.random.default_rng(0).integers(first_id, first_id + 5, (20, 40)).astype("i2")
    target_of = {first_id + 4: "z"} | {first_id + at: name for at, name in enumerate(targets) if name}
    recoded = rsclass.recode(write_raster("map.tif", values), target_of, tile_size=16)
    name_of = {entry.id: entry.name for entry in recoded.legend} | {recoded.legend.nodata: "nodata"}
    expected = [target_of.get(value, str(value)) for value in values.ravel().tolist()]
    assert [name_of[code] for code in recoded.to_numpy().ravel().tolist()] == expected


def test_colours_and_notices(cli):
    said = cli("recode", MASK, "--classes", "sea=water; wood #00ff00=2; nodata=sand", "-o", "out.tif").stderr
    assert "kept: grass (3), urban (4)" in said
    assert "become nodata: sand (5)" in said
    old = rsclass.open_map(MASK).legend.colors
    assert rsclass.open_map("out.tif").legend.colors == [old[0], "#00ff00", old[2], old[3]]
    assert_array_equal(read("out.tif"), np.where(read(MASK) == 5, 0, read(MASK)))


def test_the_training_record_is_passed_on(olinda_map):
    recoded = pickle.loads(pickle.dumps(rsclass.recode(olinda_map, "wood=forest")))
    recoded.write("out.tif")
    assert rsclass.open_map("out.tif").provenance.recipe["method"] == "maxlik"
    with pytest.raises(rsclass.InputError, match="train"):
        rsclass.assess("out.tif", TRAINING, match="id")


def test_clusters_named_in_a_file_are_an_ordinary_map(cli):
    words = ["cluster", OLINDA, "-k", 25, "--sample", 5000, "--rois", TRAINING, "--rules", "names.csv", "-o", "c.tif"]
    screen = cli(*words, "--report", "r.json").stdout.splitlines()
    assert len(screen) <= 42
    assert any(line.startswith("  25  ") for line in screen)
    clustering = cli.json(*words, "--overwrite")["clustering"]
    mask = read(MASK)
    for cluster in clustering["clusters"]:
        is_own = read("c.tif") == cluster["id"]
        assert cluster["roi_pixels"] == np.bincount(mask[is_own], minlength=6)[1:].tolist()
        assert cluster["share"] == pytest.approx(is_own.mean())
    with open("names.csv", "a", encoding="utf-8") as file:
        file.write("Cluster *,unclassified\n")
    cli("recode", "c.tif", "--classes", "names.csv", "-o", "named.tif")
    named = rsclass.open_map("named.tif")
    assert named.legend.classes == rsclass.read_samples(OLINDA, TRAINING).legend.classes
    assert rsclass.assess(named, VALIDATION).overall == rsclass.assess("c.tif", VALIDATION).overall
    assert [one["name"] for one in rsclass.sample(named, 60)["sample"]["strata"]][:5] == COVERS
    rsclass.vectorize(rsclass.filter_map(named, sieve="20ha"), "p.gpkg")
    assert set(geopandas.read_file("p.gpkg")["name"]) <= {*COVERS, "Unclassified"}


def test_a_rules_file_to_fill_in(cli):
    clusters = rsclass.cluster(OLINDA, rsclass.KMeans(3), sample=2000)
    rsclass.write_rules(clusters, "names.csv")
    with open("names.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["from"], row["to"]) for row in rows] == [("1", ""), ("2", ""), ("3", "")]
    assert float(rows[0]["mean 4 (nir)"]) == pytest.approx(clusters.model.cluster_centers_[0, 3], rel=1e-3)
    assert "already exists" in cli.fails("cluster", OLINDA, "--rules", "names.csv", "-o", "c.tif")


def test_whereabouts():
    values = np.indices((90, 90)).sum(axis=0).astype("u1") % 2 + 1
    values[:9, -9:] = 3
    values[-4:] = 4
    values[40:50, 40:50] = 5
    expected = ["throughout", "throughout", "north-east", "south", "centre"]
    assert whereabouts(rsclass.open_map(write_raster("map.tif", values))) == expected
    assert whereabouts(rsclass.open_map(write_raster("plain.tif", values, crs=None)))[2] == "top-right"


@pytest.mark.parametrize(("size", "pixels"), [("0.5ha", 6), ("0,54 ha", 6), ("5500 m²", 7), ("0.01km2", 12), ("9", 9)])
def test_a_sieve_in_hectares(size, pixels):
    path = write_raster("map.tif", np.random.default_rng(0).integers(1, 3, (60, 60), "u1"))
    assert_array_equal(
        rsclass.filter_map(path, sieve=size).to_numpy(), rsclass.filter_map(path, sieve=pixels).to_numpy()
    )


def test_a_sieve_in_degrees_weighs_each_region():
    values = np.ones((70, 40), "u1")
    values[[2, 66], 15:18] = 2  # about 13,800 km² at 68° N, and 36,800 km² near the equator
    path = write_raster("map.tif", values, crs="EPSG:4326", transform=Affine(1, 0, 0, 0, -1, 70))
    sieved = rsclass.filter_map(path, sieve="20000km2", tile_size=16).to_numpy()
    assert np.unique(np.nonzero(sieved == 2)[0]).tolist() == [66]


@pytest.mark.parametrize("size", ["0.5", 0.5, 0, "-1ha", "1,000ha", "2 acres", True])
def test_bad_sieves(size):
    with pytest.raises(rsclass.InputError, match="`sieve="):
        rsclass.filter_map(MASK, sieve=size)


@pytest.mark.parametrize("cog", [False, True])
def test_an_own_map_opens_without_being_read(olinda_map, views_read, cog):
    olinda_map.write("map.tif", cog=cog)
    views_read.clear()
    assert_array_equal(rsclass.open_map("map.tif").counts, olinda_map.counts)
    assert not views_read


def test_an_edited_map_is_counted_again(olinda_map):
    olinda_map.write("map.tif")
    with rasterio.open("map.tif", "r+") as file:
        file.write(np.full((1, 2, 2), 9, "u1"), window=((0, 2), (0, 2)))
    assert rsclass.open_map("map.tif").counts["9"] == 4
    olinda_map.write("other.tif")
    assert rsclass.open_map("other.tif", nodata=1).counts["water"] == 0
