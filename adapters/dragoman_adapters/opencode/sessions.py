"""Sorts the records of all four shapes into sessions, each a list of messages with their parts."""

from dataclasses import dataclass, field
from typing import Any

from dragoman.toolkit import dig

_EVENTS = ("step_start", "step_finish", "text", "reasoning", "tool_use")


@dataclass
class Session:
    """`records` has messages as the server gives them, and whatever else stood among them."""

    info: dict[str, Any]
    records: list[Any] = field(default_factory=list)

    def take_reverted(self) -> list[Any]:
        """Remove what `/undo` took back. It stays stored until the next prompt."""
        ids = [dig(record, "info", "id") for record in self.records]
        if not (first := dig(self.info, "revert", "messageID")) or first not in ids:
            return []
        at = ids.index(first)
        self.records, reverted = self.records[:at], self.records[at:]
        parts = reverted[0].get("parts")
        ids = [dig(part, "id") for part in parts] if type(parts) is list else []
        if (part := dig(self.info, "revert", "partID")) and part in ids:
            self.records.append(reverted[0] | {"parts": parts[: ids.index(part)]})
            reverted[0] = reverted[0] | {"parts": parts[ids.index(part) :]}
        return reverted


def sessions(records: list[Any]) -> list[Session]:
    """The sessions, with each sub-agent's after its parent's."""
    found: dict[str, Session] = {}
    parts: dict[str, list[Any]] = {}
    stored, strays = [], list[Any]()

    def session(id: Any) -> Session:
        return found.setdefault(str(id), Session({"id": id}))

    def add(id: Any, info: dict[str, Any]) -> list[Any]:
        if (key := f"{id} {info.get('id')}") not in parts:
            session(id).records.append({"info": info, "parts": parts.setdefault(key, [])})
        return parts[key]

    of_message: dict[str, list[Any]] = {}
    for record in records:
        id, kind = dig(record, "sessionID"), dig(record, "type")
        if type(info := dig(record, "info")) is dict and type(record.get("messages")) is list:
            found[f"export {len(found)}"] = Session(info, list(record["messages"]))
        elif type(info) is dict:
            session(info.get("sessionID")).records.append(record)
        elif kind in _EVENTS and type(part := record.get("part")) is dict:
            time = {"created": record.get("timestamp")}
            add(id, {"id": part.get("messageID"), "role": "assistant", "time": time}).append(part)
        elif kind and record.get("messageID"):
            of_message.setdefault(str(record["messageID"]), []).append(record)
        elif id and record.get("role"):
            stored.append(record)
        elif not kind and dig(record, "id") and record.get("time"):
            session(record["id"]).info = record
        else:
            (session(id).records if id else strays).append(record)
    for info in sorted(stored, key=_order):
        add(info["sessionID"], info).extend(of_message.pop(str(info.get("id")), ()))
    ordered = sorted(found.values(), key=lambda each: bool(each.info.get("parentID")))
    ordered = ordered or [Session({})]
    ordered[0].records += strays + [part for left in of_message.values() for part in left]
    return ordered


def _order(info: dict[str, Any]) -> tuple[float, str]:
    created = dig(info, "time", "created")
    return created if type(created) in (int, float) else 0, str(info.get("id"))
