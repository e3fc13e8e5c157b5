"""Citation recall and precision over a small set of questions: a figure to track as your prompts change.

Give it your own questions as arguments; each spends a search. It needs the `pages` extra and `tqdm`.
"""

import sys
from statistics import mean

from service import use_key_or_emulator
from tqdm import tqdm

from shannon_search import ShannonClient
from shannon_search.evidence import PageReader, Verifier

QUESTIONS = sys.argv[1:] or [
    "When did the Lisbon bridge open?",
    "How do bees dance?",
    "How is green tea brewed?",
]


def show(share):
    return "   -" if share is None else f"{share:4.0%}"


def average(shares):
    known = [share for share in shares if share is not None]
    return mean(known) if known else None


emulator = use_key_or_emulator()
client, verifier = ShannonClient(), Verifier(reader=PageReader(allow_private=emulator is not None))

print("Recall  Precision  Unchecked  Question")
scores = []
for question in tqdm(QUESTIONS, unit="question"):
    scores.append(each := verifier.verify(client.search(question)).scores())
    unchecked = f"{each.unchecked} of {each.claims}"
    tqdm.write(f"{show(each.recall)}    {show(each.precision)}       {unchecked:<10} {question}")

recall, precision = average(each.recall for each in scores), average(each.precision for each in scores)
print(f"{show(recall)}    {show(precision)}                  Mean")
