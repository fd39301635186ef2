"""Label sets, and the cost of predicting one label when another is true."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from treegames.core.arrays import Floats, Ints
from treegames.core.data.context import finite_array
from treegames.core.errors import InputError, require_choice
from treegames.core.limits import check_limit

Loss: TypeAlias = str | ArrayLike
"""One of `LOSSES`, or a cost matrix with a row for each prediction and a column for each truth."""

Labellings: TypeAlias = Iterable[Iterable[Any]]
"""One sequence of labels for each example."""

LOSSES = ("zero_one", "absolute", "squared")
MAX_LABELS = 1_000


def plain_labels(labels: Iterable[Any]) -> list[Any]:
    """Labels as Python values rather than numpy's."""
    if isinstance(labels, np.ndarray):
        return list(labels.tolist())
    return [label.item() if isinstance(label, np.generic) else label for label in labels]


def flat_labels(y: Labellings, sizes: Sequence[int] | Ints, source: str = "X") -> list[Any]:
    """The labels of all nodes, after checking them against the examples' `sizes` in `source`."""
    try:
        labellings = [plain_labels(labels) for labels in y]
    except TypeError:
        raise InputError("y must be a list with one sequence of labels for each example") from None
    if len(labellings) != len(sizes):
        raise InputError(f"{source} has {len(sizes)} examples, but y has {len(labellings)}")
    for index, (labels, n) in enumerate(zip(labellings, sizes, strict=True)):
        if len(labels) != n:
            raise InputError(f"example {index} has {n} nodes, but {len(labels)} labels")
    return [label for labels in labellings for label in labels]


def label_set(loss: Loss, declared: Iterable[Any] | None, seen: Sequence[Any]) -> list[Any]:
    """The labels in order: as declared, or else those seen, if the loss needs no more than that."""
    try:
        labels = list(dict.fromkeys(seen)) if declared is None else plain_labels(declared)
        repeats = len(set(labels)) < len(labels)
    except TypeError:
        raise InputError("labels must be single values such as numbers or text") from None
    if repeats or not labels:
        raise InputError("labels must list one or more labels, each once")
    if any(label is None or label != label or label == math.inf for label in labels):
        raise InputError("a label is missing (None or NaN) or infinite")
    check_limit("labels", len(labels), MAX_LABELS)
    if declared is not None:
        return labels
    if _numeric(labels):
        return sorted(labels)
    if isinstance(loss, str):
        require_choice("loss", loss, LOSSES)
        if loss == "zero_one":
            return sorted(labels, key=repr)
    what = f"the {loss} loss" if isinstance(loss, str) else "a cost matrix"
    word = next(label for label in labels if not _numeric([label]))
    raise InputError(
        f"{what} needs the labels in order, and {word!r} is not a number; "
        "list them with labels= (--labels)"
    )


def label_codes(labels: Sequence[Any], given: Sequence[Any]) -> Ints:
    """The position of each given label among `labels`."""
    position = {label: code for code, label in enumerate(labels)}
    try:
        return np.array([position[label] for label in given], dtype=np.int64)
    except KeyError as error:
        raise InputError(f"the label {error} is not among the labels {_few(labels)}") from None
    except TypeError:
        raise InputError("labels must be single values such as numbers or text") from None


def cost_matrix(loss: Loss, labels: Sequence[Any]) -> Floats:
    """Predicted × true label. Ordinal losses go by the values of numbers, else by position."""
    k = len(labels)
    if isinstance(loss, str):
        require_choice("loss", loss, LOSSES)
        if loss == "zero_one":
            return 1 - np.eye(k)
        values = finite_array("labels", labels if _numeric(labels) else range(k), (k,))
        distance: Floats = np.abs(values[:, np.newaxis] - values)
        return distance if loss == "absolute" else distance**2
    costs = finite_array("the cost matrix", loss, (None, None))
    if costs.shape != (k, k):
        raise InputError(
            f"the cost matrix has the shape {costs.shape}, but the {k} labels {_few(labels)} need "
            f"({k}, {k}); if the data lack a label, list them all with labels="
        )
    if costs.min() < 0:
        raise InputError(f"costs must not be negative, but the cost matrix holds {costs.min():g}")
    return costs.copy()


def node_losses(
    loss: Loss, labels: Sequence[Any], truth: Sequence[Any], predicted: Sequence[Any]
) -> Floats:
    """The cost of each prediction. A label never trained on counts, if the loss can price it."""
    others = [label for label in dict.fromkeys([*truth, *predicted]) if label not in labels]
    if isinstance(loss, str) and (loss == "zero_one" or _numeric([*labels, *others])):
        labels = label_set(loss, [*labels, *others], ())
    return cost_matrix(loss, labels)[label_codes(labels, predicted), label_codes(labels, truth)]


def _numeric(labels: Iterable[Any]) -> bool:
    return all(isinstance(label, int | float) for label in labels)


def _few(labels: Sequence[Any]) -> str:
    return "[" + ", ".join(map(repr, labels[:8])) + (", …]" if len(labels) > 8 else "]")
