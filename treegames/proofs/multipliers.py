"""Dual multipliers: the evidence behind a result's checkable bound."""

import base64
import io
from dataclasses import dataclass, field

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.core.files import Json
from treegames.proofs.evidence import FlawedProofError, NeighbourhoodEvidence, Step
from treegames.proofs.records import RecordReader, RecordWriter, compressor, flawed_if_damaged

_WIDTHS = {"hinge": 4, "attraction": 6, "degree": 2, "limits": 2}


@dataclass(frozen=True, eq=False)
class Multipliers:
    """Evidence for one of the two relaxations, in margin-1 units.

    The perspective one lists its non-zero multipliers, one a line: its indices, then its value.

    Attributes
    ----------
    hinge
        Lines (row, player, strategy, α), for a deviation to that strategy.
    attraction
        Lines (i, j, a, b, edge feature, μ), for the inequalities of `attractive`.
    degree
        Lines (player, π), for the degree caps.
    limits
        Lines (limit, y), for the edge limits: y > 0 prices `at_most`, and y < 0 `at_least`.
    packed
        In their place, neighbourhood evidence as the compressed records of a one-step certificate.
    row_classes
        With those, the class of each row of the data; −1 for a row that does not count.
    """

    hinge: Floats
    attraction: Floats = field(default_factory=lambda: np.empty((0, _WIDTHS["attraction"])))
    degree: Floats = field(default_factory=lambda: np.empty((0, _WIDTHS["degree"])))
    packed: bytes | None = field(default=None, repr=False)
    row_classes: tuple[int, ...] = field(default=(), repr=False)
    limits: Floats = field(default_factory=lambda: np.empty((0, _WIDTHS["limits"])))

    @classmethod
    def of_neighbourhoods(cls, evidence: NeighbourhoodEvidence, row_classes: Ints) -> "Multipliers":
        """Pack the evidence for a neighbourhood bound on all allowed trees."""
        records, stream = RecordWriter(), compressor()
        parts = [*map(stream.compress, records.step(Step(-1, None, evidence)))]
        packed = b"".join([*parts, stream.compress(records.end(1)), stream.flush()])
        no_lines = np.empty((0, _WIDTHS["hinge"]))
        return cls(no_lines, packed=packed, row_classes=tuple(map(int, row_classes)))

    def unpacked(self, most_entries: int) -> NeighbourhoodEvidence:
        """The packed evidence, which is corrupt if an array has more than `most_entries`."""
        packed = self.packed or b""
        with flawed_if_damaged(lambda: "the neighbourhoods are corrupt"):
            (step,) = RecordReader(io.BytesIO(packed), len(packed), most_entries).steps()
        if not isinstance(step.evidence, NeighbourhoodEvidence):
            raise FlawedProofError("the neighbourhoods hold other evidence")
        return step.evidence

    def to_json(self) -> Json:
        """Lists of lines, with the indices as integers, and any neighbourhoods in Base64."""
        document: Json = {
            name: [[*map(int, line[:-1]), line[-1]] for line in getattr(self, name).tolist()]
            for name in _WIDTHS
            if name != "limits" or len(self.limits)
        }
        if self.packed is not None:
            document["row_classes"] = list(self.row_classes)
            document["neighbourhoods"] = base64.b64encode(self.packed).decode()
        return document

    @classmethod
    def from_json(cls, document: Json) -> "Multipliers":
        """The inverse of `to_json`."""
        lines: Json = {"limits": []} | document
        hinge, attraction, degree, limits = (
            np.array(lines[name], np.float64).reshape(len(lines[name]), width)
            for name, width in _WIDTHS.items()
        )
        if "neighbourhoods" not in document:
            return cls(hinge, attraction, degree, limits=limits)
        packed = base64.b64decode(document["neighbourhoods"], validate=True)
        return cls(hinge, attraction, degree, packed, tuple(document["row_classes"]), limits)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Multipliers) and self.to_json() == other.to_json()
