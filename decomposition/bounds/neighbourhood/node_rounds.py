"""Column generation at a node below the root."""

import itertools

from .master import Master, Workspace


def generate_columns(
    master: Master, workspace: Workspace, rounds: int, bound: float, cutoff: float, gap: float
) -> None:
    """Raise a `bound` towards the `cutoff`, in a run that has to reach a relative `gap`.

    Exact pricing comes at the end, and whenever the pools could close the node.
    """
    parameters, scale = master.layout.parameters, master.share * len(master.z)
    within_reach = cutoff - parameters.closing_margin * (cutoff - bound)
    for done in itertools.count(1):
        if workspace.monitor.stop:
            return
        master.solve(parameters.node_sweeps)
        predicted, may_close = master.value(), master.estimate() >= within_reach
        master.find_columns(workspace)
        found = master.value()
        is_last = done >= max(rounds, parameters.closing_rounds * may_close)
        if found >= cutoff or is_last:
            part = parameters.closing_tolerance if found >= cutoff else parameters.open_tolerance
            floor = max(gap / 10, 1e-9) * min(cutoff, abs(predicted))
            tolerance = max(part * min(abs(found - cutoff), cutoff, scale), floor)
            master.price_exactly(workspace, tolerance)
            if master.proof and master.proof.bound >= cutoff:
                return
            found = master.value()
        master.end_round(predicted, found)
        if is_last:
            return
