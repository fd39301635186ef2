"""Any damage to an answer or a manifest gives a value or our own error."""

import json
import random
from pathlib import Path

import pytest

from treegames import InputError
from treegames.reductions import Separation, read_manifest

SAMPLES = Path(__file__).parents[1] / "samples"
JUNK = [None, True, -1, 10**400, 1e300, "", "1/0", "../x", "\0", [], [[]], {}, {"nodes": ["1/3"]}]


def damaged(value, rng):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return rng.choice(JUNK)
    copy = value.copy()
    key = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if rng.random() < 0.1:
        del copy[key]
    else:
        copy[key] = damaged(copy[key], rng)
    return copy


@pytest.mark.parametrize("cases", [300, pytest.param(5_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("sample", "load"),
    [("separation-v1.json", Separation.load), ("hardness-suite-v1/manifest.json", read_manifest)],
)
def test_damage_is_reported_as_ours(tmp_path, sample, load, cases):
    document, rng, refused = json.loads((SAMPLES / sample).read_text()), random.Random(cases), 0
    for case in range(cases):
        text, path = json.dumps(damaged(document, rng)), tmp_path / f"{case}.json"
        path.write_text(text[: rng.randrange(len(text))] if case % 10 == 0 else text)
        try:
            load(path)
        except InputError as error:
            refused += 1
            assert path.name in str(error)
    assert 0.3 * cases < refused < cases
