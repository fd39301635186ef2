"""Read back what a result's details hold about fit and confidence. Each part is optional."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from treegames.analysis.scores import PlayerFit
from treegames.core.files import Json
from treegames.core.result import RESULT_FORMAT, Result
from treegames.selection.stability import Bootstrap, EdgeStability
from treegames.selection.validation import ChosenC, HeldOut


@contextmanager
def reading_details(result: Result) -> Iterator[Json]:
    """Yield a result's details, and report any flaw met inside the block as corruption."""
    with RESULT_FORMAT.decoding(RESULT_FORMAT.stamp(), "the result's `details` entry"):
        yield result.details


def saved_bootstrap(result: Result) -> Bootstrap | None:
    """What `learn --bootstrap` found."""
    with reading_details(result) as details:
        if (saved := details.get("bootstrap")) is None:
            return None
        edges = []
        for edge in saved["edges"]:
            first, second = map(str, edge["players"])
            shares = _share(edge["stability"]), _share(edge["agree"]), _share(edge["oppose"])
            edges.append(EdgeStability((first, second), *shares))
        return Bootstrap(int(saved["replicates"]), str(saved["learner"]), tuple(edges))


def saved_stability(result: Result) -> dict[frozenset[str], float] | None:
    """The bootstrap's stability by pair of players."""
    found = saved_bootstrap(result)
    return found.stability if found else None


def saved_held_out(result: Result) -> list[HeldOut]:
    """What `learn --held-out` found."""
    with reading_details(result) as details:
        return [
            HeldOut(
                str(row["learner"]),
                int(row["folds"]),
                _share(row["accuracy"]),
                _share(row["standard_error"]),
                _share(row["equilibrium_rows"]),
                _share_or_none(row["equilibrium_profiles"]),
            )
            for row in details.get("held_out", ())
        ]


def saved_choice(result: Result) -> ChosenC | None:
    """What `learn -C auto` tried."""
    with reading_details(result) as details:
        if (saved := details.get("chosen_c")) is None:
            return None
        accuracies = {float(row["C"]): _share(row["accuracy"]) for row in saved["tried"]}
        return ChosenC(float(saved["C"]), int(saved["folds"]), accuracies)


def saved_player_fit(result: Result) -> list[PlayerFit]:
    """Each player's fit to the rows that the game was learned from."""
    with reading_details(result) as details:
        return [
            PlayerFit(
                str(row["player"]),
                int(row["choices"]),
                _share_or_none(row["accuracy"]),
                _share_or_none(row["baseline"]),
            )
            for row in details.get("player_fit", ())
        ]


def _share(value: Any) -> float:
    if not 0 <= float(value) <= 1 + 1e-9:
        raise ValueError(f"{value} is not a share between 0 and 1")
    return min(float(value), 1.0)


def _share_or_none(value: Any) -> float | None:
    return None if value is None else _share(value)
