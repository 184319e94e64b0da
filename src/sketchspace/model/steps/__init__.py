"""The steps of a projection. One that learns has `fit(examples, before, ...)`."""

from sketchspace.model.steps.axes import Axes, Classify, Shared, Shrink
from sketchspace.model.steps.centring import Centre, RegionCentre
from sketchspace.model.steps.neighbours import Hubs, KernelPull
from sketchspace.model.steps.scaling import Join, Power, Unit

# Model files hold these names, and those of their fields.
STEPS = {
    step.__name__: step
    for step in (
        *(Centre, RegionCentre, Power, Unit, Join),
        *(Axes, Shared, Shrink, Classify, KernelPull, Hubs),
    )
}
