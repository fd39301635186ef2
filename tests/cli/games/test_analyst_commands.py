"""The commands that ask whether to believe a game, and what follows from it."""

from dataclasses import asdict, replace

import pytest
from games import noisy_chain, result_of, star, trio

from support import data_file
from treegames import Observations, learn
from treegames.analysis import traits
from treegames.core.objective import TIE_TOLERANCE
from treegames.instances import Instance, save_instance

VOTES = "vote_id,Ann,Bo,Cy\nA1,nay,nay,yea\nA2,yea,,nay\nA3,yea,yea,yea\nA4,yea,yea,nay\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result_of(trio()).save("r.json")
    (tmp_path / "v.csv").write_text(VOTES)


def test_assess_scores_every_model_in_and_out_of_sample(run):
    answer = run("assess", "r.json", "v.csv", "--folds", 2, "--json").json
    models = ["tree", "majority", "party", "ideal_1d", "ideal_2d"]
    assert list(answer["fit"]) == list(answer["held_out"]) == models
    assert answer["fit"]["tree"] == pytest.approx({"accuracy": 8.5 / 11, "apre": 0.5 / 3})
    assert answer["realism"]["equilibrium_rows"] == 0.5
    text = run("assess", "r.json", "v.csv", "--folds", 0).out
    assert "the party line 100.0% 1.000" in " ".join(text.split()) and "In sample" in text


def test_unrealistic_equilibria_come_with_a_caution(run, tmp_path):
    game = star([0.1] * 10, anchored=True)
    unanimous = asdict(traits(Observations(game.roster, [[0] * 21, [1] * 21])))
    result_of(game, details={"traits": unanimous}).save("pairs.json")
    assert "look unlike the data (margin is" in run("equilibria", "pairs.json").out
    assert "look unlike" in run("sample", "pairs.json", "--runs", 9, "--json").json["caution"]
    assert run("report", "pairs.json").code == 0
    assert "look unlike" in (tmp_path / "pairs.html").read_text(encoding="utf-8")
    result_of(star([1.0] * 20), details={"traits": unanimous}).save("bloc.json")
    assert run("equilibria", "bloc.json", "--json").json["caution"] is None


def test_a_rows_place_counts_the_lopsided_rows_in_every_command(run):
    result_of(trio(), read_options={"min_minority": 0.2}).save("r.json")
    assert run("whatif", "r.json", "v.csv", "--row", 4, "--json").json["id"] == "A4"
    assert run("equilibria", "r.json", "--data", "v.csv", "--row", 4).code == 0


def test_the_default_tolerance_is_the_librarys(run):
    assert run("equilibria", "r.json", "--json").json["tolerance"] == TIE_TOLERANCE


def test_whatif_shows_who_follows_and_the_tally(run):
    question = ("whatif", "r.json", "v.csv", "--id", "A1", "--hold", "ann=YEA", "--threshold", 2)
    answer = run(*question, "--json").json
    assert answer["before"] == {"counts": {"nay": 2, "yea": 1}, "needed": 2, "passes": False}
    assert [move["player"] for move in answer["after"]["moves"]] == ["Bo", "Cy"]
    text = run(*question).out
    assert "With Ann at yea: 2 yea, 1 nay; passes" in text and "The threshold is crossed." in text


def test_a_group_is_held_without_its_absent_members(run):
    answer = run("whatif", "r.json", "v.csv", "--row", 2, "--hold", "Left=nay", "--json").json
    assert (answer["id"], answer["absent"], answer["after"]["held"]) == (
        "A2",
        ["Bo"],
        {"Ann": "nay"},
    )


def test_profiles_may_have_absences(run):
    answer = run("sample", "r.json", "--start", "yea,?,nay", "--runs", 5, "--json").json
    assert (answer["players"], answer["profiles"]) == (["Ann", "Cy"], [["yea", "yea"]])
    assert run("equilibria", "r.json", "--test", "Ann=nay,Bo=?,Cy=yea", "--json").json["ties"]


def test_influence_takes_a_profile_or_a_row(run):
    for target in (("--target", "yea,yea,nay"), ("--data", "v.csv", "--id", "A4")):
        answer = run("influence", "r.json", *target, "--json").json
        assert (len(answer["players"]), answer["optimal"]) == (1, True)
    stopped = run("influence", "r.json", *target, "--time-limit", 0, "--json").json
    assert (len(stopped["players"]), stopped["optimal"]) == (3, False)


def test_predict_keeps_the_ids(run, tmp_path):
    assert run("predict", "r.json", "v.csv", "-o", "full.csv", "--json").json["ids"][1] == "A2"
    assert (tmp_path / "full.csv").read_text() == VOTES.replace(",,", ",yea,")


def test_changes_between_two_files(run):
    chain = noisy_chain(rows=100, players=4, noise=0.2)
    for name, order in (("a", [0, 1, 2, 3]), ("b", [0, 1, 3, 2])):
        data = replace(chain, actions=chain.actions[:, order])
        save_instance(Instance(data), f"{name}.data.json")
        learn(data, method="chow-liu").save(f"{name}.json")
    text = run("changes", "a.json", "b.json").out
    assert "2 edges kept, 1 gained and 1 lost" in text and "Give the DATA" in text
    assert "(p = " in run("changes", "a.json", "b.json", "a.data.json", "b.data.json").out
    assert "b.json was learned from" in run("changes", "a.json", "b.json", "a.data.json").err


@pytest.mark.slow
def test_a_real_roll_call_in_the_publishers_words(run, tmp_path):
    votes = data_file("data/congress/S110_votes.csv")
    assert (
        run("learn", votes, "--rolls", "150-260", "--method", "chow-liu", "-o", "s.json").code == 0
    )
    assert "cohesion is" in run("equilibria", "s.json", "--limit", 0).out
    # The cloture vote on immigration of 28 June 2007 failed by 46 to 53.
    question = ("--id", 235, "--hold", "Democrat=yea", "--threshold", 60, "--limit", 0)
    question += ("--bootstrap", 5)
    assert "46 yea, 53 nay; fails" in run("whatif", "s.json", votes, *question).out
    assert run("predict", "s.json", votes, "-o", "full.csv").code == 0
    header, *rows = (line.split(",") for line in (tmp_path / "full.csv").read_text().splitlines())
    assert (header[0], rows[0][0]) == ("rollnumber", "150")
    empty = {header[at] for row in rows for at, cell in enumerate(row) if not cell}
    assert empty == {"THOMAS", "BARRASSO"}
    later = run("predict", "s.json", votes, "--rolls", "250-260", "--json").json
    assert {row[later["players"].index("THOMAS")] for row in later["profiles"]} == {None}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["influence", "--target", "yea,yea,yea"], "these would move: Cy to nay"),
        (["influence", "--target", "?,?,?"], "every player is absent"),
        (["influence"], "--target"),
        (["whatif", "v.csv"], "--id or --row"),
        (["whatif", "v.csv", "--id", "B1"], "from A1 to A4"),
        (["whatif", "v.csv", "--row", 5], "has 4 rows"),
        (["whatif", "v.csv", "--row", 1, "--hold", "Ann=?"], "not an absence"),
        (["whatif", "v.csv", "--row", 1, "--threshold", 60], "has 3 players"),
        (["whatif", "v.csv", "--row", 1, "--for", "nay"], "--threshold"),
        (["assess", "v.csv", "--refit", "guess"], "unknown method"),
        (["changes", "r.json", "--shuffles", 5], "from 19"),
        (["plot", "-o", "t.png", "--width", "wide"], "two-column"),
        (["plot", "-o", "t.png", "--style", "radial"], "unknown style"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, message):
    outcome = run(arguments[0], "r.json", *arguments[1:], "--json")
    assert outcome.code == 2
    assert message in outcome.json["error"]
