"""Tell a file of labelled graphs by its content, and hand it to its reader."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from treegames.core.arrays import Label
from treegames.core.errors import InputError
from treegames.core.files import PathLike
from treegames.instances.contents import read_file
from treegames.instances.labelled.brackets import read_brackets
from treegames.instances.labelled.conllu import read_conllu
from treegames.instances.labelled.corpus import Corpus, Recipe, blocks, hashed, read_labels
from treegames.instances.labelled.node_table import read_node_table
from treegames.instances.options import ReadOptions
from treegames.instances.tables.delimited import parse_delimited
from treegames.instances.tables.formats import parse_binary

_CONLLU_LINE = re.compile(r"[0-9]+([-.][0-9]+)?\s+(\S+\s+){8}\S.*|[0-9]+([-.][0-9]+)?(\t.*){9}")
_LONE_QUOTE = re.compile(r'(?<![^\t\r\n])"(?=\t)|(?<=\t)"(?![^\r\n])')
_OPEN_QUOTE = re.compile(r'(?<![^\t\r\n])"(?![^\t\r\n]*"(?![^\t\r\n]))[^\t\r\n]*')
_SNIFFED_CHARACTERS = 100_000


def read_examples(
    path: PathLike,
    *,
    format: str | None = None,
    target: str | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Sequence[str] = (),
    text: Sequence[str] = (),
    labels: Sequence[Label] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Corpus:
    """Read a table of nodes, CoNLL-U or bracketed trees; the result has `X` and `y`.

    Parameters
    ----------
    path
        A file, perhaps compressed, or "-" for standard input.
    format
        "table", "conllu" or "brackets"; by default it is told from the content.
    target
        What to predict: a table's column, or "roles", "upos", "xpos" or "deprel" in CoNLL-U.
    columns
        The names of a table's "example", "node", "parent" and "weight" columns, if unusual. One
        named weight needs {"weight": "weight"} to weigh the loss, or {"weight": ""} as a feature.
    ignore, text
        Columns that are no features, and columns to hash as text even if they look like numbers.
    labels
        Labels to take as they are spelt, even if they look like a number or a missing value.
    sheet, encoding
        The sheet of a workbook or the file in a zip archive, and how text is written.
    """
    recipe = Recipe(
        format=format, target=target, columns=dict(columns or {}), ignore=ignore, text=text
    )
    return read_corpus(path, recipe, labels=labels, sheet=sheet, encoding=encoding)


def read_corpus(
    path: PathLike,
    recipe: Recipe,
    *,
    labels: Sequence[Label] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Corpus:
    """Like `read_examples`, by a recipe such as that of an earlier corpus."""
    file, notes = read_file(path, member=sheet), list[str]()
    table = parse_binary(file, ReadOptions(sheet=sheet), notes)
    text = "" if table is not None else file.text(encoding, notes)
    if table is None and not text.strip():
        raise InputError(f"{file.name} is empty")
    recipe = replace(recipe, format=recipe.format or _tell_format(text))
    if recipe.format == "table":
        table = parse_delimited(file.name, _with_literal_quotes(text)) if table is None else table
        return read_node_table(table, recipe, labels, notes)
    if table is not None:
        raise InputError(f"{file.name} is a table, not in the {recipe.format} format")
    if recipe.columns or recipe.ignore or recipe.text:
        raise InputError(
            f"{file.name} is not a table, so --column, --ignore and --text do not apply"
        )
    lines = re.split(r"\r\n?|\n", unicodedata.normalize("NFC", text))
    return _read_trees(file.name, lines, recipe, labels, notes)


def _read_trees(
    name: str, lines: list[str], recipe: Recipe, known: Sequence[Label], notes: list[str]
) -> Corpus:
    """Parse a text format, hash its features, and number each example's nodes from 1."""
    if recipe.format == "conllu":
        parsed, target = read_conllu(name, lines, recipe.target, notes)
        recipe = replace(recipe, target=target)
    elif recipe.target is None:
        parsed = read_brackets(name, lines, known)
    else:
        raise InputError(
            f"{name} holds bracketed trees, which have one label a node; omit --target"
        )
    names, texts, examples = zip(*parsed, strict=True)
    labels, sizes = read_labels(chain(*texts), known, notes), list(map(len, texts))
    rows = blocks(hashed(node for example in examples for node in example.features), sizes)
    X = [replace(example, features=own) for example, own in zip(examples, rows, strict=True)]
    y = [[labels[text] for text in own] for own in texts]
    nodes: list[list[Label]] = [list(range(1, size + 1)) for size in sizes]
    return Corpus(name, X, y, list(names), nodes, recipe, notes)


def _tell_format(text: str) -> str:
    lines = (line.strip() for line in re.split(r"[\r\n]", text[:_SNIFFED_CHARACTERS]))
    first = next((line for line in lines if line and not line.startswith("#")), "")
    if first.startswith("("):
        return "brackets"
    return "conllu" if _CONLLU_LINE.fullmatch(first[:1000]) else "table"


def _with_literal_quotes(text: str) -> str:
    """Between tabs a lone quotation mark is a token; so is an open one, if no cell spans lines."""
    tabs = {line.count("\t") for line in re.findall(r"[^\r\n]+", text)}
    tokens = _OPEN_QUOTE if len(tabs) == 1 and 0 not in tabs else _LONE_QUOTE
    return tokens.sub(lambda cell: '"' + cell[0].replace('"', '""') + '"', text)
