"""Regression cases: each file in cases/ has an input, a target, and the right output and notices.

`settings` are further arguments of `convert`. A notice is given as "kind code path". A case that
must be refused has `error`, the start of the error's text, in place of `output` and `notices`.
"""

import copy
import json
from pathlib import Path

import pytest

import dragoman

CASES = sorted((Path(__file__).parent / "cases").glob("*.json"))


@pytest.mark.parametrize("named", [True, False], ids=["named", "detected"])
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path, named):
    case = json.loads(path.read_text(encoding="utf-8"))
    given = copy.deepcopy(case["input"])
    settings = {"source": case["source"] if named else None, **case.get("settings", {})}
    if "error" in case:
        with pytest.raises(dragoman.InvalidInputError) as caught:
            dragoman.convert(given, to=case["target"], **settings)
        assert str(caught.value).startswith(case["error"]) if named else caught.value.path
        return
    result = dragoman.convert(given, to=case["target"], **settings)
    assert result.data == case["output"]
    assert [f"{n.kind} {n.code} {n.path}".strip() for n in result.notices] == case["notices"]
    assert given == case["input"]
