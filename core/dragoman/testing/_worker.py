"""Loads and runs the adapter in a new process, where nothing else has been imported."""

import json
import os
import subprocess
import sys
from functools import cache
from typing import Any

import attrs
import pytest

from .._api.registry import Registry
from ._data import everything
from ._probes import RUNS, probes_for
from ._subject import Subject

# The adapter is loaded before this package is, since pytest brings many modules with it.
_SCRIPT = """
import json, sys
job = json.load(sys.stdin)
sys.path[:] = job["path"]
results, sys.stdout = sys.stdout, sys.stderr
import dragoman
registry = dragoman.Registry(prefer=job["prefer"])
registry.formats()
before = set(sys.modules)
registry.get_adapter(job["name"])
imported = sorted(set(sys.modules) - before)
from dragoman.testing._worker import outcomes
found = outcomes(registry, job["name"], job["documents"])
json.dump({"imported": imported, "outcomes": found}, results)
"""


def outcomes(registry: Registry, name: str, documents: dict[str, Any]) -> dict[str, Any]:
    """What the adapter makes of the documents and of the probes, as JSON data."""
    adapter = registry.get_adapter(name)
    found: dict[str, Any] = {}
    conversations = {probe.label: probe.conversation for probe in probes_for(adapter)} | RUNS
    for label, data in documents.items():
        read = list(registry.read_all(data, name))
        found[f"the reading of {label}"] = everything(read)
        conversations[label] = read[0]
    for label, conversation in conversations.items() if adapter.shapes else ():
        written = registry.write(conversation, name, repair=label not in documents)
        notices = [attrs.asdict(notice) for notice in written.notices]
        found[f"the output for {label}"] = {"data": written.data, "notices": notices}
    plain: dict[str, Any] = json.loads(json.dumps(found, default=repr))
    return plain


@cache
def run_worker(subject: Subject) -> dict[str, Any]:
    """The modules that loading `imported`, and the `outcomes` under another hash seed."""
    job = {
        "path": [str(entry) for entry in sys.path],
        "name": subject.name,
        "prefer": {subject.name: subject.package} if subject.package else {},
        "documents": subject.documents,
    }
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    done = subprocess.run(
        [sys.executable, "-c", _SCRIPT],
        input=json.dumps(job),
        env={**os.environ, "PYTHONHASHSEED": seed},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        pytest.fail(f"The adapter fails in a new process:\n{done.stderr}", pytrace=False)
    result: dict[str, Any] = json.loads(done.stdout)
    return result
