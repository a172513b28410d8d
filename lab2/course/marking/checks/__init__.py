"""Each function's rubric. Checks test properties, so every fair reading of a handout passes."""

from . import bayes, homework, icm, kmeans, meanshift, preprocessing, scores, segmentation, windows

RUBRICS = {
    "smoothing": preprocessing.SMOOTHING,
    "RGBtoLab": preprocessing.LAB,
    "k_means_clustering": kmeans.RUBRIC,
    "get_bin_seeds": windows.SEEDS,
    "mean_shift_single_seed": windows.CLIMB,
    "mean_shift_clustering": meanshift.RUBRIC,
    "k_means_segmentation": segmentation.K_MEANS,
    "mean_shift_segmentation": segmentation.MEAN_SHIFT,
    "segKmeans": homework.RUBRIC,
    "segICM": icm.RUBRIC,
    "segBayes": bayes.RUBRIC,
    "accuracy": scores.ACCURACY,  # these two are exercises in the lessons, and earn no marks
    "covering": scores.COVERING,
}
