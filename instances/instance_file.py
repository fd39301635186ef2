"""Saved observations: as versioned JSON with their context and settings, or as a plain table."""

import base64
import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treegames.core.arrays import Label
from treegames.core.data.context import Context
from treegames.core.data.observations import Observations, Source
from treegames.core.data.roster import Roster
from treegames.core.errors import InputError
from treegames.core.files import Format, Json, PathLike, dump_json, write_text
from treegames.core.game import Game
from treegames.core.limits import MAX_CELLS, check_limit, check_table_size
from treegames.core.rules import EdgeRules
from treegames.core.text import csv_text
from treegames.instances.contents import read_json

INSTANCE_FORMAT = Format("treegames-instance", 1)

LARGEST_PLAIN_ARRAY = 20_000
"""Arrays with more entries are packed; smaller ones stay lists that anyone can read."""

_SHOWN_ROWS = 5
_PACKED_TYPES = ("<i2", "<f8")
_SETTING_TYPES: dict[str, tuple[type, ...]] = {
    "C": (int, float),
    "margin": (int, float),
    "slack": (str,),
    "attractive": (bool,),
    "rules": (dict,),
}


@dataclass(frozen=True)
class Instance:
    """A problem as it is stored.

    Attributes
    ----------
    data
        The observations. Their `source.settings` are set to `settings`.
    settings
        Any of the entries of `Problem.settings`. By default, those that `data` came with.
    fixed_game
        Potentials that are given rather than learned, so that only the tree is sought.
    meta
        Whatever the maker records, as JSON values: a family, a seed, a known answer.
    """

    data: Observations
    settings: Json = field(default_factory=dict)
    fixed_game: Game | None = None
    meta: Json = field(default_factory=dict)

    def __post_init__(self) -> None:
        data, settings = self.data, self.settings or self.data.source.settings
        _check_settings(settings)
        if settings != data.source.settings:
            data = replace(data, source=replace(data.source, settings=settings))
        vars(self).update(data=data, settings=settings)

    def to_json(self) -> Json:
        """The instance as it is saved."""
        data = self.data
        return {
            **INSTANCE_FORMAT.stamp(),
            "meta": self.meta,
            "settings": self.settings,
            **data.roster.to_json(),
            "actions": _pack(data.actions),
            "weights": None if (data.weights == 1).all() else _pack(data.weights),
            "context": {name: _pack(part) for name, part in data.context.parts().items()},
            "fixed_game": self.fixed_game and self.fixed_game.to_json(),
        }

    @classmethod
    def from_json(cls, document: Any, place: PathLike = "the document") -> "Instance":
        """The inverse of `to_json`; `place` names the document in errors."""
        with INSTANCE_FORMAT.decoding(document, place) as saved:
            roster, actions = Roster.from_json(saved), saved["actions"]
            rows = actions["shape"][0] if isinstance(actions, dict) else len(actions)
            check_table_size(rows, len(roster), int(roster.counts.max()))
            settings, game = dict(saved.get("settings", {})), saved.get("fixed_game")
            data = Observations(
                roster,
                _unpack(actions),
                _unpack(saved.get("weights")),
                Context(**{name: _unpack(part) for name, part in saved.get("context", {}).items()}),
                Source(settings=settings),
            )
            fixed_game = None if game is None else Game.from_json(game)
            return cls(data, settings, fixed_game, dict(saved.get("meta", {})))


def save_instance(instance: Instance, path: PathLike) -> None:
    """Write an instance as JSON, atomically. It loads back exactly."""
    write_text(path, dump_json(instance.to_json()))


def load_instance(path: PathLike) -> Instance:
    """Read a saved instance, which may be compressed; "-" is standard input."""
    return Instance.from_json(read_json(path), path)


def _check_settings(settings: Json) -> None:
    for name, value in settings.items():
        if name not in _SETTING_TYPES:
            raise InputError(f"unknown setting {name!r}; there are {', '.join(_SETTING_TYPES)}")
        if not isinstance(value, _SETTING_TYPES[name]):
            raise InputError(f"the setting {name} cannot be {value!r}")
    EdgeRules(**settings.get("rules", {}))


def _pack(array: NDArray[Any]) -> Any:
    if array.size <= LARGEST_PLAIN_ARRAY:
        return array.tolist()
    stored = np.ascontiguousarray(array, dtype=array.dtype.newbyteorder("<"))
    packed = base64.b64encode(zlib.compress(stored.data)).decode()
    return {"shape": list(array.shape), "dtype": stored.dtype.str, "zlib_base64": packed}


def _unpack(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    shape, dtype = stored["shape"], stored["dtype"]
    if dtype not in _PACKED_TYPES or not all(type(n) is int and n > 0 for n in shape):
        raise InputError(f"an array has the shape {shape!r} and the type {dtype!r}")
    check_limit("entries in one array", math.prod(shape), MAX_CELLS)
    size, stream = math.prod(shape) * np.dtype(dtype).itemsize, zlib.decompressobj()
    try:
        content = stream.decompress(base64.b64decode(stored["zlib_base64"]), size + 1)
    except zlib.error as error:
        raise InputError(f"an array cannot be unpacked: {error}") from error
    if len(content) != size or not stream.eof:
        raise InputError(f"an array does not have its stated shape {shape}")
    return np.frombuffer(content, dtype).reshape(shape)


def labelled_rows(data: Observations) -> Iterator[list[Label | None]]:
    """Each row's labels, with None for a missing action."""
    labels = [(*own, None) for own in data.strategies]  # a missing action is −1, the last
    for row in data.actions:
        yield [own[action] for own, action in zip(labels, row.tolist(), strict=True)]


def save_table(instance: Instance, path: PathLike) -> None:
    """Write the choices as CSV under a header of names, unless that would change the problem."""
    data = instance.data
    if data.context.parts() or (data.weights != 1).any() or instance.settings:
        raise InputError(
            f"{path} could not hold the weights, context or settings of these data; save them "
            "as an instance, with a name that ends in .json"
        )
    write_text(path, csv_text(data.players, labelled_rows(data)))


def summarise(instance: Instance) -> Json:
    """What `treegames inspect` shows of an instance."""
    data = instance.data
    tallies = [
        np.bincount(column + 1, minlength=len(own) + 1).tolist()
        for column, own in zip(data.actions.T, data.strategies, strict=True)
    ]
    return {
        **data.roster.to_json(),
        "observations": len(data.used_rows),
        "counts": [tally[1:] for tally in tallies],
        "missing": [tally[0] for tally in tallies],
        "first_rows": list(islice(labelled_rows(data), _SHOWN_ROWS)),
        "total_weight": data.total_weight,
        "context": {name: part.shape for name, part in data.context.parts().items()},
        "settings": instance.settings,
        "fixed_potentials": instance.fixed_game is not None,
        "meta": instance.meta,
        "read_options": data.source.options,
        "read_notes": data.source.notes,
        "data_checksum": data.checksum,
    }
