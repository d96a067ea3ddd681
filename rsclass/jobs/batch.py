"""Many scenes with one model."""

import contextlib
import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from rsclass.errors import OutputError, RsclassError, listing, log, require
from rsclass.io.files import PathLike, without_secrets
from rsclass.io.legends import read_declared
from rsclass.io.model_file import fingerprint
from rsclass.io.outputs import check_outputs
from rsclass.jobs.classify import ClassifyOptions, as_fitted, classify
from rsclass.maps.base import RECIPE_TAG
from rsclass.opening import RunOptions
from rsclass.report import Report


def _output_name(scene: PathLike) -> str:
    name = Path(os.path.abspath(without_secrets(scene))).name
    return (name if os.path.isdir(scene) else re.sub(r"(_MTL|\.tar)?\.\w+$", "", name, flags=re.I)) + "_classes.tif"


def _signature(path: Path) -> str | None:
    with contextlib.suppress(RsclassError, ValueError, KeyError):
        return str(json.loads(read_declared(str(path)).private[RECIPE_TAG])["batch"])
    return None


def _stamp(value: Any) -> Any:
    """An option as text; for a file, with its size, which tells most edits."""
    return (
        [Path(value).name, os.path.getsize(value)]
        if isinstance(value, str | os.PathLike) and os.path.isfile(value)
        else str(value)
    )


def classify_many(
    scenes: Sequence[PathLike],
    model: Any,
    folder: PathLike,
    *,
    resume: bool = False,
    overwrite: bool = False,
    cog: bool = False,
    **options: Unpack[ClassifyOptions],
) -> Report:
    """Write `NAME_classes.tif` in `folder` for each scene, going on past those that fail.

    The report's "scenes" has each one's status: written, skipped or failed. `resume` skips a map that this
    model made with these options, which are those of `classify`.
    """
    fitted, names = as_fitted(model), [_output_name(scene) for scene in scenes]
    twins = [name for name, count in Counter(name.casefold() for name in names).items() if count > 1]
    require(not twins, f"Several scenes would be written to {listing(twins)}. Rename them, or use separate folders.")
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot create the folder {folder}: {error.strerror}.") from error
    settings = {
        k: _stamp(v)
        for k, v in sorted(options.items())
        if k not in RunOptions.__annotations__ and v is not None and v is not False
    }
    signature = hashlib.sha256(json.dumps([fingerprint(fitted), cog, settings]).encode()).hexdigest()[:16]
    results, inputs = [], {os.path.realpath(scene) for scene in scenes}
    for scene, name in zip(scenes, names):
        path, outcome = Path(folder) / name, {"status": "skipped"}
        try:
            if not (resume and path.exists() and _signature(path) == signature):
                require(
                    overwrite or not (resume and path.exists()),
                    f"{path} was made with another model or options. Add --overwrite to replace it.",
                )
                check_outputs([path], overwrite, inputs & {os.path.realpath(path)})
                class_map = classify(scene, fitted, **options)
                class_map.recipe = {**(class_map.recipe or {}), "batch": signature}
                class_map.write(path, overwrite=overwrite, cog=cog)
                outcome = {"status": "written"}
        except RsclassError as error:
            outcome = {"status": "failed", "error": str(error)}
        log.info("%s: %s", without_secrets(scene), outcome.get("error") or outcome["status"])
        results.append({"scene": without_secrets(scene), "output": str(path), **outcome})
    return Report(
        "Scenes classified",
        {"scenes": results, "run": {"method": fitted.method}},
        files=[*map(str, scenes), *fitted.files_],
    )
