"""What a type checker knows of the result."""

import subprocess
import sys
from pathlib import Path

PROGRAM = """
from typing import Any, assert_type

from llama_index.core import PromptTemplate
from pydantic import BaseModel

from langchain_shannon import ChatShannon
from llama_index.llms.shannon import Shannon
from shannon_search import ShannonClient

class Company(BaseModel):
    founded: int

async def main(client: ShannonClient, chat: ChatShannon, llm: Shannon, prompt: PromptTemplate) -> None:
    assert_type(client.extract("?", Company).data, Company)
    assert_type((await client.aextract("?", list[Company])).data, list[Company])
    assert_type(chat.with_cited_output(Company).invoke("?").data, Company)
    assert_type(chat.bind(web_search=True).with_cited_output(Company).batch(["?"])[0].data, Company)
    assert_type(chat.with_cited_output({"type": "object"}).invoke("?").data, dict[str, Any])
    assert_type(llm.cited_predict(Company, prompt, name="a").data, Company)
    assert_type((await llm.acited_predict(Company, prompt)).data, Company)
"""


def test_mypy_sees_the_data_as_the_users_type(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    # From the root and without flags, so that it shares the cache of the project's own check.
    command = [sys.executable, "-m", "mypy", tmp_path / "program.py"]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
