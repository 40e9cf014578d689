"""The numerical building blocks that kernels share."""
