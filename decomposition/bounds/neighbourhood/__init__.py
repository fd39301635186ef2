"""The neighbourhood bound: branch, cut and price on the paper's own decomposition.

Start with `master`, which holds one set of trees with its prices, columns and `leaves`. `root`
raises its bound over all allowed trees, and `bound` branches from there, on the edge that
`strong_branching` chooses. `side_search` branches on two parties apart. `layout` and `tables`
translate to the kernels and back. Values are in margin-1 units.
"""
