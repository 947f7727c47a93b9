"""The steps that make a conversation fit."""

from dragoman.toolkit import steps

# A span records what happened, in any order, but its results find their calls by id.
STEPS = (steps.call_ids(),)
