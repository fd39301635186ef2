"""What AGM, CRF and SSVM share: scikit-learn's conventions, decoding, scoring and saving."""

import itertools
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeAlias

import numba
import numpy as np
from numpy.typing import ArrayLike
from sklearn import exceptions
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from treegames.core.arrays import Floats, Ints
from treegames.core.errors import InputError, require_choice
from treegames.core.files import Format, Json, PathLike, dump_json, write_text
from treegames.core.monitor import Monitor, relative_gap
from treegames.core.text import counted
from treegames.instances.labelled.example import Example, Graphs
from treegames.instances.labelled.features import Matrix
from treegames.instances.labelled.junction import Cliques
from treegames.instances.labelled.training import Trained, Training
from treegames.parallel import core_count
from treegames.structured.kernels.max_sum import best_labellings
from treegames.structured.losses import (
    Labellings,
    Loss,
    cost_matrix,
    flat_labels,
    label_codes,
    label_set,
    node_losses,
    plain_labels,
)
from treegames.structured.potentials import FeatureMap, Potentials
from treegames.structured.trainers.scaling import on_principal_axes, parameter_scales
from treegames.structured.weights import FittedWeights

Examples: TypeAlias = Iterable[Example | Matrix]

MODEL_FORMAT = Format("treegames-structured-model", 2)
AUTO = "auto"
SMALLEST_L2 = 1e-12

_SLOWING_SIZE = 100.0


class _Predictions(list[Any]):
    """A list with the labels of each example, whose folds `cross_val_predict` can join."""

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is np.concatenate and all(isinstance(fold, _Predictions) for fold in args[0]):
            joined = list(itertools.chain(*args[0]))
            if len(set(map(len, joined))) > 1 or isinstance(joined[0], list):
                return np.fromiter(joined, dtype=object)
        return np.empty(0).__array_function__(function, [np.ndarray], args, kwargs)


@dataclass(eq=False, repr=False, kw_only=True)
class StructuredEstimator(FittedWeights, BaseEstimator, ABC):  # type: ignore[misc]
    """A linear model that labels the nodes of graphs.

    X is a list with an item for each graph: an `Example`, a tuple (features, edges) or (features,
    edges, edge features), or just the features of a chain. y has a sequence of labels for each.

    Attributes
    ----------
    classes_
        The labels, in the order of all arrays.
    l2_
        The λ that training used.
    objective_
        (λ/2)‖θ‖² + the mean surrogate loss of an example, at the fitted weights.
    lower_bound_, gap_
        A proved bound on the least objective, and the relative gap to it; None without a proof.
    n_iter_
        The epochs or iterations taken.
    stopped_
        "time_limit" or "interrupted" if a monitor cut the fit short, or else None.
    """

    decoders: ClassVar[tuple[str, ...]] = ("map",)

    loss: Loss = field(default="zero_one", kw_only=False)
    l2: float | str = AUTO
    labels: Sequence[Any] | None = None
    fit_intercept: bool = True
    min_freq: float = 0
    decoder: str = AUTO
    tol: float = 1e-3
    max_iter: int | None = None
    n_jobs: int | None = None

    @abstractmethod
    def _train(self, training: Training, monitor: Monitor) -> Trained: ...

    def _least_risk(self, cliques: Cliques, weights: Floats) -> Ints:
        """A label for each clique, by the decoder other than "map" if there is one."""
        raise NotImplementedError

    def _auto_decoder(self) -> str:
        return self.decoders[-1]

    def _unit_l2(self, costs: Floats, graphs: Graphs) -> float:
        """The default l2 for one example. It makes the fit the same in any unit of loss."""
        mean_weight = np.average(graphs.weights, weights=graphs.counts.repeat(graphs.sizes))
        k = len(costs)
        regret = (costs - costs.min(axis=0)).sum() / max(k * (k - 1), 1)  # of a wrong label
        return 1 / (float(mean_weight * regret) or 1.0)

    @property
    def _accepted_gap(self) -> float:
        return self.tol

    def _advice(self, training: Training, fit: Trained) -> str:
        """What to do about a gap that stayed open."""
        if fit.stalled:
            return "rounding errors keep it open, so raise tol"
        if (size := parameter_scales(training.cliques).max()) > _SLOWING_SIZE:
            return (
                f"raise max_iter or tol; l2 hardly restrains features of size {size:.2g}, so "
                "standardising them, or taking logarithms, gives an easier problem"
            )
        return "raise max_iter or tol; a larger l2 also converges sooner"

    @property
    def _threads(self) -> int:
        if self.n_jobs is not None and self.n_jobs > 0:
            return self.n_jobs
        return min(core_count(), int(numba.config.NUMBA_NUM_THREADS))  # pools set it for workers

    def fit(
        self,
        X: Examples,
        y: Labellings,
        sample_weight: ArrayLike | None = None,
        *,
        monitor: Monitor | None = None,
    ) -> Self:
        """Train on labelled examples. A `sample_weight` of 2 is the same as giving one twice.

        The `monitor` receives the progress. If it stops the fit, the best weights so far are kept.
        """
        self.check_parameters()
        labels, features, training = self._prepare(Graphs.gather(X, sample_weight), y)
        with threadpool_limits(1):  # short vector operations lose by threads
            fit = on_principal_axes(training, partial(self._train, monitor=monitor or Monitor()))
        self._adopt(labels, Potentials(features, fit.theta), training.l2, fit)
        if not fit.stopped and (self.gap_ or 0) > self._accepted_gap:
            warnings.warn(
                f"{type(self).__name__} stopped after {counted(fit.iterations, 'iteration')} with "
                f"a gap of {self.gap_:.2g}, above {self._accepted_gap:g}; "
                f"{self._advice(training, fit)}",
                exceptions.ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: Examples) -> list[Any]:
        """The labels of each example: an array, or a list if the features are dicts or strings."""
        graphs = self._graphs(X)
        labels = self._predict_nodes(graphs)
        as_lists = graphs.names.from_keys or not graphs.n_nodes
        return _Predictions(graphs.split(plain_labels(labels) if as_lists else labels))

    def predict_single(self, example: Example | Matrix) -> Any:
        """The labels of one example."""
        return self.predict([example])[0]

    def mean_loss(
        self,
        X: Examples,
        y: Labellings,
        *,
        loss: Loss | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        """The weighted mean loss of a node, under the model's own loss unless another is given."""
        graphs = self._graphs(X, sample_weight)
        truth, predicted = flat_labels(y, graphs.sizes), plain_labels(self._predict_nodes(graphs))
        priced = self.loss if loss is None else loss
        return graphs.mean(node_losses(priced, plain_labels(self.classes_), truth, predicted))

    def score(self, X: Examples, y: Labellings, sample_weight: ArrayLike | None = None) -> float:
        """Minus `mean_loss`, since scikit-learn's searches maximise."""
        return -self.mean_loss(X, y, sample_weight=sample_weight)

    @property
    def decoder_(self) -> str:
        """The decoder in use: `decoder`, or for "auto" the one that suits the loss."""
        self._fitted()
        require_choice("decoder", self.decoder, (AUTO, *self.decoders))
        return self._auto_decoder() if self.decoder == AUTO else self.decoder

    def save(self, path: PathLike) -> None:
        """Write the fitted model as JSON, atomically; `load_model` reads it."""
        write_text(path, dump_json(self.to_json()))

    def to_json(self) -> Json:
        """The content of the model file."""
        potentials, labels = self._fitted(), plain_labels(self.classes_)
        for label in labels:
            if not isinstance(label, str | int | float):
                raise InputError(f"only text and numbers can be saved as labels, not {label!r}")
        parameters = {
            name: np.asarray(value).tolist() for name, value in self.get_params().items()
        } | {"labels": None if self.labels is None else plain_labels(self.labels)}
        del parameters["n_jobs"]  # it belongs to the machine
        return {
            **MODEL_FORMAT.stamp(),
            "estimator": type(self).__name__,
            "parameters": parameters,
            "labels": labels,
            "l2": self.l2_,
            "objective": self.objective_,
            "lower_bound": self.lower_bound_,
            "iterations": self.n_iter_,
            **potentials.to_json(),
        }

    @classmethod
    def from_json(cls, document: Json) -> Self:
        """The inverse of `to_json`."""
        model = cls(**document["parameters"])
        model.check_parameters()
        labels = label_set(model.loss, list(document["labels"]), ())
        cost_matrix(model.loss, labels)
        potentials, bound = Potentials.from_json(document, len(labels)), document["lower_bound"]
        objective, bound = float(document["objective"]), None if bound is None else float(bound)
        fit = Trained(potentials.theta, objective, bound, int(document["iterations"]))
        l2 = document.get("l2", model.l2)  # in version 1 the parameter is always a number
        model._adopt(labels, potentials, float(l2), fit)
        return model

    def check_parameters(self) -> None:
        """Refuse a bad parameter now; `fit` does this too."""
        require_choice("decoder", self.decoder, (AUTO, *self.decoders))
        l2 = 1 if isinstance(self.l2, str) and self.l2 == AUTO else self.l2
        numbers = ("l2", l2, SMALLEST_L2), ("tol", self.tol, 0), ("min_freq", self.min_freq, 0)
        for name, value, least in numbers:
            if not (isinstance(value, Real) and least <= float(value) <= 1e12):
                raise InputError(f"{name} must be a number from {least:g} to 1e12, not {value!r}")
        limit = 1 if self.max_iter is None else self.max_iter
        if not (isinstance(limit, Integral) and limit >= 1):
            raise InputError(f"max_iter must be a whole number from 1, not {self.max_iter!r}")
        jobs = -1 if self.n_jobs is None else self.n_jobs
        if not (isinstance(jobs, Integral) and (jobs >= 1 or jobs == -1)):
            raise InputError(f"n_jobs must be a whole number from 1, or -1, not {self.n_jobs!r}")

    def _prepare(self, graphs: Graphs, y: Labellings) -> tuple[list[Any], FeatureMap, Training]:
        truth = flat_labels(y, graphs.sizes)
        if not graphs.counts.any():
            raise InputError("no example has both nodes and a sample_weight above 0")
        labels = label_set(self.loss, self.labels, truth)
        codes, costs = label_codes(labels, truth), cost_matrix(self.loss, labels)
        features = FeatureMap.for_graphs(graphs, len(labels), self.fit_intercept, self.min_freq)
        auto = max(self._unit_l2(costs, graphs) / float(graphs.counts.sum()), SMALLEST_L2)
        l2 = auto if isinstance(self.l2, str) else self.l2
        training = Training.of_mean(graphs, features.cliques(graphs), codes, costs, l2)
        return labels, features, replace(training, threads=self._threads)

    def _adopt(self, labels: list[Any], potentials: Potentials, l2: float, fit: Trained) -> None:
        uniform = len(set(map(type, labels))) == 1 and isinstance(labels[0], str | int | float)
        self.classes_ = np.array(labels) if uniform else np.fromiter(labels, dtype=object)
        self.potentials_, self.n_features_in_ = potentials, potentials.features.n_features
        self.objective_, self.lower_bound_ = fit.objective, (bound := fit.lower_bound)
        self.gap_ = None if bound is None else relative_gap(fit.objective, bound)
        self.l2_, self.n_iter_, self.stopped_ = l2, fit.iterations, fit.stopped

    def _graphs(self, X: Examples, sample_weight: ArrayLike | None = None) -> Graphs:
        self._fitted()
        return Graphs.gather(X, sample_weight)

    def _costs(self) -> Floats:
        return cost_matrix(self.loss, plain_labels(self.classes_))

    def _per_node(self, graphs: Graphs, infer: Callable[[Cliques, Floats], Any]) -> Any:
        """What `infer` makes of the cliques and their nodes' weights, in the order of the nodes."""
        if not graphs.n_nodes:
            return np.empty((0, len(self.classes_)))
        cliques = self._fitted().features.cliques(graphs)
        return cliques.in_node_order(infer(cliques, graphs.weights[cliques.node]))

    def _predict_nodes(self, graphs: Graphs) -> Any:
        return self.classes_[self._per_node(graphs, self._decode) if graphs.n_nodes else []]

    def _decode(self, cliques: Cliques, weights: Floats) -> Ints:
        if self.decoder_ != "map":
            return self._least_risk(cliques, weights)
        offsets = np.zeros((len(weights), cliques.n_labels))
        return best_labellings(cliques, self._fitted().theta, offsets)[0]
