"""Distinct weighted points. A photograph repeats its colours, so each is handled once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arguments import TINY, Array
from .threads import BLOCK, blocks, in_parallel

WIDE = 8  # with more features, each point's lie together in memory, so that picking it is one read


@dataclass(frozen=True)
class Points:
    """The distinct rows of some data: row `i` is `x[:, inverse[i]] + origin`."""

    x: Array  # (d, m), feature first, because NumPy is quick along long rows
    weight: Array  # (m,) how many rows each point stands for
    inverse: Array  # (n,)
    origin: Array  # (d,) taken off so that data far from zero keeps its precision
    low: Array  # (d,) the least of x
    high: Array  # (d,) the greatest of x

    @property
    def count(self) -> int:
        """The number of distinct points."""
        return len(self.weight)

    @property
    def features(self) -> int:
        """The number of features."""
        return len(self.x)

    @property
    def rows(self) -> Array:
        """The `(m, d)` distinct points, in the data's own coordinates."""
        return self.x.T + self.origin

    def outside(self, low: Array, high: Array) -> Array:
        """Mark the points that have a feature below `low` or above `high`."""
        low, high = (low - self.origin)[:, None], (high - self.origin)[:, None]
        return np.asarray(((self.x < low) | (self.x > high)).any(axis=0))

    def span(self, without: Array) -> float:
        """Return the range of the widest feature, leaving out the points marked."""
        return float(np.ptp(self.x[:, ~without] if without.any() else self.x, axis=1).max())

    @property
    def variance(self) -> float:
        """The data's variance, averaged over its features."""
        return float(np.diag(np.atleast_2d(np.cov(self.x, aweights=self.weight, ddof=0))).mean())

    def tally(self, keys: Array) -> tuple[Array, Array]:
        """Given a key for each of `rows`, return the distinct keys, and how much data has each."""
        groups = distinct(keys)
        return groups.rows, np.bincount(groups.inverse, self.weight)


def distinct(rows: Array) -> Points:
    """Group the equal rows of `(n, d)` data. The order depends on no dtype, shift or scale."""
    n, d = rows.shape
    if rows.dtype == np.uint8 and d == 1:  # 256 levels: count them directly
        sizes = _counts(rows[:, 0], 256)
        levels = np.flatnonzero(sizes)
        inverse = lookup(np.cumsum(sizes > 0, dtype=np.int32) - 1, rows[:, 0])
        return _as_points(levels[None].astype(float), sizes[levels], inverse)
    order: Any = "F" if d > WIDE else "C"
    if _all_differ(rows):
        x = np.array(rows.T, float, order=order)
        return _as_points(x, np.ones(n), np.arange(n, dtype=np.int32))
    twin = _last_twin(_pack(rows) if rows.dtype == np.uint8 and d <= 4 else rows)
    kept = np.flatnonzero(twin == np.arange(n, dtype=np.int32))
    if d == 1:
        kept = kept[rows[kept, 0].argsort()]
    number = np.empty(n, np.int32)
    number[kept] = np.arange(len(kept), dtype=np.int32)
    inverse, x = lookup(number, twin), np.empty((d, len(kept)), order=order)
    for part in blocks(len(kept), d):
        x[:, part] = _rows_at(rows, kept[part]).T
    return _as_points(x, _counts(inverse, len(kept)), inverse)


def _counts(index: Array, size: int) -> Array:
    """Count each number below `size`. In blocks, as `bincount` first copies its input to int64."""
    parts = blocks(len(index), 1, max(BLOCK, 8 * size))
    return np.asarray(sum(np.bincount(index[part], minlength=size) for part in parts))


def _all_differ(rows: Array) -> bool:
    """Prove cheaply that no row repeats, as with positions among the features, or give up."""
    if rows.dtype.kind != "f" or rows.shape[1] < 2:
        return False
    for some in rows[:256], rows[:: len(rows) // 1024 + 1], rows:
        mix = np.sort(some[:, 0] + some[:, -2] * np.float64(np.pi) + some[:, -1] * np.float64(np.e))
        if (mix[1:] == mix[:-1]).any():
            return False
    return True


def columns(table: Array, index: Array | slice) -> Array:
    """Return `table[:, index]`, by the quick way for its layout."""
    if isinstance(index, slice):
        return table[:, index]
    if table.flags.c_contiguous:
        return table.take(index, axis=1, mode="wrap")
    return table.T.take(index, axis=0, mode="wrap").T


def _extreme(pick: np.ufunc, x: Array) -> Array:
    """Return each feature's least or greatest. Short rows are slow, so take 64 points to a row."""
    if not x.flags.c_contiguous and (whole := x.shape[1] // 64 * 64):
        folded = pick.reduce(x.T[:whole].reshape(-1, 64 * len(x))).reshape(64, -1)
        x = np.hstack([folded.T, x[:, whole:]])
    return np.asarray(pick.reduce(x, axis=1))


def _as_points(x: Array, sizes: Array, inverse: Array) -> Points:
    low, high = _extreme(np.minimum, x), _extreme(np.maximum, x)
    if 0 < (span := (high - low).max()) < TINY:
        raise ValueError(f"The data spans only {span:g}, under the limit of {TINY:g}. Rescale it.")
    origin = np.clip(0, low, high)
    if origin.any():
        x -= origin[:, None]
    return Points(x, sizes.astype(float), inverse, origin, low - origin, high - origin)


def lookup(table: Array, index: Array) -> Array:
    """Return `table[index]` for a flat `index`, in blocks, which is about twice as quick."""
    found = np.empty(index.shape + table.shape[1:], table.dtype)

    def fill(part: slice) -> None:
        table.take(index[part], axis=0, out=found[part], mode="wrap")  # wrap: no bounds check

    in_parallel(fill, blocks(len(index), 1, 2 * BLOCK))
    return found


def _rows_at(rows: Array, index: Array) -> Array:
    """Return `rows[index]`. `take` is quicker, but would copy all of a strided array first."""
    return rows.take(index, axis=0, mode="wrap") if rows.flags.c_contiguous else rows[index]


def _pack(rows: Array) -> Array:
    """Pack up to four 8-bit channels into one column."""
    key = rows[:, :1].astype(np.uint32)
    for channel in rows.T[1:]:
        key <<= 8
        key[:, 0] |= channel
    return key


def _last_twin(rows: Array, salt: int = 0) -> Array:
    """Find, for each row, the last row equal to it, with a hash table and no sorting."""
    n = len(rows)
    bits = max(n.bit_length(), 16)
    mixer = np.uint64((0x9E3779B97F4A7C15 + salt * 0xD6E8FEB86659FD92) % 2**64)
    table, twin = np.empty(1 << bits, np.int32), np.empty(n, np.int32)
    parts, unlucky = blocks(n, 1, BLOCK), []  # rows that lose their place to a different row

    def place(part: slice) -> None:
        code = np.zeros(part.stop - part.start, np.uint64)
        for column in rows[part].T:
            if rows.dtype.kind == "f":  # adding 0 turns -0 into 0
                code ^= np.add(column, 0.0, dtype=float).view(np.uint64)
                code ^= code >> 32
            else:
                code ^= column.astype(np.uint64)
            code *= mixer
        twin[part] = code >> 64 - bits  # for now, the row's place in the table

    def compare(part: slice) -> None:
        twin[part] = table.take(twin[part], mode="wrap")
        differs = _rows_at(rows, twin[part]) != rows[part]
        unlucky.append(part.start + np.flatnonzero(np.asfortranarray(differs).any(axis=1)))

    in_parallel(place, parts)
    for part in parts:  # in order, so that the last row to claim a place keeps it
        table[twin[part].astype(np.intp)] = np.arange(part.start, part.stop, dtype=np.int32)
    in_parallel(compare, parts)
    again = np.sort(np.concatenate(unlucky))
    if len(again):
        twin[again] = again[_last_twin(_rows_at(rows, again), salt + 1)]
    return twin
