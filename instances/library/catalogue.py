"""The list of entries, and ways to find one."""

import difflib
import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from treegames.core.errors import InputError
from treegames.core.files import Format, PathLike, write_text
from treegames.instances.contents import read_json
from treegames.instances.instance_file import Instance
from treegames.instances.library.record import GRADES, Entry, content_checksum

LIBRARY_FORMAT = Format("treegames-library", 2)
CATALOGUE = Path(__file__).with_name("catalogue.json")


def read_catalogue(path: PathLike) -> tuple[Entry, ...]:
    """The entries in a catalogue file."""
    with LIBRARY_FORMAT.decoding(read_json(path), path) as catalogue:
        return tuple(Entry(**saved) for saved in catalogue["instances"])


def write_catalogue(path: PathLike, listed: Iterable[Entry]) -> None:
    """Write entries atomically, a line each, so that a change to one shows as that."""
    lines = ",\n".join(json.dumps(one.to_json()) for one in listed)
    stamp = json.dumps(LIBRARY_FORMAT.stamp()["format"])
    write_text(path, f'{{"format": {stamp}, "instances": [\n{lines}\n]}}\n')


@cache
def _published() -> tuple[Entry, ...]:
    return read_catalogue(CATALOGUE)


def entries(*words: str) -> list[Entry]:
    """The entries that match every word: a grade, a task, a family, a suite or a name."""

    def words_of(one: Entry) -> tuple[str, ...]:
        return one.grade, one.task, one.family, one.name, *one.suites

    known = {*GRADES, *(word for one in _published() for word in words_of(one))}
    for word in words:
        if word not in known:
            raise _unknown("grade, task, family, suite or instance", word, known)
    return [one for one in _published() if set(words) <= set(words_of(one))]


def entry(name: str) -> Entry:
    """The entry with this name."""
    by_name = {one.name: one for one in _published()}
    if name not in by_name:
        raise _unknown("instance", name, set(by_name))
    return by_name[name]


def recognise(instance: Instance) -> Entry | None:
    """The entry with the same data and settings, if there is one."""
    alike = [one for one in _published() if one.data_checksum == instance.data.checksum]
    if alike and instance.fixed_game is None:
        with suppress(InputError):  # no entry has settings that pose no problem
            checksum = content_checksum(instance)
            return next((one for one in alike if one.checksum == checksum), None)
    return None


def _unknown(what: str, word: str, known: set[str]) -> InputError:
    close = difflib.get_close_matches(word.lower(), sorted(known), n=1)
    hint = f"did you mean {close[0]}?" if close else "`treegames library` lists them"
    return InputError(f"the library has no {what} named {word!r}; {hint}")
