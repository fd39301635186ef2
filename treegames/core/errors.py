"""The errors that treegames raises on purpose. Each reads as one line: the cause and the place."""

import importlib
from collections.abc import Collection
from types import ModuleType


class TreegamesError(Exception):
    """Base class. The command line prints the message and exits with `exit_code`."""

    exit_code = 1


class InputError(TreegamesError, ValueError):
    """A file, a value or an option is wrong, or too large."""

    exit_code = 2


class NoAnswerError(TreegamesError):
    """The input is fine, but no answer could be had: a limit came first or a solver failed."""


class MissingExtraError(InputError):
    """An optional dependency is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{module} is not installed; in the treegames checkout run: pip install '.[{extra}]'"
        ) from error


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a `value` that is not among the `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")
