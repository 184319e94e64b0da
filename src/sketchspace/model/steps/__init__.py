"""The steps of a projection. One that learns has a `fit` class method."""

from sketchspace.model.projection import Step
from sketchspace.model.steps.centring import Centre, RegionCentre
from sketchspace.model.steps.expansion import QueryExpansion
from sketchspace.model.steps.linear import Classify, Linear, Shared, ShrinkGap
from sketchspace.model.steps.neighbours import HubPenalty, KernelRidge
from sketchspace.model.steps.scaling import Join, L2Norm, PowerNorm

# By the names that model files hold. Those, and the names of each step's fields, never change.
STEPS: dict[str, type[Step]] = {
    "Centre": Centre,
    "RegionCentre": RegionCentre,
    "Power": PowerNorm,
    "Unit": L2Norm,
    "Join": Join,
    "Axes": Linear,
    "Shared": Shared,
    "Shrink": ShrinkGap,
    "Classify": Classify,
    "KernelPull": KernelRidge,
    "QueryExpansion": QueryExpansion,
    "Hubs": HubPenalty,
}
STORED_NAMES = {step: name for name, step in STEPS.items()}
