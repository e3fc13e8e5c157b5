"""HTTP through the `openai` SDK: connections, failures and retries."""
