"""A result in plain words."""

from decimal import Context, Decimal

from treegames.core.game import Game
from treegames.core.positions import index_edges
from treegames.core.text import counted, listing
from treegames.result import FOR_ITS_MODEL, Result
from treegames.selection.saved import findings, reading_details

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_ENDINGS = {
    "feasible": "The method ran to its end",
    "time_limit": "The time limit ended the run",
    "interrupted": "The run was interrupted",
}


def large_number(count: int) -> str:
    """A count in full up to a billion, and as 1.2 × 10¹⁵ beyond."""
    if count < 10**9:
        return f"{count:,}"
    digits, power = f"{Decimal(count):.1e}".split("e+")
    return f"{digits} × 10{power.translate(_SUPERSCRIPTS)}"


def percent(share: float | None) -> str:
    """A share as a percentage that stays readable when it is tiny."""
    if share is None:
        return "–"
    if 0 < share < 1e-5:
        return f"1 in {large_number(int(Context(prec=2).divide(1, Decimal(share))))}"
    return f"{100 * share:.2g}%" if 0 < share < 0.001 else f"{share:.1%}"


def warnings_about(learned: Result | Game) -> list[str]:
    """The sentences with which every output about this game leads."""
    if isinstance(learned, Game):
        return []
    sentences = []
    if learned.details.get("beats_chance") is False:
        sentences.append(
            f"This game does not beat chance: {_chance_scores(learned)}. "
            "Do not read its edges as findings."
        )
    if learned.model_changes:
        sentences.append(
            f"The model had constraints of its own ({listing(learned.model_changes)}), so the "
            "status and the bound hold for that model, and not for all trees."
        )
    return sentences


def chance_verdict(result: Result) -> str | None:
    """Yes or no, with the scores."""
    if "beats_chance" not in result.details:
        return None
    if (verdict := result.details["beats_chance"]) is None:
        return "not tested, for lack of time or rows"
    return f"yes: {_chance_scores(result)}" if verdict else "no"


def _chance_scores(result: Result) -> str:
    if (test := findings(result).chance_test) is None:
        return "on held-out rows, trees do no better than independent players"
    scores = (
        f"on {counted(test.rows, 'held-out row')}, trees get {test.accuracy:.0%} of the choices "
        f"right and independent players {test.independent_accuracy:.0%}"
    )
    is_narrow = not test.beats_chance and test.accuracy > test.independent_accuracy
    return scores + ", a lead that could be luck" * is_narrow


def ties(result: Result) -> str | None:
    """How another tree that fits as well differs, if one is known."""
    if not (edges := findings(result).tied_tree):
        return None
    own, other = set(result.game.tree), set(index_edges(result.game.roster, edges))
    names = result.game.roster.shown_names
    new, old = (
        listing((f"{names[i]}–{names[j]}" for i, j in sorted(part)), 3)
        for part in (other - own, own - other)
    )
    return f"other trees tie with this one, such as that with {new} in place of {old}"


def own_objective(result: Result) -> str | None:
    """The value and the bound of an objective that the model's user changed."""
    if "objective" not in result.model_changes:
        return None
    with reading_details(result) as details:
        value, bound = f"{details['model_objective']:.9g}", details["model_bound"]
        return value if bound is None else f"{value}, with a bound of {bound:.9g}"


def standing(result: Result) -> str:
    """The status in a word or two: "within 2%" where a run took such a gap for optimal."""
    return result.optimality if result.status == "optimal" else result.status.replace("_", " ")


def proof_status(result: Result) -> str:
    """What is proved about the tree, and what is not."""
    trees = "tree of this model" if result.model_changes else "allowed tree"
    words = standing(result).removesuffix(FOR_ITS_MODEL)
    if words == "optimal":
        return f"Proved best: no {trees} has a better objective, up to the gap shown."
    if result.status == "optimal":
        return f"The objective is {words} of the best that any {trees} has."
    ending = _ENDINGS[result.status]
    if result.gap is None:
        return f"{ending} with no lower bound, so a better tree may exist."
    return (
        f"{ending} without proving this tree the best. No {trees} can have an objective "
        f"more than {result.gap:.2%} lower."
    )
