"""The library's records: checking one, and improving on one."""

import math
from dataclasses import replace
from fractions import Fraction

from treegames import __version__
from treegames.analysis.verification import Check, Verification
from treegames.analysis.verification.bounds import Proved, prove_anew
from treegames.analysis.verification.claims import check_result, check_tree
from treegames.analysis.verification.verdicts import check_number
from treegames.analysis.verification.verifying import Prover, proved_bound
from treegames.core.arrays import Tree
from treegames.core.errors import InputError, NoAnswerError
from treegames.core.feasibility import exactly_feasible
from treegames.core.files import PathLike
from treegames.core.game import Game
from treegames.core.positions import edge_positions
from treegames.core.problem import Problem
from treegames.instances import Instance, library
from treegames.instances.library import Entry
from treegames.proofs.objective import exact_objective
from treegames.result import Result

SETTLED_GAP = 1e-6
"""An entry with a wider gap is open. A record counts as beaten by more than this."""


def check_entry(entry: Entry, instance: Instance, prover: Prover) -> Verification:
    """Check an entry's tree and bound. A certificate that does not ship is made again."""
    if entry.task == "separability":
        return Verification((_check_on_graph(entry, instance),))
    assert entry.tree and entry.objective is not None and entry.lower_bound is not None
    problem = Problem.pose(instance.data)
    tree = edge_positions(problem, entry.tree)
    game, value = _fitted(problem, tree)
    checks = [check_tree(problem, tree), check_number("objective", entry.objective, value)]
    if "construction" in instance.meta:
        return Verification((*checks, _check_on_graph(entry, instance)), value)
    if entry.certificate is None:
        claimed = Fraction(entry.lower_bound)
        made, proved = prove_anew(problem, claimed, game, prover.prove_bound, lambda _: None)
    else:
        bound = Fraction(proved_bound(problem, entry.certificate))
        made, proved = [], Proved(bound, cause="its certificate gives no more")
    checks += [*made, proved.check("lower bound", entry.lower_bound)]
    return Verification(tuple(checks), value, float(proved.bound))


def _fitted(problem: Problem, tree: Tree) -> tuple[Game, float]:
    """A record's value is that of its tree at the best parameters, in exact arithmetic."""
    from treegames.decomposition.fitting.subproblems import NativeSubproblems  # it loads numba

    game = exactly_feasible(problem, NativeSubproblems(problem).fit(tree))
    return game, float(exact_objective(problem, game))


def _check_on_graph(entry: Entry, instance: Instance) -> Check:
    """A reduced instance's answer or bound follows from its graph's, by the construction."""
    import treegames.reductions as reductions  # it loads Pyomo

    graph, degree = reductions.graph_of(instance), instance.meta["degree"]
    if entry.separable:
        game = reductions.tree_to_game(instance, entry.tree or ())
        flaw = reductions.check_separation(instance, game)
        return Check.that("separable", not flaw, flaw or "its tree's game keeps every inequality")
    if (entry.lower_bound or float("inf")) <= reductions.learning_bound(graph, True):
        return Check("lower bound", "passed", "the construction gives it for any such graph")
    is_no = reductions.bounded_degree_tree(graph, degree, method="dynamic") is None
    holds = is_no and (entry.lower_bound or 0) <= reductions.learning_bound(graph, False)
    detail = f"by dynamic programming, its graph has {'no' if is_no else 'a'} tree of that degree"
    return Check.that("lower bound" if entry.lower_bound else "not separable", holds, detail)


def _improvements(entry: Entry, objective: float, bound: float | None) -> dict[str, float]:
    """Those of the two values that beat the record, by their fields' names."""
    assert entry.objective is not None and entry.lower_bound is not None
    room, better = SETTLED_GAP * entry.objective, {}
    if objective < entry.objective - room:
        better["objective"] = objective
    settles = entry.grade == "open" and (bound or 0) >= entry.objective - room
    if bound is not None and (bound > entry.lower_bound + room or settles):
        better["lower_bound"] = bound
    return better


def against_record(problem: Problem, tree: Tree, bound: float | None = None) -> list[str]:
    """For a library instance, sentences that say so, and whether a tree or a bound beats it."""
    entry = library.recognise(Instance(problem.data, problem.settings))
    if entry is None or entry.task != "learning" or problem.trees.flaw(tree):
        return []
    sentences = [
        f"This is the library's {entry.name}. Its record is an objective of "
        f"{entry.objective:.9g} and a lower bound of {entry.lower_bound:.9g}."
    ]
    value = _fitted(problem, tree)[1] if entry.grade == "open" else math.inf
    if better := _improvements(entry, value, bound):
        what = " and ".join("tree" if key == "objective" else "bound" for key in better)
        command = f"treegames library {entry.name} --improve FILE -o entry.json"
        sentences.append(f"New record: this has a better {what}. To contribute it, run")
        sentences.append(f"    {command}{' --source VOTES' * bool(entry.recipe)}")
    return sentences


def improved_entry(
    entry: Entry, instance: Instance, result: Result, certificate: PathLike | None, prover: Prover
) -> Entry:
    """The entry with the better tree, bound or both of a result, once those are checked."""
    if entry.task != "learning":
        raise InputError(f"{entry.name} has its answer, so there is nothing to improve")
    is_for_entry = library.recognise(Instance(instance.data, result.problem)) == entry
    if not is_for_entry or result.data_checksum != entry.data_checksum or result.model_changes:
        raise InputError(f"the result is for other data or settings than those of {entry.name}")
    problem = Problem.pose(instance.data)
    if flaw := problem.trees.flaw(result.game.tree):
        raise NoAnswerError(f"the result's tree is not allowed: {flaw}")
    game, value = _fitted(problem, result.game.tree)
    better = _improvements(entry, value, result.lower_bound)
    if not better:
        raise NoAnswerError(f"the result improves on neither value of {entry.name}")
    run = {"version": __version__, "seconds": round(result.seconds, 3)}
    if "objective" in better:
        how = {"objective": {"by": f"the method {result.method}"} | run}
        tree = list(map(list, game.edges))
        entry = replace(entry, objective=value, tree=tree, established=entry.established | how)
    if "lower_bound" in better:
        checked = check_result(
            problem.data, result, certificate, prover.prove_bound, lambda _: None
        )
        for check in checked.checks:
            if check.verdict in ("failed", "unproved"):
                raise NoAnswerError(f"the result's {check.claim} did not pass: {check.detail}")
        how = {"lower_bound": {"by": "a replayed certificate"} | run}
        bound = min(better["lower_bound"], checked.checked_bound or 0.0)
        entry = replace(entry, lower_bound=bound, established=entry.established | how)
    is_newly_settled = entry.grade == "open" and (entry.gap or 0) <= SETTLED_GAP
    return replace(entry, grade="hard") if is_newly_settled else entry
