"""The events of a model, a chain or an agent.

`streams` starts the run, and the `observer` hears its callbacks. It asks `writing` and `places` whose text
and sources to show, and `outcome` for the answer.
"""
