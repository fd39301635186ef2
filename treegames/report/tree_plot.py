"""The picture of a learned tree."""

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyBboxPatch, Patch

from treegames.core.files import PathLike
from treegames.core.game import Game
from treegames.core.result import Result
from treegames.report.drawing import (
    BOX_HEIGHT,
    FONT_SIZE,
    LOOKS,
    Box,
    Drawing,
    Line,
    Look,
    draw,
    opacity,
    short_label,
    text_width,
    tint,
)
from treegames.report.figures import check_figure_path, house_style, plain, save_figure
from treegames.selection.saved import saved_stability

_POINTS_PER_INCH = 72
_LEAST_WIDTH = 380.0
_LEGEND_ROW = 17.0
_MOST_GROUPS_LISTED = 12

Key = tuple[Artist, str]


def plot_tree(learned: Result | Game, path: PathLike | None = None) -> Figure:
    """Draw the tree, and save it to `path` (.png, .svg or .pdf) if one is given.

    Colour shows a player's group and width an edge's strength. Opposing edges are dashed, edges
    of zero strength are dotted, and after a bootstrap the less stable edges are paler.
    """
    check_figure_path(path)
    stability = saved_stability(learned) if isinstance(learned, Result) else None
    drawing = draw(learned.game if isinstance(learned, Result) else learned, stability)
    with house_style():
        width = max(drawing.width, _LEAST_WIDTH) + 16
        rows = _wrapped(_legend_sections(drawing, faded=stability is not None), width)
        height = drawing.height + _LEGEND_ROW * len(rows) + 24
        figure = Figure((width / _POINTS_PER_INCH, height / _POINTS_PER_INCH))
        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1))
        left = (drawing.width - width) / 2
        axes.set(xlim=(left, left + width), ylim=(height - 8, -8))  # one unit is one point
        axes.set_axis_off()
        for line in drawing.lines:
            _draw_line(axes, line)
        for box in drawing.boxes:
            _draw_box(axes, box)
        for above, keys in enumerate(reversed(rows)):
            figure.legend(
                [handle for handle, _ in keys],
                [plain(label) for _, label in keys],
                loc="center",
                bbox_to_anchor=(0.5, (14 + above * _LEGEND_ROW) / height),
                ncols=len(keys),
                fontsize=0.9 * FONT_SIZE,
                columnspacing=1.5,
                handletextpad=0.6,
            )
    if path is not None:
        save_figure(figure, path)
    return figure


def _stroke(look: Look, width: float, alpha: float = 1.0) -> Line2D:
    line = Line2D([], [], color=look.colour, linewidth=width, alpha=alpha, solid_capstyle="butt")
    if look.dashes:
        line.set_dashes([length / width for length in look.dashes])  # matplotlib scales them back
    return line


def _draw_line(axes: Axes, line: Line) -> None:
    look = line.look
    stroke = _stroke(look, line.width, line.opacity)
    stroke.set_data([line.start.x, line.end.x], [line.start.y, line.end.y])
    axes.add_line(stroke)
    if look.badge:
        axes.add_patch(Circle(line.middle, 5.4, fc=look.colour, ec="white", lw=0.8, zorder=4))
        axes.text(
            *line.middle,
            look.badge,
            color="white",
            size=7.5,
            weight="bold",
            ha="center",
            va="center_baseline",
            zorder=5,
        )


def _draw_box(axes: Axes, box: Box) -> None:
    corner = box.x - box.width / 2, box.y - BOX_HEIGHT / 2
    shape = FancyBboxPatch(corner, box.width, BOX_HEIGHT, "round,pad=0,rounding_size=5", zorder=3)
    shape.set(facecolor=box.fill, edgecolor=box.colour, linewidth=1.0)
    axes.add_patch(shape)
    baseline = box.y + 0.36 * FONT_SIZE
    axes.text(box.x, baseline, plain(box.label), size=FONT_SIZE, ha="center", zorder=4)


def _legend_sections(drawing: Drawing, faded: bool) -> list[list[Key]]:
    groups: list[Key] = [
        (Patch(facecolor=tint(colour), edgecolor=colour), short_label(group))
        for group, colour in drawing.groups.items()
        if len(drawing.groups) <= _MOST_GROUPS_LISTED
    ]
    kinds: list[Key] = [
        (_stroke(look, 1.2 if look is LOOKS["none"] else 2.2), look.meaning)
        for look in drawing.looks
    ]
    plain_line = LOOKS["agree"]
    lines = sorted((line for line in drawing.lines if line.strength), key=lambda line: line.width)
    extremes = {f"strength {line.strength:.2g}": line.width for line in lines[:1] + lines[-1:]}
    scale: list[Key] = [(_stroke(plain_line, width), label) for label, width in extremes.items()]
    fades: list[Key] = [
        (_stroke(plain_line, 2.2, opacity(share)), f"{share:.0%} stable")
        for share in (0.2, 1.0)
        if faded
    ]
    return [groups, kinds, scale, fades]


def _wrapped(sections: list[list[Key]], width: float) -> list[list[Key]]:
    """Fill rows with the legend's keys, keeping each section in one row where it fits."""

    def fits(keys: list[Key]) -> bool:
        return sum(0.9 * text_width(label) + 37 for _, label in keys) <= width

    rows: list[list[Key]] = [[]]
    for section in sections:
        for part in [section] if fits(section) else [[key] for key in section]:
            if not fits(rows[-1] + part):
                rows.append([])
            rows[-1] += part
    return [row for row in rows if row]
