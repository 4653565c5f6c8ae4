"""Numbers with error bounds and formulas, and the operations that claims are written with."""
