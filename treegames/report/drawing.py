"""A game's tree as shapes on a page, in points. The figure and the HTML page both draw it."""

import unicodedata
import warnings
from dataclasses import dataclass, field
from itertools import cycle

import numpy as np
from matplotlib.colors import to_hex, to_rgb
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from treegames.analysis.export import Effect
from treegames.core.data.roster import Roster
from treegames.core.game import Game
from treegames.core.limits import check_limit
from treegames.core.text import visible
from treegames.report.edges import edge_reports
from treegames.report.figures import INK, MUTED, PALETTE, font_families
from treegames.report.layout import MAX_DRAWN_PLAYERS, USUAL_SHAPE, place_boxes
from treegames.report.outline import DOT_TO_NAME, MARGIN, MARK_WIDTH, ROW, Point, Route, outline
from treegames.result import Result

FONT_SIZE = 10.0
BOX_HEIGHT = 18.0
DOT_RADIUS = 2.5
LONGEST_LABEL = 26
THINNEST, THICKEST = 0.7, 5.0
UNMEASURED = 0.3  # without a bootstrap, all edges are drawn as wide as at this stability
REPEAT_MEANING = "◂ continues from ▸"

_BOX_PADDING, _STRIP_PADDING = 12.0, 4.0
_THICKEST_IN_OUTLINE = 3.0
_PARTY_COLOURS = {
    **dict.fromkeys(("d", "dem", "democrat", "democrats", "democratic", "liberal"), "#1f66b5"),
    **dict.fromkeys(("r", "rep", "republican", "republicans"), "#c8322f"),
    **dict.fromkeys(("i", "ind", "independent", "independents"), "#2c8a5a"),
}


@dataclass(frozen=True)
class Look:
    """How one kind of edge is told from the others, in colour and without it."""

    meaning: str
    colour: str
    dashes: tuple[float, ...] = ()


LOOKS: dict[Effect, Look] = {
    "agree": Look("move together", "#4a5463"),
    "oppose": Look("move apart", "#cf7100", (4.0, 2.0)),
    "mixed": Look("interact", "#6f4e9c"),
    "none": Look("no evidence", "#737e8d", (1.2, 2.2)),
}
_STEM = Look("", "#9aa3b0")


@dataclass(frozen=True)
class Box:
    """A player's name in a box, placed by its centre. In an outline, edges meet a `dot` instead."""

    player: int
    label: str
    x: float
    y: float
    width: float
    colour: str
    height: float = BOX_HEIGHT
    dot: Point | None = None
    is_repeat: bool = False

    @property
    def fill(self) -> str:
        """A tint of the box's colour."""
        return "#ffffff" if self.is_repeat else tint(self.colour)

    @property
    def rounding(self) -> float:
        """The radius of its corners."""
        return 2.0 if self.dot else 5.0

    @property
    def ink(self) -> str:
        """The colour of the name."""
        return MUTED if self.is_repeat else INK


@dataclass(frozen=True)
class Line:
    """An edge, or a stem."""

    route: Route
    look: Look
    width: float


@dataclass(frozen=True)
class Drawing:
    """Boxes in the players' order, then any repeats; lines in the edges' order. y runs down.

    `thickest` is the width of a wholly stable edge, `stems` are the plain lines of an outline,
    and `scale` is what the page will magnify it by.
    """

    width: float
    height: float
    boxes: list[Box]
    lines: list[Line]
    groups: dict[str, str]
    thickest: float
    stems: list[Line] = field(default_factory=list)
    scale: float = 1.0

    @property
    def has_repeats(self) -> bool:
        """Whether some branch runs on in a later column."""
        return self.boxes[-1].is_repeat

    @property
    def looks(self) -> list[Look]:
        """The kinds of edge that occur."""
        return [look for look in LOOKS.values() if any(line.look is look for line in self.lines)]


def tint(colour: str) -> str:
    """A pale shade on which dark text reads well."""
    red, green, blue = (1 - 0.17 * (1 - part) for part in to_rgb(colour))
    return to_hex((red, green, blue))


def line_width(stability: float, thickest: float) -> float:
    """Edges thin as their stability falls, but never vanish."""
    return THINNEST + (thickest - THINNEST) * stability


def group_colours(roster: Roster) -> dict[str, str]:
    """A colour for each group: the customary ones if all groups are United States parties."""
    groups = sorted({group for group in roster.groups if group is not None})
    customary = {g: _PARTY_COLOURS[g.casefold()] for g in groups if g.casefold() in _PARTY_COLOURS}
    spare = PALETTE[3:] if customary else PALETTE  # its first three resemble the parties'
    others = dict(zip((g for g in groups if g not in customary), cycle(spare)))
    return {group: customary.get(group) or others[group] for group in groups}


def short_label(name: str) -> str:
    """A name that fits a box. The middle goes, since names often differ only at the end."""
    label = visible(name)
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 9]}…{label[-8:]}"


def text_width(text: str) -> float:
    """The width in points, with wide characters allowed for even if no font here has them."""
    narrow = "".join(c for c in text if unicodedata.east_asian_width(c) not in "WF")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        font = FontProperties(family=list(font_families()), size=FONT_SIZE)
        width, _, _ = text_to_path.get_text_width_height_descent(narrow, font, ismath=False)
    return float(width) + 1.15 * FONT_SIZE * (len(text) - len(narrow))


class Sketch:
    """A tree's names, colours and strokes, ready to be laid out in either way."""

    def __init__(self, learned: Result | Game) -> None:
        game = learned.game if isinstance(learned, Result) else learned
        roster = game.roster
        check_limit("players to draw", len(roster), MAX_DRAWN_PLAYERS)
        self._tree, self._edges = game.tree, edge_reports(learned)
        self._groups = group_colours(roster)
        self._colours = [MUTED if group is None else self._groups[group] for group in roster.groups]
        self._in_first_group = [g is not None and g == min(self._groups) for g in roster.groups]
        self._labels = [short_label(name) for name in roster.shown_names]
        self._widths = np.array([text_width(label) for label in self._labels])
        boxed = np.maximum(self._widths + _BOX_PADDING, BOX_HEIGHT)
        self._sizes = np.column_stack([boxed, np.full(len(roster), BOX_HEIGHT)])

    def area(self, gap: float) -> float:
        """What a network's boxes take up, each with a gap."""
        return float((self._sizes + gap).prod(axis=1).sum())

    def network(
        self, gap: float | None = None, shape: float = USUAL_SHAPE, *, clear: bool = False
    ) -> Drawing:
        """Boxes joined by straight lines; the arguments are those of `place_boxes`."""
        sizes, first = self._sizes, self._in_first_group
        gap = gap or float(np.interp(len(sizes), (8, 30, 100), (40, 27, 20)))
        places = place_boxes(self._tree, sizes, gap, shape, clear)
        if any(first) and places[first, 0].mean() > places[:, 0].mean():
            places[:, 0] *= -1  # so that drawings of one chamber face the same way
        places -= (places - sizes / 2).min(axis=0) - MARGIN
        centres = [(x, y) for x, y in places.tolist()]
        boxes = [
            Box(i, self._labels[i], x, y, float(sizes[i, 0]), self._colours[i])
            for i, (x, y) in enumerate(centres)
        ]
        lines = self._lines([(centres[i], centres[j]) for i, j in self._tree], THICKEST)
        width, height = ((places + sizes / 2).max(axis=0) + MARGIN).tolist()
        return Drawing(width, height, boxes, lines, self._groups, THICKEST)

    def outline(self, room: float) -> Drawing:
        """Names in columns, no wider than `room` if one column allows it."""
        widths = (self._widths + _STRIP_PADDING).tolist()
        dashed = {edge.ends for edge in self._edges if LOOKS[edge.effect].dashes}
        found = outline(self._tree, widths, dashed, room)
        repeated, boxes = {entry.player for entry in found.entries if entry.is_repeat}, []
        for i, x, y, is_repeat in sorted(found.entries, key=lambda e: (e.is_repeat, e.player)):
            name, width = self._labels[i], widths[i] + MARK_WIDTH * (i in repeated)
            label = f"◂ {name}" if is_repeat else f"{name} ▸" if i in repeated else name
            place = x + DOT_TO_NAME + width / 2, y, width
            boxes.append(Box(i, label, *place, self._colours[i], ROW - 1.5, (x, y), is_repeat))
        stems = [Line(route, _STEM, THINNEST) for route in found.stems.values()]
        lines = self._lines([found.strokes[ends] for ends in self._tree], _THICKEST_IN_OUTLINE)
        size = found.width, found.height
        return Drawing(*size, boxes, lines, self._groups, _THICKEST_IN_OUTLINE, stems)

    def _lines(self, routes: list[Route], thickest: float) -> list[Line]:
        # Strength would mislead as a width: the ridge gives the most to the edges of leaves.
        shares = (UNMEASURED if edge.stability is None else edge.stability for edge in self._edges)
        return [
            Line(route, LOOKS[edge.effect], line_width(share * (edge.effect != "none"), thickest))
            for route, edge, share in zip(routes, self._edges, shares, strict=True)
        ]
