"""The parts of enrich_table.py."""
