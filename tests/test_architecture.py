"""The core names no format, adapters have no privilege, and nothing is imported unasked.

import-linter checks the direction of imports. Its contracts are in pyproject.toml.
"""

import ast
import importlib
import json
import re
import subprocess
import sys
from pathlib import Path

import dragoman
from dragoman import testing, toolkit
from dragoman._model.notices import CODES

ROOT = Path(__file__).parent.parent
CORE = sorted((ROOT / "core").rglob("*.py"))
ADAPTERS = sorted((ROOT / "adapters").rglob("*.py"))
# These are ordinary words too, a speaker's role in data sets, a token's issuer, or our own name.
WORDS = {"chatgpt", "dragoman", "huggingface", "inspect", "table"}


def imports(path):
    """Each module that a file imports, with the names that it takes from it."""
    package = path.relative_to(ROOT).parts[1:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, []) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            yield ".".join(filter(None, (*base, node.module))), [a.name for a in node.names]


def loaded_by(code):
    script = f"import sys, json\nbefore = set(sys.modules)\n{code}\n"
    script += "print(json.dumps(sorted(set(sys.modules) - before)))"
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    return {
        name for name in json.loads(out) if name.partition(".")[0] not in sys.stdlib_module_names
    }


def test_the_core_names_no_format():
    names = {name.replace("-", "[-_ ]?") for name in set(dragoman.formats()) - WORDS} | {"openai"}
    names = names - {"pi"} | {r"pi\b"}  # Not "piece" or "pipe".
    pattern = re.compile(rf"\b({'|'.join(names)})(?![a-z])", re.I)
    assert len(names) > 20
    assert [(p.name, m[0]) for p in CORE for m in pattern.finditer(p.read_text("utf-8"))] == []


def test_nothing_imports_the_command():
    users = {
        p.name
        for p in CORE + ADAPTERS
        for name, _ in imports(p)
        if "._cli" in name and "_cli" not in p.parts
    }
    assert users == {"__main__.py"}


def test_adapters_use_only_public_names():
    private = []
    for path in ADAPTERS:
        own = path.relative_to(ROOT).parts[2]
        for module, names in imports(path):
            top, _, rest = module.partition(".")
            is_neighbour = top == "dragoman_adapters" and rest.split(".")[0] not in (own, "")
            if top == "dragoman" or is_neighbour:
                public = getattr(importlib.import_module(module), "__all__", ())
                is_package = hasattr(importlib.import_module(module), "__path__")
                is_deep = "._" in module or not (is_package or rest.startswith("common."))
                private += [(own, module, name) for name in names if is_deep or name not in public]
    assert private == []


def test_adapters_and_steps_use_no_private_member_of_a_context():
    contexts = (dragoman.ReadContext, dragoman.WriteContext, toolkit.Fields, dragoman.Sample)
    private = {name for cls in contexts for name in dir(cls) if re.match("_[a-z]", name)}
    assert "_taken" in private
    used = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for path in ADAPTERS + [path for path in CORE if "steps" in path.parts]
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in private
        if ast.unparse(node.value) != "self"
    ]
    assert used == []


def test_public_classes_report_their_public_module():
    for module in (dragoman, toolkit, testing):
        values = [getattr(module, name) for name in module.__all__]
        assert {each.__module__ for each in values if isinstance(each, type)} == {module.__name__}


def test_importing_scans_nothing():
    packages = {name.partition(".")[0] for name in loaded_by("import dragoman")}
    assert packages - {"typing_extensions"} == {"attr", "attrs", "dragoman", "pluggy"}


def test_listing_imports_no_adapter_and_asking_imports_one():
    assert not any(
        "dragoman_adapters" in name for name in loaded_by("import dragoman; dragoman.formats()")
    )
    loaded = loaded_by("import dragoman; dragoman.get_adapter('ragas')")
    assert {
        name.split(".")[1] for name in loaded if re.match(r"dragoman_adapters\.[a-z]", name)
    } == {"common", "ragas"}


def test_detecting_a_plain_chat_imports_only_the_winners_code():
    chat = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}]
    loaded = loaded_by(f"import dragoman; assert dragoman.read({chat}).source == 'openai-chat'")
    inner = {name.partition(".")[2] for name in loaded if name.startswith("dragoman_adapters.")}
    assert "openai_chat.messages" in inner
    # What declarations and `detect` modules import. A new format should add nothing here.
    shared = {"gemini.spelling", "openai_responses.kinds", "traces.spans"}
    light = re.compile(r"\w+|.*\.detect|(common|openai_chat)\..*")
    assert {name for name in inner if not light.fullmatch(name)} - shared == set()


def test_detection_and_conversion_import_no_framework():
    code = """
import dragoman
for info in dragoman.describe():
    if info.shapes:
        dragoman.read(dragoman.convert([{"role": "user", "content": "Hi."}], to=info.name).data)
"""
    packages = {name.partition(".")[0] for name in loaded_by(code)}
    ours = {"attr", "attrs", "dragoman", "dragoman_adapters", "importlib_metadata", "pluggy"}
    assert packages - {"typing_extensions", "zipp", "lazy_importer"} == ours


def test_every_notice_code_is_declared():
    adapters = map(dragoman.get_adapter, dragoman.formats())
    declared = {*CODES, *(code for adapter in adapters for code in adapter.codes)}
    used = {
        code.value
        for path in CORE + ADAPTERS
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("note", "fault")
        for code in node.args[node.func.attr == "note" :][:1]
        if isinstance(code, ast.Constant)
    }
    assert "orphan-result" in used
    assert used - declared == set()


def test_built_in_adapters_add_only_documented_public_members():
    adapters = [dragoman.get_adapter(name) for name in dragoman.formats()]
    members = {name for adapter in adapters for name in dir(adapter) if name[0] != "_"}
    documented = {"history_steps", "settings", "read_message", "write_message"}
    assert members - set(dir(dragoman.Adapter)) == documented
