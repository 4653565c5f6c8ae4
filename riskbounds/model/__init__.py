"""Problems, risks and training sets, as a claim's function sees them."""
