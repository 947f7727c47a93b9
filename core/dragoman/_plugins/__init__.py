"""Finds, loads and keeps the installed adapters."""
