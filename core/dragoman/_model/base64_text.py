"""Base64 in either alphabet, with or without padding and line breaks."""

import base64

_TO_STANDARD = str.maketrans("-_", "+/", " \t\r\n=")


def decode_base64(data: str) -> bytes | None:
    bare = data.translate(_TO_STANDARD)
    try:
        return base64.b64decode(bare + "=" * (-len(bare) % 4), validate=True)
    except ValueError:
        return None


def standard_base64(data: str) -> str:
    if len(data) % 4 == 0 and not any(character in data for character in "-_\n "):
        return data
    decoded = decode_base64(data)
    return data if decoded is None else base64.b64encode(decoded).decode()
