"""The benchmark library: frozen, named and graded instances, with their best known values.

Start with `entries`. `catalogue.json` lists them, and `data/` holds those that ship with the
package, and their certificates. The script in `benchmarks/library` makes both.
"""

from treegames.instances.library.catalogue import entries, entry, recognise
from treegames.instances.library.record import GRADES, Entry

__all__ = ["GRADES", "Entry", "entries", "entry", "recognise"]
