"""Each peer's converter for a pair of formats, as a function of a request."""

MODEL = "demo"
ROSETTA = {
    "openai-chat": "openai_chat",
    "openai-responses": "openai_responses",
    "anthropic": "anthropic",
    "gemini": "google",
}
LINGUAFRANCA = {
    "openai-chat": "openai_chat_completions",
    "openai-responses": "open_responses",
    "anthropic": "anthropic_messages",
}
BABEL = {
    "openai-chat": "openai-chat",
    "openai-responses": "openai-responses",
    "anthropic": "anthropic-messages",
    "gemini": "gemini",
    "bedrock": "bedrock-converse",
}


def rosetta(source, target):
    import llm_rosetta

    if source in ROSETTA and target in ROSETTA:
        names = ROSETTA[target], ROSETTA[source]
        return lambda request: llm_rosetta.convert(request, *names, force_conversion=True)
    return None


def linguafranca(source, target):
    import linguafranca as peer

    if source in LINGUAFRANCA and target in LINGUAFRANCA:
        names = {
            "source_format": peer.FormatName(LINGUAFRANCA[source]),
            "target_format": peer.FormatName(LINGUAFRANCA[target]),
        }
        return lambda request: peer.convert_request_json(request, **names).value
    return None


def babel(source, target):
    from llm_transform.registry import translate

    return lambda request: translate(BABEL[source], BABEL[target], request)


def litellm(source, target):
    """It has no public converter. These are its inner functions for the history alone."""
    from litellm.completion_extras.litellm_responses_transformation import transformation as bridge
    from litellm.google_genai.adapters.transformation import GoogleGenAIAdapter
    from litellm.litellm_core_utils.prompt_templates import factory
    from litellm.llms.anthropic.messages.adapters import transformation as messages
    from litellm.llms.vertex_ai.gemini import transformation as vertex
    from litellm.responses.litellm_completion_transformation import transformation as responses

    def turns(request):
        return [message for message in request["messages"] if message["role"] != "system"]

    to_items = bridge.LiteLLMResponsesTransformationHandler()
    from_items = responses.LiteLLMCompletionResponsesConfig
    from_blocks, from_parts = messages.LiteLLMAnthropicMessagesAdapter(), GoogleGenAIAdapter()
    from_chat = {
        "anthropic": lambda r: factory.anthropic_messages_pt(turns(r), MODEL, "anthropic"),
        "bedrock": lambda r: factory._bedrock_converse_messages_pt(turns(r), MODEL, "bedrock"),
        "gemini": lambda r: vertex._gemini_convert_messages_with_history(turns(r), MODEL),
        "openai-responses": lambda r: to_items.convert_chat_completion_messages_to_responses_api(
            r["messages"]
        ),
    }
    to_chat = {
        "anthropic": lambda r: from_blocks.translate_anthropic_messages_to_openai(r["messages"]),
        "gemini": lambda r: from_parts._transform_contents_to_messages(r["contents"]),
        "openai-responses": lambda r: from_items.transform_responses_api_input_to_messages(
            r["input"], {}
        ),
    }
    if source == "openai-chat":
        return from_chat.get(target)
    return to_chat.get(source) if target == "openai-chat" else None


PEERS = {
    "llm-rosetta": rosetta,
    "llm-babel": babel,
    "litellm": litellm,
    "linguafranca": linguafranca,
}
PURE_PYTHON = ("llm-rosetta", "llm-babel", "litellm")
