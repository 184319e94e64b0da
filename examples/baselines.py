"""From a download to a LaTeX table, with an encoder of one's own beside ours.

Usage: python examples/baselines.py OUTPUT_FOLDER
"""

import sys
from pathlib import Path

from encoder import ResNet

from sketchspace.datasets import fetch
from sketchspace.study import run_study

output = Path(sys.argv[1])
means = run_study(
    fetch("chairs", output / "chairs"),
    output=output / "study",
    split="official",
    features=["shape", ResNet()],
    methods="No learning,PCA+CCA,SharedSubspace",
    metrics="acc@1,acc@5,acc@10",
    direction="sketch_to_photo",
)
print(means.latex())  # A notebook shows `means` itself as this table.
