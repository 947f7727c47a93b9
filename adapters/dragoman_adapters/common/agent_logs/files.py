"""Finds the sub-agents' logs that lie beside their parents'."""

import re
from functools import lru_cache
from pathlib import Path


def by_parent(folder: Path, names: str, parent: re.Pattern[bytes]) -> dict[str, list[Path]]:
    """The files that match `names`, under the id that `parent` finds in their first line."""
    return _index(folder.absolute(), names, parent, folder.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _index(
    folder: Path, names: str, parent: re.Pattern[bytes], modified: int
) -> dict[str, list[Path]]:
    agents: dict[str, list[Path]] = {}
    for path in sorted(folder.glob(names)):
        with path.open("rb") as file:
            if found := parent.search(file.readline(1 << 20)):
                agents.setdefault(found[1].decode(errors="replace"), []).append(path)
    return agents
