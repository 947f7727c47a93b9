"""Tools' schemas, media types, and what `repair` mends for every target."""

import json
import pickle

import jsonschema
import pytest

import dragoman

ASK = {"role": "user", "content": "Count."}
TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="


def history(arguments, result="7", name="count"):
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}
    answer = {"role": "tool", "tool_call_id": "c1", "content": result}
    return [ASK, {"role": "assistant", "content": None, "tool_calls": [call]}, answer]


def request(schema, messages=(ASK,), name="count"):
    tool = {"type": "function", "function": {"name": name, "parameters": schema}}
    return {"messages": list(messages), "tools": [tool]}


def schema_in(data, format):
    return dragoman.read(data, format).tools[0].parameters


def codes(notices):
    return [notice.code for notice in notices]


def an_object(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


UNION = {
    "oneOf": [
        {"$ref": "#/$defs/Box"},
        an_object(["kind", "kg"], kind={"const": "sack"}, kg=NUMBER),
    ],
    "$defs": {
        "Box": an_object(["kind"], kind={"const": "box"}, kg={"$ref": "#/oneOf/1/properties/kg"})
    },
}


@pytest.mark.parametrize("target", ["anthropic", "bedrock", "openai-chat", "openai-responses"])
def test_a_root_union_becomes_one_object_that_takes_each_branch(target):
    conversation = dragoman.Conversation(
        [dragoman.HumanMessage("Count.")], tools=[dragoman.Tool("count", parameters=UNION)]
    )
    result = dragoman.write(conversation, to=target)
    schema = schema_in(result.data, target)
    assert "oneOf" not in schema and (schema["type"], schema["required"]) == ("object", ["kind"])
    assert "kind=box, kg (optional); or kind=sack, kg" in schema["description"]
    is_valid = jsonschema.Draft202012Validator(schema).is_valid
    assert is_valid({"kind": "box"}) and is_valid({"kind": "sack", "kg": 2})
    assert not is_valid({"kind": "tin"}) and not is_valid({"kind": "box", "kg": "2"})
    assert codes(result.notices) == ["schema-illegal"]


def test_all_of_needs_what_each_branch_needs_and_a_loop_ends():
    schema = {"allOf": [an_object(["a"], a=TEXT), an_object(["b"], b=NUMBER), {"$ref": "#"}]}
    out = dragoman.convert(request(schema), to="anthropic").data
    assert out["tools"][0]["input_schema"] == an_object(["a", "b"], a=TEXT, b=NUMBER)


@pytest.mark.parametrize("schema", [UNION, {"type": "object"}])
def test_a_request_comes_back_until_it_is_repaired(schema):
    given = request(schema)
    assert dragoman.convert(given, to="openai-chat").data == given
    assert codes(dragoman.check(given)) == ["schema-illegal"]
    mended = dragoman.convert(given, to="openai-chat", repair=True).data
    assert "properties" in schema_in(mended, "openai-chat") and not dragoman.check(mended)


def test_keys_are_renamed_at_any_depth_and_back_again():
    node = {"$lt": NUMBER, "_lt": TEXT, "any of": {"items": {"$ref": "#/$defs/Filter"}}}
    properties = {
        "where[x]": {
            "anyOf": [{"$ref": "#/$defs/Filter"}, {"type": "null"}],
            "default": {"$lt": 1},
        },
        "again": {"$ref": "#/properties/where%5Bx%5D"},
        "free": {"type": "object", "additionalProperties": {"$ref": "#/$defs/Filter"}},
    }
    schema = an_object(["where[x]"], **properties) | {"$defs": {"Filter": an_object(**node)}}
    given = {
        "where[x]": {"any of": [{"$lt": 3, "_lt": "a"}]},
        "again": {"$lt": 4},
        "free": {"$lt": {"$lt": 5}},
    }
    turns = history(json.dumps(given), name="shop.count")
    sent = dragoman.convert(request(schema, turns, "shop.count"), to="anthropic")
    written, call = sent.data["tools"][0]["input_schema"], sent.data["messages"][1]["content"][0]
    less = next(iter(written["$defs"]["Filter"]["properties"]))
    assert call["input"] == {
        "where_x_": {"any_of": [{less: 3, "_lt": "a"}]},
        "again": {less: 4},
        "free": {"$lt": {less: 5}},
    }
    assert written["properties"]["where_x_"]["default"] == {less: 1}
    jsonschema.validate(call["input"], written)
    assert not dragoman.check(sent.data, source="anthropic")
    turn = dragoman.AIMessage([dragoman.ToolCall(call["name"], id="t", arguments=call["input"])])
    to_caller = {"to": "openai-chat", "reply_to": pickle.loads(pickle.dumps(sent))}
    for shape in ("response", "stream"):
        reply = dragoman.write(dragoman.Conversation([turn]), shape=shape, **to_caller).data
        (back,) = dragoman.read(reply).messages[0].tool_calls
        assert (back.name, back.arguments) == ("shop.count", given)


@pytest.mark.parametrize(
    "target", ["anthropic", "bedrock", "gemini", "mistral", "openai-responses"]
)
def test_the_bytes_decide_a_media_type(target):
    image = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{PNG}"}}
    result = dragoman.convert([{"role": "user", "content": [image]}], to=target)
    assert dragoman.read(result.data, target).messages[0].parts[0].media_type == "image/png"
    assert "media-mistyped" in codes(result.notices)


@pytest.mark.parametrize("target", ["anthropic", "gemini", "openai-chat", "langchain", "dragoman"])
def test_repair_mends_arguments_encoded_twice_and_lone_surrogates(target):
    given = history(json.dumps(json.dumps({"label": "\udc00a"})), "Fragile \ud83d")
    result = dragoman.convert(given, to=target, repair=True)
    _, turn, answer = dragoman.read(result.data, target).messages
    assert (turn.tool_calls[0].arguments, answer.text) == ({"label": "\ufffda"}, "Fragile \ufffd")
    assert {"arguments-illegal", "text-illegal"} <= set(codes(result.notices))
    assert dragoman.convert(given, to="openai-chat").data["messages"] == given
