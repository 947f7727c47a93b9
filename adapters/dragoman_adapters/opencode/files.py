"""Finds the files of older versions' `storage` folder: one a session, a message and a part."""

from pathlib import Path

from dragoman.toolkit import Claim

_NO_LOGS = ("project", "session_diff", "session_share", "todo", "migration")


def claim(path: Path) -> Claim | None:
    """The whole storage, or the one session whose folder in `message` this is."""
    if (path / "part").is_dir() and _are_messages(
        messages := sorted(path.glob("message/*/*.json"))
    ):
        files = [*sorted(path.glob("session/*/*.json")), *messages, *_parts(path, messages)]
        return Claim(files, [path / name for name in (*_NO_LOGS, "message", "part")])
    if (folder := path.absolute()).parent.name == "message" and path.is_dir():
        storage, messages = folder.parent.parent, sorted(path.glob("*.json"))
        if _are_messages(messages):
            session = [f for f in storage.glob("session/*/*.json") if f.stem == folder.name]
            return Claim([*session, *messages, *_parts(storage, messages)])
    return None


def _are_messages(files: list[Path]) -> bool:
    return any(b'"sessionID"' in file.read_bytes() for file in files[:3])


def _parts(storage: Path, messages: list[Path]) -> list[Path]:
    folders = (storage / "part" / message.stem for message in messages)
    return [file for folder in folders for file in sorted(folder.glob("*.json"))]
