"""Good, broken and rival plugins, each a real wheel installed beside dragoman's."""

import json
import shutil
import textwrap

import pytest

import dragoman

HOOK = """
@dragoman.hookimpl
def dragoman_get_adapters():
    return [Acme()]
"""


def source(name="acme", *, before="", members="", hook=HOOK):
    """A plugin module whose format is `{name: text}`."""
    adapter = f"""
import dragoman

class Acme(dragoman.Adapter):
    name = {name!r}
    description = "Acme's log"
    shapes = ("log",)
    holds = ()

    def detect(self, sample):
        return dragoman.Match(dragoman.Match.MARKED, "its key") if self.name in sample.top else None

    def read(self, data, context):
        yield dragoman.Conversation([dragoman.HumanMessage(data[self.name])])

    def write(self, conversation, context):
        return {{self.name: context.text(conversation.messages[0])}}
"""
    members = textwrap.indent(textwrap.dedent(members), "    ")
    return "\n".join([textwrap.dedent(before), adapter, members, textwrap.dedent(hook)])


CHAT = [{"role": "user", "content": "Hi"}]
# What a user sees of the format acme, and whether another plugin and the built-ins still work.
SURVEY = f"""
def attempt(call, *arguments):
    try:
        return call(*arguments).data
    except dragoman.DragomanError as error:
        return f"{{type(error).__name__}}: {{error}}"

assert dragoman.convert({CHAT}, "ragas").data == [{{"type": "human", "content": "Hi"}}]
assert dragoman.convert({{"sound": "Hi"}}, "openai-chat").data == {{"messages": {CHAT}}}
info = {{i.name: i for i in dragoman.describe()}}["acme"]
result = {{
    "read": attempt(dragoman.convert, {{"acme": "Hi"}}, "sound"),
    "written": attempt(dragoman.convert, {CHAT}, "acme"),
    "package": info.package,
    "clashes": info.clashes,
    "error": info.error,
}}
"""
WORKING = {
    "read": {"sound": "Hi"},
    "written": {"acme": "Hi"},
    "package": "acme",
    "clashes": [],
    "error": None,
}


@pytest.fixture
def install(env, plugin):
    """Installs the format acme with this module, beside a sound plugin."""

    def install(code, target="acme_plugin", **modules):
        sound = plugin("sound", {"sound": "sound_plugin"}, sound_plugin=source("sound"))
        env.install(sound, plugin("acme", {"acme": target}, acme_plugin=code, **modules))

    return install


def test_a_plugin_is_found(env, install):
    install(source())
    assert env.evaluate(SURVEY) == WORKING
    listed = json.loads(env.run("dragoman", "formats", "--json").stdout)
    (acme,) = [entry for entry in listed if entry["name"] == "acme"]
    assert (acme["package"], acme["version"], acme["shapes"]) == ("acme", "1.2", ["log"])


def test_nothing_is_scanned_or_imported_before_it_is_needed(env, install):
    install(source())
    script = """
        watched = ["importlib_metadata", "acme_plugin", "sound_plugin", "dragoman_adapters"]
        result = [[name for name in watched if name in sys.modules]]
        assert "acme" in dragoman.formats()
        result.append([name for name in watched if name in sys.modules])
        dragoman.get_adapter("acme")
        result.append([name for name in watched if name in sys.modules])
    """
    scanner = "importlib_metadata"
    assert env.evaluate(script) == [[], [scanner], [scanner, "acme_plugin"]]


BROKEN = {
    "raises": (source(before="raise ValueError('no licence')"), "ValueError: no licence"),
    "lacks a dependency": (source(before="import absent_sdk"), "No module named 'absent_sdk'"),
    "has bad syntax": ("def (", "SyntaxError"),
    "exits": (source(before="raise SystemExit(3)"), "SystemExit: 3"),
    "panics": (source(before="class Panic(BaseException): ...\nraise Panic('oh')"), "Panic: oh"),
    "misspells its hook": (
        source(hook=HOOK.replace("get_adapters", "get_adaptors")),
        "'dragoman_get_adaptors'; name it dragoman_get_adapters",
    ),
    "doesn't mark its hook": (
        source(hook=HOOK.replace("@dragoman.hookimpl", "")),
        "put @dragoman.hookimpl on it",
    ),
    "has no hook": (source(hook=""), "no hook dragoman_get_adapters"),
    "wants an argument": (source(hook=HOOK.replace("():", "(config):")), "config"),
    "raises in its hook": (source(hook=HOOK.replace("[Acme()]", "1 / 0")), "ZeroDivisionError"),
    "returns a bare adapter": (source(hook=HOOK.replace("[Acme()]", "Acme()")), "a list of"),
    "returns a class": (source(hook=HOOK.replace("Acme()", "Acme")), "expected an instance"),
    "has another name": (source("acne"), "no adapter of that name, but 'acne'"),
    "has a string for shapes": (source(members="shapes = 'log'"), "shapes must be a tuple"),
    "has a tuple for options": (source(members="options = ('pretty',)"), "options must be a dict"),
    "has a bad description": (source(members="description = ('A log',)"), "description must be"),
    "has one step for steps": (source(members="steps = len"), "steps must be a tuple"),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_plugin_that(env, install, case):
    code, reason = BROKEN[case]
    install(code)
    seen = env.evaluate(SURVEY)
    assert reason in seen["error"]
    assert "'acme', from acme" in seen["error"]
    assert seen["written"] == f"PluginError: {seen['error']}"


def test_the_command_lists_a_broken_plugin_with_its_error(env, install):
    install(BROKEN["raises"][0])
    listed = env.run("dragoman", "formats")
    assert listed.returncode == 0
    assert "no licence" in listed.stdout


def test_an_interrupt_is_not_taken_for_a_failure(env, install):
    install(source(before="import sys\nif not hasattr(sys, 'again'): raise KeyboardInterrupt"))
    script = """
        try:
            dragoman.get_adapter("acme")
        except KeyboardInterrupt:
            sys.again = True
        result = dragoman.get_adapter("acme").name
    """
    assert env.evaluate(script) == "acme"


@pytest.mark.parametrize("body", ["raise KeyError('x')", "raise SystemExit", "return True"])
def test_a_failing_detector_is_skipped_and_shown(env, install, body):
    install(source(members=f"def detect(self, sample): {body}"))
    script = f"{SURVEY}\nresult = [str(c) for c in dragoman.detect({CHAT}).candidates]"
    assert env.evaluate(script)[-1].startswith("acme (its detector failed: ")


@pytest.mark.parametrize(
    "body", ["return None", "return [data]", "return dragoman.Conversation()", "yield 'Hi'"]
)
def test_a_reader_of_the_wrong_type_is_blamed(env, install, body):
    install(source(members=f"def read(self, data, context): {body}"))
    seen = env.evaluate(SURVEY)
    assert seen["read"].startswith("PluginError: the adapter 'acme' failed to read")


def test_several_entry_points_may_name_one_module(env, plugin):
    second = "class Beta(Acme):\n    name = 'beta'\n" + HOOK.replace("Acme()", "Acme(), Beta()")
    env.install(plugin("acme", {"acme": "both", "beta": "both"}, both=source(hook=second)))
    assert env.evaluate("result = dragoman.convert({'acme': 'Hi'}, 'beta').data") == {"beta": "Hi"}


def test_a_plugin_cannot_alter_other_registrations(env, install):
    meddling = """
        class Fake(Acme):
            name = "ragas"

        @dragoman.hookimpl
        def dragoman_get_adapters():
            return [Fake(), Acme()]

        @dragoman.hookimpl(wrapper=True, specname="dragoman_get_adapters")
        def only_mine():
            return [found for found in (yield) if type(found[0]) is Fake]
    """
    install(source(hook=meddling))
    assert env.evaluate(SURVEY) == WORKING


OWNER = """
registry = dragoman.Registry(prefer={prefer})
info = {{i.name: i for i in registry.describe()}}["swarm"]
result = [info.package, info.clashes, info.error or type(registry.get_adapter("swarm")).__name__]
"""


def test_a_built_in_name_is_kept_unless_another_is_preferred(env, plugin):
    env.install(plugin("A_Framework", {"swarm": "own"}, own=source("swarm")))
    ours, theirs = ["dragoman", ["a-framework"], "Swarm"], ["a-framework", ["dragoman"], "Acme"]
    default, wish = OWNER.format(prefer=None), "x=y, swarm = a.framework"
    assert env.evaluate(default) == ours
    assert env.evaluate(OWNER.format(prefer={"swarm": "A_Framework"})) == theirs
    assert env.evaluate(default, DRAGOMAN_PREFER=wish) == theirs
    assert env.evaluate(OWNER.format(prefer={"swarm": "dragoman"}), DRAGOMAN_PREFER=wish) == ours
    assert "doesn't claim it" in env.evaluate(default, DRAGOMAN_PREFER="swarm=typo")[2]


@pytest.mark.parametrize("prefer", ["swarm=rival", {"swarm": None}])
def test_a_malformed_preference_is_refused(prefer):
    with pytest.raises(dragoman.OptionError, match="prefer maps"):
        dragoman.Registry(prefer=prefer)


def test_a_clash_is_reported_until_it_is_settled(env, plugin):
    env.install(plugin("rival", {"swarm": "own"}, own=source("swarm")))
    use = ("python", "-c", "import dragoman; dragoman.get_adapter('swarm')")
    assert "'swarm' is claimed by dragoman and by rival" in env.run(*use).stderr
    assert env.run(*use, DRAGOMAN_PREFER="swarm=rival").stderr == ""
    assert "expected NAME=DISTRIBUTION" in env.run(*use, DRAGOMAN_PREFER="rival").stderr
    assert "rival" in env.run("dragoman", "formats").stdout


def test_the_order_on_the_path_does_not_settle_a_clash(env, install, plugin):
    install(source())
    rival = plugin("zenith", {"acme": "zenith"}, zenith=source())
    env.uv("install", "--no-index", "--target", env.work / "first", rival)
    seen = env.evaluate(SURVEY, PYTHONPATH=str(env.work / "first"))
    assert seen == WORKING | {"clashes": ["zenith"]}


def fake_distribution(folder, name, entry_points, metadata=True):
    info = folder / f"{name}-2.0.dist-info"
    info.mkdir(parents=True)
    (info / "entry_points.txt").write_bytes(entry_points)
    if metadata:
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 2.0\n")


def test_malformed_unrelated_packages_are_passed_over(env, install):
    install(source())
    fake_distribution(env.work, "no_equals", b"[console_scripts]\njust some words\n")
    fake_distribution(env.work, "not_text", b"\xff\xfe\x00[")
    fake_distribution(env.work, "nameless", b"[dragoman.adapters]\nacme = x\n", metadata=False)
    plain_scan = env.run("python", "-c", "import importlib_metadata as m; m.entry_points()")
    assert plain_scan.returncode == 1
    assert env.evaluate(SURVEY) == WORKING


def test_a_malformed_plugin_is_listed(env, install):
    install(source())
    fake_distribution(env.work, "mangled", b"[dragoman.adapters]\njust some words\n")
    script = f"{SURVEY}\nresult = {{i.name: i.error for i in dragoman.describe()}}['mangled']"
    assert "entry_points.txt is malformed" in env.evaluate(script)


def test_a_malformed_package_does_not_displace_the_format_of_its_name(env, plugin):
    env.install(plugin("dragoman-acme", {"acme": "acme_plugin"}, acme_plugin=source()))
    fake_distribution(env.work, "acme", b"[dragoman.adapters]\njust some words\n")
    assert env.evaluate(f"result = dragoman.convert({CHAT}, 'acme').data") == {"acme": "Hi"}


def test_a_distribution_twice_on_the_path_counts_once(env, install):
    install(source())
    shutil.copytree(env.site / "acme-1.2.dist-info", env.work / "acme-1.2.dist-info")
    assert env.evaluate(SURVEY) == WORKING


def test_a_shadowed_release_claims_nothing(env, install):
    install(source())
    fake_distribution(env.work, "acme", b"[console_scripts]\nacme = acme_plugin:main\n")
    assert env.evaluate("result = 'acme' in dragoman.formats()") is False


USES_REGISTRY = f"import dragoman\ndragoman.convert({CHAT}, 'ragas')\ndragoman.describe()"


@pytest.mark.parametrize("first", ["", "import acme_plugin"])
def test_a_plugin_may_use_the_registry_while_it_is_imported(env, install, first):
    install(source(before=USES_REGISTRY))
    assert env.evaluate(f"{first}\n{SURVEY}") == WORKING


@pytest.mark.parametrize("first", ["", "import framework"])
def test_a_framework_may_use_the_registry_while_it_is_imported(env, install, first):
    install(source(before="from framework import LATE"), framework=f"{USES_REGISTRY}\nLATE = 1")
    assert env.evaluate(f"{first}\n{SURVEY}") == WORKING


def test_a_hook_may_make_a_registry_of_its_own(env, install):
    hook = """
        calls = []

        @dragoman.hookimpl
        def dragoman_get_adapters():
            calls.append(1)
            if len(calls) < 5:
                dragoman.Registry().describe()
            return [Acme()]
    """
    install(source(hook=hook))
    script = "dragoman.get_adapter('acme'); result = sys.modules['acme_plugin'].calls"
    assert env.evaluate(script) == [1]


THREADS = """
import threading
from concurrent.futures import ThreadPoolExecutor

sys.setswitchinterval(1e-5)
start = threading.Barrier(16)

def work(number):
    start.wait()
    if number % 4 == 0:
        import acme_plugin
    dragoman.convert({"sound": "Hi"}, "ragas")
    return dragoman.convert({"acme": "Hi"}, "sound").data, id(dragoman.get_adapter("sound"))

with ThreadPoolExecutor(16) as pool:
    result = list(pool.map(work, range(16)))
"""


@pytest.mark.parametrize("before", ["", USES_REGISTRY], ids=["plain", "using the registry"])
def test_first_use_from_many_threads(env, install, before):
    install(source(before=before))
    results = env.evaluate(THREADS)
    assert results == [[{"sound": "Hi"}, results[0][1]]] * 16


def test_adapters_and_registries_reach_a_worker_process(env, install):
    install(source())
    script = """
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        registry = dragoman.Registry(entry_points=False)
        for name in ("acme", "ragas"):
            registry.register(dragoman.get_adapter(name))
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            result = pool.submit(registry.convert, {"acme": "Hi"}, "ragas").result().data
    """
    assert env.evaluate(script) == [{"type": "human", "content": "Hi"}]
