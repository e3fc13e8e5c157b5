"""Gathers the site's sources in build/manual: the README, the manual, and every file that they link to.

Links in the sources are relative to the repository, so that they also work where it is browsed.
"""

import os
import re
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
MANUAL = ROOT / "build" / "manual"
README = ROOT / "README.md"
CODE_OR_LINK = re.compile(r"```.*?```|`[^`\n]*`|(?<=\]\()(?!\w+:)(?P<target>[^)#\s]+)", re.DOTALL)


def address(path):
    if path == README:
        return "index.md"
    inside = path.relative_to(DOCS if path.is_relative_to(DOCS) else ROOT).as_posix()
    return inside + ".md" if path.suffix == ".py" else inside


def with_site_links(path, linked):
    def rewritten(found):
        if not found["target"] or not (target := (path.parent / found["target"]).resolve()).is_file():
            return found[0]  # the generator reports a link that leads nowhere
        linked.append(target)
        return Path(os.path.relpath(address(target), Path(address(path)).parent)).as_posix()

    return CODE_OR_LINK.sub(rewritten, path.read_text("utf-8"))


def content_of(path, linked):
    if path.suffix == ".md":
        return with_site_links(path, linked).encode()
    if path.suffix == ".py":
        return f"# {path.name}\n\n````python\n{path.read_text('utf-8')}````\n".encode()
    return path.read_bytes()


def main():
    shutil.rmtree(MANUAL, ignore_errors=True)
    waiting = [README, *DOCS.rglob("*.md")]
    while waiting:
        path = waiting.pop()
        if not (copy := MANUAL / address(path)).exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content_of(path, waiting))


if __name__ == "__main__":
    main()
