"""czbench's own perturbations."""

from czbench import Perturbation, hookimpl
from czbench_perturbations.label_noise import LabelNoise
from czbench_perturbations.subsample import Subsample


@hookimpl
def register_perturbations() -> list[type[Perturbation]]:
    return [Subsample, LabelNoise]
