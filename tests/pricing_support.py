"""One neighbourhood's price, from its Pyomo model."""

from treegames.models import PricingModel, Solver


def neighbourhood_price(problem, player, neighbours, prices, solver="highs", roles=None):
    """g_i(S): the price of a player's cheapest column with these neighbours, in margin-1 units."""
    model = PricingModel(problem, player, neighbours, roles)
    session = Solver.of(solver).open(model.pyomo)
    model.set_prices(prices)
    session.solve().optimum()
    return model.column().price(prices)
