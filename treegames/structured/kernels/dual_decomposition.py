"""AGM's inner game by dual decomposition, with optimal transport to recover the edge marginals.

Each clique plays its own node game, and a price u on each separator's states makes it agree with
its parent. The node games' values add up to an upper bound, whatever the prices.
"""

from typing import NamedTuple

import numpy as np

from treegames.core.arrays import Bools, Floats, Ints
from treegames.instances.labelled.junction import Cliques
from treegames.kernels.compiler import compiled, hot
from treegames.structured.kernels.max_sum import Workspace, add_features, fill_potentials, pass_up
from treegames.structured.kernels.node_games import closed_form, play_node, transport
from treegames.structured.kernels.sum_product import separator_marginal


class Decomposition(NamedTuple):
    """The node games of some cliques with tables of their own, and the state of their solution.

    Attributes
    ----------
    form, costs, weights
        As `play_node` takes them.
    prices, price_start
        u for all cliques, kept between visits; and where each clique's starts.
    feeds_clique
        Whether a child depends on more of the clique than its node.
    marginals, plans
        The adversary's distribution on each node, and on the cliques of the latest example.
    choices, chosen, gains
        One round's node marginals and clique tables, and one node's payoffs.
    """

    form: int
    costs: Floats
    weights: Floats
    prices: Floats
    price_start: Ints
    feeds_clique: Bools
    marginals: Floats
    plans: Floats
    choices: Floats
    chosen: Floats
    gains: Floats
    work: Workspace

    @classmethod
    def start(cls, cliques: Cliques, costs: Floats, weights: Floats) -> "Decomposition":
        """With all prices at 0."""
        (form, unit), n, k = closed_form(costs), len(weights), cliques.n_labels
        price_start, work = np.append(0, cliques.states.cumsum()), Workspace.for_cliques(cliques)
        feeds_clique = np.isin(np.arange(n), cliques.parent[cliques.states > k])
        marginals, choices = np.zeros((2, n, k))
        plans, chosen = np.zeros((2, len(work.tables)))
        prices = np.zeros(price_start[-1])
        return cls(
            *(form, costs, unit * weights, prices, price_start, feeds_clique),
            *(marginals, plans, choices, chosen, np.zeros(k), work),
        )


@compiled
def solve_example(
    cliques: Cliques, example: int, theta: Floats, steps: Floats, parts: Decomposition, out: Floats
) -> float:
    """Take subgradient steps on the prices, and return the least upper bound met.

    The node games are piecewise linear, so no single round's choices need be near optimal: those
    of the later half are averaged. The features that they expect are added to `out`.
    """
    first, end, k = cliques.starts[example], cliques.starts[example + 1], cliques.n_labels
    used = cliques.table_start[end - 1] + k * cliques.states[end - 1]
    upper, skipped, work = np.inf, len(steps) // 2, parts.work
    parts.plans[:used] = 0.0
    fill_potentials(cliques, example, theta, work)
    scores, tables = work.scores[: end - first].copy(), work.tables[:used].copy()
    for turn in range(len(steps)):
        upper = min(upper, _play_round(cliques, first, end, steps[turn], parts))
        work.scores[: end - first], work.tables[:used] = scores, tables
        if turn >= skipped:
            for entry in range(used):
                parts.plans[entry] += parts.chosen[entry] / (len(steps) - skipped)
    for i in range(first, end):
        _reconcile(cliques, i, parts)
        for entry in range(k * cliques.states[i]):
            mass = parts.plans[cliques.table_start[i] + entry]
            if mass > 0:
                add_features(cliques, i, entry, mass, out)
    return upper


@hot
def _play_round(cliques: Cliques, first: int, end: int, step: float, parts: Decomposition) -> float:
    """Solve every node game at the present prices, then move the prices."""
    k, prices, work, value = cliques.n_labels, parts.prices, parts.work, 0.0
    for i in range(first, end):
        if cliques.parent[i] >= 0:
            own_prices = prices[parts.price_start[i] :]
            pass_up(cliques, first, i, own_prices, work)
    for i in range(first, end):
        at, states, price = cliques.table_start[i], cliques.states[i], parts.price_start[i]
        for label in range(k):
            row, best, highest = at + label * states, 0, -np.inf
            for state in range(states):
                parts.chosen[row + state] = 0.0
                if work.tables[row + state] - prices[price + state] > highest:
                    best, highest = state, work.tables[row + state] - prices[price + state]
            parts.chosen[row + best] = 1.0
            parts.gains[label] = work.scores[i - first, label] + highest
        value += play_node(parts.form, parts.costs, parts.weights[i], parts.gains, parts.choices[i])
        separator_marginal(cliques, i, parts.chosen, parts.choices, work.message)
        for state in range(states):
            disagreement = work.message[state]
            for label in range(k):
                parts.chosen[at + label * states + state] *= parts.choices[i, label]
                disagreement -= parts.chosen[at + label * states + state]
            if cliques.parent[i] >= 0:
                prices[price + state] -= step * disagreement
    return value


@compiled
def _reconcile(cliques: Cliques, i: int, parts: Decomposition) -> None:
    """Make clique i's averaged table agree with its parent's, which is already final."""
    k, states, at, work = cliques.n_labels, cliques.states[i], cliques.table_start[i], parts.work
    plan, given, wanted = parts.plans[at : at + k * states], work.message[:states], parts.gains
    separator_marginal(cliques, i, parts.plans, parts.marginals, work.message)
    for label in range(k):
        wanted[label] = plan[label * states : (label + 1) * states].sum()
    if not parts.feeds_clique[i]:
        transport(work.tables[at:], wanted, given, plan)
    else:  # transport cannot see what the children want of this table, so keep its conditionals
        for state in range(states):
            total = plan[state::states].sum()
            for label in range(k):
                share = plan[label * states + state] / total if total > 0 else wanted[label]
                plan[label * states + state] = given[state] * share
    for label in range(k):
        parts.marginals[i, label] = plan[label * states : (label + 1) * states].sum()
