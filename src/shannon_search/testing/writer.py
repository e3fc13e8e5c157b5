"""What the emulator says when nothing is scripted. There is no language model: it only copies sentences."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shannon_search.testing.cited_data import FUNCTION, cited_arguments
from shannon_search.testing.corpus import Corpus, keywords, sentences_of
from shannon_search.testing.script import Reply

NOTHING_TO_SAY = (
    "This is the Shannon emulator. It holds no language model, and it has no search results to quote."
)
CITED_PAGES = 2

Json = dict[str, Any]


def _text_of(message: Json) -> str:
    """Return the text of a message of either endpoint."""
    content = message.get("content") or message.get("text") or ""
    return content if isinstance(content, str) else "\n".join(_text_of(part) for part in content)


def _is_tool_result(message: Json) -> bool:
    content = message.get("content")
    blocks = content if isinstance(content, list) else []
    return (
        message.get("role") == "tool"
        or any(block.get("type") == "tool_result" for block in blocks)
        or _text_of(message).startswith("Observation:")  # as some agents send it, in a user message
    )


def question_in(body: Json) -> str:
    """Return the last user message."""
    asked = (
        each
        for each in reversed(body["messages"])
        if each.get("role") == "user" and not _is_tool_result(each)
    )
    return _text_of(next(asked, {}))


def cited_text(matches: Sequence[Sequence[str]]) -> str:
    """Quote the best sentences of the best pages, each with its marker. The other pages stay uncited."""
    quoted = []
    for number, sentences in enumerate(matches[:CITED_PAGES], 1):
        for sentence in sentences[: 2 if number == 1 else 1]:
            sentence = re.sub(r" ?\[\d+\]", "", sentence)  # the page's own footnotes
            words = sentence.rstrip(".!?。।؟")
            quoted.append(f"{words} [{number}]{sentence[len(words) :] or '.'}")
    return " ".join(quoted) or "The search results have matching titles only."


def _answer_from_prompt(body: Json) -> str:
    """Answer from the context in the prompt, as far as copying can."""
    last = body["messages"][-1]
    if _is_tool_result(last):
        return _text_of(last)
    prompt = "\n".join([_text_of({"content": body.get("system")}), *map(_text_of, body["messages"])])
    sentences = [each for line in prompt.splitlines() for each in sentences_of(line[:4000])]
    asked = {word for each in sentences if each.endswith("?") for word in keywords(each)}
    statements = {each: len(asked.intersection(keywords(each))) for each in sentences if each.endswith(".")}
    best = sorted((each for each, shared in statements.items() if shared), key=lambda each: -statements[each])
    return " ".join(_with_passage_marker(each, prompt) for each in best[:2]) or NOTHING_TO_SAY


def _with_passage_marker(sentence: str, prompt: str) -> str:
    """Cite the numbered passage that holds the sentence, if one does and the sentence has no marker."""
    for number, passage in re.findall(r"(?m)^(?:\[|Source )(\d+)[\]:].*\n((?:.+\n?)+)", prompt):
        if sentence in passage and not re.search(r"\[\d+\]", sentence):
            return f"{sentence[:-1]} [{number}]."
    return sentence


def write(body: Json, searched: Reply | None, corpus: Corpus | None = None) -> Reply:
    """Reply to a request, in the form that its tools or `response_format` ask for."""
    reply = searched or Reply(NOTHING_TO_SAY if body.get("web_search") else _answer_from_prompt(body))
    tools = {
        tool.get("function", tool).get("name"): tool.get("function", tool) for tool in body.get("tools") or ()
    }
    tools.pop(None, None)
    choice = body.get("tool_choice") or "auto"
    if isinstance(choice, dict):
        choice = choice.get("function", choice).get("name") or choice["type"]
    searchers = [name for name in tools if "search" in name and not _is_tool_result(body["messages"][-1])]
    if choice in ("required", "any") and tools:
        choice = (searchers or list(tools))[-1]
    elif choice == "auto" and searchers:
        choice = searchers[0]
    if choice in tools:
        schema = tools[choice].get("parameters") or tools[choice].get("input_schema") or {}
        question = question_in(body)
        if choice == FUNCTION:
            results = corpus.search(question) if corpus and searched else []
            arguments = cited_arguments(schema, question, [page for page, _ in results])
        else:
            arguments = _fill_schema(schema, question if choice in searchers else reply.text, schema)
        return replace(reply, text="", tool_calls=[{"name": choice, "arguments": arguments}])
    match body.get("response_format"):
        case {"type": "json_schema", "json_schema": {"schema": dict(schema)}}:
            return replace(
                reply, text=json.dumps(_fill_schema(schema, reply.text, schema), ensure_ascii=False)
            )
        case {"type": "json_object"}:
            return replace(reply, text=json.dumps({"answer": reply.text}, ensure_ascii=False))
    return reply


def _fill_schema(schema: Json, text: str, root: Json, depth: int = 0) -> Any:
    """Fill a JSON Schema's required parts: strings with `text`, numbers with the largest one in it."""
    if depth > 10:
        return None
    if "$ref" in schema:
        return _fill_schema(
            root.get("$defs", {}).get(schema["$ref"].rpartition("/")[2], {}), text, root, depth + 1
        )
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return _fill_schema(options[0], text, root, depth + 1)
    if "enum" in schema:
        return schema["enum"][0]
    match schema.get("type", "object"):
        case "object" if schema.get("properties", {}).keys() == {"data", "citations"}:  # a `Cited`
            data = _fill_schema(schema["properties"]["data"], text, root, depth + 1)
            numbers = [int(number) for number in re.findall(r"\[(\d{1,6})\]", text)[:1]]
            names = data if numbers and isinstance(data, dict) else ()
            return {"data": data, "citations": [{"field": name, "sources": numbers} for name in names]}
        case "object":
            fields: Json = schema.get("properties", {})
            return {
                name: _fill_schema(fields.get(name, {}), text, root, depth + 1)
                for name in schema.get("required", fields)
            }
        case "array":
            return [_fill_schema(schema.get("items", {}), text, root, depth + 1)]
        case "integer" | "number":
            return max(map(int, re.findall(r"\d{1,9}", re.sub(r"https?://\S+", "", text))), default=0)
        case "boolean":
            return True
    return text
