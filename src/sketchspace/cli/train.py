"""`sketchspace train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sketchspace.cli.options import Backbone, Features, Pairs, Scheduler
from sketchspace.cli.output import counted, progress_bars
from sketchspace.errors import InputError

_METHODS = (
    "SharedSubspace, CCA, PLS, BLM, GMLDA, GMMFA, CDFE, CCA3V, LCFS, JFSSL, subclass, "
    "or module:Class for a linear method of your own."
)


def train(
    pairs: Pairs,
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="The model to write.")],
    features: Features = "shape",
    method: Annotated[str, Option(metavar="NAME", help=_METHODS)] = "SharedSubspace",
    backbone: Backbone = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn a model from sketches paired with photos."""
    from sketchspace.common.cluster import cluster
    from sketchspace.model import training

    if output.is_dir() or output.suffix.lower() == ".csv":
        raise InputError(f"The model cannot replace {output}; name a file such as my.model.")
    with cluster(scheduler) as executor, progress_bars() as progress:
        model = training.train(
            pairs,
            features=features,
            method=method,
            backbone=backbone,
            executor=executor,
            progress=progress,
        )
    model.save(output)
    info = model.info
    source = counted(info["pairs"], "pair")
    print(f"Wrote {output}: {info['method']} on {info['features']}, from {source}.")
    if cv := info["cv"]:
        chosen = ", ".join(f"{k} {'auto' if v is None else v}" for k, v in info["settings"].items())
        print(
            f"Cross-validation chose {chosen}: acc@1 {cv['acc@1']:.1%}, "
            f"acc@10 {cv['acc@10']:.1%} among {cv['photos']:.0f} photos."
        )
    elif info.get("own"):
        print("It has the settings that it was given.")
    else:
        print("There are too few photos to cross-validate, so the settings are the defaults.")
