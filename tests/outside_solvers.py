"""The three solvers on model files, with neither Pyomo nor our bridge in between."""

import gurobipy
import highspy
import pyscipopt


def highs(model, solution=None, style=0):
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("mip_rel_gap", 1e-7)
    assert solver.readModel(str(model)) != highspy.HighsStatus.kError
    solver.run()
    if solution:
        solver.writeSolution(str(solution), style)
    if solver.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
        return None
    assert solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return solver.getObjectiveValue()


def gurobi(model, solution=None):
    with gurobipy.Env(params={"OutputFlag": 0}) as env, gurobipy.read(str(model), env) as solver:
        solver.Params.MIPGap = 1e-7
        solver.optimize()
        assert solver.Status == gurobipy.GRB.OPTIMAL
        if solution:
            solver.write(str(solution))
        return solver.ObjVal


def scip(model, solution=None):
    solver = pyscipopt.Model()
    solver.hideOutput()
    solver.readProblem(str(model))
    solver.setParam("limits/gap", 1e-5)
    solver.optimize()
    assert solver.getStatus() in ("optimal", "gaplimit")
    if solution:
        solver.writeBestSol(str(solution))
    return solver.getObjVal()
