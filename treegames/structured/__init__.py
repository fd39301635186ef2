"""Structured prediction on chains, trees and graphs of low treewidth, trained for your loss.

Start with `estimators`, which call the `trainers`, which call the `kernels`. The examples and their
junction trees are in `instances.labelled`, and the Pyomo models in `models.agm`.
"""

from typing import TYPE_CHECKING

from treegames.core.exports import lazy_exports
from treegames.instances.labelled import read_examples
from treegames.instances.labelled.example import Example
from treegames.structured.synthetic import make_chains

if TYPE_CHECKING:
    from treegames.structured.estimators import AGM, CRF, SSVM, load_model

__all__ = ["AGM", "CRF", "SSVM", "Example", "load_model", "make_chains", "read_examples"]

# The max-margin baseline uses the trainers alone, and need not wait for scikit-learn.
__getattr__, __dir__ = lazy_exports(__name__)
