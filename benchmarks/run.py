"""Measure rsclass beside its peers, and print Markdown tables. Run nothing else meanwhile."""

import argparse
import compileall
import os
import platform
from functools import partial
from pathlib import Path

import inputs
import interval_coverage
import isodata
import maps
import quality
import speed
import suggestions
import voting
import width

import rsclass

TABLES = {
    "files": speed.files,
    "evidence": speed.evidence,
    "voting": voting.table,
    "memory": speed.memory,
    "commands": width.commands,
    "variety": width.variety,
    "scale": width.scale,
    "sieve": maps.sieve,
    "polygons": maps.polygons,
    "finishing": maps.finishing,
    "training": inputs.training,
    "comparing": inputs.comparing,
    "strips": inputs.strips,
    "arrays": inputs.arrays,
    "quality": quality.table,
    "isodata": isodata.table,
    "intervals": interval_coverage.table,
    "suggestions": suggestions.table,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; by default all")
    parser.add_argument("--data", type=Path, default=Path(__file__).parent / "data", help="where test scenes are kept")
    parser.add_argument("--quick", action="store_true", help="of the peers on files, time only the scikit-learn script")
    arguments = parser.parse_args()
    if strange := set(arguments.tables) - set(TABLES):
        parser.error(f"there is no table {', '.join(strange)}")
    arguments.data.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(Path(rsclass.__file__).parent, quiet=1)  # as an installed package is
    print(
        f"rsclass {rsclass.__version__}, Python {platform.python_version()}, {os.cpu_count()} cores, "
        f"{platform.machine()}"
    )
    tables = TABLES | {"files": partial(speed.files, only_script=arguments.quick)}
    for name in arguments.tables or tables:
        print(f"\n## {name}\n")
        for n, row in enumerate(tables[name](arguments.data.absolute())):
            if n == 0:
                print(f"| {' | '.join(row)} |\n|{'---|' * len(row)}")
            print(f"| {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
