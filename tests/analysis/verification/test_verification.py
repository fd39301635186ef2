import json
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from support import random_problem
from treegames import Game, Problem, Result, TreegamesError, learn, objective, read
from treegames.analysis.verification import verify
from treegames.instances import save_instance
from treegames.proofs.certificate import reading_certificate, writing_certificate
from treegames.proofs.objective import exact_objective
from treegames.proofs.replay.sums import RowClasses
from treegames.reductions import reduce_graph

SAMPLES = Path(__file__).parents[2] / "samples"
VOTES, RESULT = SAMPLES / "votes.csv", SAMPLES / "result-v1.json"
CERTIFICATE = SAMPLES / "certificate-v1.cert"


def verdicts(outcome):
    return {check["claim"]: check["verdict"] for check in outcome.json["checks"]}


def changed(tmp_path, change):
    document = json.loads(RESULT.read_text())
    change(document)
    (tmp_path / "changed.json").write_text(json.dumps(document))
    return tmp_path / "changed.json"


def rewritten(tmp_path, change):
    """A well-formed certificate whose list of steps was changed."""
    with reading_certificate(CERTIFICATE) as certificate:
        header = certificate.header
        grid = RowClasses(Problem(read(VOTES)), header["row_classes"]).grid
        steps = list(certificate.steps(grid, 1))
    with writing_certificate(tmp_path / "changed.cert", header) as writer:
        for step in change(steps):
            writer.write(step)
    return tmp_path / "changed.cert"


def test_a_bound_beyond_the_multipliers_needs_its_certificate_or_a_new_proof(run):
    hurried = run("verify", VOTES, RESULT, "--time-limit", 0)
    assert (hurried.code, hurried.out.splitlines()[-1]) == (1, "Not proved: lower bound, optimal.")
    assert "--certificate, or a larger --time-limit" in " ".join(hurried.out.split())
    alone = run("verify", VOTES, RESULT, "--json")
    assert (alone.code, set(verdicts(alone).values())) == (0, {"passed"})
    assert "new proof" in verdicts(alone)
    replayed = run("verify", VOTES, RESULT, "--certificate", CERTIFICATE, "--json")
    assert (replayed.code, set(verdicts(replayed).values())) == (0, {"passed"})


def test_strict_fails_on_what_the_last_line_calls_unchecked(run, tmp_path):
    proved = ("--certificate", CERTIFICATE, "--strict")
    assert run("verify", VOTES, RESULT, *proved).code == 0
    resampled = changed(tmp_path, lambda document: document["details"].update(held_out=[]))
    assert run("verify", VOTES, resampled, *proved).code == 1
    boasting = run("verify", VOTES, changed(tmp_path, lambda d: d.update(unique=True)), *proved)
    assert (boasting.code, boasting.out.endswith("Not checked: unique.\n")) == (1, True)


def test_the_rounding_of_version_1_is_no_cover_for_a_small_objective():
    data = read(VOTES)
    path = [(i, i + 1) for i in range(data.n_players - 1)]
    result = replace(learn(data, C=1e-9, margin=1e-9, tree=path), format_version=1)
    forged = replace(result, lower_bound=result.objective, status="optimal")
    assert result.objective < 1e-15
    assert verify(data, result).ok and not verify(data, forged).ok


@pytest.mark.parametrize(
    "others",
    [{"objective": 0.1}, {"format": {"name": "treegames-assessment", "version": 1}}, {"format": 3}],
)
def test_a_file_with_unknown_claims_is_no_bare_tree(run, tmp_path, others):
    edges = {"edges": json.loads(RESULT.read_text())["edges"]}
    (tmp_path / "tree.json").write_text(json.dumps(edges))
    assert run("verify", VOTES, tmp_path / "tree.json").code == 0
    (tmp_path / "tree.json").write_text(json.dumps(edges | others))
    outcome = run("verify", VOTES, tmp_path / "tree.json")
    assert (outcome.code, "verify cannot check" in outcome.err) == (2, True)


@pytest.mark.parametrize("seed", range(12))
def test_the_exact_objective_is_the_one_that_scores_every_method(seed):
    problem, rng = random_problem(seed), np.random.default_rng(seed)
    game = learn(problem, method="chow-liu").game
    tables = (game.node_potentials, game.edge_potentials)
    noisy = ([table + rng.normal(0, 0.1, table.shape) for table in own] for own in tables)
    game = Game.for_data(problem.data, game.tree, *noisy)
    assert exact_objective(problem, game) == pytest.approx(objective(problem, game), rel=1e-13)


def test_a_result_that_a_shell_saved_as_utf_16_is_still_checked_in_full(run, tmp_path):
    (tmp_path / "result.json").write_text(RESULT.read_text(), encoding="utf-16")
    assert (
        verdicts(run("verify", VOTES, tmp_path / "result.json", "--json"))["objective"] == "passed"
    )


def test_a_result_behind_a_comment_is_refused_with_the_cause(run, tmp_path):
    (path := tmp_path / "result.json").write_text("// mine\n" + RESULT.read_text())
    outcome = run("verify", VOTES, path, "--certificate", CERTIFICATE)
    assert (outcome.code, "does not start as a JSON object" in outcome.err) == (2, True)
    assert run("verify", VOTES, path).code == 2


def scale(key, factor):
    return lambda document: document.update({key: document[key] * factor})


def rule(**rules):
    return lambda document: document["problem"]["rules"].update(
        {name: value(document) for name, value in rules.items()}
    )


def inflate_multipliers(document):
    for line in document["multipliers"]["hinge"]:
        line[-1] *= 1.01


def drop_an_edge(document):
    del document["edges"][0], document["potentials"]["edges"][0]


@pytest.mark.parametrize(
    ("change", "claim"),
    [
        (scale("objective", 0.99999), "objective"),
        (scale("checkable_bound", 1.00001), "checkable bound"),
        (scale("lower_bound", 1.01), "lower bound"),
        (scale("lower_bound", 0.9), "optimal"),
        (scale("best_response_share", 1.01), "best responses"),
        (scale("observations", 2), "data"),
        (lambda d: d.update(gap=0.2), "gap"),
        (lambda d: d.update(bound_source="the saved multipliers"), "lower bound"),
        (lambda d: d.update(multipliers=None), "checkable bound"),
        (lambda d: d["details"]["player_fit"][0].update(accuracy=1.0), "player_fit"),
        (lambda d: d["interactions"][0].update(strength=9), "interactions"),
        (lambda d: d["potentials"]["nodes"][0].__setitem__(0, 1.0), "objective"),
        (lambda d: d["problem"].update(C=11), "objective"),
        (lambda d: d["problem"].update(attractive=True), "attractive"),
        (lambda d: d["edges"].__setitem__(0, d["edges"][1]), "result"),
        (lambda d: d["multipliers"]["hinge"][0].__setitem__(0, 10**6), "checkable bound"),
        (lambda d: d["multipliers"]["attraction"].append([0, 1, 0, 1, 0, 0.1]), "checkable bound"),
        (lambda d: d["multipliers"]["degree"].append([0, -1.0]), "checkable bound"),
        (inflate_multipliers, "checkable bound"),
        (drop_an_edge, "tree"),
        (rule(forbidden=lambda d: d["edges"][:1]), "tree"),
    ],
)
def test_a_false_claim_fails(run, tmp_path, change, claim):
    outcome = run("verify", VOTES, changed(tmp_path, change), "--json")
    assert (outcome.code, verdicts(outcome)[claim]) == (1, "failed")


def test_other_data_fail(run, tmp_path):
    (tmp_path / "other.csv").write_text(VOTES.read_text().replace("yes", "no", 1))
    outcome = run("verify", tmp_path / "other.csv", RESULT, "--json")
    assert (outcome.code, verdicts(outcome)) == (1, {"data": "failed"})


def with_denominators(change):
    def changed_step(step):
        evidence = replace(step.evidence, denominator=change(step.evidence.denominator))
        return replace(step, evidence=evidence)

    return lambda steps: map(changed_step, steps)


def fix_every_edge_out(steps):
    lines = np.array([(i, j, -1) for j in range(7) for i in range(j)])
    return [replace(steps[0], fixings=lines)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda steps: steps[:-1], "do not cover all trees|claimed"),
        (lambda steps: steps[:2], "do not cover all trees"),
        (lambda steps: steps[:1], "claimed"),
        (lambda steps: [], "claimed"),
        (lambda steps: [*steps[:2], steps[1], *steps[3:]], "not the other half"),
        (lambda steps: [*steps, steps[1]], "not an open node"),
        (with_denominators(lambda old: old * 2), "claimed"),
        (with_denominators(lambda old: old // 2), "exceed the cost"),
        (with_denominators(lambda old: np.nan), "no denominator"),
        (fix_every_edge_out, "claimed"),
    ],
)
def test_a_changed_proof_fails(run, tmp_path, change, cause):
    outcome = run("verify", VOTES, RESULT, "--certificate", rewritten(tmp_path, change))
    assert outcome.code == 1
    assert any(words in outcome.out for words in cause.split("|"))


def test_any_damage_to_a_certificate_gives_a_failure_or_our_own_error(tmp_path):
    data, result, rng = read(VOTES), Result.load(RESULT), random.Random(0)
    whole = CERTIFICATE.read_bytes()
    for _ in range(200):
        at = rng.randrange(rng.choice([whole.index(b"\n"), len(whole)]))
        rest = rng.choice([b"", bytes([whole[at] ^ 0x41]) + whole[at + 1 :], whole[at + 9 :]])
        (tmp_path / "damaged").write_bytes(whole[:at] + rest)
        try:
            assert not verify(data, result, tmp_path / "damaged").ok
        except TreegamesError as error:
            assert "damaged" in str(error)


def test_exact_measures_the_distance_of_a_result_and_of_a_bare_tree(run, tmp_path):
    optimum, players = Result.load(RESULT).objective, read(VOTES).players
    (tmp_path / "star.csv").write_text("".join(f"{players[0]},{p}\n" for p in players[1:]))
    star = run(
        "learn", VOTES, "--tree", tmp_path / "star.csv", "-o", tmp_path / "star.json", "--json"
    )
    for answer in ("star.csv", "star.json"):
        measured = run("verify", VOTES, tmp_path / answer, "--exact", "--json").json
        assert measured["optimum"] == pytest.approx(optimum)
        assert measured["excess"] == pytest.approx(star.json["objective"] / optimum - 1)
        assert measured["excess"] > 0.01


def test_a_new_proof_exposes_a_false_claim_of_optimality(run, tmp_path):
    document = run("learn", VOTES, "--method", "paper", "--json").json
    claim = {"lower_bound": document["objective"], "gap": 0, "bound_source": "trust"}
    (tmp_path / "false.json").write_text(json.dumps(document | claim | {"status": "optimal"}))
    outcome = run("verify", VOTES, tmp_path / "false.json", "--json")
    assert (outcome.code, verdicts(outcome)["optimal"]) == (1, "failed")


def test_an_outside_solvers_solution_is_rescored(run, tmp_path):
    import highspy

    (tmp_path / "tree.json").write_text(RESULT.read_text())
    run("export", VOTES, "--tree", tmp_path / "tree.json", "-o", tmp_path / "model.mps")
    highs = highspy.Highs()
    highs.readModel(str(tmp_path / "model.mps"))
    highs.run()
    highs.writeSolution(str(tmp_path / "model.sol"), 0)
    outcome = run("verify", VOTES, tmp_path / "model.sol", "--json")
    assert outcome.code == 0
    assert outcome.json["objective"] == pytest.approx(Result.load(RESULT).objective, rel=1e-5)
    assert verdicts(outcome)["within 0.02%"] == "passed"
    solution = tmp_path / "model.sol"
    solution.write_text(solution.read_text().replace("Optimal", "Non-optimal"))
    assert "within 0.02%" not in verdicts(run("verify", VOTES, solution, "--json"))


def test_the_verifier_loads_no_solving_code(run, tmp_path):
    save_instance(reduce_graph(nx.star_graph(3), 2), instance := tmp_path / "claw.json")
    run("separate", instance, "-o", tmp_path / "no.json", "--certificate", tmp_path / "no.proof")
    no = [str(instance), str(tmp_path / "no.json"), "--certificate", str(tmp_path / "no.proof")]
    program = (
        "import sys; from treegames.cli.main import main;"
        f"assert main(['verify', {str(VOTES)!r}, {str(RESULT)!r}, '--certificate',"
        f" {str(CERTIFICATE)!r}]) == 0;"
        f"assert main(['verify', *{no!r}]) == 0;"
        "solving = {'numba', 'pyomo', 'treegames.decomposition', 'treegames.kernels',"
        " 'treegames.models', 'treegames.reductions'};"
        "assert not solving & set(sys.modules), solving & set(sys.modules)"
    )
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
