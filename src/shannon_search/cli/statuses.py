"""The command's exit statuses, beside 0."""

FAILED = 1
WRONG_ARGUMENTS = 2
NO_SOURCES = 3
INTERRUPTED = 130
PIPE_CLOSED = 141
