"""Matrices to layers: their samples, features and scales."""
