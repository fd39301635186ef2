"""What the trainers need for large features, such as incomes and timestamps.

Steps are taken as if such a feature had been divided by its size. Raw columns are also far from
centred, and so nearly collinear, which a rotation undoes. Neither changes the objective.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from treegames.core.arrays import Bools, Floats, Ints
from treegames.instances.labelled.features import Sparse
from treegames.instances.labelled.junction import Cliques, Rows
from treegames.instances.labelled.training import Trained, Training

MOST_COLUMNS = 500
"""In a dense matrix of features."""

_MOST_ROWS = 5_000
_LARGE = 4.0  # a root mean square; standardised features stay well below it
_WELL_FILLED = 0.1  # the share of non-zeros from which a column may be made dense


def feature_matrices(cliques: Cliques) -> tuple[Sparse, Sparse]:
    """The features of the nodes, and of the edges."""
    k, offset = cliques.n_labels, cliques.edge_offset

    def matrix(rows: Rows, width: int) -> Sparse:
        shape = (len(rows.start) - 1, width)
        return sparse.csr_array((rows.value, rows.column, rows.start), shape=shape)

    edge_width = (cliques.n_parameters - offset) // k**2
    return matrix(cliques.features, offset // k), matrix(cliques.edge_features, edge_width)


def sampled_rows(features: Sparse) -> Sparse:
    """Enough rows to show how the features go together."""
    n = features.shape[0]
    return features[np.random.default_rng(0).choice(n, min(n, _MOST_ROWS), replace=False)]


def feature_totals(cliques: Cliques, of: Callable[[Floats], Floats]) -> Floats:
    """For each parameter, the sum of a function of its feature's non-zero magnitudes."""
    k, totals = cliques.n_labels, []
    for matrix, stride in zip(feature_matrices(cliques), (k, k * k), strict=True):
        by_column = np.bincount(matrix.indices, of(np.abs(matrix.data)), matrix.shape[1])
        totals.append(by_column.repeat(stride))
    return np.concatenate(totals, dtype=np.float64)


def parameter_scales(cliques: Cliques) -> Floats:
    """For each parameter, the size of its feature's non-zero values if that is large, or else 1."""
    sizes = np.sqrt(_feature_means(cliques, np.square))
    return np.where(sizes > _LARGE, sizes, 1.0)


def typical_sizes(cliques: Cliques) -> Floats:
    """For each parameter, its feature's size by the geometric mean, which outliers do not sway."""
    return 2 * np.exp(_feature_means(cliques, np.log1p))  # a normal variable has twice that spread


def _feature_means(cliques: Cliques, of: Callable[[Floats], Floats]) -> Floats:
    return feature_totals(cliques, of) / np.maximum(feature_totals(cliques, np.sign), 1)


def on_principal_axes(training: Training, train: Callable[[Training], Trained]) -> Trained:
    """Train on rotated features if some are large, and rotate the weights back.

    A rotation keeps every score and ‖θ‖, so the objective and its bounds are the same.
    """
    cliques, k, offset = training.cliques, training.cliques.n_labels, training.cliques.edge_offset
    large, (nodes, edges) = parameter_scales(cliques) > 1, feature_matrices(cliques)
    if not large.any():
        return train(training)
    node_rows, node_columns, node_axes = _rotated(nodes, large[:offset:k])
    edge_rows, edge_columns, edge_axes = _rotated(edges, large[offset :: k * k])
    rotated = cliques._replace(features=node_rows, edge_features=edge_rows)
    fit = train(replace(training, cliques=rotated))
    theta = fit.theta.copy()
    on_nodes, on_edges = theta[:offset].reshape(-1, k), theta[offset:].reshape(-1, k * k)
    on_nodes[node_columns] = node_axes @ on_nodes[node_columns]
    on_edges[edge_columns] = edge_axes @ on_edges[edge_columns]
    return replace(fit, theta=theta)


def _rotated(features: Sparse, large: Bools) -> tuple[Rows, Ints, Floats]:
    """Make the well-filled columns orthogonal, if one is large. Returns them and their axes too."""
    n, width = features.shape
    filled = np.bincount(features.indices, minlength=width) > _WELL_FILLED * n
    if not len(columns := np.flatnonzero(filled & large)):
        return Rows.of(features), columns, np.eye(0)
    columns = np.append(columns, np.flatnonzero(filled & ~large))[:MOST_COLUMNS]
    dense = features[:, columns]
    axes = np.linalg.svd(np.linalg.qr(sampled_rows(dense).toarray(), mode="r")).Vh.T
    places = np.tile(columns, n), np.arange(n + 1) * len(columns)
    turned = sparse.csr_array(((dense.toarray() @ axes).ravel(), *places), (n, width))
    others = features @ sparse.diags_array(1.0 - np.isin(np.arange(width), columns))
    return Rows.of(others + turned), columns, axes
