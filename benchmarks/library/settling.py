"""Establish an instance's values: by its construction, or by "exact" and a replayed certificate."""

import itertools
import resource
import time
from pathlib import Path

import grading
from designs import Design

import treegames
from treegames.analysis.records import SETTLED_GAP
from treegames.analysis.verification import verify
from treegames.instances import Instance
from treegames.reductions import learning_bound

LEAST_SECONDS = 180
"""Of processor time, for an instance that stays open."""
SEARCH_SECONDS = 20


def settle(
    design: Design, instance: Instance, seconds: float, jobs: int, certificate: Path
) -> dict:
    """The catalogue's entries for the values, and how each was `established`."""
    if design.task == "learning":
        few = instance.data.take_players(range(4))
        treegames.learn(few, relaxation="neighbourhood", rules=treegames.EdgeRules())  # loads code
    if design.graph is None:
        return _by_solving(instance, seconds, jobs, certificate)
    case = design.graph.build()
    how = {"by": f"construction: {case.reason}"}
    tree = case.witness and sorted(map(sorted, case.witness.edges))
    if design.task == "separability":
        own = grading.try_separate(instance)
        assert own["found"] in (None, case.answer)
        values = {"separable": case.answer, "tree": tree, "established": {"separable": how}}
        return values | {"own_seconds": None if own["found"] is None else own["seconds"]}
    bound = learning_bound(case.graph, case.answer)
    result, took = _timed(instance, method="exact", gap=SETTLED_GAP / 2, time_limit=grading.MINUTE)
    assert result.lower_bound <= bound * (1 + 1e-9) or not case.answer
    found = {"objective": bound, "lower_bound": bound, "tree": tree or result.edges}
    found["established"] = {"objective": how, "lower_bound": how}
    if not case.answer:
        found["objective"] = result.objective
        found["established"]["objective"] = _run("the method exact", took)
    return found | {"own_seconds": took if result.status == "optimal" else None}


def challenge(instance: Instance, values: dict, seed: int, jobs: int = 1) -> dict:
    """The values after a search from scratch with another seed, and one from the best tree."""
    for start in (None, values["tree"]):
        limits = {"time_limit": SEARCH_SECONDS, "effort": 1 if start is None else 4}
        result, took = _timed(instance, jobs, method="search", seed=seed, start=start, **limits)
        how = values["established"]["objective"]
        runs = {"seconds": round(how["seconds"] + took, 3), "seeds": sorted({*how["seeds"], seed})}
        values["established"]["objective"] = how | runs
        print(f"seed {seed}: {result.objective / values['objective'] - 1:+.3%} in {took:.0f} s")
        if result.objective < values["objective"]:
            values |= {"objective": result.objective, "tree": result.edges}
    return values


def _timed(instance: Instance, jobs: int = 1, **options) -> tuple[treegames.Result, float]:
    started = time.process_time()
    return treegames.learn(instance.data, jobs=jobs, **options), time.process_time() - started


def _run(by: str, seconds: float, jobs: int = 1) -> dict:
    version = treegames.__version__
    return {"by": by, "version": version, "threads": jobs, "seconds": round(seconds, 3)}


def _by_solving(instance: Instance, seconds: float, jobs: int, certificate: Path) -> dict:
    options = {"gap": SETTLED_GAP / 2, "time_limit": seconds, "certificate": certificate}
    result, took = _timed(instance, jobs, method="exact", **options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"exact: gap {result.gap:.3%} after {result.seconds:.0f} s, in {peak} MB", flush=True)
    checked = verify(instance.data, result, certificate)
    assert checked.ok, checked
    proof = f"a replayed certificate of the {result.details['relaxation']} bound"
    values = {
        "objective": checked.objective,
        "lower_bound": checked.checked_bound,
        "tree": result.edges,
        "own_seconds": took if result.status == "optimal" else None,
        "established": {
            "objective": _run("the method exact", took, jobs),
            "lower_bound": _run(proof, took, jobs),
        },
    }
    if result.status != "optimal":
        values["established"]["objective"] |= {"by": "the methods exact and search", "seeds": [0]}
        for seed in itertools.count(1):
            if seed > 2 and values["established"]["objective"]["seconds"] >= LEAST_SECONDS:
                break
            values = challenge(instance, values, seed)
    return values
