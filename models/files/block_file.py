"""A .dec file, which tells a decomposition solver such as GCG which rows belong to each player."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from treegames.core.errors import InputError
from treegames.core.files import PathLike, check_ours, sealed, write_text
from treegames.models.files.name_map import NameMap

_MARK = "\\ treegames blocks"

# The first index of each of these is a player. A row goes by the first kind that it holds.
_OWNED_VARIABLES = (
    *("hinge_slack", "support", "switch", "node", "edge"),
    *("node_square", "edge_square", "norm"),
)


def block_path(model_path: PathLike) -> Path:
    """MODEL.dec, for MODEL.mps. A file of that name that we did not write is refused."""
    if Path(model_path).suffix.lower() != ".mps":
        raise InputError("a .dec file goes beside an MPS file")
    check_ours(path := Path(model_path).with_suffix(".dec"), _MARK, "give -o another name")
    return path


def write_blocks(model_path: PathLike, names: NameMap) -> Path:
    """Write the blocks of an exported MPS file beside it, and return where.

    A player's block has its hinge rows, and the rows on the tables of its edges to later players.
    Those tables link the blocks. The rows that choose the tree are the master's.
    """
    if names.model not in ("tree", "fixed_tree"):
        raise InputError("only the whole problem and a fixed tree have a block for each player")
    ranked = {
        column: (_OWNED_VARIABLES.index(meaning["variable"]), meaning["index"][0])
        for column, meaning in names.columns.items()
        if meaning["variable"] in _OWNED_VARIABLES
    }
    rows = [name for kind, name in _section(model_path, "ROWS") if kind != "N"]
    owners: dict[str, tuple[int, int]] = {}
    for column, row, _ in _section(model_path, "COLUMNS"):
        if column in ranked:
            owners[row] = min(ranked[column], owners.get(row, ranked[column]))
    blocks: defaultdict[int, list[str]] = defaultdict(list)
    master: list[str] = []
    for row in rows:
        (blocks[owners[row][1]] if row in owners else master).append(row)
    lines = [_MARK, "PRESOLVED", "0", "NBLOCKS", str(len(blocks))]
    for number, player in enumerate(sorted(blocks), start=1):
        lines += [f"BLOCK {number}", *blocks[player]]
    text = "\n".join([*lines, "MASTERCONSS", *master, ""])
    write_text(path := block_path(model_path), sealed(text, "\\ "))
    return path


def _section(model_path: PathLike, title: str) -> Iterator[list[str]]:
    """The entries under one heading of an MPS file. Pyomo writes one entry a line."""
    inside = False
    with Path(model_path).open(encoding="utf-8") as lines:
        for line in lines:
            if not line.startswith(" "):
                inside = line.strip() == title
            elif inside:
                yield line.split()
