"""The pages for adapters' authors, followed in a new environment and held to the code."""

import doctest
import re
import textwrap

from tests.plugins.environment import ROOT, build_wheel

import dragoman
from dragoman import toolkit
from dragoman.testing import AdapterTests

EXAMPLE = ROOT / "plugins-example"


def blocks(page, kind):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{kind}\n(.*?)^```", text, flags=re.M | re.S)


def test_the_tutorial_builds_the_example():
    tests, *module = blocks("tutorial.md", "python")
    assert tests == (EXAMPLE / "tests" / "test_conformance.py").read_text("utf-8")
    assert "\n\n".join(module) == (EXAMPLE / "dragoman_ollama.py").read_text("utf-8")


def test_the_tutorial_can_be_followed(author, tmp_path):
    author.run("dragoman", "new-adapter", "ollama")
    folder = author.work / "dragoman-ollama"
    tests, *module = blocks("tutorial.md", "python")
    (folder / "tests" / "test_conformance.py").write_text(tests, "utf-8")
    (folder / "dragoman_ollama.py").write_text("".join(module), "utf-8")
    author.install(build_wheel(folder, tmp_path))
    (folder / "dragoman_ollama.py").unlink()  # So that the installed copy is the one that runs.
    (session,) = blocks("tutorial.md", "console")
    for example in re.split(r"^\$ ", session, flags=re.M)[1:]:
        command, _, expected = example.partition("\n")
        printed = author.shell(command.replace("pytest", "python -m pytest"), folder)
        assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed


def test_the_page_for_frameworks_can_be_followed(author, tmp_path):
    folder, (settings,) = tmp_path / "acme", blocks("frameworks.md", "toml")
    adapter, tests, _ = blocks("frameworks.md", "python")
    framework = """
        import dataclasses

        @dataclasses.dataclass
        class Turn:
            speaker: str
            says: str
    """
    (folder / "acme").mkdir(parents=True)
    (folder / "acme" / "__init__.py").write_text(textwrap.dedent(framework))
    (folder / "acme_dragoman.py").write_text(adapter)
    (folder / "pyproject.toml").write_text(f'[project]\nname = "acme"\nversion = "1"\n{settings}')
    author.install(build_wheel(folder, tmp_path))
    (author.work / "test_acme.py").write_text(tests)
    done = author.run("python", "-m", "pytest")
    assert done.returncode == 0, done.stdout
    script = """
        data = dragoman.convert([{"role": "user", "content": "Hi"}], "acme").data
        result = ["acme" in sys.modules, repr(dragoman.convert(data, "acme", objects=True).data)]
    """
    assert author.evaluate(script) == [False, "[Turn(speaker='user', says='Hi')]"]


def test_the_reference_has_every_public_name():
    classes = (dragoman.Adapter, dragoman.ReadContext, dragoman.WriteContext, dragoman.Sample)
    members = [name for cls in (*classes, toolkit.Fields, AdapterTests) for name in vars(cls)]
    names = {*members, *toolkit.__all__, *toolkit.steps.__all__}
    page = (ROOT / "docs" / "adapters.md").read_text("utf-8")
    described = set(re.findall(r"`(\w+)[`(]", page))
    assert {name for name in names - described if not name.startswith("_")} == set()
