"""The UI message stream of the AI SDK (npm `ai`), which its `useChat` reads."""

from shannon_search.frontends.ai_sdk.request import messages_from
from shannon_search.frontends.ai_sdk.stream import HEADERS, aencode, encode

__all__ = ["HEADERS", "aencode", "encode", "messages_from"]
