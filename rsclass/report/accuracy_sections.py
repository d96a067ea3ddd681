"""The tables of an accuracy assessment."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rsclass.accuracy.estimates import Z95
from rsclass.report.tables import Cell, Section, class_name, number, percent, words

Data = dict[str, Any]
_AXES = "Map \\ Reference"
_LEFT_OUT = {
    "nodata": "on nodata",
    "training": "that trained the model",
    "overlap": "claimed by two classes",
    "off_map": "ROIs off the map",
    "unlabelled": "features with no label",
}


def _matrix(
    key: str, title: str, classes: list[Data], matrix: list[list[float]], form: str, by_column: bool = False
) -> Section:
    shown = [j for j, entry in enumerate(classes) if not entry.get("unclassified")]
    totals = [sum(column) for column in zip(*matrix)]

    def cell(value: float, total: float, sign: int = 0) -> Cell:
        share = value / total if total else None
        heat = sign * share**0.5 if share and sign else None
        made = number(share if by_column else value, form)._replace(heat=heat)
        if by_column and share is not None:  # the title has the unit, and 20 classes must fit a page
            return made._replace(text=f"{100 * share:.2f}" if share else "0")
        return made if value else made._replace(text="0")

    rows = [
        [class_name(entry), *(cell(row[j], totals[j], 1 if i == j else -1) for j in shown), cell(sum(row), sum(totals))]
        for i, (entry, row) in enumerate(zip(classes, matrix))
    ]
    rows.append([words("Total"), *(cell(totals[j], totals[j]) for j in shown), cell(sum(totals), sum(totals))])
    return Section(
        key,
        f"{title}: rows are the map, columns the reference",
        rows,
        [_AXES, *(classes[j]["name"] for j in shown), "Total"],
    )


def _with_count(share: float | None, part: int, whole: int) -> Cell:
    cell = percent(share)
    return cell._replace(text=f"{cell.text} ({part}/{whole})")


def accuracy(data: Data) -> Iterator[Section]:
    classes, crossed = data["classes"], data["basis"] == "cross-validation"
    basis = f"Plain counts against {data.get('reference')}."
    if crossed:
        basis = f"Plain counts from {data['folds']}-fold cross-validation that holds out whole ROIs."
    kappa = number(data["kappa"], ".4f")
    facts = [
        [words("Overall accuracy"), _with_count(data["overall"], data["correct"], data["n"])],
        [words("Kappa"), kappa],
        [words("Kappa's variance"), number(data["kappa_variance"], ".4g")],
        [words("Mean producer's accuracy"), percent(data["average"])],
        [words("Quantity disagreement"), percent(data["quantity_disagreement"])],
        [words("Allocation disagreement"), percent(data["allocation_disagreement"])],
        [words("Unclassified, counted as errors"), number(data["unclassified"])],
        *(
            [words(f"Left out: {label}"), number(data["excluded"][key])]
            for key, label in _LEFT_OUT.items()
            if data["excluded"].get(key)
        ),
    ]
    cut = data.get("split_into_blocks") or []
    blocks = [
        f"Classes with a single ROI were split into spatial blocks, which flatters them: {', '.join(cut)}."
    ] * bool(cut)
    yield Section("accuracy", "Accuracy", facts, text=[basis, *blocks])
    yield _matrix("matrix", "Error matrix", classes, data["matrix"], ",")
    yield _matrix("shares", "Error matrix in percent of each column", classes, data["matrix"], ".2%", True)
    real = [c for c in classes if not c.get("unclassified")]
    rows = [
        [
            class_name(c),
            _with_count(c["producers"], c["correct"], c["reference"]),
            _with_count(c["users"], c["correct"], c["mapped"]),
            _with_count(c["omission"], c["reference"] - c["correct"], c["reference"]),
            _with_count(c["commission"], c["mapped"] - c["correct"], c["mapped"]),
        ]
        for c in real
    ]
    yield Section("classes", "Accuracy by class", rows, ["Class", "Producer's", "User's", "Omission", "Commission"])
    rows = [[class_name(c), *(number(c[key], ".4f") for key in ("f1", "producers_kappa", "users_kappa"))] for c in real]
    yield Section("kappas", "F1 and conditional kappa", rows, ["Class", "F1", "Producer's kappa", "User's kappa"])


def _interval(estimate: Data, form: str) -> list[Cell]:
    se = estimate["se"]
    half = number(None if se is None else Z95 * se, form)
    return [number(estimate["value"], form), number(se, form), half._replace(text=f"± {half.text}")]


def estimates(data: Data) -> Iterator[Section]:
    classes, columns = (
        [c for c in data["classes"] if not c.get("unclassified")],
        ["Estimate", "Standard error", "95% interval"],
    )
    rows = [[words("Overall accuracy"), words("all"), *_interval(data["overall"], ".2%")]]
    for key, label in (("users", "User's accuracy"), ("producers", "Producer's accuracy")):
        rows += [[words(label), class_name(c), *_interval(c[key], ".2%")] for c in classes]
    text = (
        f"Weighted by area, from a {data['design']} sample of {data['n']:,} units ({data['estimator']}). "
        "Publish these figures."
    )
    yield Section("estimates", "Design-based accuracy", rows, ["Measure", "Class", *columns], [text])
    key, unit = ("area_ha", "hectares") if classes[0]["area_ha"]["value"] is not None else ("area_pixels", "pixels")
    rows = [[class_name(c), number(c[key]["mapped"], ",.1f"), *_interval(c[key], ",.1f")] for c in classes]
    yield Section("areas", f"Design-based area, in {unit}", rows, ["Class", "Mapped", *columns])
    disagreement = (
        f"Quantity disagreement {data['quantity_disagreement']:.2%}, allocation {data['allocation_disagreement']:.2%}."
    )
    yield replace(
        _matrix("proportions", "Error matrix in shares of the area", data["classes"], data["matrix"], ".4f"),
        text=[disagreement],
    )


def mcnemar(data: Data) -> Iterator[Section]:
    first, second = data["maps"]
    facts = [
        [words("Both right"), number(data["both_right"])],
        [words(f"Only {first} right"), number(data["only_first"])],
        [words(f"Only {second} right"), number(data["only_second"])],
        [words("Both wrong"), number(data["both_wrong"])],
        [words("Chi-squared, with continuity correction"), number(data["chi2_corrected"], ".3f")],
        [words("p, exact and two-sided"), number(data["p"], ".3g")],
    ]
    verdict = "The maps do not differ at the 5% level."
    if data["p"] < 0.05:
        verdict = (
            f"{first if data['only_first'] > data['only_second'] else second} is right more often, at the 5% level."
        )
    caution = ["The test assumes independent units; pixels of one polygon are not, so p is too small."] * data[
        "clustered"
    ]
    yield Section("mcnemar", "McNemar's test", facts, text=[verdict, *caution])
