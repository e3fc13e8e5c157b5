"""`python -m shannon_search`, the same as `shannon-search`."""

from shannon_search.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
