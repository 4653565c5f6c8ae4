"""Training runs on real data: logistic regression on digits, and ResNets on CIFAR."""
