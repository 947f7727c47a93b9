import json

import pytest
from tests.plugins.environment import ROOT, build_wheel

HOOK = "import dragoman\n@dragoman.hookimpl\ndef dragoman_get_filters():\n    "
BROKEN = {
    "no licence": "raise RuntimeError('no licence')",
    "SystemExit": "raise SystemExit(3)",
    "absent_package": "import absent_package",
    "no list today": HOOK + "raise ValueError('no list today')",
    "no filter of that name": HOOK + "return [len]",
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_filter_is_listed_and_harms_no_other(cause, env, plugin, tmp_path):
    broken = plugin("faulty", {"faulty": "faulty"}, group="filters", faulty=BROKEN[cause])
    env.install(broken, build_wheel(ROOT / "plugins-example", tmp_path))
    rows = json.loads(env.run("dragoman", "filters", "--json").stdout)
    assert [row["name"] for row in rows if row["error"]] == ["faulty"]
    listed = dict(row.split(None, 1) for row in env.run("dragoman", "filters").stdout.splitlines())
    assert cause in listed["faulty"] and "<think>" in listed["think-tags"]

    reply = {"role": "assistant", "content": "<think>Hm.</think>Ask ana@example.com"}
    (env.work / "in.json").write_text(json.dumps([{"role": "user", "content": "Who?"}, reply]))
    convert = "dragoman convert in.json --to ragas --filter".split()
    done = env.run(*convert, "think-tags", "--filter", "redact")
    assert json.loads(done.stdout)[1]["content"] == "Ask [redacted]"
    failed = env.run(*convert, "faulty")
    assert (failed.returncode, cause in failed.stderr) == (1, True)
    assert "Traceback" not in failed.stderr
