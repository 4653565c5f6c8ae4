"""A trial is one evaluation of a claim on one instance. It has settings, a budget and findings."""
