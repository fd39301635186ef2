"""`verify` and the stand-alone checker, held against enumeration and against each other."""

import ast
import json
import math
import random
import re
import signal
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from fuzzing import damaged_bytes
from proof_support.both_checkers import check_alone, write_steps
from proof_support.mutations import CHANGES, FLAWS
from proof_support.slow_pricing import classes_of, random_multipliers, with_partitions

from support import allowed_trees, observations, random_problem
from treegames import Context, InputError, Observations, Problem, Result, learn, read
from treegames.analysis.verification import verify
from treegames.instances import Instance, load_instance, save_instance
from treegames.proofs import standalone
from treegames.proofs.certificate import reading_certificate
from treegames.proofs.evidence import NeighbourhoodEvidence, Step
from treegames.proofs.objective import exact_objective

SAMPLES = Path(__file__).parents[1] / "samples"


class Proof:
    """A true result and its steps. The result's bound rests on the certificate alone."""

    def __init__(self, folder, problem, priced_nodes=0, **options):
        self.problem, self.classes = problem, classes_of(problem)
        self.paths = [folder / name for name in ("instance.json", "result.json", "proof")]
        save_instance(Instance(problem.data), self.paths[0])
        result = learn(problem, method="exact", jobs=1, certificate=self.paths[2], **options)
        self.result = replace(result, multipliers=None, checkable_bound=None)
        self.optimum = exact_objective(problem, result.game)
        with reading_certificate(self.paths[2]) as certificate:
            self.steps = list(certificate.steps(self.classes.grid, 0))
        if priced_nodes:
            self.steps = self.priced_steps(priced_nodes)
            self.write(self.steps)
            bound = verify(problem.data, self.result, self.paths[2]).checked_bound
            self.result = replace(self.result, status="feasible", lower_bound=bound, trace=())
        self.result.save(self.paths[1])

    def priced_steps(self, nodes):
        """A root alone, or with two children, of which one keeps the root's partition."""
        rng, trees = np.random.default_rng(0), self.problem.trees
        multipliers = random_multipliers(self.problem, rng, size=0.03)
        coarse = with_partitions(self.classes, multipliers, rng, chance=0.9, denominator=255)
        fine = with_partitions(self.classes, multipliers, rng)
        if nodes == 1:
            return [Step(-1, None, fine)]
        degrees = np.bincount(np.ravel(trees.required).astype(int), minlength=4)
        i, j = next(
            edge
            for edge in trees.edges
            if edge not in trees.required and np.all((degrees < trees.caps)[list(edge)])
        )
        return [Step(-1, None, coarse), Step(0, (i, j, 1), coarse), Step(0, (i, j, -1), fine)]

    def write(self, steps):
        write_steps(self.paths[2], self.classes, steps)

    def is_accepted(self):
        """By both checkers, which must agree on the verdict, and on a bound that is true."""
        code, found = check_alone(*self.paths)
        try:
            data, result = load_instance(self.paths[0]).data, Result.load(self.paths[1])
            checked = verify(data, result, self.paths[2])
        except InputError:
            assert code != 0
            return False
        assert (code == 0) == checked.ok, (found, checked.checks)
        assert (checked.exact_bound or 0) <= self.optimum
        if checked.ok:
            assert abs(Fraction(found["bound"]) - checked.exact_bound) < 1e-50
            assert Fraction(found["objective"]) == checked.exact_objective
        return checked.ok


def mutate_everything(proof, rng, times=1):
    """Returns how many mutants were rejected."""
    assert proof.is_accepted()
    rejected = 0
    for name, mutate in [*(FLAWS | CHANGES).items()] * times:
        if (steps := mutate(proof.steps, rng)) is not None:
            proof.write(steps)
            is_accepted = proof.is_accepted()
            assert not (is_accepted and name in FLAWS), name
            rejected += not is_accepted
    return rejected


def test_every_part_of_a_certificate_counts(proof, tmp_path_factory):
    four = Problem(proof.problem.data.take_players(range(4)))
    priced = Proof(tmp_path_factory.mktemp("priced"), four, priced_nodes=1)
    rng = random.Random(0)

    def is_rejected(own, mutate):
        if (steps := mutate(own.steps, rng)) is not None:
            own.write(steps)
        return steps is not None and not own.is_accepted()

    harmless = [
        name
        for name, mutate in (FLAWS | CHANGES).items()
        if not any(is_rejected(own, mutate) for own in [priced, proof] * 30)
    ]
    assert harmless == []


@pytest.mark.parametrize("seed", [0, 2, 3, 5, 6])
def test_the_checkers_agree_on_every_mutation(seed, tmp_path):
    problem = random_problem(seed, players=4 + seed % 2, rules=seed % 3 == 0)
    proof = Proof(tmp_path, problem, priced_nodes=[1, 0, 3, 0][seed % 4])
    mutate_everything(proof, random.Random(seed))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(7, 60))
def test_more_mutations(seed, tmp_path):
    draws = (random_problem(at, 4 + seed % 2, seed % 3 == 0) for at in count(seed, 60))
    problem = next(drawn for drawn in draws if len(allowed_trees(drawn)) > 3)
    proof = Proof(tmp_path, problem, priced_nodes=[1, 0, 3, 0][seed % 4])
    assert mutate_everything(proof, random.Random(seed), 3) >= 9


def test_the_checkers_agree_on_a_searched_proof_with_branches_and_cuts(tmp_path):
    def has_both(proof):
        below = [step.evidence for step in proof.steps if step.decision]
        return any(isinstance(own, NeighbourhoodEvidence) and len(own.cuts) for own in below)

    problems = (random_problem(seed, players=7) for seed in range(8, 60))
    proofs = (Proof(tmp_path, problem, relaxation="neighbourhood") for problem in problems)
    mutate_everything(next(filter(has_both, proofs)), random.Random(0))


@pytest.mark.parametrize("relaxation", ["perspective", "neighbourhood"])
def test_a_stopped_and_a_resumed_run_pass_both(relaxation, tmp_path):
    def press_ctrl_c(progress):
        if progress.stage == "nodes" and not pressed:
            pressed.append(signal.raise_signal(signal.SIGINT))

    problem, pressed = random_problem(8, players=7), []
    options = {"relaxation": relaxation, "resume": tmp_path / "open", "on_progress": press_ctrl_c}
    for status in ("interrupted", "optimal"):
        proof = Proof(tmp_path, problem, **options)
        assert proof.result.status == status
        assert proof.is_accepted()


def just_above(proof):
    bound = verify(proof.problem.data, proof.result, proof.paths[2]).checked_bound
    return math.nextafter(bound, math.inf)


def barely_opposing(_, result):
    table = np.array(result["potentials"]["edges"]).reshape(-1, 2, 2)
    weakest = np.argmin(table[:, 0, 0] + table[:, 1, 1] - table[:, 0, 1] - table[:, 1, 0])
    table[weakest, 0, 1] += 1e-12
    result["potentials"]["edges"] = table.tolist()


def worse_game(proof, result):
    worse = learn(proof.problem, tree=[("p0", name) for name in ("p1", "p2", "p3", "p4")])
    keys = ("edges", "potentials", "objective", "best_response_share")
    result.update({key: worse.to_json()[key] for key in keys})


FALSE_RESULTS = {
    "a bound one double too high": lambda proof, r: r.update(lower_bound=just_above(proof)),
    "a gap of zero": lambda _, r: r["details"].update(gap_tolerance=0),
    "a lower objective": lambda _, r: r.update(objective=r["objective"] * (1 - 1e-7)),
    "a worse game": worse_game,
    "another potential": lambda _, r: r["potentials"]["nodes"][0].__setitem__(0, 1.0),
    "an edge that opposes by a hair": barely_opposing,
    "an edge twice": lambda _, r: r["edges"].__setitem__(0, r["edges"][1]),
    "another C": lambda _, r: r["problem"].update(C=math.nextafter(10, 0)),
    "a forbidden edge": lambda _, r: r["problem"]["rules"].update(forbidden=r["edges"][:1]),
}


@pytest.fixture
def proof(tmp_path):
    """Five players, of whom one opposes the others, so that `attractive` binds."""
    rng = np.random.default_rng(2)
    actions = (rng.random((14, 1)) < 0.5) ^ (rng.random((14, 5)) < [0.2, 0.2, 0.2, 0.2, 0.95])
    return Proof(tmp_path, Problem(observations(actions), attractive=True))


@pytest.mark.parametrize("name", FALSE_RESULTS)
def test_a_false_result_is_rejected(proof, name):
    assert proof.is_accepted()
    FALSE_RESULTS[name](proof, document := proof.result.to_json())
    proof.paths[1].write_text(json.dumps(document))
    assert not proof.is_accepted()


@pytest.mark.parametrize("forged", [False, True])
def test_a_proof_does_not_carry_over_to_other_data(proof, forged):
    data = proof.problem.data
    actions = data.actions.copy()
    actions[:, 4] = actions[:, 0]
    other = Observations(data.roster, actions)
    save_instance(Instance(other), proof.paths[0])
    for path in proof.paths[1:] if forged else ():
        path.write_bytes(path.read_bytes().replace(data.checksum.encode(), other.checksum.encode()))
    if forged:
        easier = replace(proof.problem, data=other)
        game = learn(easier, tree=proof.result.edges)
        claim = {"lower_bound": game.objective, "multipliers": None, "checkable_bound": None}
        replace(game, status="optimal", **claim).save(proof.paths[1])
        proof.optimum = learn(easier).objective
    assert not proof.is_accepted()


def test_the_checker_takes_no_gap_status_or_cap_on_trust(proof):
    stopped = {"status": "time_limit", "lower_bound": 0.0, "gap": 1.0, "optimality": "within 100%"}
    proof.write([Step(-1)])

    def exit_code(**changes):
        proof.paths[1].write_text(json.dumps(proof.result.to_json() | stopped | changes))
        return standalone.main(proof.paths)

    assert [exit_code(), exit_code(gap=0.01), exit_code(status="Optimal")] == [0, 1, 1]
    proof.paths[2].write_bytes(proof.paths[2].read_bytes().replace(b'degree": null', b'degree": 0'))
    settings = proof.result.problem
    assert exit_code(problem=settings | {"rules": settings["rules"] | {"max_degree": 0}}) == 1


def test_rows_that_differ_may_not_share_a_class(proof):
    first_line, rest = proof.paths[2].read_bytes().split(b"\n", 1)
    header = json.loads(first_line)
    labels = header["row_classes"]
    twin = next(at for at, label in enumerate(labels) if label in labels[:at])
    labels[twin] = (labels[twin] + 1) % (max(labels) + 1)
    proof.paths[2].write_bytes(json.dumps(header).encode() + b"\n" + rest)
    assert not proof.is_accepted()


def test_damaged_bytes_are_refused_by_both(tmp_path):
    proof, rng = Proof(tmp_path, random_problem(2, players=4), priced_nodes=3), random.Random(0)
    whole, accepted = proof.paths[2].read_bytes(), 0
    for _ in range(60):
        proof.paths[2].write_bytes(damaged_bytes(whole, rng))
        accepted += proof.is_accepted()
    assert accepted <= 4  # damage may change nothing, or only a space in the header


@pytest.mark.parametrize("seed", range(10))
def test_honest_results_pass_at_any_c_gap_and_scale(seed, tmp_path):
    problem = random_problem(seed, rules=seed % 2, C=[1e-9, 1e-3, 10, 1e3, 1e6][seed % 5])
    data, scale = problem.data, [1e-6, 1, 1e3][seed % 3]
    context = Context(data.node_features * scale, data.context.edge_features, data.context.bias)
    problem = replace(problem, data=Observations(data.roster, data.actions, data.weights, context))
    proof = Proof(tmp_path, problem, gap=[0, 1e-6][seed % 2])
    assert proof.result.status == "optimal"
    assert proof.is_accepted()


@pytest.mark.parametrize("version", [2, 3])
def test_the_samples_open_whole_and_pass_both(version, tmp_path):
    saved, certificate = (
        SAMPLES / f"result-v{version}.json",
        SAMPLES / f"certificate-v{version}.cert",
    )
    result = Result.load(saved)
    data = read(SAMPLES / "votes.csv", **result.read_options)
    assert (result.multipliers.unpacked(10**6).roles is not None) == (version == 3)
    assert result.to_json()["multipliers"] == json.loads(saved.read_text())["multipliers"]
    assert len(result.multipliers.unpacked(10**6).partitions) == data.n_players
    assert verify(data, result, certificate).complete
    save_instance(Instance(data), tmp_path / "instance.json")
    assert standalone.main([tmp_path / "instance.json", saved, certificate]) == 0


def test_the_written_checker_runs_on_the_standard_library_alone(run, proof, tmp_path):
    assert run("checker", "-o", tmp_path / "check.py").code == 0
    imported = {
        name.split(".")[0]
        for node in ast.walk(ast.parse((tmp_path / "check.py").read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in ([node.module] if hasattr(node, "module") else [n.name for n in node.names])
    }
    assert imported <= sys.stdlib_module_names

    def check():
        command = [sys.executable, "-I", "-S", tmp_path / "check.py", *proof.paths]
        return subprocess.run(command, capture_output=True, text=True)

    assert check().returncode == 0
    proof.write([replace(step, evidence=None) for step in proof.steps])
    rejected = check()
    assert (rejected.returncode, rejected.stderr) == (1, "")
    assert re.search(r"REJECTED: node \d+", rejected.stdout)
