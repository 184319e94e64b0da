"""`sketchspace study`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sketchspace.cli.options import (
    PAIRS_HELP,
    Backbone,
    Direction,
    Force,
    Gallery,
    Metrics,
    Partial,
    Scheduler,
)
from sketchspace.cli.output import print_table, progress_bars


def study(
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="Where to write.")],
    pairs: Annotated[Path | None, Argument(metavar="[PAIRS]", help=PAIRS_HELP)] = None,
    views: Annotated[
        tuple[str, str] | None,
        Option(metavar="A B", help="Two feature files instead: .npy, .npz:KEY, .mat:KEY or .csv."),
    ] = None,
    labels: Annotated[str | None, Option(metavar="L", help="Class labels for --views.")] = None,
    methods: Annotated[
        str | None,
        Option(metavar="A,B", help="Names, Search, module:Class, or the sets nine, paper and all."),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="Test every row against this one, not the best.")
    ] = None,
    split: Annotated[
        str | None,
        Option(metavar="KIND|FILE", help="random, unseen (by class), official, or a splits.csv."),
    ] = None,
    metrics: Metrics = "",
    direction: Direction = None,
    gallery: Gallery = None,
    partial: Partial = False,
    nystroem: Annotated[
        int | None, Option(min=1, metavar="N", help="Make the nine non-linear, from N landmarks.")
    ] = None,
    features: Annotated[
        str, Option(metavar="A,B", help="Any of auto, shape, hog, deep, scene and module:Name.")
    ] = "hog",
    backbone: Backbone = None,
    repeats: Annotated[int, Option(min=1, metavar="N", help="Random splits.")] = 50,
    seed: Annotated[int, Option(min=0, metavar="N", help="Fixes splits and methods.")] = 0,
    tune: Annotated[bool, Option("--tune", help="Tune inside each training split.")] = False,
    tune_for: Annotated[
        str | None, Option(metavar="map|acc", help="Tune for this alone, so a row is one model.")
    ] = None,
    seeds: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Runs of a random method: 5 on a single split, else 1."),
    ] = None,
    test_share: Annotated[
        float | None,
        Option(metavar="SHARE", help="Photos to test on; by default as in PAIRS, or else 0.3."),
    ] = None,
    separate_spaces: Annotated[
        bool, Option("--separate-spaces", help="Equally wide --views hold different features.")
    ] = False,
    view_names: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="Such as image and text.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Reuse your own methods' stored results too.")
    ] = False,
    fresh: Annotated[bool, Option("--fresh", help="Reuse nothing; run every row again.")] = False,
    no_sweep: Annotated[
        bool, Option("--no-sweep", help="Leave out the figure of JFSSL over λ1 and λ2.")
    ] = False,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Run the paper's comparison of methods, and write a report."""
    options = dict(locals())  # Each flag is named after `run_study`'s argument.
    from sketchspace.common.cluster import cluster
    from sketchspace.study import run_study

    options["sweep"] = not options.pop("no_sweep")
    with cluster(options.pop("scheduler")) as executor, progress_bars() as progress:
        means = run_study(**options, executor=executor, progress=progress)
    for header, *rows in means.table.plain():
        print_table(header, rows)
        print()
    print(f"Wrote {output / 'report.html'}")
