"""`treegames structured fit | predict | evaluate`: label the nodes of chains and trees."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from treegames.cli import console
from treegames.cli.options.common import AsJson, Jobs, Seed, with_option_groups
from treegames.cli.options.outputs import check_outputs, output_flag
from treegames.cli.options.reading import reading_files
from treegames.core.errors import InputError, require_choice
from treegames.core.files import Json, write_text
from treegames.core.monitor import Monitor
from treegames.core.text import csv_text

if TYPE_CHECKING:
    from treegames.core.arrays import Label
    from treegames.instances.labelled import Corpus, Recipe
    from treegames.structured.base import StructuredEstimator
    from treegames.structured.losses import Loss

Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A table of nodes, CoNLL-U or bracketed trees.")
]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that fit wrote.")]
Decoder = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="auto, which suits the loss; map; minimax (AGM) or mbr (CRF)."
    ),
]


@dataclass(frozen=True)
class FileFlags:
    """How to open the data."""

    sheet: Annotated[
        str | None, typer.Option(help="The sheet of a workbook, or the file in a zip archive.")
    ] = None
    encoding: Annotated[str | None, typer.Option(help="The encoding of every text file.")] = None
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=NAME",
            help="The example, node, parent or weight column; empty for none. Repeatable.",
        ),
    ] = None

    around = staticmethod(reading_files)

    def read(self, path: str, recipe: "Recipe", labels: "list[Label]") -> "Corpus":
        """Read examples, and print the reader's notes."""
        from treegames.instances.labelled import read_corpus

        columns = dict(recipe.columns)
        for given in self.column or ():
            role, equals, name = (part.strip() for part in given.partition("="))
            if not equals:
                raise InputError(f"--column takes ROLE=NAME, such as example=word, not {given!r}")
            columns[role] = name
        recipe = replace(recipe, columns=columns)
        corpus = read_corpus(path, recipe, labels=labels, sheet=self.sheet, encoding=self.encoding)
        console.note(*corpus.notes)
        return corpus


@dataclass(frozen=True)
class RecipeFlags:
    """What in the data is a label, and what a feature."""

    format: Annotated[
        str | None,
        typer.Option(metavar="table|conllu|brackets", show_default="by content", help="Of DATA."),
    ] = None
    target: Annotated[
        str | None,
        typer.Option(help="The table's label column; in CoNLL-U roles, upos, xpos or deprel."),
    ] = None
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Not a feature. Repeatable.")
    ] = None
    text: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Hash this as text. Repeatable.")
    ] = None

    def recipe(self) -> "Recipe":
        """The recipe that these options begin."""
        from treegames.instances.labelled import Recipe

        ignore, text = self.ignore or (), self.text or ()
        return Recipe(format=self.format, target=self.target, ignore=ignore, text=text)


@dataclass(frozen=True)
class LossFlags:
    """What a mistake costs."""

    loss: Annotated[
        str | None, typer.Option(metavar="zero_one|absolute|squared", help="A named loss.")
    ] = None
    costs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A cost matrix: predictions down, true labels across."),
    ] = None

    def resolve(self, labels: "list[Label] | None") -> "tuple[Loss | None, list[Label] | None]":
        """The loss, if one is given, and its labels: these, or else those of the cost matrix."""
        from treegames.instances.labelled import read_costs
        from treegames.structured.losses import LOSSES, label_codes

        if self.costs is None:
            name = self.loss and self.loss.replace("-", "_")
            if name is not None:
                require_choice("loss", name, LOSSES)
            return name, labels
        if self.loss is not None:
            raise InputError("give --loss or --costs, not both")
        matrix, own = read_costs(self.costs)
        if own is None or labels is None:
            return matrix, labels or own
        order = label_codes(own, labels)
        return matrix[order][:, order], labels


@dataclass(frozen=True)
class ModelFlags:
    """The estimator and its settings."""

    model: Annotated[str, typer.Option(metavar="agm|crf|ssvm", help="The estimator.")] = "agm"
    labels: Annotated[
        str | None,
        typer.Option(metavar="A,B,C", help="All labels in order; ordinal losses on words need it."),
    ] = None
    l2: Annotated[
        float | None,
        typer.Option(show_default="by the examples and the loss", help="The weight of the ridge."),
    ] = None
    min_freq: Annotated[int, typer.Option(min=0, help="Drop features that fewer nodes have.")] = 0
    intercept: Annotated[bool, typer.Option(help="Add a constant feature.")] = True
    trainer: Annotated[
        str | None, typer.Option(metavar="frank_wolfe|subgradient|qp", help="How AGM is trained.")
    ] = None
    solver: Annotated[str | None, typer.Option(help="The solver of --trainer qp.")] = None
    decoder: Decoder = None
    tol: Annotated[
        float | None,
        typer.Option(show_default="1e-3", help="The relative duality gap to stop at."),
    ] = None
    max_iter: Annotated[int | None, typer.Option(min=1, help="The most epochs.")] = None
    seed: Seed = 0
    jobs: Jobs = None

    def build(self, losses: LossFlags) -> "StructuredEstimator":
        """The estimator, with its parameters checked."""
        from treegames.instances.labels import as_label
        from treegames.instances.options import split_list
        from treegames.structured.estimators import ESTIMATORS

        require_choice("model", self.model.lower(), [name.lower() for name in ESTIMATORS])
        trainer = self.trainer and self.trainer.replace("-", "_")
        if self.model.lower() != "agm" and trainer:
            raise InputError("--trainer applies only to --model agm")
        if self.solver and trainer != "qp":
            raise InputError("--solver applies only to --trainer qp")
        listed = None if self.labels is None else list(map(as_label, split_list(self.labels)))
        loss, labels = losses.resolve(listed)
        same = ("l2", "min_freq", "solver", "decoder", "tol", "max_iter")
        given = {name: getattr(self, name) for name in same}
        seed = None if self.model.lower() == "crf" else self.seed
        given.update(loss=loss, labels=labels, trainer=trainer, random_state=seed)
        model = ESTIMATORS[self.model.upper()](fit_intercept=self.intercept, n_jobs=self.jobs)
        model.set_params(**{name: value for name, value in given.items() if value is not None})
        model.check_parameters()
        return model


@with_option_groups
def fit(
    data: Data,
    settings: ModelFlags,
    losses: LossFlags,
    recipe: RecipeFlags,
    opening: FileFlags,
    output: Annotated[Path | None, output_flag("Save the model as JSON.")] = None,
    time_limit: Annotated[
        float | None, typer.Option(help="Seconds, after which the best weights so far are kept.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train a model on labelled examples."""
    from sklearn.exceptions import ConvergenceWarning

    from treegames.structured.estimators import ModelFile

    check_outputs(output, inputs=[data, losses.costs])
    model = settings.build(losses)
    corpus = opening.read(data, recipe.recipe(), list(model.labels or ()))
    with (
        console.showing_progress() as show,
        warnings.catch_warnings(record=True, action="always", category=ConvergenceWarning) as said,
    ):
        monitor = Monitor(time_limit, show)
        with monitor.catching_interrupts():
            model.fit(corpus.X, corpus.y, monitor=monitor)
    summary = _summarise_fit(model, corpus, monitor)
    if output:
        ModelFile(model, corpus.recipe, Path(data).name).write(output)
    console.note(*(f"{warning.message}." for warning in said))
    if as_json:
        console.print_json(summary)
    else:
        _say_fit(summary, output)
    if monitor.interrupted:
        raise KeyboardInterrupt


@with_option_groups
def predict(
    model_path: ModelPath,
    data: Data,
    opening: FileFlags,
    output: Annotated[Path | None, output_flag("Write the CSV here, not to the terminal.")] = None,
    decoder: Decoder = None,
    probabilities: Annotated[
        bool,
        typer.Option("--probabilities", help="Add a CRF's marginals or an AGM's minimax strategy."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Label the nodes of new examples."""
    check_outputs(output, inputs=[model_path, data])
    model, corpus = _load(model_path, data, opening, decoder, output)
    labels = model.classes_.tolist()
    predicted = [own.tolist() for own in model.predict(corpus.X)]
    shares = [own.tolist() for own in _probabilities(model, corpus)] if probabilities else None
    header = ["example", "node", "label", *(f"p({label})" for label in labels if shares)]
    rows = [
        [name, node, predicted[example][at], *(shares[example][at] if shares else ())]
        for example, name in enumerate(corpus.names)
        for at, node in enumerate(corpus.nodes[example])
    ]
    if output:
        write_text(output, csv_text(header, rows))
    if as_json:
        named = {"labels": labels, "examples": corpus.names, "nodes": corpus.nodes}
        console.print_json(named | {"predictions": predicted, "probabilities": shares})
    elif output:
        console.say(f"Wrote the labels of {len(rows):,} nodes to {output}.")
    else:
        for line in csv_text(header, rows).removesuffix("\n").split("\n"):
            console.say(line)


@with_option_groups
def evaluate(
    model_path: ModelPath,
    data: Data,
    losses: LossFlags,
    opening: FileFlags,
    decoder: Decoder = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on labelled examples, under its own loss or another."""
    from treegames.structured.metrics import evaluate_model

    model, corpus = _load(model_path, data, opening, decoder)
    loss, _ = losses.resolve(model.classes_.tolist())
    scores = evaluate_model(model, corpus.X, corpus.y, model.loss if loss is None else loss)
    if as_json:
        console.print_json(scores)
        return
    console.say(f"{scores['examples']:,} examples, {scores['nodes']:,} nodes")
    console.say(f"mean loss of a node ({scores['loss']}): {scores['mean_loss']:.4g}")
    console.say(f"nodes right: {scores['accuracy']:.1%}")
    console.say(f"examples wholly right: {scores['exact_match']:.1%}")
    console.say()
    rows = [
        (own["label"], f"{own['count']:,}", _percent(own["precision"]), _percent(own["recall"]))
        for own in scores["by_label"]
    ]
    console.print_table(("label", "nodes", "precision", "recall"), rows, "lrrr")


def _load(
    path: Path, data: str, opening: FileFlags, decoder: str | None, output: Path | None = None
) -> "tuple[StructuredEstimator, Corpus]":
    from treegames.structured.estimators import ModelFile

    saved = ModelFile.read(path)
    if output and output.name == saved.data_file and output.is_file():
        raise InputError(f"{path} was fitted on {output}; write elsewhere")
    model = saved.model.set_params(decoder=decoder or saved.model.decoder)
    model.check_parameters()
    return model, opening.read(data, saved.recipe, model.classes_.tolist())


def _probabilities(model: "StructuredEstimator", corpus: "Corpus") -> Any:
    for method in ("predict_proba", "predict_strategy"):
        if hasattr(model, method):
            return getattr(model, method)(corpus.X)
    raise InputError("an SSVM has no probabilities; fit a CRF or an AGM")


def _summarise_fit(model: "StructuredEstimator", corpus: "Corpus", monitor: Monitor) -> Json:
    converged = model.gap_ is None or model.gap_ <= model.tol
    status = "converged" if converged else model.stopped_ or "iteration_limit"
    return {
        "model": type(model).__name__,
        "status": "interrupted" if monitor.interrupted else status,
        "l2": model.l2_,
        "decoder": model.decoder_,
        "objective": model.objective_,
        "lower_bound": model.lower_bound_,
        "gap": model.gap_,
        "iterations": model.n_iter_,
        "seconds": monitor.seconds,
        "examples": len(corpus.X),
        "nodes": sum(map(len, corpus.nodes)),
        "labels": model.classes_.tolist(),
        "parameters": len(model.potentials_.theta),
    }


def _say_fit(summary: Json, output: Path | None) -> None:
    sizes = "{examples:,} examples, {nodes:,} nodes, {count} labels and {parameters:,} parameters"
    heading = "{model} on " + sizes + ", with l2 {l2:.3g} and the {decoder} decoder"
    console.say(heading.format(**summary, count=len(summary["labels"])))
    proof = "" if summary["gap"] is None else ", bound {lower_bound:.7g}, gap {gap:.2g}"
    console.say(("objective {objective:.7g}" + proof).format(**summary))
    status = summary["status"].replace("_", " ")
    console.say(f"{status} after {summary['iterations']:,} iterations, {summary['seconds']:.1f} s")
    console.note(f"Saved {output}." if output else "Nothing was saved; pass -o MODEL.json.")


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
