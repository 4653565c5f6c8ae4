"""ResNets on CIFAR-10 and CIFAR-100. Only the modules that train import torch."""
