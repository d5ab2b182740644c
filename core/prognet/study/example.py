"""The documented place of `write_example`."""

from prognet.datasets.example import write_example

__all__ = ["write_example"]
