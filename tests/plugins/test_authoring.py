"""The example plugin and the scaffold, built, installed and tested as their authors would."""

import json
import shutil
import subprocess
import sys
import tomllib

import pytest
from tests.plugins.environment import ROOT, build_wheel

import dragoman
from dragoman._scaffold import create

EXAMPLE = ROOT / "plugins-example"
WEATHER = ROOT / "examples" / "weather.json"


def assert_tests_pass(env, folder):
    done = env.run("python", "-m", "pytest", "-q", "-p", "no:cacheprovider", cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


def test_the_example_is_found_with_no_code_change(env, tmp_path):
    convert = ("dragoman", "convert", WEATHER, "--to", "ollama")
    assert "'ollama' is no format" in env.run(*convert).stderr
    env.install(build_wheel(EXAMPLE, tmp_path))
    written = env.run(*convert).stdout
    (call,) = json.loads(written)["messages"][2]["tool_calls"]
    assert call["function"] == {"name": "forecast", "arguments": {"city": "Lisbon"}}
    assert env.evaluate(f"result = dragoman.detect({written!r}).format") == "ollama"


def test_the_example_passes_its_own_tests(author, tmp_path):
    author.borrow("ollama")
    author.install(build_wheel(EXAMPLE, tmp_path))
    assert_tests_pass(author, shutil.copytree(EXAMPLE / "tests", author.work / "tests"))


def test_a_scaffolded_adapter_installs_is_detected_and_passes_the_kit(author, tmp_path):
    assert author.run("dragoman", "new-adapter", "acme-chat").returncode == 0
    folder = author.work / "dragoman-acme-chat"
    author.install(build_wheel(folder, tmp_path))
    written = author.run("dragoman", "convert", WEATHER, "--to", "acme-chat").stdout
    assert author.evaluate(f"result = dragoman.detect({written!r}).format") == "acme-chat"
    assert_tests_pass(author, folder / "tests")


def test_a_scaffolded_package_passes_strict_mypy(author):
    """dragoman's types come from its installed wheel, and no settings of ours apply."""
    assert author.run("dragoman", "new-adapter", "acme-chat").returncode == 0
    options = ["--strict", "--config-file=", "--python-executable", author.python]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "."],
        cwd=author.work / "dragoman-acme-chat",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "no issues found in 2 source files" in done.stdout


def test_the_kit_tests_the_package_that_is_meant(author, tmp_path):
    folder = create("acme", tmp_path)
    rival = shutil.copytree(folder, tmp_path / "rival")
    settings = rival / "pyproject.toml"
    settings.write_text(settings.read_text().replace("dragoman-acme", "a-rival"))
    settings.write_text(settings.read_text().replace("dragoman_acme", "a_rival"))
    (rival / "a_rival.py").write_text((folder / "dragoman_acme.py").read_text())
    author.install(build_wheel(folder, tmp_path), build_wheel(rival, tmp_path))
    command = ("python", "-m", "pytest", "-k", "registered or framework")
    assert "a-rival has the name" in author.run(*command, cwd=folder).stdout
    with (folder / "tests" / "test_conformance.py").open("a") as tests:
        tests.write('    package = "dragoman-acme"\n')
    assert author.run(*command, cwd=folder).returncode == 0


@pytest.mark.parametrize(
    ("old", "new", "test", "complaint"),
    [
        ("import dragoman\n", "import dragoman, iniconfig\n", "framework", "imports iniconfig"),
        ('"turns": turns}', '"turns": turns, "n": hash("n")}', "repeatable", "another process"),
        ("@dragoman.hookimpl", "", "registered", "put @dragoman.hookimpl on it"),
    ],
)
def test_the_kit_finds_faults_that_only_show_once_installed(
    author, tmp_path, old, new, test, complaint
):
    folder = create("acme", tmp_path)
    module = folder / "dragoman_acme.py"
    module.write_text(module.read_text().replace(old, new))
    author.install(build_wheel(folder, tmp_path))
    done = author.run("python", "-m", "pytest", "-k", test, cwd=folder / "tests")
    assert done.returncode == 1
    assert complaint in done.stdout


@pytest.mark.parametrize(
    "name",
    ["", "Acme", "my format", "a_b", "9x", "a-", "a--b", "../a", "é", "a\n", "a" * 41],
)
def test_a_bad_name_is_refused(tmp_path, name):
    with pytest.raises(dragoman.OptionError, match="is no name for a format"):
        create(name, tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["ragas", "adapters"])
def test_a_taken_name_is_refused(tmp_path, name):
    with pytest.raises(dragoman.OptionError, match="is taken"):
        create(name, tmp_path)


def test_nothing_is_overwritten(tmp_path):
    module = create("acme", tmp_path) / "dragoman_acme.py"
    module.write_text("my work")
    with pytest.raises(dragoman.OptionError, match="already exists"):
        create("acme", tmp_path)
    assert module.read_text() == "my work"


def test_a_parent_that_is_no_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(dragoman.OptionError, match="can't be made"):
        create("acme", tmp_path / "file")


def test_plugins_do_not_ask_a_registry_for_dragoman(tmp_path):
    for folder in (create("acme", tmp_path), EXAMPLE):
        project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        needs = project["dependencies"] + project["optional-dependencies"]["test"]
        assert [need for need in needs if need.startswith("dragoman")] == []
