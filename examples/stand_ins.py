"""An embedding and a writer that need no model, so that RAG runs offline. Use real ones in your programs."""

import re
import zlib

HANDBOOK = {
    3: "Our café brews green tea at 75 °C.",
    4: "Staff park behind the bakery.",
    9: "The till is counted at six.",
}
"""The text of each page."""


def words_in(text):
    return {word[:4] for word in re.findall(r"\w{3,}", text.lower())} - {"the", "how", "for", "and"}


def embed(text):
    """Hash each word to one of 512 dimensions. The last keeps a text without words from being zero."""
    hashes = {zlib.crc32(word.encode()) % 512 for word in words_in(text)}
    return [float(dimension in hashes) for dimension in range(512)] + [0.1]


class HashedWords:
    """`embed`, as a LangChain vector store calls it."""

    def embed_query(self, text):
        return embed(text)

    def embed_documents(self, texts):
        return list(map(embed, texts))


def write(prompt, question):
    """Copy from each passage the line that best matches the question, with the marker above it."""
    sentences = []
    for marker, passage in re.findall(r"^(\[\d+\]).*\n((?:.+\n?)+)", prompt, re.MULTILINE):
        line = max(passage.splitlines(), key=lambda line: len(words_in(line) & words_in(question)))
        if words_in(line) & words_in(question):
            sentences.append(re.sub(r"\.?(\[.*\])?$", rf" {marker}.\1", line, count=1))
    return " ".join(sentences) or "The sources do not say."
