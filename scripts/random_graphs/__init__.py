"""Compares tilesim with TFLite's reference kernels and onnxruntime on random small graphs."""
