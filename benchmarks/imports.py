"""Import time: the median CPU of a new interpreter that imports one class."""

import subprocess
import sys
from statistics import median

STATEMENTS = [
    "from openai import OpenAI",
    "from shannon_search import ShannonClient",
    "from langchain_shannon import ChatShannon",
    "from langchain_openai import ChatOpenAI",
    "from langchain_perplexity import ChatPerplexity",
    "from llama_index.llms.shannon import Shannon",
    "from llama_index.llms.openai_like import OpenAILike",
]


def main():
    seconds = {statement: [] for statement in STATEMENTS}
    for _ in range(7):
        for statement, samples in seconds.items():
            code = f"import time; {statement}; print(time.process_time())"
            samples.append(float(subprocess.check_output([sys.executable, "-c", code])))
    for statement, samples in seconds.items():
        print(f"{statement}: {median(samples):.2f} s")


if __name__ == "__main__":
    main()
