"""The three estimators, which differ in their surrogate loss, and the file that holds one."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from treegames.core.arrays import Floats, Ints
from treegames.core.errors import InputError, NoAnswerError, require_choice
from treegames.core.files import PathLike, dump_json, write_text
from treegames.core.monitor import GRACE_SECONDS, Monitor
from treegames.core.text import counted
from treegames.instances.contents import read_json
from treegames.instances.labelled import Recipe
from treegames.instances.labelled.example import Example, Graphs
from treegames.instances.labelled.features import Matrix
from treegames.instances.labelled.junction import Cliques
from treegames.instances.labelled.training import Trained, Training
from treegames.structured.base import MODEL_FORMAT, Examples, StructuredEstimator
from treegames.structured.kernels.node_games import GENERAL, closed_form
from treegames.structured.kernels.sum_product import sum_product
from treegames.structured.losses import plain_labels
from treegames.structured.trainers.frank_wolfe import FrankWolfe
from treegames.structured.trainers.inner_game import solve_games
from treegames.structured.trainers.likelihood import train_by_likelihood
from treegames.structured.trainers.subgradient import train_by_subgradients

TRAINERS = ("frank_wolfe", "subgradient", "qp")

_MAX_EPOCHS = 5_000
_SUBGRADIENT_EPOCHS, _SUBGRADIENT_STEPS = 200, 3_000
_SUBGRADIENT_GAP = 0.01  # above which it warns
_MAX_ITERATIONS = 2_000


@dataclass(eq=False, repr=False, kw_only=True)
class AGM(StructuredEstimator):
    """An adversarial graphical model: trained for your own loss, and Fisher consistent.

    Its surrogate is the value of a game between a predictor and an adversary who chooses the
    labels, less the true labelling's score.

    Parameters
    ----------
    loss
        "zero_one", "absolute", "squared", or a cost matrix as predicted × true label.
    l2
        λ, the weight of ½‖θ‖² against the mean surrogate loss of an example. For N examples, "auto"
        is 1/(N × the mean loss of a wrong label), so that the unit of the loss does not matter.
    labels
        All labels, in order. Needed for an ordinal loss or a cost matrix on labels that are not
        numbers, and for a cost matrix if the training data may lack a label.
    fit_intercept
        Whether to add a constant feature to nodes and edges. It is regularised like the others.
    min_freq
        A node feature gets weights only if at least so many training nodes have it.
    trainer
        "frank_wolfe" is compiled and stops on a duality gap. "subgradient" is the published
        method, and runs all its epochs. "qp" solves the Pyomo model, for small data; if it
        is stopped, half a second of "frank_wolfe" stands in.
    solver
        The solver of the "qp" trainer.
    decoder
        "map" predicts the labelling with the highest score; "minimax" each node's likeliest label
        under `predict_strategy`. "auto" is "map" for the named losses on evenly spaced labels, and
        otherwise "minimax".
    tol
        The relative duality gap to stop at, in training and in the minimax decoder.
    max_iter
        The most epochs: by default 5,000; for "subgradient" 200, or enough for 3,000 steps.
    random_state
        Seeds the order in which examples are visited.
    n_jobs
        The most threads, which only large data use; None or -1 for one a core. Their number
        changes the weights within `tol`.
    """

    decoders = ("map", "minimax")

    trainer: str = "frank_wolfe"
    solver: str = "highs"
    random_state: int | None = 0

    def predict_strategy(self, X: Examples) -> list[Floats]:
        """The minimax strategy for each example, as nodes × `classes_`.

        Labels drawn from it have an expected loss of at most the surrogate, whatever the truth.
        """
        graphs = self._graphs(X)
        return graphs.split(self._per_node(graphs, self._strategies))

    def check_parameters(self) -> None:
        """Refuse a bad parameter now; `fit` does this too."""
        super().check_parameters()
        require_choice("trainer", self.trainer, TRAINERS)

    @property
    def _accepted_gap(self) -> float:
        return max(self.tol, _SUBGRADIENT_GAP) if self.trainer == "subgradient" else self.tol

    def _advice(self, training: Training, fit: Trained) -> str:
        if self.trainer == "subgradient":
            return "this trainer converges slowly, so use frank_wolfe or raise max_iter"
        return super()._advice(training, fit)

    def _train(self, training: Training, monitor: Monitor) -> Trained:
        seed = _seed(self.random_state)
        if self.trainer == "qp":
            from treegames.structured.trainers.qp import train_by_qp

            try:
                return train_by_qp(training, solver=self.solver, monitor=monitor)
            except NoAnswerError:
                if not monitor.stop:
                    raise
            trainer = FrankWolfe.for_agm(training, seed)
            fit = trainer.run(self.tol, _MAX_EPOCHS, Monitor(GRACE_SECONDS))
            return replace(fit, stopped=monitor.stop)
        if self.trainer == "subgradient":
            enough = max(_SUBGRADIENT_EPOCHS, _SUBGRADIENT_STEPS // len(training.shares))
            return train_by_subgradients(training, self.max_iter or enough, seed, monitor)
        trainer = FrankWolfe.for_agm(training, seed)
        return trainer.run(self.tol, self.max_iter or _MAX_EPOCHS, monitor)

    def _auto_decoder(self) -> str:
        """Under the named losses "map" is as accurate, and far quicker."""
        return "minimax" if closed_form(self._costs())[0] == GENERAL else "map"

    def _least_risk(self, cliques: Cliques, weights: Floats) -> Ints:
        return np.asarray(self._strategies(cliques, weights).argmax(axis=1))

    def _strategies(self, cliques: Cliques, weights: Floats) -> Floats:
        game = cliques, self._fitted().theta, self._costs(), weights
        games = solve_games(*game, tolerance=self.tol, threads=self._threads)
        if len(games.unsolved):
            examples = counted(len(games.unsolved), "example")
            message = f"the minimax strategy is not within tol for {examples}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return games.strategies


class CRF(StructuredEstimator):
    """A conditional random field, trained by likelihood.

    Parameters
    ----------
    loss
        As for `AGM`. Like node weights, it plays no part in training, only in the "mbr" decoder
        and in the score.
    l2
        As for `AGM`, but "auto" is 1/N. CRFsuite's c2 is l2 × N/2.
    labels, fit_intercept, min_freq, n_jobs
        As for `AGM`.
    decoder
        "map" predicts the likeliest labelling; "mbr" or "auto" the one of minimum Bayes risk.
    tol
        The relative duality gap to stop at.
    max_iter
        The most iterations of L-BFGS; 2,000 by default.
    """

    decoders = ("map", "mbr")

    def predict_proba(self, X: Examples) -> list[Floats]:
        """The exact marginals of each example, as nodes × `classes_`."""
        graphs = self._graphs(X)
        return graphs.split(self._per_node(graphs, self._marginals))

    def predict_marginals(self, X: Examples) -> list[list[dict[Any, float]]]:
        """`predict_proba` by label: a dict for each node of each example."""
        marginals, labels = self.predict_proba(X), plain_labels(self.classes_)
        return [[dict(zip(labels, row, strict=True)) for row in own.tolist()] for own in marginals]

    def predict_marginals_single(self, example: Example | Matrix) -> list[dict[Any, float]]:
        """`predict_marginals` for one example."""
        return self.predict_marginals([example])[0]

    def _train(self, training: Training, monitor: Monitor) -> Trained:
        return train_by_likelihood(training, self.tol, self.max_iter or _MAX_ITERATIONS, monitor)

    def _unit_l2(self, costs: Floats, graphs: Graphs) -> float:
        return 1.0  # a standard normal prior on each weight

    def _least_risk(self, cliques: Cliques, weights: Floats) -> Ints:
        return np.asarray((self._marginals(cliques, weights) @ self._costs().T).argmin(axis=1))

    def _marginals(self, cliques: Cliques, weights: Floats) -> Floats:
        marginals = np.empty((len(cliques.node), cliques.n_labels))
        sum_product(cliques, self._fitted().theta, marginals, np.arange(cliques.n_examples))
        return marginals


@dataclass(eq=False, repr=False, kw_only=True)
class SSVM(StructuredEstimator):
    """A structured SVM, with the hinge max_a [loss(a, y) + score(a)] − score(y).

    Parameters
    ----------
    loss, l2, labels, fit_intercept, min_freq, tol, max_iter, random_state, n_jobs
        As for `AGM` with its default trainer.
    decoder
        "map" or "auto", which are the same.
    """

    random_state: int | None = 0

    def _train(self, training: Training, monitor: Monitor) -> Trained:
        trainer = FrankWolfe.for_ssvm(training, _seed(self.random_state))
        return trainer.run(self.tol, self.max_iter or _MAX_EPOCHS, monitor)


ESTIMATORS: dict[str, type[StructuredEstimator]] = {"AGM": AGM, "CRF": CRF, "SSVM": SSVM}


@dataclass(frozen=True)
class ModelFile:
    """A model, how to read data for it, and the name of the file that the command fitted it on."""

    model: StructuredEstimator
    recipe: Recipe
    data_file: str | None

    @classmethod
    def read(cls, path: PathLike) -> "ModelFile":
        """A model that Python fitted has no recipe, and reads tables by any names that it has."""
        with MODEL_FORMAT.decoding(read_json(path), path) as document:
            require_choice("estimator", document["estimator"], ESTIMATORS)
            model, by_name = ESTIMATORS[document["estimator"]].from_json(document), {}
            if hasattr(model, "feature_names_in_"):
                by_name["numbers"] = model.feature_names_in_.tolist()
                by_name["edges"] = model.potentials_.features.edge_names.columns or ()
            return cls(model, Recipe(**document.get("recipe", by_name)), document.get("data_file"))

    def write(self, path: PathLike) -> None:
        """Write it as JSON, atomically."""
        source = {"recipe": self.recipe.to_json(), "data_file": self.data_file}
        write_text(path, dump_json(self.model.to_json() | source))


def load_model(path: PathLike) -> StructuredEstimator:
    """Read a model that `save` or `treegames structured fit` wrote."""
    return ModelFile.read(path).model


def _seed(random_state: int | None) -> int:
    try:
        return int(check_random_state(random_state).randint(2**31))
    except ValueError as error:
        raise InputError(f"random_state: {error}") from None
