"""The drop-in message classes, side by side with erniebot-agent's own."""

import asyncio
import inspect
import logging
import pickle
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman_adapters.erniebot import messages as ours

CLASSES = "Message SystemMessage HumanMessage AIMessage AIMessageChunk FunctionMessage".split()
LOCAL_ID = "file-local-0a1b2c3d-0000-4000-8000-0123456789ab"
REMOTE_ID = "file-000000000000042"

texts = st.text() | st.text("ab_1 \n\t\x1c\u00a0,.'仓库龥一\u3400。é\u0301😀")
counts = st.integers(0, 10**6)
assistants = st.fixed_dictionaries(
    {"content": texts},
    optional={
        "function_call": st.none()
        | st.fixed_dictionaries({"name": texts, "thoughts": texts, "arguments": texts}),
        "token_usage": st.none()
        | st.fixed_dictionaries({"prompt_tokens": counts, "completion_tokens": counts}),
        "plugin_info": st.none() | st.fixed_dictionaries({}, optional={"names": st.lists(texts)}),
        "search_info": st.none() | st.just({"results": [{"index": 1, "url": ""}]}),
        "clarify": st.booleans(),
    },
)
ARGUMENTS = {
    "Message": st.fixed_dictionaries(
        {"role": texts, "content": texts}, optional={"token_count": st.none() | counts}
    ),
    "SystemMessage": st.fixed_dictionaries({"content": texts}),
    "HumanMessage": st.fixed_dictionaries({"content": texts}),
    "AIMessage": assistants,
    "AIMessageChunk": assistants,
    "FunctionMessage": st.fixed_dictionaries({"name": texts, "content": texts}),
}


@pytest.fixture(scope="module")
def real():
    from erniebot_agent.memory import messages

    return messages


@pytest.fixture(params=["ours", "real"])
def either(request, real):
    return ours if request.param == "ours" else real


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    from erniebot_agent.file.local_file import LocalFile
    from erniebot_agent.file.remote_file import RemoteFile

    class Client:
        async def create_temporary_url(self, file_id, expire_after):
            return f"https://files.example/{file_id}.png"

    path = tmp_path_factory.mktemp("files") / "a.txt"
    path.write_text("a")
    common = {"byte_size": 1, "created_at": "", "purpose": "assistants", "metadata": {}}
    return {
        "local": LocalFile(id=LOCAL_ID, filename="a.txt", path=path, **common),
        "remote": RemoteFile(id=REMOTE_ID, filename="b.png", client=Client(), **common),
    }


def seen(message):
    shown = list(message.to_dict().items()), str(message), repr(message)
    return *shown, vars(message), getattr(message, "token_count", "unset")


def outcome(make):
    try:
        return seen(make())
    except Exception as error:
        return type(error)


def with_files(module, text, files, **settings):
    return asyncio.run(module.HumanMessage.create_with_files(text, files, **settings))


def parameters(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize("name", CLASSES)
def test_signatures_and_bases_are_the_originals(real, name):
    mine, theirs = getattr(ours, name), getattr(real, name)
    assert parameters(mine) == parameters(theirs)
    assert [cls.__name__ for cls in mine.__mro__] == [cls.__name__ for cls in theirs.__mro__]
    assert {n for n in dir(theirs) if n[0] != "_"} <= set(dir(mine))


def test_create_with_files_has_the_originals_signature(real):
    mine, theirs = (module.HumanMessage.create_with_files for module in (ours, real))
    assert parameters(mine) == parameters(theirs)


@pytest.mark.parametrize("name", CLASSES)
@given(data=st.data())
def test_any_message_looks_as_the_original_does(real, name, data):
    arguments = data.draw(ARGUMENTS[name])
    assert seen(getattr(ours, name)(**arguments)) == seen(getattr(real, name)(**arguments))


@pytest.mark.parametrize(
    ("text", "count"),
    [("", 0), ("one", 1), ("one, two; three four", 5), ("仓库里有 412 bolts", 6), ("a仓b", 3)],
)
def test_the_estimate(either, text, count):
    message = either.AIMessage(text)
    assert (message.token_count, message.query_tokens_count) == (count, 0)


@pytest.mark.parametrize(
    "make",
    [
        lambda m: m.AIMessage(None),
        lambda m: m.AIMessage(None, token_usage={"prompt_tokens": 1, "completion_tokens": 2}),
        lambda m: m.AIMessage("a", token_usage={"prompt_tokens": 1}),
        lambda m: m.AIMessage("a", token_usage={}),
        lambda m: m.AIMessage(7),
        lambda m: m.SystemMessage(None),
        lambda m: m.HumanMessage(None),
        lambda m: m.HumanMessage(0),
        lambda m: m.FunctionMessage("f"),
    ],
)
def test_odd_arguments_end_alike(real, make):
    assert outcome(lambda: make(ours)) == outcome(lambda: make(real))


@pytest.mark.parametrize("attribute", ["role", "content"])
def test_read_only(either, attribute):
    with pytest.raises(AttributeError):
        setattr(either.HumanMessage("hi"), attribute, "other")


def test_token_count_is_unset_then_set_then_warns(either, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("erniebot_agent"), "propagate", True)
    message = either.HumanMessage("hi")
    with pytest.raises(AttributeError):
        _ = message.token_count
    message.token_count = 0
    assert not caplog.records
    message.token_count = 4
    assert message.token_count == 4
    assert [(r.name, r.levelname) for r in caplog.records] == [(either.__name__, "WARNING")]


def test_later_changes_show_and_pickles_load(either):
    message = either.AIMessage("hi")
    message.search_info = {"results": []}
    loaded = pickle.loads(pickle.dumps(message))
    assert loaded.to_dict()["search_info"] == {"results": []}
    assert loaded != message  # Messages compare by identity.


@given(text=texts, kinds=st.lists(st.sampled_from(["local", "remote"])), urls=st.booleans())
def test_any_files_are_attached_as_the_original_does(real, files, text, kinds, urls):
    chosen = [files[kind] for kind in kinds]
    mine, theirs = (
        outcome(lambda module=module: with_files(module, text, chosen, include_file_urls=urls))
        for module in (ours, real)
    )
    assert mine == theirs
    assert (mine is TypeError) == (urls and "local" in kinds)


def test_a_line_a_file(either, files):
    both = with_files(either, "Look.", list(files.values()))
    assert both.content == f"Look.\n<file>{LOCAL_ID}</file>\n<file>{REMOTE_ID}</file>"
    linked = with_files(either, "Look.", [files["remote"]], include_file_urls=True)
    assert linked.content.endswith(f"</file><url>https://files.example/{REMOTE_ID}.png</url>")


def test_the_real_client_takes_the_drop_ins(real):
    from erniebot_agent.chat_models import ERNIEBot

    model = ERNIEBot("ernie-3.5", access_token="test")
    config = model._generate_config([ours.HumanMessage("hi")], functions=None)
    assert config["messages"] == [real.HumanMessage("hi").to_dict()]


class TestDifferences:
    @pytest.mark.parametrize("id", [LOCAL_ID, REMOTE_ID])
    def test_text_with_file_ids_is_kept_where_the_original_crashes(self, real, files, caplog, id):
        with pytest.raises(UnboundLocalError):
            with_files(real, f"See {id}.", [files["local"]])
        caplog.clear()
        assert with_files(ours, f"See {id}.", [files["local"]]).content == f"See {id}."
        assert [record.levelname for record in caplog.records] == ["WARNING"]

    def test_any_object_with_the_methods_can_have_a_url(self, real):
        class Upload:
            async def create_temporary_url(self):
                return "https://files.example/1"

            def get_file_repr_with_url(self, url):
                return f"<file>file-1</file><url>{url}</url>"

        with pytest.raises(TypeError):
            with_files(real, "Look.", [Upload()], include_file_urls=True)
        message = with_files(ours, "Look.", [Upload()], include_file_urls=True)
        assert message.content == "Look.\n<file>file-1</file><url>https://files.example/1</url>"

    def test_the_originals_isinstance_checks_do_not_know_the_drop_ins(self, real):
        from erniebot_agent.memory import WholeMemory

        kept = {}
        for module in (ours, real):
            memory = WholeMemory()
            memory.add_message(module.SystemMessage("Be brief."))
            kept[module] = len(memory.get_messages())
        assert kept == {ours: 1, real: 0}

    def test_errors_and_warnings_are_worded_otherwise(self, real):
        said = set()
        for module in (ours, real):
            with pytest.raises(AttributeError, match="token count") as caught:
                _ = module.HumanMessage("hi").token_count
            said.add(str(caught.value))
        assert len(said) == 2

    def test_plugin_info_makes_a_plain_dict(self, real):
        assert ours.PluginInfo(names=["a"]) == real.PluginInfo(names=["a"])
        assert type(ours.PluginInfo(names=["a"])) is dict
        assert type(real.PluginInfo(names=["a"])) is not dict

    def test_an_estimate_needs_a_string(self, real):
        assert real.AIMessage(["a", "b"]).token_count == 1
        with pytest.raises(TypeError):
            ours.AIMessage(["a", "b"])

    def test_no_ernie_package_is_imported(self):
        code = (
            "import sys; from dragoman_adapters.erniebot.messages import AIMessage;"
            "print(AIMessage('a b').token_count, [m for m in sys.modules if m.startswith('ernie')])"
        )
        printed = subprocess.check_output([sys.executable, "-c", code], text=True)
        assert printed == "2 []\n"
