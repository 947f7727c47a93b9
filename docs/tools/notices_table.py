"""Writes docs/notices.md and the stored form's JSON Schema from the code."""

import json
from pathlib import Path

import dragoman
from dragoman._model.notices import CODES
from dragoman_adapters.dragoman import schema

DOCS = Path(__file__).parent.parent
FEW = 3  # A code that more formats give is listed without their names.

HEAD = """\
# Notices

<!-- Written by `make docs`. -->

A `Notice` has a stable `code`, a `kind`, a `path` into the conversation as it was read (such as
`messages[3].parts[1]`), a `message` for people, and the `value` concerned, as JSON data.
`fail_on` and `allow` take kinds and codes. A code that only a few formats give has their names.
"""

SECTIONS = {
    "content": ("Kind `content`", "Something said or done didn't arrive."),
    "detail": ("Kind `detail`", "Bookkeeping didn't arrive."),
    "change": ("Kind `change`", "It arrived in another form."),
    "rule": (
        "Kind `change` or `problem`",
        "A rule of the target was broken. The notice is a `change` if dragoman mended the fault.\n"
        "It is a `problem` if mending needs `repair=True`, or if you only called `check`.",
    ),
    "problem": ("Kind `problem`", "Something is wrong with the conversation as it stands."),
}


def page() -> str:
    codes = dict(CODES)
    formats: dict[str, list[str]] = {}
    for info in dragoman.describe():
        if info.package == "dragoman":
            for code, entry in dragoman.get_adapter(info.name).codes.items():
                codes.setdefault(code, entry)
                formats.setdefault(code, []).append(info.name)
    lines = [HEAD]
    for kind, (title, meaning) in SECTIONS.items():
        lines.append(f"## {title}\n\n{meaning}\n")
        for code, (its_kind, text) in sorted(codes.items()):
            if its_kind == kind:
                names = formats.get(code, [])
                only = f" ({', '.join(names)})" if code not in CODES and len(names) <= FEW else ""
                lines.append(f"- `{code}`{only}: {text}")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    (DOCS / "notices.md").write_text(page(), encoding="utf-8")
    (DOCS / "formats" / "dragoman.schema.json").write_text(json.dumps(schema(), indent=2) + "\n")
