"""The blocks that the whole models are built from.

Start with `hinge`, the constraint that every model of learning shares, on the variables of
`potentials`. `spanning` makes binaries a tree, `links` ties an edge's parameters to its binary, and
`formulation` names each pairing of the two. `choice` is the base of the integer models, and
`changes` finds what a user did to one. `size` and `large_features` say what solvers cannot take,
and `linear` builds long sums.
"""
