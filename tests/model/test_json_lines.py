"""A line is the same whether msgspec or Python's own encoder writes it."""

import json

import pytest

from dragoman._model.json_text import to_line

NUMBERS = [float("nan"), float("-inf"), 1e16, 9e15, 1e-4, 9e-5, -0.0, 0.1, 10**30, -(2**64)]
OTHERS = ["\ud800", "é\u2028\x7f\x1f\b/", {None: 1}, {True: 1}, {1e16: 1}, {7: 1}, (1, 1e-7), None]


@pytest.mark.parametrize("value", NUMBERS + OTHERS, ids=ascii)
def test_a_line_is_spelt_as_python_spells_it(value):
    data = {"messages": [{"input": value}]}
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    assert to_line(data) == text.encode("utf-8", "backslashreplace")
