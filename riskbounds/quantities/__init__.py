"""Numbers and vectors with error bounds, as one graph of formulas, and the operations that build it.

A claim's function builds the graph, and each node gets its interval in float64 as it is made. Any other
arithmetic is a rule for `graph.fold`: see `ranges`, `balls` and `diagnostics.units`.
"""
