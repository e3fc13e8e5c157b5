"""The manual's recipe for vcrpy, with its agent for LlamaIndex."""

import pytest
from llama_index.core.agent.workflow import FunctionAgent

from llama_index.llms.shannon import Shannon
from llama_index.tools.shannon import ShannonToolSpec, answer_from_run
from tests.recording import LINKS, enter_ci, find_block, list_links, load_recipe, run_code, search_in_parallel


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("base", ["FunctionAgent", "AgentWorkflow"])
async def test_an_agents_parallel_searches_replay_with_the_right_links(
    emulator, monkeypatch, tmp_path, api, base, streaming
):
    kind = run_code(find_block("class OneAtATime").replace("FunctionAgent", base))["OneAtATime"]

    async def run():
        with load_recipe()["recorder"].use_cassette(str(tmp_path / "cassette.yaml")):
            tools = ShannonToolSpec(api=api).to_tool_list()
            options = {"llm": Shannon(api=api), "tools": tools, "streaming": streaming}
            agent = kind(**options) if base == "FunctionAgent" else kind([FunctionAgent(**options)])
            return await answer_from_run(agent.run("What holds?"))

    emulator.responder = search_in_parallel
    recorded = await run()
    assert list_links(recorded) == LINKS
    assert recorded.text == "Fact a holds [2]. Fact b holds [4]. Fact c holds [6]."
    assert emulator.api_key not in (tmp_path / "cassette.yaml").read_text("utf-8")
    enter_ci(emulator, monkeypatch)
    for _ in range(3):
        assert await run() == recorded
