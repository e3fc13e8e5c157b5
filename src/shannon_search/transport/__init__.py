"""HTTP through the `openai` SDK's HTTP client, with its exceptions: connections, failures and retries."""
