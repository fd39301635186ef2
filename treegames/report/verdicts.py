"""An assessment in tables and sentences, the same in the terminal and in the report."""

from collections.abc import Sequence
from typing import TypeAlias

from treegames.analysis.fit.realism import FAR_APART, Realism, Traits
from treegames.core.game import Game
from treegames.core.text import listing
from treegames.report.wording import percent
from treegames.result import Result
from treegames.selection.assessment.assessing import Assessment, Fit
from treegames.selection.validation import HeldOut

Table: TypeAlias = tuple[list[str], list[list[str]]]
"""A header and its rows."""

_MODELS = {
    "tree": "the tree",
    "majority": "each vote's majority",
    "party": "the party line",
    "ideal_1d": "ideal points in one dimension",
    "ideal_2d": "ideal points in two dimensions",
}


def fit_table(found: Assessment) -> Table:
    """Each model that applies, with its scores."""

    def cells(fit: Fit | None) -> list[str]:
        return [percent(fit.accuracy), _decimal(fit.apre, 3)] if fit else []

    held_out = found.held_out or {}
    header = ["model", "accuracy", "APRE", *["held-out accuracy", "held-out APRE"] * bool(held_out)]
    fits = ((name, fit) for name, fit in found.fit.items() if fit)
    return header, [[_MODELS[name], *cells(fit), *cells(held_out.get(name))] for name, fit in fits]


def held_out_table(scores: Sequence[HeldOut]) -> Table:
    """Each learner's scores on held-out rows, with the accuracy's standard error."""
    rows = [
        [
            row.learner,
            f"{row.accuracy:.1%} ± {100 * row.standard_error:.1f}",
            percent(row.equilibrium_rows),
            percent(row.equilibrium_profiles),
        ]
        for row in scores
    ]
    return ["learner", "best responses", "rows that are equilibria", "profiles that are"], rows


def ranking(found: Assessment) -> dict[str, float]:
    """Each model's accuracy as shown, held out where that is known: the tree, then the best."""
    fits = found.held_out or found.fit
    scores = {name: round(fit.accuracy, 3) for name, fit in fits.items() if fit}
    order = sorted(scores, key=lambda name: (name != "tree", -scores[name]))
    return {_MODELS[name]: scores[name] for name in order}


def fit_verdict(found: Assessment) -> str:
    """Where the tree stands."""
    (_, tree), *rivals = ranking(found).items()
    sides = {
        "beats": [name for name, score in rivals if score < tree],
        "equals": [name for name, score in rivals if score == tree],
        "trails": [name for name, score in rivals if score > tree],
    }
    standing = "; it ".join(f"{verb} {listing(names)}" for verb, names in sides.items() if names)
    if found.held_out:
        return f"On held-out choices ({found.folds} folds, {found.learner}) the tree {standing}."
    return f"In sample, which favours models with parameters for each vote, the tree {standing}."


def realism_sentences(found: Realism) -> list[str]:
    """The share of rows that are equilibria, and the likelihood."""
    rows = f"{percent(found.equilibrium_rows)} of the rows are equilibria"
    if found.log_likelihood is None:
        return [f"{rows}. The equilibria are too hard to count, so there is no likelihood."]
    return [
        f"{rows}, against {percent(found.equilibrium_profiles)} of all profiles of those present.",
        f"The log-likelihood of a row is {found.log_likelihood:.2f}, against "
        f"{found.uniform_log_likelihood:.2f} for coin flips and "
        f"{found.independent_log_likelihood:.2f} for players who act alone; higher is better.",
    ]


def trait_table(found: Realism) -> Table:
    """The data's traits beside those of the equilibria."""
    kinds = {"data": found.data, **_drawn(found)}
    columns = [traits.by_name() for traits in kinds.values()]
    rows = [[name, *(_decimal(own.get(name), 2) for own in columns)] for name in columns[0]]
    return ["trait", *kinds], rows


def realism_caution(found: Realism) -> str | None:
    """The caution for the first kind of draw that needs one."""
    cautions = (traits.caution(found.data, kind) for kind, traits in _drawn(found).items())
    return next(filter(None, cautions), None)


def faults(found: Assessment) -> list[str]:
    """What speaks against a game, with the worst last."""
    (_, tree), (rival, best), *_ = ranking(found).items()
    real, said = found.realism, []
    if found.held_out and best > tree:
        said.append(f"Held-out choices are predicted better by {rival} than by the tree.")
    if caution := realism_caution(real):
        said.append(caution)
    if real.log_likelihood is not None and real.log_likelihood < real.independent_log_likelihood:
        said.append(
            "Players who act alone explain whole rows better than the equilibria do, so do not "
            "read the game as a model of whole votes."
        )
    return said


def conclusions(learned: Result | Game, found: Assessment) -> list[str]:
    """The faults, of which losing to chance is the worst. Only a game with none is praised."""
    if isinstance(learned, Result) and learned.details.get("beats_chance") is False:
        return [*faults(found), "The game does not beat chance, so draw no conclusion from it."]
    return faults(found) or [f"In these traits the equilibria are within {FAR_APART} of the data."]


def _drawn(found: Realism) -> dict[str, Traits]:
    uniform = {"equilibria": found.equilibria} if found.equilibria else {}
    return uniform | {"ends of dynamics": found.dynamics}


def _decimal(value: float | None, digits: int) -> str:
    return "–" if value is None else f"{value:z.{digits}f}"
