"""OpenAI's custom tools, which take free text in place of JSON arguments."""

from typing import Any

from dragoman import Tool, WriteContext


def free_text_schema(grammar: Any) -> dict[str, Any]:
    """The parameters of a function that stands for such a tool. Its grammar describes the text."""
    text: dict[str, Any] = {"type": "string"}
    if type(grammar) is dict and grammar.get("definition"):
        syntax, definition = grammar.get("syntax"), grammar["definition"]
        text["description"] = f"Text that follows this {syntax} grammar:\n{definition}"
    return {"type": "object", "properties": {"input": text}, "required": ["input"]}


def is_free_text(tool: Tool, context: WriteContext) -> bool:
    """Whether a tool was read as a custom one, and no edit has given it other parameters."""
    if "free_text" not in context.hints(tool):
        return False
    return list((tool.parameters or {}).get("properties", ())) == ["input"]
