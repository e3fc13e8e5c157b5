"""What has been done so far, so that a rerun pays for no row twice."""

import json
import threading
from collections import Counter
from contextlib import suppress


class Journal:
    """The finished rows and the failed attempts of one job. Each is on disk from the moment it is known."""

    def __init__(self, path, job):
        self.path, self.job, self.lock = path, job, threading.Lock()
        self.cells = {}
        """The new cells by question, and then by the subject for which they were checked."""
        self.problems = {}
        """Why the last attempt at a question failed."""
        self.failures = Counter()
        """How often each question has failed."""
        for line in path.read_text().splitlines() if path.exists() else ():
            with suppress(json.JSONDecodeError):  # half a line, left by a crash
                if (entry := json.loads(line))["job"] == job:
                    self._remember(entry)

    def find(self, question, subject):
        """Return the new cells of a finished row, or None."""
        return self.cells.get(question, {}).get(subject)

    def add(self, question, subject, cells):
        self._append({"question": question, "subject": subject, "cells": cells})

    def add_failure(self, question, problem):
        self._append({"question": question, "problem": problem})

    def _append(self, entry):
        with self.lock, self.path.open("a") as file:
            file.write("\n" + json.dumps({"job": self.job, **entry}))
            self._remember(entry)

    def _remember(self, entry):
        question = entry["question"]
        if "cells" in entry:  # release 0.1 wrote no subject
            self.cells.setdefault(question, {})[entry.get("subject")] = entry["cells"]
        else:
            self.problems[question] = entry["problem"]
            self.failures[question] += 1
