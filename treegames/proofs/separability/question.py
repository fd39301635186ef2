"""The decision problem: is there a tree, and a game on it, that separates the rows?"""

from dataclasses import dataclass
from numbers import Real

from treegames.core.data.context import MAX_MAGNITUDE
from treegames.core.data.observations import Observations
from treegames.core.errors import InputError
from treegames.core.files import Json
from treegames.core.game import Game
from treegames.core.rules import EdgeRules
from treegames.core.tree_space import TreeSpace
from treegames.instances.instance_file import Instance


@dataclass(frozen=True)
class Question:
    """Like a `Problem`, but the margin may be 0 and the rules may leave no tree.

    Attributes
    ----------
    fixed
        Given potentials, if any. Its one edge table stands for that of every pair.
    """

    data: Observations
    margin: float
    attractive: bool
    rules: EdgeRules
    fixed: Game | None

    @classmethod
    def pose(
        cls,
        source: Instance | Observations,
        margin: float | None = None,
        attractive: bool | None = None,
        rules: EdgeRules | None = None,
    ) -> "Question":
        """The question with the stored settings, except those that are given.

        An instance's `meta` is left behind, so that no method can see a stored answer.
        """
        if not isinstance(source, Instance | Observations):
            raise InputError(f"expected an Instance or Observations, not {type(source).__name__}")
        instance = source if isinstance(source, Instance) else Instance(source)
        data, stored = instance.data, instance.settings
        margin = stored.get("margin", 1 / data.n_players) if margin is None else margin
        if not isinstance(margin, Real) or not 0 <= float(margin) <= MAX_MAGNITUDE:
            raise InputError(f"the margin must be from 0 to {MAX_MAGNITUDE:g}, not {margin!r}")
        return cls(
            data,
            float(margin),
            stored.get("attractive", False) if attractive is None else attractive,
            (rules or EdgeRules(**stored.get("rules", {}))).named(data.roster),
            instance.fixed_game,
        )

    @classmethod
    def from_settings(cls, source: Instance | Observations, saved: Json, place: str) -> "Question":
        """The inverse of `settings`; `place` names them in errors."""
        try:
            others = {key: value for key, value in saved.items() if key != "rules"}
            return cls.pose(source, rules=EdgeRules(**saved["rules"]), **others)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{place} is corrupt: {error}") from error

    def __post_init__(self) -> None:
        data, fixed = self.data, self.fixed
        if not len(data.used_rows):
            raise InputError("no row has both an observed action and a positive weight")
        if fixed is None:
            return
        if (fixed.players, fixed.strategies) != (data.players, data.strategies):
            raise InputError("the fixed game and the rows have different players or strategies")
        if len(fixed.tree) != min(1, data.n_players - 1) or len(set(data.strategies)) > 1:
            raise InputError(
                "a fixed game has one edge, whose table every pair shares, so all players need "
                "the same strategies"
            )
        parts = data.context.parts() | fixed.mean_context.parts()
        if self.attractive or parts.keys() - {"bias"}:
            raise InputError("fixed parameters go with neither features nor --attractive")

    @property
    def settings(self) -> Json:
        """The margin and the rules, as files record them."""
        return {"margin": self.margin, "attractive": self.attractive, "rules": self.rules.to_json()}

    def trees(self) -> TreeSpace | str:
        """The allowed trees, or the reason why there plainly are none."""
        try:
            return TreeSpace(self.data.roster, self.rules)
        except InputError as obstacle:
            if not str(obstacle).startswith("no tree meets"):
                raise  # rules that are too large to resolve are no reason for a "no"
            return str(obstacle)
