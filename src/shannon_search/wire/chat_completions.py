"""`/chat/completions`."""

from typing import Any

from shannon_search.citations.read.annotations import Annotation
from shannon_search.wire.reply import Reply, details, string
from shannon_search.wire.request import Json, text_of
from shannon_search.wire.tool_arguments import exact_json

PATH = "/chat/completions"
EVENT_TYPES: frozenset[str] = frozenset()


def headers(api_key: str) -> dict[str, str]:
    """Return the headers that this endpoint needs."""
    return {"Authorization": f"Bearer {api_key}"}


def translate(body: Json) -> Json:
    """Return `body`, which has this endpoint's shape but for the mark on a failed tool's result."""
    messages = [
        {name: value for name, value in each.items() if name != "is_error"} if "is_error" in each else each
        for each in body["messages"]
    ]
    return {**body, "messages": messages}


def read_whole(reply: Reply, body: Json) -> None:
    """Read a plain reply."""
    if not body.get("choices"):
        raise ValueError("it has no choices")
    choice = body["choices"][0]
    if choice["message"].keys().isdisjoint(("content", "tool_calls", "refusal")):
        raise ValueError("its message has no content")
    calls = choice["message"].get("tool_calls") or ()
    delta = {
        **choice["message"],
        "tool_calls": [{**call, "index": index} for index, call in enumerate(calls)],
    }
    read_event(reply, {**body, "choices": [{**choice, "delta": delta}]})


def read_event(reply: Reply, event: Json) -> None:
    """Read one chunk of a stream."""
    if choices := event.get("choices"):
        choice = choices[0]
        if delta := choice.get("delta"):
            if reasoning := delta.get("reasoning_content"):
                reply.add_reasoning(string(reasoning))
            if text := delta.get("content"):
                if type(text) is str:
                    reply.add_text(text)
                else:
                    _read_parts(reply, text)
            if refusal := delta.get("refusal"):
                reply.refused = True
                if not text:
                    reply.add_text(string(refusal))
            for call in delta.get("tool_calls") or ():
                _read_tool_call(reply, call)
            if annotations := delta.get("annotations"):
                _read_annotations(reply, annotations)
        if choice.get("error"):
            raise ValueError("its choice holds an error")
        if finish_reason := choice.get("finish_reason"):
            reply.finish_reason = reply.finish_reason or string(finish_reason)
    if sources := event.get("sources"):
        reply.add_sources(sources)
    if usage := event.get("usage"):
        _read_usage(reply, usage)
    if not (reply.model and reply.id):
        reply.add_names(event)


def _read_parts(reply: Reply, parts: object) -> None:
    if not isinstance(parts, list):
        raise TypeError("`content` is neither text nor a list")
    refusal = "".join(part.get("refusal") or "" for part in parts if isinstance(part, dict))
    reply.refused |= bool(refusal)
    if text := text_of(parts) or refusal:
        reply.add_text(text)


def _read_usage(reply: Reply, usage: Json) -> None:
    prompt = details(usage, "prompt_tokens_details")
    # The second names are those of gateways in front of a model with Anthropic's protocol.
    reply.add_usage(
        input_tokens=usage.get("prompt_tokens"),
        output_tokens=usage.get("completion_tokens"),
        total_tokens=usage.get("total_tokens"),
        cache_read_tokens=prompt.get("cached_tokens") or usage.get("cache_read_input_tokens"),
        cache_creation_tokens=prompt.get("cache_write_tokens") or usage.get("cache_creation_input_tokens"),
        reasoning_tokens=details(usage, "completion_tokens_details").get("reasoning_tokens"),
    )


def _read_tool_call(reply: Reply, call: Json) -> None:
    function = call.get("function") or {}
    arguments = function.get("arguments")
    key = call.get("index")
    if key is None:
        key = call.get("id") or next(reversed(reply.tool_calls), None)
    reply.add_tool_call(
        key,
        string(call.get("id")) or None,
        string(function.get("name")) or None,
        exact_json(arguments) if isinstance(arguments, dict) else string(arguments),
    )


def _read_annotations(reply: Reply, annotations: Any) -> None:
    for annotation in annotations:
        found = annotation.get("url_citation") if isinstance(annotation, dict) else None
        if isinstance(found, dict) and isinstance(url := found.get("url"), str) and url:
            start, end = found.get("start_index"), found.get("end_index")
            if not isinstance(start, int) or not isinstance(end, int):
                start = end = 0
            reply.annotations[Annotation(url, str(found.get("title") or ""), start, end)] = None
            reply.annotated_urls.add(url)
