"""Checks how the adapter is declared, loaded and shipped to other processes."""

import pickle
import sys
from collections.abc import Iterator
from types import ModuleType

from .._api.registry import Registry
from .._contract.adapter import ABILITIES
from .._model.errors import one_line, unknown_name
from ..toolkit import steps
from ._data import difference
from ._subject import Subject
from ._worker import outcomes, run_worker

_CORE = frozenset({"attr", "attrs", "dragoman", "importlib_metadata", "pluggy", "zipp"})


def registration(subject: Subject) -> Iterator[str]:
    adapter, info = subject.adapter, subject.registry._catalogue.describe(subject.name)
    if subject.is_installed and info.clashes and not subject.package:
        yield (
            f"{info.package} has the name, which {' and '.join(info.clashes)} also claims; "
            "set `package` to the distribution that is to be tested"
        )
    if not adapter.description:
        yield "the adapter has no `description`"
    for ability in sorted(set(adapter.holds) - set(ABILITIES)):
        yield f"in `holds`, {unknown_name('ability', ability, ABILITIES)}"
    for step in adapter.steps:
        if any(step is getattr(steps, name) for name in steps.__all__):
            yield f"`steps` has {step.__name__}, which makes a step; call it: {step.__name__}()"


def heavy_imports(subject: Subject) -> Iterator[str]:
    frameworks = set(subject.adapter.packages)
    if subject.is_installed:
        adapters = (subject.adapter, *subject.others)
        plugins = {_top(cls.__module__) for adapter in adapters for cls in type(adapter).__mro__}
        claims = subject.registry._catalogue.claims()
        plugins.add(_top(claims[subject.name][0].target))
        own = {
            _top(c.target) for found in claims.values() for c in found if c.package == "dragoman"
        }
        light = (plugins - frameworks) | own | _CORE | sys.stdlib_module_names
        heavy = {_top(name) for name in run_worker(subject)["imported"]} - light
        heavy = {name for name in heavy if not name.startswith("_")}
    else:  # Its module may not be importable on its own, so look at what it has imported.
        module = sys.modules.get(type(subject.adapter).__module__)
        heavy = frameworks & {
            _top(value.__name__ if isinstance(value, ModuleType) else value.__module__)
            for value in (vars(module).values() if module else ())
            if isinstance(value, ModuleType | type)
        }
    if heavy:
        yield f"loading the adapter imports {', '.join(sorted(heavy))}"


def _top(module: str) -> str:
    return module.partition(":")[0].partition(".")[0].strip()


def pickling(subject: Subject) -> Iterator[str]:
    try:
        copy = pickle.loads(pickle.dumps(subject.adapter))
    except Exception as error:
        yield f"the adapter can't be pickled ({one_line(error)})"
        return
    registry = Registry(entry_points=False)
    for adapter in (*subject.others, copy):
        registry.register(adapter, replace=True)
    wanted = outcomes(subject.registry, subject.name, subject.documents)
    if found := difference(wanted, outcomes(registry, subject.name, subject.documents)):
        yield f"the adapter works differently after pickling: {found}"
