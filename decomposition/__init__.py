"""Algorithms around the subproblems: Algorithm 1, ADMM, bounds, branch and bound, search."""
