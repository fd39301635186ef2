"""Steps as sequences of typed arrays. `docs/formats.md` specifies the layout."""

import gzip
import math
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from treegames.core.arrays import Floats, Ints
from treegames.proofs.evidence import (
    Evidence,
    FlawedProofError,
    NeighbourhoodEvidence,
    Partition,
    PerspectiveEvidence,
    RolePrices,
    Step,
)
from treegames.proofs.grid import Grid

MAX_STEP_BYTES = 2**31
"""For one step as it is unpacked, and again for the leaves that are kept between steps."""

_KEPT_BYTES = 2**27  # of leaves; past this the writer starts afresh
_BYTES_TO_KEEP_A_LEAF = 100
_ITEMS_A_NODE = 16
_END, _BARE, _PERSPECTIVE, _NEIGHBOURHOOD, _ROOTED = -1, 0, 1, 2, 3
_WITH_LIMITS = 4  # is added to the kind of evidence that prices the edge limits
_WITH_ROOTS = 8  # is added to the rooted kind if each player has a root of its own
_INTEGERS = {b"B": "<u1", b"H": "<u2", b"I": "<u4", b"i": "<i4", b"q": "<i8"}
_TYPES = _INTEGERS | {b"f": "<f4", b"d": "<f8"}
_RANGES = {code: np.iinfo(name) for code, name in _INTEGERS.items()}


def compressor() -> Any:
    """Starts a gzip member. Multipliers hold runs, but few other repeats."""
    return zlib.compressobj(wbits=31, strategy=zlib.Z_RLE)


def _array(code: bytes, array: NDArray[Any]) -> bytes:
    head = struct.pack(f"<cB{array.ndim}I", code, array.ndim, *array.shape)
    return head + array.astype(_TYPES[code], copy=False).tobytes()


def _doubles(values: ArrayLike) -> bytes:
    """Stores them in single precision where that loses nothing."""
    array = np.asarray(values, np.float64)
    with np.errstate(over="ignore"):
        return _array(b"f" if np.array_equal(array.astype(np.float32), array) else b"d", array)


def _narrowest(array: NDArray[Any]) -> bytes:
    least, most = int(array.min(initial=0)), int(array.max(initial=0))
    return next(code for code, fits in _RANGES.items() if fits.min <= least and most <= fits.max)


def _integers(values: ArrayLike) -> bytes:
    array = np.asarray(values)
    return _array(_narrowest(array), array)


def _kind_of(evidence: Evidence | None) -> int:
    if evidence is None:
        return _BARE
    if isinstance(evidence, PerspectiveEvidence):
        kind = _PERSPECTIVE
    else:
        kind = _NEIGHBOURHOOD if evidence.roles is None else _ROOTED
        kind += _WITH_ROOTS * bool(evidence.roles and isinstance(evidence.roles.root, tuple))
    return kind + _WITH_LIMITS * bool(len(evidence.limits))


class RecordWriter:
    """Turns steps into bytes, with each leaf stored once."""

    def __init__(self) -> None:
        self._leaves: dict[tuple[int, int], dict[bytes, int]] = {}
        self._kept = math.inf  # so the first step drops the leaves of any earlier writer

    def step(self, step: Step) -> Iterator[bytes]:
        """The record of one step."""
        evidence, afresh = step.evidence, self._kept > _KEPT_BYTES
        if afresh:
            self._leaves, self._kept = {}, 0
        yield _integers([_kind_of(evidence), step.parent, afresh, *(step.decision or ())])
        fixings = np.reshape(step.fixings, (-1, 3))
        yield from (_integers(fixings[fixings[:, 2] == value, :2].T) for value in (1, -1))
        if evidence is not None and len(evidence.limits):
            yield _doubles(evidence.limits)
        if isinstance(evidence, PerspectiveEvidence):
            yield _doubles(float(evidence.denominator)) + _integers(evidence.numerators)
            yield _doubles(np.reshape(evidence.attraction, (-1, 6))) + _doubles(evidence.degree)
        elif evidence is not None:
            yield _doubles(evidence.edge)
            if (roles := evidence.roles) is None:
                upper = np.triu_indices(len(evidence.edge), 1)
                yield from map(_doubles, (evidence.curvature[upper], evidence.shift[upper]))
            else:
                yield _integers(roles.root)
                yield from map(_doubles, (roles.use, roles.curvature, roles.shift))
            yield _integers(np.reshape(evidence.cuts, (-1, len(evidence.edge))))
            yield _doubles(evidence.cut_prices)
            for player, partition in enumerate(evidence.partitions):
                yield from self._partition(player, partition)

    def end(self, steps: int) -> bytes:
        """The record that follows the last step."""
        return _integers([_END, steps, 0])

    def _partition(self, player: int, partition: Partition) -> Iterator[bytes]:
        known = self._leaves.setdefault((player, partition.denominator), {})
        leaves, before = np.ascontiguousarray(partition.numerators), len(known)
        # The item size is implied by a key's length, so equal keys are equal leaves.
        lines = leaves.reshape(len(leaves), math.prod(leaves.shape[1:]))
        keys = lines.view(f"V{lines[:1].nbytes}").ravel().tolist() if lines.size else None
        numbers = [known.setdefault(key, len(known)) for key in keys or [b""] * len(leaves)]
        distinct, first = np.unique(numbers, return_index=True)
        new = leaves[first[distinct >= before]]
        self._kept += new.nbytes + _BYTES_TO_KEEP_A_LEAF * len(new)
        yield _doubles(float(partition.denominator)) + _integers(partition.splits)
        # Neighbouring leaves mostly agree, so the leaf is the fastest axis.
        yield _integers(new.transpose(1, 2, 0)) + _integers(numbers)


class RecordReader:
    """The inverse of `RecordWriter`. Read it inside `flawed_if_damaged`.

    An array of over `most_entries`, or of so many for each leaf, is refused before it is unpacked.
    So are more nodes, fixings, splits and cuts than our writer could pack into `stored_bytes`: a
    small file must not ask for much work, however well it is compressed.
    """

    def __init__(self, file: BinaryIO, stored_bytes: int, most_entries: int) -> None:
        self._stream, self._most_entries = gzip.GzipFile(fileobj=file), most_entries
        self._items_left = 2**14 + 4 * stored_bytes
        self._step_bytes = min(2**24 + 2**12 * stored_bytes, MAX_STEP_BYTES)
        self._leaves: dict[tuple[int, int], list[Ints]] = {}
        self._kept = self._spent = 0

    def steps(self) -> Iterator[Step]:
        """All steps, in order."""
        count = 0
        while True:
            self._spent = 0
            kind, parent, afresh, *decision = self._integers(1, most=6).tolist()
            if kind == _END:
                break
            if afresh:
                self._leaves, self._kept = {}, 0
            is_known = _BARE <= kind <= _ROOTED + _WITH_LIMITS and kind != _WITH_LIMITS
            is_known |= kind - _WITH_ROOTS in (_ROOTED, _ROOTED + _WITH_LIMITS)
            if not is_known or len(decision) not in (0, 3):
                raise ValueError("it does not start like a step")
            fixings = np.vstack([self._fixings(1), self._fixings(-1)])
            self._count(_ITEMS_A_NODE + len(fixings))
            yield Step(parent, tuple(decision) or None, self._evidence(kind), fixings)
            count += 1
        if parent != count:
            raise ValueError(f"it should have {parent} steps")
        if self._stream.read(1):
            raise ValueError("it goes on past its end")

    def _fixings(self, value: int) -> Ints:
        ends = self._integers(2)
        if len(ends) != 2:
            raise ValueError("its fixings are not pairs")
        return np.column_stack([*ends.astype(np.int64), np.full(ends.shape[1], value)])

    def _evidence(self, kind: int) -> Evidence | None:
        root_axes, kind = divmod(kind, _WITH_ROOTS)
        has_limits, kind = divmod(kind, _WITH_LIMITS)
        limits = self._doubles(1) if has_limits else np.empty(0)
        if kind == _BARE:
            return None
        if kind != _PERSPECTIVE:
            return self._neighbourhood(kind == _ROOTED, root_axes, limits)
        denominator, numerators = self._denominator(), self._integers(2)
        attraction, degree = self._doubles(2), self._doubles(1)
        self._count(len(attraction))
        return PerspectiveEvidence(numerators, denominator, attraction, degree, limits)

    def _neighbourhood(
        self, is_rooted: bool, root_axes: int, limits: Floats
    ) -> NeighbourhoodEvidence:
        edge, roles = self._doubles(2), None
        if is_rooted:
            root = self._integers(root_axes).tolist()
            roles = RolePrices(tuple(root) if root_axes else root, *map(self._doubles, (3, 3, 6)))
            curvature = shift = np.empty(0)
        else:
            curvature, shift = (self._by_pair(self._doubles(axes), edge) for axes in (1, 4))
        cuts, prices = self._integers(2) != 0, self._doubles(1)
        if len(cuts) > most_cuts(len(edge)):
            raise ValueError("it has too many cuts")
        self._count(len(cuts))
        partitions = tuple(map(self._partition, range(len(edge))))
        return NeighbourhoodEvidence(
            edge, curvature, shift, cuts, prices, partitions, roles, limits
        )

    def _by_pair(self, upper: Floats, edge: Floats) -> Floats:
        n = len(edge)
        if edge.shape != (n, n) or len(upper) != n * (n - 1) // 2 or n < 2:
            raise ValueError("its multipliers are not one for each pair")
        square = np.zeros((n, n, *upper.shape[1:]))
        square[np.triu_indices(n, 1)] = upper
        return square

    def _partition(self, player: int) -> Partition:
        denominator, splits = self._denominator(), self._integers(1, self._items_left)
        self._count(len(splits))
        new = self._integers(3, len(splits) * self._most_entries).transpose(2, 0, 1)
        numbers = self._integers(1, len(splits))
        self._kept += new.nbytes + _BYTES_TO_KEEP_A_LEAF * len(new)
        if self._kept > MAX_STEP_BYTES + _KEPT_BYTES:
            raise ValueError("it keeps too many leaves")
        known = self._leaves.setdefault((player, denominator), [])
        if len(new) > len(splits) or (known and known[0].shape != new.shape[1:]):
            raise ValueError("its new leaves do not fit")
        known.extend(np.ascontiguousarray(new))
        if not len(numbers) or numbers.min() < 0 or numbers.max() >= len(known):
            raise ValueError("it names a leaf that is not stored")
        self._spend(_BYTES_TO_KEEP_A_LEAF * len(numbers) - new.nbytes)
        leaves = [known[number] for number in numbers.tolist()]
        self._spend(len(leaves) * max(leaf.nbytes for leaf in leaves))
        return Partition(splits, np.array(leaves), denominator)

    def _denominator(self) -> int:
        value = float(self._doubles(0))
        if not (value >= 1 and value.is_integer()):
            raise ValueError(f"{value} is no denominator")
        return int(value)

    def _integers(self, axes: int, most: int | None = None) -> Ints:
        return self._array(axes, b"BHIiq", self._most_entries if most is None else most)

    def _doubles(self, axes: int) -> Floats:
        return self._array(axes, b"fd", self._most_entries).astype(np.float64, copy=False)

    def _array(self, axes: int, codes: bytes, most: int) -> NDArray[Any]:
        layout = f"<cB{axes}I"
        code, found, *shape = struct.unpack(layout, self._read(struct.calcsize(layout)))
        if code not in codes or found != axes:
            raise ValueError("an array is not of the kind that belongs there")
        if max([math.prod(shape), *shape]) > most:
            raise ValueError(f"an array of the shape {shape} is too large for its place")
        size = math.prod(shape) * np.dtype(_TYPES[code]).itemsize
        return np.frombuffer(self._read(size), _TYPES[code]).reshape(shape)

    def _read(self, size: int) -> bytes:
        self._spend(size)
        content = self._stream.read(size)
        if len(content) < size:
            raise EOFError
        return content

    def _spend(self, size: int) -> None:
        self._spent += size
        if self._spent > self._step_bytes:
            raise ValueError(f"it unpacks to over {self._step_bytes:,} bytes, the limit for a step")

    def _count(self, items: int) -> None:
        self._items_left -= items
        if self._items_left < 0:
            raise ValueError("it lists more than a file of its size can hold")


def most_cuts(n_players: int) -> int:
    """How many cuts one step may have."""
    return 1000 + 10 * n_players


def largest_array(grid: Grid, edge_features: int, limits: int) -> int:
    """The most entries that an array may have for a problem of these sizes."""
    n = len(grid.counts)
    tables = (n * int(grid.counts.max())) ** 2 * edge_features
    return math.prod(grid.shape) + 10 * tables + n * most_cuts(n) + limits


@contextmanager
def flawed_if_damaged(place: Callable[[], str]) -> Iterator[None]:
    """Report whatever reading damaged records raises as a flaw at the place that was reached."""
    try:
        yield
    except (ValueError, EOFError, struct.error, zlib.error, OSError) as damage:
        cause = "it ends too soon" if isinstance(damage, EOFError | struct.error) else damage
        raise FlawedProofError(f"{place()}: {cause}") from None
