"""A package's code is imported when it is first used, and not before."""

import importlib
import sys

import pytest

DECLARATION = """
from dragoman.toolkit import Lazy

__all__ = ["double"]
own = Lazy(__name__)
__getattr__ = own.names("code")

class Holder:
    double = own("code.double")
    steps = own("code.STEPS")
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    (folder := tmp_path / "sleepy").mkdir()
    (folder / "__init__.py").write_text(DECLARATION)
    (folder / "code.py").write_text("STEPS = (1, 2)\ndef double(n): return 2 * n")
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("sleepy")
    for name in ("sleepy", "sleepy.code"):
        sys.modules.pop(name, None)


def test_a_call_imports(package):
    double = package.own("code.double")
    assert "sleepy.code" not in sys.modules
    assert double(n=4) == 8


def test_a_member_becomes_its_value_and_gets_no_self(package):
    holder = type("Dialect", (package.Holder,), {})()
    assert [holder.double(4), holder.double(5), holder.steps] == [8, 10, (1, 2)]
    assert vars(package.Holder)["steps"] == (1, 2)


def test_only_public_names_are_found(package):
    assert not hasattr(package, "STEPS")
    assert "sleepy.code" not in sys.modules
    assert package.double is sys.modules["sleepy.code"].double


def test_a_wrong_name_fails_on_use(package):
    with pytest.raises(AttributeError, match="triple"):
        package.own("code.triple")(1)
