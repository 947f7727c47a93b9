import shutil
import tarfile
import textwrap
import tomllib
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from tests.plugins.environment import ROOT, Environment, build_wheel


@pytest.fixture(scope="session")
def project():
    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """dragoman's wheel, built from its sdist."""
    folder = tmp_path_factory.mktemp("dist")
    (sdist,) = SdistBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with tarfile.open(sdist) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return build_wheel(folder / Path(sdist).name.removesuffix(".tar.gz"), folder)


def _environment(folder, wheel, project, *more):
    environment = Environment(folder)
    environment.borrow(*project["dependencies"], *more)
    environment.install(wheel)
    environment.added.clear()
    return environment


def _lend(environment):
    yield environment
    if environment.added:
        environment.uv("uninstall", *environment.added)
        environment.added.clear()
    # Python would take it for the next module of that name and size, within the same second.
    shutil.rmtree(environment.site / "__pycache__", ignore_errors=True)
    shutil.rmtree(environment.work)
    environment.work.mkdir()


@pytest.fixture(scope="session")
def _bare(tmp_path_factory, wheel, project):
    return _environment(tmp_path_factory.mktemp("bare"), wheel, project)


@pytest.fixture(scope="session")
def _author(tmp_path_factory, wheel, project):
    return _environment(tmp_path_factory.mktemp("author"), wheel, project, "pytest")


@pytest.fixture
def env(_bare):
    """dragoman and its required dependencies, and nothing else."""
    yield from _lend(_bare)


@pytest.fixture
def author(_author):
    """The same with pytest, as an adapter's author has it."""
    yield from _lend(_author)


@pytest.fixture
def plugin(tmp_path):
    """Builds the wheel of a distribution with these entry points and modules."""

    def build(name, points, group="adapters", **modules):
        folder = tmp_path / name
        folder.mkdir()
        lines = [
            f'[project]\nname = "{name}"\nversion = "1.2"',
            f"[tool.hatch.build.targets.wheel]\nonly-include = {[f'{m}.py' for m in modules]}",
            f'[project.entry-points."dragoman.{group}"]',
            *(f'{format} = "{target}"' for format, target in points.items()),
        ]
        (folder / "pyproject.toml").write_text("\n".join(lines))
        for module, code in modules.items():
            (folder / f"{module}.py").write_text(textwrap.dedent(code))
        return build_wheel(folder, tmp_path)

    return build
