"""The speed, behind a few objects whose methods are the steps of the methods.

Origins, margins, strips, hashing and threads stay in here. The rest of the package imports only
these names, and sees only the data's own coordinates.
"""

from .blur import blur_float32, blur_image, gaussian_taps
from .classes import CostSnapshot
from .climbing import Peaks, Windows, WindowSnapshot, refuse_too_many_bins
from .costs import TIE
from .field import FieldSnapshot, ProbabilityField
from .grids import GridPartition
from .partition import Partition
from .points import Points, distinct, lookup
from .starts import spread_out_start, uniform_start
from .threads import map_rows

__all__ = [
    "TIE",
    "CostSnapshot",
    "FieldSnapshot",
    "GridPartition",
    "Partition",
    "Peaks",
    "Points",
    "ProbabilityField",
    "WindowSnapshot",
    "Windows",
    "blur_float32",
    "blur_image",
    "distinct",
    "gaussian_taps",
    "lookup",
    "map_rows",
    "refuse_too_many_bins",
    "spread_out_start",
    "uniform_start",
]
