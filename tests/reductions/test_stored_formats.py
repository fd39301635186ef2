"""Any damage to an answer or a manifest gives a value or our own error."""

import json
import random
from pathlib import Path

import pytest
from fuzzing import damaged_json

from treegames import InputError
from treegames.reductions import Separation, read_manifest

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.mark.parametrize("cases", [300, pytest.param(5_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("sample", "load"),
    [
        ("separation-v1.json", Separation.load),
        ("hardness-suite-v1/manifest.json", read_manifest),
        ("hardness-suite-v2/manifest.json", read_manifest),
        ("hardness-suite-v3/manifest.json", read_manifest),
    ],
)
def test_damage_is_reported_as_ours(tmp_path, sample, load, cases):
    document, rng, refused = json.loads((SAMPLES / sample).read_text()), random.Random(cases), 0
    for case in range(cases):
        text, path = json.dumps(damaged_json(document, rng)), tmp_path / f"{case}.json"
        path.write_text(text[: rng.randrange(len(text))] if case % 10 == 0 else text)
        try:
            load(path)
        except InputError as error:
            refused += 1
            assert path.name in str(error)
    assert 0.2 * cases < refused < cases


def test_a_manifest_of_each_version_opens():
    (old,), (new,) = (read_manifest(SAMPLES / f"hardness-suite-v{version}") for version in (1, 2))
    assert (old.construction, old.answer, old.optimum) == ("paper", True, None)
    assert (new.construction, new.answer, new.optimum) == ("learning", True, 21)
    assert old.instance().data.players == new.instance().data.players
