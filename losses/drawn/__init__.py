"""What strategies draw besides losses: training sets, random numbers, vectors and matrices, and noise."""
