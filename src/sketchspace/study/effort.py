"""Reporting how much tuning each method had, with warnings where that was unequal."""

from collections import Counter
from typing import NamedTuple

from sketchspace.study.results import Results
from sketchspace.subspace.external import Settings

_UNEQUAL = 3


class Effort(NamedTuple):
    """The `settings` tried; then a split's `seeds`, and its `fits` over all of those."""

    grid: str
    settings: int
    seeds: int
    fits: int


def efforts(results: Results) -> dict[str, Effort]:
    """Of each row that learns. A search within an estimator counts too."""
    found = {}
    for name, row in results.rows.items():
        if row.estimator is None and not row.searches:
            continue
        runs, tuned = results.runs(name), row.candidates * results.study.tune
        searched = runs[0].get("searched", [])
        fits, splits = sum(run["fits"] for run in runs), len(results.splits)
        tried = (len(tuned) or 1) * (len(searched) or 1)
        means = round(len(runs) / splits), round(fits / splits)
        found[name] = Effort(_grid(tuned + searched), tried, *means)
    return found


def imbalance(results: Results) -> list[str]:
    """A warning, if one row had far more chances than another."""
    tried = {name: effort.settings for name, effort in efforts(results).items()}
    ranked = sorted(tried, key=tried.__getitem__)
    if not ranked or tried[most := ranked[-1]] < _UNEQUAL * tried[least := ranked[0]]:
        return []
    return [f"Tuning was unequal: {most} tried {tried[most]} settings, {least} {tried[least]}."]


def tuning_notes(results: Results) -> list[str]:
    notes = imbalance(results)
    if twofold := [name for name in results.rows if results.has_two_models(name)]:
        notes.append(
            f"MAP and acc@K come from two models, each tuned for its own, in {', '.join(twofold)}. "
            "--tune-for map or acc makes each row one model."
        )
    for name, row in results.rows.items():
        runs = results.runs(name)
        if row.is_own and row.candidates and not results.study.tune:
            notes.append(f"{name} has a grid, which is not searched without --tune.")
        if counts := Counter(edge for run in runs for edge in run.get("edges", ())):
            chosen = ", ".join(f"{edge} ({count})" for edge, count in counts.most_common())
            among = f"{len(runs)} run{'s' * (len(runs) > 1)}"
            notes.append(f"{name} was tuned to the edge of its grid, of {among}: {chosen}.")
    return notes


def _grid(candidates: list[Settings]) -> str:
    values: dict[str, dict[str, None]] = {}
    for settings in candidates:
        for name, value in settings.items():
            text = f"{value:g}" if isinstance(value, float) else str(value)
            values.setdefault(name, {})[text] = None
    return "; ".join(f"{name}: {', '.join(texts)}" for name, texts in values.items()) or "none"
