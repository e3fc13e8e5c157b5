"""A chat page on FastAPI. An agent's markers become links while it writes, and show their source and quote.

Run: python -m examples.web_chat.app
"""

from pathlib import Path
from typing import Annotated, Any

import uvicorn
from fastapi import Body, FastAPI, HTTPException, Request
from fastapi.responses import StreamingResponse
from fastapi.staticfiles import StaticFiles
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from examples.service import use_key_or_emulator
from langchain_shannon import ChatShannon, acited_events
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search import ShannonClient
from shannon_search.evidence import PageReader, Verifier
from shannon_search.frontends import ai_sdk

INSTRUCTIONS = "Search the web for facts. Answer in plain text, without Markdown or a list of sources."
SEARCHES_PER_VISITOR = 10


def create_app(client, verifier):
    agent = create_agent(
        ChatShannon(),
        system_prompt=INSTRUCTIONS,
        middleware=[ShannonMiddleware(client=client, verifier=verifier, max_searches_per_run=3)],
        checkpointer=InMemorySaver(),
    )
    app = FastAPI()
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=2_000_000)
    # Without the checks of Host and Origin, any site that you visit could spend your searches.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])

    @app.post("/api/chat")
    async def chat(request: Request, body: Annotated[Any, Body()]):
        own_origin = f"{request.url.scheme}://{request.url.netloc}"
        if request.headers.get("origin", own_origin) != own_origin:
            raise HTTPException(403, "Only this server's own page may ask.")
        try:
            messages = ai_sdk.messages_from(body)
        except ValueError as error:
            raise HTTPException(400, str(error)) from None
        if not isinstance(body.get("id"), str) or not body["id"]:
            raise HTTPException(400, 'The body needs the chat\'s "id", a string.')
        user = request.client.host  # or the name from your sign-in
        visitor = client.for_user(user, max_searches_per_day=SEARCHES_PER_VISITOR)
        config = {"configurable": {"thread_id": f"{user} {body['id']}", "shannon_client": visitor}}
        if (await agent.aget_state(config)).values:
            messages = messages[-1:]  # the thread has the others, with their sources
        events = acited_events(agent, {"messages": messages}, config)
        return StreamingResponse(ai_sdk.aencode(events), headers=ai_sdk.HEADERS)

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


if __name__ == "__main__":
    emulator = use_key_or_emulator()
    # The emulator's pages are on loopback, which a reader refuses by default.
    verifier = Verifier(reader=PageReader(allow_private=emulator is not None))
    uvicorn.run(create_app(ShannonClient(), verifier))
