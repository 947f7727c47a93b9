"""The four kinds of call that an agent makes, and what each gives back."""

from typing import Any

from dragoman.toolkit import Fields, from_text, to_text

ACTION = "actionGroupInvocationInput"
KNOWLEDGE_BASE = "knowledgeBaseLookupInput"
COLLABORATOR = "agentCollaboratorInvocationInput"
CODE = "codeInterpreterInvocationInput"
OUTPUTS = {
    kind: kind.removesuffix("Input") + "Output"
    for kind in (ACTION, KNOWLEDGE_BASE, COLLABORATOR, CODE)
}


def read_call(step: Fields) -> tuple[str, str, dict[str, Any], Fields] | None:
    """The call's kind, name and arguments, and the object that holds them."""
    if (kind := next((kind for kind in OUTPUTS if step.data.get(kind)), None)) is None:
        return None
    given = step.one(kind)
    if kind == ACTION:
        return kind, *read_action(given), given
    if kind == COLLABORATOR:
        asked = {key: value for key, value in given.child("input").data.items() if key != "type"}
        return kind, given.need("agentCollaboratorName", str), asked, given
    name = "knowledge_base" if kind == KNOWLEDGE_BASE else "code_interpreter"
    return kind, name, dict(given.data), given


def read_action(action: Fields) -> tuple[str, dict[str, Any]]:
    """A function, or an operation of an OpenAPI schema, whose name is as in `GET /parts`."""
    parameters = action.each("parameters")
    bodies = action.child("requestBody").child("content")
    for media_type, body in bodies.data.items():
        is_list = type(body) is list
        parameters += (
            bodies.each(media_type) if is_list else bodies.one(media_type).each("properties")
        )
    if not (name := action.take("function", str)):
        verb = action.take("verb", str) or action.need("httpMethod", str)
        name = f"{verb.upper()} {action.need('apiPath', str)}"
    return name, {parameter.need("name", str): _value(parameter) for parameter in parameters}


def _value(parameter: Fields) -> Any:
    """Every value is text, beside the name of its type."""
    value = parameter.take("value", object)
    is_text = parameter.take("type", str) in (None, "string")
    return value if is_text or type(value) is not str else from_text(value, value)


def read_output(kind: str, output: Fields) -> Any:
    if kind == KNOWLEDGE_BASE:
        found = [reference.child("content") for reference in output.each("retrievedReferences")]
        return [content.take("text", str) or to_text(content.data) for content in found]
    if kind == CODE:
        return {key: value for key, value in output.data.items() if key != "metadata"}
    said = output.child("output") if kind == COLLABORATOR else output
    return said.take("text", str) if "text" in said.data else said.data
