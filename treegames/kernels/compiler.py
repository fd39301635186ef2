"""The one way that kernels are compiled: cached, free of the GIL, and off the solving clock."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from treegames.core.monitor import clock

Function = TypeVar("Function", bound=Callable[..., Any])

_log = logging.getLogger("treegames")

# Enough freedom to vectorise sums, while infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz"}


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    options |= {"no_cfunc_wrapper": True}  # quicker to compile
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return cast(Function, numba.njit(function, **options))


def compiled(function: Function) -> Function:
    """Compile a function on first use.

    numba notices edits only to the function's own file. After editing a kernel that another
    file calls, delete the `__pycache__` folder here.
    """
    return _compile(function, _nrt=True)


def hot(function: Function) -> Function:
    """Like `compiled`, for a function that neither allocates nor returns an array.

    It skips reference counting, whose atomic operations cost more than a short loop, and make
    threads that share an array wait for each other.
    """
    return _compile(function, _nrt=False)


def tiny(function: Function) -> Function:
    """Like `hot`, for a few lines that LLVM must merge into the loop that calls them."""
    return _compile(function, _nrt=False, forceinline=True)


def inlined(function: Function) -> Function:
    """Like `compiled`, for a small helper in a hot loop, which is merged into its callers."""
    return _compile(function, inline="always")


class _PauseClock(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        clock.pause()

    def on_end(self, _: object) -> None:
        clock.resume()


class _AnnounceOnce(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if not self.announced and module.startswith("treegames."):
            self.announced = True
            _log.info("Compiling the kernels for this machine; later runs reuse them.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compiler_lock", _PauseClock())
event.register("numba:compile", _AnnounceOnce())
