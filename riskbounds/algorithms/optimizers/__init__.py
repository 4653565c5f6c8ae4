"""The optimizers, a class for each. To add one, subclass `FirstOrderOptimizer`, as `momentum.py` does."""
