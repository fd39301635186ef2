"""The kinds of answer that `verify` takes. It is imported only when that runs."""

import math
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from treegames.analysis.verification import Check, Verification
from treegames.analysis.verification.claims import check_result, check_tree
from treegames.analysis.verification.derived import check_printed
from treegames.analysis.verification.separations import check_answer, check_no
from treegames.analysis.verification.settings import describe_problem
from treegames.analysis.verification.solutions import check_separating_solution, check_solution
from treegames.analysis.verification.verifying import Prover
from treegames.cli.options.problem import ProblemOptions
from treegames.cli.options.reading import ReadFlags
from treegames.core.arrays import Tree
from treegames.core.errors import InputError, NoAnswerError
from treegames.core.files import Json, parse_json
from treegames.core.monitor import Monitor
from treegames.core.objective import objective
from treegames.core.positions import index_edges
from treegames.core.problem import Problem
from treegames.core.text import listing
from treegames.instances.contents import read_text
from treegames.proofs.separability.question import Question
from treegames.proofs.separability.separation import SEPARATION_FORMAT, Separation
from treegames.result import RESULT_FORMAT, Result

if TYPE_CHECKING:
    from treegames.models.files.name_map import NameMap

_SOLUTION_SUFFIXES = {".sol", ".soln", ".solution", ".mst"}
_KEYS_OF_A_GRAPH = {"edges", "nodes", "directed", "multigraph", "graph"}


@dataclass(frozen=True)
class Checked:
    """A verification, with the problem and the tree that it is of."""

    verification: Verification
    problem: Problem | None = None
    tree: Tree = ()


@dataclass(frozen=True)
class Checking:
    """One run of `verify`: the answer at `path`, and how to read its data."""

    data: str
    path: Path
    posing: ProblemOptions
    reading: ReadFlags
    certificate: Path | None
    names: Path | None
    prover: Prover

    def run(self) -> Checked:
        """Recognise the answer, and check it."""
        path, text = self.path, read_text(self.path)
        document = parse_json(text, path) if text.lstrip().startswith("{") else {}
        stamp = document.get("format")
        kind = stamp.get("name") if isinstance(stamp, dict) else None
        if kind in (RESULT_FORMAT.name, SEPARATION_FORMAT.name):
            self._refuse_other_problem()
            return self._result(document) if kind == RESULT_FORMAT.name else self._answer(document)
        if self.certificate is not None:
            cause = "" if document else ", which does not start as a JSON object"
            raise InputError(f"a certificate goes with a result or a separation, not {path}{cause}")
        from treegames.models.files.solution_formats import is_solution

        has_suffix = _SOLUTION_SUFFIXES & {*map(str.lower, path.suffixes)}
        if self.names or "Vars" in document or has_suffix or is_solution(text):
            return self._solution(text)
        if kind != "treegames-game" and (unknown := sorted(document.keys() - _KEYS_OF_A_GRAPH)):
            found = f"is a {kind} file" if kind else f"holds {listing(unknown)}"
            raise InputError(
                f"{path} {found}, which verify cannot check; it takes a result, a separation, "
                "a solver's solution, or a tree alone"
            )
        return self._tree()

    def _refuse_other_problem(self) -> None:
        if self.posing != ProblemOptions():
            raise InputError(f"{self.path} states its own problem; leave out -C and the like")

    def _tree(self) -> Checked:
        from treegames.instances.graphs.named_edges import read_edges

        problem = self.posing.pose(self.reading.read(self.data))
        tree = index_edges(problem.data.roster, read_edges(self.path))
        posed = describe_problem(problem.data, problem.settings)
        return Checked(Verification((check_tree(problem, tree),), problem=posed), problem, tree)

    def _result(self, document: Json) -> Checked:
        with RESULT_FORMAT.decoding(document, self.path):
            saved_options = dict(document["read_options"])
        observations = self.reading.read(self.data, saved_options, document)
        try:
            result = Result.from_json(document, self.path)
        except InputError as error:  # such as edges that close a cycle
            return _failed("result", error)
        report = partial(Monitor(on_progress=self.prover.on_progress).report, "replayed nodes")
        prove = self.prover.prove_bound
        verification = check_result(observations, result, self.certificate, prove, report)
        if not verification.ok:
            return Checked(verification)
        newest = replace(result, multipliers=None, format_version=RESULT_FORMAT.version)
        checks = (*verification.checks, *check_printed(document, newest.to_json()))
        problem = Problem.from_settings(observations, result.problem)
        return Checked(replace(verification, checks=checks), problem, result.game.tree)

    def _answer(self, document: Json) -> Checked:
        with SEPARATION_FORMAT.decoding(document, self.path):
            instance = self.reading.read_instance(self.data, dict(document.get("read_options", {})))
        try:
            answer = Separation.from_json(document, self.path)
        except InputError as error:
            return _failed("answer", error)
        verification = check_answer(instance, answer, self.certificate, self.prover.prove_no)
        checks = (*verification.checks, *check_printed(document, answer.to_json()))
        return Checked(replace(verification, checks=checks))

    def _solution(self, text: str) -> Checked:
        from treegames.models.files.solution_file import find_names, read_outside_solution

        names = find_names(self.path, self.names)
        if names is not None and names.model == "separability":
            return self._separating_solution(text, names)
        learned = {"data_checksum": names.data_checksum} if names else None
        observations = self.reading.read(self.data, names.read_options if names else None, learned)
        if names is not None:
            if names.data_checksum != observations.checksum:
                return _failed("data", "the model is of other data")
            source = replace(observations.source, settings=names.problem)
            observations = replace(observations, source=source)
        problem = self.posing.pose(observations)
        try:
            solution = read_outside_solution(problem, self.path, self.names)
        except NoAnswerError as error:
            return _failed("solution", error)
        verification = check_solution(problem, solution, text, self.prover.prove_bound)
        return Checked(verification, problem, solution.game.tree)

    def _separating_solution(self, text: str, names: "NameMap") -> Checked:
        from treegames.models.files.solution_formats import parse_solution
        from treegames.reductions.separability.milp_file import game_on, shortfall

        self._refuse_other_problem()
        instance = self.reading.read_instance(self.data, names.read_options)
        question = Question.from_settings(instance, names.problem, "the name map's problem")
        if names.data_checksum != question.data.checksum:
            return _failed("data", "the model is of other data")
        try:
            values = parse_solution(text, str(self.path)).values
        except NoAnswerError:  # the solver found no game
            checks = [check_no(question, self.prover.prove_no)]
        else:
            if values.keys().isdisjoint(names.columns):
                raise InputError(f"{self.path} is for another model than its name map's")
            checks = check_separating_solution(question, names, values, shortfall, game_on)
        posed = describe_problem(question.data, question.settings)
        return Checked(Verification(tuple(checks), problem=posed))


def compare_with_optimum(checked: Checked, prover: Prover) -> tuple[Verification, Json]:
    """Solve the problem, and add how far the answer and its refitted tree are from the optimum."""
    from treegames.decomposition.fitting.subproblems import NativeSubproblems
    from treegames.learning.methods import learn

    problem, verification = checked.problem, checked.verification
    if problem is None:
        raise InputError("--exact measures a learned game or a tree, and this is neither")
    best = learn(problem, method="exact", **vars(prover))
    if best.status == "interrupted":
        raise KeyboardInterrupt
    if best.status != "optimal":
        raise NoAnswerError(
            f"the optimum was not proved in {prover.time_limit:g} s; it lies from "
            f"{best.lower_bound:.7g} to {best.objective:.7g}, and more --time-limit may settle it"
        )
    refitted = objective(problem, NativeSubproblems(problem).fit(checked.tree))
    value = refitted if verification.objective is None else verification.objective
    lowest = best.objective or math.inf
    excess, tree_excess = (max(0.0, found / lowest - 1) for found in (value, refitted))
    detail = (
        f"{best.objective:.9g}; this is {excess:.4%} above it, "
        f"and its tree with the best parameters {tree_excess:.4%}"
    )
    checks = (*verification.checks, Check("optimum", "passed", detail))
    distance = {
        "optimum": best.objective,
        "optimal_edges": best.edges,
        "excess": excess,
        "tree_excess": tree_excess,
    }
    return replace(verification, checks=checks, objective=value), distance


def _failed(claim: str, cause: object) -> Checked:
    return Checked(Verification((Check(claim, "failed", str(cause)),)))
