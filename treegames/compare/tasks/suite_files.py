"""A suite as model files, with the known optima in MIPLIB's .solu format."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from treegames.compare.contenders import NATIVE, PRESOLVED, SEPARABILITY_MODELS, Contender, Limits
from treegames.compare.tasks.agm import AgmGames, AgmTraining
from treegames.compare.tasks.convex import FixedTree, LocalSubproblems
from treegames.compare.tasks.learning import Learning
from treegames.compare.tasks.separability import Separability
from treegames.compare.tasks.task import Task
from treegames.core.errors import InputError
from treegames.core.files import check_ours, make_folder_for, read_bytes, write_text
from treegames.learning.methods import learn
from treegames.models import FixedTreeModel, Formulation, LocalModel, TreeModel
from treegames.models.files.block_file import block_path, write_blocks
from treegames.models.files.export import check_export_path, export_model, write_with_names
from treegames.models.files.name_map import NameMap
from treegames.proofs.separability.question import Question
from treegames.reductions.separability.milp_file import export_separability

OPTIMA_FILE = "optima.solu"
PROVING_SECONDS = 60.0
"""For an instance whose value is not known beforehand."""

_MODEL_MARK = "treegames model: "
_ADVICE = "give -o another folder"

_log = logging.getLogger("treegames")


@dataclass(frozen=True)
class SuiteFile:
    """One model of a suite, and what is known of it.

    Attributes
    ----------
    verdict
        As in a .solu file: "opt" with the optimal `value`; "best" if the optimum is only known
        to be at most `value`; "inf" if it is infeasible; or "unkn".
    """

    path: Path
    verdict: str
    value: float | None = None
    relaxation: str | None = None

    def line(self) -> str:
        """Its line in the .solu file."""
        value = "" if self.value is None else f" {self.value:.10g}"
        return f"={self.verdict}= {self.path.stem}{value}\n"


@dataclass(frozen=True)
class SuiteWriter:
    """Writes tasks into a `folder`, as files that end in `suffix`, and .dec if `blocks`."""

    folder: Path
    suffix: str = ".mps"
    formulation: str | None = None
    units: str = "paper"
    blocks: bool = False

    def write(
        self, tasks: Sequence[Task[Any]], on_file: Callable[[SuiteFile], None] = lambda _: None
    ) -> list[SuiteFile]:
        """Write every model with its name map, and last of all the optima.

        A task whose model cannot be written is left out, unless all are. The optima of an earlier
        suite in the folder are kept, and no file that is not ours is replaced.
        """
        self._check(tasks)
        make_folder_for(self.folder / OPTIMA_FILE)
        optima = self._earlier_optima()
        for path in (path for task in tasks for path in self._paths(task)):
            check_ours(path, _MODEL_MARK, _ADVICE)
            check_export_path(path)
            if self.blocks:
                block_path(path)
        files: list[SuiteFile] = []
        for task in tasks:
            for file in self._files_of(task):
                files.append(file)
                on_file(file)
        if not files:
            raise InputError("every model of this suite is too large to write")
        optima |= {file.path.stem: file.line() for file in files}
        write_text(self.folder / OPTIMA_FILE, "".join(optima.values()))
        return files

    def _earlier_optima(self) -> dict[str, str]:
        """The lines by model. The format has no comments, so ours are known by their name maps."""
        path, lines = self.folder / OPTIMA_FILE, {}
        text = read_bytes(path).decode(errors="replace") if path.exists() else ""
        for line in text.splitlines():
            entry = re.fullmatch(r"=(?:(?:opt|best)= (.+) \S+|(?:inf|unkn)= (.+))", line)
            name = entry and (entry[1] or entry[2])
            if not name or not (self.folder / f"{name}.names.json").exists():
                raise InputError(
                    f"{path} is not from treegames, and would be lost; move it, or {_ADVICE}"
                )
            lines[name] = f"{line}\n"
        return lines

    def _check(self, tasks: Sequence[Task[Any]]) -> None:
        def has(*kinds: type) -> bool:
            return any(isinstance(task, kinds) for task in tasks)

        if self.formulation in SEPARABILITY_MODELS:
            if not has(Separability):
                raise InputError(f"{self.formulation} applies only to separability instances")
        elif self.formulation is not None:
            Formulation.parse(self.formulation)
            if not has(Learning):
                raise InputError("a formulation applies only to suites of whole learning problems")
        if self.blocks and not has(Learning, FixedTree):
            raise InputError("only the whole problem and a fixed tree have a block for each player")

    def _paths(self, task: Task[Any]) -> list[Path]:
        match task:
            case LocalSubproblems():
                names = [f"{task.name}-{at:02}" for at in range(len(task.subproblems))]
            case AgmTraining() | AgmGames():
                names = [f"{task.kind}-{task.name}"]
            case _:
                names = [task.name]
        return [self.folder / f"{name}{self.suffix}" for name in names]

    def _files_of(self, task: Task[Any]) -> Iterator[SuiteFile]:
        paths = self._paths(task)
        try:
            match task:
                case Learning():
                    name = None if self.formulation in SEPARABILITY_MODELS else self.formulation
                    whole = TreeModel(task.problem, name or task.formulation)
                    yield self._one(paths[0], whole, *_best_value(task))
                case FixedTree():
                    fixed = FixedTreeModel(task.problem, task.tree)
                    yield self._one(paths[0], fixed, task.optimum())
                case LocalSubproblems():
                    for path, one, value in zip(
                        paths, task.subproblems, task.optima(), strict=True
                    ):
                        model = LocalModel(task.problem, one.player, one.neighbours)
                        model.couple(one.coupling)
                        yield self._one(path, model, value)
                case Separability():
                    yield self._question(paths[0], task)
                case AgmTraining() | AgmGames():
                    yield self._agm(paths[0], task)
                case _:
                    raise InputError(f"{task.title} cannot be written as model files")
        except InputError as refusal:
            _log.warning("Left out: %s: %s.", task.name, refusal)

    def _one(
        self,
        path: Path,
        model: TreeModel | FixedTreeModel | LocalModel,
        value: float,
        proved: bool = True,
    ) -> SuiteFile:
        names = export_model(model, path, units=self.units)
        if self.blocks and not isinstance(model, LocalModel):
            write_blocks(path, names)
        verdict = "opt" if proved and not names.relaxation else "best"
        return SuiteFile(path, verdict, value / names.objective_unit, names.relaxation)

    def _question(self, path: Path, task: Separability) -> SuiteFile:
        question = Question.pose(task.instance)
        names = export_separability(question, path, presolve=self.formulation == PRESOLVED)
        if task.answer:
            return SuiteFile(path, "opt", 0.0, names.relaxation)
        # A relaxation of a no is infeasible too if the instance is reduced from a graph.
        exact = not names.relaxation or task.instance.meta.get("construction") == "complete"
        verdict = "inf" if task.answer is False and exact else "unkn"
        return SuiteFile(path, verdict, None, names.relaxation)

    def _agm(self, path: Path, task: AgmTraining | AgmGames) -> SuiteFile:
        model = task.model()
        names = NameMap(model=model.name, problem={}, read_options={}, data_checksum="", columns={})
        write_with_names(model, path, names, None)
        limits = Limits(seconds=PROVING_SECONDS, gap=1e-7)
        claim = task.solve(Contender("frank-wolfe", NATIVE), limits, seed=0)
        if claim.status != "optimal":
            return SuiteFile(path, "unkn")
        return SuiteFile(path, "opt", claim.bound)


def _best_value(task: Learning) -> tuple[float, bool]:
    """The best known objective, or else one that is found now, and whether it is optimal."""
    if task.best_known is not None:
        return task.best_known, task.known is not None
    result = learn(task.problem, method="exact", gap=1e-8, time_limit=PROVING_SECONDS)
    if result.status == "interrupted":
        raise KeyboardInterrupt
    return result.objective, result.gap is not None and result.gap <= 1e-6
