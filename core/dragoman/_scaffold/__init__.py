"""Writes the package that a new adapter starts from."""

import re
import shutil
from importlib import resources
from pathlib import Path
from string import Template

from .._api.registry import Registry
from .._model.errors import OptionError

_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
_FILES = {
    "pyproject.toml": "pyproject.toml.in",
    "README.md": "README.md.in",
    "{module}.py": "adapter.py.in",
    "tests/test_conformance.py": "test_conformance.py.in",
}


def create(name: str, parent: Path) -> Path:
    """Write `dragoman-NAME/` in `parent`, and return its path. Nothing is ever overwritten."""
    if not _NAME.fullmatch(name) or len(name) > 40:
        raise OptionError(
            f"{name!r} is no name for a format; use up to 40 lower-case letters, digits and single "
            "hyphens, with a letter first, as in 'acme-chat'"
        )
    folder, module = parent / f"dragoman-{name}", f"dragoman_{name.replace('-', '_')}"
    if folder.exists() or folder.is_symlink():
        raise OptionError(f"{folder} already exists; move it away or choose another name")
    # The second would hide the package of the built-in adapters.
    if name in Registry().formats() or module == "dragoman_adapters":
        raise OptionError(f"the name {name!r} is taken; choose another")
    words = {"name": name, "module": module, "cls": f"{name.title().replace('-', '')}Adapter"}
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise OptionError(f"{folder} can't be made ({error.strerror})") from error
    try:
        for target, source in _FILES.items():
            template = (resources.files(__name__) / "template" / source).read_text("utf-8")
            path = folder / target.format(**words)
            path.parent.mkdir(exist_ok=True)
            path.write_text(Template(template).substitute(words), "utf-8")
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)  # Half a package would block the next try.
        raise OptionError(f"{folder} can't be written ({error.strerror})") from error
    return folder
