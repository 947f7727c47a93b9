"""The conformance tests that every adapter passes. They need pytest, and nothing else."""

from ._suite import AdapterTests

__all__ = ["AdapterTests"]

AdapterTests.__module__ = __name__
