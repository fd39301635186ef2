"""Functions that users bring, as objects or as "module:function": methods, formulations, cuts."""

import hashlib
import io
import marshal
import pkgutil
import sys
from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import CodeType
from typing import Any, TypeAlias

import cloudpickle

from treegames.core.errors import InputError
from treegames.core.files import read_bytes

Function: TypeAlias = Callable[..., Any]
"""A method, a formulation or a separator. Its arguments depend on the kind of task."""


class _Carried(str):
    """A function's name, which carries the function itself to the process of each run."""

    pickled: bytes
    search_path: list[str]


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        # Cloudpickle would drop the file's name, which a traceback needs. In version 2 of marshal,
        # equal code gives equal bytes.
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value, 2),)
        return super().reducer_override(value)


def named(given: Iterable[str | Function]) -> list[str]:
    """The same entries, with a name of its own in the place of each function."""
    names: list[str] = []
    for one in given:
        names.append(one if isinstance(one, str) else _carrying(one, taken=names))
    return names


def _carrying(function: Function, taken: list[str]) -> str:
    if not callable(function):
        raise InputError(f"a grid takes names and functions, not {function!r}")
    plain = function.func if isinstance(function, partial) else function
    name = first = f"{plain.__module__}:{getattr(plain, '__name__', type(plain).__name__)}"
    while name in taken:
        name = f"{first}#{1 + sum(one.partition('#')[0] == first for one in taken)}"
    carried = _Carried(name)
    try:
        _Pickler(pickled := io.BytesIO()).dump(function)
    except Exception as error:  # pickling runs the code of whatever the function refers to
        raise InputError(f"{name} cannot be sent to another process: {error}") from error
    carried.pickled = pickled.getvalue()
    carried.search_path = [str(Path(folder).resolve()) for folder in sys.path]
    return carried


def is_own(name: str | None) -> bool:
    """Whether `name` names a user's function rather than something of ours."""
    return name is not None and ":" in name


def load(name: str) -> Function:
    """Import the function."""
    _search(name.search_path if isinstance(name, _Carried) else [str(Path.cwd())])
    try:
        function: Function = (
            cloudpickle.loads(name.pickled)
            if isinstance(name, _Carried)
            else pkgutil.resolve_name(name)
        )
    except Exception as error:  # importing runs the user's code
        raise InputError(f"cannot load {name}: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise InputError(f"{name} is not a function")
    return function


def source_checksum(name: str) -> str:
    """A digest of the function or its file, so that editing it retires its rows."""
    if isinstance(name, _Carried):
        return hashlib.sha256(name.pickled).hexdigest()
    module = name.partition(":")[0]
    if (checksum := module_checksum(module)) is None:
        raise InputError(f"cannot find the module {module!r} of {name!r}")
    return checksum


def module_checksum(module: str) -> str | None:
    """A digest of a module's file, if it has one here."""
    _search([str(Path.cwd())])
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return None
    if spec is None or spec.origin is None or not spec.has_location:
        return None
    return hashlib.sha256(read_bytes(spec.origin)).hexdigest()


def _search(folders: Iterable[str]) -> None:
    sys.path += [folder for folder in folders if folder not in sys.path]
