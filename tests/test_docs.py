"""Runs the examples in the README and the docs.

A page's `python` blocks run in order, in one namespace and in a scratch folder that holds a copy
of examples/. A block with `>>>` is a doctest. In a `console` block each `$` line is run,
and must print the lines under it; `...` stands for any text. A block after the line
`<!-- not run: reason -->` is left out.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dragoman
from dragoman import toolkit

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^(<!-- not run: [^\n]+ -->\n)?```(\w*)\n(.*?)^```", re.M | re.S)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def examples(page):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    return [(kind, code) for skip, kind, code in blocks if not skip and kind in RUNNERS]


def run_python(code, namespace):
    if ">>>" not in code:
        exec(compile(code, "<example>", "exec"), namespace)
        return
    test = doctest.DocTestParser().get_doctest(code, {}, "example", None, 0)
    test.globs = namespace
    report = []
    result = doctest.DocTestRunner(optionflags=FLAGS).run(
        test, out=report.append, clear_globs=False
    )
    assert not result.failed, "".join(report)


def run_console(code, namespace):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for example in re.split(r"^\$ ", code, flags=re.M)[1:]:
        command, _, expected = example.partition("\n")
        printed = subprocess.run(
            command,
            shell=True,
            env={**os.environ, "PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ).stdout
        assert doctest.OutputChecker().check_output(expected, printed, FLAGS), (command, printed)


RUNNERS = {"python": run_python, "console": run_console}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for kind, code in examples(page):
        RUNNERS[kind](code, namespace)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.M | re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_page_of_notices_is_current_and_has_every_code():
    from docs.tools import notices_table

    text = (ROOT / "docs" / "notices.md").read_text("utf-8")
    assert text == notices_table.page(), "run `make docs`"
    adapters = map(dragoman.get_adapter, dragoman.formats())
    assert [code for adapter in adapters for code in adapter.codes if f"`{code}`" not in text] == []


def test_every_public_name_and_every_format_is_documented():
    text = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("api.md", "adapters.md"))
    names = [*dragoman.__all__, *toolkit.__all__, *toolkit.steps.__all__]
    assert [name for name in names if not re.search(rf"\b{name}\b", text)] == []
    pages = {page.stem for page in (ROOT / "docs" / "formats").glob("*.md") if examples(page)}
    assert set(dragoman.formats()) - pages == set()
