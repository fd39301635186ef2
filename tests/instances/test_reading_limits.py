"""Past a limit, reading is refused before anything large is allocated; any bytes get an answer."""

import contextlib
import gzip
import io
import json
import random
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fuzzing import damaged_bytes, damaged_json
from table_support import (
    CLEAN,
    COURT,
    MEMBERS,
    ORD,
    PLAYERS,
    ROLLCALLS,
    ROWS,
    VOTES,
    frame,
    old_workbook,
    open_workbook,
    saved,
    text_of,
)

from treegames import InputError, Problem
from treegames.instances import contents, load_game, read

SAMPLES = Path(__file__).parents[1] / "samples"
CASES_FOLDER = Path(__file__).with_name("cases")
MEGABYTE = 2**20


def refusal_peak(source, message, **options):
    """The most memory held on the way to the refusal, in megabytes."""
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read(source, **options)
        return tracemalloc.get_traced_memory()[1] / MEGABYTE
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", ["gzip", "zip", "workbook"])
def test_a_bomb_is_not_unpacked(kind, write, monkeypatch):
    monkeypatch.setattr(contents, "ALWAYS_UNPACKED_BYTES", MEGABYTE)
    content, stream = b"0" * 32 * MEGABYTE, io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml" if kind == "workbook" else "votes", content)
    path = write(gzip.compress(content) if kind == "gzip" else stream.getvalue())
    assert refusal_peak(path, "too large: .* unpacks to over") < 8


def test_packing_upon_packing_ends(write):
    content = CLEAN.encode()
    for _ in range(9):
        content = gzip.compress(content)
    assert refusal_peak(write(content), "packed more than 3 times") < 8


def test_a_huge_file_is_not_opened(write):
    with write("").open("wb") as sparse:
        sparse.truncate(3 * 2**30)
    assert refusal_peak(sparse.name, "too large: 3,221,225,472 bytes") < 1


def test_a_small_file_cannot_ask_for_a_huge_table(write):
    ragged = "," * 100_000 + "\n" + "1\n" * 100_000
    assert refusal_peak(write(ragged), "too large: .* cells") < 8
    sparse = text_of([("item", "player", "choice"), *((m, m // 2, 1) for m in range(30_000))])
    assert refusal_peak(write(sparse), "too large: .* cells") < 32


def test_repeats_in_a_small_file_are_not_spelled_out(write):
    with pytest.raises(InputError, match="too large: 1,000,000,000,000 cells"):
        read(write(open_workbook(10**6, votes=[["yea"]])))

    def symbol(name):
        return struct.pack(">4i", 2, 1, 0x40009, len(name)) + name

    endless = b"".join(  # 1:2e9, as R saves it
        [
            b"X\n" + struct.pack(">4i", 3, 0x40300, 0x30500, 5) + b"UTF-8",
            struct.pack(">i", 238) + symbol(b"compact_intseq") + symbol(b"base"),
            struct.pack(">5i", 2, 13, 1, 13, 254) + struct.pack(">2i3di", 14, 3, 2e9, 1, 1, 254),
        ]
    )
    assert refusal_peak(write(endless), "too large: 2,000,000,000 entries") < 8


@pytest.mark.parametrize("path", sorted(CASES_FOLDER.glob("large/*")), ids=lambda path: path.name)
def test_a_small_file_is_measured_before_it_is_loaded(path):
    assert refusal_peak(path, r"too large: [\d,]+ (cells|characters|entries)") < 200


@pytest.mark.parametrize("flaw", ["cells", "characters"])
def test_an_excel_sheet_is_measured_before_it_is_loaded(flaw, write):
    cells = '<c r="XFD1048576"><v>1</v></c>' if flaw == "cells" else '<c t="s"><v>0</v></c>' * 5000
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("xl/worksheets/a.xml", f"<sheetData><row>{cells}</row></sheetData>")
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'a' * 30_000}</t></si></sst>")
    assert refusal_peak(write(stream.getvalue()), f"too large: .* {flaw} in data") < 8


def test_too_many_rows_are_refused_unsplit(write):
    assert refusal_peak(write("A,B\n" + "0,1\n" * 5_000_001), "5,000,001 rows") < 64


def test_the_limits_on_players_and_strategies():
    with pytest.raises(InputError, match="5,001 players, and the limit is 5,000"):
        read(np.ones((2, 5001)))
    with pytest.raises(InputError, match=r"'p0' has 1,001 strategies.*--exclude"):
        read(np.arange(2002).reshape(-1, 2), players="*")


SEEDS = {
    "table": CLEAN,
    "numbers": "id;date;A;B;C\n" + text_of(([m, "1/2/2020", 1, m % 2, 0] for m in range(6)), ";"),
    "rows": "member,party,v1,v2,v3\nAnn,D,1,0,1\nBo,R,0,0,1\nCy,D,1,,0\n",
    "long": text_of([("item", "player", "choice"), *((m // 3, m % 3, m % 2) for m in range(15))]),
    "court": COURT,
    "ord": ORD,
    "votes": VOTES,
    "members": MEMBERS,
    "rollcalls": ROLLCALLS,
    "instance": (SAMPLES / "instance-v1.json").read_bytes(),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "Excel": saved(frame().to_excel),
    "old Excel": old_workbook(votes=[PLAYERS, *ROWS]),
    "OpenDocument": open_workbook(votes=[PLAYERS, *ROWS]),
    "pscl": gzip.decompress((CASES_FOLDER / "pscl-rollcall.rda").read_bytes()),
    "cast codes": pd.read_stata(CASES_FOLDER / "cast-codes.dta").to_csv(index=False),
    "one-hot": "name,party,yes,no,absent\nAnn,D,1,0,0\nBo,R,0,1,0\nCy,D,0,0,1\nDi,R,1,0,0\n",
    "two ids": (CASES_FOLDER / "long-two-ids-german.csv").read_bytes(),
    "Parquet": saved(frame().to_parquet),
    "Stata": saved(frame().set_axis(list("abcd"), axis=1).fillna("").to_stata),
}
OPTIONS = [{}] * 6 + [
    {"layout": "rows"},
    {"layout": "long"},
    {"header": 0},
    {"header": 2},
    {"absent": "no", "min_minority": 0.1},
    {"absent": "strategy", "min_attendance": 0.5},
    {"absent": "drop", "drop_unanimous": True},
    {"since": "1990-01-01"},
    {"session": 2},
    {"weights": "id", "node_features": "id"},
    {"strategies": "0,1"},
    {"name_column": "1,2"},
    {"one_hot": "3:4"},
    {"layout": "rows", "choice_columns": "2:3"},
    {"ignore_columns": "1"},
    {"decimal": "comma"},
]
CASES = [50, pytest.param(10_000, marks=pytest.mark.slow)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cases", CASES)
@pytest.mark.parametrize("kind", SEEDS)
def test_any_bytes_give_observations_or_our_own_error(kind, cases, write):
    content, rng, refused = write(SEEDS[kind]).read_bytes(), random.Random(cases), 0
    votes = write(VOTES, "votes")
    for _ in range(cases):
        path, options = write(damaged_bytes(content, rng)), rng.choice(OPTIONS)
        if kind in ("members", "rollcalls"):
            path, options = votes, {f"{kind}_file": path, "session": 2 if kind[0] == "r" else None}
        try:
            assert read(path, **options).n_rows > 0
            twice = [path, write(path.read_bytes(), "copy")]
            assert rng.random() < 0.8 or read(twice, **options).n_rows > 0
        except InputError as error:
            assert "\n" not in str(error)
            refused += 1
    assert refused > 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cases", CASES)
def test_any_json_gives_a_problem_a_game_or_our_own_error(cases, write):
    rng = random.Random(cases)
    loaders = {"instance-v1.json": lambda path: Problem.pose(read(path)), "game-v1.json": load_game}
    for name, load in loaders.items():
        document, loaded = json.loads((SAMPLES / name).read_text()), 0
        for _ in range(cases):
            with contextlib.suppress(InputError):
                loaded += bool(load(write(json.dumps(damaged_json(document, rng)))))
        assert 0 < loaded < cases
