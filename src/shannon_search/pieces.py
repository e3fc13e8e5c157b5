"""Streamed text in pieces that can each be printed."""

from shannon_search.answer import well_formed


class PieceMender:
    """Mends the pieces of one text. A server that counts in UTF-16 can cut a character in two."""

    def __init__(self) -> None:
        self._half_character = ""

    def mend(self, piece: str) -> str:
        """Return the whole characters so far. A half whose other half did not follow becomes U+FFFD."""
        if piece.isascii() and not self._half_character:
            return piece
        piece, self._half_character = self._half_character + piece, ""
        if "\ud800" <= piece[-1] <= "\udbff":
            piece, self._half_character = piece[:-1], piece[-1]
        return well_formed(piece)

    def finish(self) -> str:
        """Return what is left when the text ends."""
        rest, self._half_character = self._half_character, ""
        return well_formed(rest)
