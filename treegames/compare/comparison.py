"""A finished comparison, in every form that it is shown or saved."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from treegames.compare.checking import Row
from treegames.compare.output import markup, tables
from treegames.compare.output.statistics import grouped, standings
from treegames.compare.output.tables import Table, failure_table, tables_of
from treegames.compare.tasks.task import Task
from treegames.core import files
from treegames.core.files import SEAL, Format, Json, PathLike, check_ours, sealed, write_text
from treegames.core.text import csv_text

COMPARISON_FORMAT = Format("treegames-comparison", 2)
FILES = {
    "runs.csv": "kind,instance,contender,method,",
    "summary.csv": "kind,contender,runs,solved,",
    "tables.md": SEAL,
    "tables.tex": SEAL,
    "report.html": SEAL,
}
"""Each file that a comparison is saved as, and the text by which it is known to be ours."""

_CHECKSUMS = ".treegames-checksums"
_WORK = (
    *("root_bound", "nodes", "cuts", "seconds", "processor_seconds"),
    *("build_seconds", "solve_seconds", "variables", "constraints", "nonzeros"),
)


@dataclass(frozen=True)
class Comparison:
    """Checked rows, and the shift in seconds for their geometric means."""

    rows: Sequence[Row]
    shift: float

    @property
    def kinds(self) -> dict[str, list[Row]]:
        """The rows of each kind of task. Different kinds are never averaged together."""
        return grouped(self.rows, lambda row: row.run.task.kind)

    def tables(self) -> list[Table]:
        """For each kind of task, summaries and results by instance, with heuristics apart."""
        return [table for rows in self.kinds.values() for table in tables_of(rows, self.shift)]

    def failures(self) -> list[str]:
        """Why runs failed, a sentence for each cause, with wrong answers first."""
        return [
            f"{status.capitalize()}: {contender} on {instances}: {cause}"
            for status, contender, instances, cause in failure_table(self.rows).rows
        ]

    def improvements(self) -> list[str]:
        """A sentence for each instance on which a run beat the best known value."""
        better = (row for row in self.rows if row.beats_best_known)
        sentences = []
        for name, rows in grouped(better, lambda row: row.run.task.name).items():
            best = min(rows, key=lambda row: row.outcome.objective or 0.0)
            task = best.run.task
            what = "best known value" if task.known is None else "supposed optimum"
            sentences.append(
                f"New best: {best.run.contender.label} reached {best.outcome.objective:.9g} on "
                f"{name}, below the {what} of {task.best_known:.9g}. Its tree is in runs.csv."
            )
        return sentences

    def notes(self) -> list[str]:
        """All that goes under the tables: improvements, failures and conditions."""
        return self.improvements() + self.failures() + self.conditions()

    def conditions(self) -> list[str]:
        """The limits, hardware and versions, a sentence each."""
        limits = (
            f"Each run had {one.seconds:g} s, {one.megabytes:,.0f} MB and {one.threads} "
            f"thread{'s' * (one.threads > 1)} to reach a gap of {one.gap:g}."
            for one in dict.fromkeys(row.run.limits for row in self.rows)
        )
        machines = dict.fromkeys(row.outcome.hardware for row in self.rows)
        versions = dict.fromkeys(
            f"{name} {version}"
            for row in self.rows
            for name, version in row.outcome.versions.items()
        )
        return [*limits, f"Hardware: {'; '.join(machines)}.", f"Versions: {', '.join(versions)}."]

    def records(self) -> list[Json]:
        """One flat record a run, as `pandas.DataFrame` takes them."""
        return [_record(row) for row in self.rows]

    def summary(self) -> list[Json]:
        """One flat record for each kind of task and contender."""
        return [
            {"kind": kind}
            | asdict(standing)
            | {"contender": standing.contender.label, "shift": self.shift}
            for kind, rows in self.kinds.items()
            for standing in standings(rows, self.shift)
        ]

    def to_json(self) -> Json:
        """What `--json` prints."""
        return COMPARISON_FORMAT.stamp() | {"summary": self.summary(), "rows": self.records()}

    def save(self, folder: PathLike) -> None:
        """Write the CSV, Markdown, LaTeX and HTML files, and each plot as a PDF.

        Nothing is written if that would replace a file that is not ours, or one that was edited.
        """
        check_folder(folder, (row.run.task for row in self.rows))
        runs, summary, markdown, latex, page = (Path(folder) / name for name in FILES)
        for path, text in {runs: _csv(self.records()), summary: _csv(self.summary())}.items():
            files.write_unsealed(path, text, Path(folder, _CHECKSUMS))
        content = self.tables(), self.notes()
        write_text(markdown, sealed(markup.markdown(*content), "\n<!-- ", " -->"))
        write_text(latex, sealed(markup.latex(*content), "% "))
        self._write_page(page)

    def _write_page(self, path: Path) -> None:
        """The page needs no other file. The PDFs beside it are for use in a paper."""
        from treegames.compare.output.plots import plots  # matplotlib is slow to load
        from treegames.report.figures import inline_svg, save_figure
        from treegames.report.page import render_page

        drawn = {kind: plots(rows, self.shift) for kind, rows in self.kinds.items()}
        page = render_page(
            Path(tables.__file__).with_name("comparison.html"),
            title="Solver comparison",
            comparison=self,
            tables=tables,
            plots={kind: [(one, inline_svg(one.figure)) for one in drawn[kind]] for kind in drawn},
        )
        write_text(path, page)
        for kind, own in drawn.items():
            for plot in own:
                save_figure(plot.figure, path.with_name(f"{kind}-{plot.name}.pdf"))


def check_folder(folder: PathLike, tasks: Iterable[Task[Any]]) -> None:
    """Refuse a folder in which saving a comparison of these tasks would replace a user's file."""
    plots = {
        f"{task.kind}-{plot}.pdf": "/Creator (treegames)"
        for task in tasks
        for plot in (
            *("profile", "gap", "primal-gap"),
            *(f"{name}-{dimension}" for name in ("scaling", "memory") for dimension in task.size),
        )
    }
    for name, mark in (FILES | plots).items():
        checksums = Path(folder, _CHECKSUMS) if name.endswith(".csv") else None
        check_ours(Path(folder, name), mark, "give -o another folder", checksums)


def _record(row: Row) -> Json:
    run, outcome = row.run, row.outcome
    return {
        "kind": run.task.kind,
        "instance": run.task.name,
        "contender": run.contender.label,
        **asdict(run.contender),
        "seed": run.seed,
        "status": row.verdict,
        **{name: getattr(outcome, name) for name in ("objective", "bound", "gap", "claimed_bound")},
        "solved": outcome.solved,
        "excess": row.excess,
        "root_gap": row.root_gap,
        "best_known": run.task.best_known,
        "beats_best_known": row.beats_best_known,
        "seconds_to_best": outcome.seconds_to_best,
        "primal_integral": row.primal_integral,
        **{name: getattr(outcome, name) for name in _WORK},
        "peak_megabytes": outcome.megabytes,
        "message": outcome.message,
        "traceback": outcome.traceback,
        "size": run.task.size,
        "time_limit": run.limits.seconds,
        "memory_limit": run.limits.megabytes,
        "threads": run.limits.threads,
        "target_gap": run.limits.gap,
        "checksum": run.task.checksum,
        "hardware": outcome.hardware,
        "versions": outcome.versions,
        "tree": [list(edge) for edge in outcome.tree] or None,
    }


def _csv(records: Sequence[Json]) -> str:
    def cell(value: object) -> object:
        if isinstance(value, dict):
            return " ".join(f"{name}={entry}" for name, entry in value.items())
        return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value

    return csv_text(list(records[0]), [list(map(cell, record.values())) for record in records])
