import contextlib
import csv
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fuzzing import damaged_bytes, damaged_json
from structured_samples import BRACKETS, CONLLU, COSTS, ROLES, TABLE

from treegames import InputError
from treegames.core.monitor import Monitor
from treegames.instances.labelled import read_corpus
from treegames.structured import AGM, CRF, load_model, read_examples
from treegames.structured.estimators import ModelFile

SAMPLE = Path(__file__).parents[1] / "samples" / "structured-model-v1.json"
SAMPLE_2 = SAMPLE.with_name("structured-model-v2.json")


@pytest.fixture
def structured(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in {"t.csv": TABLE, "c.csv": COSTS, "x.csv": "example,x\n1,2\n1,-2"}.items():
        Path(name).write_text(content)
    return lambda line: run("structured", *line.split())


@pytest.mark.parametrize("model", ["agm", "crf", "ssvm"])
@pytest.mark.parametrize("sample", [TABLE, CONLLU, ROLES, BRACKETS], ids=range(4))
def test_fit_predict_evaluate(structured, model, sample):
    Path("data").write_text(sample, encoding="utf-8")
    fitted = structured(f"fit data --model {model} -o m.json --json")
    assert (fitted.code, fitted.json["status"]) == (0, "converged")
    assert "objective" in fitted.err
    assert structured("predict m.json data --json").json["predictions"] == read_examples("data").y
    scores = structured("evaluate m.json data --json").json
    assert (scores["mean_loss"], scores["accuracy"], scores["exact_match"]) == (0, 1, 1)


def test_the_command_and_the_library_agree(structured):
    fitted = structured("fit t.csv --costs c.csv --labels high,low --l2 0.5 -o m.json --json")
    corpus = read_examples("t.csv")
    model = AGM([[0, 1], [4, 0]], labels=["high", "low"], l2=0.5).fit(corpus.X, corpus.y)
    assert fitted.json["objective"] == model.objective_
    assert np.array_equal(load_model("m.json").coef_, model.coef_)


def test_evaluate_under_another_loss(structured):
    structured("fit t.csv --model crf -o m.json")
    Path("u.csv").write_text(TABLE.replace("3,1,low", "3,1,high"))
    scores = structured("evaluate m.json u.csv --costs c.csv --json").json
    assert (scores["mean_loss"], scores["accuracy"]) == pytest.approx((4 / 6, 4 / 5))
    assert scores["by_label"][0] == {"label": "high", "count": 3, "precision": 1, "recall": 2 / 3}
    assert "examples wholly right: 50.0%" in structured("evaluate m.json u.csv").out


def test_new_files_need_no_labels_and_no_order_of_columns(structured):
    structured("fit t.csv --model crf -o m.json")
    Path("u.csv").write_text("y,note,x,example,edge_length\n0,hello,-3,n,\n0,there,3,n,1\n")
    lines = list(csv.reader(structured("predict m.json u.csv --probabilities").out.splitlines()))
    assert lines[0] == ["example", "node", "label", "p(high)", "p(low)"]
    assert [line[2] for line in lines[1:]] == ["low", "high"] and float(lines[1][4]) > 0.9


def test_models_from_python_and_of_each_version_predict(structured):
    CRF().fit([[[1.0], [-1.0]]], [[3, 1]]).save("m.json")
    for model in ("m.json", SAMPLE, SAMPLE_2):
        assert structured(f"predict {model} x.csv --json").json["predictions"] == [[3, 1]]


def test_a_model_from_data_frames_reads_tables_by_name(structured):
    CRF().fit([pd.DataFrame({"x": [1, -1], "z": [-1, 1]})], [[3, 1]]).save("m.json")
    Path("u.csv").write_text("z,example,x\n-1,a,1\n1,a,-1\n")
    assert structured("predict m.json u.csv --json").json["predictions"] == [[3, 1]]


def test_a_column_named_weight_is_a_question_once(structured):
    Path("w.csv").write_text("example,weight,label\n1,1,low\n1,9,high\n2,8,high\n2,2,low\n")
    asked = structured("fit w.csv --json")
    assert asked.code == 2 and "--column weight=weight" in asked.json["error"]
    structured("fit w.csv --column weight= --l2 0.01 -o m.json")
    assert structured("evaluate m.json w.csv --json").json["accuracy"] == 1
    # A model of version 1 took the column for the loss's weight, and still does.
    Path("w.csv").write_text("example,x,weight,label\n1,2,3,3\n1,-2,1,2\n")
    assert structured(f"evaluate {SAMPLE} w.csv --json").json["mean_loss"] == 1 / 4


def test_predictions_never_replace_the_training_data(structured):
    structured("fit t.csv -o m.json")
    Path("u.csv").write_text(TABLE)
    assert structured("predict m.json u.csv -o t.csv").code == 2
    assert Path("t.csv").read_text() == TABLE


def test_labels_stay_text(structured):
    Path("t.csv").write_text(TABLE.replace("high", "=cmd[red]\x1b<b>"))
    structured("fit t.csv -o m.json")
    structured("predict m.json t.csv -o p.csv")
    assert "a,2,'=cmd[red]" in Path("p.csv").read_text()
    for command in ("predict", "evaluate"):
        assert "=cmd[red]\\x1b<b>" in structured(f"{command} m.json t.csv").out


def test_limits_and_interrupts_keep_the_model(structured, monkeypatch):
    assert structured("fit t.csv --time-limit 0 --json").json["status"] == "time_limit"
    assert structured("fit t.csv --max-iter 1 --json").json["status"] == "iteration_limit"
    monkeypatch.setattr(Monitor, "report", lambda self, *_: setattr(self, "interrupted", True))
    outcome = structured("fit t.csv --tol 0 -o m.json --json")
    assert (outcome.code, outcome.json["status"]) == (130, "interrupted")
    assert load_model("m.json").objective_ == outcome.json["objective"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit missing.csv -o nowhere/m.json", "cannot write"),
        ("fit t.csv -o t.csv", "named twice"),
        ("fit t.csv --loss absolute", "--labels"),
        ("fit t.csv --loss absolute --costs c.csv", "not both"),
        ("fit t.csv --costs c.csv --labels low,mid", "not among"),
        ("fit t.csv --model hmm", "unknown model"),
        ("fit t.csv --model crf --trainer qp", "only to --model agm"),
        ("fit t.csv --column example", "ROLE=NAME"),
        ("fit x.csv", "has no label"),
        (f"predict {SAMPLE} x.csv --decoder mbr", "unknown decoder"),
        ("evaluate t.csv t.csv", "not JSON"),
    ],
)
def test_bad_input_gets_one_line(structured, line, message):
    outcome = structured(line + " --json")
    assert outcome.code == 2 and message in outcome.json["error"]


@pytest.mark.parametrize("cases", [150, pytest.param(2000, marks=pytest.mark.slow)])
def test_any_model_file_gives_a_result_or_our_error(structured, cases):
    rng, content, accepted = random.Random(0), SAMPLE_2.read_bytes(), 0
    for case in range(cases):
        altered = json.dumps(damaged_json(json.loads(content), rng)).encode()
        Path("m.json").write_bytes(altered if case % 2 else damaged_bytes(content, rng))
        with contextlib.suppress(InputError):
            saved = ModelFile.read("m.json")
            assert len(saved.model.predict(read_corpus("x.csv", saved.recipe).X)[0]) == 2
            accepted += 1
    assert 0 < accepted < cases


def test_a_fit_that_is_cut_short_gives_advice(structured):
    fitted = structured("fit t.csv --trainer subgradient --max-iter 1 --jobs 2 --json")
    assert (fitted.code, fitted.json["status"]) == (0, "iteration_limit")
    assert "use frank_wolfe" in fitted.err
