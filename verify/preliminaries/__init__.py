"""Section 2: excess risk, stability and generalization."""
