"""Write a CSV table in which no cell becomes a formula, and never over somebody's edits."""

import hashlib
import re
from urllib.parse import quote

NUMBER = r"-?[0-9][0-9.,]*(?:e[+-]?[0-9]+)?"
FORMULA_SIGNS = ("=", "+", "-", "@")


class Output:
    """The output file. The digest of each version that we write goes into the file `digests`."""

    def __init__(self, path, digests):
        self.path, self.digests = path, digests

    def check_unedited(self):
        """Raise if the file holds anything but what we wrote."""
        ours = self.digests.read_text().split() if self.digests.exists() else []
        if self.path.exists() and hashlib.sha256(self.path.read_bytes()).hexdigest() not in ours:
            cause = "was edited" if ours else "already exists, and may have been edited"
            raise ValueError(
                f"{self.path} {cause}, so it is not overwritten. Rename or delete it, and run the same "
                f"command. Rows that were finished cost no new search."
            )

    def write(self, rows, delimiter):
        """Replace the file in one step. The byte-order mark tells Excel that it is UTF-8."""
        lines = (delimiter.join(format_cell(cell, delimiter) for cell in row) + "\r\n" for row in rows)
        data = "".join(lines).encode("utf-8-sig")
        self.check_unedited()
        # The digest goes first, so that a crash between the two steps does not look like an edit.
        with self.digests.open("a") as file:
            file.write("\n" + hashlib.sha256(data).hexdigest())
        draft = self.path.with_name(f"{self.path.name}.new")
        draft.write_bytes(data)
        draft.replace(self.path)


def format_cell(cell, delimiter):
    """Leave a number as it is, and quote any other cell."""
    if re.fullmatch(NUMBER, cell):
        return f'"{cell}"' if delimiter in cell else cell
    return '"' + escape_formulas(cell, delimiter).replace('"', '""') + '"' if cell else ""


def escape_formulas(text, delimiter):
    """Put an apostrophe wherever a spreadsheet could see the start of a formula.

    Excel splits at commas or at semicolons, as the computer's region says. Where that is not the file's
    delimiter, it also ignores the quotes, so a cell can start after that sign or after a line break.
    """
    breaks = ",;\r\n".replace(delimiter, "")
    formula = rf'[ "]*=|"*(?!{NUMBER}(?:$|[{breaks}]))[+@-]'
    if re.fullmatch(r"https?://\S+", text):  # an apostrophe would break the link
        return re.sub(rf"[{breaks}](?={formula})", lambda sign: quote(sign[0]), text)
    text = re.sub(rf"(?<=[{breaks}])(?={formula})", "'", text)
    return f"'{text}" if text.lstrip().startswith(FORMULA_SIGNS) else text
