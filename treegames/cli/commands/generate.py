"""`treegames generate`: the group of instance generators."""

import typer

from treegames.cli import generate_hardness, generate_synthetic


def register(app: typer.Typer) -> None:
    """Add the group."""
    group = typer.Typer(help="Generate instances with known answers.", rich_markup_mode=None)
    generate_synthetic.register(group)
    generate_hardness.register(group)
    app.add_typer(group, name="generate")
