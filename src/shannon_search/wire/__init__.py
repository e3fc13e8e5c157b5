"""Request bodies and reply parsing, one module for each endpoint. Nothing here does I/O."""
