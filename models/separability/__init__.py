"""Every model of the decision problem: can some tree game make each row an equilibrium?

Start with `inequalities`, which `lp` presolves and `milp` puts on a choice of tree.
"""
