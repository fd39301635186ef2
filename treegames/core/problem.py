"""The learning problem: data, the objective's constants, and the rules on the tree."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

from treegames.core.data.observations import Observations
from treegames.core.errors import InputError, require_choice
from treegames.core.files import Json
from treegames.core.rules import EdgeRules
from treegames.core.tree_space import TreeSpace

Slack: TypeAlias = Literal["row", "shared"]

SMALLEST_CONSTANT, LARGEST_CONSTANT = 1e-9, 1e9


@dataclass(frozen=True, init=False)
class Problem:
    """Find the tree and the parameters that minimise `treegames.objective`.

    Attributes
    ----------
    data
        The observations.
    C
        The weight of the hinge terms against the ridge.
    margin
        e, by which an observed action should beat each deviation; 1/players by default.
    slack
        "row" gives each row and player its own slack; "shared" gives each player one.
    attractive
        Whether edges between players with the same strategies must reward agreement.
    rules
        Restrictions on the tree.
    """

    data: Observations
    C: float
    margin: float
    slack: Slack
    attractive: bool
    rules: EdgeRules

    def __init__(
        self,
        data: Observations,
        C: float = 10.0,
        margin: float | None = None,
        slack: Slack = "row",
        attractive: bool = False,
        rules: EdgeRules | None = None,
    ) -> None:
        if data.n_players < 2:
            raise InputError(f"a game needs at least 2 players, and there is {data.n_players}")
        if not len(data.used_rows):
            raise InputError("no row has both an observed action and a positive weight")
        require_choice("slack", slack, get_args(Slack))
        vars(self).update(
            data=data,
            C=_positive("C", C),
            margin=_positive("the margin", 1 / data.n_players if margin is None else margin),
            slack=slack,
            attractive=bool(attractive),
            rules=(rules or EdgeRules()).named(data.roster),
        )
        _ = self.trees  # impossible rules are refused here, not in the middle of a method

    @classmethod
    def pose(cls, data: Observations, **given: Any) -> "Problem":
        """The problem with the settings stored in `data`, except those given and not None."""
        settings = data.source.settings | {k: v for k, v in given.items() if v is not None}
        return cls.from_settings(data, settings)

    @classmethod
    def from_settings(cls, data: Observations, settings: Json) -> "Problem":
        """The inverse of `settings`; entries left out take their defaults."""
        if isinstance(settings.get("rules"), dict):
            settings = settings | {"rules": EdgeRules(**settings["rules"])}
        return cls(data, **settings)

    @property
    def settings(self) -> Json:
        """Everything but the data, as JSON values."""
        return {
            "C": self.C,
            "margin": self.margin,
            "slack": self.slack,
            "attractive": self.attractive,
            "rules": self.rules.to_json(),
        }

    @property
    def n_players(self) -> int:
        """The number of players."""
        return self.data.n_players

    @cached_property
    def trees(self) -> TreeSpace:
        """The edge rules by player position."""
        return TreeSpace(self.data.roster, self.rules)

    @property
    def unit_cost(self) -> float:
        """C' = C/(n·e), the cost of slack in margin-1 units.

        Solvers work on θ/e and b/e, where the margin is 1 and they behave best. The objective
        there is J/e², with a cost of C'·weight/M for a row's slack, or C' for a shared one.
        """
        return self.C / (self.n_players * self.margin)

    def attraction_pairs(self, i: int, j: int) -> list[tuple[int, int]]:
        """The (a, b) for which edge ij needs θ(a,a) + θ(b,b) ≥ θ(a,b) + θ(b,a), per feature."""
        roster = self.data.roster
        if self.attractive and roster.share_strategies(i, j):
            return list(combinations(range(roster.counts[i]), 2))
        return []


def _positive(name: str, value: object) -> float:
    if not isinstance(value, Real) or not SMALLEST_CONSTANT <= float(value) <= LARGEST_CONSTANT:
        raise InputError(
            f"{name} must be a positive number from {SMALLEST_CONSTANT:g} to "
            f"{LARGEST_CONSTANT:g}, not {value!r}"
        )
    return float(value)
