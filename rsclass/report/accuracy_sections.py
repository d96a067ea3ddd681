"""The tables of an accuracy assessment."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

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
_MISSING = {"unlabelled": "with no label", "deleted": "deleted from the file", "training": "on training pixels"}
TRAINING_SENTENCES = {
    "none": (
        "The map has no training record, so any reference pixels that trained it are counted, and flatter it. "
        "To leave them out, give its training ROIs with `training=`."
    ),
    "missing": (
        "The map's training record was not found, so any reference pixels that trained it are counted, and flatter it. "
        "Put its .training.json file beside it, or give that or its training ROIs with `training=`."
    ),
    "ignored": "Under `training='none'`, no pixel is left out for having trained the model.",
}


def _missing_sentence(data: Data) -> str:
    causes = ", ".join(f"{data[key]:,} {cause}" for key, cause in _MISSING.items() if data[key])
    low, high = data["overall_range"]
    figure = "the estimate of overall accuracy" if data["area_weighted"] else "overall accuracy"
    return (
        f"{data['missing']:,} of {data['points']:,} points ({data['missing'] / data['points']:.1%}) cannot be used: "
        f"{causes}. Depending on what they would show, {figure} lies anywhere from {low:.2%} to {high:.2%}."
    )


def missing_labels_notes(report: Data) -> list[str]:
    """A sentence for each map of a whole report that lacks labels."""
    notes = []
    if first := report.get("missing_labels"):
        notes.append(_missing_sentence(first))
    if second := report.get("second", {}).get("missing_labels"):
        notes.append(f"Second map, {report['second']['name']}: {_missing_sentence(second)}")
    return notes


def missing_labels(report: Data) -> Iterator[Section]:
    if notes := missing_labels_notes(report):
        assumption = "The figures below, and their intervals, hold only if these points are like the others."
        yield Section("missing_labels", "Missing labels", text=[*notes, assumption])


def _class_fields(data: Data) -> list[str]:
    fields = [f"'{name}'" for name in data.get("class_fields", ())]
    if not fields:
        return []
    return [f"The true classes come from the field{'s' if len(fields) > 1 else ''} {', '.join(fields)}."]


def _left_out(data: Data) -> list[list[Cell]]:
    return [
        [words(f"Left out: {label}"), number(data["excluded"][key])]
        for key, label in _LEFT_OUT.items()
        if data["excluded"].get(key)
    ]


def cross_table(data: Data) -> Iterator[Section]:
    names = [entry["name"] for entry in data["classes"]]
    rows = []
    for cluster, counts in zip(data["clusters"], data["counts"]):
        total = sum(counts)
        cells = [number(count)._replace(heat=(count / total) ** 0.5 if count else None) for count in counts]
        mostly = names[counts.index(max(counts))] if total else ""
        rows.append([class_name(cluster), *cells, number(total), words(mostly)])
    totals = [number(sum(column)) for column in zip(*data["counts"])]
    rows.append([words("Total"), *totals, number(data["n"]), words("")])
    text = [
        f"The map's values are unnamed clusters, not the classes of {data['reference']}, so it has no accuracy. "
        "Name the clusters with `cluster()` and `rois=`, or give `match='id'` if its ids are the reference's.",
        *_class_fields(data),
    ]
    title = "Cross-table: rows are the map, columns the reference"
    yield Section("cross_table", title, rows, [_AXES, *names, "Total", "Mostly"], text)
    if left_out := _left_out(data):
        yield Section("left_out", "Not in the cross-table", left_out)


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


def _basis(data: Data) -> list[str]:
    if data["basis"] == "cross-validation":
        text = [f"Plain counts from {data['folds']}-fold cross-validation that holds out whole ROIs."]
    else:
        text = [f"Plain counts against {data.get('reference')}."]
    if data.get("design") == "stratified":
        text.append("They are not weighted by area, so they describe the stratified sample, and not the map.")
    text += _class_fields(data)
    if data.get("training_record") in TRAINING_SENTENCES:
        text.append(TRAINING_SENTENCES[data["training_record"]])
    if cut := data.get("split_into_blocks"):
        text.append(f"Classes with a single ROI were split into spatial blocks, which flatters them: {', '.join(cut)}.")
    return text


def accuracy(data: Data) -> Iterator[Section]:
    classes = data["classes"]
    kappa = number(data["kappa"], ".4f")
    facts = [
        [words("Overall accuracy"), _with_count(data["overall"], data["correct"], data["n"])],
        [words("Kappa"), kappa],
        [words("Kappa's variance"), number(data["kappa_variance"], ".4g")],
        [words("Mean producer's accuracy"), percent(data["average"])],
        [words("Quantity disagreement"), percent(data["quantity_disagreement"])],
        [words("Allocation disagreement"), percent(data["allocation_disagreement"])],
        [words("Unclassified, counted as errors"), number(data["unclassified"])],
        *_left_out(data),
    ]
    yield Section("accuracy", "Accuracy", facts, text=_basis(data))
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
    return [number(value, form) for value in (estimate["value"], estimate["se"], *estimate["interval"])]


def estimates(data: Data) -> Iterator[Section]:
    classes = [c for c in data["classes"] if not c.get("unclassified")]
    columns = ["Estimate", "Standard error", "95% interval: from", "to"]
    rows = [[words("Overall accuracy"), words("all"), *_interval(data["overall"], ".2%")]]
    for key, label in (("users", "User's accuracy"), ("producers", "Producer's accuracy")):
        rows += [[words(label), class_name(c), *_interval(c[key], ".2%")] for c in classes]
    text = [f"Weighted by area, from a {data['design']} sample of {data['n']:,} units ({data['estimator']})."]
    if data["publishable"]:
        text.append("Publish these figures, with both limits.")
    yield Section("estimates", "Design-based accuracy", rows, ["Measure", "Class", *columns], text)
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


def _test_facts(data: Data) -> list[list[Cell]]:
    p = number(data["p"], ".3g")
    if data["test"] == "exact":
        return [
            [words("Chi-squared, with continuity correction"), number(data["chi2_corrected"], ".3f")],
            [words("p, exact and two-sided"), p],
        ]
    if data["test"] == "clustered":
        return [
            [words("Groups of pixels"), number(data["groups"])],
            [words("First less second, mean of the groups"), percent(data["difference"])],
            [words("Chi-squared (Durkalski)"), number(data["chi2"], ".3f")],
            [words("p, two-sided"), p],
        ]
    return [
        [words("First less second, by area"), percent(data["difference"])],
        [words("Its standard error"), percent(data["difference_se"])],
        [words("p, two-sided"), p],
    ]


def _verdict(data: Data) -> str:
    if data["p"] is None:
        return "There is no test, as a stratum has no labelled point."
    if data["p"] >= 0.05:
        return "The test finds no difference between the maps at the 5% level."
    first, second = data["maps"]
    return f"{first if data['difference'] > 0 else second} is right more often, at the 5% level."


def mcnemar(data: Data) -> Iterator[Section]:
    first, second = data["maps"]
    facts = [
        [words("Both right"), number(data["both_right"])],
        [words(f"Only {first} right"), number(data["only_first"])],
        [words(f"Only {second} right"), number(data["only_second"])],
        [words("Both wrong"), number(data["both_wrong"])],
        *_test_facts(data),
    ]
    method = {
        "exact": "Each unit counts once.",
        "clustered": "Each polygon, or each square of a raster, counts once, as its pixels err together.",
        "area-weighted": "Each point counts for the area that it stands for, where both maps have a class.",
    }
    yield Section("mcnemar", "McNemar's test", facts, text=[_verdict(data), method[data["test"]]])
