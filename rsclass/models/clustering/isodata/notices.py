"""What to tell the user where ISODATA's settings conflict."""

from collections.abc import Iterator

from rsclass.base.errors import counted
from rsclass.models.clustering.isodata.run import Run


def target_notices(*, asked: int, target: int, spectra: int) -> Iterator[str]:
    """Why K is not the number that was asked for, if it is not."""
    change = f"ISODATA takes `n_clusters=` as {target}, not {asked}"
    if target == spectra < asked:
        yield f"{change}, as the pixels hold no more distinct spectra."
    elif target != asked:
        yield f"{change}, to keep within `min_clusters=` and `max_clusters=`."


def run_notices(run: Run) -> Iterator[str]:
    """Each rule that the run could not meet, and the option that would let it."""
    rules = run.rules
    found = len(run.centres)
    clusters = counted(found, "cluster")
    if found < rules.count.fewest:
        yield f"ISODATA found only {clusters} of {rules.min_size:,.0f} pixels or more. Lower `min_size=` for more."
    if run.undersized:
        yield f"To keep {clusters}, ISODATA left {run.undersized} with fewer than {rules.min_size:,.0f} pixels."
    if run.too_wide and found == rules.count.most:
        yield (
            f"ISODATA stopped splitting at {clusters}, with {run.too_wide} wider than `max_std={rules.max_std:.4g}`. "
            "Raise `max_clusters=` for more."
        )
    elif run.too_wide and run.splitting_ended:
        yield (
            f"ISODATA stopped splitting, with {run.too_wide} of {clusters} wider than `max_std={rules.max_std:.4g}`, "
            "as its splits kept being undone. Lower `min_distance=` or `min_size=` for more."
        )
    if run.too_close:
        yield (
            f"ISODATA stopped merging at {clusters}, with centres nearer than "
            f"`min_distance={rules.min_distance:.4g}`. Lower `min_clusters=` for fewer."
        )
    if rules.max_iter and not run.converged:
        yield (
            f"The clusters were still changing after {counted(rules.max_iter, 'iteration')}. "
            "Raise `max_iter=` or `change_threshold=`."
        )
