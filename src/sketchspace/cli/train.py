"""`sketchspace train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sketchspace.cli.options import Backbone, Features, Force, Pairs, Scheduler
from sketchspace.cli.output import counted, progress_bars

_METHODS = (
    "SharedSubspace, CCA, PLS, BLM, GMLDA, GMMFA, CDFE, CCA3V, LCFS, JFSSL, subclass, "
    "or module:Class for a linear method of your own."
)


def train(
    pairs: Pairs,
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="The model to write.")],
    features: Features = "auto",
    method: Annotated[str, Option(metavar="NAME", help=_METHODS)] = "SharedSubspace",
    backbone: Backbone = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Learn a model from sketches paired with photos."""
    from sketchspace.common.cluster import cluster
    from sketchspace.common.outputs import Outputs
    from sketchspace.model import storage, training

    Outputs(force, recognises=storage.is_model).check(output)
    with cluster(scheduler) as executor, progress_bars() as progress:
        model = training.train(
            pairs,
            features=features,
            method=method,
            backbone=backbone,
            executor=executor,
            progress=progress,
        )
    model.save(output, force=force)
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
