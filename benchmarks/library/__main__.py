"""Make the library: `grade` and `settle` its instances, and then `publish` them.

Each instance's evidence is saved in the folder --keep as it comes, so a step resumes where it
stopped. Without names, a step passes over the instances that are published or already done.
`challenge` gives open instances more seeds, and prints how far each search ends from the record.
`adopt` takes in the files that `treegames library NAME --improve` wrote.
"""

import argparse
import json
import lzma
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import grading
import settling
from designs import SUITES, Design, designs

from treegames.analysis.records import SETTLED_GAP, check_entry
from treegames.analysis.verification.verifying import Prover
from treegames.core.files import atomic_path, dump_json, write_text
from treegames.instances import Instance
from treegames.instances.library import Entry
from treegames.instances.library.catalogue import CATALOGUE, read_catalogue, write_catalogue
from treegames.instances.library.record import DATA_FOLDER, content_checksum, stored_path

CERTIFICATE_BYTES = 8_000_000
"""The smallest certificates ship, as far as they fit in this."""


def gather(step: str, design: Design, folder: Path, arguments: argparse.Namespace) -> dict:
    """Do one step for one instance."""
    instance = design.build()
    if step == "grade":
        is_learning = design.task == "learning"
        found = (grading.try_learning if is_learning else grading.try_separability)(instance)
    elif step == "settle":
        certificate = folder / f"{design.name}.cert"
        found = settling.settle(design, instance, arguments.seconds, arguments.jobs, certificate)
    else:
        values = json.loads((folder / f"{design.name}.settle.json").read_text())
        seed = max(values["established"]["objective"]["seeds"]) + 1
        found = settling.challenge(instance, values, seed, arguments.jobs)
    return found | {"checksum": content_checksum(instance)}


def blank_entry(design: Design, instance: Instance) -> Entry:
    """An entry with neither values nor a grade."""
    data = instance.data
    return Entry(
        **{key: getattr(design, key) for key in ("name", "task", "family", "origin", "recipe")},
        **dict.fromkeys(("objective", "lower_bound", "separable", "tree")),
        grade="open",
        players=data.n_players,
        rows=data.n_rows,
        strategies=int(data.roster.counts.max()),
        established={},
        checksum=content_checksum(instance),
        data_checksum=data.checksum,
    )


def with_values(entry: Entry, values: dict) -> Entry:
    """The lower of the two objectives, and the bound whose certificate is at hand."""
    values, how = dict(values), entry.established | values["established"]
    if entry.objective is not None and entry.objective < values["objective"] * (1 - SETTLED_GAP):
        values |= {"objective": entry.objective, "tree": entry.tree}
        how["objective"] = entry.established["objective"]
    seconds = values["own_seconds"] and round(values["own_seconds"], 3)
    return replace(entry, **values | {"established": how, "own_seconds": seconds})


def with_trial(entry: Entry, trial: dict) -> Entry:
    """Record the general solver's minute. What it settles must agree with our values."""
    ours, found = entry.separable if entry.objective is None else entry.objective, trial["found"]
    if found is not None and abs(found - ours) > grading.GAP * ours:
        sys.exit(f"{entry.name}: {trial['solver']} settles it at {found}, and we do not")
    solver = " on ".join(filter(None, [trial["solver"], trial.get("formulation")]))
    graded = {
        "by": f"{'not settled' if found is None else 'settled'} by {solver}",
        "outcome": "time_limit" if found is None else "settled",
        "solver": solver,
        "version": trial["version"],
        "threads": 1,
        "seconds": round(trial["seconds"], 3),
    }
    established = entry.established | {"grade": graded}
    return replace(entry, established=established, formulation=trial.get("formulation"))


def publish(published: dict[str, Entry], folder: Path) -> None:
    """Add each entry that has both kinds of evidence, and renew those that have either."""
    entries = []
    for design in designs():
        paths = {step: folder / f"{design.name}.{step}.json" for step in ("settle", "grade")}
        found = {
            step: json.loads(path.read_text()) for step, path in paths.items() if path.exists()
        }
        if (entry := published.pop(design.name, None)) is None:
            if len(found) < 2:
                continue
            entry = blank_entry(design, instance := design.build())
            if design.recipe is None:
                with atomic_path(stored_path(design.name)) as draft:
                    draft.write_bytes(lzma.compress(dump_json(instance.to_json()).encode()))
        for step, evidence in found.items():
            if evidence["checksum"] != entry.checksum:
                sys.exit(f"{design.name} is published with other content; give this a new name")
            entry = (with_values if step == "settle" else with_trial)(entry, evidence)
        is_easy = entry.established["grade"]["outcome"] == "settled"
        grade = "open" if (entry.gap or 0) > SETTLED_GAP else "easy" if is_easy else "hard"
        suites = [suite for suite, names in SUITES.items() if design.name in names]
        entries.append(replace(entry, grade=grade, suites=suites))
    if published:
        sys.exit(f"{min(published)} is published, so it must keep its design")
    write_catalogue(CATALOGUE, entries)
    ship_certificates(entries, folder)


def ship_certificates(entries: list[Entry], folder: Path) -> None:
    """A real table's stays behind, since a certificate says which of its rows are alike."""
    places = (DATA_FOLDER, folder)  # a new certificate replaces the one that shipped
    paths = [place / f"{e.name}.cert" for e in entries if not e.recipe for place in places]
    newest, room = {path.name: path for path in paths if path.exists()}, CERTIFICATE_BYTES
    for path in sorted(newest.values(), key=lambda path: path.stat().st_size):
        if (room := room - path.stat().st_size) < 0:
            (DATA_FOLDER / path.name).unlink(missing_ok=True)
        elif path.parent != DATA_FOLDER:
            shutil.copy(path, DATA_FOLDER)


def adopt(published: dict[str, Entry], paths: list[str]) -> None:
    """Take in contributed entries. Nothing in them is believed, so each is checked again."""
    by_name = {design.name: design for design in designs()}
    for new in (entry for path in paths for entry in read_catalogue(path)):
        old = published[new.name]
        values = ("objective", "lower_bound", "tree", "established")
        new = replace(old, **{key: getattr(new, key) for key in values})
        if new.objective > old.objective or new.lower_bound < old.lower_bound:
            sys.exit(f"{new.name}: the published record is better")
        if new.lower_bound > old.lower_bound and old.certificate:
            old.certificate.unlink()
        if not (checked := check_entry(new, by_name[new.name].build(), Prover(None))).ok:
            sys.exit(f"{new.name}: {checked.checks}")
        is_settled = old.grade == "open" and new.gap <= SETTLED_GAP
        published[new.name] = replace(new, grade="hard") if is_settled else new
    write_catalogue(CATALOGUE, published.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["grade", "settle", "challenge", "publish", "adopt"])
    parser.add_argument("names", nargs="*", help="the instances to work on anew, or files to adopt")
    parser.add_argument("--keep", type=Path, default=Path("evidence"), help="a folder for that")
    parser.add_argument("--seconds", type=float, default=110, help="for exact, to settle one")
    parser.add_argument("--jobs", type=int, default=1, help="threads, to settle or challenge")
    arguments = parser.parse_args()
    step, folder = arguments.step, arguments.keep
    published = {entry.name: entry for entry in read_catalogue(CATALOGUE)}
    if step == "publish":
        return publish(published, folder)
    if step == "adopt":
        return adopt(published, arguments.names)
    folder.mkdir(parents=True, exist_ok=True)
    by_name = {design.name: design for design in designs()}
    if unknown := set(arguments.names) - by_name.keys():
        parser.error(f"there is no design named {min(unknown)}")
    if step == "challenge" and not arguments.names:
        parser.error("name the instances to challenge")
    for name in arguments.names or by_name:
        path = folder / f"{name}.{'grade' if step == 'grade' else 'settle'}.json"
        if arguments.names or not (name in published or path.exists()):
            found = gather(step, by_name[name], folder, arguments)
            write_text(path, dump_json(found))
            hidden = ("tree", "checksum", "established")
            print(name, {key: found[key] for key in found if key not in hidden}, flush=True)


if __name__ == "__main__":
    main()
