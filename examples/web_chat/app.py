"""A chat page on FastAPI. Tokens stream, and then each marker becomes a link that shows its source and quote.

Run: python -m examples.web_chat.app
"""

import json
from pathlib import Path
from typing import Literal

import openai
import uvicorn
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from examples.service import use_key_or_emulator
from shannon_search import Answer, Bibliography, ShannonClient
from shannon_search.evidence import PageReader, Verifier


class Message(BaseModel):
    role: Literal["user", "assistant"]
    content: str


class Thread(BaseModel):
    """All that a conversation needs. The page keeps it, so the server shares nothing between users."""

    messages: list[Message] = []
    bibliography: Bibliography = Field(default_factory=Bibliography)


class Turn(BaseModel):
    question: str = Field(pattern=r"\S", max_length=4000)
    thread: Thread = Field(default_factory=Thread)


def create_app(client, verifier):
    app = FastAPI()

    async def events(question, thread):
        thread.messages.append(Message(role="user", content=question))
        try:
            async for item in client.astream_search([message.model_dump() for message in thread.messages]):
                if isinstance(item, Answer):
                    answer = item
                else:
                    yield {"token": item}
        except openai.OpenAIError as error:
            yield {"error": str(error)}
            return

        # The history gets the text as written. Rendered, it would show the model old links and numbers.
        thread.messages.append(Message(role="assistant", content=answer.text))
        answer = thread.bibliography.add(answer)
        yield {"html": answer.to_html(sources="cited"), "thread": thread.model_dump(mode="json")}
        yield answer.model_dump(mode="json", include={"citations"})
        # Reading the pages takes seconds, so the quotes follow the links.
        yield (await verifier.averify(answer)).model_dump(mode="json", include={"citations"})

    @app.post("/chat")
    async def chat(turn: Turn):
        lines = (json.dumps(event) + "\n" async for event in events(turn.question, turn.thread))
        return StreamingResponse(lines, media_type="application/x-ndjson")

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


if __name__ == "__main__":
    emulator = use_key_or_emulator()
    # The emulator's pages are on loopback, which a reader refuses by default.
    verifier = Verifier(reader=PageReader(allow_private=emulator is not None))
    uvicorn.run(create_app(ShannonClient(), verifier))
