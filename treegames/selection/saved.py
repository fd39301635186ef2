"""Read back what a result's details hold about fit and confidence."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace

from pydantic import NonNegativeFloat, TypeAdapter, ValidationError

from treegames.analysis.fit.evidence import BY_CHANCE, EdgeEvidence
from treegames.analysis.fit.realism import Traits
from treegames.analysis.fit.scores import Count, PlayerFit, Share
from treegames.core.game import Game
from treegames.result import RESULT_FORMAT, Details, Result
from treegames.selection.chance import ChanceTest
from treegames.selection.stability import Bootstrap
from treegames.selection.validation import HeldOut


@dataclass(frozen=True)
class _Trial:
    C: NonNegativeFloat
    accuracy: Share


@dataclass(frozen=True)
class _Choice:
    C: NonNegativeFloat
    folds: Count
    tried: tuple[_Trial, ...]


@dataclass(frozen=True)
class Findings:
    """These entries of `Details`, as checked records. A result may lack any of them."""

    beats_chance: bool | None = None
    chance_test: ChanceTest | None = None
    tied_tree: tuple[tuple[str, str], ...] | None = None
    edge_evidence: tuple[EdgeEvidence, ...] = ()
    player_fit: tuple[PlayerFit, ...] = ()
    traits: Traits | None = None
    bootstrap: Bootstrap | None = None
    held_out: tuple[HeldOut, ...] = ()
    chosen_c: _Choice | None = None


_FINDINGS = TypeAdapter(Findings)


def findings(learned: Result | Game) -> Findings:
    """What is known about a game. If it does not beat chance, the rows support no edge."""
    if isinstance(learned, Game):
        return Findings()
    names = {field.name for field in fields(Findings)}
    with reading_details(learned) as details:
        entries = {name: entry for name, entry in details.items() if name in names}
        found = _FINDINGS.validate_json(json.dumps(entries), strict=True)
        edges = found.edge_evidence
        if edges and tuple(edge.players for edge in edges) != learned.edges:
            raise ValueError("`edge_evidence` does not list the game's edges")
    if found.beats_chance is False:
        edges = tuple(replace(edge, caveat=edge.caveat or BY_CHANCE) for edge in edges)
    return replace(found, edge_evidence=edges)


@contextmanager
def reading_details(result: Result) -> Iterator[Details]:
    """Yield a result's details, and report any flaw met inside the block as corruption."""
    with RESULT_FORMAT.decoding(RESULT_FORMAT.stamp(), "the result's `details` entry"):
        try:
            yield result.details
        except ValidationError as error:
            flaw = error.errors()[0]
            raise ValueError(f"{'.'.join(map(str, flaw['loc']))}: {flaw['msg']}") from error
