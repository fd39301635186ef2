"""Tables as Markdown and LaTeX, in which users' names stay text."""

import re
from collections.abc import Sequence

from treegames.compare.output.tables import Table
from treegames.core.text import visible

_ROWS_A_PAGE, _CHARACTERS_A_LINE = 40, 80
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # else read as arguments of `\\`
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def markdown(tables: Sequence[Table], notes: Sequence[str]) -> str:
    """A heading, a caption and a pipe table for each table, then the notes."""

    def text(cell: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|$&~]", r"\\\g<0>", visible(cell))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(text, cells))} |"

    blocks = []
    for table in tables:
        rule = ["---:" if side == "r" else "---" for side in table.align]
        body = "\n".join(map(line, (table.header, rule, *table.rows)))
        blocks += [f"## {text(table.title)}", text(table.caption), body]
    return "\n\n".join(filter(None, [*blocks, *map(text, notes)])) + "\n"


def latex(tables: Sequence[Table], notes: Sequence[str]) -> str:
    """Booktabs tables that fit the page, with the notes as comments."""

    def text(cell: str) -> str:
        return visible(cell).translate(_LATEX_ESCAPES)

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(text, cells)) + r" \\"

    needs = r"% Needs \usepackage{booktabs,graphicx,longtable}."
    lines = [needs, *(f"% {visible(note)}" for note in notes)]
    for table in tables:
        caption = rf"\caption{{{text(table.title)}. {text(table.caption)}}}"
        head = [r"\toprule", line(table.header), r"\midrule"]
        body = [*map(line, table.rows), r"\bottomrule"]
        if len(table.rows) > _ROWS_A_PAGE:
            lines += ["", rf"{{\footnotesize\begin{{longtable}}{{{table.align}}}", rf"{caption} \\"]
            lines += [*head, r"\endhead", *body, r"\end{longtable}}"]
        else:
            columns = zip(table.header, *table.rows, strict=True)
            width = sum(2 + max(map(len, column)) for column in columns)
            shrink = r"\resizebox{\linewidth}{!}" * (width > _CHARACTERS_A_LINE)
            lines += ["", r"\begin{table}", r"\centering", caption]
            lines += [rf"{shrink}{{\begin{{tabular}}{{{table.align}}}", *head, *body]
            lines += [r"\end{tabular}}", r"\end{table}"]
    return "\n".join(lines) + "\n"
