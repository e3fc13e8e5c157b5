"""How many wrong citations a gate mends, and how many right ones it moves.

Usage: python -m benchmarks.repair FILE...

Each line of a file is a JSON object with a `question`, its `passages` as strings, and `claims`, each with a
`text` and the position of its `source` from 1. The questions with an even checksum chose the margin.
"""

import json
import sys
import time
import zlib
from collections import Counter
from pathlib import Path
from random import Random
from statistics import mean, median

from tqdm import tqdm

from shannon_search import Answer, Source
from shannon_search.evidence import Gate, Verifier

SIZE = 20


def cite(claim, number, sources):
    """Return the claim as an answer of one statement, even if it holds several sentences."""
    return Answer.from_text(f"{claim['text'].rstrip('. ')} [{number}].", sources)


def sources_of(question):
    return [Source(number=n, key=str(n), text=text) for n, text in enumerate(question["passages"], 1)]


def count(question, gate):
    """Give each claim a wrong source at random, and then its right one."""
    counts, sources, random = Counter(), sources_of(question), Random(question["question"])
    for claim in question["claims"] if len(sources) > 1 else ():
        right = claim["source"]
        wrong = random.choice([source.number for source in sources if source.number != right])
        after_wrong, after_right = (gate.apply(cite(claim, n, sources)).citations[-1] for n in (wrong, right))
        counts["claims"] += 1
        counts["mended"] += after_wrong.number == right
        counts["moved to another wrong source"] += after_wrong.number not in (right, wrong)
        counts["right ones moved"] += after_right.number != right
    return counts


def time_one_answer(question, gate):
    """Return the CPU seconds for an answer whose claims all cite a wrong source."""
    sources = sources_of(question)[:SIZE]
    claims = (question["claims"] * SIZE)[:SIZE]
    answer = Answer.from_text(
        " ".join(cite(claim, claim["source"] % SIZE + 1, sources).text for claim in claims), sources
    )
    start = time.process_time()
    gate.apply(answer)
    return time.process_time() - start


def main(paths):
    gate, shares, seconds = Gate(Verifier()), {}, []
    for path in paths:
        questions = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]
        halves = {"chose the margin": Counter(), "held out": Counter()}
        for question in tqdm(questions, path.name, disable=None):
            is_held_out = zlib.crc32(question["question"].encode()) % 2
            halves["held out" if is_held_out else "chose the margin"] += count(question, gate)
            if len(question["passages"]) >= SIZE and question["claims"]:
                seconds.append(time_one_answer(question, gate))
        for half, counts in halves.items():
            names = "mended", "moved to another wrong source", "right ones moved"
            found = {name: counts[name] / counts["claims"] for name in names if counts}
            shares.setdefault(half, []).append(found)
            print(f"{path.name}, {half}, {counts['claims']} claims: {describe(found)}")
    for half, each in shares.items():
        print(f"Mean, {half}: {describe({name: mean(one[name] for one in each) for name in each[0]})}")
    if seconds:
        print(f"{SIZE} claims over {SIZE} passages: {median(seconds):.2f} s, at most {max(seconds):.2f} s")


def describe(shares):
    return ", ".join(f"{share:.1%} {name}" for name, share in shares.items())


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(list(map(Path, sys.argv[1:])))
