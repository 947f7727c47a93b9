"""Measures dragoman beside its peers. `make bench` runs it."""
