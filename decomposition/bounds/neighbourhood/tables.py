"""Translates the master's prices to and from the tables that files and users hold."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.core.prices import EdgePrices, RolePrices, are_roots
from treegames.decomposition.bounds.perspective.relaxation import Relaxed
from treegames.decomposition.branch_and_bound.bound import Arrays
from treegames.proofs import evidence

from .kernels.rows import CURVATURE, NO_ROOT, SHIFT, USE, Prices, Rows
from .layout import Layout


def as_tables(layout: Layout, entries: Any) -> Floats:
    """λ or K as strategies × strategies × features, from their entries along the last axis."""
    contrasts = layout.design.contrasts
    blocks = np.reshape(entries, (*entries.shape[:-1], *contrasts.shape[1:] * 2, -1))
    own = np.einsum("as,...stf->...atf", contrasts, blocks)
    return np.asarray(np.einsum("bt,...atf->...abf", contrasts, own))


def _by_player(layout: Layout, rows: Rows, prices: Prices) -> Floats:
    """What each player pays on each row of each of its edges that have no roles."""
    has_none = (rows.roots[:, np.newaxis] != rows.roots) | (rows.roots == NO_ROOT)
    pairs = layout.sections(prices.values).pairs[0].astype(float)
    pairs *= np.triu(has_none)[..., np.newaxis]
    return np.asarray(pairs - pairs[..., rows.mirror].swapaxes(0, 1))


def _root(rows: Rows) -> int | tuple[int, ...]:
    """The one root, or else each player's."""
    return int(rows.roots[0]) if np.ptp(rows.roots) == 0 else tuple(rows.roots.tolist())


def _limit_prices(layout: Layout, prices: Prices) -> Floats:
    at_most, at_least = layout.sections(prices.values).limits.astype(float).T
    return np.asarray((at_most - at_least) / layout.limit_scales)


def from_perspective(layout: Layout, root: Relaxed) -> Prices:
    """Prices without a root, at which the perspective bound's α proves that same bound."""
    design, codes, prices, n = layout.design, layout.codes, layout.no_prices(False), len(root.z)
    lines, features = design.contrasts.shape[1], design.edge_features.shape[1]
    private, shared = np.zeros((n, n)), np.zeros((n, n, lines, lines, features))
    for player, (observed, count) in enumerate(zip(design.actions, design.counts, strict=True)):
        alpha = root.duals.hinge[layout.encoding.lines(player)]
        own, contrasts = np.arange(count - 1)[:, np.newaxis], design.contrasts[:, : count - 1]
        changes = contrasts[observed] - contrasts[own + (own >= observed)]
        terms = np.einsum("lm,lms,mf->sfm", alpha, changes, design.edge_features)
        sums = (terms @ codes.table).reshape(*terms.shape[:2], *codes.scales.shape) * codes.scales
        private[player] = np.square(sums[:, :, 0, :n]).sum(axis=(0, 1)) / 4
        shared[player, :, : count - 1] = sums[:, :, 1:, :n].transpose(3, 0, 2, 1)
    shift = (shared - shared.transpose(1, 0, 3, 2, 4)).reshape(n, n, -1) / 2
    sections, (degree, limits) = layout.sections(prices.values), np.split(root.duals.side, [n])
    sections.pairs[0, ..., SHIFT:] = shift * np.tri(n, k=-1).T[..., np.newaxis]
    gains, private = root.gains + np.tensordot(limits, layout.trees.weights, 1), private + degree
    sections.edge[:] = (gains + private - private.T) / 2
    sections.limits[:] = np.outer(limits * layout.limit_scales, [1, -1]).clip(0)
    return prices


def with_roles(layout: Layout, rows: Rows, prices: Prices) -> Prices:
    """Prices for a rooted tree, in which every role has the price that the edge had."""
    rooted = Prices(layout.no_prices(True).values, prices.members.copy())
    old, new = layout.sections(prices.values), layout.sections(rooted.values)
    new.edge[:], new.cuts[:], new.limits[:] = old.edge, old.cuts, old.limits
    new.pairs[:] = _by_player(layout, rows, prices)
    return rooted


def as_evidence(
    layout: Layout, rows: Rows, prices: Prices, partitions: Any
) -> evidence.NeighbourhoodEvidence:
    """As a certificate or a result holds them."""
    sections, is_rooted = layout.sections(prices.values), rows.roots[0] != NO_ROOT
    pairs = sections.pairs.astype(float) if is_rooted else _by_player(layout, rows, prices)
    curvature, shift = (
        pairs[..., CURVATURE],
        as_tables(layout, pairs[..., SHIFT:])[..., :-1, :-1, :],
    )
    if len(layout.design.contrasts) == 2:  # halves of single-precision numbers, which store well
        shift = shift.astype(np.float32).astype(float)
    roles = (
        evidence.RolePrices(_root(rows), pairs[..., USE], curvature, shift) if is_rooted else None
    )
    return evidence.NeighbourhoodEvidence(
        sections.edge.astype(float),
        np.empty((0, 0)) if is_rooted else curvature,
        np.empty((0,) * 5) if is_rooted else shift,
        prices.members[sections.cuts > 0],
        sections.cuts[sections.cuts > 0].astype(float),
        partitions,
        roles,
        _limit_prices(layout, prices),
    )


def as_public(layout: Layout, rows: Rows, prices: Prices) -> EdgePrices:
    """Prices that will not change again, as users get them."""
    sections = layout.sections(prices.values)
    cuts = zip(prices.members, sections.cuts.tolist(), strict=True)
    pi = {frozenset(np.flatnonzero(cut).tolist()): price for cut, price in cuts if price}
    roles, pairs = None, _by_player(layout, rows, prices)
    if rows.roots[0] != NO_ROOT:
        tau, kappa = (sections.pairs[..., row].astype(float) for row in (USE, CURVATURE))
        roles = RolePrices(_root(rows), tau, kappa, _Tables(layout, sections.pairs))
    edge, limits = sections.edge.astype(float), tuple(_limit_prices(layout, prices).tolist())
    return EdgePrices(edge, pairs[..., CURVATURE].copy(), _Tables(layout, pairs), pi, roles, limits)


class _Tables(Mapping[Any, Floats]):
    """λ for each allowed (i, j) or (label, i, j), worked out when it is asked for."""

    def __init__(self, layout: Layout, pairs: Any) -> None:
        self._layout, self._pairs = layout, pairs
        self._allowed = np.broadcast_to(layout.encoding.problem.trees.allowed, pairs.shape[:-1])

    def __getitem__(self, at: tuple[int, ...]) -> Floats:
        if not self._allowed[at]:
            raise KeyError(at)
        own, other = self._layout.design.counts[list(at[-2:])]
        return as_tables(self._layout, self._pairs[at][SHIFT:].astype(float))[:own, :other]

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return map(tuple, np.argwhere(self._allowed).tolist())

    def __len__(self) -> int:
        return int(self._allowed.sum())

    def __reduce__(self) -> tuple[type, tuple[list[tuple[Any, Floats]]]]:
        return dict, (list(self.items()),)  # another process need not get the whole layout


def as_saved(layout: Layout, rows: Rows, prices: Prices) -> Arrays:
    """As a saved search holds them."""
    edge, pairs, cuts, limits = (part.copy() for part in layout.sections(prices.values))
    saved = {"edge_prices": edge, "pair_prices": pairs, "cut_prices": cuts, "limit_prices": limits}
    return saved | {"cuts": prices.members.copy(), "root": np.array(_root(rows))}


def from_saved(layout: Layout, saved: Arrays) -> tuple[Ints, Prices]:
    """The roots and the prices in a saved search. Raises `ValueError` if they do not fit."""
    if "arcs" in saved:
        saved = _from_version_1(saved)
    n = layout.n_players
    roots = np.broadcast_to(saved["root"], n).astype(np.int64)
    prices, cut_prices = layout.no_prices(roots[0] != NO_ROOT), saved["cut_prices"].ravel()
    sections = layout.sections(prices.values)
    parts = [saved[f"{name}_prices"] for name in ("edge", "pair", "limit")]
    shapes = [sections.edge.shape, sections.pairs.shape, sections.limits.shape]
    fits = [part.shape for part in parts] == shapes and saved["cuts"].shape == (cut_prices.size, n)
    is_rooted = are_roots(roots.tolist(), n) and len(set(roots)) <= 2
    if not (fits and (is_rooted or np.all(roots == NO_ROOT))):
        raise ValueError("its multipliers do not fit the data")
    kept = np.flatnonzero(cut_prices > 0)[: layout.cuts]
    with np.errstate(over="ignore"):
        sections.edge[:], sections.pairs[:], sections.limits[:] = (
            parts[0],
            parts[1],
            parts[2].clip(0),
        )
        sections.cuts[: len(kept)], prices.members[: len(kept)] = (
            cut_prices[kept],
            saved["cuts"][kept],
        )
    if not np.isfinite(prices.values).all() or np.abs(sections.pairs[..., CURVATURE]).max() >= 0.5:
        raise ValueError("its multipliers are out of range")
    return roots, prices


def _from_version_1(saved: Arrays) -> Arrays:
    """That version has no root, and holds players × (δ, κ, then λ) × players."""
    pairs = saved["arcs"].transpose(0, 2, 1) * np.tri(len(saved["arcs"]), k=-1).T[..., np.newaxis]
    pairs[..., USE] = 0
    new = {"edge_prices": saved["arcs"][:, 0], "pair_prices": pairs[np.newaxis]}
    return {**saved, **new, "limit_prices": np.empty((0, 2)), "root": np.array(NO_ROOT)}
