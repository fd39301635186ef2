"""A tree as a list of names in columns, which stays legible at any size and with any hub.

Each name has a row and a dot. Smaller branches are indented under their parent, and the largest
goes straight down, so no name is indented more than about log₂ n times. Where a branch runs on in
a later column, its parent's name is repeated there. Every edge is drawn once, and none crosses.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import networkx as nx

from treegames.core.arrays import Tree

Point: TypeAlias = tuple[float, float]
Route: TypeAlias = tuple[Point, ...]

MARGIN = 6.0
ROW = 13.0
DOT_TO_NAME = 5.0
MARK_WIDTH = 9.0  # of the arrow beside a name that is repeated

_INDENT, _BEND, _GUTTER, _TOP = 10.0, 4.5, 9.0, ROW / 2
_LONGER = 9.0  # for an edge whose dashes must show
_FLATTEST = 0.55  # height over width


class Entry(NamedTuple):
    """A player's row, by its dot."""

    player: int
    x: float
    y: float
    is_repeat: bool = False


@dataclass
class Outline:
    """The rows, each edge's own stroke, and the stems that a parent's strokes branch from."""

    width: float = 0.0
    height: float = 0.0
    entries: list[Entry] = field(default_factory=list)
    strokes: dict[tuple[int, int], Route] = field(default_factory=dict)
    stems: dict[Entry, Route] = field(default_factory=dict)


class _Step(NamedTuple):
    player: int
    parent: int | None
    is_indented: bool


def outline(
    tree: Tree, widths: Sequence[float], dashed: Collection[tuple[int, int]], room: float
) -> Outline:
    """The lowest outline no wider than `room`, or else one column. `widths` are the names'."""
    steps = _reading_order(len(widths), tree)
    area = ROW * (sum(widths) + len(widths) * (2 * _INDENT + _GUTTER))
    height = max(math.sqrt(_FLATTEST * area), area / (room - 2 * MARGIN) / 1.5, 8 * ROW)
    while True:
        flowed = _flow(steps, widths, dashed, height)
        if flowed.width <= room or height > len(widths) * 2 * (ROW + _LONGER):
            return flowed
        height += max(ROW, height / 100)


def _reading_order(n: int, tree: Tree) -> list[_Step]:
    forest: nx.Graph[int] = nx.empty_graph(n)
    forest.add_edges_from(tree)
    steps = []
    for part in sorted(nx.connected_components(forest), key=len, reverse=True):
        *_, root = nx.bfs_tree(forest, min(part))  # a far end, so that the trunk is long
        children, size = defaultdict[int, list[int]](list), dict.fromkeys(part, 1)
        for parent, child in reversed(list(nx.bfs_edges(forest, root))):
            children[parent].append(child)
            size[parent] += size[child]
        pending = [_Step(root, None, False)]
        while pending:
            steps.append(step := pending.pop())
            branches = sorted(children[step.player], key=lambda i: (size[i], i), reverse=True)
            for at, child in enumerate(branches):
                is_trunk = at == 0 and (size[child] > 1 or len(branches) == 1)
                pending.append(_Step(child, step.player, not is_trunk))
    return steps


def _flow(
    steps: list[_Step], widths: Sequence[float], dashed: Collection[tuple[int, int]], height: float
) -> Outline:
    """Fill columns of about this height, one after another."""
    page, column = Outline(), dict[int, Entry]()
    left, y = MARGIN, _TOP

    def add(entry: Entry) -> None:
        page.entries.append(entry)
        column[entry.player] = entry
        page.height = max(page.height, entry.y + _TOP)

    def right_edge() -> float:
        """Room is kept for a mark beside all who have children, since any may be repeated."""
        ends = (e.x + widths[i] + MARK_WIDTH * (i in parents) for i, e in column.items())
        return max(ends) + DOT_TO_NAME

    parents = {step.parent for step in steps}
    for player, parent, is_indented in steps:
        if y + ROW * (1 + (parent not in column)) > _TOP + height:
            left, y = right_edge() + _GUTTER, _TOP
            column.clear()
        if parent not in column:
            y += 1.3 * ROW * bool(column)
            add(Entry(player if parent is None else parent, left, y, parent is not None))
        if parent is None:
            continue
        above, edge = column[parent], (min(parent, player), max(parent, player))
        longer = _LONGER * (edge in dashed)
        if is_indented:
            y += ROW
            x = above.x + _INDENT + longer
            page.strokes[edge] = (above.x, y - _BEND), (above.x + _BEND, y), (x, y)
        else:
            x, y = above.x, y + ROW + longer
            page.strokes[edge] = (x, y - ROW - longer), (x, y)
        if page.strokes[edge][0][1] > above.y + 1:
            page.stems[above] = (above.x, above.y), page.strokes[edge][0]
        add(Entry(player, x, y))
    page.width = right_edge() + MARGIN
    return page
