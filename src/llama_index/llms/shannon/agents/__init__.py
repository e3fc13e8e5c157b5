"""What the tools and the events need of an agent: its numbering, its transcript and its cited answer."""
