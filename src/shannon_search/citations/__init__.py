"""Text, sources and annotations in; citations and their claims out."""
