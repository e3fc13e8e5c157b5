"""Runs `real_teams.py` where Deep Agents and langgraph-swarm are installed."""

from pathlib import Path

import pytest

from tests.agents.environments import environment_for

pytestmark = pytest.mark.agents


def test_teams_of_deep_agents_and_swarms_cite_rightly(tmp_path):
    tests = Path(__file__).with_name("real_teams.py")
    with environment_for(tests, tmp_path) as python:
        assert " passed" in python("-m", "pytest", "--noconftest", "-p", "no:cacheprovider", tests)
