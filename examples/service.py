"""What the examples talk to: the real service if there is a key, and otherwise the emulator."""

import os

from shannon_search.testing import ShannonEmulator


def use_key_or_emulator():
    """Return the emulator if one had to be started. Your own programs need none of this."""
    if os.environ.get("SHANNON_API_KEY", "").strip():
        where = os.environ.get("SHANNON_API_BASE") or "the Shannon API"
        print(f"Using the key in SHANNON_API_KEY, at {where}.\n")
        return None
    emulator = ShannonEmulator()
    os.environ.update(emulator.env)
    print("SHANNON_API_KEY is not set, so this runs against a local EMULATOR, not the real service.")
    print("It holds no language model: it copies sentences from a few pages about Lisbon, bees and tea.\n")
    return emulator
