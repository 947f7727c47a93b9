"""What the wheel that is built from the sdist holds, and needs."""

import configparser
import zipfile

from tests.plugins.environment import ROOT


def test_holds_every_source_file(wheel):
    shipped = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert shipped >= {
        "dragoman/py.typed",
        "dragoman_adapters/py.typed",
        "dragoman/testing/__init__.py",
        "dragoman/_scaffold/template/adapter.py.in",
    }
    assert shipped == {
        path.relative_to(top).as_posix()
        for top in (ROOT / "core", ROOT / "adapters")
        for path in top.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_has_an_entry_point_for_each_adapter(wheel):
    archive, points = zipfile.ZipFile(wheel), configparser.ConfigParser()
    (name,) = [name for name in archive.namelist() if name.endswith("/entry_points.txt")]
    points.read_string(archive.read(name).decode())
    found = {path.parent.name for path in ROOT.glob("adapters/*/[a-z]*/__init__.py")}
    packages = found - {"common", "traces"}
    assert dict(points["dragoman.adapters"]) == {
        package.replace("_", "-"): f"dragoman_adapters.{package}" for package in packages
    }
    assert list(points["console_scripts"]) == ["dragoman"]


def test_every_adapter_loads_without_any_framework(env, project):
    described = env.evaluate("result = {i.name: [i.package, i.error] for i in dragoman.describe()}")
    names = project["entry-points"]["dragoman.adapters"]
    assert described == {name: ["dragoman", None] for name in names}


def test_the_installed_copy_is_the_one_in_use(env):
    assert env.evaluate("result = dragoman.__file__").startswith(str(env.site))


def test_a_missing_framework_is_named(env):
    script = """
        try:
            dragoman.convert([{"role": "user", "content": "Hi"}], "ragas", objects=True)
        except dragoman.MissingDependencyError as error:
            result = error.package
    """
    assert env.evaluate(script) == "ragas"
