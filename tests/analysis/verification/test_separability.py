import json
import random
from dataclasses import replace
from pathlib import Path

import highspy
import networkx as nx
import numpy as np
import pytest
from fuzzing import damaged_json
from proof_support.both_checkers import check_alone

from support import (
    allowed_trees,
    observations,
    quick_and_slow,
    random_problem,
    with_side_constraints,
)
from treegames import Context, EdgeRules, Game, InputError, Problem
from treegames.analysis.verification import verify_separation
from treegames.instances import Instance, save_instance
from treegames.proofs.evidence import FlawedProofError
from treegames.proofs.separability.disproof import Disproof, Farkas, replay_disproof
from treegames.proofs.separability.question import Question
from treegames.reductions import reduce_graph, separate

SAMPLES = Path(__file__).parents[2] / "samples"
CLAW = nx.star_graph(3)


def verdicts(outcome):
    return {check["claim"]: check["verdict"] for check in outcome.json["checks"]}


def saved(tmp_path, graph, degree, construction="complete"):
    save_instance(reduce_graph(graph, degree, construction=construction), tmp_path / "in.json")
    return tmp_path / "in.json"


def passes_alone(instance, answer, certificate):
    files = certificate.with_name("instance.json"), certificate.with_name("answer.json")
    save_instance(instance, files[0])
    answer.save(files[1])
    return check_alone(*files, *[certificate] * (not answer.separable))[0] == 0


def random_instance(seed):
    if seed % 4 == 3:
        rng = np.random.default_rng(seed)
        actions = rng.integers(-1, 2, (2, 4))
        bias = rng.integers(0, 2, (2, 4, 2)) / 10 + 0.3 * (np.arange(2) == actions[..., None])
        data = observations(actions, context=Context(bias=bias))
        fixed = Game(
            data.roster, [(0, 1)], rng.normal(0, 0.1, (4, 2)), rng.normal(0, 0.2, (1, 2, 2))
        )
        return Instance(data, {"margin": 0.05}, fixed)
    problem = random_problem(seed, players=4, rules=seed % 3 == 0)
    data = problem.data.take_rows(range(min(problem.data.n_rows, 5 + seed % 3)))
    return Instance(data, Problem.from_settings(data, problem.settings).settings)


def test_every_answer_is_checked_in_full(tmp_path):
    answers = []
    for seed in range(60):
        instance = random_instance(seed)
        answer = separate(instance, method="bound-free", certificate=tmp_path / f"{seed}")
        certificate = None if answer.separable else tmp_path / f"{seed}"
        assert verify_separation(instance, answer, certificate).complete, seed
        assert passes_alone(instance, answer, tmp_path / f"{seed}"), seed
        answers.append(answer.separable)
    assert 10 <= sum(answers) <= 50


@pytest.mark.parametrize(
    "rules",
    [
        EdgeRules(max_degree=1),
        EdgeRules(candidates=[("p0", "p1")]),
        EdgeRules(required=[("p0", "p1"), ("p1", "p2"), ("p0", "p2")]),
        EdgeRules(required=[("p0", "p1")], forbidden=[("p0", "p1")]),
        EdgeRules(candidates=[("p0", "p1"), ("p0", "p2"), ("p0", "p3")], max_degree=2),
    ],
)
def test_rules_that_leave_no_tree_are_a_checked_no(rules, tmp_path):
    data = observations([[0, 0, 0, 0]])
    answer = separate(data, rules=rules, certificate=tmp_path / "no")
    assert answer.separable is False
    assert verify_separation(data, answer, tmp_path / "no").complete
    assert passes_alone(Instance(data), answer, tmp_path / "no")


@pytest.mark.parametrize("construction", ["complete", "paper"])
def test_a_no_needs_its_certificate_or_a_new_proof(run, tmp_path, construction):
    instance, answer = saved(tmp_path, CLAW, 2, construction), tmp_path / "no.json"
    assert run("separate", instance, "-o", answer, "--certificate", tmp_path / "proof").code == 0
    hurried = run("verify", instance, answer, "--time-limit", 0)
    assert (hurried.code, hurried.out.splitlines()[-1]) == (1, "Not proved: not separable.")
    assert run("verify", instance, answer, "--strict").code == 0
    given = ("--certificate", tmp_path / "proof", "--time-limit", 0)
    assert run("verify", instance, answer, "--strict", *given).code == 0


@pytest.mark.parametrize("bound", [None, 5.0])
def test_a_false_no_is_refuted_by_a_game(run, tmp_path, bound):
    claim = {"separable": False, "edges": None, "exact_game": None, "bound": bound}
    replace(separate(reduce_graph(CLAW, 3)), **claim).save(tmp_path / "no.json")
    outcome = run("verify", saved(tmp_path, CLAW, 3), tmp_path / "no.json", "--json")
    assert (outcome.code, verdicts(outcome)["not separable"]) == (1, "failed")
    assert "separates the rows" in outcome.out


@pytest.mark.parametrize("method", ["bound-free", "milp"])
def test_caps_and_limits_are_kept(method, tmp_path):
    answers = []
    for seed in range(12):
        problem = random_problem(seed, players=4, attractive=False)
        problem = with_side_constraints(
            replace(problem, data=problem.data.take_rows(range(4))), seed
        )
        instance, names = Instance(problem.data, problem.settings), problem.data.players
        on_each_tree = (
            separate(
                instance,
                method="bound-free",
                rules=EdgeRules([(names[i], names[j]) for i, j in tree]),
            )
            for tree in allowed_trees(problem)
        )
        proof = None if method == "milp" else tmp_path / "proof"
        answers.append(answer := separate(instance, method=method, certificate=proof))
        assert answer.separable == any(own.separable for own in on_each_tree), seed
        assert verify_separation(instance, answer).complete
        assert method == "milp" or passes_alone(instance, answer, proof)
    assert {answer.separable for answer in answers} == {True, False}


def test_a_yes_with_zero_potentials_fails(run, tmp_path):
    instance = saved(tmp_path, CLAW, 3)
    document = run("separate", instance, "-o", tmp_path / "yes.json", "--json").json
    assert run("verify", instance, tmp_path / "yes.json", "--strict").code == 0
    zeros = {kind: np.zeros_like(own).tolist() for kind, own in document["potentials"].items()}
    (tmp_path / "zero.json").write_text(json.dumps(document | {"potentials": zeros}))
    outcome = run("verify", instance, tmp_path / "zero.json", "--json")
    assert (outcome.code, verdicts(outcome)["separable"]) == (1, "failed")
    assert [check_alone(instance, tmp_path / name)[0] for name in ("yes.json", "zero.json")] == [
        0,
        1,
    ]


def test_an_answer_remembers_how_its_table_was_read(run, tmp_path):
    (tmp_path / "votes.csv").write_text("A,B,C,D\ny,y,y,y\nn,n,n,n\ny,y,n,n\n")
    run("separate", tmp_path / "votes.csv", "--players", "A,B", "-o", tmp_path / "yes.json")
    assert run("verify", tmp_path / "votes.csv", tmp_path / "yes.json", "--strict").code == 0


def mutated(disproof, rng):
    vectors, cases = list(disproof.vectors), list(disproof.cases)
    at, number = rng.randrange(len(cases)), rng.randrange(len(vectors))
    lines = list(vectors[number].deviations)
    line = list(lines.pop(rng.randrange(len(lines))))
    line[rng.randrange(4)] += rng.choice([-2, -1, 1])
    return rng.choice(
        [
            lambda: Disproof(tuple(vectors), (*cases[:at], *cases[at + 1 :])),
            lambda: Disproof(tuple(vectors), (*cases[:at], None, *cases[at + 1 :])),
            lambda: Disproof(tuple(vectors), (rng.choice([None, number]),)),
            lambda: Disproof((Farkas(tuple(lines)), *vectors[1:]), tuple(cases)),
            lambda: Disproof((Farkas((*lines, tuple(line))),), (0,)),
            lambda: Disproof((Farkas(tuple((*own[:3], -own[3]) for own in lines)),), (0,)),
            lambda: disproof,
        ]
    )()


@pytest.mark.parametrize("construction", ["complete", "paper"])
def test_nothing_disproves_a_separable_instance(construction, tmp_path):
    graph, rng = nx.Graph([(0, 1), (0, 2), (0, 3), (3, 4)]), random.Random(0)
    no, yes = (reduce_graph(graph, degree, construction=construction) for degree in (2, 3))
    answer = separate(no, method="bound-free", certificate=tmp_path / "no")
    forged = replace(answer, data_checksum=yes.data.checksum, problem=Question.pose(yes).settings)
    written = json.loads((tmp_path / "no").read_text())
    disproof = Disproof([Farkas(**own) for own in written["vectors"]], written["cases"])
    assert replay_disproof(Question.pose(no), disproof.text(), "it") >= 1
    for _ in range(40):
        (tmp_path / "mutant").write_text(mutant := mutated(disproof, rng).text())
        with pytest.raises(FlawedProofError):
            replay_disproof(Question.pose(yes), mutant, "it")
        assert not passes_alone(yes, forged, tmp_path / "mutant")
    for at in range(len(disproof.cases)):
        with pytest.raises(FlawedProofError):
            cases = (*disproof.cases[:at], *disproof.cases[at + 1 :])
            replay_disproof(Question.pose(no), replace(disproof, cases=cases).text(), "it")


@pytest.mark.parametrize("cases", quick_and_slow([40], [200]))
def test_the_version_1_sample_replays_and_any_damage_is_ours_to_report(cases, tmp_path):
    sample, rng = SAMPLES / "separation-certificate-v1.json", random.Random(0)
    instance, refused = reduce_graph(CLAW, 2), 0
    answer = separate(instance, method="bound-free")
    assert verify_separation(instance, answer, sample).complete
    for _ in range(cases):
        (tmp_path / "bad").write_text(json.dumps(damaged_json(json.loads(sample.read_text()), rng)))
        try:
            is_accepted = verify_separation(instance, answer, tmp_path / "bad").ok
        except InputError:
            is_accepted = False
        assert passes_alone(instance, answer, tmp_path / "bad") == is_accepted
        refused += not is_accepted
    assert refused > 0.9 * cases


def solve_exported(run, instance, folder):
    run("export", instance, "--formulation", "separability", "-o", folder / "model.mps")
    highs = highspy.Highs()
    highs.readModel(str(folder / "model.mps"))
    highs.run()
    highs.writeSolution(str(folder / "model.sol"), 0)
    return folder / "model.sol"


@pytest.mark.parametrize("construction", ["complete", "paper"])
def test_another_solvers_yes_is_checked_and_its_no_is_proved(run, tmp_path, construction):
    instance = saved(tmp_path, CLAW, 3, construction)
    assert run("verify", instance, solve_exported(run, instance, tmp_path), "--strict").code == 0
    instance = saved(tmp_path, CLAW, 2, construction)
    outcome = run("verify", instance, solve_exported(run, instance, tmp_path), "--json")
    assert (outcome.code, verdicts(outcome)) == (0, {"not separable": "passed"})


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ("0_1 0_2 0_3", {"tree": "passed", "parameters": "failed", "separable": "passed"}),
        ("0_1 1_2 2_3", {"tree": "passed", "parameters": "failed", "separable": "failed"}),
        ("0_1 1_2 0_2", {"tree": "failed"}),
    ],
)
def test_a_false_solution_fails(run, tmp_path, edges, expected):
    instance = saved(tmp_path, CLAW, 3)
    solution = solve_exported(run, instance, tmp_path)
    solution.write_text("".join(f"chosen_{edge} 1\n" for edge in edges.split()))
    outcome = run("verify", instance, solution, "--json")
    assert (outcome.code, verdicts(outcome)) == (1, expected)
