"""An answer as Markdown, as HTML and for a terminal. Text from the web stays text."""
