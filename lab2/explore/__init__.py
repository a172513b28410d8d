"""Sliders around the methods. Each explorer takes its controls' starting values as keywords."""

from .ideas import colour_cloud, potts_prior
from .merging import regions
from .photos import k_means, mean_shift, preprocessing
from .pictures import arrays as arrays
from .relaxation import bayes, bayes_pass, icm, why_bayes, why_icm
from .side_by_side import comparison, overview
from .toys import k_means_steps, mean_shift_steps, one_window

__all__ = [
    "bayes",
    "bayes_pass",
    "colour_cloud",
    "comparison",
    "icm",
    "k_means",
    "k_means_steps",
    "mean_shift",
    "mean_shift_steps",
    "one_window",
    "overview",
    "potts_prior",
    "preprocessing",
    "regions",
    "why_bayes",
    "why_icm",
]
