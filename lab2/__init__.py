"""Image segmentation for NUS CS4243 Lab 2 and Georgia Tech ECE4580 Homework 12.

Figures are in `lab2.plots` and sliders in `lab2.explore`. Neither is imported here.
"""

from .bayes import bayes_states, segBayes
from .graphcut import graph_cut
from .icm import icm_states, segICM
from .io.matlab import load_mat
from .io.pictures import load_image
from .io.samples import PICTURES, noisy_scene, potts_sample, sample, toy_points
from .kmeans import (
    k_means_clustering,
    k_means_segmentation,
    k_means_states,
    seg_kmeans_states,
    segKmeans,
)
from .meanshift import (
    estimate_bandwidth,
    get_bin_seeds,
    mean_shift_clustering,
    mean_shift_segmentation,
    mean_shift_single_seed,
    mean_shift_states,
)
from .painting import colors, paint, stack_seg
from .preprocess import RGBtoLab, pixel_features, shrink, smoothing
from .regions.enlarging import enlarge
from .regions.merging import merge_tree, segment_regions
from .scores import accuracy, covering, match_labels, rand_index, variation_of_information

__all__ = [
    "PICTURES",
    "RGBtoLab",
    "accuracy",
    "bayes_states",
    "colors",
    "covering",
    "enlarge",
    "estimate_bandwidth",
    "get_bin_seeds",
    "graph_cut",
    "icm_states",
    "k_means_clustering",
    "k_means_segmentation",
    "k_means_states",
    "load_image",
    "load_mat",
    "match_labels",
    "mean_shift_clustering",
    "mean_shift_segmentation",
    "mean_shift_single_seed",
    "mean_shift_states",
    "merge_tree",
    "noisy_scene",
    "paint",
    "pixel_features",
    "potts_sample",
    "rand_index",
    "sample",
    "segBayes",
    "segICM",
    "segKmeans",
    "seg_kmeans_states",
    "segment_regions",
    "shrink",
    "smoothing",
    "stack_seg",
    "toy_points",
    "variation_of_information",
]
