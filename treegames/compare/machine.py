"""The hardware and the software that a row was measured on."""

import platform
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import psutil

from treegames import __version__

MEGABYTE = 1e6

_PACKAGES = ("numpy", "numba", "pyomo", "highspy", "pyscipopt", "gurobipy")


def hardware() -> str:
    """The processor, cores, memory and system, without the host's name."""
    processor = _linux_fact("/proc/cpuinfo", "model name") or platform.processor()
    gigabytes = psutil.virtual_memory().total / 1e9
    return (
        f"{processor or platform.machine()}, {psutil.cpu_count()} cores, {gigabytes:.0f} GB, "
        f"{platform.system()}"
    )


def versions() -> dict[str, str]:
    """Python's version, ours, and those of the installed packages that decide speed."""
    found = {"python": platform.python_version(), "treegames": __version__}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def own_peak_megabytes() -> float:
    """This process's peak resident memory on Linux; elsewhere, its present one."""
    # getrusage would not do: it counts the peak of the process that started this one.
    peak = _linux_fact("/proc/self/status", "VmHWM")
    size = int(peak.split()[0]) * 1024 if peak else psutil.Process().memory_info().rss
    return size / MEGABYTE


def _linux_fact(path: str, name: str) -> str | None:
    with suppress(OSError):
        for line in Path(path).read_text().splitlines():
            if line.startswith(name):
                return line.partition(":")[2].strip()
    return None
