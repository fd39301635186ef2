import base64
import gzip
import json
import zlib
from pathlib import Path

import numpy as np
import pytest

from support import observations, random_problem
from treegames import Context, InputError, Problem
from treegames.instances import (
    Instance,
    generate_synthetic,
    instance_file,
    load_game,
    load_instance,
    read,
    read_instance,
    save_instance,
)

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.mark.parametrize("largest_plain", [0, 10**6], ids=["packed", "plain"])
def test_a_problem_loads_back_exactly(largest_plain, tmp_path, monkeypatch):
    monkeypatch.setattr(instance_file, "LARGEST_PLAIN_ARRAY", largest_plain)
    for seed in range(25):
        problem = random_problem(seed, rules=seed % 5 == 0)
        instance = Instance(problem.data, problem.settings, meta={"seed": seed})
        save_instance(instance, tmp_path / "i")
        assert load_instance(tmp_path / "i") == instance
        assert Problem.pose(read(tmp_path / "i")) == problem


def test_a_large_regular_instance_is_small(tmp_path):
    rows, players = np.ogrid[:2502, :500]
    actions = (rows % 500 == players) * (rows // 1000)
    bias = np.where(actions[..., np.newaxis] == np.arange(3), 1.0, -1000.0)
    data = observations(actions, [3] * 500, context=Context(bias=bias))
    save_instance(Instance(data), tmp_path / "i")
    assert (tmp_path / "i").stat().st_size < 300_000
    assert read(tmp_path / "i") == data


def test_fixed_potentials_are_not_for_learning(tmp_path):
    drawn = generate_synthetic(3, 5)
    save_instance(Instance(drawn.data, {"margin": 0}, drawn.game), tmp_path / "i")
    loaded = read_instance(tmp_path / "i")
    assert (loaded.fixed_game, loaded.data.source.settings) == (drawn.game, {"margin": 0})
    with pytest.raises(InputError, match="treegames separate"):
        read(tmp_path / "i")


def test_only_players_can_be_chosen_from_an_instance():
    data = generate_synthetic().data
    assert read(data) is data
    assert read(data, players="p4,p0:p2", first=3) == data.take_players([4, 0, 1])
    with pytest.raises(InputError, match="--absent does not apply to an instance"):
        read(data, absent="no")


def test_the_samples_of_version_1_still_open(write):
    packed = write(gzip.compress((SAMPLES / "instance-v1.json").read_bytes()))
    data = read(packed)
    assert data.strategies == (("no", "yes"), (0, 1, 2))
    assert data.actions.tolist() == [[0, 2], [1, -1]]
    assert data.weights.tolist() == [1, 2.5]
    assert data.bias[1].tolist() == [[1.5, 1.75, 2], [2.25, 2.5, 2.75]]
    assert (Problem.pose(data).C, load_instance(packed).meta) == (3, {"note": "a sample"})
    assert load_game(SAMPLES / "game-v1.json").edges == (("p0", "p1"), ("p1", "p2"))


def packed(shape, content):
    text = base64.b64encode(zlib.compress(content)).decode()
    return {"shape": shape, "dtype": "<i2", "zlib_base64": text}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": {"name": "treegames-instance", "version": 2}}, "newer format version 2"),
        ({"format": {"name": "treegames-result", "version": 1}}, "but a treegames-result file"),
        ({"actions": [[0, 3], [1, 1]]}, "corrupt: row 1: player 'B' has no strategy number 3"),
        ({"actions": packed([2, 2], bytes(10**7))}, "corrupt: .*stated shape"),
        ({"actions": packed([10**9, 2], b"")}, "too large"),
        ({"actions": packed([2, 2], bytes(8)) | {"dtype": "O"}}, "corrupt: .*type 'O'"),
        ({"settings": {"C": "ten"}}, "corrupt: the setting C"),
    ],
)
def test_a_flawed_instance_is_named_as_such(change, message, write):
    document = json.loads((SAMPLES / "instance-v1.json").read_text())
    with pytest.raises(InputError, match=message):
        read(write(json.dumps(document | change)))


def test_every_truncation_is_named_as_such(write):
    text = (SAMPLES / "instance-v1.json").read_text().rstrip()
    for length in range(1, len(text), 7):
        with pytest.raises(InputError, match="truncated"):
            read(write(text[:length]))
