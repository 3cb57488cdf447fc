"""The parts of mutate_kernels.py."""
