"""Pyomo formulations, and the one bridge to HiGHS, Gurobi and SCIP."""
