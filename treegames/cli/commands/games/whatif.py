"""`treegames whatif`: replay a real vote with some members held."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from treegames.cli import console
from treegames.cli.options.actions import Hold, parse_actions
from treegames.cli.options.common import AsJson, Seed, with_option_groups
from treegames.cli.options.game import TIE, ResultPath, RowId, RowNumber, SavedGame, Tolerance
from treegames.cli.options.reading import ReadFlags
from treegames.cli.options.refits import RefitOptions, Resampling
from treegames.core.errors import InputError
from treegames.core.files import Json
from treegames.core.text import listing

if TYPE_CHECKING:
    from treegames.analysis import Response, Tally, WhatIf
    from treegames.core.data.roster import Roster
    from treegames.selection.confidence import SecondOpinions

_RUNS_IN_A_REFIT = 21
_OUTCOMES_SHOWN = 4


@with_option_groups
def whatif(
    result: ResultPath,
    data: Annotated[str, typer.Argument(metavar="DATA", help="The file with the vote.")],
    resampling: Resampling,
    refits: RefitOptions,
    reading: ReadFlags,
    id_: RowId = None,
    row: RowNumber = None,
    hold: Hold = None,
    threshold: Annotated[
        str | None,
        typer.Option(metavar="RULE", help="What it takes to pass: majority, 60 or 2/3, say."),
    ] = None,
    action: Annotated[
        str | None,
        typer.Option(
            "--for",
            metavar="ACTION",
            show_default="the one that means yes",
            help="The action that the threshold counts.",
        ),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=0, show_default="10, or all with --json", help="Switches to list."),
    ] = None,
    runs: Annotated[int, typer.Option(min=1, help="How many orders of moves to try.")] = 200,
    tolerance: Tolerance = TIE,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Start from a real vote, hold some members, and see who follows and whether it passes."""
    from treegames.analysis import what_if
    from treegames.core.data.observations import MISSING
    from treegames.selection.confidence import second_opinions

    if action is not None and threshold is None:
        raise InputError("--for goes with --threshold")
    saved = SavedGame.load(result)
    roster, vote = saved.game.roster, saved.read_row(data, reading, id_, row)
    present = vote.actions[0] != MISSING
    question = partial(
        what_if,
        vote=vote,
        held=parse_actions(roster, hold, in_groups=present),
        threshold=threshold,
        action=action,
        rank=limit != 0,
        seed=seed,
        tolerance=tolerance,
    )
    found, opinions = question(saved.game, runs=runs), None
    if resampling.bootstrap and (rows := saved.own_rows(data, reading)) and saved.result:
        brief = partial(question, runs=min(runs, _RUNS_IN_A_REFIT))
        with refits.running(rows, time_limit=resampling.time_limit) as how:
            opinions = second_opinions(
                saved.result, rows, brief, resampling.bootstrap, seed=seed, **how
            )
        saved = saved.checked(rows, seed)
    answer = _Answer(roster, found, opinions, is_unconfirmed=bool(saved.result and not opinions))
    source = vote.source
    title = next(iter(source.row_titles), None) or None
    saved.lead(as_json)
    if as_json:
        absent = [name for name, came in zip(roster.players, present, strict=True) if not came]
        about = {"id": next(iter(source.row_ids), None), "title": title, "absent": absent}
        saved.print_json(about | answer.document(limit))
        return
    name = f"{source.id_column} {source.row_ids[0]}" if source.row_ids else f"row {row}"
    if title:
        console.say(title)
    console.say(f"As it was ({name}): {_in_words(roster, found.before)}.")
    answer.say(10 if limit is None else limit)


def _counts(roster: "Roster", tally: "Tally") -> str:
    counts = ((n, roster.word(label)) for label, n in reversed(tally.counts.items()))
    return ", ".join(f"{n} {'' if word[:1].isalpha() else 'for '}{word}" for n, word in counts)


def _in_words(roster: "Roster", tally: "Tally") -> str:
    verdict = f"; {'passes' if tally.passes else 'fails'}, with {tally.needed} needed"
    return _counts(roster, tally) + verdict * (tally.passes is not None)


@dataclass(frozen=True)
class _Answer:
    """What the game says, beside what its refits say."""

    roster: "Roster"
    found: "WhatIf"
    opinions: "SecondOpinions | None"
    is_unconfirmed: bool

    def _decisive(self) -> list[str] | None:
        """Whose switch changes the result, in the game and in most refits; None if unknown."""
        found, opinions = self.found, self.opinions
        if self.is_unconfirmed or found.before.passes is None or not found.switches:
            return None
        crossing = [switch for switch in found.switches if switch.mostly_crosses]
        sure = [s for s in crossing if opinions is None or opinions.support(s).crossed > 0.5]
        return list(dict.fromkeys(name for switch in sure for name in switch.held))

    def document(self, limit: int | None) -> Json:
        found, opinions = self.found, self.opinions

        def entry(response: "Response") -> Json:
            support = opinions and asdict(opinions.support(response))
            return asdict(response) | {"followers": response.followers, "support": support}

        outcomes = opinions.outcomes() if opinions else ()
        return {
            "unexplained": found.unexplained,
            "before": asdict(found.before),
            "after": entry(found.after),
            "refits": len(opinions.answers) if opinions else 0,
            "outcomes": [{"tally": asdict(tally), "share": share} for tally, share in outcomes],
            "decisive": self._decisive(),
            "switches": list(map(entry, found.switches[:limit])),
        }

    def say(self, limit: int) -> None:
        found, shown = self.found, self.roster.shown
        if self.opinions:
            refits = len(self.opinions.answers)
            console.say(f"In brackets is the share of {refits:,} bootstrap refits that agree.")
        if found.after.held:
            self._say_response(found.after)
        if found.unexplained:
            who = listing(map(shown, found.unexplained))
            console.say(
                f"The game does not explain the choice of {who}; each is taken to have had just "
                "enough reason for it."
            )
        if found.switches:
            self._say_switches(found.switches[:limit])
        if (decisive := self._decisive()) is not None:
            proviso = ", in most refits too" if self.opinions else ""
            who = listing(map(shown, decisive)) or "nobody"
            console.say(f"Who could change the result alone{proviso}: {who}.")
        if self.is_unconfirmed:
            console.say("No refits confirm any of this, so nobody is named as decisive.")
        console.say("Who follows is what the game implies; its edges are patterns, not influence.")

    def _backing(self, response: "Response") -> tuple[str, str, dict[str, str]]:
        """What follows its tally, its crossing and each follower: a share of refits, or nothing."""
        if self.opinions is None:
            return "", "", defaultdict(str)
        support = self.opinions.support(response)
        crossed = support.crossed if response.mostly_crosses else 1 - support.crossed
        moves = {name: f" [{share:.0%}]" for name, share in support.moves.items()}
        return f" [{support.tally:.0%}]", f" [{crossed:.0%}]", moves

    def _say_response(self, after: "Response") -> None:
        roster, shown = self.roster, self.roster.shown
        tally, crossed, moves = self._backing(after)
        held = listing(f"{shown(name)} at {roster.word(a)}" for name, a in after.held.items())
        console.say(f"With {held}: {_in_words(roster, after.tally)}{tally}.")
        if after.frequency < 1:
            console.say(f"That is the commonest outcome, in {after.frequency:.0%} of the runs.")
        outcomes = self.opinions.outcomes() if self.opinions else []
        for other, share in [pair for pair in outcomes if pair[0] != after.tally][:_OUTCOMES_SHOWN]:
            console.say(f"  Other refits: {_in_words(roster, other)} [{share:.0%}].")
        movers = [
            f"{shown(move.player)} to {roster.word(move.after)}"
            + f" in {move.share:.0%} of the runs" * (move.share < 1)
            + moves[move.player]
            for move in after.moves
        ]
        console.say(f"Who follows: {', '.join(movers) or 'nobody'}.")
        if after.crossed is not None:
            how = "crossed" if after.mostly_crosses else "not crossed"
            runs = "" if after.crossed in (0, 1) else " in most runs"
            console.say(f"The threshold is {how}{runs}{crossed}.")

    def _say_switches(self, switches: "Sequence[Response]") -> None:
        roster, shown, rows = self.roster, self.roster.shown, []
        judged = self.found.before.passes is not None
        for switch in switches:
            tally, crossed, moves = self._backing(switch)
            ((name, label),) = switch.held.items()
            cells = [f"{shown(name)} to {roster.word(label)}", f"{switch.followers:.3g}"]
            crosses = [("yes" if switch.mostly_crosses else "no") + crossed] * judged
            who = listing((shown(move.player) + moves[move.player] for move in switch.moves), 4)
            rows.append([*cells, _counts(roster, switch.tally) + tally, *crosses, who])
        console.say("", f"What one {'more ' * bool(self.found.after.held)}switch would set off:")
        header = ["switch", "followers", "tally", *["crosses"] * judged, "who follows"]
        console.print_table(header, rows, "lr")
        console.say()
