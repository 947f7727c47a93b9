"""Lets an adapter name its code without importing it, since detection loads every adapter."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

from .forking import delaying_forks


class Lazy:
    """Stands for the modules of one package: `own = Lazy(__name__)`."""

    def __init__(self, package: str) -> None:
        self._package = package

    def __call__(self, name: str) -> Any:
        """Stand for `"module.name"` until it is called, or read as an attribute of a class.

        A function that becomes an adapter's method isn't given the adapter: see `context.adapter`.
        """
        return Deferred(self._package, name)

    def names(self, *modules: str) -> Callable[[str], Any]:
        """A `__getattr__` for the package, which finds the names of its `__all__` in `modules`."""

        def find(name: str) -> Any:
            package = vars(sys.modules[self._package])
            for module in modules if name in package["__all__"] else ():
                if name in (found := vars(_imported(f"{self._package}.{module}"))):
                    return package.setdefault(name, found[name])
            raise AttributeError(f"module {self._package!r} has no attribute {name!r}")

        return find


def _imported(module: str) -> Any:
    with delaying_forks():
        return importlib.import_module(module)


class Deferred:
    __slots__ = ("_loaded", "_name", "_package")

    def __init__(self, package: str, name: str) -> None:
        self._package = package
        self._name = name
        self._loaded: Any = None

    def load(self) -> Any:
        if self._loaded is None:
            module, _, attribute = self._name.rpartition(".")
            self._loaded = getattr(_imported(f"{self._package}.{module}"), attribute)
        return self._loaded

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return (self._loaded or self.load())(*arguments, **keywords)

    def __get__(self, instance: object, owner: type) -> Any:
        value = self.load()
        for cls in owner.__mro__:
            for member, held in list(vars(cls).items()):
                if held is self:  # From now on it is an ordinary member.
                    setattr(cls, member, staticmethod(value) if callable(value) else value)
        return value
