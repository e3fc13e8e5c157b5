"""Changing an answer's text, with its citations in step."""
